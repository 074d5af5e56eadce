package signer

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/limit"
	"example.com/internal/watchcache"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
	"example.com/netop/status"
)

const (
	signerName = "network.openshift.io/signer"
	nodeUser   = "system:ovn-node:"
)

type (
	request   = certificatesv1.CertificateSigningRequest
	condition = certificatesv1.CertificateSigningRequestCondition
)

// Controller returns the controller "signer".
func Controller() control.Controller {
	return control.Controller{Name: "signer", Source: status.SourceCSRSigner, Reason: "UpdateFailure", New: control.Stateless(answerAll)}
}

func answerAll(ctx context.Context, env *control.Env) (time.Duration, error) {
	var requests certificatesv1.CertificateSigningRequestList
	if err := env.Guest.List(ctx, &requests, client.MatchingFields{"spec.signerName": signerName}, pendingOnly()); err != nil {
		return 0, err
	}
	ca := sync.OnceValues(func() (*authority, error) { return loadAuthority(ctx, env) })
	var errs control.Failures
	for _, r := range requests.Items {
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		if isPending(&r) {
			errs.Add(answer(ctx, env, &r, ca))
		}
	}
	return 0, errs.Err()
}

// pendingOnly keeps nothing of an answered request, of which there can be one for each node.
func pendingOnly() watchcache.View {
	return watchcache.View{Name: "pending", Trim: func(object client.Object) {
		if r, ok := object.(*request); ok && !isPending(r) {
			r.Spec, r.Status = certificatesv1.CertificateSigningRequestSpec{SignerName: signerName}, certificatesv1.CertificateSigningRequestStatus{}
		}
	}}
}

func isPending(r *request) bool {
	return len(r.Spec.Request) > 0 && len(r.Status.Certificate) == 0 &&
		!has(r, certificatesv1.CertificateDenied) && !has(r, certificatesv1.CertificateFailed)
}

func has(r *request, conditionType certificatesv1.RequestConditionType) bool {
	return slices.ContainsFunc(r.Status.Conditions, func(c condition) bool { return c.Type == conditionType })
}

func answer(ctx context.Context, env *control.Env, r *request, ca func() (*authority, error)) error {
	if fromNode, err := isNodeUser(ctx, env.Guest.Live, r.Spec.Username); err != nil {
		return err
	} else if !fromNode {
		return refuse(ctx, env, r, "CSRInvalidUser", fmt.Sprintf("user %q is not %s followed by the name of a Node", r.Spec.Username, nodeUser))
	}
	parsed, err := parse(r.Spec.Request)
	if err != nil {
		return refuse(ctx, env, r, "CSRDecodeFailure", "spec.request: "+err.Error())
	}
	signer, err := ca()
	if err != nil {
		return err
	}
	certificate, err := signer.sign(parsed, env.Clock.Now())
	if err != nil {
		return control.Transient("SigningFailure", fmt.Errorf("signing CertificateSigningRequest %s: %w", r.Name, err))
	}
	if !has(r, certificatesv1.CertificateApproved) {
		addCondition(r, certificatesv1.CertificateApproved, "AutoApproved", "The request comes from one of the cluster's nodes.")
		if err := update(ctx, env, r, "approval"); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	r.Status.Certificate = certificate
	logr.FromContextOrDiscard(ctx).Info("issuing a certificate", "request", r.Name, "user", r.Spec.Username)
	return client.IgnoreNotFound(update(ctx, env, r, "status"))
}

// isNodeUser asks the API server: a refusal is final, so it must not come from a stale cache.
func isNodeUser(ctx context.Context, live client.Reader, user string) (bool, error) {
	name, ok := strings.CutPrefix(user, nodeUser)
	if !ok || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return false, nil
	}
	err := live.Get(ctx, client.ObjectKey{Name: name}, kube.Metadata(corev1.SchemeGroupVersion.WithKind("Node"), "", name))
	return !apierrors.IsNotFound(err), client.IgnoreNotFound(err)
}

func parse(text []byte) (*x509.CertificateRequest, error) {
	if err := limit.Check(len(text), limit.CertificateText, "bytes"); err != nil {
		return nil, err
	}
	block, _ := pem.Decode(text)
	if block == nil || block.Type != "CERTIFICATE REQUEST" {
		return nil, errors.New("not a PEM block of type CERTIFICATE REQUEST")
	}
	parsed, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return nil, err
	}
	return parsed, parsed.CheckSignature()
}

func refuse(ctx context.Context, env *control.Env, r *request, reason, message string) error {
	logr.FromContextOrDiscard(ctx).Info("refusing a certificate", "request", r.Name, "cause", message)
	addCondition(r, certificatesv1.CertificateFailed, reason, message)
	return client.IgnoreNotFound(update(ctx, env, r, "status"))
}

// addCondition leaves the times to the API server.
func addCondition(r *request, conditionType certificatesv1.RequestConditionType, reason, message string) {
	r.Status.Conditions = append(r.Status.Conditions, condition{Type: conditionType, Status: corev1.ConditionTrue, Reason: reason, Message: message})
}

func update(ctx context.Context, env *control.Env, r *request, subresource string) error {
	if err := env.Guest.SubResource(subresource).Update(ctx, r, client.FieldOwner(names.Operator)); err != nil {
		return fmt.Errorf("writing the %s of CertificateSigningRequest %s: %w", subresource, r.Name, err)
	}
	return nil
}
