package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/guard"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/watchcache"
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
// A CRD is kept if it has custom resources, or they cannot be listed. An object
// is deleted by the UID that was examined, with background propagation.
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
			a.prints.forget(change.Ref)
		}
	})
	if !options.DryRun {
		a.prints.save(ctx)
	}
	return changes, errors.Join(failures(changes), ctx.Err())
}

func (a *Applier) prune(ctx context.Context, change *Change, options PruneOptions) error {
	leave := func(action Action, reason string) error {
		change.Action, change.Reason = action, reason
		return nil
	}
	cluster, known := a.clusters[change.Cluster]
	if !known || !change.wellFormed() || cluster.Namespace != "" && change.Namespace != cluster.Namespace {
		return leave(Forgotten, "it does not name an object that could have been applied")
	}
	if options.Decide != nil {
		if action, reason, err := options.Decide(ctx, change.Ref); err != nil {
			return err
		} else if action != Deleted {
			return leave(action, reason)
		}
	}
	kind, exact, err := kindOf(cluster.Client.RESTMapper(), change.Ref)
	switch {
	case meta.IsNoMatchError(err):
		return leave(Kept, "the cluster does not serve its kind at present")
	case err != nil:
		return err
	case !exact:
		return leave(Forgotten, "it does not name an object that could have been applied")
	}
	change.Kind = kind.Kind
	if kind == kube.CRDKind() {
		if used, err := inUse(ctx, cluster, change.Name); used || err != nil {
			return errors.Join(err, leave(Kept, "it has custom resources"))
		}
	}

	live := kube.Metadata(kind, change.Namespace, change.Name)
	if err := cluster.Live.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil {
		return errors.Join(client.IgnoreNotFound(err), leave(Forgotten, "it is gone"))
	}
	if cluster.Namespace != "" && (live.Annotations[ClusterAnnotation] != change.Cluster || ownEntry(live, a.options.FieldManager) == nil) {
		return leave(Forgotten, "it was not applied by "+a.options.FieldManager)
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

// kindOf is exact if ref is spelled as Inventory would spell it. A mapper also
// accepts singulars, capitals and partial groups, which could name a wanted object.
func kindOf(mapper meta.RESTMapper, ref Ref) (kind schema.GroupVersionKind, exact bool, err error) {
	resource := schema.GroupResource{Group: ref.Group, Resource: ref.Resource}
	if kind, err = mapper.KindFor(resource.WithVersion("")); err != nil {
		return kind, false, err
	}
	mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return kind, false, err
	}
	namespaced := mapping.Scope.Name() == meta.RESTScopeNameNamespace
	return kind, mapping.Resource.GroupResource() == resource && namespaced == (ref.Namespace != ""), nil
}

// inUse tells whether a CRD has custom resources, or may have. It asks the client
// first, so that a caching one watches them while the CRD is kept.
func inUse(ctx context.Context, cluster Cluster, crd string) (bool, error) {
	resource, group, _ := strings.Cut(crd, ".")
	kind, err := cluster.Client.RESTMapper().KindFor(schema.GroupVersionResource{Group: group, Resource: resource})
	if err == nil {
		for _, reader := range []client.Reader{cluster.Client, cluster.Live} {
			list := kube.MetadataList(kind)
			err = reader.List(ctx, list, client.Limit(1), watchcache.LabelsOnly(), watchcache.Existence())
			if len(list.Items) > 0 {
				return true, nil
			}
			if kube.IgnoreMissing(err) != nil {
				break
			}
		}
	}
	if kube.IsMissing(err) {
		return kube.HasCRD(ctx, cluster.Live, crd)
	}
	if err != nil {
		return false, fmt.Errorf("looking for its custom resources: %w", err)
	}
	return false, nil
}
