package watchcache

import (
	"errors"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// write is one of our own writes, as a store waits for it.
type write struct {
	key client.ObjectKey
	// unknown means that only a list can tell how things stand.
	unknown bool
	// version is that of the result. The watch will reach it if selected is true.
	version  string
	selected bool
	// deleted is the object that a delete removed.
	deleted types.UID
}

// outcome is what the API server said to a write.
type outcome struct {
	object  client.Object
	deleted bool
	err     error
}

// leftUnchanged tells whether err is a refusal that says nothing against the
// cache. After a time-out the write may have landed; a conflict shows a lag.
func leftUnchanged(err error) bool {
	var refusal apierrors.APIStatus
	if !errors.As(err, &refusal) {
		return false
	}
	code := refusal.Status().Code
	return code < http.StatusInternalServerError && code != http.StatusConflict && code != http.StatusRequestTimeout
}

// expect makes reads wait until the store shows the outcome.
func (s *store) expect(result outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := write{key: client.ObjectKeyFromObject(result.object)}
	switch stored := s.objects.get(w.key); {
	case result.err != nil || result.deleted && s.feed == nil:
		w.unknown = true
	case !result.deleted:
		w.version = result.object.GetResourceVersion()
		w.selected = s.matches(result.object) && (s.Fields == "" || stored != nil)
	case result.object.GetUID() != "":
		w.deleted = result.object.GetUID()
	case stored != nil:
		w.deleted = stored.GetUID()
	default:
		w.unknown = len(s.writes) > 0 // it may be an object that we made and have not seen yet
	}
	if len(s.writes) == 0 {
		s.progress = make(chan struct{})
	}
	s.writes = append(s.writes, w)
	if s.feed != nil { // otherwise only the next list can tell
		s.dropShownWrites()
	}
}

// The methods below need s.mu.

func (s *store) hasUnknownWrite() bool {
	return slices.ContainsFunc(s.writes, func(w write) bool { return w.unknown })
}

// dropShownWrites goes in order: an object's absence means nothing while its creation is awaited.
func (s *store) dropShownWrites() {
	for len(s.writes) > 0 && s.shows(s.writes[0]) {
		s.dropWrites(1)
	}
}

func (s *store) dropWrites(n int) {
	if n <= 0 {
		return
	}
	s.writes, s.writesSeen = s.writes[n:], s.writesSeen+n
	if len(s.writes) == 0 {
		s.writes = nil
		close(s.progress)
	}
}

func (s *store) shows(w write) bool {
	stored := s.objects.get(w.key)
	switch {
	case w.unknown:
		return false
	case w.version == "":
		return stored == nil || stored.GetUID() != w.deleted || stored.GetDeletionTimestamp() != nil
	case !w.selected && stored == nil:
		return true
	default:
		return hasReached(s.version, w.version)
	}
}

// hasReached is false of versions that have no order.
func hasReached(version, goal string) bool {
	order, err := resourceversion.CompareResourceVersion(version, goal)
	return err == nil && order >= 0
}
