package build

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"
)

// Read is the verbs of a watcher, for [Allow].
const Read = "get list watch"

// Allow is a rule for one API group. Verbs and resources are separated by spaces.
func Allow(verbs, group, resources string) *rbac.PolicyRuleApplyConfiguration {
	return rbac.PolicyRule().WithVerbs(strings.Fields(verbs)...).WithAPIGroups(group).WithResources(strings.Fields(resources)...)
}

// Account is a ServiceAccount as a subject.
func Account(name, namespace string) *rbac.SubjectApplyConfiguration {
	return rbac.Subject().WithKind(rbacv1.ServiceAccountKind).WithName(name).WithNamespace(namespace)
}

// Group is a group as a subject.
func Group(name string) *rbac.SubjectApplyConfiguration {
	return rbac.Subject().WithAPIGroup(rbacv1.GroupName).WithKind(rbacv1.GroupKind).WithName(name)
}

// ClusterRoleBinding binds a ClusterRole.
func ClusterRoleBinding(name, role string, subjects ...*rbac.SubjectApplyConfiguration) *rbac.ClusterRoleBindingApplyConfiguration {
	return rbac.ClusterRoleBinding(name).WithRoleRef(RoleRef("ClusterRole", role)).WithSubjects(subjects...)
}

// RoleBinding binds a Role of the same namespace.
func RoleBinding(name, namespace, role string, subjects ...*rbac.SubjectApplyConfiguration) *rbac.RoleBindingApplyConfiguration {
	return rbac.RoleBinding(name, namespace).WithRoleRef(RoleRef("Role", role)).WithSubjects(subjects...)
}

// RoleRef refers to a Role or ClusterRole.
func RoleRef(kind, name string) *rbac.RoleRefApplyConfiguration {
	return rbac.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind(kind).WithName(name)
}

// RecordEvents lets a controller report events, through either API.
func RecordEvents() *rbac.PolicyRuleApplyConfiguration {
	return Allow("create patch update", "", "events").WithAPIGroups("events.k8s.io")
}

// ReviewClients lets an [RBACProxy] find out who a client is, and what it may do.
func ReviewClients() []*rbac.PolicyRuleApplyConfiguration {
	return []*rbac.PolicyRuleApplyConfiguration{
		Allow("create", "authentication.k8s.io", "tokenreviews"),
		Allow("create", "authorization.k8s.io", "subjectaccessreviews"),
	}
}
