package simulator

import (
	"cmp"
	"context"
	"crypto/x509"
	"crypto/x509/pkix"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	service            = "Service"
	configMap          = "ConfigMap"
	validatingWebhooks = "ValidatingWebhookConfiguration"
	mutatingWebhooks   = "MutatingWebhookConfiguration"

	injectBundle       = "service.beta.openshift.io/inject-cabundle"
	originatingService = "service.beta.openshift.io/originating-service-name"
	bundleKey          = "service-ca.crt"
	serviceCAManager   = client.FieldOwner("service-ca-operator")
)

func (s *Simulator) followServiceCA(ctx context.Context) {
	wantsBundle := func(kind string, object *metadata) (Key, bool) {
		return Key{kind, object.Namespace, object.Name}, object.Annotations[injectBundle] == "true"
	}
	s.follow(ctx, "v1", configMap, wantsBundle)
	s.follow(ctx, "admissionregistration.k8s.io/v1", validatingWebhooks, wantsBundle)
	s.follow(ctx, "admissionregistration.k8s.io/v1", mutatingWebhooks, wantsBundle)
	s.follow(ctx, "v1", service, itself)
	s.follow(ctx, "v1", "Secret", func(_ string, secret *metadata) (Key, bool) {
		name, issued := secret.Annotations[originatingService]
		return Key{service, secret.Namespace, name}, issued
	})
}

func (s *Simulator) issueServingCert(ctx context.Context, key Key) error {
	svc := &corev1.Service{}
	if err := s.Client.Get(ctx, key.object(), svc); err != nil {
		return err
	}
	name := cmp.Or(svc.Annotations["service.beta.openshift.io/serving-cert-secret-name"], svc.Annotations["service.alpha.openshift.io/serving-cert-secret-name"])
	if name == "" {
		return nil
	}
	host := svc.Name + "." + svc.Namespace + ".svc"
	hosts := []string{host, host + ".cluster.local"}
	if svc.Spec.ClusterIP == corev1.ClusterIPNone {
		hosts = append(hosts, "*."+hosts[0], "*."+hosts[1])
	}
	pair, err := s.serviceCA.Issue(x509.Certificate{Subject: pkix.Name{CommonName: host}, DNSNames: hosts})
	if err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(s.Client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: svc.Namespace, Name: name, Annotations: map[string]string{originatingService: svc.Name},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: service, Name: svc.Name, UID: svc.UID}},
		},
		Type: corev1.SecretTypeTLS,
		Data: map[string][]byte{corev1.TLSCertKey: pair.CertPEM, corev1.TLSPrivateKeyKey: pair.KeyPEM},
	}, serviceCAManager))
}

// publishServiceCA makes the ConfigMap that OpenShift puts in every namespace.
func (s *Simulator) publishServiceCA(ctx context.Context, namespace string) error {
	return client.IgnoreAlreadyExists(s.Client.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "openshift-service-ca.crt", Annotations: map[string]string{injectBundle: "true"}},
		Data:       map[string]string{bundleKey: string(s.serviceCA.CertPEM)},
	}, serviceCAManager))
}

func (s *Simulator) injectConfigMap(ctx context.Context, key Key) error {
	bundle := &corev1.ConfigMap{}
	return s.inject(ctx, key, bundle, func() { bundle.Data = map[string]string{bundleKey: string(s.serviceCA.CertPEM)} })
}

func (s *Simulator) injectWebhooks(ctx context.Context, key Key) error {
	validating, mutating := &admissionv1.ValidatingWebhookConfiguration{}, &admissionv1.MutatingWebhookConfiguration{}
	var object client.Object = validating
	if key.Kind == mutatingWebhooks {
		object = mutating
	}
	return s.inject(ctx, key, object, func() {
		for i := range validating.Webhooks {
			validating.Webhooks[i].ClientConfig.CABundle = s.serviceCA.CertPEM
		}
		for i := range mutating.Webhooks {
			mutating.Webhooks[i].ClientConfig.CABundle = s.serviceCA.CertPEM
		}
	})
}

func (s *Simulator) inject(ctx context.Context, key Key, object client.Object, fill func()) error {
	if err := s.Client.Get(ctx, key.object(), object); err != nil || object.GetAnnotations()[injectBundle] != "true" {
		return err
	}
	before := object.DeepCopyObject()
	if fill(); equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	return s.Client.Update(ctx, object, serviceCAManager)
}
