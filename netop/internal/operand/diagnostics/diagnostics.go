// Package diagnostics renders the pods that check the cluster's connectivity:
// one source, which dials, and a target on each node.
package diagnostics

import (
	"reflect"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	namespace     = names.DiagnosticsNamespace
	sourceAccount = "network-diagnostics"
)

// Enabled tells whether diagnostics run. The operator's own switch is the
// older one, and counts only while the cluster's configuration says nothing.
func Enabled(config configv1.NetworkDiagnostics, spec *operv1.NetworkSpec) bool {
	if reflect.ValueOf(config).IsZero() {
		return !spec.DisableNetworkDiagnostics
	}
	return config.Mode != configv1.NetworkDiagnosticsDisabled
}

// Render adds the source and the targets, if they are [Enabled].
func Render(in *render.Input, out *render.Builder) error {
	if !Enabled(in.Cluster.Diagnostics, &in.Spec) {
		return nil
	}
	out.Add(build.Namespace(namespace, "Checks of the cluster's connectivity"))
	out.Add(build.Policies(in, build.DefaultDeny(namespace))...)
	out.Add(access()...)
	out.Add(build.If(build.Dialect(in).OwnAccounts, core.ServiceAccount(target, namespace))...)
	out.Add(sourceDeployment(in), sourceService(in), sourceMonitor(in))
	out.Add(build.PrometheusAccess(namespace)...)
	out.Add(targetDaemonSet(in), targetService())
	// The source may dial anywhere, since a check may name any endpoint.
	out.Add(build.Policies(in, build.OpenPorts(source, namespace, build.App(source), sourcePort), targetPolicy())...)
	return nil
}

func access() []any {
	account := build.Account(sourceAccount, namespace)
	return []any{
		core.ServiceAccount(sourceAccount, namespace),
		rbac.Role(sourceAccount, namespace).WithRules(build.Allow(build.Read, "", "secrets")),
		build.RoleBinding(sourceAccount, namespace, sourceAccount, account),
		rbac.ClusterRole(sourceAccount).WithRules(
			build.Allow(build.Read, "", "endpoints namespaces pods services nodes"),
			build.Allow(build.Read+" create", "", "events").WithAPIGroups("events.k8s.io"),
			build.Allow(build.Read, "apps", "replicasets"),
			build.Allow(build.Read, "apiextensions.k8s.io", "customresourcedefinitions"),
			build.Allow(build.Read, "controlplane.operator.openshift.io", "podnetworkconnectivitychecks"),
			build.Allow("update", "controlplane.operator.openshift.io", "podnetworkconnectivitychecks/status"),
			build.Allow("create", "authorization.k8s.io", "subjectaccessreviews"),
			build.Allow("create", "authentication.k8s.io", "tokenreviews"),
			build.Allow(build.Read, "config.openshift.io", "infrastructures")),
		build.ClusterRoleBinding(sourceAccount, sourceAccount, account),
		build.RoleBinding(sourceAccount, "kube-system", "extension-apiserver-authentication-reader", account),
	}
}

// untracked keeps a workload out of the operator's status: a failing check is
// a finding about the network, and no fault of the rollout.
func untracked() build.Labels { return build.Labels{marks.StatusLabel: ""} }

// pod runs on any Linux node, unless nodes is set. Set and empty, it selects every node.
func pod(app string, nodes build.Labels, container build.Container) *core.PodTemplateSpecApplyConfiguration {
	if nodes == nil {
		nodes = build.Linux()
	}
	return build.PodTemplate(build.App(app)).
		WithLabels(build.Linux()).
		WithAnnotations(build.PinSCC("restricted-v2")).
		WithSpec(core.PodSpec().
			WithPriorityClassName("openshift-user-critical").
			WithSecurityContext(build.NonRoot()).
			WithNodeSelector(nodes).
			WithContainers(container.WithImagePullPolicy("IfNotPresent").WithSecurityContext(build.Confined())))
}
