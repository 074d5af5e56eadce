// Package watchcache serves a controller's reads from watches, and wakes the
// controller when anything that it read changes.
//
// A controller declares no watches. Its first read of an object, or of a
// selection, lists exactly that and has it watched, until no controller
// reads it any more. A read never returns anything older than a write made
// through the same [Cache].
//
// controller-runtime's cache cannot do this: it keeps one informer per kind,
// with one selector fixed in advance, and does not know of writes.
package watchcache

import (
	"context"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/limit"
)

// Scope is what a read or a watch covers. Empty fields do not narrow it.
type Scope struct {
	Kind            schema.GroupVersionKind
	Namespace, Name string
	Labels, Fields  string // selectors
	Reserved        bool   // see [OnlyReserved]
}

// Options adjust a [Cache].
type Options struct {
	// Widen returns the scope of the watch that serves a read, so that many
	// reads can share one. Nil: the scope of the read.
	Widen func(Scope) Scope
	// Shared are watches that each carry the events of all the reads that they cover.
	// Unlike Widen they add nothing to what is listed and kept, so they suit
	// scopes that others can fill. The first that covers a read is used.
	Shared []Shared
	// WatchCRDs lets the cache notice when a missing API appears. Without it,
	// every read of a missing API is a request.
	WatchCRDs bool
	// Limits bound the memory and the watches. A read past them fails with a
	// [*limit.Error], and never returns a part of the objects. Zero: none.
	Limits limit.Set
}

// Cache holds the watches of one API server.
type Cache struct {
	live    *kube.Connection
	options Options

	lifetime context.Context //nolint:containedctx // watches outlive the reads that start them
	end      context.CancelFunc
	running  sync.WaitGroup
	weight   atomic.Int64 // of all stores
	shared   []*feed      // one for each of options.Shared

	mu     sync.Mutex
	stores map[query]*store
}

// New returns an empty cache. Its watches end with ctx.
func New(ctx context.Context, live *kube.Connection, options Options) *Cache {
	c := &Cache{live: live, options: options, stores: map[query]*store{}}
	c.lifetime, c.end = context.WithCancel(ctx)
	for _, shared := range options.Shared {
		c.shared = append(c.shared, newSharedFeed(c, shared))
	}
	return c
}

// Close ends every watch and waits for them. No read may be in progress.
func (c *Cache) Close() {
	c.end()
	c.running.Wait()
}

// subscribe attaches s to the store that serves it.
func (c *Cache) subscribe(s *subscription, trim func(client.Object)) error {
	wide := s.query
	if c.options.Widen != nil {
		wide.Scope = c.options.Widen(wide.Scope)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stores[wide] == nil {
		selection, err := parse(wide)
		if err != nil {
			return err
		}
		list, err := c.emptyList(wide)
		if err != nil {
			return err
		}
		c.stores[wide] = newStore(c, selection, list, trim)
	}
	s.store = c.stores[wide]
	s.store.add(s)
	return nil
}

func (c *Cache) emptyList(q query) (client.ObjectList, error) {
	switch q.form {
	case metadataForm:
		return kube.MetadataList(q.Kind), nil
	case unstructuredForm:
		return kube.UnstructuredList(q.Kind), nil
	default:
		object, err := c.live.Scheme().New(q.Kind.GroupVersion().WithKind(q.Kind.Kind + "List"))
		list, _ := object.(client.ObjectList)
		return list, err
	}
}

func (c *Cache) unsubscribe(s *subscription) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.store.remove(s) {
		delete(c.stores, s.store.query)
	}
}

// storesOf returns the stores that could hold the object, whatever its labels.
func (c *Cache) storesOf(kind schema.GroupKind, key client.ObjectKey) (stores []*store) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for q, s := range c.stores {
		if q.Kind.GroupKind() == kind && q.covers(key) {
			stores = append(stores, s)
		}
	}
	return stores
}
