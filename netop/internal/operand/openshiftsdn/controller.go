package openshiftsdn

import (
	_ "embed"

	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

//go:embed controller.sh
var controllerScript string

const (
	// overrides is an administrator's ConfigMap of environment files: one for each node, and _master.
	overrides = "env-overrides"

	controllerMetricsPort, controllerLoopbackPort = 9106, 29100
)

func controller(in *render.Input) *apps.DaemonSetApplyConfiguration {
	pod := build.OnControlPlane(&in.Cluster, core.PodSpec()).
		WithHostNetwork(true).
		WithNodeSelector(build.Linux()).
		WithServiceAccountName(controllerName).
		WithSecurityContext(build.Nobody()).
		WithTolerations(build.Tolerate(corev1.TaintNodeNotReady).WithEffect(corev1.TaintEffectNoSchedule)).
		WithContainers(
			build.NewContainer(controllerName, in.Release.Images.SDN).
				WithCommand(build.Script(controllerName, controllerScript)...).
				WithArgs("--platform-type", build.Literal(string(in.Cluster.Platform.Type))).
				WithEnv(commonEnv(in)...).
				WithResources(build.Requests("10m", "50Mi")).
				WithVolumeMounts(build.Mount(overrides, "/env")),
			metricsProxy(in, controllerName, controllerMetricsPort, controllerLoopbackPort)).
		WithVolumes(build.OptionalConfigMap(overrides, overrides), build.PendingCertificate(certSecret(controllerName)))
	app := build.App(controllerName)
	return apps.DaemonSet(controllerName, namespace).
		WithLabels(app).
		WithAnnotations(build.Description("Gives nodes their subnets and namespaces their network IDs")).
		WithSpec(apps.DaemonSetSpec().WithSelector(build.Selector(app)).WithTemplate(build.PodTemplate(app).WithSpec(pod)))
}

func commonEnv(in *render.Input) []build.EnvVar {
	return append(append(build.APIServerEnv(in.Cluster.APIServer), build.NodeProxyEnv(&in.Cluster)...), build.FieldEnv("K8S_NODE_NAME", "spec.nodeName"))
}
