package config

import (
	operv1 "github.com/openshift/api/operator/v1"
)

// PluginRules are the rules of one default network. The general rules hold for it too: its service ranges cannot
// change, and the kube-proxy settings must be sound. The functions must be pure, and any may be nil.
type PluginRules struct {
	// Type is its name in the spec, in the proper letter case. Required.
	Type operv1.NetworkType
	// Default completes a spec of this type in place. It comes first, so the spec may be invalid.
	Default func(spec *operv1.NetworkSpec)
	// Validate returns what is wrong with a spec.
	Validate func(spec *operv1.NetworkSpec) []Problem
	// Review is Validate for what depends on the cluster, or is only doubtful.
	Review func(spec *operv1.NetworkSpec, env Environment) (problems, warnings []Problem)
	// CheckChange returns why a cluster that runs previous cannot be changed to the valid spec. Both are of this type.
	CheckChange func(spec, previous *operv1.NetworkSpec) []Problem
	// MTU is nil unless the spec holds the pods' MTU. That is then derived from the host MTU, checked and migrated.
	MTU *PluginMTU
	// NeedsHostMTU has the nodes probed before anything is rendered, whatever the spec holds.
	NeedsHostMTU bool
	// NodeSubnets requires a hostPrefix of each pod range, and lets the ranges be widened. Otherwise they cannot change.
	NodeSubnets bool
	// ProvidesServices says that kube-proxy is not needed.
	ProvidesServices bool
	// Migrates allows spec.migration.networkType, between this plugin and OVN-Kubernetes.
	Migrates bool
}

// PluginMTU says where a spec holds a plugin's MTU.
type PluginMTU struct {
	// Field is the path, for messages.
	Field string
	// In returns the address of that field, in a spec that [PluginRules.Default] has completed.
	In func(spec *operv1.NetworkSpec) **uint32
	// Overhead is what a pod's packet grows by on its way to another node.
	Overhead uint32
	// OverheadOf takes the place of Overhead where that depends on the spec.
	OverheadOf func(spec *operv1.NetworkSpec, env Environment) uint32
}

func (e Environment) runsPlugin(spec *operv1.NetworkSpec) bool {
	return e.Plugin != nil && spec.DefaultNetwork.Type == e.Plugin.Type
}

// ownPlugins are those that are not a third party's.
func (e Environment) ownPlugins() []operv1.NetworkType {
	if e.Plugin == nil {
		return []operv1.NetworkType{operv1.NetworkTypeOVNKubernetes}
	}
	return []operv1.NetworkType{operv1.NetworkTypeOVNKubernetes, e.Plugin.Type}
}

// rulesOf returns no rules for a third party's plugin, which someone else installs and configures.
func (e Environment) rulesOf(spec *operv1.NetworkSpec) PluginRules {
	switch {
	case spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes:
		return OVNKubernetes()
	case e.runsPlugin(spec):
		return *e.Plugin
	}
	return PluginRules{}
}

func validatePlugin(r *report, spec *operv1.NetworkSpec, env Environment) {
	rules := env.rulesOf(spec)
	if rules.Validate != nil {
		r.add(&r.errors, rules.Validate(spec)...)
	}
	if rules.Review != nil {
		problems, warnings := rules.Review(spec, env)
		r.add(&r.errors, problems...)
		r.add(&r.warnings, warnings...)
	}
	if rules.MTU != nil && *rules.MTU.In(spec) != nil {
		validateMTU(r.refuse, rules.MTU.Field, **rules.MTU.In(spec), spec)
	}
}
