package envtest

import (
	"context"
	"strconv"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// simulator plays the controllers and nodes that a bare API server lacks.
type simulator struct {
	client  client.WithWatch
	options Options
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func startSimulator(ctx context.Context, c client.WithWatch, options Options) *simulator {
	s := &simulator{client: c, options: options}
	ctx, s.cancel = context.WithCancel(ctx)
	s.running.Go(func() { follow(ctx, c, &appsv1.DaemonSetList{}, s.rollOutDaemonSet) })
	s.running.Go(func() { follow(ctx, c, &appsv1.DeploymentList{}, s.rollOutDeployment) })
	s.running.Go(func() { follow(ctx, c, &batchv1.JobList{}, s.answerProber) })
	return s
}

func (s *simulator) stop() {
	s.cancel()
	s.running.Wait()
}

// follow calls handle for every object and change. After an error it starts again.
func follow[T client.Object](ctx context.Context, c client.WithWatch, list client.ObjectList, handle func(context.Context, T) error) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		stream, err := c.Watch(ctx, list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		if err != nil {
			return
		}
		defer stream.Stop()
		for event := range stream.ResultChan() {
			if object, ok := event.Object.(T); ok && event.Type != watch.Deleted && client.IgnoreNotFound(handle(ctx, object)) != nil {
				return
			}
		}
	}, 50*time.Millisecond)
}

func (s *simulator) rollOutDaemonSet(ctx context.Context, set *appsv1.DaemonSet) error {
	if set.Status.ObservedGeneration == set.Generation {
		return nil
	}
	n := int32(s.options.Nodes.ControlPlane + s.options.Nodes.Workers) //nolint:gosec // a number of nodes
	set.Status = appsv1.DaemonSetStatus{
		ObservedGeneration: set.Generation, DesiredNumberScheduled: n, CurrentNumberScheduled: n,
		UpdatedNumberScheduled: n, NumberReady: n, NumberAvailable: n,
	}
	return s.client.Status().Update(ctx, set)
}

func (s *simulator) rollOutDeployment(ctx context.Context, deployment *appsv1.Deployment) error {
	n := ptr.Deref(deployment.Spec.Replicas, 1)
	status := appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n}
	if deployment.Status.ObservedGeneration == deployment.Generation || equality.Semantic.DeepEqual(status, deployment.Status) {
		return nil
	}
	deployment.Status = status
	return s.client.Status().Update(ctx, deployment)
}

func (s *simulator) answerProber(ctx context.Context, job *batchv1.Job) error {
	if job.Namespace != operatorNamespace || job.Name != "mtu-prober" {
		return nil
	}
	return client.IgnoreAlreadyExists(s.client.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: operatorNamespace, Name: "mtu"},
		Data:       map[string]string{"mtu": strconv.Itoa(s.options.HostMTU)},
	}))
}
