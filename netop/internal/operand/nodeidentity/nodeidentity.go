package nodeidentity

import (
	"crypto/x509"
	"fmt"
	"strconv"

	operv1 "github.com/openshift/api/operator/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	name      = names.NodeIdentity
	namespace = names.NodeIdentityNamespace
	port      = 9743
)

// Render adds nothing when an override has turned node identity off.
func Render(in *render.Input, out *render.Builder) error {
	if in.Overrides.DisableNodeIdentity {
		return nil
	}
	if err := checkCA(in); err != nil {
		return err
	}
	const leases, certificates = name + "-leases", "certificates.k8s.io"
	out.Add(
		build.Namespace(namespace, "Per-node credentials for the network's daemons").
			WithLabels(build.PodSecurity("privileged")).
			WithAnnotations(build.Labels{
				"include.release.openshift.io/self-managed-high-availability": "true",
				"include.release.openshift.io/ibm-cloud-managed":              "true",
				"include.release.openshift.io/single-node-developer":          "true",
			}))
	out.Add(build.Policies(in, build.DefaultDeny(namespace))...)
	out.Add(
		core.ServiceAccount(name, namespace),
		rbac.ClusterRole(name).WithRules(
			build.Allow(build.Read, "", "nodes pods"),
			build.RecordEvents(),
			build.Allow(build.Read, certificates, "certificatesigningrequests"),
			build.Allow("update", certificates, "certificatesigningrequests/approval"),
			build.Allow("approve", certificates, "signers").WithResourceNames("kubernetes.io/kube-apiserver-client")),
		build.ClusterRoleBinding(name, name, build.Account(name, namespace)),
		rbac.Role(leases, namespace).WithRules(build.Allow("create get list update", "coordination.k8s.io", "leases")),
		build.RoleBinding(leases, namespace, leases, build.Account(name, namespace)))
	if in.Hosted != nil {
		out.Add(hosted(in)...)
	} else {
		out.Add(standalone(in)...)
	}
	return nil
}

// checkCA refuses a bundle with which the API server could never call the webhook.
func checkCA(in *render.Input) error {
	ca, source := in.Cluster.NodeIdentityCA, namespace+"/"+name+"-ca"
	if h := in.Hosted; h != nil {
		ca, source = h.CA, h.Namespace+"/"+h.Settings.CAConfigMap
	}
	if ca != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(ca)) {
		return fmt.Errorf("the CA bundle from ConfigMap %s holds no PEM certificate", source)
	}
	return nil
}

// webhooks calls the server at host. A webhook that cannot answer would stop every
// kubelet's status updates, so it is left as it is until the server is ready.
func webhooks(in *render.Input, host, ca string, ready bool) *admission.ValidatingWebhookConfigurationApplyConfiguration {
	const domain = name + ".openshift.io"
	server := render.Endpoint{Host: host, Port: strconv.Itoa(port)}
	webhook := func(kind string) *admission.ValidatingWebhookApplyConfiguration {
		return admission.ValidatingWebhook().
			WithName(kind + "." + domain).
			WithClientConfig(admission.WebhookClientConfig().WithURL(server.URL() + "/" + kind).WithCABundle([]byte(ca)...)).
			WithAdmissionReviewVersions("v1").
			WithSideEffects(admissionv1.SideEffectClassNone).
			WithRules(admission.RuleWithOperations().
				WithOperations(admissionv1.Update).
				WithAPIGroups("*").WithAPIVersions("*").WithResources(kind + "s/status").
				WithScope(admissionv1.AllScopes))
	}
	config := admission.ValidatingWebhookConfiguration(domain)
	if in.Spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes {
		config.WithWebhooks(webhook("node"))
	}
	if !ready || ca == "" {
		config.WithAnnotations(build.Labels{marks.CreateWaitAnnotation: "true"})
	}
	return config.WithWebhooks(webhook("pod"))
}
