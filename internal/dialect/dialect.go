// Package dialect is the table of what each minor release of OpenShift needs
// from its network operator. Everything else asks a row for a capability, and
// compares no versions.
package dialect

import configv1 "github.com/openshift/api/config/v1"

// Dialect is one row of the table.
type Dialect struct {
	// Name is the minor release, such as 4.22. Alias is another name for it, if it has one.
	Name, Alias string
	// gates has those that the release knows.
	gates map[configv1.FeatureGateName]stage

	// OpenShiftSDN says that the release has that plugin, and that its other operands and its nodes can be migrated to and from it, live too.
	OpenShiftSDN bool
	// ConsolePlugin says that the console's Networking section is a plugin that the operator runs.
	ConsolePlugin bool
	// ServiceCIDRPolicy keeps users from the ServiceCIDR API.
	ServiceCIDRPolicy bool
	// AlerterOnEveryNode has the iptables alerter tolerate every taint, not only that of the control plane.
	AlerterOnEveryNode bool
	// BuildsByRHEL says that the images have their CNI binaries once for each version of RHEL that a node may run.
	BuildsByRHEL bool
	// NetworkPolicies isolate the operands' namespaces, and CloudNetworkPolicies that of cloud-network-config-controller too.
	NetworkPolicies, CloudNetworkPolicies bool
	// OwnAccounts says that no pod runs as its namespace's default ServiceAccount for want of rights to hold.
	OwnAccounts bool
	// TLSProfile says that the operands' servers can follow the cluster's TLS profile.
	TLSProfile bool
	// CheckSourceCertificate has service-ca certify the source of the connectivity checks.
	CheckSourceCertificate bool
	// KubeProxyNFTables says that kube-proxy takes settings for its nftables mode.
	KubeProxyNFTables  bool
	Multus             Multus
	MultiNetworkPolicy MultiNetworkPolicy
	OVN                OVN
	FRR                FRR
}

// Multus is what differs in Multus and whereabouts.
type Multus struct {
	// CNIVersion is the one that it speaks to the container runtime.
	CNIVersion string
	// VirtualizationNetworks lets every pod use the networks of openshift-cnv.
	VirtualizationNetworks bool
	// AuxiliaryChain names a chain of plugins that a vendor may add to the default network, if Multus has one.
	AuxiliaryChain string
	// NodeSlices are an API of whereabouts, and NodeSliceController fills them.
	NodeSlices, NodeSliceController bool
}

// MultiNetworkPolicy is what differs in the policies of additional networks, and in their daemon.
type MultiNetworkPolicy struct {
	// Plugins are those whose networks the daemon guards.
	Plugins string
	// PortRanges are the field endPort.
	PortRanges bool
	// Batches has the daemon updated on a share of the nodes at a time, not on one.
	Batches bool
	// NFTables says that the daemon, and its extra rules, use nftables instead of iptables.
	NFTables bool
}

// OVN is what differs in OVN-Kubernetes and its image.
type OVN struct {
	// DefaultMasquerade gives a new cluster larger masquerade subnets than ovnkube's own. Before it, those of the spec are in the shared file.
	DefaultMasquerade bool
	// RouteAdvertisements are a field of the spec, and an API. Without NetworkSelectors that API is its preview.
	RouteAdvertisements, NetworkSelectors bool
	// Localnet is a topology of ClusterUserDefinedNetwork.
	Localnet bool
	// OpenFlowProbeFlag and IsolationModeFlag say that ovnkube has --openflow-probe and --advertised-udn-isolation-mode.
	OpenFlowProbeFlag, IsolationModeFlag bool
	// ManagerGatewayMode says that the control plane acts on the gateway mode.
	ManagerGatewayMode bool
	// HostedLogSettings are in the file of a hosted control plane.
	HostedLogSettings bool
	// InterconnectFlag says that ovnkube needs --enable-interconnect, which its help may not list.
	InterconnectFlag bool
	// FeatureFlags says that features are turned on by flags, not in the shared file, since a DPU's host must go without them.
	FeatureFlags bool
	// PolicyFlags says the same of multi-network policy and of the egress IPs' reachability timeout.
	PolicyFlags bool
	// TransitSubnetFlag is the end of the flags' names, after cluster-manager-v4-.
	TransitSubnetFlag string
	// EgressIPMarkPolicy keeps users from an annotation of EgressIPs.
	EgressIPMarkPolicy bool
	// ICMPPolicyFlag says that ovnkube has --allow-icmp-network-policy.
	ICMPPolicyFlag bool
	// NFTables says that the image has nft, and no longer runs the host's iptables.
	NFTables bool
	// HostIPsecMonitor says that the hosts may have the service openvswitch-ipsec, to run in place of the image's monitor.
	HostIPsecMonitor bool
	// DPULease has a DPU's host watch the DPU's Lease, and ask for any number of management ports.
	DPULease bool
	// ControllerCPU is what ovn-controller requests.
	ControllerCPU string
}

// FRR is what differs in FRR-K8s.
type FRR struct {
	// Offered says that the spec can ask for it.
	Offered bool
	// WebhookConfiguration is the name of that object.
	WebhookConfiguration string
	// HealthPort says that the controller answers probes on a port of their own.
	HealthPort bool
	// EveryNode has the daemon tolerate every taint, not only those of the control plane.
	EveryNode bool
	// HostWebhook puts the webhook's server on the host's network, so that it does not depend on the routes that it checks.
	HostWebhook bool
	// DialsOnly keeps bgpd from listening.
	DialsOnly bool
	// SessionStates are an API, with a reporter in the daemon.
	SessionStates bool
	// StatusCleaner is a program that also serves the webhook. Without it the controller does, in a mode of its own.
	StatusCleaner bool
	// ReadOnlyRoot says that FRR writes to a few known folders only.
	ReadOnlyRoot bool
	// LogsToStdout says that the controller does not send FRR's log to a file.
	LogsToStdout bool
	// OwnTLS says that the programs serve their metrics over TLS, without kube-rbac-proxy.
	OwnTLS bool
	// RuntimeSettings are FRRK8sConfiguration, and the status reporter's log level and interval.
	RuntimeSettings bool
	// DynamicASN, Unnumbered (interface and dualStackAddressFamily) and LocalASN are fields of a neighbour.
	DynamicASN, Unnumbered, LocalASN bool
}
