package frr

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"

	"example.com/internal/dialect"
	"example.com/netop/internal/operand/build"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

const (
	webhookServiceName = "frr-k8s-webhook-service"
	webhookSecret      = "frr-k8s-webhook-server-cert" //nolint:gosec // a name
	// The webhook's ports on the host's network, and in a pod's own.
	webhookPort, podWebhookPort = 9123, 9443
)

func serverName(has dialect.FRR) string {
	if has.StatusCleaner {
		return "frr-k8s-statuscleaner"
	}
	return "frr-k8s-webhook-server"
}

func serverLabels(has dialect.FRR) build.Labels { return build.Labels{"component": serverName(has)} }

// Workloads are those that [Render] wants to find in the input, if they exist.
func Workloads(in *render.Input) []plugin.Workload {
	if !enabled(in) || !singleNode(in) || !build.Dialect(in).FRR.HostWebhook {
		return nil
	}
	return []plugin.Workload{{Kind: "Deployment", Namespace: namespace, Name: serverName(build.Dialect(in).FRR)}}
}

func singleNode(in *render.Input) bool {
	return in.Cluster.ControlPlaneTopology == configv1.SingleReplicaTopologyMode || in.Cluster.InfrastructureTopology == configv1.SingleReplicaTopologyMode
}

func webhookServer(in *render.Input, has dialect.FRR) *apps.DeploymentApplyConfiguration {
	server, labels := serverName(has), serverLabels(has)

	container := build.NewContainer(server, in.Release.Images.FRR).
		WithArgs("--disable-cert-rotation=true", "--namespace=$(NAMESPACE)").
		WithEnv(namespaceEnv()).
		WithResources(build.Requests("10m", "50Mi")).
		WithVolumeMounts(build.Mount("cert", "/tmp/k8s-webhook-server/serving-certs").WithReadOnly(true))
	probe, scc := healthProbe(listen(container, has)).WithInitialDelaySeconds(10), "privileged"
	container.WithLivenessProbe(probe).WithReadinessProbe(probe)
	if !has.HostWebhook {
		scc = "restricted-v2"
		container.WithSecurityContext(core.SecurityContext().WithRunAsNonRoot(true))
	}
	description := "Validates FRRConfiguration objects"
	if has.StatusCleaner {
		description += ", and removes the state of nodes that no longer run FRR"
		container.WithCommand("/statuscleaner").
			WithArgs("--frrk8s-selector=component=" + name).WithArgs(build.TLSOf(in).Flags()...).WithArgs("$(LOG_LEVEL)").
			WithEnv(logLevel())
	} else {
		container.WithCommand("/frr-k8s").WithArgs("--log-level=info", "--webhook-mode=onlywebhook")
	}

	d := build.Deployment(server, namespace, description, labels, build.PodTemplate(labels).
		WithAnnotations(build.PinSCC(scc)).
		WithSpec(core.PodSpec().
			WithServiceAccountName(account).
			WithPriorityClassName("system-cluster-critical").
			WithHostNetwork(has.HostWebhook).
			WithTerminationGracePeriodSeconds(10).
			WithTolerations(controlPlaneTolerations()...).
			WithVolumes(build.SecretVolume("cert", webhookSecret)).
			WithContainers(container)))
	if singleNode(in) && has.HostWebhook { // a surge pod would wait for the port for ever
		d.Spec.WithStrategy(recreate(in.Live.Deployments[server]))
	}
	return d.WithLabels(build.App(name)).WithLabels(labels)
}

// listen gives the server its ports, and returns the request that tells whether it is well.
func listen(server build.Container, has dialect.FRR) *core.HTTPGetActionApplyConfiguration {
	switch {
	case has.HealthPort:
		server.WithArgs(fmt.Sprint("--health-probe-bind-address=:", healthPort))
		return core.HTTPGetAction().WithPort(intstr.FromInt32(healthPort)).WithPath("/healthz")
	case !has.HostWebhook:
		server.WithArgs(fmt.Sprint("--metrics-bind-address=:", controllerPort)).WithPorts(build.Port("monitoring", controllerPort))
		return core.HTTPGetAction().WithPort(intstr.FromString("monitoring")).WithPath("/metrics")
	case !has.StatusCleaner: // the node's daemon has that port
		server.WithArgs("--metrics-bind-address=0")
	}
	server.WithArgs(fmt.Sprint("--webhook-port=", webhookPort)).WithPorts(build.Port("webhook", webhookPort))
	return core.HTTPGetAction().WithScheme(corev1.URISchemeHTTPS).WithPort(intstr.FromString("webhook")).WithPath("/healthz")
}

func controlPlaneTolerations() []*core.TolerationApplyConfiguration {
	return []*core.TolerationApplyConfiguration{
		build.Tolerate(build.MasterRole).WithEffect(corev1.TaintEffectNoSchedule),
		build.Tolerate("node-role.kubernetes.io/control-plane").WithEffect(corev1.TaintEffectNoSchedule),
	}
}

// recreate takes two steps from the API's default strategy. The API refuses Recreate beside the
// settings of a rolling update, and an apply removes only those that an earlier one has set.
func recreate(live *appsv1.Deployment) *apps.DeploymentStrategyApplyConfiguration {
	if live != nil && live.Spec.Strategy.RollingUpdate != nil && ptr.Deref(live.Spec.Strategy.RollingUpdate.MaxSurge, intstr.FromInt32(0)) != intstr.FromInt32(0) {
		return build.NoSurge()
	}
	return apps.DeploymentStrategy().WithType(appsv1.RecreateDeploymentStrategyType)
}

func webhookService(has dialect.FRR) *core.ServiceApplyConfiguration {
	target := intstr.FromInt32(podWebhookPort)
	if has.HostWebhook {
		target = intstr.FromString("webhook")
	}
	return core.Service(webhookServiceName, namespace).
		WithAnnotations(build.ServingCert(webhookSecret)).
		WithSpec(core.ServiceSpec().
			WithSelector(serverLabels(has)).
			WithPorts(core.ServicePort().WithProtocol(corev1.ProtocolTCP).WithPort(443).WithTargetPort(target)))
}

// webhook has no caBundle, which service-ca injects and owns.
func webhook(has dialect.FRR) *admission.ValidatingWebhookConfigurationApplyConfiguration {
	return admission.ValidatingWebhookConfiguration(has.WebhookConfiguration).
		WithAnnotations(build.Labels{"service.beta.openshift.io/inject-cabundle": "true"}).
		WithWebhooks(admission.ValidatingWebhook().
			WithName("frrconfigurationsvalidationwebhook.metallb.io").
			WithAdmissionReviewVersions("v1").
			WithFailurePolicy(admissionv1.Fail).
			WithSideEffects(admissionv1.SideEffectClassNone).
			WithClientConfig(admission.WebhookClientConfig().WithService(admission.ServiceReference().
				WithNamespace(namespace).
				WithName(webhookServiceName).
				WithPath("/validate-frrk8s-metallb-io-v1beta1-frrconfiguration"))).
			WithRules(admission.RuleWithOperations().
				WithOperations(admissionv1.Create, admissionv1.Update).
				WithAPIGroups(group).
				WithAPIVersions("v1beta1").
				WithResources("frrconfigurations")))
}
