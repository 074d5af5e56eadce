package watchcache

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/guard"
	"example.com/internal/limit"
)

// A watch is renewed after one to two times this, in case it went silent.
const watchSeconds = 15 * 60

// feed is a watch, and the stores that it keeps current: the one whose selection it has, or any that a [Shared] covers.
type feed struct {
	selection

	cache  *Cache
	shared bool
	unread *rate.Limiter // nil: no limit

	mu        sync.Mutex // no store's may be taken under it
	stores    []*store   // replaced, never modified
	version   string     // of the last event that was, or is being, handed to them
	stop      context.CancelFunc
	disbanded bool
}

// join sees to it that s gets every event after its version, unless the feed is disbanded. It needs s.mu.
func (f *feed) join(s *store) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.disbanded {
		return false
	}
	f.stores = append(slices.Clip(f.stores), s)
	if f.stop != nil {
		if hasReached(s.version, f.version) {
			return true
		}
		f.stop() // it has gone on since the list. The other stores skip what comes a second time
	}
	ctx, stop := context.WithCancel(f.cache.lifetime)
	version := s.version
	f.version, f.stop = version, stop
	f.cache.running.Go(func() { f.follow(ctx, version) })
	return true
}

// leave ends the watch with its last store.
func (f *feed) leave(s *store) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stores = slices.DeleteFunc(slices.Clone(f.stores), func(other *store) bool { return other == s }); len(f.stores) == 0 {
		f.halt()
	}
}

// halt needs f.mu.
func (f *feed) halt() {
	if f.stop != nil {
		f.stop()
	}
	f.stores, f.version, f.stop = nil, "", nil
}

// end ends the watch if that is still the one of ctx, and calls then for each store, with the store's lock.
func (f *feed) end(ctx context.Context, disband bool, then func(*store)) {
	f.mu.Lock()
	var stores []*store
	if ctx.Err() == nil {
		stores, f.disbanded = f.stores, f.disbanded || disband
		f.halt()
	}
	f.mu.Unlock()
	for _, s := range stores {
		s.mu.Lock()
		if s.feed == f {
			then(s)
		}
		s.mu.Unlock()
	}
}

// abandon ends a watch that cannot be trusted. Its stores' next reads list again.
func (f *feed) abandon() {
	f.end(f.cache.lifetime, false, func(s *store) {
		s.endWatch()
		s.wakeAll()
	})
}

// disband gives each store a watch of its own, now and from now on. No event has been lost, so none needs a list.
func (f *feed) disband(ctx context.Context) {
	f.end(ctx, true, func(s *store) { s.startWatch() })
}

// position is empty while there is no watch, as for a nil feed.
func (f *feed) position() string {
	if f == nil {
		return ""
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.version
}

func (f *feed) follow(ctx context.Context, version string) {
	ran, err := f.renew(ctx, version)
	if f.shared && apierrors.IsForbidden(err) { // a role may name the objects that it allows
		f.disband(ctx)
		return
	}
	f.end(ctx, false, func(s *store) { s.loseWatch(ran, err) })
}

// renew returns why it could not go on, and whether a watch ran for a while before that.
func (f *feed) renew(ctx context.Context, version string) (ran bool, err error) {
	defer guard.Recover(ctx, &err)
	list, err := f.cache.emptyList(f.query)
	for err == nil {
		options := f.listOptions()
		options.Raw.ResourceVersion, options.Raw.AllowWatchBookmarks = version, true
		options.Raw.TimeoutSeconds = new(watchSeconds + rand.Int64N(watchSeconds)) //nolint:gosec // jitter
		var open time.Duration
		open, err = f.cache.live.Follow(ctx, list, options, func(event watch.EventType, object client.Object) {
			version = object.GetResourceVersion()
			f.deliver(ctx, event, object)
		})
		ran = ran || open >= retryPause
	}
	return ran, err
}

func (f *feed) deliver(ctx context.Context, event watch.EventType, object client.Object) {
	f.mu.Lock()
	stores := f.stores
	if ctx.Err() == nil {
		f.version = object.GetResourceVersion()
	}
	f.mu.Unlock()
	read := event == watch.Bookmark
	for _, s := range stores {
		read = f.handTo(ctx, s, event, object) || read
	}
	if !read && f.unread != nil && !f.unread.AllowN(time.Now(), limit.Weigh(object)) {
		f.disband(ctx)
	}
}

// handTo tells whether the store selects the object.
func (f *feed) handTo(ctx context.Context, s *store, event watch.EventType, object client.Object) bool {
	selected := s.matches(object) || !f.shared && s.covers(client.ObjectKeyFromObject(object)) // its own watch has its selectors
	if selected && event != watch.Bookmark {
		if f.shared {
			object = copyAs(s.form, object)
		}
		s.prepare(object)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case ctx.Err() != nil || s.feed != f: // a list has overtaken this watch
	case f.shared && hasReached(s.version, object.GetResourceVersion()): // its list, or an earlier watch, showed this
	case selected:
		s.record(event, object)
	case s.objects.get(client.ObjectKeyFromObject(object)) != nil: // it has lost a label
		s.record(watch.Deleted, object)
	default:
		s.record(watch.Bookmark, object)
	}
	return selected
}
