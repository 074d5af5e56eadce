package rendertest

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/internal/marks"
	"example.com/netop/render"
)

// The script that the pods of [AsAnotherOperator] load, and its ConfigMap.
const (
	ScriptLibrary = "ovnkube-script-lib"
	ScriptKey     = "launch.sh"
	Script        = "launch() { exec \"$@\"; }\n"
)

// AsAnotherOperator returns the workloads as another operator might have written them, and the
// ConfigMap of their script. Like upstream's, they run the same images by other commands.
func AsAnotherOperator(out render.Output) (objects []*unstructured.Unstructured) {
	library := Object(out, "ConfigMap", ScriptLibrary).DeepCopy()
	if library != nil {
		library.SetAnnotations(nil)
		library.Object["data"] = map[string]any{ScriptKey: Script}
		objects = append(objects, library)
	}
	for _, object := range out.Objects {
		if !marks.IsWorkload(object.GroupVersionKind()) {
			continue
		}
		object = object.DeepCopy()
		unstructured.RemoveNestedField(object.Object, "spec", "template", "metadata", "annotations", "networkoperator.openshift.io/config-hash")
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec")
		pod := value.(map[string]any)
		for _, container := range pod["containers"].([]any) {
			container := container.(map[string]any)
			container["command"], container["args"], container["workingDir"] = []any{"/bin/bash", "-c"}, []any{"launch"}, "/theirs"
			if container["securityContext"] == nil {
				container["securityContext"] = map[string]any{}
			}
		}
		if library != nil && object.GetNamespace() == library.GetNamespace() {
			volumes, _ := pod["volumes"].([]any)
			pod["volumes"] = append(volumes, map[string]any{"name": "scripts", "configMap": map[string]any{"name": ScriptLibrary}})
		}
		objects = append(objects, object)
	}
	return objects
}
