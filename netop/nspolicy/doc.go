// Package nspolicy enforces KubeSphere's NamespaceNetworkPolicies, and isolates namespaces
// and workspaces, by writing Kubernetes or Calico network policies.
//
// A [Controller] needs no netop operator, and nothing from the manager that runs it. A
// process may run many, each for another cluster. It writes nothing until the cluster
// serves the API: see [example.com/netop/nspolicy/v1alpha1.CRD]. That package describes
// each field. The limits on its lists keep the CRD's rules within the API server's cost
// budget.
//
// # Policies
//
// A policy covers all pods of its namespace, and policies add up. Traffic must be allowed
// at both ends. An egress list denies all other egress. DNS is added only in an isolated
// namespace, and not for an empty list, so elsewhere give it a rule.
//
// A policy allows nothing that KubeSphere 3.4 denies for the same object. The exception is
// egress to a Service: KubeSphere opens the Service's own ports, and this package the
// rule's ports or else the target ports, which are what a network plugin sees.
//
// A policy has no status. Its problems are Warning events, with reasons such as
// [ReasonInvalidSpec], and each is repeated every 50 minutes while it lasts.
//
// # Mistakes never widen a policy
//
//   - A Service that is missing, has no selector or is an ExternalName is left out, and the
//     rest is enforced. So is one without ports, in an egress rule that names none.
//   - If all peers of a rule are left out, the rule is dropped and its direction stays
//     restricted.
//   - The CRD refuses an unknown field in spec, and KubeSphere 2's format, whichever client
//     sends it. KubeSphere 3's CRD drops unknown fields first, so there a misspelt "from"
//     leaves a rule without peers, which gets [ReasonRuleWithoutPeers].
//   - Another CRD may admit an unknown entry in policyTypes, a name that nothing can have,
//     or a peer of several kinds. The policy is then enforced as KubeSphere would, with a
//     warning: the entry or peer is left out, and of several kinds service counts before
//     namespace, and that before ipBlock.
//   - Any other invalid policy leaves the back end as it was, with a warning. It can still
//     be deleted.
//   - A watch may lag, so a policy is read again before it is written, and a Namespace
//     before its isolation is lifted.
//
// # Back ends
//
// By default a policy becomes the NetworkPolicy nsnp-NAME, without its source's labels and
// annotations. The rules keep their order, and an egress Service gets a rule of its own.
//
// With [Options.Calico] it becomes Calico's default.nsnp-NAME, with one Allow for each
// protocol and peer, and for each 50 ports. Calico's newer CRDs refuse more than 1,024
// rules in a direction. It has its source's labels and annotations, except Calico's and
// Tigera's own keys and kubectl's last-applied copy.
//
// Both clear the host bits of CIDRs. The object has the label app.kubernetes.io/managed-by:
// netop-nspolicy and is controlled by its source. Edits and deletions are undone. An
// existing object of that name is adopted unless something else controls it, and only
// controlled objects are deleted. A valid policy gets the [Finalizer] before anything is
// written.
//
// A [Provider] is a back end of your own. It is not watched, so its drift is found within
// [Options.Resync].
//
// # Isolation
//
// A Namespace whose [IsolateAnnotation] is "enabled", in any letter case, accepts traffic
// only from itself. Otherwise, one with a [WorkspaceLabel] for which
// [Options.WorkspaceIsolated] is true accepts it only from the namespaces with the same
// label. Either gets the policy nsnp-network-isolate, which goes when neither holds. Users'
// policies are enforced in every state, and never deleted.
//
// That policy also lets in [Options.AllowedIngressNamespaces], and the addresses in each
// Node's [NodeAddressesAnnotation]. If some policy in the namespace has an egress rule, it
// allows egress to [Options.NodeLocalDNS] and [Options.DNSServices], and restricts the
// rest.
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
