package config

import (
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/internal/dialect"
)

// refuseBefore refuses a field that is set, in a release that lacks a gate's feature.
func refuseBefore(r *report, env Environment, gate configv1.FeatureGateName, field string, set bool) {
	if lack := dialect.Of(env.Release).Lacks(func(d dialect.Dialect) bool { return d.Has(gate) }); set && lack != nil {
		r.refuse(field, "%v: remove the field, or upgrade first", lack)
	}
}

// validateRelease refuses the fields that came with a later release.
func validateRelease(r *report, spec *operv1.NetworkSpec, env Environment) {
	if ovn := spec.DefaultNetwork.OVNKubernetesConfig; ovn != nil {
		refuseBefore(r, env, dialect.NoOverlayMode, fieldOVN+".transport", ovn.Transport != "")
		refuseBefore(r, env, dialect.NoOverlayMode, fieldOVN+".noOverlayConfig", ovn.NoOverlayConfig != operv1.NoOverlayConfig{})
		refuseBefore(r, env, dialect.NoOverlayMode, fieldOVN+".bgpManagedConfig", ovn.BGPManagedConfig != operv1.BGPManagedConfig{})
	}
}

func validateClusterRelease(r *report, cluster *configv1.NetworkSpec, env Environment) {
	// With no release named, a field that the network does not depend on is no reason to refuse.
	set := env.Release != "" && cluster.NetworkObservability.InstallationPolicy != ""
	refuseBefore(r, env, dialect.NetworkObservabilityInstall, "spec.networkObservability", set)
}
