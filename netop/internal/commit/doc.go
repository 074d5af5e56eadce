// Package commit is the main pass. It takes a snapshot, has it decided, and
// carries the decision out or forecasts it. Every write of a pass is here.
//
// # Stored state
//
// This is version 2 of what the operator keeps in a cluster. Version 1 lacks the notes and
// the backup. Where the format is upstream's, either operator can go on from the other.
// ConfigMaps are in openshift-network-operator, and annotations under
// networkoperator.openshift.io/, unless this says otherwise.
//
//   - The applied record is the key applied of ConfigMap applied-cluster: the defaulted
//     NetworkSpec as compact JSON, as upstream has it. Unknown keys are ignored. The key
//     notes is described below. openshift-config-managed/network-applied-cluster is a
//     backup of both.
//   - The inventory is upstream's: status.relatedObjects of ClusterOperator/network.
//     Objects in the management cluster are in its annotation
//     network.operator.openshift.io/relatedClusterObjects, as
//     cluster/group/resource/namespace/name joined by commas. If it is lost, objects that
//     were due for pruning stay.
//   - The order of a rollout and the default masquerade subnets are upstream's annotations
//     of ovnkube-node and ovnkube-control-plane. They come back from the pod templates and
//     the notes.
//   - While a rollout holds a workload back, the key workload.json of ConfigMap
//     held-KIND-NAME beside it has its metadata and spec.
//   - A workload on upstream's pod template has a sum of netop's in its annotation
//     inherited-template.
//   - The namespaces that the Multus admission controller ignores are in the annotation
//     ignored-namespaces of its Deployment, joined by commas.
//   - The fingerprints are in applied-fingerprints and egress-router-fingerprints. The sets
//     are stand-alone, hosted, mtu-prober and egress-router. See [example.com/netop/apply].
//   - The history is in applied-history, and the rollout timers are annotations of the
//     ClusterOperator. See [example.com/netop/history] and [example.com/netop/status].
//
// The field managers are upstream's too, cluster-network-operator/operconfig for the main
// pass. Under any other name, a field that upstream once set could never be removed.
//
// # The record's notes
//
// They are a JSON object, and every key but sum may be absent. A record without notes is
// taken for another operator's, and is trusted over the backup.
//
//   - sum is 32 hex digits of the SHA-256 of the record, which show an edit.
//   - source is the UID of the Network.operator that the spec came from, and unmanaged is
//     true while that is Unmanaged.
//   - kubeProxyForDPUs is true if the record deploys kube-proxy only for DPU nodes.
//   - defaultMasquerade has the masquerade subnets that the cluster was installed with, and
//     is empty for ovnkube's own.
//   - inherited has, by cluster/kind/namespace/name, each workload that may have upstream's
//     pods: theirs, a sum of that template; ours, a sum of the template that it stands for;
//     and scripts, the ConfigMaps that it needs. It is absent until a pass has looked.
//   - plugin is what the default network's Observe has noted.
//   - diagnostics, platform and proxied are what the last render took from Network.config,
//     Infrastructure and Proxy.
//   - cloudConfig and offloadConfig are present while the operands rely on
//     kube-cloud-config or hardware-offload-config. The first holds spec.cloudConfig.name
//     of Infrastructure.
//
// # When state is lost
//
// A default is right for a new cluster only. In a running one the pass puts back what was
// lost, or leaves the network as it is and says so. The events are Warnings on
// Network.operator, in the namespace default.
//
//   - Network.operator is restored from the record before anything is rendered, with the
//     event OperatorConfigRestored. No pod restarts, and an edit that was never applied is
//     not restored. If a blank one is made in its place, the record is merged over it. A
//     spec that states disableMultiNetwork, as every copy of a running one does, is not
//     blank, and counts as an edit.
//   - A record that is deleted or edited is restored from the backup, with the event
//     AppliedRecordRestored. One whose JSON is damaged is Degraded with InternalError,
//     until the ConfigMap is deleted.
//   - Without the record and its backup, what may not change is read from ovnkube-config,
//     the inventory and the status of Network.config, and the rest from the spec. Of a
//     plugin other than OVN-Kubernetes that covers the ranges and the MTU.
//   - Without all three nothing is applied, and the operator is Degraded with
//     NoOperatorConfig until one is restored.
//   - Without Network.config, the ranges and the diagnostics' settings stay.
//   - The pass waits for the status of Infrastructure or Proxy, and for the key
//     install-config of kube-system/cluster-config-v1.
//   - ovnkube-node or ovnkube-control-plane comes back as it was if a rollout holds it
//     back. Otherwise it is made at the operator's release, with the cluster's masquerade
//     subnets. A control plane that was gone before an upgrade began waits for the nodes,
//     unless their rollout hangs.
//   - An IPsec MachineConfig, or its labels, are put back at once, however busy the machine
//     config operator is.
//
// No object has Network.operator as its only owner, and the first pass removes such
// references where another operator left them. The IPsec MachineConfigs name it, since
// upstream knows them by that. Their second owner, the operator's namespace, keeps the
// garbage collector away.
//
// # Differences from upstream
//
// docs/operands.md has those that an administrator meets most. These are the rest:
//
//   - All objects that fail are reported, not only the last, and so are all sources of
//     Degraded.
//   - If the record cannot be written, nothing else is applied.
//   - The MTU probe never blocks a pass, its Job stays until it answers, and the operator's
//     own interface never stands in for it.
//   - If an override ConfigMap, or a hosted pod's tuned requests, cannot be read, the pass
//     fails. Upstream falls back to defaults, which restarts or prunes pods.
//   - A change of feature gate starts a pass, and one that is not listed has its default.
//     Upstream exits or panics.
//   - Pod ranges keep the user's order, and are checked for safety during an MTU migration
//     too.
//   - Pruning follows a pass that applied everything. It leaves what the operator never
//     applied, keeps old RBAC until the upgrade has rolled out, and in a management cluster
//     deletes only netop's own objects.
//   - A lasting apply error is Degraded after two minutes, and a failed read or status
//     write is counted and retried. After a restart, Degraded stays until the main pass has
//     run.
//   - The version waits until each critical workload's controller has seen its spec. A
//     timer finds a hung rollout, and crashing init containers are reported.
//   - A change to the HostedControlPlane starts a pass, and its restart date restarts all
//     four Deployments. Conditions are written even if it has no status yet, and
//     NetworkOperatorAvailable is removed on recovery.
package commit
