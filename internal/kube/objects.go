package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Pointer is the pointer to an API type T.
type Pointer[T any] interface {
	*T
	client.Object
}

// Find returns the object, or nil if it or its API does not exist.
func Find[T any, P Pointer[T]](ctx context.Context, reader client.Reader, namespace, name string, opts ...client.GetOption) (P, error) {
	object := P(new(T))
	err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object, opts...)
	if err != nil {
		if IsMissing(err) {
			return nil, nil
		}
		return nil, fmt.Errorf("reading %T %s: %w", *object, Key(namespace, name), err)
	}
	return object, nil
}

// Confirm is [Find] for an object whose absence must not come from a stale cache.
func Confirm[T any, P Pointer[T]](ctx context.Context, cached, live client.Reader, namespace, name string, opts ...client.GetOption) (P, error) {
	object, err := Find[T, P](ctx, cached, namespace, name, opts...)
	if object != nil || err != nil || cached == live {
		return object, err
	}
	return Find[T, P](ctx, live, namespace, name)
}

// Key is namespace/name, or the name alone for an object without a namespace.
func Key(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// Metadata names an object for a call that needs, or returns, only its metadata.
func Metadata(kind schema.GroupVersionKind, namespace, name string) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	object.SetGroupVersionKind(kind)
	return object
}

// MetadataList is an empty list for the metadata of objects of one kind.
func MetadataList(kind schema.GroupVersionKind) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// Unstructured names an object of a kind that is not to be decoded into a Go type.
func Unstructured(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// UnstructuredList is an empty list for such objects.
func UnstructuredList(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// ControlPlaneKind is the kind of HyperShift's HostedControlPlane.
func ControlPlaneKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "hypershift.openshift.io", Version: "v1beta1", Kind: "HostedControlPlane"}
}

// CRDKind is the kind of a CustomResourceDefinition.
func CRDKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}
}

// Event is one that happened once. The API server takes that of an object without a namespace in the default one only.
func Event(component string, about corev1.ObjectReference, eventType, reason, message string, at time.Time) *corev1.Event {
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault), GenerateName: about.Name + "-"},
		InvolvedObject: about, Type: eventType, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: component}, FirstTimestamp: metav1.NewTime(at), LastTimestamp: metav1.NewTime(at), Count: 1,
	}
}

// Fields is the body of a server-side apply for a kind that has no apply
// configuration. Spec and Status should be small structs that hold exactly the
// fields to be owned: an API type would claim its zero values too.
type Fields struct {
	// ResourceVersion, if set, makes the apply fail when the object has changed since.
	ResourceVersion string
	Labels          map[string]string
	Annotations     map[string]string
	Owners          []metav1.OwnerReference
	Spec, Status    any
}

// Apply is a forced server-side apply to the object that target names. It
// overwrites target with the response. If target has a UID and the object is gone,
// that is a conflict: a resourceVersion alone would let the apply create it anew.
func Apply(ctx context.Context, c client.Client, manager string, target client.Object, fields Fields) error {
	patch, err := fields.patch(c, target)
	if err != nil {
		return err
	}
	return c.Patch(ctx, target, patch, client.FieldOwner(manager), client.ForceOwnership)
}

// ApplyStatus is [Apply] for the status subresource.
func ApplyStatus(ctx context.Context, c client.Client, manager string, target client.Object, fields Fields) error {
	patch, err := fields.patch(c, target)
	if err != nil {
		return err
	}
	return c.Status().Patch(ctx, target, patch, client.FieldOwner(manager), client.ForceOwnership)
}

func (f Fields) patch(c client.Client, target client.Object) (client.Patch, error) {
	kind, err := c.GroupVersionKindFor(target)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(struct {
		metav1.TypeMeta `json:",inline"`

		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     any               `json:"spec,omitempty"`
		Status   any               `json:"status,omitempty"`
	}{
		TypeMeta: metav1.TypeMeta{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind},
		Metadata: metav1.ObjectMeta{
			Namespace: target.GetNamespace(), Name: target.GetName(), UID: target.GetUID(),
			ResourceVersion: f.ResourceVersion, Labels: f.Labels, Annotations: f.Annotations, OwnerReferences: f.Owners,
		},
		Spec: f.Spec, Status: f.Status,
	})
	return client.RawPatch(types.ApplyPatchType, body), err
}
