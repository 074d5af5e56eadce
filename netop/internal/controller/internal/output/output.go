// Package output writes the objects that controllers produce, when they differ.
package output

import (
	"context"
	"fmt"
	"reflect"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
	"example.com/netop/render"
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

// SaveOwn is [Save] for an object of the operator's own whose content is not an embedder's to
// change, such as a certificate. The patch hook sees its name, and can add labels and annotations.
func SaveOwn(ctx context.Context, env *control.Env, object client.Object, edit func()) error {
	kind, err := env.Guest.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	added, err := Patched(ctx, env, kube.Metadata(kind, object.GetNamespace(), object.GetName()))
	if err != nil {
		return err
	}
	return Save(ctx, env.Guest, names.Operator, object, func() {
		if !HasMetadata(object, added[0]) {
			object.SetLabels(labels.Merge(object.GetLabels(), added[0].GetLabels()))
			object.SetAnnotations(labels.Merge(object.GetAnnotations(), added[0].GetAnnotations()))
		}
		edit()
	})
}

// Patched takes objects as [render.Builder.Add] does, and returns them as the embedder's hook leaves them.
func Patched(ctx context.Context, env *control.Env, objects ...any) ([]*unstructured.Unstructured, error) {
	var out render.Builder
	out.Add(objects...)
	converted, err := out.Objects()
	if err != nil {
		return nil, err
	}
	return converted, env.PatchObjects(ctx, env, converted...)
}

// HasMetadata tells whether live has the labels and annotations of wanted.
func HasMetadata(live, wanted client.Object) bool {
	return labels.SelectorFromValidatedSet(wanted.GetLabels()).Matches(labels.Set(live.GetLabels())) &&
		labels.SelectorFromValidatedSet(wanted.GetAnnotations()).Matches(labels.Set(live.GetAnnotations()))
}

// Apply is a forced server-side apply.
func Apply(ctx context.Context, c client.Client, manager string, object *unstructured.Unstructured) error {
	//nolint:staticcheck // as a patch it passes the caches and the detection of fights like any other write
	if err := c.Patch(ctx, object, client.Apply, client.FieldOwner(manager), client.ForceOwnership); err != nil {
		return fmt.Errorf("writing %s %s: %w", object.GetKind(), kube.Key(object.GetNamespace(), object.GetName()), err)
	}
	return nil
}

// Set stores a value in a map that may be nil.
func Set[V any](entries *map[string]V, key string, value V) {
	if *entries == nil {
		*entries = map[string]V{}
	}
	(*entries)[key] = value
}
