package diagnostics

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	networking "k8s.io/client-go/applyconfigurations/networking/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	source         = "network-check-source"
	sourcePort     = 17698
	sourcePortName = "check-endpoints"
)

func sourceDeployment(in *render.Input) *apps.DeploymentApplyConfiguration {
	placement := in.Cluster.Diagnostics.SourcePlacement
	template := pod(source, sourceAccount, placement.NodeSelector,
		build.NewContainer("check-endpoints", in.Release.Images.CheckSource).
			WithCommand("cluster-network-check-endpoints").
			WithArgs("--listen", fmt.Sprintf("0.0.0.0:%d", sourcePort), "--namespace", "$(POD_NAMESPACE)").
			WithEnv(build.FieldEnv("POD_NAME", "metadata.name"), build.FieldEnv("POD_NAMESPACE", "metadata.namespace")).
			WithPorts(build.Port(sourcePortName, sourcePort)).
			WithResources(build.Requests("10m", "40Mi")))
	template.Spec.WithTolerations(build.Tolerations(placement.Tolerations)...)

	return apps.Deployment(source, namespace).
		WithLabels(untracked()).
		WithAnnotations(build.NonCritical()).
		WithAnnotations(build.Description("Dials the endpoint of each PodNetworkConnectivityCheck")).
		WithSpec(apps.DeploymentSpec().
			WithReplicas(1).
			WithSelector(build.Selector(build.App(source))).
			WithStrategy(apps.DeploymentStrategy().WithType(appsv1.RecreateDeploymentStrategyType)).
			WithTemplate(template))
}

func sourceService() *core.ServiceApplyConfiguration {
	return build.HeadlessService(source, namespace, build.App(source), build.ServicePort(sourcePortName, sourcePort)).
		WithLabels(build.App(source))
}

func sourceMonitor() *build.Custom[build.ServiceMonitorSpec] {
	endpoint := build.Scrape(sourcePortName, source, namespace)
	endpoint.TLSConfig = build.TLSConfig{InsecureSkipVerify: true} // the source signs its own certificate
	monitor := build.ServiceMonitor(source, namespace, build.App(source), endpoint)
	monitor.Spec.JobLabel = "component"
	return monitor
}

// sourcePolicy allows all egress, since a check may name any endpoint.
func sourcePolicy() *networking.NetworkPolicyApplyConfiguration {
	return networking.NetworkPolicy(source, namespace).WithSpec(networking.NetworkPolicySpec().
		WithPodSelector(build.Selector(build.App(source))).
		WithPolicyTypes(networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress).
		WithIngress(build.IngressTo(sourcePort)).
		WithEgress(networking.NetworkPolicyEgressRule()))
}
