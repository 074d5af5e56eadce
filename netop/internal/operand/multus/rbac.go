package multus

import (
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/internal/dialect"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	// ToolsAccount is the ServiceAccount of the helpers in Multus' namespace.
	ToolsAccount = "multus-ancillary-tools"
	// Account is the ServiceAccount of the daemon when node identity is off.
	Account = "multus"
	// identityAccount has no rights: each node's daemon has a certificate of its own.
	identityAccount = "multus-node-identity"

	attachmentGroup = "k8s.cni.cncf.io"
	attachments     = "network-attachment-definitions"
)

func daemonAccount(in *render.Input) string {
	if in.Overrides.DisableNodeIdentity {
		return Account
	}
	return build.OwnAccount(in, identityAccount)
}

// observer is a role that sees pods and the networks that they ask for.
func observer(name string) *rbac.ClusterRoleApplyConfiguration {
	return rbac.ClusterRole(name).WithRules(
		build.Allow(build.Read, "apiextensions.k8s.io", "customresourcedefinitions customresourcedefinitions/status"),
		build.Allow(build.Read, attachmentGroup, "*"),
		build.Allow(build.Read, "", "namespaces pods"),
		build.Allow("get", "", "nodes"),
		build.RecordEvents())
}

func daemonAccess(in *render.Input) []any {
	const role = "multus"
	account := build.Account(Account, namespace)
	objects := []any{
		observer(role).WithRules(
			build.Allow(build.Read+" patch update", "", "pods/status"),
			build.Allow(build.Read+" create", "certificates.k8s.io", "certificatesigningrequests")),
		core.ServiceAccount(Account, namespace),
		build.ClusterRoleBinding("multus-transient", ToolsAccount, account),
	}
	if in.Overrides.DisableNodeIdentity {
		return append(objects, build.ClusterRoleBinding("multus-non-identity-enabled", role, account))
	}
	objects = append(objects, build.If(build.Dialect(in).OwnAccounts, core.ServiceAccount(identityAccount, namespace))...)
	return append(objects, build.ClusterRoleBinding("multus-group", role, build.Group("system:multus")))
}

func toolsAccess(has dialect.Multus) []any {
	const (
		whereabouts = "whereabouts-cni"
		manage      = build.Read + " create update patch delete"
	)
	account, role := build.Account(ToolsAccount, namespace), rbac.ClusterRole(whereabouts)
	pools := "ippools overlappingrangeipreservations"
	if has.NodeSlices {
		pools += " nodeslicepools nodeslicepools/status nodeslicepools/finalizers"
	}
	if has.NodeSlices && !has.NodeSliceController {
		pools += " nodesliceippools" // as that release spells it
	}
	role.WithRules(build.Allow(manage, "whereabouts.cni.cncf.io", pools))
	if has.NodeSliceController {
		role.WithRules(
			build.Allow(manage, attachmentGroup, attachments+" "+attachments+"/finalizers"),
			build.Allow(manage, "coordination.k8s.io", "leases"))
	}
	return []any{
		core.ServiceAccount(ToolsAccount, namespace),
		observer(ToolsAccount),
		build.ClusterRoleBinding(ToolsAccount, ToolsAccount, account),
		build.ClusterRoleBinding("multus-cluster-readers", ToolsAccount, build.Group("system:cluster-readers")),

		role.WithRules(build.Allow(build.Read, "", "pods nodes"), build.RecordEvents()),
		build.ClusterRoleBinding("multus-whereabouts", whereabouts, account),
		rbac.Role(whereabouts, namespace).WithRules(build.Allow("*", "coordination.k8s.io", "leases")),
		build.RoleBinding("multus-whereabouts", namespace, whereabouts, account),

		rbac.ClusterRole("net-attach-def-project").
			WithLabels(build.Labels{"rbac.authorization.k8s.io/aggregate-to-admin": "true"}).
			WithRules(build.Allow(build.Read, attachmentGroup, attachments)),
	}
}
