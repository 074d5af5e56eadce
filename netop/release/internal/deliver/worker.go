package deliver

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/internal/retry"
	"example.com/netop/release/internal/failure"
	"example.com/netop/release/internal/taskgraph"
)

// Progress is how far one [Work] has come.
type Progress struct {
	Mode        taskgraph.Mode
	Done, Total int
	// Obstacles are those of the last pass, until another gets further.
	Obstacles []failure.Obstacle
	// Judged is true once a pass has ended, and Completed once one was clean.
	Judged, Completed bool
}

// Schedule says when passes run, and whom to tell.
type Schedule struct {
	Interval time.Duration
	// Changed ends the pause of an unfinished install or update.
	Changed retry.Signal
	// Report is called one at a time, and must not block. PassEnded follows each whole pass.
	Report    func(Progress)
	PassEnded func()
}

// Run repeats passes until ctx ends. After the first clean one they are reconciling.
func (d *Deliverer) Run(ctx context.Context, work Work, mode taskgraph.Mode, schedule Schedule) {
	d.turnTo(work)
	progress := Progress{Mode: mode, Total: len(work.Manifests)}
	failures := 0
	for attempt := uint64(0); ; attempt++ {
		done, obstacles := d.limitedPass(ctx, work, progress.Mode, attempt, schedule.Interval, func(done int) {
			if done > progress.Done {
				progress.Done, progress.Obstacles = done, nil
				schedule.Report(progress)
			}
		})
		if ctx.Err() != nil {
			return
		}
		progress.Done, progress.Obstacles, progress.Judged = done, obstacles, true
		pause, wake := schedule.Interval, schedule.Changed
		if len(obstacles) == 0 {
			progress.Mode, progress.Completed, failures = taskgraph.Reconciling, true, 0
		} else {
			pause, failures = FailurePause(schedule.Interval, failures), failures+1
		}
		if progress.Mode == taskgraph.Reconciling {
			wake = nil
		}
		schedule.PassEnded()
		schedule.Report(progress)
		if !retry.After(ctx, d.options.Clock, pause, wake) {
			return
		}
	}
}

// FailurePause doubles from an eighth of the interval up to all of it, with jitter.
func FailurePause(interval time.Duration, earlierFailures int) time.Duration {
	return wait.Jitter(interval>>max(0, 3-earlierFailures), 0.2)
}

func (d *Deliverer) limitedPass(ctx context.Context, work Work, mode taskgraph.Mode, attempt uint64, interval time.Duration, onDone func(int)) (int, []failure.Obstacle) {
	limit := 2 * interval
	if mode == taskgraph.Initializing {
		limit = interval
	}
	ctx, cancel := context.WithCancel(ctx)
	var timing wait.Group
	defer timing.Wait()
	defer cancel()
	timing.Start(func() {
		retry.After(ctx, d.options.Clock, limit, nil)
		cancel()
	})
	done, obstacles := d.Pass(ctx, work, mode, attempt, onDone)
	if done < len(work.Manifests) && len(obstacles) == 0 {
		obstacles = []failure.Obstacle{{Reason: failure.PayloadFailed, Effect: failure.Fail, Message: fmt.Sprintf("a pass did not finish within %s", limit)}}
	}
	return done, obstacles
}
