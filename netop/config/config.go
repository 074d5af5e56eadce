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
	// Previous is the spec last applied. Nil: the cluster is being installed.
	Previous    *operv1.NetworkSpec
	Environment Environment
}

// Result is what [Resolve] made of a configuration.
type Result struct {
	// Spec is merged and defaulted, and shares no memory with the input. It is nil if the configuration was refused.
	Spec *operv1.NetworkSpec
	// Warnings are settings that are doubtful but accepted, because a running cluster may have them.
	Warnings []Problem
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

	var previous *operv1.NetworkSpec
	if in.Previous != nil {
		previous = canonical(in.Previous, env)
		fillDefaults(&report{}, previous, nil, env) // it is running, so its faults do not count
	}
	fillDefaults(&r, spec, previous, env)
	env.rulesOf(spec).validateDefaulted(&r, spec, previous, env)

	err := r.err(Invalid)
	if err == nil && previous != nil {
		checkChange(&r, spec, previous, env)
		err = r.err(Unsafe)
	}
	if err != nil {
		return Result{Warnings: r.warnings}, err
	}
	return Result{Spec: spec, Warnings: r.warnings}, nil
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
	pools := validatePools(r, spec, env)
	env.rulesOf(spec).validate(r, spec, pools, env)
	validateKubeProxy(r, spec, env)
	validateAdditionalNetworks(r, spec)
	validateMigration(r, spec, env)
}

// NeedsHostMTU reports whether [Resolve] needs [Environment.HostMTU] for this merged spec: to derive the pod MTU, or
// to check the first one of a network with no overlay. It is false on hosted AWS and Azure, whose MTUs are known.
func NeedsHostMTU(spec, previous *operv1.NetworkSpec, env Environment) bool {
	if env.platformMTU() != 0 {
		return false
	}
	if previous != nil {
		previous = canonical(previous, env)
	}
	spec = canonical(spec, env)
	return env.rulesOf(spec).needsHostMTU(spec, previous, env)
}
