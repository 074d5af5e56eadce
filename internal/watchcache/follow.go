package watchcache

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/limit"
	"example.com/internal/retry"
)

const (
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
	current, patient := s.isCurrent(needed), s.feed != nil && !s.hasUnknownWrite()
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
	return s.feed != nil && s.writesSeen >= writesNeeded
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
	old, lagging := s.feed, s.feed != nil && !s.hasUnknownWrite()
	s.endWatch()
	covered := s.writesSeen + len(s.writes)
	s.mu.Unlock()
	if lagging && ctx.Err() == nil { // it may have gone silent, and then for the stores that share it too
		old.abandon()
	}

	shared := s.cache.sharedFeed(s.query)
	seen := shared.position()
	objects, weight, version, err := s.list(ctx)
	if err == nil && seen != "" && !hasReached(version, seen) { // etcd was restored, and the watch has not noticed
		shared.abandon()
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.missing = apierrors.IsNotFound(err)
	s.dropWrites(covered - s.writesSeen) // if this list failed, the next covers them
	if err != nil {
		if limit.Exceeded(err) {
			s.refuse(err)
		}
		if old != nil {
			s.wakeAll()
		}
		return err
	}
	s.replace(objects, version)
	s.dropShownWrites()
	if s.refusal = (refusal{}); len(s.subscriptions) > 0 {
		s.setWeight(weight)
		s.startWatch()
	}
	return nil
}

// startWatch goes on from the version that the store has reached. It needs s.mu.
func (s *store) startWatch() {
	if s.feed = s.cache.sharedFeed(s.query); s.feed == nil || !s.feed.join(s) {
		s.feed = &feed{cache: s.cache, selection: s.selection}
		s.feed.join(s)
	}
}

// list is a consistent read: it is newer than anything that a predecessor wrote.
func (s *store) list(ctx context.Context) (objects sorted, weight int, version string, err error) {
	version, err = eachPage(ctx, s.cache.live, s.emptyList, *s.listOptions(), func(object client.Object) error {
		if !s.covers(client.ObjectKeyFromObject(object)) {
			return nil
		}
		s.prepare(object)
		objects, weight = append(objects, object), weight+s.weigh(object)
		return s.checkRoom(weight)
	})
	return sortedOf(objects), weight, version, err
}

// loseWatch wakes the readers after a pause. Their next read lists
// again: that way a lasting failure is theirs to report and retry. It needs s.mu.
func (s *store) loseWatch(ran bool, err error) {
	s.endWatch()
	if ran {
		s.failedWatches = 0
	}
	pause := retryPause << min(s.failedWatches, maxDoublings)
	s.failedWatches++
	failed, log := s.failedWatches, s.logger().WithValues("kind", s.Kind.Kind)
	s.cache.running.Go(func() {
		// Where lists succeed and only watches fail, no reader ever sees an error.
		if failed > 2 {
			log.Error(err, "cannot watch, so changes are noticed late", "pause", pause.String())
		} else {
			log.V(1).Info("watch failed", "error", err.Error())
		}
		if retry.Pause(s.cache.lifetime, pause) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.feed == nil && s.failedWatches == failed {
				s.wakeAll()
			}
		}
	})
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
