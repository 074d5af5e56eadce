package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/guard"
	"example.com/internal/kube"
	"example.com/internal/owners"
	"example.com/internal/watchcache"
)

// PruneOptions adjust [Applier.Prune].
type PruneOptions struct {
	// Decide is asked about each entry first. It returns Deleted to go on, or
	// Kept or Forgotten with the reason. Nil: go on with all.
	Decide func(context.Context, Ref) (action Action, reason string, err error)
	// DryRun reports the outcomes and deletes nothing.
	DryRun bool
}

// Prune deletes the entries of previous that current lacks, and returns a
// change for each. Those that are Kept or Failed belong in the next inventory.
//
// It leaves alone an object that this applier never applied or that another set
// has taken, and a namespace that it cannot be shown to have created. A CRD is kept if it has
// custom resources, or they cannot be listed. An object is deleted by the UID
// that was examined, with background propagation.
func (a *Applier) Prune(ctx context.Context, previous, current []Ref, options PruneOptions) ([]Change, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var changes []Change
	seen := sets.New(current...)
	for _, ref := range previous {
		// Otherwise a second spelling of a wanted object would look unwanted.
		ref.Cluster = clusterName(ref.Cluster)
		if !seen.Has(ref) {
			seen.Insert(ref)
			changes = append(changes, Change{Ref: ref})
		}
	}
	if len(changes) == 0 {
		return nil, nil
	}
	a.prints.load(ctx)
	pending := make([]*Change, len(changes))
	for n := range changes {
		pending[n] = &changes[n]
	}
	forEach(a.options.Concurrency, pending, func(change *Change) {
		if err := guard.Call(ctx, func() error { return a.prune(ctx, change, options) }); apierrors.IsForbidden(err) && a.clusters[change.Cluster].Namespace != "" {
			change.Action, change.Reason = Kept, "the role in that cluster does not allow its deletion"
		} else if err != nil {
			change.fail(err)
		} else if !options.DryRun && change.Action != Kept {
			a.forget(change)
		}
	})
	if !options.DryRun {
		a.prints.save(ctx)
	}
	return changes, errors.Join(failures(changes), ctx.Err())
}

// othersReason is why an object was Forgotten whose fingerprint may be another applier's by now.
const othersReason = "another set has applied it"

func (a *Applier) forget(change *Change) {
	if change.Reason != othersReason {
		a.prints.forget(change.Ref)
	}
	a.inspected.Delete(change.Ref)
	a.appliedAt.Delete(change.Ref)
	a.secrets.Delete(change.Ref)
}

func (a *Applier) prune(ctx context.Context, change *Change, options PruneOptions) error {
	leave := func(action Action, reason string) error {
		change.Action, change.Reason = action, reason
		return nil
	}
	cluster, known := a.clusters[change.Cluster]
	if !known || !change.wellFormed() || cluster.Namespace != "" && change.Namespace != cluster.Namespace {
		return leave(Forgotten, errMisspelt.Error())
	}
	if options.Decide != nil {
		if action, reason, err := options.Decide(ctx, change.Ref); err != nil {
			return err
		} else if action != Deleted {
			return leave(action, reason)
		}
	}
	if change.Group == kube.CRDKind().Group && change.Resource == "customresourcedefinitions" {
		change.Kind = kube.CRDKind().Kind
		if used, err := inUse(ctx, cluster, change.Name); errors.Is(err, kube.ErrUnreadable) {
			return leave(Kept, "it may have custom resources: it serves no version, or its conversion webhook does not answer")
		} else if used || err != nil {
			return errors.Join(err, leave(Kept, "it has custom resources"))
		}
	}
	live, err := find(ctx, cluster, change)
	switch {
	case errors.Is(err, errMisspelt):
		return leave(Forgotten, err.Error())
	case errors.Is(err, kube.ErrUnreadable):
		return leave(Kept, err.Error())
	case meta.IsNoMatchError(err):
		return leave(Kept, "the cluster does not serve its kind at present")
	case err != nil:
		return errors.Join(client.IgnoreNotFound(err), leave(Forgotten, "it is gone"))
	}
	if reason := a.disowns(cluster, change.Ref, live); reason != "" {
		change.Action, change.Reason = Forgotten, reason
		// Our claim would keep the other set from ever deleting it.
		if own, others := owners.Of(live).Split(a.options.FieldManager); own != nil && reason == othersReason && live.Labels[SetLabel] == a.options.Set && !options.DryRun {
			return a.setOwners(ctx, cluster, live.GroupVersionKind(), live, others)
		}
		return nil
	}
	change.Action = Deleted
	if options.DryRun || live.DeletionTimestamp != nil {
		return nil
	}
	return client.IgnoreNotFound(cluster.Client.Delete(ctx, live,
		client.Preconditions{UID: &live.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

func (r Ref) wellFormed() bool {
	return r.Name != "" && r.Resource != "" && len(rest.IsValidPathSegmentName(r.Name)) == 0 && len(rest.IsValidPathSegmentName(r.Namespace)) == 0
}

// disowns tells why the object is not this applier's to delete, if it is not.
// An inventory also lists what was create-only and existed already.
func (a *Applier) disowns(cluster destination, ref Ref, live *metav1.PartialObjectMetadata) (reason string) {
	all := owners.Of(live)
	set, labelled := live.Labels[SetLabel]
	applied := slices.ContainsFunc(all, a.isOurs)
	otherApplier := slices.ContainsFunc(all, func(other *owners.Owner) bool {
		return !a.isOurs(other) && other.Fields.Has(setLabelPath()) && !isCopy(other)
	})
	switch {
	case labelled && set != a.options.Set, otherApplier && (!applied || set == defaultSet):
		return othersReason
	case !applied && !labelled, cluster.Namespace != "" && live.Annotations[ClusterAnnotation] != ref.Cluster:
		return "it was not applied by " + a.options.FieldManager
	case ref.Resource == "namespaces" && a.creatorOf(live) != a.options.FieldManager:
		return "someone else may have created it, and all that is in it would go too"
	}
	return ""
}

var errMisspelt = errors.New("it does not name an object that could have been applied")

// find reads the object, if its name is spelled as Inventory would spell it. A mapper
// also accepts singulars, capitals and partial groups, which could name a wanted object.
func find(ctx context.Context, cluster destination, change *Change) (live *metav1.PartialObjectMetadata, err error) {
	mapper, resource := cluster.Client.RESTMapper(), schema.GroupResource{Group: change.Group, Resource: change.Resource}
	err = kube.InAnyVersion(ctx, mapper, cluster.Live, resource, func(kind schema.GroupVersionKind) error {
		mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			return err
		}
		if namespaced := mapping.Scope.Name() == meta.RESTScopeNameNamespace; mapping.Resource.GroupResource() != resource || namespaced != (change.Namespace != "") {
			return errMisspelt
		}
		change.Kind, live = kind.Kind, kube.Metadata(kind, change.Namespace, change.Name)
		return cluster.Live.Get(ctx, client.ObjectKeyFromObject(live), live)
	})
	return live, err
}

// inUse tells whether a CRD has custom resources. It asks the client first, so
// that a caching one watches them while the CRD is kept.
func inUse(ctx context.Context, cluster destination, crd string) (used bool, err error) {
	err = kube.InAnyVersion(ctx, cluster.Client.RESTMapper(), cluster.Live, schema.ParseGroupResource(crd), func(kind schema.GroupVersionKind) error {
		look := func(ctx context.Context, reader client.Reader) error {
			list := kube.MetadataList(kind)
			err := reader.List(ctx, list, client.Limit(1), watchcache.LabelsOnly(), watchcache.Existence())
			used = len(list.Items) > 0
			return err
		}
		if _, err := cluster.ask(ctx, kind, look); used || kube.IgnoreMissing(err) != nil {
			return err
		}
		return look(ctx, cluster.Live)
	})
	if kube.IgnoreMissing(err) != nil {
		return false, fmt.Errorf("looking for its custom resources: %w", err)
	}
	return used, nil
}
