package watchcache

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/guard"
	"example.com/internal/kube"
	"example.com/internal/limit"
	"example.com/internal/retry"
)

const (
	// A watch is renewed after one to two times this, in case it went silent.
	watchSeconds = 15 * 60
	// catchUpLimit is how long a read waits for the watch to show our own
	// write before it lists instead.
	catchUpLimit = time.Second
	// retryPause spaces out attempts that no event will prompt.
	retryPause = time.Second
	// While watches fail at once the pause doubles, this many times.
	maxDoublings = 5
)

// sync returns once the store is watched and shows every write made before the call.
func (s *store) sync(ctx context.Context) error {
	s.mu.Lock()
	needed, progress := s.writesSeen+len(s.writes), s.progress
	current, patient := s.isCurrent(needed), s.stopWatch != nil && !s.hasUnknownWrite()
	s.mu.Unlock()
	if current {
		return nil
	}
	if patient {
		select {
		case <-progress:
		case <-time.After(catchUpLimit):
		case <-ctx.Done():
		}
	}
	select {
	case s.listing <- struct{}{}:
		defer func() { <-s.listing }()
		return s.relist(ctx, needed)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *store) isCurrent(writesNeeded int) bool {
	return s.stopWatch != nil && s.writesSeen >= writesNeeded
}

// relist fills the store and starts a new watch, unless it has caught up meanwhile.
func (s *store) relist(ctx context.Context, writesNeeded int) error {
	s.mu.Lock()
	if s.isCurrent(writesNeeded) {
		s.mu.Unlock()
		return nil
	}
	if refused := s.refusal; time.Now().Before(refused.until) {
		s.dropWrites(len(s.writes))
		s.mu.Unlock()
		return refused.err
	}
	// The old watch would go on past the list, which would then undo its events.
	hadWatch := s.stopWatch != nil
	s.endWatch()
	covered := s.writesSeen + len(s.writes)
	s.mu.Unlock()

	objects, weight, version, err := s.list(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.missing = apierrors.IsNotFound(err)
	s.dropWrites(covered - s.writesSeen) // if this list failed, the next covers them
	if err != nil {
		if limit.Exceeded(err) {
			s.refuse(err)
		}
		if hadWatch {
			s.wakeAll()
		}
		return err
	}
	s.replace(objects, version)
	s.dropShownWrites()
	if s.refusal = (refusal{}); len(s.subscriptions) > 0 {
		s.setWeight(weight)
		watching, stop := context.WithCancel(s.cache.lifetime)
		s.stopWatch = stop
		s.cache.running.Go(func() { s.follow(watching, version) })
	}
	return nil
}

// list is a consistent read: it is newer than anything that a predecessor wrote.
func (s *store) list(ctx context.Context) (objects map[client.ObjectKey]client.Object, weight int, version string, err error) {
	objects = map[client.ObjectKey]client.Object{}
	version, err = eachPage(ctx, s.cache.live, s.emptyList, *s.listOptions(), func(object client.Object) error {
		s.prepare(object)
		objects[client.ObjectKeyFromObject(object)], weight = object, weight+s.weigh(object)
		return s.checkRoom(weight)
	})
	return objects, weight, version, err
}

func (s *store) newList() client.ObjectList {
	return s.emptyList.DeepCopyObject().(client.ObjectList) //nolint:forcetypeassert // a copy has the same type
}

// follow renews the watch until it fails. It then wakes the readers, whose next
// read lists again: that way a lasting failure is theirs to report and retry.
func (s *store) follow(ctx context.Context, version string) {
	ran, err := s.renew(ctx, version)
	s.mu.Lock()
	if ctx.Err() != nil { // a list has taken its place, or nobody reads it any more
		s.mu.Unlock()
		return
	}
	s.endWatch()
	if ran {
		s.failedWatches = 0
	}
	pause := retryPause << min(s.failedWatches, maxDoublings)
	s.failedWatches++
	failed, log := s.failedWatches, s.logger().WithValues("kind", s.Kind.Kind)
	s.mu.Unlock()

	// Where lists succeed and only watches fail, no reader ever sees an error.
	if failed > 2 {
		log.Error(err, "cannot watch, so changes are noticed late", "pause", pause.String())
	} else {
		log.V(1).Info("watch failed", "error", err.Error())
	}
	if retry.Pause(s.cache.lifetime, pause) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.stopWatch == nil && s.failedWatches == failed {
			s.wakeAll()
		}
	}
}

// renew returns why it could not go on, and whether a watch ran for a while before that.
func (s *store) renew(ctx context.Context, version string) (ran bool, err error) {
	defer guard.Recover(ctx, &err)
	for err == nil {
		options := s.listOptions()
		options.Raw.ResourceVersion, options.Raw.AllowWatchBookmarks = version, true
		options.Raw.TimeoutSeconds = new(watchSeconds + rand.Int64N(watchSeconds)) //nolint:gosec // jitter
		var open time.Duration
		open, err = kube.Follow(ctx, s.cache.live, s.newList(), options, func(event watch.EventType, object client.Object) {
			s.prepare(object)
			version = object.GetResourceVersion()
			s.receive(ctx, event, object)
		})
		ran = ran || open >= retryPause
	}
	return ran, err
}

func (s *store) receive(ctx context.Context, event watch.EventType, object client.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() == nil { // or a list has overtaken this watch
		s.record(event, object)
	}
}

// logger needs s.mu. A cache that many instances share has none of its own, and borrows a reader's.
func (s *store) logger() logr.Logger {
	log := logr.FromContextOrDiscard(s.cache.lifetime)
	for _, sub := range s.subscriptions {
		if log.IsZero() {
			log = sub.log
		}
	}
	return log
}

func (s *store) wakeAll() {
	for _, sub := range s.subscriptions {
		sub.wake()
	}
}
