package ovn

import (
	"errors"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"example.com/internal/dialect"
	"example.com/netop/config"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/operand/crd"
	"example.com/netop/internal/rollout"
	"example.com/netop/render"
)

// network is the input, with what several objects derive from it.
type network struct {
	*render.Input
	has        dialect.OVN
	ovn        *operv1.OVNKubernetesConfig
	gateway    operv1.GatewayConfig
	masquerade rollout.Masquerade
	order      rollout.Order
	ipsec      rollout.IPsec
	// nodeConfig and controlPlaneConfig are the same file unless hosted.
	nodeConfig, controlPlaneConfig configFile
}

// Render adds OVN-Kubernetes, if it is the default network or part of a live migration, and only its APIs on the other side of an offline one.
func Render(in *render.Input, out *render.Builder) error {
	if in.Spec.DefaultNetwork.Type != operv1.NetworkTypeOVNKubernetes && !config.MigratesLive(&in.Spec) {
		if config.MigrationTarget(&in.Spec) != "" {
			return crd.OVN(in, out)
		}
		return nil
	}
	n, err := newNetwork(in)
	if err != nil {
		return err
	}
	out.Add(n.namespaces()...)
	if err := crd.OVN(in, out); err != nil {
		return err
	}
	out.Add(n.nodeRBAC()...)
	out.Add(n.liveRBAC()...)
	out.Add(n.controlPlaneRBAC()...)
	out.Add(n.userRoles()...)
	out.Add(n.admissionPolicies()...)
	out.Add(n.certificates()...)
	out.Add(build.ConsoleFeatures(), n.scriptLibrary(), n.nodeConfig.configMap(names.OVNNamespace))
	out.Add(n.controlPlaneObjects()...)
	out.Add(n.nodeObjects()...)
	out.Add(n.ipsecObjects()...)
	out.Add(n.monitoring()...)

	if n.order.Step != "" {
		out.Step(n.order.Step, n.order.Awaited())
	}
	if n.ipsec.Step != "" {
		out.Step(n.ipsec.Step, names.OVNNode)
	}
	return nil
}

func newNetwork(in *render.Input) (*network, error) {
	if in.Hosted == nil && in.Cluster.ControlPlaneTopology == configv1.ExternalTopologyMode {
		return nil, errors.New("the control plane's topology is External, so no node here can run " + names.OVNControlPlane + ": run the operator in hosted mode")
	}
	n := &network{Input: in, has: build.Dialect(in).OVN, ovn: in.Spec.DefaultNetwork.OVNKubernetesConfig}
	if topology := n.ovn.BGPManagedConfig.BGPTopology; n.noOverlayAllowed() && topology != "" && topology != operv1.BGPTopologyFullMesh {
		return nil, fmt.Errorf("bgpManagedConfig.bgpTopology is %q: only %s is supported", topology, operv1.BGPTopologyFullMesh)
	}
	live := rollout.LiveOf(in)
	err := n.checkHybridFamily()
	if err != nil {
		return nil, err
	}
	if n.has.DefaultMasquerade {
		if n.masquerade, err = rollout.DefaultMasquerade(live); err != nil {
			return nil, err
		}
	}
	n.gateway = ptr.Deref(n.ovn.GatewayConfig, operv1.GatewayConfig{})
	n.order = rollout.Next(live, rollout.Target{Version: in.Release.Version, Family: n.family()})
	n.ipsec = rollout.NextIPsec(live, n.ovn.IPsecConfig, in.Hosted != nil)
	n.nodeConfig, n.controlPlaneConfig = n.config(false), n.config(in.Hosted != nil)
	if err := n.nodeConfig.check(); err != nil {
		return nil, err
	}
	return n, n.controlPlaneConfig.check()
}

// checkHybridFamily refuses what would stop ovnkube on every node. It wants a
// hybrid range for exactly the cluster's families, and is given only the first.
func (n *network) checkHybridFamily() error {
	hybrid := n.ovn.HybridOverlayConfig
	if hybrid == nil || len(hybrid.HybridClusterNetwork) == 0 {
		return nil
	}
	cidr := hybrid.HybridClusterNetwork[0].CIDR
	if len(n.Spec.ServiceNetwork) == 1 && strings.Contains(cidr, ":") == build.ServicesAreIPv6(&n.Spec) {
		return nil
	}
	return fmt.Errorf("hybridOverlayConfig.hybridClusterNetwork[0].cidr is %q, and serviceNetwork is %q: ovnkube starts with a hybrid network only in a single-stack cluster of the same IP family",
		cidr, n.Spec.ServiceNetwork)
}

func (n *network) family() string {
	if len(n.Spec.ServiceNetwork) == 2 {
		return "dual-stack"
	}
	return "single-stack"
}

func (n *network) gatewayMode() string {
	if n.gateway.RoutingViaHost {
		return "local"
	}
	return "shared"
}

func (n *network) forwardsGlobally() bool { return n.gateway.IPForwarding == operv1.IPForwardingGlobal }

func (n *network) nodeIdentity() bool { return !n.Overrides.DisableNodeIdentity }

func (n *network) advertisesRoutes() bool {
	return n.has.RouteAdvertisements && n.ovn.RouteAdvertisements == operv1.RouteAdvertisementsEnabled
}

func (n *network) segmented() bool { return n.Cluster.Gate(dialect.NetworkSegmentation) }

func (n *network) managesBGP() bool {
	return n.noOverlayAllowed() && n.ovn.BGPManagedConfig.BGPTopology != ""
}

func (n *network) evpn() bool { return n.advertisesRoutes() && n.Cluster.Gate(dialect.EVPN) }

// addressing is on the node and control-plane workloads and on their pods. It
// tells a later pass, or another operator, what each is running.
func (n *network) addressing() build.Labels {
	hybrid := "disabled"
	if n.ovn.HybridOverlayConfig != nil {
		hybrid = "enabled"
	}
	return build.Labels{
		rollout.FamilyAnnotation:                             n.family(),
		"networkoperator.openshift.io/cluster-network-cidr":  join(n.Spec.ClusterNetwork, func(e operv1.ClusterNetworkEntry) string { return e.CIDR }),
		"networkoperator.openshift.io/hybrid-overlay-status": hybrid,
	}
}

// mark is an annotation with the value "true", or none.
func mark(annotation string, on bool) build.Labels {
	if !on {
		return nil
	}
	return build.Labels{annotation: "true"}
}
