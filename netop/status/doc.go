// Package status works out an OpenShift operator's conditions and version from
// its failures and workloads, and publishes them.
//
// Make a [Manager] with [New], tell it what each pass of your controller did, and call
// [Manager.Sync]. Any operator can: all it needs is a ClusterOperator's name, a version and a
// controller-runtime client. [Inspect] and [Published] read what another process's manager has published.
//
// # Where the status goes
//
// The ClusterOperator has the conditions, and in status.versions the release that has been reached. If the [Operator]
// has a Config, such as Network.operator/cluster, the conditions go there first, with the release being worked towards
// in status.version, and the ClusterOperator gets a copy of all of them, whoever wrote them. A HostedControlPlane gets
// them as NAME.operator.openshift.io/TYPE, with at most ten from other writers.
//
// Condition types and reasons are stable. Messages are not: they are cut at 8 KiB, and passwords in URLs are masked.
//
// # Workloads
//
// With a Config, and unless the operator is ByName, a DaemonSet, Deployment or StatefulSet is tracked if its label
// NAMEoperator.openshift.io/generates-operator-status is "stand-alone" or, when hosted, the guest's infrastructure
// name. Since any user can set a label, it must also be in a namespace named openshift-* or kube-*, or in one where the last
// [Pass] had a workload. It is critical unless it has the annotation networkoperator.openshift.io/non-critical.
// Otherwise each Pass names the workloads. The pods of a non-critical one can cause Progressing, but never Degraded,
// and hold nothing back.
//
// # Available and the version
//
// The release is reached when all of these hold:
//
//   - The last pass has applied everything with no step left, or the operator is Unmanaged.
//   - At least one workload is tracked, and each has the annotation release.openshift.io/version at that release.
//   - Every critical workload exists, its controller has seen its spec, and it is not progressing.
//
// The ClusterOperator then gets the new version, and Available becomes True, which it stays unless the cluster is out
// of reach. Until the first time, it is False with the reason Startup.
//
// # Progressing
//
// The reason is the first that applies of RenderProgressing (the pass has steps left, or waits), MachineConfig (an
// unpaused pool has yet to take or drop one of the operator's MachineConfigs) and Deploying (a workload is progressing,
// or none exists yet). The message has a line for each such workload, named as cluster/namespace/name, with an empty
// cluster for the guest.
//
// A workload is progressing if it has pods that are not updated or, unless the operator is Unmanaged, another version or
// a spec that its controller has not seen. During the installation it is also progressing if it has pods down, or no
// pods. The installation ends the first time that the release is reached and nothing is progressing, so from then on a
// node that reboots or joins changes no condition.
//
// A message whose only news is other counts, or fewer lines, is written up to 10 seconds late. A change of status or
// reason is written at once.
//
// # Degraded
//
// Each [Source] holds one failure until its next success, and Degraded shows the first in the order of the sources. A
// transient failure, such as a conflict, shows once its source has been failing for two minutes. While several show,
// the ClusterOperator's annotation network.operator.openshift.io/degraded-sources lists them, each cut at 1 KiB.
//
// The manager finds these failures itself:
//
//   - RolloutHung: a critical workload has had pods pending and an unchanged status for over ten minutes. It gets the
//     annotation networkoperator.openshift.io/rollout-hung, so that a staged rollout can go on without it. A workload
//     that only waits for its turn, or a DaemonSet that wants no pods, is never hung.
//   - CrashLoopBackOff, after two minutes.
//   - NoPodsAvailable: at once if a critical DaemonSet is on no node, though as rendered it selects some. After two
//     minutes if a critical workload has no pod available, or the DaemonSet controller gives it no node.
//   - MachineConfig: a pool that takes one of the operator's MachineConfigs is degraded.
//   - NoOperConfig and StatusError, after two minutes: the Config, the workloads or the status cannot be read or written.
//
// After the installation, some pods being down does not count, unless a step of a rollout waits for that workload.
// After a restart, Degraded stays True until a pass has been reported, and a failure that comes back with the same
// reason is not hidden for another two minutes.
//
// # A cluster out of reach
//
// While the cluster's API server refuses, drops or does not answer requests, the status goes where it still can. A
// HostedControlPlane gets a condition such as NetworkOperatorAvailable=Unknown at once, with the cause. After two
// minutes Degraded is True, and Available and Progressing are Unknown, with the reason NoOperConfig, both there and in
// [Manager.Conditions]. If only the Config is missing or unreadable, Available and Progressing stay as they are. Each
// step of publishing has its own deadline, so a server that hangs cannot hold up the writes to another.
//
// # Stored state
//
// Two annotations of the ClusterOperator have the format of OpenShift's network operator, so that either can take over
// from the other. They keep their keys for any operator, and an unreadable value counts as empty.
//
// network.operator.openshift.io/last-seen-state is
//
//	{"DaemonsetStates":[...],"DeploymentStates":[...],"StatefulsetStates":[...],"InstallComplete":true}
//
// Each critical workload with pods pending has an entry of ClusterName, Namespace, Name, LastSeenStatus and
// LastChangeTime. An entry's changes are stored up to 10 seconds late, and a crash in that time restarts its ten
// minutes. Without InstallComplete, the installation has ended if Available is True.
//
// network.operator.openshift.io/rendered-machineconfig-state is
//
//	{"RenderedMachineConfig":[{"Name":"...","Role":"..."}]}
//
// A removed MachineConfig stays in it until every unpaused pool of its role has dropped it.
package status
