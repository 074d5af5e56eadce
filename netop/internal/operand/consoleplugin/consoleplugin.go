// Package consoleplugin renders the web server of the console's Networking section.
package consoleplugin

import (
	_ "embed"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	consolev1 "github.com/openshift/api/console/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	networking "k8s.io/client-go/applyconfigurations/networking/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	name        = names.ConsolePlugin
	namespace   = "openshift-network-console"
	certificate = name + "-cert"
	port        = 9443
	configPath  = "/etc/nginx/nginx.conf"
)

//go:embed nginx.conf
var nginxConfig string

// Render adds the plugin, where there is a console.
func Render(in *render.Input, out *render.Builder) error {
	if in.Cluster.NoConsole || !build.Dialect(in).ConsolePlugin {
		return nil
	}

	config := core.ConfigMap(name, namespace).WithLabels(labels()).WithData(build.Labels{"nginx.conf": withProfile(nginxConfig, build.TLSOf(in))})
	out.Add(build.Namespace(namespace, "The Networking section of the web console"))
	out.Add(build.Policies(in, build.DefaultDeny(namespace))...)
	out.Add(build.If(build.Dialect(in).OwnAccounts, core.ServiceAccount(name, namespace))...)
	out.Add(config, deployment(in, config), service(), plugin())
	out.Add(build.Policies(in, policy())...)
	return nil
}

// withProfile adds the profile's settings to the server's block.
func withProfile(config string, profile build.TLS) string {
	if profile.MinVersion == "" {
		return config
	}
	const block = "  server {\n"
	versions := []configv1.TLSProtocolVersion{configv1.VersionTLS10, configv1.VersionTLS11, configv1.VersionTLS12, configv1.VersionTLS13}
	protocols := []string{"TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"}[slices.Index(versions, profile.MinVersion):]
	settings := "    ssl_protocols " + strings.Join(protocols, " ") + ";\n    ssl_prefer_server_ciphers on;\n"
	if len(profile.Ciphers) > 0 {
		settings += "    ssl_ciphers " + strings.Join(profile.Ciphers, ":") + ";\n"
	}
	return strings.Replace(config, block, block+settings, 1)
}

func labels() build.Labels {
	return build.Labels{
		"app.kubernetes.io/name":       name,
		"app.kubernetes.io/component":  name,
		"app.kubernetes.io/part-of":    names.Operator,
		"app.kubernetes.io/managed-by": names.Operator,
	}
}

func deployment(in *render.Input, config *core.ConfigMapApplyConfiguration) *apps.DeploymentApplyConfiguration {
	pod := core.PodSpec().
		WithServiceAccountName(build.OwnAccount(in, name)).
		WithAutomountServiceAccountToken(false).
		WithPriorityClassName("system-cluster-critical").
		WithNodeSelector(build.Linux()).
		WithSecurityContext(build.NonRoot()).
		WithVolumes(build.ConfigMapVolume("nginx-conf", name), build.SecretVolume(certificate, certificate)).
		WithContainers(build.NewContainer(name, in.Release.Images.ConsolePlugin).
			WithImagePullPolicy(corev1.PullIfNotPresent).
			WithCommand("nginx", "-c", configPath, "-g", "daemon off;").
			WithPorts(build.Port("https", port)).
			WithResources(build.Requests("10m", "50Mi")).
			WithSecurityContext(build.Confined()).
			WithVolumeMounts(
				build.Mount(certificate, "/var/cert").WithReadOnly(true),
				build.Mount("nginx-conf", configPath).WithSubPath("nginx.conf").WithReadOnly(true)))
	d := build.Deployment(name, namespace, "Serves the Networking section of the web console", labels(),
		build.PodTemplate(labels()).WithAnnotations(build.PinSCC("restricted-v2")).WithAnnotations(build.ConfigHash(config)).WithSpec(pod))
	d.Spec.WithReplicas(1)

	if in.Cluster.InfrastructureTopology != configv1.SingleReplicaTopologyMode {
		d.Spec.WithReplicas(2).WithStrategy(apps.DeploymentStrategy().
			WithType(appsv1.RollingUpdateDeploymentStrategyType).
			WithRollingUpdate(apps.RollingUpdateDeployment().WithMaxUnavailable(intstr.FromInt32(1))))
		pod.WithAffinity(core.Affinity().WithPodAntiAffinity(core.PodAntiAffinity().WithPreferredDuringSchedulingIgnoredDuringExecution(
			core.WeightedPodAffinityTerm().WithWeight(90).WithPodAffinityTerm(core.PodAffinityTerm().
				WithLabelSelector(build.Selector(labels())).
				WithNamespaces(namespace).
				WithTopologyKey(corev1.LabelHostname)))))
	}
	return d.WithLabels(labels()).WithAnnotations(build.NonCritical())
}

func service() *core.ServiceApplyConfiguration {
	return core.Service(name, namespace).
		WithLabels(labels()).
		WithAnnotations(build.ServingCert(certificate)).
		WithSpec(core.ServiceSpec().
			WithSelector(labels()).
			WithPorts(build.ServicePort("https", port).WithTargetPort(intstr.FromString("https"))))
}

// pluginSpec has only the fields that are set; the API's own type would apply a null.
type pluginSpec struct {
	DisplayName string                         `json:"displayName"`
	I18n        consolev1.ConsolePluginI18n    `json:"i18n"`
	Backend     consolev1.ConsolePluginBackend `json:"backend"`
}

func plugin() *build.Custom[pluginSpec] {
	return build.NewCustom(consolev1.GroupVersion.String(), "ConsolePlugin", name, "", pluginSpec{
		DisplayName: "Networking Console Plugin",
		I18n:        consolev1.ConsolePluginI18n{LoadType: consolev1.Preload},
		Backend: consolev1.ConsolePluginBackend{
			Type:    consolev1.Service,
			Service: &consolev1.ConsolePluginService{Name: name, Namespace: namespace, Port: port, BasePath: "/"},
		},
	}).WithLabels(labels())
}

// policy admits the console alone.
func policy() *networking.NetworkPolicyApplyConfiguration {
	console := networking.NetworkPolicyPeer().WithNamespaceSelector(build.Selector(build.Labels{corev1.LabelMetadataName: "openshift-console"}))
	return networking.NetworkPolicy(name, namespace).WithSpec(networking.NetworkPolicySpec().
		WithPodSelector(build.Selector(build.Labels{"app.kubernetes.io/name": name})).
		WithPolicyTypes(networkingv1.PolicyTypeIngress).
		WithIngress(build.IngressTo(port).WithFrom(console)))
}
