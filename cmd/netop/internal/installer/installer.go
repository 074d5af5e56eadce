// Package installer holds the rules by which openshift-install refuses the network of an install-config.yaml.
// It leaves out those that the operator has too.
package installer

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/config"
)

// Config is what the rules need of an install-config, with the installer's defaults for the ranges of pods and services.
type Config struct {
	APIVersion string
	Network    configv1.NetworkSpec
	// MachineNetwork is empty for the platform's default.
	MachineNetwork []string
	MTU            uint32
	// HasOVNConfig says that there is an ovnKubernetesConfig, which may have a JoinSubnet.
	HasOVNConfig bool
	JoinSubnet   string

	ControlPlaneNodes, Machines int
	HasEdgePool                 bool

	VIPs  VIPs
	Proxy *Proxy
}

type checker struct {
	Config

	env              config.Environment
	errors, warnings []config.Problem

	machines, pods, services, join []block
}

// Check judges an install-config for a platform and its feature gates. With a plugin in env, the installer is one that knows it.
func Check(c Config, env config.Environment) (errors, warnings []config.Problem) {
	k := &checker{Config: c, env: env}
	k.checkGeneral()
	k.parseRanges()
	k.checkOverlaps()
	k.checkHostPrefixes()
	k.checkFamilies()
	k.checkMTU()
	k.checkVIPs()
	k.checkProxy()
	return k.errors, k.warnings
}

// maxProblems keeps the rules about pairs from filling the screen.
const maxProblems = 100

func (k *checker) refuse(field, format string, args ...any) {
	if len(k.errors) < maxProblems {
		k.errors = append(k.errors, config.Problem{Field: field, Message: fmt.Sprintf(format, args...)})
	}
}

func (k *checker) warn(field, format string, args ...any) {
	k.warnings = append(k.warnings, config.Problem{Field: field, Message: fmt.Sprintf(format, args...)})
}

func (k *checker) runs(plugin operv1.NetworkType) bool {
	return strings.EqualFold(k.Network.NetworkType, string(plugin))
}

func (k *checker) on(platforms ...configv1.PlatformType) bool {
	return slices.Contains(platforms, k.env.Platform)
}

func (k *checker) checkGeneral() {
	if k.APIVersion != "v1" {
		k.refuse("apiVersion", "%.80q is not an install-config's: use v1", k.APIVersion)
	}
	if k.runs("Kuryr") || k.runs(operv1.NetworkTypeOpenShiftSDN) && k.env.Plugin == nil {
		k.refuse("networking.networkType", "%s cannot be installed since OpenShift 4.15: use OVNKubernetes", k.Network.NetworkType)
	}
	if k.HasOVNConfig && !k.runs(operv1.NetworkTypeOVNKubernetes) {
		k.refuse("networking.ovnKubernetesConfig", "is only for the networkType OVNKubernetes: remove it")
	}
	if k.ControlPlaneNodes == 0 {
		k.refuse("controlPlane.replicas", "is zero: use 3, or 1 for a single node")
	}
	if k.HasEdgePool && !k.on(configv1.AWSPlatformType) {
		k.refuse("compute", "has an edge pool, which only AWS can have: remove it")
	}
}

func (k *checker) checkMTU() {
	const field, least, most, mostAtEdge = "networking.clusterNetworkMTU", 1000, 8901, 1200
	switch {
	case k.MTU == 0:
	case !k.on(configv1.AWSPlatformType):
		k.refuse(field, "is only for AWS: set the mtu in a Network.operator.openshift.io manifest instead")
	case k.Network.NetworkType != string(operv1.NetworkTypeOVNKubernetes):
		k.refuse(field, "is only for the networkType OVNKubernetes, in that letter case: remove it")
	case k.MTU < least || k.MTU > most:
		k.refuse(field, "%d is out of range on AWS: use %d to %d", k.MTU, least, most)
	case k.HasEdgePool && k.MTU > mostAtEdge:
		k.warn(field, "%d is more than most Local and Wavelength Zones carry: unless yours do, use %d at most", k.MTU, mostAtEdge)
	}
}

// block is a range and the field that it came from.
type block struct {
	netip.Prefix

	field string
}

func containing(blocks []block, address netip.Addr) (block, bool) {
	n := slices.IndexFunc(blocks, func(b block) bool { return b.Contains(address) })
	if n < 0 {
		return block{}, false
	}
	return blocks[n], true
}
