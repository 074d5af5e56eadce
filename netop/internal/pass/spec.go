package pass

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/facts"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
	"example.com/netop/internal/watchcache"
	"example.com/netop/status"
)

const manager = names.Operator + "/operconfig"

func (p *pass) observe(ctx context.Context) (err error) {
	var absence error
	p.operator, absence = facts.Require[operv1.Network](ctx, p.env.Guest, watchcache.SpecChanges())
	if _, missing := errors.AsType[*control.Waiting](absence); absence != nil && !missing {
		return absence
	}
	if !p.unmanaged() {
		if p.record, err = readRecord(ctx, p.env.Guest); err != nil {
			return err
		}
		if err := p.restore(ctx); err != nil {
			return err
		}
	}
	switch {
	case p.operator == nil:
		return absence
	case p.unmanaged():
		p.stopped = &status.Pass{Unmanaged: true}
		return p.noteUnmanaged(ctx)
	}
	return p.observeCluster(ctx)
}

func (p *pass) unmanaged() bool {
	return p.operator != nil && p.operator.Spec.ManagementState == operv1.Unmanaged
}

func (p *pass) observeCluster(ctx context.Context) (err error) {
	if p.record.outlived(p.operator) { // in a forecast, which restores nothing
		p.operator.Spec = *p.source()
	}
	if p.cluster, err = kube.Find[configv1.Network](ctx, p.env.Guest, "", names.Singleton); err != nil {
		return control.Transient("MergeClusterConfig", err)
	}
	if p.environment, err = facts.Environment(ctx, p.env); err != nil {
		return err
	}
	if p.input, err = p.facts.Basics(ctx); err == nil && p.env.Hosted && p.record.absent {
		err = facts.RequireGuestAPIs(ctx, p.env.Guest)
	}
	if err != nil {
		return err
	}
	return p.run(ctx, p.rebuildRecord, p.awaitLostFacts)
}

func (p *pass) validate(context.Context) error { return p.merge(&p.operator.Spec) }

func (p *pass) merge(spec *operv1.NetworkSpec) error {
	p.spec = spec
	// An invalid Network.config is the cluster config controller's to report.
	if p.cluster != nil && config.ValidateCluster(&p.cluster.Spec, p.environment) == nil {
		p.spec = config.Merge(p.spec, &p.cluster.Spec)
	}
	return refused(config.Validate(p.spec, p.environment))
}

func (p *pass) resolve(ctx context.Context) error {
	result, err := config.Resolve(config.Input{Spec: p.spec, Previous: p.record.spec, Environment: p.environment})
	if err != nil {
		return refused(err)
	}
	p.input.Spec = *result.Spec
	if !slices.Equal(result.Warnings, p.warned) {
		for _, warning := range result.Warnings {
			logr.FromContextOrDiscard(ctx).Info("doubtful configuration", "field", warning.Field, "warning", warning.Message)
		}
		p.warned = result.Warnings
	}
	return nil
}

func refused(err error) error {
	if err == nil {
		return nil
	}
	return control.Fault("InvalidOperatorConfig", fmt.Errorf("%w\nThis spec was not applied, and no operand was changed for it. "+
		"Undo the change with 'oc edit network.operator cluster', or for the address ranges and the plugin, 'oc edit network.config cluster'", err))
}

func (p *pass) gather(ctx context.Context) error {
	p.input.Plugin = traits(p.Plugin, &p.input.Spec)
	if err := p.facts.Complete(ctx, &p.input); err != nil {
		return err
	}
	p.recall()
	return nil
}

// writeDefaults sends the whole spec: upstream did so under the same manager,
// and a field left out would be deleted. migration is the administrator's alone.
func (p *pass) writeDefaults(ctx context.Context) error {
	p.Metrics.IPsec(&p.input.Spec)
	if equality.Semantic.DeepEqual(p.input.Spec, p.ours(p.operator.Spec)) && p.record.sameType(&p.input.Spec) ||
		equality.Semantic.DeepEqual(p.input.Spec, p.operator.Spec) {
		return nil
	}
	spec := p.input.Spec
	spec.Migration, spec.ManagementState = nil, cmp.Or(spec.ManagementState, operv1.Managed) // the CRD refuses an empty one
	stored := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: names.Singleton, UID: p.operator.UID}}
	if err := kube.Apply(ctx, p.env.Guest, manager, stored, kube.Fields{ResourceVersion: p.operator.ResourceVersion, Spec: spec}); err != nil {
		return control.Transient("UpdateOperatorConfig", fmt.Errorf("writing defaults to Network.operator/cluster: %w", err))
	}
	// The CRD adds defaults of its own. Rendering without them would restart pods in the next pass.
	p.operator, p.input.Spec = stored, p.ours(stored.Spec)
	return nil
}

// ours is a stored spec without what is not this pass's to change: the
// migration, and what an administrator has set for a plugin that is not in use.
func (p *pass) ours(stored operv1.NetworkSpec) operv1.NetworkSpec {
	resolved := &p.input.Spec
	stored.Migration = resolved.Migration
	if resolved.DefaultNetwork.OVNKubernetesConfig == nil {
		stored.DefaultNetwork.OVNKubernetesConfig = nil
	}
	if resolved.DefaultNetwork.OpenShiftSDNConfig == nil {
		stored.DefaultNetwork.OpenShiftSDNConfig = nil
	}
	return stored
}
