package render

import (
	"net"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
)

// Input is all that rendering depends on.
type Input struct {
	// Spec is the operator's spec, validated and defaulted.
	Spec    operv1.NetworkSpec
	Release Release
	Cluster Cluster
	// Hosted is nil when the control plane runs in the cluster itself.
	Hosted    *Hosted
	Overrides Overrides
	// Plugin describes the default network, unless that is a third party's.
	// An operator and netop.Render fill it in from their options.
	Plugin PluginTraits
	// Live is what already runs. Zero: a first install.
	Live Live
}

// PluginTraits are what the built-in operands need to know of the default network.
type PluginTraits struct {
	// CNIConfigFile is the name of the file that it writes once it can serve pods. Multus waits for it. Empty: Multus does not wait.
	CNIConfigFile string
	// CloudEgressIPs runs, on the clouds that have one, the controller of CloudPrivateIPConfigs.
	CloudEgressIPs bool
	// NodeFacts has an operator fill in [Cluster.ControlPlaneNodes] and [Cluster.Offload].
	NodeFacts bool
	// Replaceable says that the release can migrate the nodes to and from it. The operator works this out itself.
	Replaceable bool
}

// Cluster describes the cluster that the network is for.
type Cluster struct {
	// Name is the infrastructure name. Required when hosted.
	Name string
	// Platform is that of Infrastructure/cluster. Zero: platform None.
	Platform configv1.PlatformStatus
	// ControlPlaneTopology and InfrastructureTopology are highly available when empty.
	ControlPlaneTopology   configv1.TopologyMode
	InfrastructureTopology configv1.TopologyMode
	// ControlPlaneNodes is the number that the cluster was installed with. Zero: three.
	ControlPlaneNodes int
	// HostMTU is the nodes' MTU. Zero: it has not been probed, and netop.Render takes it to be 1500
	// where it is needed. A plugin that sets NeedsHostMTU in its rules always has it.
	HostMTU int
	// APIServer is how pods on the nodes reach the API before there is a
	// service network. Required.
	APIServer Endpoint
	// Proxy is the status of Proxy/cluster.
	Proxy configv1.ProxyStatus
	// FeatureGates are on, besides those that the release has on by default and DisabledFeatureGates does not name.
	// Components see all that are on here, without those whose feature the release lacks.
	FeatureGates, DisabledFeatureGates []configv1.FeatureGateName
	// TLS is that of APIServer/cluster. A hosted cluster has [ControlPlane.TLS] instead.
	TLS TLS
	// Diagnostics is the networkDiagnostics block of Network.config.
	Diagnostics configv1.NetworkDiagnostics
	// CloudConfig is the data of openshift-config-managed/kube-cloud-config, on AWS and OpenStack.
	CloudConfig map[string]string
	// NoConsole is set where the ConsolePlugin API is missing.
	NoConsole bool
	// SystemNamespaces are OpenShift's own, which the Multus webhook ignores.
	SystemNamespaces []string
	// Bootstrapping is set until the installer has marked bootstrap complete.
	Bootstrapping bool
	// NodeIdentityCA is the PEM bundle of a standalone cluster's node identity
	// webhook. Empty: it does not exist yet.
	NodeIdentityCA string
	// Offload describes the nodes with hardware offload.
	Offload Offload
}

// Gate tells whether a feature gate is on.
func (c *Cluster) Gate(name configv1.FeatureGateName) bool {
	return slices.Contains(c.FeatureGates, name)
}

// Endpoint is a host, without brackets, and a port.
type Endpoint struct{ Host, Port string }

// URL is the endpoint as an https URL.
func (e Endpoint) URL() string { return "https://" + net.JoinHostPort(e.Host, e.Port) }

// Offload describes the three hardware offload modes that a node can be in.
type Offload struct {
	DPUHost, SmartNIC, DPU NodeMode
	// ManagementPortResource is requested by the DPU host and smart NIC pods, if set.
	ManagementPortResource string

	// The rest applies from OpenShift 5.0 on.

	// ManagementPorts is how many of that resource. Zero: one.
	ManagementPorts uint32
	// LeaseRenewSeconds is how often a DPU renews the Lease that its host watches. Nil: 10. Zero: never.
	LeaseRenewSeconds *uint32
	// LeaseSeconds is how long the Lease lasts. Zero: 40. Unless it is the longer of the two, both have their defaults.
	LeaseSeconds uint32
}

// NodeMode is the label that puts a node in a mode.
type NodeMode struct {
	// Key is network.operator.openshift.io/dpu-host, smart-nic or dpu when empty.
	Key, Value string
	// InUse is set when some node has the label.
	InUse bool
}

// Overrides are the settings that come from ConfigMaps in the operator's
// namespace. The zero value is a cluster without any.
type Overrides struct {
	DisableNodeIdentity    bool
	DisableIPTablesAlerter bool
	DisableUDPAggregation  bool
	// AdvertisedUDNIsolationMode is passed to OVN-Kubernetes as it is.
	AdvertisedUDNIsolationMode string
	// OpenFlowProbe is in seconds. Nil: the operand's default.
	OpenFlowProbe *uint32
	// AllowICMPNetworkPolicy is the operand's default when nil, and before OpenShift 4.22.
	AllowICMPNetworkPolicy *bool
	// Flows adds an IPFIX collector. Nil: none.
	Flows *Flows
}

// Flows is an IPFIX collector besides those of the spec. A nil setting is
// Open vSwitch's default.
type Flows struct {
	// Target is host:port, or :port for each node's own address.
	Target                    string
	CacheActiveTimeoutSeconds *uint32
	CacheMaxFlows             *uint32
	Sampling                  *uint32
}
