package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/catalog/v1alpha1"
)

// pollFailed begins the message of a failed poll. The Pod is gone, so the status is its only record.
const pollFailed = "the last poll of the image failed: "

// poll finds a new image under the same tag by starting a second Pod, as only the kubelet
// knows the cluster's mirrors and credentials. It returns the Pod that serves afterwards.
func (p *pass) poll(ctx context.Context, wanted, serving *corev1.Pod) (*corev1.Pod, error) {
	interval := p.pollInterval()
	pods, err := p.cluster.pods(ctx, p.key(), updateLabel)
	if err != nil {
		return serving, err
	}
	update, err := p.keepOne(ctx, pods, func(pod *corev1.Pod) bool { return interval > 0 && p.isCurrent(pod, wanted) })
	if err != nil || interval == 0 {
		return serving, err
	}
	lastFailure := p.lastPollFailure(serving)
	defer func() { p.notice = cmp.Or(lastFailure, p.notice) }()

	switch {
	case update == nil && !p.isPollDue(interval):
		p.again = p.nextPoll(interval)
		return serving, nil
	case update == nil:
		update = wanted.DeepCopy()
		update.Labels[sourceLabel], update.Labels[updateLabel] = "", p.source.Name
		if err := p.create(ctx, update); err != nil {
			return serving, err
		}
		p.status.LatestImageRegistryPoll = new(p.now())
	}
	spare := update
	if cause := failureOf(update); cause != "" {
		lastFailure = withReason(v1alpha1.RegistryServerError, errors.New(pollFailed+cause))
	} else if !isReady(update) {
		if cause := pullFailureOf(update); cause != "" { // the kubelet goes on trying
			lastFailure = withReason(v1alpha1.RegistryServerError, errors.New(pollFailed+cause))
		}
		p.again = p.options.Clock.Now().Add(p.options.Timing.UpdateCheck)
		return serving, nil
	} else if lastFailure = nil; p.hasNewImage(update, serving) {
		if err := p.promote(ctx, update); err != nil {
			return serving, err
		}
		serving, spare = update, serving
	}
	// The poll outlasted its interval, or its start was never recorded. The next must not follow at once.
	if p.isPollDue(interval) {
		p.status.LatestImageRegistryPoll = new(p.now())
	}
	p.again = p.nextPoll(interval)
	return serving, p.deletePod(ctx, spare)
}

// pollInterval is zero for a source that is not polled.
func (p *pass) pollInterval() time.Duration {
	strategy := p.source.Spec.UpdateStrategy
	if p.from != fromImage || strategy == nil || strategy.RegistryPoll == nil {
		return 0
	}
	interval, err := time.ParseDuration(strategy.RegistryPoll.Interval)
	if err != nil || interval <= 0 {
		interval = p.options.Timing.DefaultPoll
		p.notice = withReason(v1alpha1.InvalidIntervalError, fmt.Errorf(
			"spec.updateStrategy.registryPoll.interval: %.40q is not a positive duration such as 45m; polling every %s", strategy.RegistryPoll.Interval, interval))
	}
	return interval
}

func (p *pass) nextPoll(interval time.Duration) time.Time {
	return cmp.Or(p.status.LatestImageRegistryPoll, &p.source.CreationTimestamp).Add(interval)
}

func (p *pass) isPollDue(interval time.Duration) bool {
	return !p.options.Clock.Now().Before(p.nextPoll(interval))
}

// lastPollFailure stands until a poll succeeds, or a new serving Pod has pulled the image.
func (p *pass) lastPollFailure(serving *corev1.Pod) error {
	if known := p.source.Status; strings.HasPrefix(known.Message, pollFailed) &&
		known.RegistryService != nil && known.RegistryService.CreatedAt.Equal(&serving.CreationTimestamp) {
		return withReason(v1alpha1.RegistryServerError, errors.New(known.Message))
	}
	return nil
}

func (p *pass) promote(ctx context.Context, pod *corev1.Pod) error {
	promoted := pod.DeepCopy()
	promoted.Labels[sourceLabel], promoted.Labels[updateLabel] = p.source.Name, ""
	return p.cluster.write(ctx, "promoting", pod, func(c client.Client) error {
		return c.Patch(ctx, promoted, client.MergeFromWithOptions(pod, client.MergeFromWithOptimisticLock{}))
	})
}

func (p *pass) hasNewImage(update, serving *corev1.Pod) bool {
	name := serverContainer
	if config := p.source.Spec.GRPCPodConfig; config != nil && config.ExtractContent != nil {
		name = extractContainer
	}
	pulled, served := imageID(update, name), imageID(serving, name)
	return pulled != "" && served != "" && pulled != served
}

func imageID(pod *corev1.Pod, container string) string {
	for _, status := range containerStatuses(pod) {
		if status.Name == container {
			return status.ImageID
		}
	}
	return ""
}

// failureOf is empty while a Pod may yet become ready.
func failureOf(pod *corev1.Pod) string {
	if name := waitingContainer(pod, "CrashLoopBackOff"); name != "" {
		return "container " + name + " was in CrashLoopBackOff"
	}
	switch {
	case hasCondition(pod, corev1.DisruptionTarget):
		return "its Pod was evicted"
	case isDead(pod) || pod.Status.Phase == corev1.PodUnknown:
		return "its Pod's phase was " + string(pod.Status.Phase)
	default:
		return ""
	}
}

func pullFailureOf(pod *corev1.Pod) string {
	for _, reason := range []string{"ImagePullBackOff", "InvalidImageName"} {
		if name := waitingContainer(pod, reason); name != "" {
			return "container " + name + " was in " + reason
		}
	}
	return ""
}

func waitingContainer(pod *corev1.Pod, reason string) (name string) {
	for _, status := range containerStatuses(pod) {
		if waiting := status.State.Waiting; waiting != nil && waiting.Reason == reason {
			return status.Name
		}
	}
	return ""
}

func containerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}
