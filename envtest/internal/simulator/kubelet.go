package simulator

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	pod              = "Pod"
	crashLoopBackOff = "CrashLoopBackOff"
)

type podState int

const (
	waiting podState = iota
	crashing
	running
	succeeded
)

// runPod is the kubelet of every node.
func (s *Simulator) runPod(ctx context.Context, key Key) error {
	p := &corev1.Pod{}
	if err := s.Client.Get(ctx, key.object(), p); err != nil || p.Spec.NodeName == "" {
		return err
	}
	if p.DeletionTimestamp != nil {
		return s.Client.Delete(ctx, p, client.GracePeriodSeconds(0), client.Preconditions{UID: &p.UID})
	}
	if stateOf(p) >= running {
		return nil
	}
	owner, state := ownerOf(p), running
	if owner.Kind == Job {
		state = succeeded
	}
	switch r := s.rollouts[owner]; {
	case r == nil || r.order == Finish:
		return s.setPodState(ctx, p, state)
	case r.order == Fail:
		return s.setPodState(ctx, p, crashing)
	case r.steps > 0:
		if err := s.setPodState(ctx, p, state); err != nil {
			return err
		}
		r.steps--
	}
	return nil
}

func (s *Simulator) lookAtPods(ctx context.Context, namespace string) error {
	pods := &corev1.PodList{}
	if err := s.Client.List(ctx, pods, client.InNamespace(namespace)); err != nil {
		return err
	}
	for _, p := range pods.Items {
		if err := s.look(ctx, Key{pod, namespace, p.Name}); err != nil {
			return err
		}
	}
	return nil
}

func ownerOf(p *corev1.Pod) Key {
	switch owner := metav1.GetControllerOf(p); {
	case owner == nil:
		return Key{}
	case owner.Kind == "ReplicaSet":
		return Key{Deployment, p.Namespace, strings.TrimSuffix(owner.Name, "-"+p.Labels[appsv1.DefaultDeploymentUniqueLabelKey])}
	default:
		return Key{owner.Kind, p.Namespace, owner.Name}
	}
}

func stateOf(p *corev1.Pod) podState {
	for _, container := range p.Status.ContainerStatuses {
		if container.State.Waiting != nil && container.State.Waiting.Reason == crashLoopBackOff {
			return crashing
		}
	}
	switch p.Status.Phase {
	case corev1.PodPending:
		return waiting
	case corev1.PodRunning:
		return running
	default:
		return succeeded
	}
}

func (s *Simulator) setPodState(ctx context.Context, p *corev1.Pod, state podState) error {
	if stateOf(p) == state {
		return nil
	}
	now := metav1.Now()
	ready, completed := corev1.ConditionFalse, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", FinishedAt: now}}
	var each corev1.ContainerStatus
	p.Status.Phase, p.Status.StartTime = corev1.PodRunning, &now
	switch state {
	case crashing:
		each.RestartCount = 5
		each.State.Waiting = &corev1.ContainerStateWaiting{Reason: crashLoopBackOff, Message: "back-off restarting failed container"}
		each.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1, FinishedAt: now}
	case succeeded:
		p.Status.Phase, each.State = corev1.PodSucceeded, completed
	default:
		ready, each.Ready, each.State.Running = corev1.ConditionTrue, true, &corev1.ContainerStateRunning{StartedAt: now}
	}
	p.Status.InitContainerStatuses = containerStatuses(p.Spec.InitContainers, corev1.ContainerStatus{Ready: true, State: completed})
	p.Status.ContainerStatuses = containerStatuses(p.Spec.Containers, each)
	p.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: now},
		{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: now},
		{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: now},
		{Type: corev1.PodReady, Status: ready, LastTransitionTime: now},
	}
	return s.Client.Status().Update(ctx, p)
}

func containerStatuses(containers []corev1.Container, status corev1.ContainerStatus) (statuses []corev1.ContainerStatus) {
	for _, container := range containers {
		status.Name, status.Image = container.Name, container.Image
		statuses = append(statuses, *status.DeepCopy())
	}
	return statuses
}
