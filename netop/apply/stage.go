package apply

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

type stage int

const (
	namespacesStage stage = iota
	// supportStage has what workloads need. That includes CRDs, which are slow, and which nothing else in it waits for.
	supportStage
	workloadsStage
	// lastStage gives new CRDs time to be served, and keeps a webhook from
	// refusing objects before its server exists.
	lastStage
	stageCount
)

func (i *item) stage() stage {
	switch kind := i.kind.GroupKind().String(); {
	case kind == "Namespace":
		return namespacesStage
	case i.kind.Group == "apps" || i.kind.Group == "batch" || kind == "Pod":
		return workloadsStage
	case i.definedHere || i.kind.Group == "admissionregistration.k8s.io" || i.kind.Group == "apiregistration.k8s.io":
		return lastStage
	default:
		return supportStage
	}
}

// missingConfiguration names a ConfigMap that the workload mounts and that
// failed. Pods started now would read the old one and never be restarted for the new.
func (i *item) missingConfiguration(failed map[Ref]bool) error {
	if len(failed) == 0 || i.stage() != workloadsStage {
		return nil
	}
	content, _, _ := unstructured.NestedMap(i.body.Object, "spec", "template", "spec")
	var pod corev1.PodSpec
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &pod); err != nil {
		return fmt.Errorf("spec.template.spec: %w", err)
	}
	for _, volume := range pod.Volumes {
		if source := volume.ConfigMap; source != nil && failed[Ref{Cluster: i.Cluster, Resource: "configmaps", Namespace: i.Namespace, Name: source.Name}] {
			return fmt.Errorf("not applied, because its ConfigMap %s was not", source.Name)
		}
	}
	return nil
}
