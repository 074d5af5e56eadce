package pass

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
)

func (p *pass) render(ctx context.Context) (err error) {
	if p.output, err = Render(p.input, p.Plugin, p.Components); err == nil {
		err = p.ownIPsecConfigs(ctx, p.output.Objects)
	}
	if err == nil {
		err = Adjust(p.output.Objects, p.Adjust)
	}
	return control.Transient("RenderError", err)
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
