package ovn

import (
	configv1 "github.com/openshift/api/config/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/internal/dialect"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

const (
	nodeAccount         = "ovn-kubernetes-node"
	controlPlaneAccount = "ovn-kubernetes-control-plane"

	ovnGroup    = "k8s.ovn.org"
	cniGroup    = "k8s.cni.cncf.io"
	policyGroup = "policy.networking.k8s.io"

	adminPolicies = "adminnetworkpolicies baselineadminnetworkpolicies"
	userNetworks  = "userdefinednetworks clusteruserdefinednetworks"

	change = "patch update"
	manage = build.Read + " create delete " + change
)

type rules = []*rbac.PolicyRuleApplyConfiguration

// sharedRules are the rights of both the nodes and the control plane.
func (n *network) sharedRules() rules {
	r := rules{
		build.Allow(build.Read, "", "namespaces nodes pods services"),
		build.Allow(change, "", "nodes/status pods/status"),
		build.RecordEvents(),
		build.Allow(build.Read, "apiextensions.k8s.io", "customresourcedefinitions"),
		build.Allow("use", "security.openshift.io", "securitycontextconstraints").WithResourceNames("privileged"),
		build.Allow(build.Read, ovnGroup, "adminpolicybasedexternalroutes egressfirewalls egressips egressqoses egressservices"),
		build.Allow("patch", ovnGroup, "adminpolicybasedexternalroutes/status egressfirewalls/status egressqoses/status"),
		build.Allow(build.Read, cniGroup, "network-attachment-definitions multi-networkpolicies"),
	}
	r = append(r, n.gated(dialect.NetworkSegmentation, build.Allow(build.Read, ovnGroup, userNetworks))...)
	r = append(r, n.gated(dialect.AdminNetworkPolicy, build.Allow("patch", policyGroup, "adminnetworkpolicies/status baselineadminnetworkpolicies/status"))...)
	if n.Cluster.Gate(dialect.NetworkConnect) {
		r = append(r, build.Allow(build.Read, ovnGroup, "clusternetworkconnects"))
	}
	if n.advertisesRoutes() {
		r = append(r, build.Allow(build.Read, ovnGroup, "routeadvertisements"))
	}
	if n.evpn() {
		r = append(r, build.Allow(build.Read, ovnGroup, "vteps"))
	}
	return r
}

// gated returns the rules if a gate is on.
func (n *network) gated(gate configv1.FeatureGateName, r ...*rbac.PolicyRuleApplyConfiguration) rules {
	if !n.Cluster.Gate(gate) {
		return nil
	}
	return r
}

func (n *network) dnsNameRules(verbs string) rules {
	return n.gated(dialect.DNSNameResolver, build.Allow(verbs, "network.openshift.io", "dnsnameresolvers"))
}

func leaseRule() *rbac.PolicyRuleApplyConfiguration {
	return build.Allow("create get list update", "coordination.k8s.io", "leases")
}

func (n *network) nodeRBAC() []any {
	const role, proxyRole = "openshift-ovn-kubernetes-node-limited", "openshift-ovn-kubernetes-kube-rbac-proxy"
	account := build.Account(nodeAccount, names.OVNNamespace)
	// Each subject has bindings of its own, so that old pods keep their rights until they are replaced.
	subject, binding, clusterBinding := account, role, role
	if n.nodeIdentity() {
		subject = build.Group("system:ovn-nodes")
		binding, clusterBinding = "openshift-ovn-kubernetes-nodes-identity-limited", "openshift-ovn-kubernetes-node-identity-limited"
	}
	return []any{
		core.ServiceAccount(nodeAccount, names.OVNNamespace),
		rbac.Role(role, names.OVNNamespace).WithRules(build.Allow(build.Read+" create "+change, "", "configmaps"), leaseRule()),
		build.RoleBinding(binding, names.OVNNamespace, role, subject),
		rbac.ClusterRole(role).WithRules(n.sharedRules()...).WithRules(n.dnsNameRules(build.Read)...).WithRules(
			build.Allow(build.Read, "", "endpoints"),
			build.Allow("list watch", "discovery.k8s.io", "endpointslices"),
			build.Allow(build.Read, "networking.k8s.io", "networkpolicies"),
			build.Allow(build.Read+" create", "certificates.k8s.io", "certificatesigningrequests"),
			build.Allow(build.Read, "operator.openshift.io", "networks"),
		).WithRules(n.gated(dialect.AdminNetworkPolicy, build.Allow(build.Read, policyGroup, adminPolicies))...),
		build.ClusterRoleBinding(clusterBinding, role, subject),
		rbac.ClusterRole(proxyRole).WithRules(build.ReviewClients()...),
		build.ClusterRoleBinding("openshift-ovn-kubernetes-node-kube-rbac-proxy", proxyRole, account),
	}
}

func (n *network) controlPlaneRBAC() []any {
	const role = "openshift-ovn-kubernetes-control-plane-limited"
	clusterRole := rbac.ClusterRole(role).WithRules(n.sharedRules()...).WithRules(build.ReviewClients()...).WithRules(n.dnsNameRules(manage)...).WithRules(
		build.Allow(change, "", "services"),
		build.Allow(build.Read, "discovery.k8s.io", "endpointslices"),
		build.Allow(change, ovnGroup, "egressips"),
		build.Allow("update", ovnGroup, "egressservices/status"),
		build.Allow(manage, "cloud.network.openshift.io", "cloudprivateipconfigs"),
		build.Allow("create patch", cniGroup, "network-attachment-definitions"),
	)
	clusterRole.WithRules(n.gated(dialect.PersistentIPs, build.Allow(build.Read, cniGroup, "ipamclaims"), build.Allow(change, cniGroup, "ipamclaims/status"))...)
	clusterRole.WithRules(n.gated(dialect.AdminNetworkPolicy, build.Allow("list", policyGroup, adminPolicies))...)
	clusterRole.WithRules(n.gated(dialect.NetworkSegmentation,
		build.Allow("update", "", "services/finalizers"),
		build.Allow("create delete update", "discovery.k8s.io", "endpointslices"),
		build.Allow(change, ovnGroup, "userdefinednetworks/status clusteruserdefinednetworks/status "+userNetworks),
		build.Allow("update", ovnGroup, "userdefinednetworks/finalizers clusteruserdefinednetworks/finalizers"),
		build.Allow("delete update", cniGroup, "network-attachment-definitions"))...)
	if n.Cluster.Gate(dialect.NetworkConnect) {
		clusterRole.WithRules(build.Allow(change, ovnGroup, "clusternetworkconnects clusternetworkconnects/status"))
	}
	if n.advertisesRoutes() {
		clusterRole.WithRules(build.Allow(change, ovnGroup, "routeadvertisements/status"), build.Allow(manage, "frrk8s.metallb.io", "frrconfigurations"))
	}
	if n.managesBGP() { // it advertises the default network itself
		clusterRole.WithRules(build.Allow("create delete "+change, ovnGroup, "routeadvertisements"))
	}
	if n.evpn() {
		clusterRole.WithRules(build.Allow(change, ovnGroup, "vteps vteps/status"))
	}
	account := build.Account(controlPlaneAccount, names.OVNNamespace)
	return []any{
		core.ServiceAccount(controlPlaneAccount, names.OVNNamespace),
		clusterRole,
		build.ClusterRoleBinding(role, role, account),
		rbac.Role(role, names.OVNNamespace).WithRules(build.Allow("create "+change, "", "endpoints"), leaseRule()),
		build.RoleBinding(role, names.OVNNamespace, role, account),
	}
}

// userRoles extend the cluster's standard roles to OVN-Kubernetes' resources.
func (n *network) userRoles() []any {
	extend := func(standard, name string) *rbac.ClusterRoleApplyConfiguration {
		return rbac.ClusterRole("openshift-ovn-kubernetes-" + name).WithLabels(build.Labels{"rbac.authorization.k8s.io/aggregate-to-" + standard: "true"})
	}
	return append([]any{
		extend("cluster-reader", "cluster-reader").WithRules(n.dnsNameRules(build.Read)...).WithRules(
			build.Allow(build.Read, ovnGroup, "adminpolicybasedexternalroutes egressfirewalls egressips egressqoses egressservices userdefinednetworks"),
			build.Allow(build.Read, policyGroup, adminPolicies),
			build.Allow(build.Read, "network.operator.openshift.io", "egressrouters"),
			build.Allow(build.Read, cniGroup, "network-attachment-definitions"),
		),
	}, build.If(n.segmented(),
		extend("edit", "udn-editor").WithRules(build.Allow("create delete "+change, ovnGroup, "userdefinednetworks")),
		extend("view", "udn-viewer").WithRules(build.Allow(build.Read, ovnGroup, "userdefinednetworks")))...)
}
