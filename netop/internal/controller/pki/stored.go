package pki

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/internal/controller/internal/output"
	"example.com/netop/internal/pkiapi"
)

// Upstream judges a Secret by these annotations alone, and replaces one that lacks them.
const (
	notBeforeAnnotation = "auth.openshift.io/certificate-not-before"
	notAfterAnnotation  = "auth.openshift.io/certificate-not-after"
	issuerAnnotation    = "auth.openshift.io/certificate-issuer"
	hostnamesAnnotation = "auth.openshift.io/certificate-hostnames"
	refreshAnnotation   = "certificates.openshift.io/refresh-period"

	typeLabel = "auth.openshift.io/managed-certificate-type"
)

// stored are the outputs of one OperatorPKI. One that does not exist has only its name.
type stored struct {
	ca, leaf *corev1.Secret
	bundle   *corev1.ConfigMap
}

// reader finds outputs by their label, which takes two watches for a whole namespace. It holds those of one at a time.
type reader struct {
	cluster kube.Cluster
	known   labelled
}

type labelled struct {
	namespace  string
	secrets    corev1.SecretList
	configMaps corev1.ConfigMapList
}

func (r *reader) read(ctx context.Context, request *pkiapi.OperatorPKI) (stored, error) {
	namespace, known := request.Namespace, &r.known
	if known.namespace != namespace {
		*known = labelled{}
		for _, list := range []client.ObjectList{&known.secrets, &known.configMaps} {
			if err := r.cluster.List(ctx, list, client.InNamespace(namespace), client.HasLabels{typeLabel}); err != nil {
				return stored{}, err
			}
		}
		known.namespace = namespace
	}
	ca, caErr := pick(ctx, r.cluster.Live, known.secrets.Items, namespace, request.Name+"-ca")
	leaf, leafErr := pick(ctx, r.cluster.Live, known.secrets.Items, namespace, request.Name+"-cert")
	bundle, bundleErr := pick(ctx, r.cluster.Live, known.configMaps.Items, namespace, request.Name+"-ca")
	return stored{ca: ca, leaf: leaf, bundle: bundle}, errors.Join(caErr, leafErr, bundleErr)
}

// pick asks the API server for an object that is not among the labelled ones: it may only lack the label.
func pick[T any, P kube.Pointer[T]](ctx context.Context, live client.Reader, labelled []T, namespace, name string) (P, error) {
	for i := range labelled {
		if object := P(&labelled[i]); object.GetName() == name {
			return object, nil
		}
	}
	object, err := kube.Find[T, P](ctx, live, namespace, name)
	if object == nil {
		object = new(T)
		object.SetNamespace(namespace)
		object.SetName(name)
	}
	return object, err
}

// unexpired returns the certificates of a bundle that are worth keeping.
func unexpired(bundle *corev1.ConfigMap, now time.Time) (kept []*x509.Certificate) {
	// An earlier operator has put the public CAs into a bundle with this label.
	injected := bundle.Labels["config.openshift.io/inject-trusted-cabundle"] == "true"
	for block, rest := pem.Decode([]byte(bundle.Data[output.BundleKey])); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil && certificate.NotAfter.After(now) &&
			(!injected || strings.HasPrefix(certificate.Subject.CommonName, bundle.Namespace+"_"+bundle.Name+"@")) {
			kept = append(kept, certificate)
		}
	}
	return kept
}

func mark(object *metav1.ObjectMeta, certificateType string) {
	metav1.SetMetaDataLabel(object, typeLabel, certificateType)
	metav1.SetMetaDataAnnotation(object, output.ComponentAnnotation, output.Component)
}

func describe(secret *corev1.Secret, certificateType string, certificate *x509.Certificate) {
	mark(&secret.ObjectMeta, certificateType)
	secret.Annotations[notBeforeAnnotation] = certificate.NotBefore.Format(time.RFC3339)
	secret.Annotations[notAfterAnnotation] = certificate.NotAfter.Format(time.RFC3339)
	secret.Annotations[issuerAnnotation] = certificate.Issuer.CommonName
}
