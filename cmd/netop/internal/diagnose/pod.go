package diagnose

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/cmd/netop/internal/oc"
	"example.com/internal/redact"
)

// examine returns a cause for each container that fails, or else at most one for the pod.
func (e *Examiner) examine(ctx context.Context, pod *corev1.Pod, overdue bool) (causes []Cause) {
	scheduled, ready := conditionOf(pod, corev1.PodScheduled), conditionOf(pod, corev1.PodReady)
	if pod.Status.Phase == corev1.PodSucceeded || ready.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil {
		return nil
	}
	one := func(reason, message string) []Cause {
		return []Cause{{Reason: reason, Message: message, Pods: []Pod{{Name: pod.Name, Node: nodeOf(pod)}}, Next: oc.Command("-n", pod.Namespace, "describe", "pod", pod.Name)}}
	}
	if scheduled.Status == corev1.ConditionFalse {
		return one(cmp.Or(scheduled.Reason, corev1.PodReasonUnschedulable), scheduled.Message)
	}
	// A node is not ready while its network is down, so that is a cause only if its kubelet is silent, or nothing else is found.
	node := readinessOf(e.node(ctx, pod.Spec.NodeName))
	onNode := one("NodeNotReady", node.Message)
	if onNode[0].Next = oc.Command("describe", "node", pod.Spec.NodeName); node.Status == corev1.ConditionUnknown {
		return onNode
	}
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" {
		return one(pod.Status.Reason, pod.Status.Message)
	}
	if pod.DeletionTimestamp != nil {
		if overdue {
			causes = one("Terminating", strings.Join(pod.Finalizers, ", "))
		}
		return causes
	}
	containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	for _, container := range containers {
		if cause, fails := examineContainer(pod, container, one("", "")[0]); fails {
			causes = append(causes, cause)
		}
	}
	if len(causes) > 0 {
		return causes
	}
	switch event := e.lastWarning(ctx, "Pod", pod); {
	case event != nil && (overdue || pod.Status.Phase == corev1.PodPending): // a probe may fail while a pod starts
		causes = one(event.Reason, event.Message)
	case node.Status == corev1.ConditionFalse && overdue:
		return onNode
	case overdue:
		causes = one("NotReady", ready.Message)
	default:
		return nil
	}
	if n := slices.IndexFunc(containers, func(c corev1.ContainerStatus) bool { return !c.Ready && c.State.Running != nil }); n >= 0 {
		causes[0].Container, causes[0].Next = containers[n].Name, oc.Command("-n", pod.Namespace, "logs", pod.Name, "-c", containers[n].Name)
	}
	return causes
}

func examineContainer(pod *corev1.Pod, container corev1.ContainerStatus, cause Cause) (_ Cause, fails bool) {
	cause.Container, cause.Pods[0].Restarts = container.Name, container.RestartCount
	logs := []string{"-n", pod.Namespace, "logs", pod.Name, "-c", container.Name}
	waiting, ended := container.State.Waiting, container.State.Terminated
	switch {
	case container.Ready, ended != nil && ended.ExitCode == 0 && container.RestartCount == 0:
		return cause, false
	case waiting != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing", "CrashLoopBackOff"}, waiting.Reason):
		// The kubelet goes back and forth between the two.
		cause.Reason, cause.Message = strings.Replace(waiting.Reason, "ErrImagePull", "ImagePullBackOff", 1), waiting.Message
		return cause, true
	case ended == nil:
		ended, logs = container.LastTerminationState.Terminated, append(logs, "--previous")
	}
	// Between two back-offs a container runs, or has just ended. After a reboot, each has a last termination that says nothing.
	backingOff := waiting != nil && waiting.Reason == "CrashLoopBackOff"
	if !backingOff && (ended == nil || ended.ExitCode == 0 || waiting != nil || container.State.Running != nil && (container.RestartCount < 2 || ended.Reason == "Unknown")) {
		return cause, false
	}
	cause.Reason, cause.Next = "CrashLoopBackOff", oc.Command(logs...)
	if ended != nil {
		cause.LastTermination = &Termination{ExitCode: ended.ExitCode, Reason: ended.Reason, Message: redact.Text(strings.TrimSpace(ended.Message))}
	}
	return cause, true
}

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func readinessOf(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range cmp.Or(node, &corev1.Node{}).Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// nodeOf finds the node of a DaemonSet's pod also before it is scheduled.
func nodeOf(pod *corev1.Pod) string {
	affinity := cmp.Or(cmp.Or(pod.Spec.Affinity, &corev1.Affinity{}).NodeAffinity, &corev1.NodeAffinity{})
	for _, term := range cmp.Or(affinity.RequiredDuringSchedulingIgnoredDuringExecution, &corev1.NodeSelector{}).NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return cmp.Or(pod.Spec.NodeName, field.Values[0])
			}
		}
	}
	return pod.Spec.NodeName
}
