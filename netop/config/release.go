package config

import (
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/internal/dialect"
)

// refuseBefore refuses a field that is set, in a release that lacks a gate's feature.
func refuseBefore(r *report, env Environment, gate configv1.FeatureGateName, field string, set bool) {
	refuseWithout(r, env, func(d dialect.Dialect) bool { return d.Has(gate) }, field, set)
}

// refuseWithout is the same for any capability.
func refuseWithout(r *report, env Environment, has func(dialect.Dialect) bool, field string, set bool) {
	if lack := dialect.Of(env.Release).Lacks(has); set && lack != nil {
		r.refuse(field, "%v: remove the field, or upgrade first", lack)
	}
}

// validateRelease refuses the fields that came with a later release.
func validateRelease(r *report, spec *operv1.NetworkSpec, env Environment) {
	refuseWithout(r, env, func(d dialect.Dialect) bool { return d.FRR.Offered }, "spec.additionalRoutingCapabilities", spec.AdditionalRoutingCapabilities != nil)
	if ovn := spec.DefaultNetwork.OVNKubernetesConfig; ovn != nil {
		advertises := ovn.RouteAdvertisements == operv1.RouteAdvertisementsEnabled
		refuseWithout(r, env, func(d dialect.Dialect) bool { return d.OVN.RouteAdvertisements }, fieldOVN+".routeAdvertisements", advertises)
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
