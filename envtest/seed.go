package envtest

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"example.com/envtest/internal/poll"
	"example.com/internal/manifest"
)

const installer = client.FieldOwner("installer")

// namespaces include two that the API server makes as well, but in its own time.
func (c *content) namespaces() sets.Set[string] {
	names := sets.New(metav1.NamespaceDefault, metav1.NamespaceSystem, operatorNamespace,
		"openshift-cloud-network-config-controller", "openshift-config", "openshift-config-managed")
	for _, object := range c.extra {
		if names.Insert(object.GetNamespace()); object.GetKind() == "Namespace" {
			names.Insert(object.GetName())
		}
	}
	return names.Delete("")
}

// seed creates every namespace, and then the built-in objects.
func (c *Cluster) seed(ctx context.Context, content *content) error {
	var group errgroup.Group
	for name := range content.namespaces() {
		group.Go(func() error {
			return client.IgnoreAlreadyExists(c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, installer))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	group.SetLimit(16)
	for _, object := range content.builtIn {
		group.Go(func() error { return poll.Outlast(ctx, func() error { return c.create(ctx, object) }) })
	}
	return group.Wait()
}

func (c *Cluster) createInOrder(ctx context.Context, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		if err := poll.Outlast(ctx, func() error { return c.create(ctx, object) }); err != nil {
			return err
		}
	}
	return nil
}

// create makes an object and its status, or updates them unless the cluster is an existing one.
// As with kubectl, no namespace means the default one.
func (c *Cluster) create(ctx context.Context, object *unstructured.Unstructured) (err error) {
	name := object.GetKind() + " " + object.GetName()
	defer func() {
		if err != nil {
			err = fmt.Errorf("creating %s: %w", name, err)
		}
	}()
	if namespaced, err := c.Client.IsObjectNamespaced(object); err != nil {
		return err
	} else if namespaced && object.GetNamespace() == "" {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	body, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	status, _, _ := unstructured.NestedMap(object.Object, "status")
	object = object.DeepCopy() // takes the responses
	patch := client.RawPatch(types.MergePatchType, body)
	switch err = c.Client.Create(ctx, object, installer, client.FieldValidation("Strict")); {
	case err == nil:
		c.made.add(object)
	case apierrors.IsAlreadyExists(err) && c.Existing():
		return nil
	case apierrors.IsAlreadyExists(err):
		err = c.Client.Patch(ctx, object, patch, installer)
	}
	if err != nil || len(status) == 0 {
		return err
	}
	return client.IgnoreNotFound(c.Client.Status().Patch(ctx, object, patch, installer)) // not every kind has the subresource
}

func toUnstructured(scheme *runtime.Scheme, objects []client.Object) ([]*unstructured.Unstructured, error) {
	converted := make([]*unstructured.Unstructured, len(objects))
	for i, object := range objects {
		kind, err := apiutil.GVKForObject(object, scheme)
		if err != nil {
			return nil, fmt.Errorf("%w: object %s: %w; see AddToScheme", ErrInvalidOptions, object.GetName(), err)
		}
		// By way of JSON, since a direct conversion keeps number types that cannot be deep-copied.
		var fields map[string]any
		encoded, err := json.Marshal(object)
		if err == nil {
			err = json.Unmarshal(encoded, &fields)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: object %s: %w", ErrInvalidOptions, object.GetName(), err)
		}
		dropNulls(fields)
		converted[i] = &unstructured.Unstructured{Object: fields}
		converted[i].SetGroupVersionKind(kind)
		manifest.ForgetOrigin(converted[i])
	}
	return converted, nil
}

// dropNulls removes what a Go type writes for an unset field, which a CRD may not know for this feature set.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if dropNulls(field); field == nil {
				delete(value, name)
			}
		}
	case []any:
		for _, element := range value {
			dropNulls(element)
		}
	}
}
