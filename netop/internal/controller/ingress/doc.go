// Package ingress lets network policies that admit the ingress routers match
// them when they run on the host network.
//
// While the default IngressController publishes by HostNetwork, the namespace
// openshift-host-network has the labels policy-group.network.openshift.io/ingress: "" and
// network.openshift.io/policy-group: ingress. Another strategy removes them. While there is
// no IngressController they stay as they are.
package ingress
