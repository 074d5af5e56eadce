package simulator

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const namespace = "Namespace"

func (s *Simulator) tendNamespace(ctx context.Context, key Key) error {
	ns := &corev1.Namespace{}
	switch err := s.Client.Get(ctx, key.object(), ns); {
	case err != nil:
		return err
	case ns.DeletionTimestamp == nil && s.ServiceCA:
		return s.publishServiceCA(ctx, ns.Name)
	case ns.DeletionTimestamp == nil || s.KubeletsOnly || len(ns.Spec.Finalizers) == 0:
		return nil
	}
	if err := s.empty(ctx, ns.Name); err != nil {
		return err
	}
	ns.Spec.Finalizers = nil
	return s.Client.SubResource("finalize").Update(ctx, ns)
}

// empty fails for as long as a finalizer keeps an object, which a real cluster waits for too.
func (s *Simulator) empty(ctx context.Context, name string) error {
	resources, err := s.Resources()
	if err != nil {
		return err
	}
	var remaining []string
	for _, resource := range resources {
		if !resource.Namespaced {
			continue
		}
		objects, err := resource.List(ctx, s.Client, client.InNamespace(name), client.Limit(1))
		if len(objects) > 0 {
			err = s.Client.DeleteAllOf(ctx, &objects[0], client.InNamespace(name), client.GracePeriodSeconds(0), client.PropagationPolicy(metav1.DeletePropagationBackground))
			remaining = append(remaining, resource.Kind)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if len(remaining) > 0 {
		return fmt.Errorf("waiting for objects of kinds %v to go", remaining)
	}
	return nil
}

// List returns the metadata of a kind's objects, and nothing if its CRD has just gone.
func (r Resource) List(ctx context.Context, c client.Client, options ...client.ListOption) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(r.GroupVersion().WithKind(r.Kind + "List"))
	err := c.List(ctx, list, options...)
	for i := range list.Items {
		list.Items[i].SetGroupVersionKind(r.GroupVersionKind)
	}
	if meta.IsNoMatchError(err) { // its CRD has gone since discovery listed it
		return nil, nil
	}
	return list.Items, client.IgnoreNotFound(err)
}
