package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/owners"
	"example.com/internal/retry"
)

// A new CRD is served some milliseconds after it is created.
const (
	servedInterval = 50 * time.Millisecond
	servedLimit    = 5 * time.Second
)

// send applies one object and keeps its fingerprint.
func (a *Applier) send(ctx context.Context, i *item) error {
	if delay := a.fights.Delay(i.Ref, i.sum); delay > 0 {
		i.Action = Contested
		a.contest(i, delay)
		return nil
	}
	result := i.metadata()
	var before *metav1.PartialObjectMetadata
	answered, err := a.createUnseen(ctx, i, result)
	if !answered {
		if before, err = a.prepare(ctx, i); err != nil || i.Action == Unchanged {
			return err
		}
		err = a.patchOnceServed(ctx, i, result)
	}
	obstacle, mendErr := a.clearObstacle(ctx, i, result, err)
	if mendErr != nil {
		return mendErr
	}
	if obstacle {
		err = a.patch(ctx, i, result)
	}
	recreated := err != nil
	if recreated {
		if err = a.mayRecreate(ctx, i, err); err == nil {
			err = a.recreate(ctx, i, result)
		}
	}
	if err != nil {
		return err
	}
	i.result = result
	switch {
	case recreated:
		i.Action = Recreated
	case before != nil && before.ResourceVersion == result.ResourceVersion:
		i.Action = Unchanged
	case a.prints.sentBefore(i):
		i.Action = Repaired
		a.noteRepair(i, before)
	case before == nil && !obstacle && a.created(result):
		i.Action = Created
	default:
		i.Action = Updated
	}
	if entry := ownEntry(result, a.options.FieldManager); entry != nil && i.Action == Repaired {
		a.appliedAt.Store(i.Ref, entry.Time)
	} else if i.Action != Unchanged {
		a.appliedAt.Delete(i.Ref)
	}
	a.prints.remember(i, result)
	a.noteSecret(i, result)
	a.contest(i, a.fights.Unproven(i.Ref))
	return nil
}

// onlyIfAbsent is a resourceVersion that no object has. An apply creates what is absent whatever the version.
const onlyIfAbsent = "1"

// createUnseen spares a workload in a new namespace the read that [Applier.prepare] would make.
// If it is there after all, nothing has changed, and it has yet to go the usual way.
func (a *Applier) createUnseen(ctx context.Context, i *item, result client.Object) (answered bool, err error) {
	if !i.inNewNamespace || !marks.IsWorkload(i.kind) || i.live != nil || i.body.GetResourceVersion() != "" {
		return false, nil
	}
	i.body.SetResourceVersion(onlyIfAbsent)
	defer i.body.SetResourceVersion("")
	err = a.patch(ctx, i, result)
	return !apierrors.IsConflict(err), err
}

// prepare reclaims the object's fields, and returns its metadata as it was. That
// is nil if it is absent, or was not worth a look: most objects of a new set.
// It settles an object that only seemed to differ, as in a cache that filters it out or drops its managedFields.
func (a *Applier) prepare(ctx context.Context, i *item) (live *metav1.PartialObjectMetadata, err error) {
	if _, known := a.prints.get(i.Ref); !known && i.live == nil && !marks.IsWorkload(i.kind) {
		return nil, nil
	}
	err = retry.OnConflict(func() (err error) {
		if live, err = i.read(ctx); live == nil {
			return err
		}
		if unchanged, err := a.skip(ctx, i, live); unchanged || err != nil {
			return err
		}
		return a.reclaim(ctx, i, live)
	})
	return live, err
}

// created tells a new object from one that only lacked the label. In a new one
// the server stamps our entry first, and the creation time a moment later.
func (a *Applier) created(result *metav1.PartialObjectMetadata) bool {
	entry := ownEntry(result, a.options.FieldManager)
	return len(result.ManagedFields) == 1 && entry != nil && entry.Time != nil &&
		entry.Time.Sub(result.CreationTimestamp.Time) <= 0
}

func (a *Applier) patch(ctx context.Context, i *item, result client.Object, opts ...client.PatchOption) error {
	body, err := json.Marshal(i.body.Object)
	if err != nil {
		return err
	}
	opts = append(opts, client.FieldOwner(a.options.FieldManager), client.ForceOwnership)
	return i.cluster.Client.Patch(ctx, result, client.RawPatch(types.ApplyPatchType, body), opts...)
}

func (a *Applier) patchOnceServed(ctx context.Context, i *item, result client.Object) (err error) {
	if !i.definedHere {
		return a.patch(ctx, i, result)
	}
	_ = wait.PollUntilContextTimeout(ctx, servedInterval, servedLimit, true, func(context.Context) (bool, error) {
		err = a.patch(ctx, i, result)
		return !isUnserved(err), nil
	}) // the last attempt's error says more than a time-out
	return err
}

// isUnserved tells a missing API from a missing namespace, which is a 404 too.
func isUnserved(err error) bool {
	status, ok := err.(apierrors.APIStatus)
	if ok && status.Status().Details != nil && status.Status().Details.Kind == "namespaces" {
		return false
	}
	return kube.IsMissing(err)
}

// clearObstacle removes what an apply cannot remove by itself, and reports
// whether there was any, in which case the apply is to be repeated.
func (a *Applier) clearObstacle(ctx context.Context, i *item, live *metav1.PartialObjectMetadata, applyErr error) (bool, error) {
	if applyErr != nil {
		if !apierrors.IsInvalid(applyErr) || i.cluster.Live.Get(ctx, i.key(), live) != nil {
			return false, nil
		}
	}
	found, err := a.takeOverFields(ctx, i, live)
	if err != nil {
		return false, fmt.Errorf("taking over the fields of %v: %w", a.options.Supersedes, err)
	}
	// The server filled in rollingUpdate, so nobody owns it, and Recreate forbids it.
	if applyErr != nil && i.wantsRecreate() {
		recreate := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}`))
		return true, i.cluster.Client.Patch(ctx, i.metadata(), recreate, client.FieldOwner(a.options.FieldManager))
	}
	return found, nil
}

func (i *item) wantsRecreate() bool {
	strategy, _, _ := unstructured.NestedString(i.body.Object, "spec", "strategy", "type")
	return strategy == "Recreate"
}

// isOurs tells whether the owner is this applier, or one that it supersedes.
func (a *Applier) isOurs(owner *owners.Owner) bool {
	if owner.Applies() {
		return owner.Manager == a.options.FieldManager
	}
	return slices.Contains(a.options.Supersedes, owner.Manager)
}

func (a *Applier) takeOverFields(ctx context.Context, i *item, live *metav1.PartialObjectMetadata) (bool, error) {
	if !slices.ContainsFunc(live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return slices.Contains(a.options.Supersedes, entry.Manager)
	}) {
		return false, nil
	}
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(live, sets.New(a.options.Supersedes...), a.options.FieldManager)
	if patch == nil || err != nil {
		return false, err
	}
	return true, i.cluster.Client.Patch(ctx, i.metadata(), client.RawPatch(types.JSONPatchType, patch))
}
