// Package kubeproxy provides Services for a network plugin that does not, and on DPUs.
package kubeproxy

import (
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/utils/ptr"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	// name is that of the namespace too.
	name       = "openshift-kube-proxy"
	app        = "kube-proxy"
	configFile = "kube-proxy-config.yaml"
	certSecret = "kube-proxy-metrics-certs" //nolint:gosec // a name
)

// Render adds nothing unless the effective spec deploys kube-proxy.
func Render(in *render.Input, out *render.Builder) error {
	if !ptr.Deref(in.Spec.DeployKubeProxy, false) {
		return nil
	}
	settings, err := settingsOf(&in.Spec, build.Dialect(in))
	if err != nil {
		return err
	}
	config := core.ConfigMap("proxy-config", name).WithData(build.Labels{configFile: settings.file})
	out.Add(
		build.Namespace(name, "The proxy that implements Services").
			WithLabels(build.Labels{"name": name}).WithLabels(build.RunLevelZero()).WithLabels(build.PodSecurity("privileged")))
	out.Add(build.Policies(in, build.DefaultDeny(name))...)
	out.Add(
		rbac.ClusterRole(name).
			WithRules(
				build.Allow(build.Read, "", "namespaces endpoints services pods nodes"),
				build.Allow(build.Read, "discovery.k8s.io", "endpointslices"),
				build.Allow(build.Read, "networking.k8s.io", "servicecidrs"),
				build.RecordEvents()).
			WithRules(build.ReviewClients()...),
		core.ServiceAccount(name, name),
		build.ClusterRoleBinding(name, name, build.Account(name, name)),
		config,
		daemon(in, settings, config),
		build.ServiceMonitor("monitor-"+app, name, build.App(app), build.Scrape("metrics", name, name)),
		build.MetricsService(name, name, build.App(app), build.ServicePort("metrics", settings.metricsPort)).
			WithAnnotations(build.ServingCert(certSecret)))
	out.Add(build.PrometheusAccess(name)...)
	return nil
}

func daemon(in *render.Input, settings settings, config *core.ConfigMapApplyConfiguration) *apps.DaemonSetApplyConfiguration {
	healthy := func() *core.ProbeApplyConfiguration {
		return core.Probe().WithHTTPGet(core.HTTPGetAction().WithPath("/healthz").WithPort(intstr.FromString("healthz")))
	}
	pod := build.NodePod().
		WithServiceAccountName(name).
		WithContainers(
			build.NewContainer(app, in.Release.Images.KubeProxy).
				WithCommand("/usr/bin/kube-proxy").
				WithArgs("--config=/config/"+configFile, "--hostname-override=$(K8S_NODE_NAME)").
				WithEnv(build.APIServerEnv(build.NodeLocalAPIServer(in))...).
				WithEnv(build.FieldEnv("K8S_NODE_NAME", "spec.nodeName")).
				WithPorts(build.Port("healthz", settings.healthPort)).
				WithLivenessProbe(healthy()).
				WithReadinessProbe(healthy().WithInitialDelaySeconds(5).WithPeriodSeconds(5)).
				WithResources(build.Requests("100m", "200Mi")).
				WithSecurityContext(build.Privileged()).
				WithVolumeMounts(
					// The image runs the node's own iptables.
					build.Mount("host-slash", "/host").WithReadOnly(true).WithMountPropagation(corev1.MountPropagationHostToContainer),
					build.Mount("config", "/config").WithReadOnly(true)),
			build.RBACProxy{
				Image: in.Release.Images.KubeRBACProxy, Port: settings.metricsPort, Upstream: ownMetricsPort,
				CertVolume: certSecret, CertDir: "/etc/pki/tls/metrics-certs", AwaitCert: true, TLS: build.TLSOf(in),
			}.Container()).
		WithVolumes(build.HostPath("host-slash", "/"), build.ConfigMapVolume("config", *config.Name), build.PendingCertificate(certSecret))
	if dpu := in.Cluster.Offload.DPU; dpu.InUse && in.Spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes {
		pod.WithNodeSelector(build.Labels{dpu.Key: dpu.Value})
	}

	ds := build.NodeDaemon(name, name, "Implements Services on each node", build.App(app), "33%", pod)
	ds.Spec.Template.WithAnnotations(build.ConfigHash(config))
	return ds
}
