package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"

	"example.com/internal/guard"
	"example.com/internal/kube"
	"example.com/internal/limit"
	"example.com/internal/redact"
	"example.com/internal/retry"
	"example.com/internal/watchcache"
	"example.com/netop/internal/metrics"
	"example.com/netop/status"
)

const (
	// runLimit ends a run that hangs on a server which does not answer.
	runLimit = 3 * time.Minute
	// Retries and pacing protect the API server, so they follow the wall clock.
	firstRetry  = 20 * time.Millisecond
	longestWait = 30 * time.Second
	defaultPace = 20 * time.Millisecond
)

// Runner runs one controller, one run at a time.
type Runner struct {
	controller Controller
	env        *Env
	sync       Sync
	reporter   *Reporter
	cached     []*watchcache.Client
	wake       retry.Signal
	hasRun     retry.Signal // closed after the first run of Loop
	noteRun    func()
	resume     atomic.Pointer[func()] // set while the loop has no goroutine

	mu         sync.Mutex
	conflicted bool // the last run ended in a conflict
}

// NewRunner makes no request. env reads from the API servers; a cache that is not nil takes the place of that.
func NewRunner(controller Controller, env Env, guest, management *watchcache.Cache, reporter *Reporter) *Runner {
	r := &Runner{controller: controller, env: &env, reporter: reporter, wake: retry.NewSignal(), hasRun: retry.NewSignal()}
	r.noteRun = sync.OnceFunc(func() { close(r.hasRun) })
	r.readFrom(guest, &env.Guest)
	r.readFrom(management, &env.Management)
	if management != nil {
		env.Management.Live = slowReader{env.Management.Live, env.Limits().ManagementReads.Limiter()}
	}
	r.sync = controller.New(r.env)
	return r
}

func (r *Runner) readFrom(cache *watchcache.Cache, cluster *kube.Cluster) {
	if cache != nil {
		cached := cache.Client(r.Wake)
		r.cached, cluster.Client = append(r.cached, cached), cached
	}
}

// Wake asks [Runner.Loop] for a run. It never blocks.
func (r *Runner) Wake() {
	r.wake.Raise()
	if resume := r.resume.Swap(nil); resume != nil {
		go (*resume)()
	}
}

// Close releases the controller's watches.
func (r *Runner) Close() {
	for _, cached := range r.cached {
		cached.Close()
	}
}

// runWithin runs the controller once, and reports the outcome to the status and the metrics.
func (r *Runner) runWithin(ctx context.Context, allowed time.Duration) (again time.Duration, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	log := logr.FromContextOrDiscard(ctx).WithValues("controller", r.controller.Name)
	limited, cancel := context.WithTimeout(logr.NewContext(ctx, log), allowed)
	defer cancel()

	started := time.Now()
	again, panicked, err := r.recovering(limited)
	for _, cached := range r.cached {
		cached.EndRound(err == nil)
	}
	if ctx.Err() != nil {
		return 0, ctx.Err() // being stopped is no failure
	}
	r.reporter.panicked(r.controller.Name, panicked)
	_, waiting := errors.AsType[*Waiting](err)
	firstConflict := retry.IsConflict(err) && !r.conflicted
	r.conflicted = retry.IsConflict(err)
	result := metrics.Error
	defer func() { r.reporter.Metrics.Run(r.controller.Name, result, time.Since(started)) }()
	switch {
	case panicked != nil:
		log.Error(panicked, "run failed")
		return 0, panicked
	case retry.IsPassingConflict(ctx, err):
		result = metrics.Requeue
		log.V(1).Info("something changed meanwhile; trying again", "cause", redact.Text(err.Error()))
	case waiting:
		result = metrics.Requeue
		log.Info(err.Error())
	case err != nil:
		log.Error(brief(redact.Error(err)), "run failed")
	case again > 0:
		result = metrics.RequeueAfter
	default:
		result = metrics.Success
	}
	var exceeded error
	if limit.Exceeded(err) {
		exceeded = exceededFault(err)
		err = exceeded
	}
	if r.controller.Source == "" {
		r.reporter.Status.Report(status.Source("Limits/"+r.controller.Name), exceeded)
	} else if !firstConflict { // one says nothing of how things stand
		err = Transient(r.controller.Reason, err)
		r.reporter.Status.Report(r.controller.Source, err)
	}
	return again, redact.Error(err)
}

func (r *Runner) recovering(ctx context.Context) (again time.Duration, panicked, err error) {
	if cause := guard.Call(ctx, func() error {
		again, err = r.sync(ctx)
		return nil
	}); cause != nil {
		panicked = Fault("ReconcileError", fmt.Errorf("controller %s: %w", r.controller.Name, cause))
		err = panicked
	}
	return again, panicked, err
}

// Loop runs the controller whenever there is cause, and calls ended once ctx has. It may be called once.
// While only a change can give cause it holds no goroutine, so it may return long before that.
func (r *Runner) Loop(ctx context.Context, ended func()) {
	context.AfterFunc(ctx, r.Wake)
	r.loop(ctx, &pacer{rate: r.env.Limits().Runs}, ended)
}

func (r *Runner) loop(ctx context.Context, pace *pacer, ended func()) {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[struct{}](firstRetry, longestWait)
	resume := func() {
		retry.Await(ctx, r.env.Clock, time.Time{}, r.wake)
		r.loop(ctx, pace, ended)
	}
	for ctx.Err() == nil {
		done := r.awaitTurn(ctx)
		select {
		case <-r.wake: // this run covers it
		default:
		}
		started, began := r.env.Clock.Now(), time.Now()
		again, err := r.runWithin(retry.AfterFailures(ctx, backoff.NumRequeues(struct{}{})), runLimit)
		done()
		r.noteRun()
		var moment time.Time
		if again > 0 {
			moment = started.Add(again)
		}
		stopBackoff := func() bool { return false }
		if err != nil {
			stopBackoff = time.AfterFunc(backoff.When(struct{}{}), r.Wake).Stop
		} else {
			backoff.Forget(struct{}{})
		}
		rest := pace.after(began, time.Now())
		retry.Pause(ctx, max(rest, cmp.Or(r.controller.Pace, defaultPace))) // events that come together start one run
		r.reportPace(rest > 0 && err == nil && len(r.wake) > 0)
		if err == nil && moment.IsZero() && r.park(ctx, &resume) {
			return
		}
		retry.Await(ctx, r.env.Clock, moment, r.wake)
		stopBackoff()
	}
	ended()
}

// park leaves it to [Runner.Wake] to resume the loop, unless one came too early for that.
func (r *Runner) park(ctx context.Context, resume *func()) bool {
	r.resume.Store(resume)
	return len(r.wake) == 0 && ctx.Err() == nil || r.resume.Swap(nil) == nil
}
