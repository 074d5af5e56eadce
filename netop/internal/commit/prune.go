package commit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/retry"
	"example.com/internal/watchcache"
	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/inventory"
	"example.com/netop/internal/names"
	"example.com/netop/status"
)

func (c *Committer) prune(ctx context.Context, prunes decide.Prunes, l listing) error {
	if err := c.checkLeftovers(l); err != nil {
		return err
	}
	if err := c.reclaim(ctx, l); err != nil {
		return err
	}
	versionReached := sync.OnceValues(func() (bool, error) {
		return c.Status.VersionReached(ctx, status.Clusters{Guest: c.env.Guest.Client, Management: c.env.Management.Client})
	})
	changes, err := l.applier.Prune(ctx, l.stored, l.wanted, apply.PruneOptions{Decide: c.pruning(prunes, l, versionReached)})
	c.report(ctx, changes)
	remaining := slices.Clone(l.wanted)
	for _, change := range changes {
		if change.Action == apply.Kept || change.Action == apply.Failed {
			remaining = append(remaining, change.Ref)
		}
	}
	if ctx.Err() != nil { // some entries were not looked at
		return ctx.Err()
	}
	return control.Transient(applyFailed, errors.Join(err, inventory.Write(ctx, c.env.Guest, remaining)))
}

// reclaim puts the set's label back on what a rollout is done with. Stripped of it while
// held, or while the operator was down, a pre-puller or IPsec would be taken for a user's and stay.
func (c *Committer) reclaim(ctx context.Context, l listing) error {
	for _, ref := range l.stored {
		var kind string
		switch {
		case ref.Resource == "daemonsets" && ref.Namespace == names.OVNNamespace:
			kind = "DaemonSet"
		case ref.Resource == "machineconfigs" && names.IsIPsecMachineConfig(ref.Name):
			kind = "MachineConfig"
		}
		if kind == "" || ref.Cluster != "" || ref.Name == "" || slices.Contains(l.wanted, ref) {
			continue
		}
		live := kube.Metadata(schema.GroupVersionKind{Group: ref.Group, Version: "v1", Kind: kind}, ref.Namespace, ref.Name)
		err := c.env.Guest.Live.Get(ctx, client.ObjectKeyFromObject(live), live)
		if err == nil && len(live.Labels) == 0 {
			patch := client.MergeFromWithOptions(live.DeepCopy(), client.MergeFromWithOptimisticLock{})
			live.Labels = map[string]string{apply.SetLabel: c.set()}
			err = c.env.Guest.Patch(ctx, live, patch, client.FieldOwner(names.Operator))
		}
		if kube.IgnoreMissing(err) != nil {
			return control.Transient(applyFailed, fmt.Errorf("labelling %s %s, to prune it: %w", kind, kube.Key(ref.Namespace, ref.Name), err))
		}
	}
	return nil
}

// pruning finds out whether what a prune waits for has come about.
func (c *Committer) pruning(prunes decide.Prunes, l listing, versionReached func() (bool, error)) func(context.Context, apply.Ref) (apply.Action, string, error) {
	return func(ctx context.Context, ref apply.Ref) (apply.Action, string, error) {
		switch prune := prunes.Of(ref); {
		case prune.Forget != "":
			return apply.Forgotten, prune.Forget, nil
		case prune.AfterRollout:
			if reached, err := versionReached(); !reached {
				return apply.Kept, "pods that need it may still be running", err
			}
		case prune.OnceEmpty:
			if object, err := c.usersObjectIn(ctx, ref.Name, slices.Concat(l.stored, l.wanted)); object != "" || err != nil {
				return apply.Kept, "it holds " + object, err
			}
		}
		return apply.Deleted, "", nil
	}
}

// usersObjectIn names a custom resource, of one of our CRDs, that we did not
// render. The cache is asked first, so that the object's removal starts a pass.
func (c *Committer) usersObjectIn(ctx context.Context, namespace string, known []apply.Ref) (string, error) {
	crds := decide.PermanentCRDs()
	for _, ref := range known {
		if ref.Resource == decide.CRDResource && !slices.Contains(crds, ref.Name) {
			crds = append(crds, ref.Name)
		}
	}
	for _, reader := range []client.Reader{c.env.Guest.Client, c.env.Guest.Live} {
		for _, crd := range crds {
			resource := schema.ParseGroupResource(crd)
			var kind string
			var objects []string
			// Every kind must answer in one pass, which a server that fails now and then would hardly ever allow.
			err := retry.While(func(err error) bool {
				return ctx.Err() == nil && !kube.IsMissing(err) && !errors.Is(err, kube.ErrUnreadable)
			}, func() error {
				return kube.InAnyVersion(ctx, c.env.Guest.RESTMapper(), reader, resource, func(served schema.GroupVersionKind) (err error) {
					kind = served.Kind
					objects, err = c.customResources(ctx, reader, served, namespace)
					return err
				})
			})
			if errors.Is(err, kube.ErrUnreadable) {
				return "what " + crd + " may have, which the cluster does not serve", nil
			}
			if kube.IgnoreMissing(err) != nil {
				return "", fmt.Errorf("looking for %s in it: %w", crd, err)
			}
			for _, name := range objects {
				if !slices.Contains(known, apply.Ref{Group: resource.Group, Resource: resource.Resource, Namespace: namespace, Name: name}) {
					return kind + " " + name, nil
				}
			}
		}
	}
	return "", nil
}

func (c *Committer) customResources(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, namespace string) (found []string, err error) {
	if mapping, err := c.env.Guest.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); err != nil || mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		return nil, err
	}
	list := kube.MetadataList(kind)
	err = reader.List(ctx, list, client.InNamespace(namespace), watchcache.LabelsOnly(), watchcache.Existence())
	for _, object := range list.Items {
		found = append(found, object.Name)
	}
	return found, err
}
