package allowlist

import (
	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

// copier's pods turn ready once the list is on their node.
func copier(image string) *apps.DaemonSetApplyConfiguration {
	const (
		marker = "/state/copied"
		script = "install -m 0644 /list/" + fileName + " /tuning/ && touch " + marker + " && exec sleep infinity"
	)
	app := build.App(copierName)
	return apps.DaemonSet(copierName, names.MultusNamespace).WithSpec(apps.DaemonSetSpec().
		WithSelector(build.Selector(app)).
		WithTemplate(build.PodTemplate(app).WithAnnotations(build.NoEviction()).WithSpec(core.PodSpec().
			WithHostNetwork(true).
			WithServiceAccountName("multus-ancillary-tools").
			WithPriorityClassName("openshift-user-critical").
			WithTerminationGracePeriodSeconds(1). // sleep, as process 1, ignores SIGTERM
			WithContainers(build.NewContainer("copy-allowlist", image).
				WithCommand("/bin/sh", "-c", script).
				WithResources(build.Requests("10m", "10Mi")).
				WithSecurityContext(build.Privileged()).
				WithReadinessProbe(core.Probe().WithPeriodSeconds(2).WithExec(core.ExecAction().WithCommand("test", "-e", marker))).
				WithVolumeMounts(build.Mount("list", "/list"), build.Mount("tuning", "/tuning"), build.Mount("state", "/state"))).
			WithVolumes(
				build.ConfigMapVolume("list", listName),
				build.HostDir("tuning", "/etc/cni/tuning/", corev1.HostPathDirectoryOrCreate),
				build.EmptyDir("state")))))
}

// aim sends a pod to the named nodes, or with none to all, whatever their taints.
func aim(pod *core.PodSpecApplyConfiguration, nodes []string) {
	pod.WithTolerations(build.Tolerate("")).WithNodeSelector(build.Linux())
	if len(nodes) == 0 {
		return
	}
	selector := core.NodeSelector()
	for _, node := range nodes { // a field may be compared with one value only
		selector.WithNodeSelectorTerms(core.NodeSelectorTerm().WithMatchFields(
			core.NodeSelectorRequirement().WithKey("metadata.name").WithOperator(corev1.NodeSelectorOpIn).WithValues(node)))
	}
	pod.WithAffinity(core.Affinity().WithNodeAffinity(core.NodeAffinity().WithRequiredDuringSchedulingIgnoredDuringExecution(selector)))
}
