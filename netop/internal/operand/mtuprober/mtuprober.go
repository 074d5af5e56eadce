// Package mtuprober renders the Job that finds the MTU of the nodes' network.
package mtuprober

import (
	"errors"
	"math"

	corev1 "k8s.io/api/core/v1"
	batch "k8s.io/client-go/applyconfigurations/batch/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

// Render adds the Job and its permissions. It needs no spec.
func Render(in *render.Input, out *render.Builder) error {
	if in.Release.Images.CheckTarget == "" {
		return errors.New("the release names no CheckTarget image, which the MTU prober runs")
	}
	const name, namespace = names.MTUProber, names.OperatorNamespace
	out.Add(
		core.ServiceAccount(name, namespace),
		rbac.Role(name, namespace).WithRules(build.Allow("create patch update", "", "configmaps")),
		build.RoleBinding(name, namespace, name, build.Account(name, namespace)),
		batch.Job(name, namespace).
			WithAnnotations(build.Description("Measures the MTU of a node's default routes, from which the pods' MTU is derived.")).
			WithAnnotations(build.Labels{marks.CreateOnlyAnnotation: ""}). // a Job's template cannot change
			WithSpec(batch.JobSpec().
				WithBackoffLimit(math.MaxInt32). // nothing is installed until it succeeds
				WithTemplate(core.PodTemplateSpec().WithSpec(pod(in)))),
	)
	return nil
}

func pod(in *render.Input) *core.PodSpecApplyConfiguration {
	spec := core.PodSpec().
		WithServiceAccountName(names.MTUProber).
		WithHostNetwork(true).
		WithNodeSelector(build.Linux()).
		WithPriorityClassName("system-cluster-critical").
		WithRestartPolicy(corev1.RestartPolicyOnFailure).
		WithContainers(build.NewContainer("prober", in.Release.Images.CheckTarget).
			WithCommand("/usr/bin/cluster-network-operator", "probe-mtu", "--namespace="+names.OperatorNamespace, "--name="+names.MTUResult).
			WithEnv(build.APIServerEnv(in.Cluster.APIServer)...).
			WithEnv(build.NodeProxyEnv(&in.Cluster)...).
			WithResources(build.Requests("10m", "20Mi")))
	for _, taint := range []string{"node-role.kubernetes.io/master", corev1.TaintNodeNotReady, corev1.TaintNodeNetworkUnavailable} {
		spec.WithTolerations(build.Tolerate(taint).WithEffect(corev1.TaintEffectNoSchedule))
	}
	return spec
}
