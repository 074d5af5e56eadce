package build

import (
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

// NodeDaemon is a DaemonSet of the network's own pods, which the autoscaler
// leaves alone. It updates a share of the nodes, such as "10%", at a time.
func NodeDaemon(name, namespace string, selector Labels, share string, pod *core.PodSpecApplyConfiguration) *apps.DaemonSetApplyConfiguration {
	strategy := RollingTenPercent()
	strategy.RollingUpdate.WithMaxUnavailable(intstr.FromString(share))
	return apps.DaemonSet(name, namespace).WithSpec(apps.DaemonSetSpec().
		WithSelector(Selector(selector)).
		WithUpdateStrategy(strategy).
		WithTemplate(PodTemplate(selector).WithLabels(InfraLabels()).WithAnnotations(NoEviction()).WithSpec(pod)))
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
