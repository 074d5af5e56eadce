// Package hypershift runs the networks of HyperShift's hosted clusters from one controller-runtime manager, in place of
// a cluster-network-operator pod for each. It imports no HyperShift module. docs/hypershift.md is the guide.
//
// [Setup] returns a [fleet.Fleet] whose clusters are named NAMESPACE/NAME, and whose metrics also have the label _id.
//
// # Options of a cluster
//
// It derives them as HyperShift derives that pod's environment, from the HostedControlPlane and its kubeconfig Secret.
// The management cluster's proxy, user ID and monitoring group come from the Deployment control-plane-operator beside them.
// A change of the Secret or of a release image replaces the cluster's operator. A cluster whose options
// cannot be derived is logged and retried, and goes on as it was.
//
// # Coming and going
//
// When a cluster begins to match the selector, its operator waits for the cluster's Lease. If another holds that, the
// Deployment cluster-network-operator is scaled to zero. No pod of the network restarts. When it stops matching, the
// Lease is released, that Deployment is scaled back, and netop's own Lease, settings and hashes of applied objects are deleted.
// While spec.pausedUntil is in force, both wait.
//
// When a HostedControlPlane is deleted, its operator stops at once, and the network's objects are deleted from its
// namespace once it has gone. There is no finalizer: what a stopped process misses, the next one clears up.
//
// # Rights
//
// It needs the three roles of examples/hypershift/rbac.yaml. Across namespaces it reads only the Secrets named
// service-network-admin-kubeconfig. The control planes' network policies must admit its pods to
// kube-apiserver and konnectivity-server-local.
package hypershift
