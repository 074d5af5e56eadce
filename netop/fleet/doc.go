// Package fleet runs the network operators of many clusters in one process, and
// can divide the clusters between several such processes. For HyperShift, package hypershift fills a fleet for you.
//
// Add a [Fleet] to a manager or start it, and call [Fleet.Set] and [Fleet.Remove] as clusters come and go. Each cluster
// has an operator of its own, with its own goroutines and connection, so one that is unreachable, slow or
// failing holds up no other.
//
// Hosted clusters can share one connection to their management cluster, and one cache of it: give each the same
// [netop.Management] as [netop.Hosted.Shared]. The name kube-apiserver resolves only inside a control plane's namespace. So give
// [netop.Options.Config] an address such as kube-apiserver.NAMESPACE.svc, and set [netop.Hosted.APIServer].
//
// # Updates
//
// A new binary or new options may change the pods of every cluster. [Fleet.Forecast] tells what would restart,
// and the restarts go out in [Waves]. [Fleet.Status] tells how far a cluster is.
//
// While a cluster waits for its wave, the objects of the change stay as they are, even if someone edits them, and
// come back in their new form if they are deleted. All else is repaired as usual. If a change to the cluster's own
// specs restarts a waiting workload, the whole waiting change goes with it. The pods of EgressRouters are not part of a wave.
//
// A cluster that fails halts the waves. Going back to the old binary changes it back at once. With [Leases] the waves
// are kept in the Lease FLEET-waves, and deleting that goes on past a failed or stuck cluster.
//
// The command "netop plan" finds a fleet's settings in the cluster. It cannot know a Patch or components, and says so.
//
// # Replicas
//
// With [Options.Leases], replicas divide the clusters. Call Set and Remove for every cluster on every replica, so run your
// controller without leader election. The role netop-leases of examples/hypershift/rbac.yaml has the rights.
//
// When no replica has room, a cluster waits, and openshift_network_operator_fleet_unowned_clusters counts it. As with any
// Lease, a process that is frozen past its deadline may finish a write on waking, before it stops.
//
// Each operator also holds its cluster's own [netop.Lease], so it waits for a cluster-network-operator Deployment
// that is still there. The fleet's operators of one cluster share an identity, and do not wait for each other.
package fleet
