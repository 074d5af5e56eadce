package watchcache

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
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
	// Unstructured covers such reads too. The Go type must have every field that any server knows.
	Unstructured bool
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

// sharedFeed is nil if none covers q. Only the API server can judge a field selector.
func (c *Cache) sharedFeed(q query) *feed {
	for n, f := range c.shared {
		hasForm := q.form == f.form || q.form == metadataForm || q.form == unstructuredForm && c.options.Shared[n].Unstructured
		if f.Kind == q.Kind && (f.Namespace == "" || f.Namespace == q.Namespace) && q.Fields == "" && hasForm {
			return f
		}
	}
	return nil
}

// copyAs returns a store's own copy of an object from a shared feed.
func copyAs(form form, object client.Object) client.Object {
	switch form {
	case metadataForm:
		return meta.AsPartialObjectMetadata(object).DeepCopy()
	case unstructuredForm:
		content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // any API type converts
		return &unstructured.Unstructured{Object: content}
	default:
		return object.DeepCopyObject().(client.Object) //nolint:forcetypeassert // a copy has the same type
	}
}
