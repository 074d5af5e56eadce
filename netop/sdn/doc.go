// Package sdn is OpenShiftSDN, the default network of OpenShift up to 4.16, as a plugin. An operator that has it runs
// such a cluster, and migrates it to OVN-Kubernetes. On 4.16 it can do so live, and roll either kind back.
// docs/migration.md has the administrator's steps.
//
// Give [Plugin] to netop.Options or netop.RenderOptions, and set the release's Images.SDN. netop.Operator.PlanMigration
// then says what a migration would meet. Without it, OpenShiftSDN is a third party's plugin, spec.migration.networkType
// is invalid, and a cluster in which an operator has installed OpenShiftSDN is refused.
//
// # Settings
//
// These are in spec.defaultNetwork.openshiftSDNConfig:
//
//   - mode is NetworkPolicy (the default), Multitenant or Subnet. It cannot change.
//   - vxlanPort is 4789 by default. It cannot change.
//   - mtu is the nodes' less 50 by default. It changes through spec.migration.mtu.
//   - enableUnidling is true by default, and needs the proxy mode iptables.
//
// The ranges are IPv4 only, and cannot change. spec.kubeProxyConfig goes to the kube-proxy within the SDN daemon.
//
// The objects were compared with those of OpenShift 4.16's operator for the three modes, Azure without Multus, an
// external control plane and an MTU migration. They differ in descriptions, in spelled-out defaults, in that the
// autoscaler does not evict the daemon, and in the launch scripts, which make the same calls to stand-in programs.
//
// # Migrations
//
// A step of a live migration ends when both plugins and Multus have rolled out, and every pool's nodes have a rendered
// MachineConfig with the step's plugin and MTU. The third also waits for each Node to report the new plugin, and for
// every conversion. A rollback changes the plugin and converts in the second step, and ends by removing the Nodes'
// k8s.ovn.org annotations.
//
// An offline migration derives the new plugin's MTU afresh, and converts in every pass from the switch until it is
// finished. Its target cannot change, and the MTU cannot be migrated at the same time. Of the old plugin's settings,
// the defaults that the operator wrote are removed, and those that an administrator set stay.
//
// The machine config operator boots the nodes with the plugin in status.migration.networkType even if that is empty,
// so the running plugin is named there during an MTU migration too.
//
// # Conversions
//
// Each feature can be turned off in spec.migration.features. The API server takes a flag that is left out for true,
// but in a netop.Proposal false is off.
//
//   - egressFirewall: an EgressNetworkPolicy is copied to the EgressFirewall named default, or back. 0.0.0.0/32 becomes
//     0.0.0.0/0, as OpenShiftSDN reads it. The copy follows later edits of its source, unless it was edited itself.
//   - multicast: a NetNamespace's annotation is copied to the Namespace. A rollback moves it back.
//   - egressIP, for nodes: a HostSubnet with egress settings labels its Node k8s.ovn.org/egress-assignable. Its
//     egressCIDRs are saved in an annotation, and then cleared. In a rollback, a labelled Node gives a HostSubnet
//     without egress settings the saved ranges, or else its cloud subnet, or else its primary one.
//   - egressIP, for namespaces: a NetNamespace's egressIPs are moved to the EgressIP named egressip-NAMESPACE. In a
//     rollback, the EgressIPs of a namespace are joined in its NetNamespace.
//
// No address is cleared from a source until every address has its target, and an interrupted conversion resumes. A
// CloudPrivateIPConfig is deleted once, just before its address is given to the new plugin. A rollback converts each
// object once OpenShiftSDN has made the NetNamespace or HostSubnet for it.
//
// # What cannot be converted
//
// Such an object makes the operator Degraded with the reason NetworkTypeMigrationFailed. The switch of an offline
// migration, or the start of a live one, is refused until the object is mended or deleted, or its feature is turned
// off. One that appears after the switch holds up no other.
//
// In both directions:
//
//   - A firewall whose namespace has one of the other kind, with other rules that an administrator wrote.
//   - An object whose target the API server refuses, which shows only at the switch.
//
// To OVN-Kubernetes:
//
//   - An egress router pod (pod.network.openshift.io/assign-macvlan). These are looked for only by a plan, and just
//     before the plugin changes or a live migration begins.
//   - Several EgressNetworkPolicy objects in one namespace.
//   - A HostSubnet with egress settings and no Node, or a NetNamespace whose EgressIP name is taken.
//   - In Multitenant mode, an isolated namespace without a NetworkPolicy, which OVN-Kubernetes would open to every pod.
//     OpenShift's own namespaces do not count.
//
// Back to OpenShiftSDN:
//
//   - An EgressFirewall with ports, a nodeSelector, a wildcard, IPv6, 0.0.0.0/32 or more than 1000 rules.
//   - An EgressIP with a podSelector or IPv6, or that does not select one existing namespace by
//     kubernetes.io/metadata.name.
//   - A labelled Node of unknown subnet.
//   - Admin network policies, user-defined networks, EgressQoS, EgressService and external routes.
//
// After the migration, a CRD that holds an unconverted object is kept, and the operator is Degraded until that object
// is deleted or the migration is set again. That includes the objects of a feature that was turned off.
package sdn
