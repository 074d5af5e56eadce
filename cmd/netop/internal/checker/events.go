package checker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
)

// A cluster-wide outage must not also flood the API server.
const (
	floodWindow = 30 * time.Second
	floodEvents = 30 // more within any one window start a pause
	floodPause  = 30 * time.Minute

	// maxUnsent bounds the memory while the API server is away.
	maxUnsent = 1000
)

type event struct {
	kind, reason, message string
	at                    metav1.Time
}

type summary struct {
	count  int
	since  metav1.Time
	latest event
}

// eventQueue holds the events to send. During a pause it only sums them up.
type eventQueue struct {
	unsent      []event
	recent      []time.Time // when the events of the window came
	pausedUntil time.Time   // zero: not paused
	summaries   map[string]summary
}

func (q *eventQueue) add(e event, now time.Time) {
	q.advance(now)
	if q.pausedUntil.IsZero() {
		q.recent = append(slices.DeleteFunc(q.recent, func(at time.Time) bool { return now.Sub(at) >= floodWindow }), now)
		if len(q.recent) <= floodEvents && len(q.unsent) < maxUnsent {
			q.unsent = append(q.unsent, e)
			return
		}
		q.pausedUntil, q.recent, q.summaries = now.Add(floodPause), nil, map[string]summary{}
	}
	s, known := q.summaries[e.reason]
	if !known {
		s.since = e.at
	}
	q.summaries[e.reason] = summary{s.count + 1, s.since, e}
}

// advance ends a pause that is over.
func (q *eventQueue) advance(now time.Time) {
	if !now.Before(q.pausedUntil) && len(q.unsent) < maxUnsent {
		q.resume()
	}
}

// resume ends any pause, with one event for each reason.
func (q *eventQueue) resume() {
	for _, reason := range slices.Sorted(maps.Keys(q.summaries)) {
		s := q.summaries[reason]
		s.latest.message = fmt.Sprintf("%d held back since %s. The latest: %s", s.count, s.since.UTC().Format(time.RFC3339), s.latest.message)
		q.unsent = append(q.unsent, s.latest)
	}
	q.pausedUntil, q.summaries = time.Time{}, nil
}

func (c *checker) sendEvents(ctx context.Context) error {
	for c.events.advance(time.Now()); len(c.events.unsent) > 0; c.events.unsent = c.events.unsent[1:] {
		if err := c.findNode(ctx); err != nil {
			return fmt.Errorf("finding the node of Pod %s, for its events: %w", c.Pod, err)
		}
		e := c.events.unsent[0]
		if err := c.Client.Create(ctx, kube.Event("check-endpoint", *c.node, e.kind, e.reason, e.message, e.at.Time)); err != nil {
			return fmt.Errorf("creating an event: %w", err)
		}
	}
	return nil
}

func (c *checker) findNode(ctx context.Context) error {
	if c.node != nil {
		return nil
	}
	var pod corev1.Pod
	if err := c.Client.Get(ctx, c.Pod, &pod); err != nil {
		return err
	}
	var node corev1.Node
	if err := c.Client.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &node); err != nil {
		return err
	}
	// The API server wants an event's namespace in the reference, even to a Node.
	c.node = &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Namespace: c.Pod.Namespace, Name: node.Name, UID: node.UID}
	return nil
}
