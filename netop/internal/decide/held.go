package decide

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/internal/marks"
	"example.com/netop/apply"
	"example.com/netop/render"
)

// A workload that a step holds back cannot be rendered again: its release, or its spec, is gone. So
// for as long as the hold lasts, a ConfigMap has a copy, from which it comes back if it is deleted. That
// is beside the workload, so that a hosted cluster has no say in what runs in its management cluster.

const heldKey = "workload.json"

// HeldCopyName is that of the ConfigMap with the copy of a held workload.
func HeldCopyName(kind, name string) string { return "held-" + strings.ToLower(kind) + "-" + name }

// FromHeldCopy returns the workload in such a ConfigMap's data, with all of its pods yet to start. It is nil if there is none.
func FromHeldCopy[Workload any](data map[string]string) *Workload {
	var workload *Workload
	if json.Unmarshal([]byte(data[heldKey]), &workload) != nil {
		return nil
	}
	return workload
}

// heldCopy is all of a workload that it takes to make it again.
type heldCopy struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     any               `json:"spec"`
}

// preserveHeld gives each held workload the content that it has now, and adds its copy.
func preserveHeld(live *render.Live, objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	var copies render.Builder
	for _, object := range objects {
		var running heldCopy
		if set := live.DaemonSets[object.GetName()]; set != nil && object.GetKind() == "DaemonSet" {
			running = heldCopy{set.ObjectMeta, set.Spec}
		} else if deployment := live.Deployments[object.GetName()]; deployment != nil && object.GetKind() == "Deployment" {
			running = heldCopy{deployment.ObjectMeta, deployment.Spec}
		}
		if !Has(object, marks.CreateOnlyAnnotation) || running.Metadata.UID == "" || running.Metadata.Namespace != object.GetNamespace() {
			continue
		}
		annotations := heldAnnotations(object.GetAnnotations(), running.Metadata.Annotations)
		running.Metadata = metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), UID: running.Metadata.UID, Generation: 1, Annotations: annotations}
		var content map[string]any
		encoded, err := json.Marshal(running)
		if err == nil {
			err = utiljson.Unmarshal(encoded, &content)
		}
		if err != nil {
			return nil, fmt.Errorf("copying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		object.Object["spec"] = content["spec"]
		object.SetAnnotations(annotations)

		saved := core.ConfigMap(HeldCopyName(object.GetKind(), object.GetName()), object.GetNamespace()).WithData(map[string]string{heldKey: string(encoded)})
		if cluster := ClusterOf(object); cluster != "" {
			saved.WithAnnotations(map[string]string{apply.ClusterAnnotation: cluster})
		}
		copies.Add(saved)
	}
	added, err := copies.Objects()
	return append(objects, added...), err
}

// heldAnnotations are the rendered ones, but with the release and the operator's marks as they are on the running workload.
func heldAnnotations(rendered, running map[string]string) map[string]string {
	tellsState := func(key string) bool {
		return key == marks.VersionAnnotation || strings.HasPrefix(key, "networkoperator.openshift.io/") && key != marks.CreateOnlyAnnotation
	}
	maps.DeleteFunc(rendered, func(key, _ string) bool { return tellsState(key) })
	for key, value := range running {
		if tellsState(key) && key != marks.RolloutHungAnnotation && key != apply.InheritedAnnotation {
			rendered[key] = value
		}
	}
	return rendered
}
