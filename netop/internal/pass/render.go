package pass

import (
	"context"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
)

func (p *pass) render(context.Context) (err error) {
	if p.output, err = Render(p.input, p.Plugin, p.Components); err == nil {
		err = p.finish(p.output.Objects)
	}
	return control.Transient("RenderError", err)
}

// finish sets owners and calls the embedder's hook. CRDs and namespaces get no
// owner: deleting Network.operator must not delete users' objects.
func (p *pass) finish(objects []*unstructured.Unstructured) error {
	owner := *metav1.NewControllerRef(p.operator, operv1.GroupVersion.WithKind("Network"))
	for _, object := range objects {
		if kind := object.GetKind(); p.operator.UID != "" && clusterOf(object) == "" && kind != kube.CRDKind().Kind && kind != "Namespace" {
			object.SetOwnerReferences(append(object.GetOwnerReferences(), owner))
		}
	}
	return Adjust(objects, p.Adjust)
}

// Adjust calls the embedder's hook, which may be nil, for each object.
func Adjust(objects []*unstructured.Unstructured, hook func(*unstructured.Unstructured) error) error {
	if hook == nil {
		return nil
	}
	before := configFilesOf(objects)
	for _, object := range objects {
		if err := hook(object); err != nil {
			return fmt.Errorf("adjusting %s %s: %w", object.GetKind(), kube.Key(object.GetNamespace(), object.GetName()), err)
		}
	}
	return before.restartReaders(objects)
}

func clusterOf(object *unstructured.Unstructured) string {
	name, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", apply.ClusterAnnotation)
	if name == names.GuestCluster {
		return ""
	}
	return name
}
