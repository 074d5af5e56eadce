package target

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Capabilities are sorted names. The implicit ones are enabled without being asked for.
type Capabilities struct{ Known, Enabled, Implicit []string }

// ChooseCapabilities enables those of the spec, those that the status has enabled, and implied.
func ChooseCapabilities(cv *configv1.ClusterVersion, enabledGates, implied []string) Capabilities {
	known := sets.New(Convert[string](configv1.KnownClusterVersionCapabilities)...)
	// Without its gate a capability is not in the CRD, and a status that lists it is refused.
	for capability, gate := range map[configv1.ClusterVersionCapability]string{
		configv1.ClusterVersionCapabilityCompatibilityRequirements: "CRDCompatibilityRequirementOperator",
		configv1.ClusterVersionCapabilityClusterAPI:                "ClusterAPIMachineManagement",
	} {
		if !slices.Contains(enabledGates, gate) {
			known.Delete(string(capability))
		}
	}
	spec := cmp.Or(cv.Spec.Capabilities, &configv1.ClusterVersionCapabilitiesSpec{})
	// What the API server has accepted is known, also if it is newer than this program.
	before, additional := Convert[string](cv.Status.Capabilities.EnabledCapabilities), Convert[string](spec.AdditionalEnabledCapabilities)
	known.Insert(before...).Insert(additional...)

	baseline := configv1.ClusterVersionCapabilitySets[cmp.Or(spec.BaselineCapabilitySet, configv1.ClusterVersionCapabilitySetCurrent)]
	asked := sets.New(Convert[string](baseline)...).Insert(additional...)
	enabled := asked.Clone().Insert(before...).Insert(implied...).Intersection(known)
	return Capabilities{Known: sets.List(known), Enabled: sets.List(enabled), Implicit: sets.List(enabled.Difference(asked))}
}

// Convert changes the type of names.
func Convert[To, From ~string](names []From) (converted []To) {
	for _, name := range names {
		converted = append(converted, To(name))
	}
	return converted
}
