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
	webhookPort        = 9123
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
	if !enabled(in) || !singleNode(in) {
		return nil
	}
	return []plugin.Workload{{Kind: "Deployment", Namespace: namespace, Name: serverName(build.Dialect(in).FRR)}}
}

func singleNode(in *render.Input) bool {
	return in.Cluster.ControlPlaneTopology == configv1.SingleReplicaTopologyMode || in.Cluster.InfrastructureTopology == configv1.SingleReplicaTopologyMode
}

func webhookServer(in *render.Input, has dialect.FRR) *apps.DeploymentApplyConfiguration {
	server, labels := serverName(has), serverLabels(has)
	probe := healthProbe(core.HTTPGetAction().WithScheme(corev1.URISchemeHTTPS).WithPort(intstr.FromString("webhook")).WithPath("/healthz")).
		WithInitialDelaySeconds(10)
	container := build.NewContainer(server, in.Release.Images.FRR).
		WithArgs("--disable-cert-rotation=true", "--namespace=$(NAMESPACE)", fmt.Sprintf("--webhook-port=%d", webhookPort)).
		WithEnv(namespaceEnv()).
		WithPorts(build.Port("webhook", webhookPort)).
		WithResources(build.Requests("10m", "50Mi")).
		WithLivenessProbe(probe).
		WithReadinessProbe(probe).
		WithVolumeMounts(build.Mount("cert", "/tmp/k8s-webhook-server/serving-certs").WithReadOnly(true))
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
		WithAnnotations(build.PinSCC("privileged")).
		WithSpec(core.PodSpec().
			WithServiceAccountName(account).
			WithPriorityClassName("system-cluster-critical").
			WithHostNetwork(true).
			WithTerminationGracePeriodSeconds(10).
			WithTolerations(
				build.Tolerate(build.MasterRole).WithEffect(corev1.TaintEffectNoSchedule),
				build.Tolerate("node-role.kubernetes.io/control-plane").WithEffect(corev1.TaintEffectNoSchedule)).
			WithVolumes(build.SecretVolume("cert", webhookSecret)).
			WithContainers(container)))
	if singleNode(in) { // a surge pod would wait for the port for ever
		d.Spec.WithStrategy(recreate(in.Live.Deployments[server]))
	}
	return d.WithLabels(build.App(name)).WithLabels(labels)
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
	return core.Service(webhookServiceName, namespace).
		WithAnnotations(build.ServingCert(webhookSecret)).
		WithSpec(core.ServiceSpec().
			WithSelector(serverLabels(has)).
			WithPorts(core.ServicePort().WithProtocol(corev1.ProtocolTCP).WithPort(443).WithTargetPort(intstr.FromString("webhook"))))
}

// webhook has no caBundle, which service-ca injects and owns.
func webhook() *admission.ValidatingWebhookConfigurationApplyConfiguration {
	return admission.ValidatingWebhookConfiguration("frr-k8s-validating-webhook-configuration-ocp").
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
