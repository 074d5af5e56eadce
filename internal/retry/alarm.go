package retry

import (
	"context"
	"time"

	"k8s.io/utils/clock"
)

// Signal wakes one waiter. Several raises before it looks count as one.
type Signal chan struct{}

// NewSignal returns one that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Await waits for a moment, unless that is zero, or for the signal, which may be nil. It tells whether
// ctx is still alive. Unlike a plain timer it does not miss a step of a fake clock that comes while it is being set.
func Await(ctx context.Context, c clock.Clock, moment time.Time, wake Signal) bool {
	if moment.IsZero() {
		return await(ctx, nil, wake)
	}
	timer := c.NewTimer(moment.Sub(c.Now()))
	defer timer.Stop()
	if !c.Now().Before(moment) {
		return ctx.Err() == nil
	}
	return await(ctx, timer.C(), wake)
}

// After is like [Await], for a delay that starts when its timer is set.
func After(ctx context.Context, c clock.Clock, delay time.Duration, wake Signal) bool {
	timer := c.NewTimer(delay)
	defer timer.Stop()
	return await(ctx, timer.C(), wake)
}

func await(ctx context.Context, due <-chan time.Time, wake Signal) bool {
	select {
	case <-ctx.Done():
	case <-due:
	case <-wake:
	}
	return ctx.Err() == nil
}

// Sooner returns the shorter of two delays, where zero means never.
func Sooner(a, b time.Duration) time.Duration {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}
