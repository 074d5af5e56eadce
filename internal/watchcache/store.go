package watchcache

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// store holds the objects of one list, as a [feed] keeps them current. They are never modified once stored.
type store struct {
	selection

	cache     *Cache
	emptyList client.ObjectList
	trim      func(client.Object)
	listing   chan struct{} // held while listing
	weight    atomic.Int64  // of objects; set under mu

	mu            sync.Mutex
	objects       sorted        // nil until the first list
	version       string        // the resourceVersion reached
	feed          *feed         // nil while there is no watch
	failedWatches int           // in a row, since one last ran
	missing       bool          // the last list found no such API
	writes        []write       // ours, oldest first, that the watch has yet to show
	writesSeen    int           // how many have left that queue
	progress      chan struct{} // closed when writes becomes empty
	subscriptions []*subscription
	refusal       refusal
}

// subscription is one client's interest in part of a store.
type subscription struct {
	selection

	store  *store
	wake   func()
	log    logr.Logger
	round  int           // of the client, when it last read this; guarded by the client
	needed bool          // the last complete round read it; guarded by the client
	reads  []readOptions // of that round; guarded by the store
}

func newStore(cache *Cache, selection selection, emptyList client.ObjectList, trim func(client.Object)) *store {
	return &store{selection: selection, cache: cache, emptyList: emptyList, trim: trim, listing: make(chan struct{}, 1)}
}

func (s *store) add(sub *subscription) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscriptions = append(s.subscriptions, sub)
}

// remove reports whether sub was the last, in which case the watch ends.
func (s *store) remove(sub *subscription) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscriptions = slices.DeleteFunc(s.subscriptions, func(other *subscription) bool { return other == sub })
	if len(s.subscriptions) > 0 {
		return false
	}
	s.empty()
	return true
}

// noteRead records how sub wants to be woken. A new round forgets earlier wishes.
func (s *store) noteRead(sub *subscription, read readOptions, newRound bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if newRound {
		sub.reads = sub.reads[:0]
	}
	sub.reads = append(sub.reads, read)
}

func (s *store) isMissing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.missing
}

func (s *store) forgetMissing() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.missing = false
}

// snapshot is not ok if the store has outgrown its room since it was synced.
func (s *store) snapshot(of selection) (found []client.Object, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if of.Name != "" {
		if object := s.objects.get(client.ObjectKey{Namespace: of.Namespace, Name: of.Name}); object != nil {
			found = []client.Object{object}
		}
		return found, s.objects != nil
	}
	for _, object := range s.objects.in(of.Namespace) {
		if of.matches(object) {
			found = append(found, object)
		}
	}
	return found, s.objects != nil
}

// prepare readies an object from the API server for storing.
func (s *store) prepare(object client.Object) {
	object.GetObjectKind().SetGroupVersionKind(s.Kind)
	trimManagedFields(object, s.form)
	if s.trim != nil {
		s.trim(object)
	}
}

// The methods below need s.mu.

func (s *store) endWatch() {
	if s.feed != nil {
		s.feed.leave(s)
		s.feed = nil
	}
}

func (s *store) record(event watch.EventType, object client.Object) {
	key := client.ObjectKeyFromObject(object)
	switch event {
	case watch.Added, watch.Modified:
		weight := int(s.weight.Load()) + s.weigh(object) - s.weigh(s.objects.get(key))
		if weight > int(s.weight.Load()) && s.checkRoom(weight) != nil {
			s.empty()
			s.wakeAll()
			return
		}
		s.setWeight(weight)
		s.notify(s.objects.get(key), object)
		s.objects.put(object)
	case watch.Deleted:
		s.setWeight(int(s.weight.Load()) - s.weigh(s.objects.get(key)))
		s.notify(s.objects.get(key), nil)
		s.objects.remove(key)
	case watch.Bookmark, watch.Error:
	}
	s.version = object.GetResourceVersion()
	s.dropShownWrites()
}

func (s *store) replace(objects sorted, version string) {
	if s.objects != nil {
		for _, object := range objects {
			s.notify(s.objects.get(client.ObjectKeyFromObject(object)), object)
		}
		for _, object := range s.objects {
			if objects.get(client.ObjectKeyFromObject(object)) == nil {
				s.notify(object, nil)
			}
		}
	}
	s.objects, s.version = objects, version
}

// notify wakes whoever cares about a change. after must not be stored yet.
func (s *store) notify(before, after client.Object) {
	changed := differ(before, after)
	for _, sub := range s.subscriptions {
		was, is := sub.matches(before), sub.matches(after)
		if !was && !is {
			continue
		}
		if was != is || before.GetUID() != after.GetUID() || slices.ContainsFunc(sub.reads, func(read readOptions) bool {
			return read.everyWrite || changed && (read.wakeWhen == nil || read.wakeWhen(before, after))
		}) {
			sub.wake()
		}
	}
}

// differ compares two objects apart from their resourceVersion.
func differ(before, after client.Object) bool {
	if before == nil || after == nil {
		return true
	}
	defer after.SetResourceVersion(after.GetResourceVersion())
	after.SetResourceVersion(before.GetResourceVersion())
	return !reflect.DeepEqual(before, after)
}
