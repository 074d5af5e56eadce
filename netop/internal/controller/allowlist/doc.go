// Package allowlist carries the administrator's list of the sysctls that the
// tuning CNI plugin may set to every node.
//
// The list is the ConfigMap openshift-multus/cni-sysctl-allowlist, and deleting it restores
// the defaults. At start and after each change, the DaemonSet cni-sysctl-allowlist-ds
// copies it to /etc/cni/tuning, and is deleted when all its pods are ready or after 60
// seconds.
//
// A new node starts with the defaults. So once the list has been edited, it goes to tainted
// nodes too, and again to each node that joins or comes back.
package allowlist
