package config

import (
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"example.com/internal/dialect"
)

const (
	fieldType   = "spec.defaultNetwork.type"
	fieldTarget = "spec.migration.networkType"

	offlineProcedure = "migrate offline: set " + fieldTarget + " in Network.operator and wait for the machine config pools, " +
		"then change spec.networkType in Network.config and reboot the nodes, then remove spec.migration"
)

// MigrationTarget is empty unless the spec is part of a plugin migration.
func MigrationTarget(spec *operv1.NetworkSpec) operv1.NetworkType {
	return operv1.NetworkType(ptr.Deref(spec.Migration, operv1.NetworkMigration{}).NetworkType)
}

func (e Environment) migrates(plugin operv1.NetworkType) bool {
	return e.Plugin != nil && e.Plugin.Migrates && slices.Contains(e.ownPlugins(), plugin)
}

func validateMigration(r *report, spec *operv1.NetworkSpec, env Environment) {
	migration, target := spec.Migration, MigrationTarget(spec)
	if migration == nil {
		return
	}
	if !env.migrates(spec.DefaultNetwork.Type) {
		if target != "" {
			r.refuse(fieldTarget, "migrating to another network plugin is not supported: remove this field")
		}
		if migration.Features != nil {
			r.refuse("spec.migration.features", "migrating features between network plugins is not supported: remove this field")
		}
		return
	}
	switch {
	case target == "":
	case !env.migrates(target):
		r.refuse(fieldTarget, "%.80q is no plugin to migrate to: use %s", target, oneOf(env.ownPlugins()))
	case target == operv1.NetworkTypeOpenShiftSDN && target != spec.DefaultNetwork.Type && !dialect.Of(env.Release).OpenShiftSDN:
		refuseReturnToSDN(r, fieldTarget, env)
	case MigratesLive(spec):
		for _, blocker := range Blockers(spec, env) {
			r.add(&r.errors, blocker.Problem)
		}
	case migration.MTU != nil:
		r.refuse(fieldMTUMigration, "cannot be set together with %s: finish one migration before the other", fieldTarget)
	case target != spec.DefaultNetwork.Type:
		foresee(r, spec, target, env)
	}
}

func refuseReturnToSDN(r *report, field string, env Environment) {
	r.refuse(field, "OpenShift %s cannot take nodes back to OpenShiftSDN, which ended with 4.16: "+
		"stay with OVNKubernetes in spec.networkType of Network.config, and remove spec.migration", dialect.Of(env.Release).Name)
}

// switched returns a canonical spec as it would be with another plugin, outside any migration.
func switched(spec *operv1.NetworkSpec, plugin operv1.NetworkType, env Environment) *operv1.NetworkSpec {
	spec = clone(spec)
	spec.DefaultNetwork.Type, spec.Migration = plugin, nil
	return canonical(spec, env)
}

// refusalsOf returns why a cluster that runs spec could not have the switched one.
func refusalsOf(switched, spec *operv1.NetworkSpec, env Environment) []Problem {
	var later report
	validate(&later, switched, env)
	refuseNewExits(&later, switched, spec, env)
	return later.errors
}

// foresee warns, while there is time to put it right, of what the target will refuse.
func foresee(r *report, spec *operv1.NetworkSpec, target operv1.NetworkType, env Environment) {
	for _, problem := range refusalsOf(switched(spec, target, env), spec, env) {
		r.warn(problem.Field, "before the plugin can be changed to %s: %s", target, problem.Message)
	}
}

// dropOtherPluginsConfig keeps a plugin that was left from bringing back stale settings, such as its MTU.
func dropOtherPluginsConfig(spec *operv1.NetworkSpec, env Environment) {
	switch network := &spec.DefaultNetwork; {
	case !env.migrates(network.Type), MigratesLive(spec):
	case network.Type == operv1.NetworkTypeOVNKubernetes:
		network.OpenShiftSDNConfig = nil
	default:
		network.OVNKubernetesConfig = nil
	}
}

func checkMigrationChange(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	now, before := spec.DefaultNetwork.Type, previous.DefaultNetwork.Type
	target, begun := MigrationTarget(spec), MigrationTarget(previous)
	if target != "" && begun != "" && target != begun {
		r.refuse(fieldTarget, "cannot change during a migration: set it back to %.80q, or remove spec.migration first", begun)
	}
	switch {
	case now == before:
	case !env.migrates(now) || !env.migrates(before):
		r.refuse(fieldType, "the network plugin of a running cluster cannot change: set it back to %.80q", before)
	case now == operv1.NetworkTypeOpenShiftSDN && !dialect.Of(env.Release).OpenShiftSDN:
		refuseReturnToSDN(r, fieldType, env)
	case begun != now:
		procedures := offlineProcedure
		if dialect.Of(env.Release).OpenShiftSDN {
			procedures = liveProcedure + "; or " + procedures
		}
		r.refuse(fieldType, "the network plugin changes only in a migration that has begun: set it back to %q, and %s", before, procedures)
	case target == "":
		r.refuse(fieldTarget, "must stay until the plugin has changed, or nothing would be converted: set it back to %q", begun)
	}
}
