package netop

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
	"example.com/netop/internal/snapshot"
)

// pauseRetry is the wait after a HostedControlPlane could not be read.
const pauseRetry = 5 * time.Second

// Paused tells whether the operator last found its HostedControlPlane's spec.pausedUntil in force.
// It then writes nothing but its [Lease], which keeps other operators from writing either.
func (o *Operator) Paused() bool { return o.paused.Load() }

// pausable is false where the embedder passes the control plane's values in, and so sees to pauses too.
func (o *Operator) pausable() bool {
	return o.options.Hosted != nil && o.options.Hosted.ControlPlane == nil
}

// checkPause returns when a pause ends, if it has an end. After an error the operator is as paused as it was.
func (o *Operator) checkPause(ctx context.Context, management client.Reader) (end time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, waitingLimit)
	defer cancel()
	pause, err := snapshot.ReadPause(ctx, management, client.ObjectKey{Namespace: o.options.Hosted.Namespace, Name: o.options.Hosted.Name})
	if err != nil {
		return end, err
	}
	paused, end := pause.At(o.options.Clock.Now())
	if o.paused.Swap(paused) != paused {
		logr.FromContextOrDiscard(ctx).Info("following spec.pausedUntil of the HostedControlPlane", "paused", paused)
	}
	return end, nil
}

// isPausedNow is for an operator that has no watches. left is zero for a pause without an end.
func (o *Operator) isPausedNow(ctx context.Context) (paused bool, left time.Duration) {
	if !o.pausable() {
		return false, 0
	}
	if end, _ := o.checkPause(ctx, o.management.connection); !end.IsZero() { // a pass reports the error
		left = max(end.Sub(o.options.Clock.Now()), time.Millisecond)
	}
	return o.Paused(), left
}

// lead works until ctx ends, except while the cluster is paused.
func (o *Operator) lead(ctx context.Context) {
	if !o.pausable() {
		o.work(ctx)
		return
	}
	changed := retry.NewSignal()
	management := o.management.acquire().Client(changed.Raise)
	defer o.management.release()
	defer management.Close()

	var stop func() // nil unless it is working
	for ctx.Err() == nil {
		end, err := o.checkPause(ctx, management)
		management.EndRound(err == nil)
		switch paused := o.Paused(); {
		case paused && stop != nil:
			stop()
			stop = nil
		case paused:
			o.setRole(RoleLeader, nil)
		case stop == nil:
			stop = o.startWork(ctx)
		}
		if err != nil {
			retry.Pause(ctx, pauseRetry)
		} else {
			retry.Await(ctx, o.options.Clock, end, changed)
		}
	}
	if stop != nil {
		stop()
	}
}

func (o *Operator) startWork(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var working sync.WaitGroup
	working.Go(func() { o.work(ctx) })
	return func() {
		cancel()
		working.Wait()
	}
}
