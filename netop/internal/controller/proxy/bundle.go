package proxy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/certs"
	"example.com/netop/internal/controller/internal/output"
)

// trustedBundle returns the CAs of the ConfigMap named trustedCA, if any, and
// then the system's.
func trustedBundle(ctx context.Context, env *control.Env, source *systemBundle, trustedCA string) (string, error) {
	if trustedCA == "" {
		system, err := source.read(env)
		return system, control.Fault("GenerateConfigMapFailure", err)
	}

	var users corev1.ConfigMap
	key := client.ObjectKey{Namespace: marks.ConfigNamespace, Name: trustedCA}
	if err := env.Guest.Get(ctx, key, &users); err != nil {
		return "", control.Transient(invalidConfig, fmt.Errorf("spec.trustedCA of Proxy/cluster names ConfigMap %s: %w", key, err))
	}
	own := withoutBOM(users.Data[output.BundleKey])
	parsed, err := cert.ParseCertsPEM([]byte(own))
	if err == nil {
		err = certs.CheckKeys(parsed)
	}
	if err != nil {
		return "", control.Transient(invalidConfig,
			fmt.Errorf("spec.trustedCA of Proxy/cluster names ConfigMap %s, whose key %s must hold PEM certificates: %w", key, output.BundleKey, err))
	}
	system, err := source.read(env)
	return own + "\n" + system, control.Fault("ProxyCAMergeFailure", err)
}

// withoutBOM suits files that were joined, too. A PEM reader silently skips the certificate behind each mark.
func withoutBOM(bundle string) string { return strings.ReplaceAll(bundle, "\ufeff", "") }

// systemBundle is read in each run, but parsed only when it has changed: it has over a hundred certificates.
type systemBundle struct{ valid output.Digest }

func (s *systemBundle) read(env *control.Env) (string, error) {
	content, err := env.SystemTrustBundle()
	bundle, digest := withoutBOM(string(content)), output.Digest(sha256.Sum256(content))
	if err == nil && digest != s.valid {
		_, err = cert.ParseCertsPEM([]byte(bundle))
	}
	if err != nil {
		return "", fmt.Errorf("the system trust bundle: %w", err)
	}
	s.valid = digest
	return bundle, nil
}

// publish writes a bundle that is missing even if it may not replace one: many operands cannot start without.
func publish(ctx context.Context, env *control.Env, bundle string, mayReplace bool) error {
	if bundle == "" {
		return nil
	}
	published, err := kube.Find[corev1.ConfigMap](ctx, env.Guest, marks.ManagedConfigNamespace, output.TrustedBundle, output.DigestOnly(output.BundleKey))
	switch {
	case err != nil:
		return control.Transient("TrustBundleSyncFailure", err)
	case published == nil:
		published = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: marks.ManagedConfigNamespace, Name: output.TrustedBundle}}
	case !mayReplace:
		return nil
	}
	return control.Transient("TrustBundleSyncFailure", output.SaveOwn(ctx, env, published, func() {
		metav1.SetMetaDataAnnotation(&published.ObjectMeta, output.ComponentAnnotation, output.Component)
		if output.DigestAt(published, output.BundleKey) != output.DigestOf(bundle) {
			output.Set(&published.Data, output.BundleKey, bundle)
		}
	}))
}
