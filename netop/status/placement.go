package status

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/watchcache"
)

// Placement is the part of a pod's spec that chooses its nodes.
type Placement struct {
	NodeName     string              `json:"nodeName,omitempty"`
	NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
	Affinity     *corev1.Affinity    `json:"affinity,omitempty"`
	Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
}

func placementOf(pod corev1.PodSpec) Placement {
	return Placement{NodeName: pod.NodeName, NodeSelector: pod.NodeSelector, Affinity: pod.Affinity, Tolerations: pod.Tolerations}
}

func (p Placement) podSpec() corev1.PodSpec {
	return corev1.PodSpec{NodeName: p.NodeName, NodeSelector: p.NodeSelector, Affinity: p.Affinity, Tolerations: p.Tolerations}
}

// selects leaves out the tolerations that the DaemonSet controller adds, which concern unhealthy nodes only.
func (p Placement) selects(node corev1.Node) bool {
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: p.podSpec()}).Match(&node) // a bad term matches nothing
	_, repelled := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, p.Tolerations,
		func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }, false)
	return matches && !repelled && (p.NodeName == "" || p.NodeName == node.Name)
}

// findAbsentPods finds the critical workloads that run nowhere, though they should. While
// there is an installation or a rollout to wait for, that is left to the rule for hung ones.
func (r *run) findAbsentPods(ctx context.Context) error {
	var absent []string
	mayPass := true
	for _, w := range r.workloads.tracked {
		switch rendered, known := r.plan.Placements[w.Workload]; {
		case !w.Critical || !w.observed:
		case w.desired > 0 && w.available == 0 && w.podsPending(r.installed) == "":
			absent = append(absent, fmt.Sprintf("%s has none of its %d pods available; look at its events, its pods and their nodes", w, w.desired))
		case w.desired == 0 && known:
			var nodes corev1.NodeList
			if err := r.clusters.of(w.Workload).List(ctx, &nodes, labelsAndTaints()); err != nil {
				return fmt.Errorf("listing the nodes for %s: %w", w, err)
			}
			first := slices.IndexFunc(nodes.Items, rendered.selects)
			if first < 0 {
				continue
			}
			remedy := "look at the DaemonSet controller, and at the node selector of its namespace"
			if !slices.ContainsFunc(nodes.Items, w.placement.selects) {
				mayPass, remedy = false, "remove the affinity, node selector or node name that was added to its pod template"
			}
			absent = append(absent, fmt.Sprintf("%s runs on no node, though as rendered it selects nodes such as %s; %s", w, nodes.Items[first].Name, remedy))
		}
	}
	r.record(SourceAbsentPods, failureOf("NoPodsAvailable", mayPass, absent))
	return nil
}

func labelsAndTaints() watchcache.View {
	return watchcache.View{Name: "placement", Trim: func(object client.Object) {
		if node, ok := object.(*corev1.Node); ok {
			node.Annotations, node.OwnerReferences = nil, nil
			node.Spec, node.Status = corev1.NodeSpec{Taints: node.Spec.Taints}, corev1.NodeStatus{}
		}
	}}
}
