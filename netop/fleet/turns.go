package fleet

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	defaultPasses = 16
	longestTurn   = 5 * time.Second
)

// turns is one cluster's use of [Options.MaxPasses]. Its controllers share a
// turn, so that no cluster ever takes more than one place, or waits for more than one.
type turns struct {
	passes *semaphore.Weighted
	also   func(context.Context) func() // the embedder's own throttle, if it has one

	queueing sync.Mutex // held while waiting for a place
	mu       sync.Mutex
	current  *turn
}

type turn struct {
	runs  int
	lapse *time.Timer
}

func (t *turns) await(ctx context.Context) (done func()) {
	alsoDone := func() {}
	if t.also != nil {
		alsoDone = t.also(ctx)
	}
	t.queueing.Lock()
	defer t.queueing.Unlock()
	t.mu.Lock()
	if t.current == nil {
		t.mu.Unlock()
		if t.passes.Acquire(ctx, 1) != nil {
			return alsoDone
		}
		t.mu.Lock()
		fresh := &turn{}
		t.current, fresh.lapse = fresh, time.AfterFunc(longestTurn, func() { t.leave(fresh, true) })
	}
	defer t.mu.Unlock()
	joined := t.current
	joined.runs++
	return func() {
		t.leave(joined, false)
		alsoDone()
	}
}

func (t *turns) leave(left *turn, lapsed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if left.runs--; t.current == left && (lapsed || left.runs == 0) {
		t.current = nil
		left.lapse.Stop()
		t.passes.Release(1)
	}
}
