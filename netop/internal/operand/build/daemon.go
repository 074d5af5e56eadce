package build

import (
	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	networking "k8s.io/client-go/applyconfigurations/networking/v1"
)

// NodePod is a pod on the host network of every Linux node, whatever its taints.
func NodePod() *core.PodSpecApplyConfiguration {
	return core.PodSpec().
		WithHostNetwork(true).
		WithNodeSelector(Linux()).
		WithPriorityClassName("system-node-critical").
		WithTolerations(Tolerate(""))
}

// DaemonSet updates a tenth of the nodes at a time.
func DaemonSet(name, namespace, description string, selector Labels, template *core.PodTemplateSpecApplyConfiguration) *apps.DaemonSetApplyConfiguration {
	return apps.DaemonSet(name, namespace).WithAnnotations(Description(description)).WithSpec(apps.DaemonSetSpec().
		WithSelector(Selector(selector)).
		WithUpdateStrategy(apps.DaemonSetUpdateStrategy().
			WithType(appsv1.RollingUpdateDaemonSetStrategyType).
			WithRollingUpdate(apps.RollingUpdateDaemonSet().WithMaxUnavailable(intstr.FromString("10%")))).
		WithTemplate(template))
}

// NodeDaemon is a DaemonSet of the network's own pods, which the autoscaler
// leaves alone. It updates a share of the nodes, such as "10%", at a time.
func NodeDaemon(name, namespace, description string, selector Labels, share string, pod *core.PodSpecApplyConfiguration) *apps.DaemonSetApplyConfiguration {
	ds := DaemonSet(name, namespace, description, selector, PodTemplate(selector).WithLabels(InfraLabels()).WithAnnotations(NoEviction()).WithSpec(pod))
	ds.Spec.UpdateStrategy.RollingUpdate.WithMaxUnavailable(intstr.FromString(share))
	return ds
}

// Deployment has the API's defaults for its replicas and strategy.
func Deployment(name, namespace, description string, selector Labels, template *core.PodTemplateSpecApplyConfiguration) *apps.DeploymentApplyConfiguration {
	return apps.Deployment(name, namespace).WithAnnotations(Description(description)).
		WithSpec(apps.DeploymentSpec().WithSelector(Selector(selector)).WithTemplate(template))
}

// NoSurge replaces a Deployment's pods one by one, stopping each before its successor starts.
func NoSurge() *apps.DeploymentStrategyApplyConfiguration {
	return apps.DeploymentStrategy().
		WithType(appsv1.RollingUpdateDeploymentStrategyType).
		WithRollingUpdate(apps.RollingUpdateDeployment().WithMaxSurge(intstr.FromInt32(0)).WithMaxUnavailable(intstr.FromInt32(1)))
}

// OpenPorts is a network policy that admits anyone to the pods' ports. It lets
// the pods out to anywhere, since no policy can name the API server.
func OpenPorts(name, namespace string, pods Labels, ports ...int32) *networking.NetworkPolicyApplyConfiguration {
	spec := networking.NetworkPolicySpec().
		WithPodSelector(Selector(pods)).
		WithPolicyTypes(networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress).
		WithEgress(networking.NetworkPolicyEgressRule())
	for _, port := range ports {
		spec.WithIngress(IngressTo(port))
	}
	return networking.NetworkPolicy(name, namespace).WithSpec(spec)
}

// OpenEgress is a network policy that lets the pods out to anywhere.
func OpenEgress(name, namespace string, pods Labels) *networking.NetworkPolicyApplyConfiguration {
	return networking.NetworkPolicy(name, namespace).WithSpec(networking.NetworkPolicySpec().
		WithPodSelector(Selector(pods)).
		WithPolicyTypes(networkingv1.PolicyTypeEgress).
		WithEgress(networking.NetworkPolicyEgressRule()))
}
