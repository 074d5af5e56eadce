package replay

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// bookmarkPeriod is kube-apiserver's. Bookmarks are most of what an idle client receives.
const bookmarkPeriod = time.Minute

// clone is one copy of a recording.
type clone struct {
	*recording

	host      *Host
	namespace string

	mu          sync.Mutex
	reached     uint64 // the resourceVersion
	collections map[*resource]*collection
}

type collection struct {
	items   []*item
	changes []change
	changed chan struct{} // closed by the next change
}

// change has nil for an object that is absent.
type change struct {
	version       uint64
	before, after *item
}

func newClone(host *Host, of *recording, namespace string) *clone {
	return &clone{recording: of, host: host, namespace: namespace, reached: of.version, collections: map[*resource]*collection{}}
}

// collection needs c.mu.
func (c *clone) collection(of *resource) *collection {
	if c.collections[of] == nil {
		items, original := slices.Clone(of.items), []byte(c.host.options.Namespace)
		for n, i := range items {
			if bytes.Contains(i.text, original) {
				renamed, err := newItem(of.kind, bytes.ReplaceAll(i.text, original, []byte(c.namespace)))
				must(err)
				items[n] = renamed
			}
		}
		c.collections[of] = &collection{items: items, changed: make(chan struct{})}
	}
	return c.collections[of]
}

func (c *clone) find(r *request) (found []*item, version uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, i := range c.collection(r.resource).items {
		if r.selects(i) {
			found = append(found, i)
		}
	}
	return found, c.reached
}

func (c *clone) ServeHTTP(w http.ResponseWriter, incoming *http.Request) {
	r, err := c.parse(incoming)
	switch {
	case err != nil:
	case r.Method != http.MethodGet:
		err = c.write(w, r)
	case r.resource == nil:
		err = c.repeat(w, incoming)
	case r.options.Watch:
		err = c.watch(w, r)
	default:
		err = c.read(w, r)
	}
	if err != nil {
		sendError(w, err)
	}
}

func (c *clone) read(w http.ResponseWriter, r *request) error {
	found, version := c.find(r)
	switch page, next := r.page(found); {
	case r.name == "" && next < len(found):
		r.sendList(w, page, version, tokenPrefix+strconv.Itoa(next))
	case r.name == "":
		r.sendList(w, page, version, "")
	case len(found) == 0:
		return apierrors.NewNotFound(r.groupResource(), r.name)
	default:
		r.send(w, r.form(found[0]))
	}
	return nil
}

func (r *request) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.resource.kind.Group, Resource: r.resource.name}
}

func (c *clone) watch(w http.ResponseWriter, r *request) error {
	if r.options.SendInitialEvents != nil {
		return apierrors.NewBadRequest("a copy streams no lists, and nor does the harness's server")
	}
	w.Header().Set("Content-Type", r.contentType()+";stream=watch")
	seen, _ := strconv.ParseUint(r.options.ResourceVersion, 10, 64)
	if seen == 0 { // it starts with the present state
		var present []*item
		present, seen = c.find(r)
		for _, i := range present {
			r.sendEvent(w, watch.Added, i)
		}
	}
	var end <-chan time.Time
	if seconds := r.options.TimeoutSeconds; seconds != nil {
		end = time.After(time.Duration(*seconds) * time.Second)
	}
	bookmarks := time.NewTicker(bookmarkPeriod)
	defer bookmarks.Stop()
	for bookmarkDue := false; ; {
		c.mu.Lock()
		now, reached := *c.collection(r.resource), c.reached
		c.mu.Unlock()
		for _, change := range now.changes {
			if change.version > seen {
				r.sendChange(w, change)
			}
		}
		if seen = reached; bookmarkDue {
			bookmark, err := newItem(r.resource.kind, fmt.Appendf(nil, `{"metadata":{"resourceVersion":"%d"}}`, reached))
			must(err)
			r.sendEvent(w, watch.Bookmark, bookmark)
		}
		w.(http.Flusher).Flush()
		select {
		case <-now.changed:
			bookmarkDue = false
		case <-bookmarks.C:
			bookmarkDue = r.options.AllowWatchBookmarks
		case <-end:
			return nil
		case <-r.Context().Done():
			return nil
		}
	}
}

func (r *request) sendChange(w http.ResponseWriter, c change) {
	switch was, is := r.selects(c.before), r.selects(c.after); {
	case was && is:
		r.sendEvent(w, watch.Modified, c.after)
	case is:
		r.sendEvent(w, watch.Added, c.after)
	case was:
		r.sendEvent(w, watch.Deleted, versioned(c.before.object, c.version))
	}
}
