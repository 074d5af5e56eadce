package commit

import (
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/internal/marks"
	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/inventory"
	"example.com/netop/internal/names"
)

// storedLimit is what a ConfigMap holds. It also keeps the ClusterOperator within etcd's limit.
const storedLimit = corev1.MaxSecretSize

// listing is what was applied before, and what is wanted now.
type listing struct {
	applier        *apply.Applier
	stored, wanted []apply.Ref
}

func recordRef() apply.Ref {
	return apply.Ref{Resource: "configmaps", Namespace: names.OperatorNamespace, Name: names.Record}
}

// list fails for a decision that the cluster could not store.
func (c *Committer) list(ctx context.Context, d decide.Decision) (l listing, err error) {
	if l.applier, err = c.Applier(); err != nil {
		return l, err
	}
	if l.stored, err = inventory.Read(ctx, c.env.Guest); err != nil {
		return l, err
	}
	// An object left out here fails to apply too, and then nothing is pruned. If its
	// errors are ignored, it is kept for being of an unknown kind.
	rendered, _ := l.applier.Inventory(d.Objects)
	l.wanted = slices.Concat(
		// With the backup listed, an operator which would let it go stale prunes it.
		[]apply.Ref{recordRef(), {Resource: "configmaps", Namespace: marks.ManagedConfigNamespace, Name: names.RecordBackup}},
		rendered,
		c.gated.spared(rendered),
		[]apply.Ref{ // for must-gather
			{Resource: "namespaces", Name: names.OperatorNamespace},
			{Group: operv1.GroupName, Resource: "networks", Name: marks.Singleton},
			{Resource: "namespaces", Name: names.CloudNetworkNamespace},
		})
	size := 0
	for key, value := range d.Record.Data() {
		size += len(key) + len(value)
	}
	if size = max(size, inventory.Size(l.wanted)); size > storedLimit {
		return l, undecided(decide.Snapshot{}, &config.Error{Verdict: config.Invalid, Problems: []config.Problem{{
			Field: "spec.additionalNetworks",
			Message: fmt.Sprintf("recording this spec and its objects takes %d bytes, and the cluster stores at most %d in one object; "+
				"create some of the NetworkAttachmentDefinitions directly instead", size, storedLimit),
		}}})
	}
	return l, refuseOwnState(l.wanted)
}

// refuseOwnState keeps a component from overwriting an object in which the
// operator keeps its state. The inventory lists some of those, and would twice.
func refuseOwnState(wanted []apply.Ref) error {
	fingerprints := ApplyOptions().Fingerprints
	taken := sets.New(
		apply.Ref{Resource: "configmaps", Namespace: fingerprints.Namespace, Name: fingerprints.Name},
		apply.Ref{Group: configv1.GroupName, Resource: "networks", Name: marks.Singleton},
		apply.Ref{Group: configv1.GroupName, Resource: "clusteroperators", Name: names.ClusterOperator})
	for _, ref := range wanted {
		if taken.Has(ref) && ref.Resource != "namespaces" {
			return control.Transient("RenderError", fmt.Errorf("a component renders %s, in which the operator keeps its own state", apply.Change{Ref: ref}.Object()))
		}
		taken.Insert(ref)
	}
	return nil
}

func (c *Committer) remember(ctx context.Context, record decide.Record, l listing) error {
	wanted := sets.New(l.wanted...)
	if _, err := c.writeRecord(ctx, record); err != nil || sets.New(l.stored...).IsSuperset(wanted) {
		return err
	}
	leftovers := slices.DeleteFunc(slices.Clone(l.stored), wanted.Has)
	return control.Transient(applyFailed, inventory.Write(ctx, c.env.Guest, slices.Concat(l.wanted, leftovers)))
}
