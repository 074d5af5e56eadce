// Package envtest starts a real kube-apiserver and etcd that look like an OpenShift cluster.
// It suits the tests of any operator. docs/testing.md is the guide.
//
// By default no pod runs. A simulator rolls out workloads and machine config pools, and a
// test can direct each [Rollout]. A [Connection] logs the requests of the program
// under test, limits its rights and injects faults. [StartManagement] starts a
// HyperShift management cluster. Package match has Gomega matchers, and package campaign
// crashes an operator after each of its writes.
//
// With [Options.RealNodes], pods run and packets flow: see [Cluster.StartPod] and [Node].
//
// # The servers
//
// They need Linux or another Unix system. The harness looks for them in this order:
//
//  1. $KUBEBUILDER_ASSETS, or else [Options.BinaryAssetsDirectory]. If set, it must hold kube-apiserver and etcd.
//     Other programs may come from below.
//  2. netop-envtest in the user's cache folder, which one of the next two fills, once and under a lock.
//  3. conda-forge, if micromamba is on PATH: Kubernetes 1.34.3 and etcd 3.4.16, with the controller manager,
//     scheduler, kubelet and kube-proxy.
//  4. controller-runtime's downloads: 1.34.1, the API server and etcd only. $ENVTEST_INDEX_URL names
//     another index. This has been tested against a loopback index only.
//
// [Options.KubernetesVersion] asks the same places for another version. If none works, the error wraps [ErrNoBinary].
//
// Clusters can start in parallel: each has its own folder and loopback port. The servers and their folder go when
// the test process ends, even by SIGKILL. A start that fails shows the last lines of the server's log.
//
// # What a cluster has
//
//   - Infrastructure, Network.config, Proxy, FeatureGate, ClusterVersion and Console.operator. On AWS,
//     Azure and GCP the Infrastructure has its platform's status.
//   - Ready nodes, at most 5,000; the machine config pools master and worker; the ClusterOperator machine-config;
//     cluster-config-v1 and bootstrap in kube-system; and the PriorityClass openshift-user-critical.
//   - The real CRDs of all those, and of Network.operator, IngressController, ConsolePlugin, EgressRouter and MachineConfig.
//   - CRDs that accept any field for ServiceMonitor, PrometheusRule and OperatorPKI.
//
// The API server always serves both IP families, so that a test can convert the cluster. The simulator also answers the
// network operator's MTU prober and empties deleted namespaces, but collects no garbage: see [Options.RealControllers].
//
// # Coming from controller-runtime's envtest
//
// The options keep its names, and a [Cluster] has Config, WebhookInstallOptions, AddUser and Stop. These differ:
//
//   - There are nodes. If your suite counts them, set Nodes to &Nodes{}.
//   - If your suite writes the status of workloads, set NoSimulator.
//   - Webhooks are called only with WebhookInstallOptions, which may be empty, or if Files or Objects have one with a
//     loopback URL. Otherwise an operator could not install the webhooks of programs whose pods do not run.
//   - A missing path is always an error.
//   - In place of ControlPlane, use APIServerFlags and KubernetesFeatureGates.
//   - An existing cluster's CRDs are not changed, and Stop deletes what the harness made: see [Cluster.Existing].
//
// A [Connection] serves a program in the test's own process. For another process, use
// [Cluster.Kubeconfig], [Cluster.AddUser] or [Cluster.AddServiceAccount].
//
// # Real nodes
//
// They need root on Linux, and a kubelet of Kubernetes 1.34 or later. Whatever is missing is named, with how to get it.
// The first run installs Debian 13 for them with debootstrap, into netop-envtest/images of the user's cache folder.
// [Cluster.Reset] and orders to a workload's [Rollout] return an error there.
//
// Nodes have no route out, so a pull policy of Always becomes IfNotPresent. An archive or a pulled [Image] is unpacked
// once into the cache, and every node mounts that copy, so the digest in a pod's status is not the original's.
// Delete the cache folder to free the space.
//
// Nodes are 10.0.1.1 and fd00::1:1 upwards. The router, 10.0.0.1, is also their DNS server, and knows the API's
// names and the Services'. The API server runs in the network of node-0, and calls webhooks; the test reaches it through a
// loopback port. Open vSwitch uses its datapath in user space, which needs no kernel module and is slow, so do not measure throughput.
//
// These stand in for parts of OpenShift:
//
//   - For service-ca, the harness issues serving certificates and injects CA bundles.
//   - For security context constraints, a container that says runAsNonRoot and names no user gets a UID. Nothing is forbidden.
//   - For the machine config operator, the nodes reboot one at a time, undrained, when status.migration.mtu of Network.config
//     appears or goes. The pools show the progress, and a paused one waits. The new MTU stays, as if it had been made
//     permanent. Other MachineConfigs move the pools' status and change no node.
//   - For systemd, a private socket accepts every call and does nothing.
//   - For CRI-O and RHCOS there are containerd and Debian, with OpenShift's CNI folders,
//     /var/lib/kubelet/kubeconfig and /etc/kubernetes/apiserver-url.env.
//
// The harness makes no interface, route, firewall rule or mount in your machine's own namespaces, and sets none of its
// sysctls. Nodes, their cgroups and their folder in $TMPDIR go when the test ends, even by SIGKILL. That folder cannot be on
// an overlay filesystem.
//
// Nodes are not a sandbox. They share your kernel, which may load modules for them, and a privileged pod is root on your
// machine. Under cgroup v2 their cgroups are children of the root, where the cpu, cpuset, memory and pids
// controllers are turned on if they were off.
package envtest
