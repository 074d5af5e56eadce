package status

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/watchcache"
)

const crashLoopBackOff = "CrashLoopBackOff"

// findCrashingPods looks only at the pods of critical workloads that have some down.
func (r *run) findCrashingPods(ctx context.Context) error {
	var crashing []string
	for _, w := range r.workloads.tracked {
		if !w.mayBeCrashing() {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(w.selector)
		if err != nil {
			return fmt.Errorf("the selector of %s: %w", w, err)
		}
		var pods corev1.PodList
		err = r.clusters.of(w.Workload).List(ctx, &pods,
			client.InNamespace(w.Namespace), client.MatchingLabelsSelector{Selector: selector}, crashesOnly())
		// One of HyperShift's roles does not cover pods.
		if err != nil && (w.Cluster == "" || !apierrors.IsForbidden(err)) {
			return fmt.Errorf("listing the pods of %s: %w", w, err)
		}
		for i := range pods.Items {
			if containers := crashingContainers(&pods.Items[i]); len(containers) > 0 {
				crashing = append(crashing, fmt.Sprintf("%s has pod %s in %s; look at the log of its container %s",
					w, pods.Items[i].Name, crashLoopBackOff, containers[0].Name))
			}
		}
	}
	slices.Sort(crashing)
	r.record(SourceCrashingPods, failureOf(ReasonCrashLoopBackOff, true, crashing))
	return nil
}

func crashingContainers(pod *corev1.Pod) (crashing []corev1.ContainerStatus) {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason == crashLoopBackOff {
			state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: crashLoopBackOff}}
			crashing = append(crashing, corev1.ContainerStatus{Name: container.Name, State: state})
		}
	}
	return crashing
}

func crashesOnly() watchcache.View {
	return watchcache.View{Name: "crashes", Trim: func(object client.Object) {
		if pod, ok := object.(*corev1.Pod); ok {
			pod.Annotations, pod.OwnerReferences = nil, nil
			pod.Spec, pod.Status = corev1.PodSpec{}, corev1.PodStatus{ContainerStatuses: crashingContainers(pod)}
		}
	}}
}
