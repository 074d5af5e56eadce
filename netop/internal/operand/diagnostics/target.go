package diagnostics

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	networking "k8s.io/client-go/applyconfigurations/networking/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	target     = "network-check-target"
	targetPort = 8080
)

func targetDaemonSet(in *render.Input) *apps.DaemonSetApplyConfiguration {
	placement := in.Cluster.Diagnostics.TargetPlacement
	if placement.Tolerations == nil {
		placement.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	template := pod(target, placement.NodeSelector,
		build.NewContainer("network-check-target-container", in.Release.Images.CheckTarget).
			WithCommand("cluster-network-check-target").
			WithEnv(build.FieldEnv("K8S_NODE_NAME", "spec.nodeName")).
			WithPorts(core.ContainerPort().WithContainerPort(targetPort).WithProtocol(corev1.ProtocolTCP)).
			WithResources(build.Requests("10m", "15Mi")).
			WithReadinessProbe(core.Probe().
				WithHTTPGet(core.HTTPGetAction().WithPath("/").WithPort(intstr.FromInt32(targetPort))).
				WithInitialDelaySeconds(30).
				WithTimeoutSeconds(10)))
	// The older field counts only in a new DaemonSet. So, as under upstream, one from before 4.22 keeps the default account.
	template.Spec.
		WithDeprecatedServiceAccount(build.OwnAccount(in, target)).
		WithTerminationGracePeriodSeconds(10).
		WithTolerations(build.Tolerations(placement.Tolerations)...).
		WithAffinity(build.AwayFromDPUs())

	return build.DaemonSet(target, namespace, "Answers the connectivity checks on each node", build.App(target), template).
		WithLabels(untracked()).
		WithAnnotations(build.NonCritical())
}

func targetService() *core.ServiceApplyConfiguration {
	return core.Service(target, namespace).WithSpec(core.ServiceSpec().
		WithSelector(build.App(target)).
		WithPorts(core.ServicePort().WithProtocol(corev1.ProtocolTCP).WithPort(80).WithTargetPort(intstr.FromInt32(targetPort))))
}

// targetPolicy admits any client, so that an administrator can repeat a check by hand.
func targetPolicy() *networking.NetworkPolicyApplyConfiguration {
	return networking.NetworkPolicy(target, namespace).WithSpec(networking.NetworkPolicySpec().
		WithPodSelector(build.Selector(build.App(target))).
		WithPolicyTypes(networkingv1.PolicyTypeIngress).
		WithIngress(build.IngressTo(targetPort)))
}
