// Package netop is OpenShift's cluster network operator as a library. docs/embedding.md is the guide.
//
// [New] returns an [Operator] for one cluster, and [Operator.Start] keeps the cluster's network installed until
// its context ends. The programs that it installs, such as OVN-Kubernetes and Multus, are its operands. Their
// version and images are a [render.Release], which [render.ReadRelease] reads from an OpenShift release.
//
// An operator has no process-wide state and reads no environment, so one process can run any number.
// Package fleet manages many of them, and package hypershift those of a HyperShift management cluster.
//
// # Three ways to run it
//
// In a pass, the operator reads the cluster, decides what should be there, and writes what differs.
// A started operator makes one whenever something that it read changes, and every [Options.Resync].
//
// [Operator.Reconcile] makes one pass from a loop of your own. During a rollout it asks to be called in five
// seconds, and ever later while that stands still. Without Start nothing is watched, so drift is repaired at the next
// call, and the pace of the calls is yours to limit. Keep the operator between calls: it times the two
// minutes for which a passing failure stays out of Degraded.
//
// [Operator.Observe], [Operator.Render] and [Operator.Apply] are the steps of a pass. They write the operands
// exactly as Reconcile does, and Render checks a spec that you changed against the one in [render.Live.Applied].
// Repeat them until nothing changes and [render.Output.Steps] is empty. They do not store the spec as applied, delete
// what is no longer wanted, or publish a status. OVN-Kubernetes also needs its certificates, so run an operator with
// [ControllerPKI]. [Render] and [Apply] do the same for a standalone cluster with default options.
//
// # Adding and changing objects
//
// [Options.Components] add objects, and [Options.Plugin] a whole default network. When hosted, an object with the
// annotation network.operator.openshift.io/cluster-name: management goes to the management cluster, and must be
// in [render.Hosted.Namespace].
//
// [Options.Patch] changes objects before they are written. What it may change, and what its input has, depends on the object:
//
//   - Operands and components: anything, with the whole input.
//   - The MTU prober: anything. The input has the release and the cluster, but no spec.
//   - Egress routers, dashboards, the sysctl allowlist's DaemonSet and the connectivity checks' CRD: anything. The input
//     has the release; the cluster's name, platform, topology, proxy and gates; Hosted; and the spec last applied, if any.
//   - Certificates, CA bundles, connectivity checks and a new sysctl allowlist: it sees only the name, and
//     can add labels and annotations. The input is the same.
//
// [Options.Adjust] sees the first two kinds only. Neither sees the operator's stored state, or objects of others in which
// the operator sets a field. An error or a panic in a component or a patch fails the pass before anything is applied or deleted.
//
// # Hosted clusters
//
// With [Options.Hosted], [Options.Config] reaches the guest, and the control plane runs in a
// management cluster. What HyperShift passes to its network operator's pod becomes options:
//
//	--kubeconfig                              Config
//	--extra-clusters management=              Hosted.Config or Hosted.Shared
//	HOSTED_CLUSTER_NAMESPACE, _NAME           Hosted.Namespace, Hosted.Name
//	RELEASE_VERSION, OPENSHIFT_RELEASE_IMAGE  Release.Version, Release.Image
//	*_IMAGE, OVN_*_PROBE*                     Release.Images, Release.Tuning
//	APISERVER_OVERRIDE_HOST, _PORT            APIServer
//	the server in the pod's kubeconfig        Hosted.APIServer
//	CA_CONFIG_MAP, CA_CONFIG_MAP_KEY,         Hosted.Settings
//	  TOKEN_AUDIENCE, RUN_AS_USER,
//	  RHOBS_MONITORING, MGMT_*_PROXY,
//	  the Azure and GCP credentials
//	PROXY_INTERNAL_APISERVER_ADDRESS          ProxyInternalAPI
//	the konnectivity sidecar                  ProbeDialer
//
// The pod's init containers have no counterpart. The operator waits for the guest's APIs, and names the
// one that is missing. It does not delete a leftover network-operator Deployment.
//
// The operator follows the values of the HostedControlPlane that [render.ControlPlane] lists, and writes its conditions
// there as network.operator.openshift.io/TYPE. With [Hosted.ControlPlane] and [Hosted.NoConditions] it never touches
// that object: you pass the values in, copy the conditions from [Operator.StatusManager], and obey pauses yourself.
// A started operator sees a change in those values at its next pass; call Reconcile to make one.
//
// These Deployments run in the control plane's namespace, with this many replicas when it is HighlyAvailable:
//
//	ovnkube-control-plane            2  for OVN-Kubernetes
//	network-node-identity            3  for any plugin, unless turned off
//	multus-admission-controller      2  for Multus
//	cloud-network-config-controller  1  for OVN-Kubernetes on AWS, Azure, GCP and OpenStack
//
// Their Services, ConfigMaps and monitoring objects are there too, and all else is in the guest. They have no
// owner, and go with the namespace. CPU and memory requests that you tune on the containers of ovnkube-control-plane, or on the
// container multus-admission-controller, are kept. The Secrets that the pods mount are HyperShift's to supply, and are not checked.
//
// # Rights of a hosted operator
//
// In the guest it needs cluster-admin. With [Hosted.Config], either of the Roles that HyperShift gives its own network
// operator is enough, and nothing outside the namespace is read. With ControlPlane and NoConditions it needs no rule for
// hostedcontrolplanes. The Role for other plugins than OVN-Kubernetes allows no monitoring objects, and no deletion of
// ovnkube-identity-cm: the operator does without them, and asks again in each pass. [Hosted.Shared] needs the
// roles netop-watch and netop-control-plane of examples/hypershift/rbac.yaml.
//
// A guest's administrator can write anything that the operator reads there. So in the management cluster it writes only in
// the control plane's namespace, and deletes only what has its annotation and its field manager or label. Of the
// certificates that it copies from the guest it takes the data alone, and it copies at most ten conditions of others.
//
// # Failures of a hosted operator
//
// Each of these is retried, and named in the error of Reconcile:
//
//   - The guest is unreachable, rejects the credentials or refuses the Lease. The HostedControlPlane shows
//     NetworkOperatorAvailable=Unknown at once. After two minutes the operator is Degraded with NoOperConfig, and Available
//     is Unknown: there, in the StatusManager and in the metrics.
//   - The management cluster rejects the credentials. After two minutes the guest shows Degraded with BootstrapError.
//   - The CA ConfigMap or its key is missing. The operator is Progressing, and after two minutes Degraded with RenderError.
//   - The guest's infrastructure name is empty, stand-alone or no label value, or an API is not installed yet. The
//     operator is Progressing, and after two minutes Degraded with BootstrapError.
package netop
