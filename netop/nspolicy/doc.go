// Package nspolicy enforces NamespaceNetworkPolicies, and isolates namespaces
// and workspaces, by writing Kubernetes or Calico network policies.
//
// A [Controller] needs no netop operator, and nothing from the manager that runs
// it. The cluster must serve the API: see [example.com/netop/nspolicy/v1alpha1.CRD].
//
// No invalid or unresolved rule allows more than it says. A policy that cannot
// be understood changes nothing, and a peer that cannot be resolved is left out.
package nspolicy

// Names that users and other programs see.
const (
	// Finalizer holds a policy until its back-end object is gone.
	Finalizer = "nsnp.finalizers.networking.kubesphere.io"
	// IsolateAnnotation isolates a Namespace when it is "enabled".
	IsolateAnnotation = "kubesphere.io/network-isolate"
	// WorkspaceLabel names a Namespace's workspace.
	WorkspaceLabel = "kubesphere.io/workspace"
	// NodeAddressesAnnotation lists, with ";" between them, the addresses that
	// traffic through a Node appears to come from. Isolation lets them in.
	NodeAddressesAnnotation = "kubesphere.io/snat-node-ips"
)

// The reasons of Warning events.
const (
	// ReasonInvalidSpec names the bad fields. The back end is left as it was, unless KubeSphere would enforce the policy even so.
	ReasonInvalidSpec = "InvalidSpec"
	// ReasonRuleWithoutPeers says that an ingress rule allows every source, or that an egress rule allows nothing.
	ReasonRuleWithoutPeers = "RuleWithoutPeers"
	// ReasonServiceUnresolved says that the policy is enforced without a peer.
	ReasonServiceUnresolved = "ServiceUnresolved"
	// ReasonSyncFailed says that the back end could not be brought up to date. That is retried.
	ReasonSyncFailed = "SyncFailed"
)

const (
	controllerName = "netop-nspolicy"
	managedByLabel = "app.kubernetes.io/managed-by"
	namePrefix     = "nsnp-"
)
