package pass

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/inventory"
	"example.com/netop/internal/names"
)

// storedLimit is what a ConfigMap holds. It also keeps the ClusterOperator within etcd's limit.
const storedLimit = corev1.MaxSecretSize

func (p *pass) list(ctx context.Context) (err error) {
	options := ApplyOptions()
	if p.env.Hosted {
		options.Set = HostedSet // or the management cluster's own operator would cache every tenant's objects
	}
	if p.applier, err = p.applierOf(options); err != nil {
		return err
	}
	if p.inventory.stored, err = inventory.Read(ctx, p.env.Guest); err != nil {
		return err
	}
	// An object left out here fails to apply too, and then nothing is pruned. If its
	// errors are ignored, it is kept for being of an unknown kind.
	rendered, _ := p.applier.Inventory(p.output.Objects)
	p.inventory.wanted = slices.Concat(
		[]apply.Ref{recordRef(), backupRef()},
		rendered,
		[]apply.Ref{ // for must-gather
			{Resource: "namespaces", Name: names.OperatorNamespace},
			{Group: operv1.GroupName, Resource: "networks", Name: names.Singleton},
			{Resource: "namespaces", Name: names.CloudNetworkNamespace},
		})
	return nil
}

// encodeRecord refuses a spec that the cluster could not store.
func (p *pass) encodeRecord() ([]byte, error) {
	encoded, err := json.Marshal(p.output.Spec)
	if err != nil {
		return nil, control.Fault("InternalError", err)
	}
	if size := max(p.record.size(encoded), inventory.Size(p.inventory.wanted)); size > storedLimit {
		return nil, refused(&config.Error{Verdict: config.Invalid, Problems: []config.Problem{{
			Field: "spec.additionalNetworks",
			Message: fmt.Sprintf("recording this spec and its objects takes %d bytes, and the cluster stores at most %d in one object; "+
				"create some of the NetworkAttachmentDefinitions directly instead", size, storedLimit),
		}}})
	}
	return encoded, nil
}

// refuseOwnState keeps a component from overwriting an object in which the
// operator keeps its state. The inventory lists some of those, and would twice.
func (p *pass) refuseOwnState() error {
	fingerprints := ApplyOptions().Fingerprints
	taken := sets.New(
		apply.Ref{Resource: "configmaps", Namespace: fingerprints.Namespace, Name: fingerprints.Name},
		apply.Ref{Group: configv1.GroupName, Resource: "networks", Name: names.Singleton},
		apply.Ref{Group: configv1.GroupName, Resource: "clusteroperators", Name: names.ClusterOperator})
	for _, ref := range p.inventory.wanted {
		if taken.Has(ref) && ref.Resource != "namespaces" {
			return control.Transient("RenderError", fmt.Errorf("a component renders %s, in which the operator keeps its own state", apply.Change{Ref: ref}.Object()))
		}
		taken.Insert(ref)
	}
	return nil
}

func (p *pass) remember(ctx context.Context) error {
	if err := p.refuseOwnState(); err != nil {
		return err
	}
	encoded, err := p.encodeRecord()
	if err != nil {
		return err
	}
	if err := p.record.write(ctx, p.env.Guest, encoded); err != nil {
		return control.Transient(applyFailed, err)
	}
	wanted := sets.New(p.inventory.wanted...)
	leftovers := slices.DeleteFunc(slices.Clone(p.inventory.stored), wanted.Has)
	if sets.New(p.inventory.stored...).IsSuperset(wanted) {
		return nil
	}
	return control.Transient(applyFailed, inventory.Write(ctx, p.env.Guest, slices.Concat(p.inventory.wanted, leftovers)))
}
