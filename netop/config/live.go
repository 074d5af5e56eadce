package config

import (
	"cmp"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"

	"example.com/internal/dialect"
	"example.com/internal/marks"
)

const (
	fieldMode = "spec.migration.mode"

	liveProcedure = "migrate live: give Network.config the annotation " + marks.LiveMigrationAnnotation + " and the new spec.networkType"
)

// MigratesLive tells whether a spec has both plugins run side by side.
func MigratesLive(spec *operv1.NetworkSpec) bool {
	return spec != nil && MigrationTarget(spec) != "" && spec.Migration.Mode == operv1.LiveNetworkMigrationMode
}

// Blocker is a setting that keeps a cluster from changing its plugin.
type Blocker struct {
	Problem

	// Reason is the label of the metric openshift_network_operator_live_migration_blocked.
	Reason string `json:"reason"`
	// LiveOnly says that an offline migration is still possible.
	LiveOnly bool `json:"liveOnly"`
}

// Blockers returns what stands in the way of a migration between OpenShiftSDN and OVN-Kubernetes, from the plugin that a
// merged spec names to the other. env needs the rules of OpenShiftSDN.
func Blockers(spec *operv1.NetworkSpec, env Environment) (found []Blocker) {
	liveOnly := func(reason, field, message string) {
		found = append(found, Blocker{Problem{field, message}, reason, true})
	}
	const unsupported = "UnsupportedCNI"
	release := dialect.Of(env.Release)
	if !release.OVN.DefaultMasquerade {
		env.DefaultMasquerade = new("")
	}
	spec = canonical(spec, env)
	if !env.migrates(operv1.NetworkTypeOpenShiftSDN) || !env.migrates(spec.DefaultNetwork.Type) || !env.migrates(cmp.Or(MigrationTarget(spec), spec.DefaultNetwork.Type)) {
		liveOnly(unsupported, fieldMode, "a live migration is between OpenShiftSDN and OVNKubernetes only")
		return found
	}
	if env.Hosted {
		liveOnly("UnsupportedHyperShiftCluster", fieldMode, "a hosted cluster cannot be migrated live, since its nodes are in no machine config pool")
	}
	if !release.OpenShiftSDN {
		liveOnly(unsupported, fieldMode, "the operands of OpenShift "+release.Name+" cannot run beside OpenShiftSDN, so "+offlineProcedure)
	}
	other := switched(spec, env.otherPlugin(spec), env)
	for _, side := range []*operv1.NetworkSpec{spec, other} {
		sdn, ovn := side.DefaultNetwork.OpenShiftSDNConfig, side.DefaultNetwork.OVNKubernetesConfig
		if side.DefaultNetwork.Type == operv1.NetworkTypeOpenShiftSDN {
			if sdn != nil && sdn.Mode == operv1.SDNModeMultitenant {
				liveOnly("UnsupportedSDNNetworkIsolationMode", "spec.defaultNetwork.openshiftSDNConfig.mode",
					"the tunnels between the two plugins cannot carry the isolation of Multitenant mode, so "+offlineProcedure)
			}
			continue
		}
		if ovn.HybridOverlayConfig != nil {
			liveOnly(unsupported, fieldHybrid, "a live migration needs the hybrid overlay for itself: remove this field until that has ended")
		}
		if ovn.IPsecConfig != nil && cmp.Or(ovn.IPsecConfig.Mode, operv1.IPsecModeFull) == operv1.IPsecModeFull {
			liveOnly(unsupported, fieldOVN+".ipsecConfig.mode", "traffic to and from OpenShiftSDN's nodes would not be encrypted: set it to Disabled until the migration has ended")
		}
	}
	for _, problem := range refusalsOf(other, spec, env) {
		reason := unsupported
		if strings.Contains(problem.Message, " overlaps ") {
			reason = "NetworkOverlap"
		}
		found = append(found, Blocker{Problem: problem, Reason: reason})
	}
	return found
}

// otherPlugin is the one of the two that migrate which a spec does not name.
func (e Environment) otherPlugin(spec *operv1.NetworkSpec) operv1.NetworkType {
	if spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes {
		return e.Plugin.Type
	}
	return operv1.NetworkTypeOVNKubernetes
}

// besides returns the rules of the plugin that runs beside the spec's own, and none outside a live migration.
func (e Environment) besides(spec *operv1.NetworkSpec) PluginRules {
	if !MigratesLive(spec) || !e.migrates(spec.DefaultNetwork.Type) {
		return PluginRules{}
	}
	return e.rulesOf(&operv1.NetworkSpec{DefaultNetwork: operv1.DefaultNetworkDefinition{Type: e.otherPlugin(spec)}})
}

// fillSecondMTU gives the other plugin of a live migration packets of the same size on the wire.
// The probe's result may be older than an MTU migration.
func fillSecondMTU(spec, previous *operv1.NetworkSpec, env Environment) {
	second := env.besides(spec)
	if second.MTU == nil || env.rulesOf(spec).MTU == nil || *second.MTU.In(spec) != nil {
		return
	}
	if MigratesLive(previous) && env.migrates(previous.DefaultNetwork.Type) {
		*second.MTU.In(spec) = *second.MTU.In(previous)
	} else if mtu := int64(mtuOf(spec, env)) + overhead(spec, env) - overhead(switched(spec, second.Type, env), env); mtuOf(spec, env) != 0 {
		*second.MTU.In(spec) = new(uint32(min(max(mtu, minMTU(spec)), maxMTU))) //nolint:gosec // in range
	}
}

// RoutableMTU returns the MTU migration of a live migration's second step, for the spec that was applied in its first.
// Pods then send nothing that either plugin could not carry, and no node's link changes.
func RoutableMTU(applied *operv1.NetworkSpec, env Environment) *operv1.MTUMigration {
	spec := canonical(applied, env)
	fillDefaults(&report{}, spec, nil, env)
	from := mtuOf(spec, env)
	return &operv1.MTUMigration{
		Network: &operv1.MTUMigrationValues{From: &from, To: new(min(from, mtuOf(switched(spec, env.otherPlugin(spec), env), env)))},
		Machine: &operv1.MTUMigrationValues{To: new(from + uint32(overhead(spec, env)))}, //nolint:gosec // made from a uint32
	}
}

// checkLiveChange takes the place of [checkChange] if either spec migrates live. Both plugins carry traffic, so neither may be adjusted.
func checkLiveChange(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	checkMigrationChange(r, spec, previous, env)
	switch begins, ends := !MigratesLive(previous), !MigratesLive(spec); {
	case begins && (MigrationTarget(previous) != "" || mtuMigration(previous) != nil || mtuMigration(spec) != nil):
		r.refuse(fieldMode, "a live migration cannot begin during another migration: finish that first")
	case ends && (mtuMigration(previous) != nil || mtuMigration(spec) != nil || MigrationTarget(spec) != ""):
		r.refuse(fieldMode, "a live migration is under way, which the operator ends by itself: set spec.migration back to %s", asJSON(previous.Migration))
	}
	runs := func(spec *operv1.NetworkSpec, plugin operv1.NetworkType) bool {
		return spec.DefaultNetwork.Type == plugin || env.besides(spec).Type == plugin
	}
	for _, plugin := range env.ownPlugins() {
		if !runs(spec, plugin) || !runs(previous, plugin) {
			continue
		}
		now, before := switched(spec, plugin, env), switched(previous, plugin, env)
		rules := env.rulesOf(now)
		if rules.CheckChange != nil {
			r.add(&r.errors, rules.CheckChange(now, before)...)
		}
		// In the second step the record has the routable MTU in place of the default network's own.
		lowered := mtuMigration(previous) != nil && previous.DefaultNetwork.Type == plugin
		if rules.MTU != nil && !lowered && mtuOf(before, env) != 0 && mtuOf(now, env) != mtuOf(before, env) {
			r.refuse(rules.MTU.Field, "cannot change during a live migration: set it back to %d", mtuOf(before, env))
		}
	}
	unchanged := func(field string, same bool, before any) {
		if !same {
			r.refuse(field, "cannot change during a live migration: set it back to %s", asJSON(before))
		}
	}
	unchanged(fieldPods, slices.EqualFunc(spec.ClusterNetwork, previous.ClusterNetwork, samePodRange), previous.ClusterNetwork)
	unchanged(fieldServices, slices.EqualFunc(spec.ServiceNetwork, previous.ServiceNetwork, sameCIDR), previous.ServiceNetwork)
	unchanged("spec.disableMultiNetwork", *spec.DisableMultiNetwork == *previous.DisableMultiNetwork, previous.DisableMultiNetwork)
	if spec.DefaultNetwork.Type == previous.DefaultNetwork.Type {
		refuseNewExits(r, spec, previous, env)
	}
}
