// Package uncached reads past a controller-runtime manager's cache, with nothing but the manager's client.
package uncached

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Client reads every object as an unstructured one, which a manager's client does not cache unless told to.
type Client struct{ client.Client }

// Get implements [client.Reader].
func (c Client) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	whole := &unstructured.Unstructured{}
	return c.through(whole, object, func() error { return c.Client.Get(ctx, key, whole, opts...) })
}

// List implements [client.Reader].
func (c Client) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	whole := &unstructured.UnstructuredList{}
	return c.through(whole, list, func() error { return c.Client.List(ctx, whole, opts...) })
}

// through fills target with what read puts in whole.
func (c Client) through(whole runtime.Unstructured, target runtime.Object, read func() error) error {
	kind, err := c.GroupVersionKindFor(target)
	if err != nil {
		return err
	}
	whole.GetObjectKind().SetGroupVersionKind(kind)
	if err := read(); err != nil {
		return err
	}
	if target, ok := target.(runtime.Unstructured); ok {
		target.SetUnstructuredContent(whole.UnstructuredContent())
		return nil
	}
	reflect.ValueOf(target).Elem().SetZero()
	return runtime.DefaultUnstructuredConverter.FromUnstructured(whole.UnstructuredContent(), target)
}
