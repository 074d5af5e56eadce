package cainjector

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/controller/internal/output"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
	"example.com/netop/internal/pkiapi"
	"example.com/netop/internal/watchcache"
)

// certificateTypeLabel is on the outputs of an OperatorPKI, which outlive it, and on other operators' trust roots.
const certificateTypeLabel = "auth.openshift.io/managed-certificate-type"

// reserved are the ConfigMaps whose bundle serves another purpose, each with what that is.
type reserved map[client.ObjectKey]string

func readReserved(ctx context.Context, reader client.Reader) (reserved, error) {
	found := reserved{}
	proxy, err := kube.Find[configv1.Proxy](ctx, reader, "", names.Singleton, watchcache.SpecChanges())
	if err != nil {
		return nil, err
	}
	if proxy != nil {
		found[client.ObjectKey{Namespace: names.ConfigNamespace, Name: proxy.Spec.TrustedCA.Name}] = "spec.trustedCA of Proxy/cluster names it, so the bundle is made from it"
	}
	var requests pkiapi.OperatorPKIList
	if err := reader.List(ctx, &requests, watchcache.Existence()); kube.IgnoreMissing(err) != nil {
		return nil, fmt.Errorf("listing OperatorPKIs: %w", err)
	}
	for _, request := range requests.Items {
		found[client.ObjectKey{Namespace: request.Namespace, Name: request.Name + "-ca"}] = "it is the trust root of OperatorPKI " + request.Name
	}
	return found, nil
}

// objection says why a ConfigMap, read with its data and managedFields, must not get the bundle. Empty: it may.
func (r reserved) objection(target *corev1.ConfigMap) string {
	if purpose := r[client.ObjectKeyFromObject(target)]; purpose != "" {
		return purpose
	}
	if target.Labels[certificateTypeLabel] == "ca-bundle" {
		return "it is a private trust root"
	}
	writers := slices.DeleteFunc(slices.Clone(target.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.FieldsV1 == nil || !bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+output.BundleKey+`"`))
	})
	injected := false
	for _, writer := range writers {
		if writer.Manager == manager || writer.Manager == names.Operator { // the second is upstream's, in older releases
			injected = true
		} else if strings.HasPrefix(writer.Manager, names.FieldManager("")) {
			return writer.Manager + " writes its key " + output.BundleKey
		}
	}
	// Such a ConfigMap is made before the Proxy names it, and may be the only copy.
	if target.Namespace == names.ConfigNamespace && !injected && strings.TrimSpace(target.Data[output.BundleKey]) != "" {
		return "its key " + output.BundleKey + " holds the administrator's own certificates"
	}
	return ""
}
