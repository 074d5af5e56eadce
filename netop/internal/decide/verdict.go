package decide

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"example.com/netop/config"
	"example.com/netop/render"
)

// AssumedHostMTU is Ethernet's. Only a proposal is ever judged with it.
const AssumedHostMTU = 1500

// ErrNoHostMTU is for a valid spec that cannot be completed before the nodes are probed.
var ErrNoHostMTU = errors.New("the nodes' MTU has not been probed yet")

// Verdict is an accepted spec, merged and defaulted. After a refusal it has only the warnings.
type Verdict struct {
	config.Result

	// AssumedMTU says that the host MTU is [AssumedHostMTU] for want of a measured one.
	AssumedMTU bool
}

// Judge works out the spec, and whether the cluster can be changed to it. The error is a [*config.Error] or [ErrNoHostMTU].
func (s Snapshot) Judge() (verdict Verdict, err error) {
	if s.Migration != nil && s.Migration.Unasked {
		return Verdict{}, refuseUnasked()
	}
	in := s.configuration()
	if merged := config.Merge(in.Spec, in.Cluster); s.HostMTU == 0 && config.NeedsHostMTU(merged, in.Previous, in.Environment) {
		if s.Proposal == nil {
			return Verdict{}, cmp.Or(config.Validate(merged, in.Environment), ErrNoHostMTU)
		}
		in.Environment.HostMTU, verdict.AssumedMTU = AssumedHostMTU, true
	}
	verdict.Result, err = config.Resolve(in)
	if s.Proposal != nil {
		verdict.Warnings = append(ignored(in, &s.Operator.Spec), verdict.Warnings...)
	}
	if err != nil {
		return verdict, err
	}
	// The new plugin would let through what the users' rules deny.
	if len(s.Inconvertible) > 0 {
		refusal := &config.Error{Verdict: config.Unsafe}
		for _, object := range s.Inconvertible {
			refusal.Problems = append(refusal.Problems, config.Problem{Field: "spec.defaultNetwork.type", Message: "cannot change while this is not convertible: " + object.String()})
		}
		verdict.Spec = nil
		return verdict, refusal
	}
	if s.Defaults != nil {
		s.Defaults(verdict.Spec)
	}
	return verdict, nil
}

// NeedsHostMTU tells whether the verdict depends on the probe's result.
func (s Snapshot) NeedsHostMTU() bool {
	in := s.configuration()
	return config.NeedsHostMTU(config.Merge(in.Spec, in.Cluster), in.Previous, in.Environment)
}

// Environment is what the rules take from an input. The host MTU is not part of it.
func (o Options) Environment(in *render.Input) config.Environment {
	env := config.Environment{Release: in.Release.Version, Platform: in.Cluster.Platform.Type, Hosted: in.Hosted != nil, FeatureGates: in.Cluster.FeatureGates}
	if o.Plugin != nil {
		env.Plugin = &o.Plugin.Rules
	}
	return env
}

func (s Snapshot) configuration() config.Input {
	proposal := ptr.Deref(s.Proposal, Proposal{})
	in := config.Input{Spec: cmp.Or(proposal.Operator, &s.Operator.Spec), Cluster: proposal.Cluster, Previous: s.Record.Spec, Environment: s.Environment(&s.Input)}
	in.Environment.HostMTU, in.Environment.DefaultMasquerade = s.HostMTU, s.Record.Notes.DefaultMasquerade
	// An invalid Network.config that is stored already is the cluster config controller's to report.
	if in.Cluster == nil && s.Cluster != nil && config.ValidateCluster(&s.Cluster.Spec, in.Environment) == nil {
		in.Cluster = &s.Cluster.Spec
	}
	return s.steered(in)
}

// ignored warns of what a proposal asks for and the operator would not act on.
// What it leaves as it is in the live spec is no attempt at a change.
func ignored(in config.Input, live *operv1.NetworkSpec) (warnings []config.Problem) {
	asked, merged := in.Spec, config.Merge(in.Spec, in.Cluster)
	if asked.ManagementState == operv1.Unmanaged {
		warnings = append(warnings, config.Problem{Field: "spec.managementState", Message: "the operator applies nothing while this is Unmanaged: set it to Managed"})
	}
	replaced := func(field string, set bool, same func(*operv1.NetworkSpec) bool) {
		if set && !same(merged) && !same(live) {
			warnings = append(warnings, config.Problem{Field: field, Message: "the operator's Network differs from Network.config.openshift.io, and would be put back: make the change there"})
		}
	}
	replaced("spec.clusterNetwork", len(asked.ClusterNetwork) > 0, func(other *operv1.NetworkSpec) bool { return slices.Equal(asked.ClusterNetwork, other.ClusterNetwork) })
	replaced("spec.serviceNetwork", len(asked.ServiceNetwork) > 0, func(other *operv1.NetworkSpec) bool { return slices.Equal(asked.ServiceNetwork, other.ServiceNetwork) })
	replaced("spec.defaultNetwork.type", asked.DefaultNetwork.Type != "", func(other *operv1.NetworkSpec) bool {
		return strings.EqualFold(string(asked.DefaultNetwork.Type), string(other.DefaultNetwork.Type))
	})
	return warnings
}

// LacksDefaults tells whether Network.operator must be written to hold an accepted spec.
// What an administrator has set for a plugin that is not in use stays until the plugin changes.
func (s Snapshot) LacksDefaults(accepted *operv1.NetworkSpec) bool {
	stored := s.Operator.Spec
	if s.Record.Spec != nil && !s.Record.ChangesPlugin(accepted) && (!config.MigratesLive(s.Record.Spec) || config.MigratesLive(accepted)) {
		stored.Migration = accepted.Migration
		if accepted.DefaultNetwork.OVNKubernetesConfig == nil {
			stored.DefaultNetwork.OVNKubernetesConfig = nil
		}
		if accepted.DefaultNetwork.OpenShiftSDNConfig == nil {
			stored.DefaultNetwork.OpenShiftSDNConfig = nil
		}
	}
	return !equality.Semantic.DeepEqual(*accepted, stored)
}
