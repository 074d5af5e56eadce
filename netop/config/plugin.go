package config

import (
	operv1 "github.com/openshift/api/operator/v1"
)

// PluginRules are the rules of a default network that is not built in. The general rules hold for it too: its pod ranges
// cannot change, and the kube-proxy settings must be sound. The functions must be pure, and any may be nil.
type PluginRules struct {
	// Type is its name in the spec, in the proper letter case. Required.
	Type operv1.NetworkType
	// Default completes a spec of this type in place. It comes first, so the spec may be invalid.
	Default func(spec *operv1.NetworkSpec)
	// Validate returns what is wrong with a spec.
	Validate func(spec *operv1.NetworkSpec) []Problem
	// CheckChange returns why a cluster that runs previous cannot be changed to the valid spec. Both are of this type.
	CheckChange func(spec, previous *operv1.NetworkSpec) []Problem
	// MTU is nil unless the spec holds the pods' MTU. That is then derived, checked and migrated like OVN-Kubernetes'.
	MTU *PluginMTU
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

// embedded is the rules of an embedder's plugin.
type embedded struct {
	thirdParty
	*PluginRules
}

func (p embedded) needsHostMTU(spec, previous *operv1.NetworkSpec, env Environment) bool {
	return p.MTU != nil && ovn{}.needsHostMTU(spec, previous, env)
}

func (p embedded) validate(r *report, spec *operv1.NetworkSpec, _ pools, _ Environment) {
	if p.Validate != nil {
		r.refuseAll(p.Validate(spec))
	}
	if p.MTU != nil && *p.MTU.In(spec) != nil {
		validateMTU(r.refuse, p.MTU.Field, **p.MTU.In(spec), spec)
	}
}

func (p embedded) fillDefaults(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	if p.MTU != nil && *p.MTU.In(spec) == nil {
		*p.MTU.In(spec) = defaultMTU(r, spec, previous, env)
	}
}

func (p embedded) validateDefaulted(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	if p.MTU != nil {
		ovn{}.validateDefaulted(r, spec, previous, env)
	}
}

func (p embedded) checkChange(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	if p.CheckChange != nil {
		r.refuseAll(p.CheckChange(spec, previous))
	}
	if p.MTU != nil {
		checkMTUChange(r, spec, previous, env)
	}
}

func (r *report) refuseAll(problems []Problem) {
	for _, problem := range problems {
		r.add(&r.errors, problem)
	}
}
