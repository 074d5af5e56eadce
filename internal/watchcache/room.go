package watchcache

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/limit"
)

// smallStore is never refused for what other stores hold, so that a flood of one kind leaves the rest readable.
const smallStore = 64 << 10

// refusal is a store's answer for a while after a list has passed a limit. Listing again at each read would be a load of its own.
type refusal struct {
	err   error
	until time.Time
	inRow int
}

// weigh is zero in a cache without limits.
func (s *store) weigh(object client.Object) int {
	if object == nil || s.cache.options.Limits.Selection == 0 {
		return 0
	}
	return limit.Weigh(object)
}

// checkRoom tells whether the store may hold so many bytes, in place of those that it does.
func (s *store) checkRoom(bytes int) error {
	limits := s.cache.options.Limits
	switch others := int(s.cache.weight.Load() - s.weight.Load()); {
	case bytes <= smallStore:
		return nil
	case bytes > limits.Selection:
		return &limit.Error{What: s.memory(), Limit: limits.Selection}
	case bytes+others > limits.Cache:
		return &limit.Error{What: s.memory() + " and all else that is watched", Limit: limits.Cache}
	}
	return nil
}

// The methods below need s.mu.

func (s *store) setWeight(bytes int) {
	s.cache.weight.Add(int64(bytes) - s.weight.Swap(int64(bytes)))
}

// empty frees the objects. Nothing can be read until a list has succeeded: a part of them must not pass for all.
func (s *store) empty() {
	s.endWatch()
	s.objects = nil
	s.setWeight(0)
}

func (s *store) refuse(err error) {
	s.empty()
	s.refusal = refusal{err: err, until: time.Now().Add(retryPause << min(s.refusal.inRow, maxDoublings)), inRow: s.refusal.inRow + 1}
}
