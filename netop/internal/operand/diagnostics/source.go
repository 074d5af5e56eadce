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
	sourceCert     = source + "-metrics-certs"
)

func sourceDeployment(in *render.Input) *apps.DeploymentApplyConfiguration {
	placement := in.Cluster.Diagnostics.SourcePlacement
	template := pod(source, placement.NodeSelector,
		build.NewContainer("check-endpoints", in.Release.Images.CheckSource).
			WithCommand("cluster-network-check-endpoints").
			WithArgs("--listen", fmt.Sprintf("0.0.0.0:%d", sourcePort)).
			WithArgs(build.TLSOf(in).Flags()...).
			WithEnv(build.FieldEnv("POD_NAME", "metadata.name"), build.FieldEnv("POD_NAMESPACE", "metadata.namespace")).
			WithPorts(build.Port(sourcePortName, sourcePort)).
			WithResources(build.Requests("10m", "40Mi")))
	template.Spec.WithServiceAccountName(sourceAccount).WithTolerations(build.Tolerations(placement.Tolerations)...)
	if checker := &template.Spec.Containers[0]; build.Dialect(in).CheckSourceCertificate {
		// The image may be upstream's or ours, and each has its own place for the certificate.
		const volume = "metrics-certs"
		checker.WithVolumeMounts(build.Mount(volume, "/etc/pki/tls/metrics-certs").WithReadOnly(true), build.Mount(volume, "/var/run/secrets/serving-cert").WithReadOnly(true))
		template.Spec.WithVolumes(build.SecretVolume(volume, sourceCert))
	} else {
		checker.WithArgs("--namespace", "$(POD_NAMESPACE)")
	}

	d := build.Deployment(source, namespace, "Dials the endpoint of each PodNetworkConnectivityCheck", build.App(source), template)
	d.Spec.WithReplicas(1).WithStrategy(apps.DeploymentStrategy().WithType(appsv1.RecreateDeploymentStrategyType))
	return d.WithLabels(untracked()).WithAnnotations(build.NonCritical())
}

func sourceService(in *render.Input) *core.ServiceApplyConfiguration {
	service := build.HeadlessService(source, namespace, build.App(source), build.ServicePort(sourcePortName, sourcePort))
	if build.Dialect(in).CheckSourceCertificate {
		service.WithAnnotations(build.ServingCert(sourceCert))
	}
	return service.WithLabels(build.App(source))
}

func sourceMonitor(in *render.Input) *build.Custom[build.ServiceMonitorSpec] {
	endpoint := build.Scrape(sourcePortName, source, namespace)
	if !build.Dialect(in).CheckSourceCertificate {
		endpoint.TLSConfig = build.TLSConfig{InsecureSkipVerify: true} // the source signs its own
	}
	monitor := build.ServiceMonitor(source, namespace, build.App(source), endpoint)
	monitor.Spec.JobLabel = "component"
	return monitor
}
