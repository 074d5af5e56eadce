package frr

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	cleaner            = "frr-k8s-statuscleaner"
	webhookServiceName = "frr-k8s-webhook-service"
	webhookSecret      = "frr-k8s-webhook-server-cert" //nolint:gosec // a name
	webhookPort        = 9123
)

func cleanerLabels() build.Labels { return build.Labels{"component": cleaner} }

// statusCleaner also serves the webhook.
func statusCleaner(in *render.Input) *apps.DeploymentApplyConfiguration {
	probe := healthProbe(core.HTTPGetAction().WithScheme(corev1.URISchemeHTTPS).WithPort(intstr.FromString("webhook")).WithPath("/healthz")).
		WithInitialDelaySeconds(10)
	container := build.NewContainer(cleaner, in.Release.Images.FRR).
		WithCommand("/statuscleaner").
		WithArgs(
			"--disable-cert-rotation=true",
			"--namespace=$(NAMESPACE)",
			fmt.Sprintf("--webhook-port=%d", webhookPort),
			"--frrk8s-selector=component="+name,
			"$(LOG_LEVEL)").
		WithEnv(namespaceEnv(), logLevel()).
		WithPorts(build.Port("webhook", webhookPort)).
		WithResources(build.Requests("10m", "50Mi")).
		WithLivenessProbe(probe).
		WithReadinessProbe(probe).
		WithVolumeMounts(build.Mount("cert", "/tmp/k8s-webhook-server/serving-certs").WithReadOnly(true))

	return build.Deployment(cleaner, namespace, "Validates FRRConfiguration objects, and removes the state of nodes that no longer run FRR",
		cleanerLabels(), build.PodTemplate(cleanerLabels()).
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
				WithContainers(container))).
		WithLabels(build.App(name)).
		WithLabels(cleanerLabels())
}

func webhookService() *core.ServiceApplyConfiguration {
	return core.Service(webhookServiceName, namespace).
		WithAnnotations(build.ServingCert(webhookSecret)).
		WithSpec(core.ServiceSpec().
			WithSelector(cleanerLabels()).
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
