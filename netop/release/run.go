package release

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/time/rate"

	"example.com/internal/redact"
	"example.com/internal/retry"
	"example.com/internal/watchcache"
	"example.com/netop/release/internal/deliver"
	"example.com/netop/release/internal/jobs"
	"example.com/netop/release/internal/report"
	"example.com/netop/release/internal/target"
	"example.com/netop/release/internal/taskgraph"
	"example.com/netop/release/internal/updates"
)

const (
	syncRetries    = 15
	firstSyncRetry = 5 * time.Millisecond
)

// session is one call of Start. Its status loop alone decides and writes the
// status. All that may be slow runs in jobs, which that loop starts and reads.
type session struct {
	*Operator

	// cached wakes the status loop, and awaited the passes.
	cached, awaited *watchcache.Client
	deliverer       *deliver.Deliverer

	statusDue, passDue, acceptanceDue, savingDue retry.Signal

	// acceptance is for the target. resumption loads the release that was
	// accepted before a restart, to be reconciled while the target is refused.
	acceptance, resumption jobs.Slot[target.Target, verdict]
	passes                 jobs.Slot[workKey, deliver.Progress]
	graph                  jobs.Slot[updates.Query, updates.Result]

	// judged is the ClusterVersion as preconditions see it.
	judged atomic.Pointer[configv1.ClusterVersion]

	// The rest is the status loop's own.
	accepted       *candidate
	firstMode      taskgraph.Mode // of the running passes
	progressWrites *rate.Limiter
	hasRead        bool
}

func (o *Operator) run(ctx context.Context) error {
	// The last status is read from the watches, so they outlive ctx.
	lasting := context.WithoutCancel(ctx)
	cache := watchcache.New(lasting, o.live, watchcache.Options{Widen: allOperators, WatchCRDs: true})
	defer cache.Close()

	s := &session{
		Operator: o, progressWrites: rate.NewLimiter(rate.Every(o.options.Timing.ProgressWrites), 2),
		statusDue: retry.NewSignal(), passDue: retry.NewSignal(), acceptanceDue: retry.NewSignal(), savingDue: retry.NewSignal(),
	}
	s.cached, s.awaited = cache.Client(s.statusDue.Raise), cache.Client(s.passDue.Raise)
	s.deliverer = deliver.New(deliver.Options{
		Client: o.steady, Burst: o.burst, Watched: s.awaited, Clock: o.options.Clock, SharesLease: o.options.sharesLease(),
		InstallRetry: o.options.Timing.InstallRetry, UpdateRetry: o.options.Timing.UpdateRetry,
	})
	group, ctx := jobs.NewGroup(ctx, s.statusDue)
	group.Go(func() { s.keepSignatures(ctx) })
	group.Do(func() { s.statusLoop(ctx, group) })

	deadline, cancel := context.WithTimeout(lasting, o.options.Timing.Shutdown)
	defer cancel()
	err := group.Wait(deadline)
	if !s.hasRead {
		return stoppedEarly(ctx)
	}
	if err == nil {
		lastErr := retry.OnConflict(func() error { return s.lastSync(deadline) })
		if lastErr = errors.Join(lastErr, s.saveSignatures(deadline)); lastErr != nil {
			logr.FromContextOrDiscard(ctx).Error(redact.Error(lastErr), "could not finish the last writes")
			err = deadline.Err()
		}
	}
	if err != nil {
		return fmt.Errorf("release: %w", err)
	}
	return nil
}

func stoppedEarly(ctx context.Context) error {
	return fmt.Errorf("release: stopped before the cluster could be read: %w", context.Cause(ctx))
}

// allOperators serves every ClusterOperator from one watch.
func allOperators(scope watchcache.Scope) watchcache.Scope {
	if scope.Kind.Kind == "ClusterOperator" {
		scope.Name = ""
	}
	return scope
}

func (s *session) statusLoop(ctx context.Context, group *jobs.Group) {
	var retryAt time.Time
	for failures := 0; ; {
		pause, err := s.sync(ctx, group)
		s.cached.EndRound(err == nil)
		switch now := s.options.Clock.Now(); {
		case err == nil || ctx.Err() != nil:
			failures, retryAt = 0, time.Time{}
		case now.Before(retryAt): // a burst of events must not use up the retries
			pause = retryAt.Sub(now)
		case failures < syncRetries:
			logr.FromContextOrDiscard(ctx).V(1).Info("could not sync the ClusterVersion", "error", redact.Text(err.Error()))
			pause, failures = firstSyncRetry<<failures, failures+1
			retryAt = now.Add(pause)
		default:
			logr.FromContextOrDiscard(ctx).Error(redact.Error(errors.Join(err, s.giveUp(ctx, err))), "cannot sync the ClusterVersion")
			pause, failures = s.options.Timing.Interval, 0
		}
		if !retry.After(ctx, s.options.Clock, pause, s.statusDue) {
			return
		}
	}
}

func (s *session) giveUp(ctx context.Context, cause error) error {
	cv, err := s.readClusterVersion(ctx)
	if cv == nil {
		return err
	}
	report.GiveUp(&cv.Status, cause, s.options.Clock.Now())
	return s.writeStatus(ctx, cv)
}
