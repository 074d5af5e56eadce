package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"

	"example.com/netop/internal/guard"
	"example.com/netop/internal/redact"
	"example.com/netop/internal/watchcache"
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
	wake       chan struct{}

	mu         sync.Mutex
	conflicted bool // the last run ended in a conflict
}

// Access is an instance's way to one API server.
type Access struct {
	Live Cluster
	// Cache is nil unless the instance is started.
	Cache *watchcache.Cache
}

// NewRunner makes no request.
func NewRunner(controller Controller, settings Settings, guest, management Access, reporter *Reporter) *Runner {
	r := &Runner{controller: controller, reporter: reporter, wake: make(chan struct{}, 1)}
	r.env = &Env{Settings: settings, Guest: r.cluster(guest), Management: r.cluster(management)}
	r.sync = controller.New(r.env)
	return r
}

func (r *Runner) cluster(access Access) Cluster {
	if access.Cache == nil {
		return access.Live
	}
	cached := access.Cache.Client(r.Wake)
	r.cached = append(r.cached, cached)
	return Cluster{Client: cached, Live: access.Live.Live}
}

// Wake asks [Runner.Loop] for a run. It never blocks.
func (r *Runner) Wake() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// Close releases the controller's watches.
func (r *Runner) Close() {
	for _, cached := range r.cached {
		cached.Close()
	}
}

// Run runs the controller once, and reports the outcome to the status.
func (r *Runner) Run(ctx context.Context) (again time.Duration, err error) {
	return r.runWithin(ctx, runLimit)
}

func (r *Runner) runWithin(ctx context.Context, limit time.Duration) (again time.Duration, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	log := logr.FromContextOrDiscard(ctx).WithValues("controller", r.controller.Name)
	limited, cancel := context.WithTimeout(logr.NewContext(ctx, log), limit)
	defer cancel()

	again, panicked, err := r.recovering(limited)
	for _, cached := range r.cached {
		cached.EndRound(err == nil)
	}
	if ctx.Err() != nil {
		return 0, ctx.Err() // being stopped is no failure
	}
	r.reporter.panicked(r.controller.Name, panicked)
	_, waiting := errors.AsType[*Waiting](err)
	firstConflict := IsConflict(err) && !r.conflicted
	r.conflicted = IsConflict(err)
	switch {
	case panicked != nil:
		log.Error(panicked, "run failed")
		return 0, panicked
	case IsPassingConflict(ctx, err):
		log.V(1).Info("something changed meanwhile; trying again", "cause", redact.Text(err.Error()))
	case waiting:
		log.Info(err.Error())
	case err != nil:
		log.Error(redact.Error(err), "run failed")
	}
	if r.controller.Source != "" && !firstConflict { // one says nothing of how things stand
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

// Loop runs the controller whenever there is cause, until ctx ends.
func (r *Runner) Loop(ctx context.Context) {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[struct{}](firstRetry, longestWait)
	for ctx.Err() == nil {
		select {
		case <-r.wake: // this run covers it
		default:
		}
		started := r.env.Clock.Now()
		again, err := r.Run(AfterFailures(ctx, backoff.NumRequeues(struct{}{})))
		var retry <-chan time.Time
		if err != nil {
			retry = time.After(backoff.When(struct{}{}))
		} else {
			backoff.Forget(struct{}{})
		}
		select { // events that come together start one run
		case <-time.After(cmp.Or(r.controller.Pace, defaultPace)):
		case <-ctx.Done():
		}
		r.await(ctx, retry, started, again)
	}
}

func (r *Runner) await(ctx context.Context, retry <-chan time.Time, started time.Time, again time.Duration) {
	var moment time.Time
	if again > 0 {
		moment = started.Add(again)
	}
	due, stop := Alarm(r.env.Clock, moment)
	defer stop()
	select {
	case <-ctx.Done():
	case <-r.wake:
	case <-retry:
	case <-due:
	}
}
