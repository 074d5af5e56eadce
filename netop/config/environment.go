package config

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
)

// Environment is what the rules need to know about the cluster.
type Environment struct {
	// Platform is the Infrastructure object's platform type. Empty means None.
	Platform configv1.PlatformType
	// Hosted is true when the control plane runs in another cluster.
	Hosted bool
	// FeatureGates are those that are on.
	FeatureGates []configv1.FeatureGateName
	// HostMTU is the MTU measured on a node. Zero means unknown; see [NeedsHostMTU].
	HostMTU int
	// DefaultMasquerade has the masquerade subnets that the cluster was installed with, joined by a comma. It is empty
	// for ovnkube's own, which a cluster from before OpenShift 4.17 has. Nil: unknown.
	DefaultMasquerade *string
	// Plugin is a network plugin whose rules apply besides OVN-Kubernetes'. Nil: every other type is a third party's.
	Plugin *PluginRules
}

const (
	gateAWSDualStack   configv1.FeatureGateName = "AWSDualStackInstall"
	gateAzureDualStack configv1.FeatureGateName = "AzureDualStackInstall"
	gateNoOverlay      configv1.FeatureGateName = "NoOverlayMode"
)

func (e Environment) gate(name configv1.FeatureGateName) bool {
	return slices.Contains(e.FeatureGates, name)
}

func (e Environment) platform() configv1.PlatformType {
	if e.Platform == "" {
		return configv1.NonePlatformType
	}
	return e.Platform
}

// platformMTU is the host MTU that is known without asking a node, which a hosted cluster may not have yet.
func (e Environment) platformMTU() int {
	switch {
	case e.Hosted && e.Platform == configv1.AWSPlatformType:
		return 9001
	case e.Hosted && e.Platform == configv1.AzurePlatformType:
		return 1500
	}
	return 0
}

// hostMTU is zero if unknown.
func (e Environment) hostMTU() int {
	if mtu := e.platformMTU(); mtu != 0 {
		return mtu
	}
	return e.HostMTU
}

// conversionPlatforms can give a running cluster a second IP family.
func conversionPlatforms() []configv1.PlatformType {
	return []configv1.PlatformType{configv1.BareMetalPlatformType, configv1.NonePlatformType, configv1.VSpherePlatformType}
}

// dualStackPlatforms can run a cluster with two IP families.
func (e Environment) dualStackPlatforms() []configv1.PlatformType {
	platforms := append(conversionPlatforms(), configv1.OpenStackPlatformType, configv1.KubevirtPlatformType)
	if e.gate(gateAWSDualStack) {
		platforms = append(platforms, configv1.AWSPlatformType)
	}
	if e.gate(gateAzureDualStack) {
		platforms = append(platforms, configv1.AzurePlatformType)
	}
	return platforms
}
