// Package config decides whether a cluster's network configuration can be used, and fills in its defaults.
//
// [Resolve] does the whole job: it merges the cluster's Network.config spec into the operator's spec, corrects letter
// case, validates, applies defaults and checks that the change from the last applied spec is safe. [ValidateCluster],
// [Merge] and [Validate] are its first steps, for callers that run them at different times, and [NeedsHostMTU] says
// whether the nodes' MTU has to be found out first. netop.Validate takes the same input, and also warns of what the
// operator would ignore.
//
// Every function is pure: it needs no cluster and never modifies its arguments. A nil spec counts as an empty one.
// Every error is an [*Error], which lists all the problems found. Its verdict is [Invalid] if no cluster could run the
// spec, and [Unsafe] if this cluster cannot be changed to it. A warning is for what is doubtful but accepted, because a
// running cluster may have it.
//
// Below, "ovn." stands for spec.defaultNetwork.ovnKubernetesConfig.
//
// # Merging
//
// The clusterNetwork, serviceNetwork and networkType of Network.config replace the clusterNetwork, serviceNetwork and
// defaultNetwork.type of Network.operator. The operator does not merge an invalid Network.config.
//
// Any plugin other than OVNKubernetes is a third party's, which the operator does not install, unless the
// [Environment] has its rules. Letter case is corrected in OVNKubernetes, in the types of additional networks, and in
// macvlan modes and IPAM types.
//
// # Defaults
//
//	managementState, logLevel                   Managed, Normal
//	disableMultiNetwork, useMultiNetworkPolicy  false
//	deployKubeProxy                             false for OVN-Kubernetes, otherwise true
//	kubeProxyConfig.bindAddress                 with kube-proxy: 0.0.0.0, or :: if the first pod range is IPv6
//	ovn.mtu                                     the MTU last applied, or else the nodes' MTU less the overhead
//	ovn.genevePort                              6081
//	ovn.policyAuditConfig                       rateLimit 20, maxFileSize 50, destination "null", syslogFacility local0
//
// The overhead is 100 bytes, 146 with IPsec mode Full, and none with the transport NoOverlay under the feature gate
// NoOverlayMode. A Job probes the nodes' MTU, except on hosted AWS (9001) and hosted Azure (1500).
//
// OVN keeps three subnets for itself. These are used where the field is empty, and are not written to the spec:
//
//	ovn.ipv4.internalJoinSubnet, or the older ovn.v4InternalSubnet  100.64.0.0/16   fd98::/64
//	ovn.ipv4.internalTransitSwitchSubnet                            100.88.0.0/16   fd97::/64
//	ovn.gatewayConfig.ipv4.internalMasqueradeSubnet                 169.254.0.0/17  fd69::/112
//
// The last column is for the IPv6 fields. A cluster from before OpenShift 4.17 has the masquerade subnets
// 169.254.169.0/29 and fd69::/125.
//
// # What is valid
//
//   - There is at least one pod range, and one service range or one of each IP family. Pods and services have the same
//     families. No two ranges overlap.
//   - A hostPrefix fits in its range, and is at most 30 or 126. A third party's plugin may omit it. OVN needs room for
//     two nodes, and 64 for IPv6.
//   - Network.config may be dual stack on BareMetal, None, VSphere, OpenStack and KubeVirt, and on AWS and Azure with
//     the gates AWSDualStackInstall and AzureDualStackInstall. From 5.0, GCP has GCPDualStackInstall.
//   - ovn.mtu is from 576, or 1280 with IPv6, to 65536. With no overlay, the first one is at most the nodes' MTU.
//   - ovn.genevePort and the hybrid overlay's port are port numbers.
//   - OVN's own subnets are of the right family, which the cluster has, and are clear of the ranges and of each other.
//     Join and transit hold an address for every possible node and four more, and masquerade holds eight. An older
//     field agrees with its replacement. No range overlaps the built-in join subnet while that is in use.
//   - The hybrid overlay's first range is clear of the pod and service ranges.
//   - ovn.ipsecConfig.mode is Disabled, External or Full.
//   - The audit destination and facility, flow collectors and a macvlan's master have no control characters.
//   - There is no kubeProxyConfig under OVN-Kubernetes. Otherwise it has known arguments with values of the right
//     kind, no feature-gates, a metrics-port of only 9101 and a healthz-port of only 10256.
//   - Additional networks need Multus, and have valid object names. Raw has a JSON object. SimpleMacvlan has a known
//     mode, and DHCP or Static addresses that parse.
//   - migration.networkType and migration.features need a plugin that can migrate, such as package sdn's.
//   - A field that the cluster's release lacks is refused, with the first release that has it.
//
// # What is safe to change
//
// A field that is not listed here may change freely.
//
//   - disableMultiNetwork and ovn.genevePort never change. The plugin changes only in a migration.
//   - serviceNetwork changes only to add or drop the second IP family.
//   - clusterNetwork changes with that family. Under OVN-Kubernetes, ranges may also be reordered, or widened at the
//     same address and hostPrefix.
//   - The IP families do not change while the applied spec has a migration. The first family's ranges stay as they
//     are, and come first. A family can be added on BareMetal, None and VSphere.
//   - ovn.mtu changes only while migration.mtu is set. That needs network.from, which is the present MTU, network.to,
//     and a machine.to with room for it and the overhead.
//   - ovn.hybridOverlayConfig is added or removed, but not edited.
//
// ovnkube exits at its start on each of the following. A change that brings one about is unsafe. A cluster that has it
// already, or is being installed, gets a warning.
//
//   - A range or subnet that overlaps one of OVN's built-in subnets, or a hybrid range that overlaps any of its
//     subnets. Where the cluster's age decides which masquerade subnets it has, and is unknown, this stays a warning.
//   - IPv4 ranges with different values of hostPrefix, since ovn-kubernetes 1.2.
//   - A hybrid range in a dual-stack cluster, of the other family, or no larger than a /24 or /64.
//   - A flow collector that is no IP address and port, or a reserved bgpManagedConfig.asNumber.
//
// # Warnings
//
//   - ovn.mtu and the overhead exceed the nodes' MTU, or IPsec raises the overhead while that is unknown. Large packets
//     may be lost, and with less than 58 bytes of room, or 78 with IPv6, no node comes up. A finished migration's
//     machine.to counts as the nodes' MTU.
//   - A migration's machine.to is above the nodes' MTU, which the links may not carry.
//   - A masquerade subnet is smaller than a /24 or /120, and so holds few user-defined networks, or none.
//   - A hostPrefix of 30 under OVN-Kubernetes leaves no address for pods.
//   - There are several hybrid overlay ranges, of which only the first is used.
//   - An unknown ipForwarding acts as Restricted.
//   - NoOverlay without its gate is ignored, and so is useMultiNetworkPolicy without Multus.
//   - Two additional networks have one name, in any namespaces, which the API server refuses.
//   - A rawCNIConfig is null, so that no pod can attach.
//   - At installation, migration.mtu has values that a running cluster would refuse.
package config
