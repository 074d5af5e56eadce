// Package frr renders FRR-K8s, which runs the FRR routing suite on every node.
package frr

import (
	_ "embed"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/internal/dialect"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/operand/crd"
	"example.com/netop/render"
)

const (
	name      = "frr-k8s"
	namespace = "openshift-frr-k8s"
	account   = "frr-k8s-daemon"
	group     = "frrk8s.metallb.io"
	startup   = "frr-startup"

	metricsSecret = "frr-k8s-certs-secret" //nolint:gosec // a name
)

var (
	//go:embed daemons
	daemons string
	//go:embed frr.conf
	initialConfig string
)

// Render adds FRR-K8s if the spec lists it among the routing providers.
func Render(in *render.Input, out *render.Builder) error {
	if !enabled(in) {
		return nil
	}
	out.Add(build.Namespace(namespace, "The FRR routing daemons").WithLabels(build.PodSecurity("privileged")))
	out.Add(build.Policies(in, build.DefaultDeny(namespace))...)
	if err := crd.FRR(in, out); err != nil {
		return err
	}
	has := build.Dialect(in).FRR
	config := startupConfig(in, has)
	out.Add(access(has)...)
	out.Add(config, daemonSet(in, has, config))
	out.Add(monitoring()...)
	out.Add(webhookServer(in, has), webhookService(has), webhook(has))
	return nil
}

func enabled(in *render.Input) bool {
	routing := in.Spec.AdditionalRoutingCapabilities
	return build.Dialect(in).FRR.Offered && routing != nil && slices.Contains(routing.Providers, operv1.RoutingCapabilitiesProviderFRR)
}

func startupConfig(in *render.Input, has dialect.FRR) *core.ConfigMapApplyConfiguration {
	files := build.Labels{"daemons": daemons, "frr.conf": initialConfig, "vtysh.conf": "service integrated-vtysh-config\n"}
	// In a mesh that OVN-Kubernetes manages, the nodes are each other's peers.
	if ovn := in.Spec.DefaultNetwork.OVNKubernetesConfig; !has.DialsOnly || ovn != nil && ovn.BGPManagedConfig.BGPTopology != "" {
		files["daemons"] = strings.Replace(daemons, " -p 0 --", " -p 179 --", 1)
	}
	if !has.LogsToStdout {
		files["frr.conf"] = strings.Replace(initialConfig, "log stdout", "log file "+logFile, 1)
	}
	return core.ConfigMap(startup, namespace).WithData(files)
}

func daemonLabels() build.Labels { return build.Labels{"app": name, "component": name} }

func access(has dialect.FRR) []any {
	const (
		role       = "openshift-frr-k8s"
		privileged = "system:openshift:scc:privileged"
		webhooks   = "validatingwebhookconfigurations"
	)
	subject := build.Account(account, namespace)
	var further []*rbac.PolicyRuleApplyConfiguration
	if has.RuntimeSettings {
		further = append(further, build.Allow(build.Read, group, "frrk8sconfigurations"))
	}
	return []any{
		core.ServiceAccount(account, namespace),
		rbac.Role(role, namespace).WithRules(build.Allow(build.Read+" update", "", "secrets"), build.Allow(build.Read, "", "pods")),
		rbac.ClusterRole(role).WithRules(
			build.Allow(build.Read, "", "nodes"),
			build.Allow(build.Read, "admissionregistration.k8s.io", webhooks),
			build.Allow("update", "admissionregistration.k8s.io", webhooks).WithResourceNames("frr-k8s-validating-webhook-configuration"),
			build.Allow(build.Read+" create delete patch update", group, "bgpsessionstates frrconfigurations frrnodestates"),
			build.Allow("get patch update", group, "bgpsessionstates/status frrconfigurations/status frrnodestates/status"),
			build.Allow("update", group, "frrconfigurations/finalizers")).WithRules(further...).WithRules(build.ReviewClients()...),
		build.RoleBinding(role, namespace, role, subject),
		build.ClusterRoleBinding(role, role, subject),
		rbac.RoleBinding(privileged, namespace).WithRoleRef(build.RoleRef("ClusterRole", privileged)).WithSubjects(subject),
	}
}

// metricsProxies expose the metrics of the controller and of FRR itself. Programs with TLS of their own take over the ports.
func metricsProxies() []build.RBACProxy {
	return []build.RBACProxy{
		{Name: "kube-rbac-proxy", PortName: controllerPortName, Port: publicControllerPort, Upstream: controllerPort},
		{Name: "kube-rbac-proxy-frr", PortName: exporterPortName, Port: publicExporterPort, Upstream: exporterPort},
	}
}

func monitoring() []any {
	const serviceName = "frr-k8s-monitor-service"
	labels := build.Labels{"name": serviceName}
	service := build.HeadlessService(serviceName, namespace, daemonLabels()).
		WithLabels(labels).
		WithAnnotations(build.ServingCert(metricsSecret)).
		WithAnnotations(build.Labels{"prometheus.io/scrape": "true"})
	var endpoints []build.Endpoint
	for _, proxy := range metricsProxies() {
		service.Spec.WithPorts(build.ServicePort(proxy.PortName, proxy.Port))
		endpoint := build.Scrape(proxy.PortName, serviceName, namespace)
		endpoint.HonorLabels, endpoint.Interval = true, ""
		endpoints = append(endpoints, endpoint)
	}
	monitor := build.ServiceMonitor("frr-k8s-monitor", namespace, labels, endpoints...).WithLabels(daemonLabels())
	return append([]any{service, monitor}, build.PrometheusAccess(namespace)...)
}

// logLevel is a whole flag that an administrator may set, for the argument $(LOG_LEVEL).
// Unset, that text arrives as it is, and the programs ignore it if it comes last.
func logLevel() build.EnvVar { return override("LOG_LEVEL", "frrk8s-loglevel") }

func override(variable, key string) build.EnvVar {
	return core.EnvVar().WithName(variable).WithValueFrom(core.EnvVarSource().WithConfigMapKeyRef(
		core.ConfigMapKeySelector().WithName("env-overrides").WithKey(key).WithOptional(true)))
}

func namespaceEnv() build.EnvVar { return build.FieldEnv("NAMESPACE", "metadata.namespace") }

func healthProbe(get *core.HTTPGetActionApplyConfiguration) *core.ProbeApplyConfiguration {
	return core.Probe().WithHTTPGet(get).WithPeriodSeconds(10).WithFailureThreshold(3)
}
