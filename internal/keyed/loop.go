// Package keyed runs a controller that has many independent objects, each
// reconciled and retried by itself.
//
// It joins client-go's informers and work queue. controller-runtime's cache and
// controller would do the same, but through a process-wide logger and metrics.
package keyed

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/internal/guard"
	"example.com/internal/kube"
	"example.com/internal/redact"
	"example.com/internal/retry"
)

const (
	workers = 8
	// passLimit ends a pass that hangs on a server which does not answer.
	passLimit = 3 * time.Minute
	// Retries protect the API server, so they follow the wall clock.
	firstRetry  = 20 * time.Millisecond
	longestWait = 30 * time.Second
)

// Pass brings one key up to date. It runs again at the moment that it returns,
// if that is not zero, and after an error that is no [reconcile.TerminalError].
type Pass func(ctx context.Context, key client.ObjectKey) (again time.Time, err error)

// Loop is a queue of keys, and the watches that fill it. It runs once.
type Loop struct {
	live      *kube.Connection
	clock     clock.Clock
	queue     workqueue.TypedRateLimitingInterface[client.ObjectKey]
	informers []cache.SharedIndexInformer
	running   sync.WaitGroup

	mu     sync.Mutex
	alarms map[client.ObjectKey]context.CancelFunc
}

// New returns a loop that holds a goroutine until [Loop.Run] returns.
func New(live *kube.Connection, c clock.Clock) *Loop {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[client.ObjectKey](firstRetry, longestWait)
	return &Loop{live: live, clock: c, queue: workqueue.NewTypedRateLimitingQueue(backoff), alarms: map[client.ObjectKey]context.CancelFunc{}}
}

// Add asks for a pass of each key. It never blocks.
func (l *Loop) Add(keys ...client.ObjectKey) {
	for _, key := range keys {
		l.queue.Add(key)
	}
}

// Run waits until every watch has listed, and then runs passes until ctx ends,
// beginning with the keys that all returns. One key has one pass at a time.
func (l *Loop) Run(ctx context.Context, all func() []client.ObjectKey, pass Pass) {
	defer l.running.Wait()
	defer l.queue.ShutDown()
	for _, informer := range l.informers {
		l.running.Go(func() { informer.RunWithContext(ctx) })
	}
	for _, informer := range l.informers {
		select {
		case <-informer.HasSyncedChecker().Done():
		case <-ctx.Done():
			return
		}
	}
	l.Add(all()...)
	for range workers {
		l.running.Go(func() {
			for key, closed := l.queue.Get(); !closed && ctx.Err() == nil; key, closed = l.queue.Get() {
				l.process(ctx, key, pass)
			}
		})
	}
	<-ctx.Done()
}

func (l *Loop) process(ctx context.Context, key client.ObjectKey, pass Pass) {
	defer l.queue.Done(key)
	log := logr.FromContextOrDiscard(ctx).WithValues("namespace", key.Namespace, "name", key.Name)
	ctx = retry.AfterFailures(ctx, l.queue.NumRequeues(key))
	again, err := guarded(logr.NewContext(ctx, log), key, pass)
	l.setAlarm(ctx, key, again)
	switch {
	case err == nil || ctx.Err() != nil || errors.Is(err, reconcile.TerminalError(nil)):
		l.queue.Forget(key)
		return
	case retry.IsPassingConflict(ctx, err):
		log.V(1).Info("something changed meanwhile; trying again", "cause", redact.Text(err.Error()))
	default:
		log.Error(redact.Error(err), "pass failed")
	}
	l.queue.AddRateLimited(key)
}

func guarded(ctx context.Context, key client.ObjectKey, pass Pass) (_ time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, passLimit)
	defer cancel()
	defer guard.Recover(ctx, &err)
	return pass(ctx, key)
}

// setAlarm replaces the key's alarm.
func (l *Loop) setAlarm(ctx context.Context, key client.ObjectKey, moment time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if cancel := l.alarms[key]; cancel != nil {
		cancel()
		delete(l.alarms, key)
	}
	if moment.IsZero() {
		return
	}
	ctx, l.alarms[key] = context.WithCancel(ctx) //nolint:gosec // cancelled above, by the next pass
	l.running.Go(func() {
		if retry.Await(ctx, l.clock, moment, nil) {
			l.Add(key)
		}
	})
}
