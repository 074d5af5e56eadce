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

	// NetworkPolicies isolate the operands' namespaces, and CloudNetworkPolicies that of cloud-network-config-controller too.
	NetworkPolicies, CloudNetworkPolicies bool
	// OwnAccounts says that no pod runs as its namespace's default ServiceAccount for want of rights to hold.
	OwnAccounts bool
	// TLSProfile says that the operands' servers can follow the cluster's TLS profile.
	TLSProfile bool
	// CheckSourceCertificate has service-ca certify the source of the connectivity checks.
	CheckSourceCertificate bool
	// KubeProxyNFTables says that kube-proxy takes settings for its nftables mode.
	KubeProxyNFTables bool
	// MultusCNIVersion is the version of CNI that Multus speaks to the container runtime.
	MultusCNIVersion string
	// MultiNetworkPolicyNFTables says that the policies' daemon, and its extra rules, use nftables instead of iptables.
	MultiNetworkPolicyNFTables bool

	OVN OVN
	FRR FRR
}

// OVN is what differs in OVN-Kubernetes and its image.
type OVN struct {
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
	// LocalASN is a field of a neighbour.
	LocalASN bool
}
