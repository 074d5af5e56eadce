// Package output writes the objects that controllers produce, when they differ.
package output

import (
	"context"
	"fmt"
	"reflect"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
)

const (
	// TrustedBundle names the ConfigMap in openshift-config-managed with the CAs that the cluster trusts.
	TrustedBundle = "trusted-ca-bundle"
	// BundleKey is where a ConfigMap holds CA certificates.
	BundleKey = "ca-bundle.crt"
	// ComponentAnnotation names the team that answers for a certificate or bundle.
	ComponentAnnotation = "openshift.io/owning-component"
	// Component is its value on what this operator writes.
	Component = "Networking / cluster-network-operator"
)

// Save applies edit to an object as it was read, and sends what that changed,
// if anything. It fails with a conflict if the object has changed since. An
// object without a resourceVersion is created.
func Save(ctx context.Context, c client.Client, manager string, object client.Object, edit func()) error {
	before := object.DeepCopyObject().(client.Object) //nolint:forcetypeassert // a copy has the same type
	edit()
	// The semantic comparison reflects on each byte of a Secret, so the plain one goes first.
	if object.GetResourceVersion() != "" && (reflect.DeepEqual(before, object) || equality.Semantic.DeepEqual(before, object)) {
		return nil
	}
	kind, err := c.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	name := kind.Kind + " " + kube.Key(object.GetNamespace(), object.GetName())
	if object.GetResourceVersion() == "" {
		err = c.Create(ctx, object, client.FieldOwner(manager))
	} else {
		err = c.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), client.FieldOwner(manager))
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	logr.FromContextOrDiscard(ctx).Info("wrote", "object", name)
	return nil
}

// Set stores a value in a map that may be nil.
func Set[V any](entries *map[string]V, key string, value V) {
	if *entries == nil {
		*entries = map[string]V{}
	}
	(*entries)[key] = value
}
