package watchcache

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Shared is a watch of all objects of a kind. It covers the reads of them by name or label, in any [View].
// The events that none of those selects are dropped.
//
// If the watch is forbidden, or drops more than its limit Unread allows, each read gets a
// watch of its own for as long as the cache lasts. The readers do not notice.
type Shared struct {
	Kind schema.GroupVersionKind
	// Namespace is empty for all.
	Namespace string
	// MetadataOnly covers only reads of metadata. Otherwise the kind needs a Go type.
	MetadataOnly bool
}

func newSharedFeed(cache *Cache, shared Shared) *feed {
	watched := query{Scope: Scope{Kind: shared.Kind, Namespace: shared.Namespace}}
	if shared.MetadataOnly {
		watched.form = metadataForm
	}
	f := &feed{cache: cache, selection: selection{query: watched, fields: fields.Everything()}, shared: true}
	if unread := cache.options.Limits.Unread; unread.Burst > 0 {
		f.unread = unread.Limiter()
	}
	return f
}

// sharedFeed is nil if none covers q. Only the API server can judge
// a field selector, and an unstructured object may have fields that the Go type lacks.
func (c *Cache) sharedFeed(q query) *feed {
	for _, f := range c.shared {
		if f.Kind == q.Kind && (f.Namespace == "" || f.Namespace == q.Namespace) && q.Fields == "" && (q.form == f.form || q.form == metadataForm) {
			return f
		}
	}
	return nil
}

// copyAs returns a store's own copy of an object from a shared feed.
func copyAs(form form, object client.Object) client.Object {
	if form == metadataForm {
		return meta.AsPartialObjectMetadata(object).DeepCopy()
	}
	return object.DeepCopyObject().(client.Object) //nolint:forcetypeassert // a copy has the same type
}
