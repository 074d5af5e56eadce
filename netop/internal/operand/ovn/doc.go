// Package ovn renders OVN-Kubernetes, for standalone and hosted clusters.
//
// # IPsec
//
// In mode Full, or while nodes still encrypt, ovn-ipsec-host runs unless the cluster is
// hosted. ovn-ipsec-containerized runs if it is hosted, or until every pool has libreswan.
//
// In that mode or External, the MachineConfigs 80-ipsec-master-extensions and
// 80-ipsec-worker-extensions install libreswan once the machine config operator is ready.
// They are left out when hosted, or if both roles have a MachineConfig annotated
// user-ipsec-machine-config: "true".
//
// # Hardware offload
//
// A node's label, by default one under network.operator.openshift.io/, picks what runs in
// place of ovnkube-node. A node with the labels of two modes is an error that names it.
//
//   - dpu-host: ovnkube-node-dpu-host, which has no OVN daemons.
//   - smart-nic: ovnkube-node-smart-nic.
//   - dpu: kube-proxy, and error-cni-plugin, which refuses pods that are not on the host
//     network.
//
// # Differences from upstream
//
//   - The scripts are in the pod template, not in ovnkube-script-lib, so a pod that
//     restarts during a rollout runs those of its own version. That ConfigMap is left alone
//     while a pod may still load it.
//   - A setting that moves from the file to a flag stays in the file until the upgrade has
//     reached every node. An old pod that restarts would otherwise lose the feature.
//   - The offload DaemonSets wait whenever ovnkube-node does, so the order of a change
//     holds on every node. Every pod follows custom offload labels, or such DPU nodes would
//     have no network.
//   - The default masquerade subnets are kept even if the control plane's Deployment is
//     missing. Deleting that must not renumber the nodes.
//   - A hybrid overlay network in a dual-stack cluster, or of the other family, fails the
//     render, since ovnkube exits on it.
//   - Multi-network policy needs Multus, which brings its API. In 5.0 the nodes get the
//     flag too, since they program the rules.
//   - While IPsec is being turned off, ovnkube-node is annotated
//     networkoperator.openshift.io/ipsec-stopping. Its status alone cannot tell that
//     rollout from a reboot.
//   - IPsec keeps its connections when the API server does not answer, so an outage of the
//     API cuts no traffic. It trusts every CA in the bundle, since nodes have certificates
//     of two while one is replaced. While both DaemonSets run, the idle pod does not signal
//     the monitor, which is the other's.
//   - When hosted, reachabilityTotalTimeoutSeconds takes effect. The control plane dials
//     its API server directly under any name, which upstream would send into the guest's
//     tunnel.
package ovn
