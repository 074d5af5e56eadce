package render

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/internal/marks"
)

type identity struct {
	kind                     schema.GroupKind
	cluster, namespace, name string
}

type author struct {
	component string
	object    *unstructured.Unstructured
}

// authors has the component that first rendered each object.
type authors map[identity]author

// claim refuses an object that would take the place of an earlier one.
func (a authors) claim(component string, objects []*unstructured.Unstructured) error {
	var errs []error
	for _, object := range objects {
		cluster, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", marks.ClusterNameAnnotation)
		id := identity{object.GroupVersionKind().GroupKind(), cmp.Or(cluster, marks.GuestCluster), object.GetNamespace(), object.GetName()}
		if first, taken := a[id]; !taken {
			a[id] = author{component, object}
		} else if !reflect.DeepEqual(first.object, object) {
			errs = append(errs, fmt.Errorf("%s %s is rendered by %s already; give it another name, or change that one with Patch",
				id.kind.Kind, path.Join(id.namespace, id.name), first.component))
		}
	}
	return errors.Join(errs...)
}
