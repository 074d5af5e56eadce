package config

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
)

// Input is a configuration and the cluster it is meant for.
type Input struct {
	// Spec is that of the Network.operator.openshift.io object.
	Spec *operv1.NetworkSpec
	// Cluster is the spec of the Network.config.openshift.io object. Nil: nothing is merged.
	Cluster *configv1.NetworkSpec
	// Previous is the spec last applied, or the one that it was applied from. Nil: the cluster is being installed.
	Previous    *operv1.NetworkSpec
	Environment Environment
}

// Result is what [Resolve] made of a configuration.
type Result struct {
	// Spec is merged and defaulted, and shares no memory with the input. It is nil if the configuration was refused.
	Spec *operv1.NetworkSpec
	// Warnings are settings that are doubtful but accepted, because a running cluster may have them.
	Warnings []Problem
	// HostMTU is the nodes' MTU that the spec was judged with, or zero.
	HostMTU int
}

// Resolve merges, validates and defaults a configuration, and checks that it is a safe change from the previous one.
// Only a valid configuration is checked for safety. Warnings are returned along with an error too.
func Resolve(in Input) (Result, error) {
	var r report
	env := in.Environment
	if in.Cluster != nil {
		validateCluster(&r, in.Cluster, env)
	}
	spec := canonical(Merge(in.Spec, in.Cluster), env)
	validate(&r, spec, env)

	previous := Applied(in.Previous, env)
	if previous != nil {
		fillDefaults(&report{}, previous, nil, env) // it is running, so its faults do not count
	}
	fillDefaults(&r, spec, previous, env)
	if env.rulesOf(spec).MTU != nil {
		validateDefaultedMTU(&r, spec, previous, env)
	}

	err := r.err(Invalid)
	if err == nil && previous != nil {
		checkChange(&r, spec, previous, env)
		err = r.err(Unsafe)
	}
	if err != nil {
		spec = nil
	}
	return Result{Spec: spec, Warnings: r.warnings, HostMTU: env.hostMTU()}, err
}

// Applied returns a copy of spec as a cluster runs and records it: in an MTU migration, the plugin's MTU is the
// target already. It returns nil for nil.
func Applied(spec *operv1.NetworkSpec, env Environment) *operv1.NetworkSpec {
	if spec == nil {
		return nil
	}
	spec = canonical(spec, env)
	if mtu, migration := env.rulesOf(spec).MTU, mtuMigration(spec); mtu != nil && migration != nil && migration.to != nil {
		*mtu.In(spec) = new(*migration.to)
	}
	return spec
}

// ValidateCluster checks the spec of the Network.config.openshift.io object: that it names a plugin, that its address
// ranges are sound, and that the platform supports its IP families.
func ValidateCluster(spec *configv1.NetworkSpec, env Environment) error {
	var r report
	validateCluster(&r, cmp.Or(spec, &configv1.NetworkSpec{}), env)
	return r.err(Invalid)
}

func validateCluster(r *report, cluster *configv1.NetworkSpec, env Environment) {
	if cluster.NetworkType == "" {
		r.refuse("spec.networkType", "is required: name the network plugin, such as OVNKubernetes")
	}
	validateClusterRelease(r, cluster, env)
	pools := validatePools(r, canonical(Merge(nil, cluster), env), env)
	if supported := env.dualStackPlatforms(); pools.dualStack() && !slices.Contains(supported, env.platform()) {
		r.refuse(fieldServices, "platform %.80q does not support dual stack, which needs %s: keep the ranges of one IP family",
			env.platform(), oneOf(supported))
	}
}

// Merge returns a copy of spec with the cluster's pod ranges, service ranges and plugin in place of its own, and
// Managed for an empty management state. With a nil cluster it returns a plain copy. It validates nothing.
func Merge(spec *operv1.NetworkSpec, cluster *configv1.NetworkSpec) *operv1.NetworkSpec {
	merged := clone(spec)
	if cluster == nil {
		return merged
	}
	merged.ClusterNetwork = make([]operv1.ClusterNetworkEntry, len(cluster.ClusterNetwork))
	for i, entry := range cluster.ClusterNetwork {
		merged.ClusterNetwork[i] = operv1.ClusterNetworkEntry(entry)
	}
	merged.ServiceNetwork = append([]string{}, cluster.ServiceNetwork...)
	merged.DefaultNetwork.Type = operv1.NetworkType(cluster.NetworkType)
	merged.ManagementState = cmp.Or(merged.ManagementState, operv1.Managed)
	return merged
}

// Validate checks all that depends on neither the host MTU nor the previous spec, so that a bad configuration can be
// refused before a node is probed. [Resolve] repeats these checks.
func Validate(spec *operv1.NetworkSpec, env Environment) error {
	var r report
	validate(&r, canonical(spec, env), env)
	return r.err(Invalid)
}

func validate(r *report, spec *operv1.NetworkSpec, env Environment) {
	validatePools(r, spec, env)
	validatePlugin(r, spec, env)
	validateKubeProxy(r, spec, env)
	validateAdditionalNetworks(r, spec)
	validateMigration(r, spec, env)
	validateRelease(r, spec, env)
}

// NeedsHostMTU reports whether this merged spec needs [Environment.HostMTU]: to derive the pod MTU, to check the first
// one of a network with no overlay, or for its plugin. It is false on hosted AWS and Azure, whose MTUs are known.
func NeedsHostMTU(spec, previous *operv1.NetworkSpec, env Environment) bool {
	spec = canonical(spec, env)
	rules := env.rulesOf(spec)
	// A hosted cluster that states its MTU must not have to wait for its first node.
	forSpec := rules.MTU != nil && appliedMTU(spec, Applied(previous, env), env) == 0 && (mtuOf(spec, env) == 0 || overhead(spec, env) == 0 && !env.Hosted)
	return env.platformMTU() == 0 && (forSpec || rules.NeedsHostMTU)
}
