package envtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/simulator"
)

// identity tells objects apart.
type identity struct{ kind, namespace, name string }

func identify(object client.Object) identity {
	return identity{object.GetObjectKind().GroupVersionKind().GroupKind().String(), object.GetNamespace(), object.GetName()}
}

// origin is a cluster as it was when it had started.
type origin struct {
	*content
	// resourceVersion is that of the last write. It is renewed by a reset.
	resourceVersion string
}

// Reset returns the cluster to how it started, in far less time than a new one takes,
// so that many tests can share it. What was created since is deleted, whatever its
// finalizers; the objects it started with are made anew if they were changed or
// deleted; and every [Rollout] runs by itself again. The CRDs and namespaces that it
// started with, and the API server's own objects, are not restored, nor is the clock.
//
// Stop the program under test first. A management cluster loses its guests' namespaces.
// A cluster with real nodes cannot be reset, nor can an existing one.
func (c *Cluster) Reset(ctx context.Context) error {
	if c.Existing() {
		return fmt.Errorf("resetting: %w", ErrExistingCluster)
	}
	if c.nodes != nil {
		return errors.New("a cluster with Options.RealNodes cannot be reset, since its nodes keep what pods did to them: start another")
	}
	c.resetting.Lock()
	defer c.resetting.Unlock()
	if err := c.removeWebhooks(ctx); err != nil {
		return err
	}
	var kept sets.Set[identity]
	var swept []identity
	err := wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(ctx context.Context) (_ bool, err error) {
		if kept, swept, err = c.sweep(ctx); err != nil && strings.Contains(err.Error(), "failed calling webhook") {
			return false, nil // the API server has yet to learn that it is gone
		}
		return len(swept) == 0, err
	})
	if err != nil {
		return fmt.Errorf("resetting the cluster, with %v left: %w", swept, err)
	}
	missing := func(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
		return slices.DeleteFunc(slices.Clone(objects), func(object *unstructured.Unstructured) bool { return kept.Has(identify(object)) })
	}
	if err := c.seed(ctx, &content{builtIn: missing(c.origin.builtIn), extra: c.origin.extra}); err != nil {
		return err
	}
	if err := c.createInOrder(ctx, missing(c.origin.extra)); err != nil {
		return err
	}
	if c.simulator != nil {
		if err := c.simulator.FinishAll(ctx); err != nil {
			return err
		}
	}
	if err := c.installWebhooks(ctx); err != nil {
		return err
	}
	return c.markOrigin(ctx)
}

func (c *Cluster) markOrigin(ctx context.Context) error {
	list := &corev1.NamespaceList{}
	err := c.Client.List(ctx, list, client.Limit(1))
	c.origin.resourceVersion = list.ResourceVersion
	return err
}

// sweep deletes what has been written since the origin.
func (c *Cluster) sweep(ctx context.Context) (kept sets.Set[identity], swept []identity, _ error) {
	resources, err := c.resources()
	if err != nil {
		return nil, nil, err
	}
	kept = sets.New[identity]()
	for _, resource := range resources {
		objects, err := resource.List(ctx, c.Client)
		if err != nil {
			return nil, nil, err
		}
		for _, object := range objects {
			if c.origin.keeps(&object) {
				kept.Insert(identify(&object))
				continue
			}
			swept = append(swept, identify(&object))
			if err := c.remove(ctx, &object); client.IgnoreNotFound(err) != nil {
				return nil, swept, err
			}
		}
	}
	return kept, swept, nil
}

func (o origin) keeps(object *metav1.PartialObjectMetadata) bool {
	if order, err := resourceversion.CompareResourceVersion(object.ResourceVersion, o.resourceVersion); err == nil && order <= 0 {
		return true
	}
	switch {
	case object.Kind == "Namespace" && o.namespaces().Has(object.Name):
		return object.DeletionTimestamp == nil
	case object.Kind == "CustomResourceDefinition":
		return o.defines(object.Name)
	case object.Kind == "APIService" || object.Kind == "IPAddress": // these follow CRDs and Services
		return len(object.ManagedFields) == 0 || managedOnlyBy(object, "kube-apiserver")
	case object.Name == "openshift-service-ca.crt" || object.Name == "kube-root-ca.crt" || object.Kind == "ServiceAccount" && object.Name == "default":
		// Controllers put these in every namespace.
		return o.namespaces().Has(object.Namespace) || object.Namespace == metav1.NamespacePublic || object.Namespace == corev1.NamespaceNodeLease
	default:
		return managedOnlyBy(object, "kube-apiserver", "api-priority-and-fairness-config-producer-v1", "clusterrole-aggregation-controller")
	}
}

func managedOnlyBy(object client.Object, managers ...string) bool {
	entries := object.GetManagedFields()
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return !slices.Contains(managers, entry.Manager) })
}

func (c *Cluster) remove(ctx context.Context, object *metav1.PartialObjectMetadata) error {
	if object.DeletionTimestamp == nil || object.Kind == "Pod" && len(object.Finalizers) == 0 {
		return c.Client.Delete(ctx, object, client.GracePeriodSeconds(0), client.PropagationPolicy(metav1.DeletePropagationBackground))
	}
	if object.Kind == "CustomResourceDefinition" { // its finalizer is the API server's, which is deleting the objects
		return nil
	}
	if len(object.Finalizers) > 0 {
		return c.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
	}
	if object.Kind == "Namespace" { // the sweep empties it
		return c.Client.SubResource("finalize").Update(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.Name}})
	}
	return nil
}

// resources lists the kinds that can be listed and deleted.
func (c *Cluster) resources() ([]simulator.Resource, error) {
	server, err := discovery.NewDiscoveryClientForConfig(c.admin)
	if err != nil {
		return nil, err
	}
	lists, err := server.ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) { // an aggregated API has no pod to answer for it
		return nil, err
	}
	var resources []simulator.Resource
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists) {
		for _, resource := range list.APIResources {
			kind := c.origin.unconverted(schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind))
			resources = append(resources, simulator.Resource{GroupVersionKind: kind, Namespaced: resource.Namespaced})
		}
	}
	return resources, nil
}
