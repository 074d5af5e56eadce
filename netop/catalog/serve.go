package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/catalog/v1alpha1"
)

// olmManager is the field manager of Operator Lifecycle Manager's catalog operator.
const olmManager = "catalog"

// errOthers ends a pass without a write, to the status too: the two would undo each other's for ever.
var errOthers = errors.New("the source is left to Operator Lifecycle Manager, which made its Pod; to take it over, stop that and delete the Pod")

func (p *pass) findServers(ctx context.Context) (err error) {
	if p.from == fromAddress || len(validation.IsValidLabelValue(p.source.Name)) > 0 {
		return nil
	}
	p.servers, err = p.cluster.pods(ctx, p.key(), sourceLabel)
	for _, pod := range p.servers {
		if p.owns(pod) && slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == olmManager }) {
			return errOthers
		}
	}
	return err
}

// ensurePods returns the serving Pod, even if polling then fails. An address source has none.
func (p *pass) ensurePods(ctx context.Context) (*corev1.Pod, error) {
	if p.from == fromAddress {
		return nil, p.deletePods(ctx)
	}
	wanted, err := Pod(p.source, p.input)
	if err != nil {
		return nil, err
	}
	fit := func(pod *corev1.Pod) bool { return p.isCurrent(pod, wanted) && !isDead(pod) }
	previous := p.standIn(fit)
	serving, err := p.keepOne(ctx, slices.DeleteFunc(p.servers, func(pod *corev1.Pod) bool { return pod == previous }), fit)
	if err != nil {
		return nil, err
	}
	if serving == nil {
		serving = wanted.DeepCopy()
		if err := p.create(ctx, serving); err != nil {
			return previous, err
		}
	}
	if previous == nil {
		return p.poll(ctx, wanted, serving)
	}
	if cause := cmp.Or(failureOf(serving), pullFailureOf(serving)); cause != "" {
		p.notice = withReason(v1alpha1.RegistryServerError, errors.New("the previous Pod still serves, since the new one does not start: "+cause))
	}
	return previous, p.deleteOwn(ctx, updateLabel)
}

// standIn is the outdated Pod that goes on serving until a fit one is ready, or nil.
func (p *pass) standIn(fit func(*corev1.Pod) bool) *corev1.Pod {
	working := slices.DeleteFunc(slices.Clone(p.servers), func(pod *corev1.Pod) bool {
		return !p.owns(pod) || !isReady(pod) || isDead(pod) || pod.DeletionTimestamp != nil
	})
	if len(working) == 0 || slices.ContainsFunc(working, fit) {
		return nil
	}
	return slices.MinFunc(working, bestFirst)
}

// deletePods deletes those left from when the source had a server of its own.
func (p *pass) deletePods(ctx context.Context) error {
	if len(validation.IsValidLabelValue(p.source.Name)) > 0 {
		return nil // it never had
	}
	if err := p.deleteOwn(ctx, sourceLabel); err != nil {
		return err
	}
	return p.deleteOwn(ctx, updateLabel)
}

func (p *pass) deleteOwn(ctx context.Context, label string) error {
	pods, err := p.cluster.pods(ctx, p.key(), label)
	if err != nil {
		return err
	}
	// A user's own server behind the address may well have the label.
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !p.owns(pod) })
	_, err = p.keepOne(ctx, pods, func(*corev1.Pod) bool { return false })
	return err
}

func bestFirst(a, b *corev1.Pod) int {
	return cmp.Or(
		trueFirst(isReady(a), isReady(b)),
		b.CreationTimestamp.Compare(a.CreationTimestamp.Time),
		trueFirst(wasPromoted(a), wasPromoted(b)),
		cmp.Compare(a.Name, b.Name))
}

// keepOne returns the best of the Pods that are fit, if any is, and deletes all others.
func (p *pass) keepOne(ctx context.Context, pods []*corev1.Pod, fit func(*corev1.Pod) bool) (kept *corev1.Pod, err error) {
	slices.SortFunc(pods, bestFirst)
	for _, pod := range pods {
		if kept == nil && fit(pod) {
			kept = pod
		} else if err := p.deletePod(ctx, pod); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// deletePod lets a Pod that has clients finish with them. A dead one gets no grace: its node may never confirm that it has stopped.
func (p *pass) deletePod(ctx context.Context, pod *corev1.Pod) error {
	grace := int64(1)
	if isDead(pod) {
		grace = 0
	} else if isReady(pod) && pod.Labels[sourceLabel] != "" {
		grace = corev1.DefaultTerminationGracePeriodSeconds
	}
	if given := pod.DeletionGracePeriodSeconds; pod.DeletionTimestamp != nil && (grace > 0 || given == nil || *given == 0) {
		return nil
	}
	return p.delete(ctx, pod.DeepCopy(), client.GracePeriodSeconds(grace))
}

// isCurrent compares labels, since the API server and admission change the spec.
func (p *pass) isCurrent(pod, wanted *corev1.Pod) bool {
	return p.owns(pod) && pod.DeletionTimestamp == nil &&
		!slices.ContainsFunc([]string{podHashLabel, configMapVersionLabel, managedLabel}, func(label string) bool {
			return pod.Labels[label] != wanted.Labels[label]
		})
}

// isDead counts Succeeded, which is what a node's graceful shutdown leaves of a server.
func isDead(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded || hasCondition(pod, corev1.DisruptionTarget)
}

func isReady(pod *corev1.Pod) bool { return hasCondition(pod, corev1.PodReady) }

func wasPromoted(pod *corev1.Pod) bool {
	_, labelled := pod.Labels[updateLabel]
	return labelled
}

func hasCondition(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
