package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"example.com/internal/retry"
)

const (
	// statusReserve is the most of a caller's time that is kept for publishing the status.
	statusReserve = time.Minute
	// limitAfterHang is for the controllers behind one that used up its time: they are likely to hang too.
	limitAfterHang = 10 * time.Second
	// headStart is the longest that a controller waits for [Controller.After], which may hang.
	headStart = 2 * time.Second
)

// LoopEach runs the loop of each controller until ctx ends. One that would only find that
// another has yet to run, and spend requests on that, begins after it.
func LoopEach(ctx context.Context, runners []*Runner) {
	var loops sync.WaitGroup
	for _, runner := range runners {
		loops.Add(1)
		go func() {
			if n := slices.IndexFunc(runners, func(other *Runner) bool { return other.controller.Name == runner.controller.After }); n >= 0 {
				retry.After(ctx, clock.RealClock{}, headStart, runners[n].hasRun)
			}
			runner.Loop(ctx, loops.Done)
		}()
	}
	loops.Wait()
}

// RunEach runs each controller once, in order, and returns the soonest time to do so again.
// The last publishes the status, so part of ctx's time is kept for it.
func RunEach(ctx context.Context, runners []*Runner) (next time.Duration, err error) {
	var errs []error
	run := func(runner *Runner, limit time.Duration) {
		end := time.Now().Add(limit)
		again, err := runner.runWithin(ctx, limit)
		if retry.IsConflict(err) { // another writer, or one of our own controllers, came between
			again, err = runner.runWithin(ctx, time.Until(end))
		}
		next, errs = retry.Sooner(next, again), append(errs, err)
	}
	deadline, hasDeadline := ctx.Deadline()
	deadline = deadline.Add(-min(time.Until(deadline)/3, statusReserve))
	limit, last := runLimit, len(runners)-1
	for _, runner := range runners[:last] {
		if hasDeadline {
			limit = min(limit, time.Until(deadline))
		}
		if limit <= 0 {
			errs = append(errs, fmt.Errorf("controller %s did not run: %w", runner.controller.Name, context.DeadlineExceeded))
			continue
		}
		started := time.Now()
		if run(runner, limit); time.Since(started) >= limit {
			limit = limitAfterHang
		}
	}
	run(runners[last], runLimit)
	return next, errors.Join(errs...)
}
