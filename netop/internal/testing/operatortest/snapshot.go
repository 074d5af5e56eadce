package operatortest

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/kube"
	"example.com/netop/apply"
)

// Snapshot is what the main pass has applied, by "Kind namespace/name",
// without status and without what the server stamps on each write.
type Snapshot map[string]*unstructured.Unstructured

// Snap lists the kinds of the cluster's inventory, and those of earlier snapshots.
func Snap(ctx context.Context, cluster *envtest.Cluster, earlier ...Snapshot) (Snapshot, error) {
	kinds := sets.New[schema.GroupVersionKind]()
	operator, err := Get(ctx, cluster, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}})
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	for _, related := range operator.Status.RelatedObjects {
		kind, err := cluster.Client.RESTMapper().KindFor(schema.GroupVersionResource{Group: related.Group, Resource: related.Resource})
		if err != nil {
			return nil, err
		}
		kinds.Insert(kind)
	}
	for _, snapshot := range earlier {
		for _, object := range snapshot {
			kinds.Insert(object.GroupVersionKind())
		}
	}
	snapshot := Snapshot{}
	for kind := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		if err := cluster.Client.List(ctx, list, client.HasLabels{apply.SetLabel}); kube.IgnoreMissing(err) != nil {
			return nil, err
		}
		for _, object := range list.Items {
			if object.GetDeletionTimestamp() != nil {
				continue
			}
			delete(object.Object, "status")
			for _, field := range []string{"managedFields", "resourceVersion", "generation", "creationTimestamp"} {
				unstructured.RemoveNestedField(object.Object, "metadata", field)
			}
			snapshot[fmt.Sprintf("%s %s", kind.Kind, kube.Key(object.GetNamespace(), object.GetName()))] = &object
		}
	}
	return snapshot, nil
}
