package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/guard"
	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
)

type kindInCluster struct {
	cluster string
	kind    schema.GroupVersionKind
}

// run takes the objects through the stages, and hands those that differ to write.
func (a *Applier) run(ctx context.Context, objects []*unstructured.Unstructured, write func(context.Context, *item) error) []Change {
	items := a.resolve(objects)
	a.prints.load(ctx)
	failed, created := map[Ref]bool{}, map[Ref]bool{}
	for current := range stageCount {
		var batch []*item
		for _, i := range items {
			switch {
			case i.Action != "" || i.stage() != current:
			case i.has(CreateWaitAnnotation):
				i.Action = Held
			default:
				i.inNewNamespace = created[Ref{Cluster: i.Cluster, Resource: "namespaces", Name: i.Namespace}]
				batch = append(batch, i)
			}
		}
		a.observe(ctx, batch)
		forEach(a.options.Concurrency, batch, func(i *item) {
			if i.Action != "" {
				return
			}
			if err := guard.Call(ctx, func() error {
				if err := a.settle(ctx, i, failed, write); err != nil {
					return err
				}
				a.inspect(ctx, i)
				return nil
			}); err != nil {
				i.fail(err, i.secretValues()...)
			}
		})
		for _, i := range batch {
			if i.Action == Failed && !i.ignored && !i.has(CopyFromAnnotation) {
				failed[i.Ref] = true
			}
			if i.Action == Created {
				created[i.Ref] = true
			}
		}
	}
	changes := make([]Change, len(items))
	for n, i := range items {
		changes[n] = i.Change
	}
	return changes
}

// settle decides one object's action, and calls write if it has to change.
func (a *Applier) settle(ctx context.Context, i *item, failed map[Ref]bool, write func(context.Context, *item) error) error {
	if i.has(CreateOnlyAnnotation) {
		if exists, err := i.exists(ctx); exists || err != nil {
			i.Action = Held
			return err
		}
	}
	if err := a.compose(ctx, i); err != nil {
		return err
	}
	if unchanged, err := a.skip(ctx, i, i.live); unchanged || err != nil {
		return err
	}
	if err := i.missingConfiguration(failed); err != nil {
		return err
	}
	// None of this is in the fingerprint, so an unchanged object is spared the reads.
	if err := errors.Join(a.inherit(ctx, i), a.noteCreator(ctx, i), a.noteSent(i)); err != nil {
		return err
	}
	return write(ctx, i)
}

// skip settles an object that live, which may be nil, shows to be as it was last applied.
func (a *Applier) skip(ctx context.Context, i *item, live *metav1.PartialObjectMetadata) (bool, error) {
	if live == nil || !a.prints.matches(i, live) {
		return false, nil
	}
	i.live = live
	same, err := a.sameSecretData(ctx, i)
	if same {
		i.Action = Unchanged
		a.contest(i, a.fights.Unproven(i.Ref))
	}
	return same, err
}

// exists does not trust an absence: the list may lag, and leaves out objects without the label.
func (i *item) exists(ctx context.Context) (bool, error) {
	if i.live != nil {
		return true, nil
	}
	live, err := i.read(ctx)
	return live != nil, err
}

// observe fills in each item's live metadata, with one list per kind.
func (a *Applier) observe(ctx context.Context, batch []*item) {
	var groups [][]*item
	index := map[kindInCluster]int{}
	for _, i := range batch {
		kind := kindInCluster{i.Cluster, i.kind}
		if _, ok := index[kind]; !ok {
			index[kind], groups = len(groups), append(groups, nil)
		}
		groups[index[kind]] = append(groups[index[kind]], i)
	}
	forEach(a.options.Concurrency, groups, func(group []*item) {
		err := guard.Call(ctx, func() error { return a.list(ctx, group) })
		byName := apierrors.IsForbidden(err) // a role may name the objects that it allows
		for _, i := range group {
			if byName {
				err = guard.Call(ctx, func() error { return i.get(ctx) })
			}
			switch {
			case kube.IsMissing(err) && i.definedHere:
			case kube.IsMissing(err):
				i.fail(fmt.Errorf("the cluster does not serve %s: %w", i.kind.GroupKind(), err))
			case err != nil:
				i.fail(err)
			}
		}
	})
}

func (a *Applier) list(ctx context.Context, group []*item) error {
	cluster, list := group[0].cluster, kube.MetadataList(group[0].kind)
	reserved := watchcache.OnlyReserved(cluster.Namespace == "" && !slices.ContainsFunc(group, func(i *item) bool { return !marks.IsReserved(i.Namespace) }))
	if _, err := cluster.ask(ctx, group[0].kind, func(ctx context.Context, reader client.Reader) error {
		return reader.List(ctx, list, client.InNamespace(cluster.Namespace), client.MatchingLabels{SetLabel: a.options.Set}, reserved)
	}); err != nil {
		return err
	}
	live := make(map[client.ObjectKey]*metav1.PartialObjectMetadata, len(list.Items))
	for n := range list.Items {
		live[client.ObjectKeyFromObject(&list.Items[n])] = &list.Items[n]
	}
	for _, i := range group {
		i.live = live[i.key()]
	}
	return nil
}

func (i *item) get(ctx context.Context) error {
	live := i.metadata()
	_, err := i.cluster.ask(ctx, i.kind, func(ctx context.Context, reader client.Reader) error { return reader.Get(ctx, i.key(), live) })
	if err == nil {
		i.live = live
	}
	return client.IgnoreNotFound(err)
}

// forEach reuses its goroutines: growing a new one's stack costs more than settling an unchanged object.
func forEach[T any](limit int, values []T, do func(T)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(limit, len(values)) {
		workers.Go(func() {
			for n := taken.Add(1); n <= int64(len(values)); n = taken.Add(1) {
				do(values[n-1])
			}
		})
	}
	workers.Wait()
}
