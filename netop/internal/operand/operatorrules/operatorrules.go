// Package operatorrules renders what belongs to the operator itself: a
// recording rule, and the policy that keeps the service networks fixed.
package operatorrules

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

// Render adds the rule and the policy.
func Render(in *render.Input, out *render.Builder) error {
	out.Add(build.PrometheusRule("openshift-network-operator-ipsec-rules", names.OperatorNamespace, "openshift-network.rules", build.Rule{
		Record: "openshift:openshift_network_operator_ipsec_state:info",
		Expr:   `group by (mode, is_legacy_api) (openshift_network_operator_ipsec_state{namespace="` + names.OperatorNamespace + `"})`,
	}))
	if !build.Dialect(in).ServiceCIDRPolicy {
		return nil
	}
	// The API server is exempt, since it rewrites its own ServiceCIDR when an IP family is added or removed.
	out.Add(build.AdmissionPolicy("servicecidrs.openshift.io", "servicecidrs-binding",
		build.Matching("networking.k8s.io", "servicecidrs", admissionv1.Create, admissionv1.Update),
		admission.Validation().
			WithExpression("request.userInfo.username == 'system:apiserver' && 'system:masters' in request.userInfo.groups").
			WithMessage("the service networks of an installed cluster cannot be changed through ServiceCIDR objects"))...)
	return nil
}
