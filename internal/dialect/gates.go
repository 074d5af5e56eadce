package dialect

import (
	"maps"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
)

// The feature gates that some release's network follows.
const (
	AdminNetworkPolicy          configv1.FeatureGateName = "AdminNetworkPolicy"
	AWSDualStackInstall         configv1.FeatureGateName = "AWSDualStackInstall"
	AzureDualStackInstall       configv1.FeatureGateName = "AzureDualStackInstall"
	ConfigurablePKI             configv1.FeatureGateName = "ConfigurablePKI"
	DNSNameResolver             configv1.FeatureGateName = "DNSNameResolver"
	EVPN                        configv1.FeatureGateName = "EVPN"
	GCPDualStackInstall         configv1.FeatureGateName = "GCPDualStackInstall"
	NetworkConnect              configv1.FeatureGateName = "NetworkConnect"
	NetworkObservabilityInstall configv1.FeatureGateName = "NetworkObservabilityInstall"
	NetworkSegmentation         configv1.FeatureGateName = "NetworkSegmentation"
	NoOverlayMode               configv1.FeatureGateName = "NoOverlayMode"
	OVNObservability            configv1.FeatureGateName = "OVNObservability"
	PersistentIPs               configv1.FeatureGateName = "PersistentIPsForVirtualization"
	PreconfiguredUDNAddresses   configv1.FeatureGateName = "PreconfiguredUDNAddresses"
	ShortCertRotation           configv1.FeatureGateName = "ShortCertRotation"
)

// stage is how far a gated feature has come in a release.
type stage int

const (
	absent stage = iota
	optional
	byDefault
	always
)

type stages = map[configv1.FeatureGateName]stage

// Has tells whether the release has a gate's feature, on or off.
func (d Dialect) Has(gate configv1.FeatureGateName) bool { return d.gates[gate] != absent }

// Gates returns those that are on, sorted, in a cluster that turns some on and some off. A feature that
// the release lacks is off whatever the cluster says, and one that it no longer gates is on. A gate that
// no row knows is as the cluster has it.
func (d Dialect) Gates(enabled, disabled []configv1.FeatureGateName) []configv1.FeatureGateName {
	rows := table()
	newest := rows[len(rows)-1] // no row drops a gate
	on := slices.DeleteFunc(slices.Clone(enabled), func(gate configv1.FeatureGateName) bool { return newest.Has(gate) && !d.Has(gate) })
	for gate, stage := range d.gates {
		if stage == always || stage == byDefault && !slices.Contains(disabled, gate) {
			on = append(on, gate)
		}
	}
	slices.Sort(on)
	return slices.Compact(on)
}

// TurnedOff returns the gates that the release has on by default, and that are not among on.
func (d Dialect) TurnedOff(on []configv1.FeatureGateName) (off []configv1.FeatureGateName) {
	for _, gate := range slices.Sorted(maps.Keys(d.gates)) {
		if d.gates[gate] == byDefault && !slices.Contains(on, gate) {
			off = append(off, gate)
		}
	}
	return off
}
