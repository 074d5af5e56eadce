package keyed

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const termIndex = "term"

// Source describes the watch of one kind. Its functions must not modify their arguments, except for Trim.
type Source[T client.Object] struct {
	// List is an empty list of the kind.
	List client.ObjectList
	// Namespace and Labels narrow the watch unless they are empty.
	Namespace, Labels string
	// Trim drops what is not needed before an object is stored. managedFields always go.
	Trim func(T)
	// Terms are what [Store.With] finds an object by.
	Terms func(T) []string
	// Changed tells whether an update matters. Nil: all do.
	Changed func(before, after T) bool
	// Keys need a pass when the object comes, changes or goes.
	Keys func(T) []client.ObjectKey
}

// Store holds the objects of a watch. They are shared, and must not be modified.
type Store[T client.Object] struct{ indexer cache.Indexer }

// Watch adds a watch to a loop that is not running yet.
func Watch[T client.Object](l *Loop, source Source[T]) Store[T] {
	informer := cache.NewSharedIndexInformerWithOptions(source.listWatch(l), nil, cache.SharedIndexInformerOptions{
		Indexers: cache.Indexers{termIndex: func(object any) ([]string, error) {
			if source.Terms == nil {
				return nil, nil
			}
			return source.Terms(as[T](object)), nil
		}},
	})
	// These two fail only on an informer that has been started.
	_ = informer.SetTransform(func(object any) (any, error) {
		as[T](object).SetManagedFields(nil)
		if source.Trim != nil {
			source.Trim(as[T](object))
		}
		return object, nil
	})
	_, _ = informer.AddEventHandler(source.handler(l))
	l.informers = append(l.informers, informer)
	return Store[T]{informer.GetIndexer()}
}

func (s Source[T]) handler(l *Loop) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(object any, inFirstList bool) {
			if !inFirstList { // Run begins with every key
				l.Add(s.Keys(as[T](object))...)
			}
		},
		UpdateFunc: func(old, current any) {
			if before, after := as[T](old), as[T](current); s.Changed == nil || before.GetUID() != after.GetUID() || s.Changed(before, after) {
				l.Add(append(s.Keys(before), s.Keys(after)...)...)
			}
		},
		DeleteFunc: func(object any) {
			if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			if last, ok := object.(T); ok {
				l.Add(s.Keys(last)...)
			}
		},
	}
}

func (s Source[T]) listWatch(l *Loop) cache.ListerWatcher {
	return consistentLists{&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, asked metav1.ListOptions) (runtime.Object, error) {
			list := as[client.ObjectList](s.List.DeepCopyObject())
			return list, l.live.List(ctx, list, &client.ListOptions{
				Namespace: s.Namespace, Limit: asked.Limit, Continue: asked.Continue, Raw: &metav1.ListOptions{LabelSelector: s.Labels},
			})
		},
		WatchFuncWithContext: func(ctx context.Context, asked metav1.ListOptions) (watch.Interface, error) {
			asked.LabelSelector = s.Labels
			return l.follow(ctx, as[client.ObjectList](s.List.DeepCopyObject()), &client.ListOptions{Namespace: s.Namespace, Raw: &asked}), nil
		},
	}}
}

// consistentLists name no resourceVersion, so that a store never begins older
// than what a predecessor has acted on.
type consistentLists struct{ *cache.ListWatch }

// IsWatchListSemanticsUnSupported makes an informer begin with a list.
func (consistentLists) IsWatchListSemanticsUnSupported() bool { return true }

func as[T any](object any) T { return object.(T) } //nolint:forcetypeassert // a watch has one type

// Get returns the zero value for an object that is not there.
func (s Store[T]) Get(key client.ObjectKey) T {
	object, _, _ := s.indexer.GetByKey(cache.NewObjectName(key.Namespace, key.Name).String())
	found, _ := object.(T)
	return found
}

// Keys are those of all objects, in no order.
func (s Store[T]) Keys() []client.ObjectKey { return parseKeys(s.indexer.ListKeys()) }

// With returns the keys of the objects that have a term, in no order.
func (s Store[T]) With(term string) []client.ObjectKey {
	keys, _ := s.indexer.IndexKeys(termIndex, term) // the index exists
	return parseKeys(keys)
}

// Terms returns each term that some object has, in no order.
func (s Store[T]) Terms() []string { return s.indexer.ListIndexFuncValues(termIndex) }

func parseKeys(texts []string) []client.ObjectKey {
	keys := make([]client.ObjectKey, len(texts))
	for n, text := range texts {
		keys[n].Namespace, keys[n].Name, _ = cache.SplitMetaNamespaceKey(text) // the store made them
	}
	return keys
}
