package envtest

import (
	"net/netip"

	configv1 "github.com/openshift/api/config/v1"

	"example.com/envtest/internal/images"
)

// RealNodes describes nodes that run pods. Each is a tree of processes in namespaces of its
// own, on a private network with no way out. They need root on Linux, and no Docker.
type RealNodes struct {
	// Images are on every node, besides [ToolsImage]. Nodes can pull no others.
	Images []Image
	// PodNetwork is [BridgeAndServices] when zero.
	PodNetwork PodNetwork
}

// PodNetwork says how much of a network real nodes bring with them.
type PodNetwork int

const (
	// BridgeAndServices routes pods over plain bridges, and runs kube-proxy on each node.
	BridgeAndServices PodNetwork = iota
	// BridgeOnly leaves Services to the program under test.
	BridgeOnly
	// NoPodNetwork is a new OpenShift node: Open vSwitch runs, the link is in
	// br-ex, and the node is not Ready until a network plugin is installed.
	NoPodNetwork
)

// ToolsImage is the nodes' own Debian, with bash, curl, ping, ip, nginx and busybox. Given no command, it idles.
const ToolsImage = "envtest.invalid/tools:1"

// Image is a container image: a base, and perhaps some files laid over it.
// The base is that of [ToolsImage] unless Archive or Pull names one.
type Image struct {
	// Name is the reference that pods use. Empty: Pull.
	Name string
	// Archive is a file with one image, as `docker save` or `podman save` writes it.
	Archive string
	// Pull is a reference that the test process pulls, with the user's Docker or Podman credentials.
	Pull string
	// Files maps paths in the image to files or folders of this machine. Every user can read the copies.
	Files map[string]string
	// Links maps paths in the image to the targets of symbolic links.
	Links map[string]string
	// Entrypoint replaces the base's entrypoint and command.
	Entrypoint []string
}

const (
	// maxRealNodes is how many addresses a cluster has. Memory runs out first.
	maxRealNodes = 250
	// The least is IPv6's, since links always have both families.
	minRealMTU, maxRealMTU = 1280, 9216
)

func defaultRealNodes(topology configv1.TopologyMode) *Nodes {
	switch topology {
	case "":
		return &Nodes{ControlPlane: 1, Workers: 1}
	case configv1.ExternalTopologyMode:
		return &Nodes{Workers: 2}
	default:
		return defaultNodes(topology)
	}
}

func (o Options) validateRealNodes(refuse func(format string, values ...any)) {
	if count := o.Nodes.ControlPlane + o.Nodes.Workers; count < 1 || count > maxRealNodes {
		refuse("Nodes is %+v; with RealNodes, want 1 to %d in all", *o.Nodes, maxRealNodes)
	}
	if o.HostMTU < minRealMTU || o.HostMTU > maxRealMTU {
		refuse("HostMTU is %d; with RealNodes, want %d to %d", o.HostMTU, minRealMTU, maxRealMTU)
	}
	if o.NoSimulator {
		refuse("RealNodes needs the simulator, which NoSimulator turns off, for service-ca and the machine config pools")
	}
	if network := o.RealNodes.PodNetwork; network < BridgeAndServices || network > NoPodNetwork {
		refuse("RealNodes.PodNetwork is %d; want BridgeAndServices, BridgeOnly or NoPodNetwork", network)
	}
	if services := o.Network.ServiceNetwork; len(services) < 1 || len(services) > 2 {
		refuse("Network.ServiceNetwork is %q; with RealNodes, want one range or one of each family", services)
	}
	for i, entry := range o.Network.ClusterNetwork {
		if _, err := netip.ParsePrefix(entry.CIDR); err != nil {
			refuse("Network.ClusterNetwork[%d].CIDR: %v", i, err)
		}
	}
	taken := map[string]bool{ToolsImage: true}
	for i, image := range o.RealNodes.Images {
		switch reference, err := images.Image(image).Reference(); {
		case err != nil:
			refuse("RealNodes.Images[%d].Name: %v", i, err)
		case taken[reference]:
			refuse("RealNodes.Images[%d].Name is %s, as is that of another", i, reference)
		case image.Archive != "" && image.Pull != "":
			refuse("RealNodes.Images[%d] has both Archive and Pull", i)
		default:
			taken[reference] = true
		}
	}
}
