package multus

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	metricsName    = "network-metrics-daemon"
	metricsAccount = "metrics-daemon-sa"
	metricsCert    = "metrics-daemon-secret"
	metricsPort    = 8443
)

// metrics tells Prometheus which network each interface of a pod is on.
func metrics(in *render.Input) []any {
	const role, service = "metrics-daemon-role", "network-metrics-service"
	serviceLabels := build.Labels{"service": service}

	endpoint := build.Scrape("metrics", service, namespace)
	endpoint.Interval, endpoint.HonorLabels = "10s", true
	monitor := build.ServiceMonitor("monitor-network", namespace, serviceLabels, endpoint).WithLabels(build.Labels{"name": "monitor-network"})
	monitor.Spec.JobLabel = ""

	return slices.Concat([]any{
		core.ServiceAccount(metricsAccount, namespace),
		rbac.ClusterRole(role).
			WithRules(build.Allow(build.Read, "", "pods"), build.Allow(build.Read, attachmentGroup, attachments)).
			WithRules(build.ReviewClients()...),
		build.ClusterRoleBinding(metricsAccount+"-rolebinding", role, build.Account(metricsAccount, namespace)),
		metricsDaemon(in),
		build.HeadlessService(service, namespace, build.App(metricsName), build.ServicePort("metrics", metricsPort).WithTargetPort(intstr.FromString("https"))).
			WithLabels(serviceLabels).
			WithAnnotations(build.Labels{"prometheus.io/scrape": "true"}).
			WithAnnotations(build.AlphaServingCert(metricsCert)),
		monitor,
	}, build.Policies(in, build.OpenPorts("network-metrics", namespace, build.App(metricsName), metricsPort)), build.PrometheusAccess(namespace))
}

func metricsDaemon(in *render.Input) *apps.DaemonSetApplyConfiguration {
	return build.NodeDaemon(metricsName, namespace, "Reports the network of each pod interface as a metric", build.App(metricsName), "33%", core.PodSpec().
		WithServiceAccountName(metricsAccount).
		WithPriorityClassName("openshift-user-critical").
		WithNodeSelector(build.Linux()).
		WithTolerations(build.Tolerate("")).
		WithAffinity(build.AwayFromDPUs()).
		WithSecurityContext(build.Nobody()).
		WithContainers(
			build.NewContainer(metricsName, in.Release.Images.MetricsDaemon).
				WithImagePullPolicy(corev1.PullIfNotPresent).
				WithCommand("/usr/bin/network-metrics").
				WithArgs("--node-name", "$(NODE_NAME)").
				WithEnv(build.FieldEnv("NODE_NAME", "spec.nodeName")).
				WithResources(build.Requests("10m", "100Mi")),
			build.RBACProxy{
				Image: in.Release.Images.KubeRBACProxy, Port: metricsPort, Upstream: 9091, CertVolume: "metrics-certs", CertDir: "/etc/metrics", TLS: build.TLSOf(in),
			}.Container()).
		WithVolumes(build.SecretVolume("metrics-certs", metricsCert))).
		WithAnnotations(build.NonCritical())
}
