package apply

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
)

// Sync applies the objects, and then prunes those of earlier calls, in this process or another, that are no longer
// among them. It needs [Options.Inventory]. Each object is recorded there before it is created, so a crash
// loses track of none. After a failure nothing is pruned. The changes are those of Apply, and then those of Prune.
func (a *Applier) Sync(ctx context.Context, objects []*unstructured.Unstructured) ([]Change, error) {
	if a.options.Inventory.Name == "" {
		return nil, fmt.Errorf("apply: %w: Sync needs Options.Inventory", ErrInvalidOptions)
	}
	a.syncing.Lock()
	defer a.syncing.Unlock()
	current, _ := a.Inventory(objects) // Apply says the same
	previous, home, err := a.record(ctx, objects, current)
	if err != nil {
		return home, err
	}
	changes, err := a.Apply(ctx, objects)
	for n := range changes {
		if len(home) > 0 && changes[n].Ref == home[0].Ref && changes[n].Action == Unchanged {
			changes[n].Action = home[0].Action
		}
	}
	if ctx.Err() != nil || slices.ContainsFunc(changes, Change.stopsPruning) {
		return changes, err
	}
	pruned, pruneErr := a.Prune(ctx, previous, current, PruneOptions{Decide: func(_ context.Context, ref Ref) (Action, string, error) {
		if ref == a.homeNamespace() {
			return Kept, "it holds the inventory", nil
		}
		return Deleted, "", nil
	}})
	gone := sets.New[Ref]()
	for _, change := range pruned {
		if change.Action == Deleted || change.Action == Forgotten {
			gone.Insert(change.Ref)
		}
	}
	if gone.Len() > 0 {
		_, storeErr := a.changeInventory(ctx, func(stored []Ref) []Ref { return slices.DeleteFunc(stored, gone.Has) })
		pruneErr = errors.Join(pruneErr, storeErr)
	}
	return append(changes, pruned...), errors.Join(err, pruneErr)
}

// stopsPruning is true too of an object that may be wanted, and that cannot be named only because discovery failed.
func (c Change) stopsPruning() bool {
	return c.Action == Failed && !c.ignored || c.Resource == "" && !meta.IsNoMatchError(c.Err)
}

func (a *Applier) homeNamespace() Ref {
	return Ref{Resource: "namespaces", Name: a.options.Inventory.Namespace}
}

// record adds current to the inventory. If its namespace is missing and among the objects, that is applied first.
func (a *Applier) record(ctx context.Context, objects []*unstructured.Unstructured, current []Ref) (all []Ref, home []Change, err error) {
	add := func(stored []Ref) []Ref {
		known := sets.New(stored...)
		return append(stored, slices.DeleteFunc(slices.Clone(current), known.Has)...)
	}
	if all, err = a.changeInventory(ctx, add); !apierrors.IsNotFound(err) {
		return all, nil, err
	}
	n := slices.IndexFunc(a.resolve(objects), func(i *item) bool { return i.Ref == a.homeNamespace() })
	if n < 0 {
		return nil, nil, err
	}
	if home, err = a.Apply(ctx, objects[n:n+1]); err == nil {
		all, err = a.changeInventory(ctx, add)
	}
	return all, home, err
}

// inventoryKey holds a JSON list of Refs. Each set and field manager has its own, and another form gets another prefix.
func (a *Applier) inventoryKey() string {
	return fmt.Sprintf("inventory-v1.%s.%.4x", a.options.Set, sha256.Sum256([]byte(a.options.FieldManager)))
}

// changeInventory never reads from a cache. It writes only a change, and only to the version that it read.
func (a *Applier) changeInventory(ctx context.Context, change func(stored []Ref) []Ref) (refs []Ref, _ error) {
	cluster, name, key := a.clusters[""], a.options.Inventory, a.inventoryKey()
	err := retry.While(func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }, func() error {
		holder := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}
		if err := cluster.Live.Get(ctx, name, holder); client.IgnoreNotFound(err) != nil {
			return err
		}
		var stored []Ref
		if text, found := holder.Data[key]; found {
			if err := json.Unmarshal([]byte(text), &stored); err != nil {
				return fmt.Errorf("key %s is damaged; mend it, or remove it to forget what was applied: %w", key, err)
			}
		}
		if refs = change(slices.Clone(stored)); slices.Equal(refs, stored) {
			return nil
		}
		text, err := json.Marshal(refs)
		if err != nil {
			return err
		}
		patch, owner := client.MergeFromWithOptions(holder.DeepCopy(), client.MergeFromWithOptimisticLock{}), client.FieldOwner(a.options.FieldManager)
		if holder.Data == nil {
			holder.Data = map[string]string{}
		}
		if holder.Data[key] = string(text); holder.ResourceVersion == "" {
			return cluster.Client.Create(ctx, holder, owner)
		}
		return cluster.Client.Patch(ctx, holder, patch, owner)
	})
	if err != nil {
		return nil, fmt.Errorf("the inventory in ConfigMap %s: %w", name, err)
	}
	return refs, nil
}
