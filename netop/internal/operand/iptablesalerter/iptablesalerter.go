// Package iptablesalerter renders the DaemonSet that warns, with an event, of each pod that uses iptables.
package iptablesalerter

import (
	_ "embed"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	name       = "iptables-alerter"
	namespace  = names.OperatorNamespace
	role       = "openshift-iptables-alerter"
	scripts    = "iptables-alerter-script"
	scriptDir  = "/iptables-alerter"
	scriptFile = "iptables-alerter.sh"
)

//go:embed iptables-alerter.sh
var script string

// Render adds the alerter, unless it is turned off.
func Render(in *render.Input, out *render.Builder) error {
	if in.Overrides.DisableIPTablesAlerter {
		return nil
	}
	configMap := core.ConfigMap(scripts, namespace).WithData(build.Labels{scriptFile: script})
	out.Add(
		rbac.ClusterRole(role).WithRules(build.Allow("get list create", "", "events").WithAPIGroups("events.k8s.io")),
		core.ServiceAccount(name, namespace),
		build.ClusterRoleBinding(role, role, build.Account(name, namespace)),
		configMap,
		daemonSet(in, configMap),
	)
	out.Add(build.Policies(in, build.OpenEgress(name, namespace, build.App(name)))...)
	return nil
}

func daemonSet(in *render.Input, configMap *core.ConfigMapApplyConfiguration) *apps.DaemonSetApplyConfiguration {
	ds := build.NodeDaemon(name, namespace, "Posts an event for each pod that uses iptables", build.App(name), "10%", build.NodePod().
		WithHostPID(true).
		WithServiceAccountName(name).
		WithPriorityClassName("openshift-user-critical").
		WithTerminationGracePeriodSeconds(10).
		WithVolumes(build.Executable(build.ConfigMapVolume(scripts, scripts)), build.HostPath("host-slash", "/")).
		WithContainers(container(in)))
	if !build.Dialect(in).AlerterOnEveryNode {
		ds.Spec.Template.Spec.Tolerations = nil
		ds.Spec.Template.Spec.WithTolerations(build.Tolerate(build.MasterRole).WithEffect(corev1.TaintEffectNoSchedule))
	}
	ds.Spec.Template.WithAnnotations(build.ConfigHash(configMap))
	return ds.WithAnnotations(build.NonCritical())
}

func container(in *render.Input) build.Container {
	return build.NewContainer(name, in.Release.Images.CLI).
		WithCommand(scriptDir+"/"+scriptFile).
		WithEnv(
			build.Env("CONTAINER_RUNTIME_ENDPOINT", "unix:///run/crio/crio.sock"),
			build.FieldEnv("ALERTER_POD_NAME", "metadata.name")).
		WithResources(build.Requests("10m", "65Mi").WithLimits(corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m")})).
		WithSecurityContext(build.Privileged()).
		WithVolumeMounts(
			build.Mount(scripts, scriptDir),
			build.Mount("host-slash", "/host").WithReadOnly(true).WithMountPropagation(corev1.MountPropagationHostToContainer))
}
