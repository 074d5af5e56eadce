package deliver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/apply"
	"example.com/netop/release/internal/payload"
)

// FieldManager owns all that a release writes.
const FieldManager = "netop/release"

// objectApplier applies one object. An [apply.Applier] takes one call at a
// time and lists each kind in every call, while tasks run side by side and
// have one object each. So each object has its own, and is that applier's
// client too, to answer its list from the listing that a pass shares.
type objectApplier struct {
	client.Client

	mu       sync.Mutex
	applier  *apply.Applier
	listings *listings
	key      client.ObjectKey

	misfits misfits
}

func (d *Deliverer) applierOf(id payload.ID) *objectApplier {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.appliers[id] == nil {
		d.appliers[id] = &objectApplier{key: client.ObjectKey{Namespace: id.Namespace, Name: id.Name}}
	}
	return d.appliers[id]
}

// apply needs a.mu.
func (a *objectApplier) apply(ctx context.Context, c client.Client, shared *listings, object *unstructured.Unstructured) (err error) {
	a.Client, a.listings = c, shared
	defer func() { a.listings = nil }()
	if a.applier == nil {
		options := apply.Options{FieldManager: FieldManager, Set: "release", Supersedes: []string{"cluster-version-operator"}}
		if a.applier, err = apply.New(a, options); err != nil {
			return err
		}
	}
	changes, err := a.applier.Apply(ctx, []*unstructured.Unstructured{object})
	if changes[0].Err != nil {
		return cmp.Or(errors.Unwrap(changes[0].Err), changes[0].Err) // the caller names the object
	}
	if err != nil {
		return err
	}
	return removeAdditions(ctx, c, object, changes[0].Additions)
}

// removeAdditions takes out what others have added to a workload's containers and volumes,
// which an apply would carry from release to release. Where its pods may run stays theirs to add to.
func removeAdditions(ctx context.Context, c client.Client, object *unstructured.Unstructured, additions []apply.Addition) error {
	lists := map[string]any{}
	for _, name := range []string{"containers", "initContainers", "volumes"} {
		if slices.ContainsFunc(additions, func(a apply.Addition) bool {
			return a.Manager != FieldManager && strings.HasPrefix(a.Path, "spec.template.spec."+name+"[") // ours are defaults that this has restored
		}) {
			lists[name], _, _ = unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", name)
		}
	}
	if len(lists) == 0 {
		return nil
	}
	logr.FromContextOrDiscard(ctx).Info("removing what is not in the manifest", "object", client.ObjectKeyFromObject(object), "additions", additions)
	patch, err := json.Marshal(map[string]any{"spec": map[string]any{"template": map[string]any{"spec": lists}}})
	if err != nil {
		return err
	}
	target := kube.Metadata(object.GroupVersionKind(), object.GetNamespace(), object.GetName())
	return c.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(FieldManager))
}

// List returns at most the one object.
func (a *objectApplier) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	metadata, ok := list.(*metav1.PartialObjectMetadataList)
	if !ok {
		return a.Client.List(ctx, list, opts...)
	}
	objects, err := a.listings.of(ctx, metadata.GroupVersionKind(), opts)
	// A manifest may give a namespace to a kind that has none.
	for _, key := range []client.ObjectKey{a.key, {Name: a.key.Name}} {
		if object, found := objects[key]; found {
			metadata.Items = []metav1.PartialObjectMetadata{*object}
			break
		}
	}
	return err
}

// listings hold the metadata of the applied objects, with one request per kind and pass.
type listings struct {
	reader client.Reader
	byKind sync.Map // of *listing
}

type listing struct {
	mu      sync.Mutex
	objects map[client.ObjectKey]*metav1.PartialObjectMetadata
}

func (l *listings) of(ctx context.Context, listKind schema.GroupVersionKind, opts []client.ListOption) (map[client.ObjectKey]*metav1.PartialObjectMetadata, error) {
	entry, _ := l.byKind.LoadOrStore(listKind, &listing{})
	kind := entry.(*listing) //nolint:forcetypeassert // stored just above
	kind.mu.Lock()
	defer kind.mu.Unlock()
	if kind.objects == nil {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(listKind)
		if err := l.reader.List(ctx, list, opts...); err != nil {
			return nil, err
		}
		kind.objects = make(map[client.ObjectKey]*metav1.PartialObjectMetadata, len(list.Items))
		for n := range list.Items {
			kind.objects[client.ObjectKeyFromObject(&list.Items[n])] = &list.Items[n]
		}
	}
	return kind.objects, nil
}
