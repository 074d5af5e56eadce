package pass

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	operv1 "github.com/openshift/api/operator/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/inventory"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/watchcache"
)

const crdResource = "customresourcedefinitions"

// permanentCRDs stay when their feature is turned off, as upstream's do.
func permanentCRDs() []string {
	return []string{"frrconfigurations.frrk8s.metallb.io", "routeadvertisements.k8s.ovn.org", "vteps.k8s.ovn.org"}
}

func (p *pass) prune(ctx context.Context) error {
	versionReached := sync.OnceValues(func() (bool, error) { return p.Status.VersionReached(ctx, p.clusters()) })
	changes, err := p.applier.Prune(ctx, p.inventory.stored, p.inventory.wanted, apply.PruneOptions{Decide: p.pruning(versionReached)})
	p.report(ctx, changes)
	remaining := slices.Clone(p.inventory.wanted)
	for _, change := range changes {
		if change.Action == apply.Kept || change.Action == apply.Failed {
			remaining = append(remaining, change.Ref)
		}
	}
	if ctx.Err() != nil { // some entries were not looked at
		return ctx.Err()
	}
	return control.Transient(applyFailed, errors.Join(err, inventory.Write(ctx, p.env.Guest, remaining)))
}

// pruning decides about an object that is no longer rendered. The applier
// itself keeps a CRD that has custom resources.
func (p *pass) pruning(versionReached func() (bool, error)) func(context.Context, apply.Ref) (apply.Action, string, error) {
	return func(ctx context.Context, ref apply.Ref) (apply.Action, string, error) {
		if reason := p.leftToMigration(ref); reason != "" {
			return apply.Forgotten, reason, nil
		}
		switch {
		case ref.Group == operv1.GroupName && ref.Resource == "networks":
			return apply.Forgotten, "it is the operator's configuration", nil
		case ref.Resource == crdResource && slices.Contains(permanentCRDs(), ref.Name):
			return apply.Forgotten, "it holds users' configuration", nil
		case ref.Group == rbacv1.GroupName:
			if reached, err := versionReached(); !reached {
				return apply.Kept, "pods that need it may still be running", err
			}
		case ref.Group == "" && ref.Resource == "namespaces":
			if object, err := p.usersObjectIn(ctx, ref.Name); object != "" || err != nil {
				return apply.Kept, "it holds " + object, err
			}
		}
		return apply.Deleted, "", nil
	}
}

// usersObjectIn names a custom resource, of one of our CRDs, that we did not
// render. The cache is asked first, so that the object's removal starts a pass.
func (p *pass) usersObjectIn(ctx context.Context, namespace string) (string, error) {
	known := slices.Concat(p.inventory.stored, p.inventory.wanted)
	crds := permanentCRDs()
	for _, ref := range known {
		if ref.Resource == crdResource && !slices.Contains(crds, ref.Name) {
			crds = append(crds, ref.Name)
		}
	}
	for _, reader := range []client.Reader{p.env.Guest.Client, p.env.Guest.Live} {
		for _, crd := range crds {
			resource := schema.ParseGroupResource(crd)
			var kind string
			var objects []string
			// Every kind must answer in one pass, which a server that fails now and then would hardly ever allow.
			err := retry.While(func(err error) bool {
				return ctx.Err() == nil && !kube.IsMissing(err) && !errors.Is(err, kube.ErrUnreadable)
			}, func() error {
				return kube.InAnyVersion(ctx, p.env.Guest.RESTMapper(), reader, resource, func(served schema.GroupVersionKind) (err error) {
					kind = served.Kind
					objects, err = p.customResources(ctx, reader, served, namespace)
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

func (p *pass) customResources(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, namespace string) (found []string, err error) {
	if mapping, err := p.env.Guest.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); err != nil || mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		return nil, err
	}
	list := kube.MetadataList(kind)
	err = reader.List(ctx, list, client.InNamespace(namespace), watchcache.LabelsOnly(), watchcache.Existence())
	for _, object := range list.Items {
		found = append(found, object.Name)
	}
	return found, err
}
