package pass

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/netop/apply"
	"example.com/netop/internal/facts"
	"example.com/netop/internal/names"
	"example.com/netop/status"
)

// summary is what the status manager needs to know of the rendered objects.
func (p *pass) summary() status.Pass {
	summary := status.Pass{Steps: p.output.Steps, Placements: map[status.Workload]status.Placement{}}
	if missing := facts.MissingCA(&p.input); missing != nil {
		summary.Steps = append(slices.Clone(summary.Steps), missing.Error())
	}
	for _, object := range p.output.Objects {
		switch kind := object.GroupVersionKind(); {
		case names.IsWorkload(kind):
			annotations := object.GetAnnotations()
			_, nonCritical := annotations[names.NonCriticalAnnotation]
			_, postponed := annotations[apply.CreateWaitAnnotation]
			if object.GetLabels()[names.StatusLabel] != "" && !postponed {
				workload := status.Workload{Cluster: clusterOf(object), Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName(), Critical: !nonCritical}
				summary.Workloads = append(summary.Workloads, workload)
				if kind.Kind == "DaemonSet" {
					summary.Placements[workload] = placementOf(object)
				}
				if slices.Contains(p.output.Awaited, object) {
					summary.Awaited = append(summary.Awaited, workload)
				}
			}
		case kind.Kind == "MachineConfig":
			summary.MachineConfigs = append(summary.MachineConfigs, status.MachineConfig{Name: object.GetName(), Role: object.GetLabels()[names.MachineConfigRoleLabel]})
		}
	}
	return summary
}

func placementOf(daemonSet *unstructured.Unstructured) (placement status.Placement) {
	pod, _, _ := unstructured.NestedFieldNoCopy(daemonSet.Object, "spec", "template", "spec")
	fields, _ := pod.(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &placement) // the apply reports a malformed one
	return placement
}
