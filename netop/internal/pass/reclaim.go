package pass

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
)

// reclaim puts the set's label back on what a rollout is done with. Stripped of it while
// held, or while the operator was down, a pre-puller or IPsec would be taken for a user's and stay.
func (p *pass) reclaim(ctx context.Context) error {
	set := marks.Standalone
	if p.env.Hosted {
		set = HostedSet
	}
	for _, ref := range p.inventory.stored {
		var kind string
		switch {
		case ref.Resource == "daemonsets" && ref.Namespace == names.OVNNamespace:
			kind = "DaemonSet"
		case ref.Resource == "machineconfigs" && names.IsIPsecMachineConfig(ref.Name):
			kind = "MachineConfig"
		}
		if kind == "" || ref.Cluster != "" || ref.Name == "" || slices.Contains(p.inventory.wanted, ref) {
			continue
		}
		live := kube.Metadata(schema.GroupVersionKind{Group: ref.Group, Version: "v1", Kind: kind}, ref.Namespace, ref.Name)
		err := p.env.Guest.Live.Get(ctx, client.ObjectKeyFromObject(live), live)
		if err == nil && len(live.Labels) == 0 {
			patch := client.MergeFromWithOptions(live.DeepCopy(), client.MergeFromWithOptimisticLock{})
			live.Labels = map[string]string{apply.SetLabel: set}
			err = p.env.Guest.Patch(ctx, live, patch, client.FieldOwner(names.Operator))
		}
		if kube.IgnoreMissing(err) != nil {
			return control.Transient(applyFailed, fmt.Errorf("labelling %s %s, to prune it: %w", kind, kube.Key(ref.Namespace, ref.Name), err))
		}
	}
	return nil
}
