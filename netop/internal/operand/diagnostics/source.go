package diagnostics

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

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

	d := build.Deployment(source, namespace, "Dials the endpoint of each PodNetworkConnectivityCheck", build.App(source), template)
	d.Spec.WithReplicas(1).WithStrategy(apps.DeploymentStrategy().WithType(appsv1.RecreateDeploymentStrategyType))
	return d.WithLabels(untracked()).WithAnnotations(build.NonCritical())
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
