// Package multusadmission renders the webhook that checks
// NetworkAttachmentDefinitions and counts the pods that use them.
package multusadmission

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	name       = names.AdmissionController
	account    = "multus-ac"
	certSecret = name + "-secret"

	webhookPort    = 6443
	metricsPort    = 8443
	ownMetricsPort = 9091

	attachmentGroup = "k8s.cni.cncf.io"
	attachments     = "network-attachment-definitions"
)

// Render adds nothing when multiple networks are disabled.
func Render(in *render.Input, out *render.Builder) error {
	if !build.MultusEnabled(&in.Spec) {
		return nil
	}
	if h := in.Hosted; h != nil && h.CA == "" {
		return fmt.Errorf("ConfigMap %s/%s of the management cluster is missing, or has no CA under the key %s",
			h.Namespace, h.Settings.CAConfigMap, h.Settings.CAConfigMapKey)
	}
	const role = name + "-webhook"
	out.Add(
		service(in),
		core.ServiceAccount(account, names.MultusNamespace),
		rbac.ClusterRole(role).
			WithRules(build.Allow(build.Read, "", "pods"), build.Allow(build.Read, attachmentGroup, attachments)).
			WithRules(build.ReviewClients()...),
		build.ClusterRoleBinding(role, role, build.Account(account, names.MultusNamespace)),
		webhook(in))
	out.Add(build.Policies(in, build.OpenPorts(name, names.MultusNamespace, build.App(name), webhookPort, metricsPort))...)
	out.Add(deployment(in), monitor(in), rules(in))
	return nil
}

// home is the namespace that the server runs in.
func home(in *render.Input) string {
	if in.Hosted != nil {
		return in.Hosted.Namespace
	}
	return names.MultusNamespace
}

func service(in *render.Input) *core.ServiceApplyConfiguration {
	service := core.Service(name, home(in)).WithLabels(build.App(name))
	metricsTarget := "https"
	if in.Hosted != nil {
		metricsTarget = "metrics-port"
		service.WithLabels(build.GuestWebhooks()).WithAnnotations(build.Management())
	}
	if in.Hosted == nil || build.HostedServingCert(in.Hosted, certSecret) != nil {
		service.WithAnnotations(build.AlphaServingCert(certSecret))
	}
	return service.WithSpec(core.ServiceSpec().WithSelector(build.App(name)).WithPorts(
		build.ServicePort("webhook", 443).WithTargetPort(intstr.FromInt32(webhookPort)),
		build.ServicePort("metrics", metricsPort).WithTargetPort(intstr.FromString(metricsTarget))))
}

func webhook(in *render.Input) *admission.ValidatingWebhookConfigurationApplyConfiguration {
	const path = "/validate"
	config := admission.ValidatingWebhookConfiguration("multus.openshift.io").WithLabels(build.App(name))
	client := admission.WebhookClientConfig()
	if in.Hosted != nil {
		client.WithURL("https://" + name + "." + home(in) + ".svc" + path).WithCABundle([]byte(in.Hosted.CA)...)
	} else {
		client.WithService(admission.ServiceReference().WithName(name).WithNamespace(home(in)).WithPath(path))
		config.WithAnnotations(build.Labels{"service.beta.openshift.io/inject-cabundle": "true"})
	}
	return config.WithWebhooks(admission.ValidatingWebhook().
		WithName("multus-validating-config.k8s.io").
		WithClientConfig(client).
		WithRules(admission.RuleWithOperations().
			WithOperations(admissionv1.Create, admissionv1.Update).
			WithAPIGroups(attachmentGroup).WithAPIVersions("v1").WithResources(attachments)).
		WithMatchConditions(
			admission.MatchCondition().WithName("CreateDeleteOrUpdatedSpec").
				WithExpression(`object == null || oldObject == null || `+
					`(has(object.spec) && has(oldObject.spec) ? object.spec != oldObject.spec : has(object.spec) || has(oldObject.spec))`),
			// OVN-Kubernetes creates this one before the webhook's pods can have a network.
			admission.MatchCondition().WithName("IgnoreDefaultOVNKubernetesNAD").
				WithExpression(`object == null || !(object.metadata.name == "default" && object.metadata.namespace == "`+names.OVNNamespace+`")`)).
		WithSideEffects(admissionv1.SideEffectClassNoneOnDryRun).
		WithAdmissionReviewVersions("v1").
		WithTimeoutSeconds(30))
}

func monitor(in *render.Input) *build.Custom[build.ServiceMonitorSpec] {
	const monitorName = "monitor-" + name
	labels := build.Labels{"name": monitorName}
	if in.Hosted != nil {
		return build.HostedServiceMonitor(in.Hosted, monitorName, name, certSecret, build.App(name)).WithLabels(labels)
	}
	return build.ServiceMonitor(monitorName, home(in), build.App(name), build.Scrape("metrics", name, home(in))).WithLabels(labels)
}

func rules(in *render.Input) *build.Custom[build.PrometheusRuleSpec] {
	highest := func(metric string) build.Rule {
		return build.Rule{Record: "cluster:" + metric + ":max", Expr: "max by (networks) (" + metric + ")"}
	}
	rules := build.PrometheusRule("prometheus-k8s-rules", home(in), name+"-monitor-service.rules",
		highest("network_attachment_definition_enabled_instance_up"), highest("network_attachment_definition_instances"))
	if in.Hosted != nil {
		rules.WithAnnotations(build.Management())
	}
	return rules
}
