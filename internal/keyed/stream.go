package keyed

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/guard"
)

// stream is a watch that ends with an error event whenever the connection's Follow fails. An informer
// then logs that and lists again, where it would otherwise go on in silence from its old version.
type stream struct {
	events chan watch.Event
	stop   context.CancelFunc
}

func (s stream) ResultChan() <-chan watch.Event { return s.events }
func (s stream) Stop()                          { s.stop() }

func (l *Loop) follow(ctx context.Context, list client.ObjectList, options *client.ListOptions) watch.Interface {
	ctx, stop := context.WithCancel(ctx)
	s := stream{events: make(chan watch.Event), stop: stop}
	send := func(event watch.Event) {
		select {
		case s.events <- event:
		case <-ctx.Done():
		}
	}
	l.running.Go(func() {
		defer close(s.events)
		err := guard.Call(ctx, func() error {
			_, err := l.live.Follow(ctx, list, options, func(event watch.EventType, object client.Object) {
				send(watch.Event{Type: event, Object: object})
			})
			return err
		})
		if err != nil && ctx.Err() == nil {
			send(watch.Event{Type: watch.Error, Object: statusOf(err)})
		}
	})
	return s
}

func statusOf(err error) *metav1.Status {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return &refusal.ErrStatus
	}
	return &metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}
}
