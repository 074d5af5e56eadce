package pass

import (
	"context"
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
)

// findStrays makes up for an inventory that was lost, so that what was due for pruning still goes.
func (p *pass) findStrays(ctx context.Context, set string) error {
	if p.record.spec == nil {
		return nil
	}
	if !slices.Contains(p.inventory.stored, recordRef()) {
		// These are the kinds of which a change can remove the last object.
		optional := []schema.GroupVersionKind{
			mcfgv1.GroupVersion.WithKind("MachineConfig"),
			{Group: "k8s.cni.cncf.io", Version: "v1", Kind: "NetworkAttachmentDefinition"},
			{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "ValidatingWebhookConfiguration"},
			{Group: "console.openshift.io", Version: "v1", Kind: "ConsolePlugin"},
		}
		if err := p.findStraysIn(ctx, p.env.Guest, apply.Ref{}, set, optional); err != nil {
			return err
		}
	}
	inManagement := func(ref apply.Ref) bool { return ref.Cluster == names.ManagementCluster }
	if hosted := p.Facts.Hosted; hosted != nil && slices.ContainsFunc(p.inventory.wanted, inManagement) && !slices.ContainsFunc(p.inventory.stored, inManagement) {
		return p.findStraysIn(ctx, p.env.Management, apply.Ref{Cluster: names.ManagementCluster, Namespace: hosted.Namespace}, set, nil)
	}
	return nil
}

// findStraysIn wants the field manager as well as the label, which a user's copy of an object has too.
func (p *pass) findStraysIn(ctx context.Context, cluster control.Cluster, place apply.Ref, set string, optional []schema.GroupVersionKind) error {
	kinds := sets.New(optional...)
	for _, object := range p.output.Objects {
		if clusterOf(object) == place.Cluster {
			kinds.Insert(object.GroupVersionKind())
		}
	}
	for kind := range kinds {
		list := kube.MetadataList(kind)
		skipped := func(err error) bool { return kube.IsMissing(err) || apierrors.IsForbidden(err) }
		mapping, err := cluster.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		if err == nil {
			err = retry.While(func(err error) bool { return ctx.Err() == nil && !skipped(err) }, func() error {
				return cluster.Live.List(ctx, list, client.InNamespace(place.Namespace), client.MatchingLabels{apply.SetLabel: set})
			})
		}
		if err != nil && !skipped(err) {
			return control.Transient(applyFailed, fmt.Errorf("listing the applied %ss, to rebuild the inventory: %w", kind.Kind, err))
		}
		for _, object := range list.Items {
			ref := apply.Ref{Cluster: place.Cluster, Group: kind.Group, Resource: mapping.Resource.Resource, Namespace: object.Namespace, Name: object.Name}
			applied := slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
			if applied && !slices.Contains(p.inventory.wanted, ref) && !slices.Contains(p.inventory.stored, ref) {
				p.inventory.stored = append(p.inventory.stored, ref)
			}
		}
	}
	return nil
}
