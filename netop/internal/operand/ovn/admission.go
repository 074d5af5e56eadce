package ovn

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"

	"example.com/internal/dialect"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

// admissionPolicies guard the metadata that OVN-Kubernetes reads once and then relies on.
func (n *network) admissionPolicies() []any {
	const (
		primaryNetwork = "k8s.ovn.org/primary-user-defined-network"
		defaultNetwork = "v1.multus-cni.io/default-network"
		mark           = "k8s.ovn.org/egressip-mark"
		manager        = "system:serviceaccount:" + names.OVNNamespace + ":" + controlPlaneAccount
	)
	policy := func(name string, match *admission.MatchResourcesApplyConfiguration, validations ...*admission.ValidationApplyConfiguration) []any {
		return build.AdmissionPolicy(name, name+"-binding", match, validations...)
	}
	// Each of these is an optional value.
	now := func(field, key string) string { return fmt.Sprintf("object.metadata.?%s[?'%s']", field, key) }
	before := func(field, key string) string { return fmt.Sprintf("oldObject.metadata.?%s[?'%s']", field, key) }
	newMark, oldMark := now("annotations", mark), before("annotations", mark)

	namespaces := policy("user-defined-networks-namespace-label", build.Matching("", "namespaces", admissionv1.Update),
		require(now("labels", primaryNetwork)+".hasValue() == "+before("labels", primaryNetwork)+".hasValue()",
			"A namespace has the label "+primaryNetwork+" from its creation on, or never"))
	pods := policy("default-network-annotation", build.Matching("", "pods", admissionv1.Update),
		require("!has(object.metadata.annotations) || !has(oldObject.metadata.annotations) || "+
			now("annotations", defaultNetwork)+" == "+before("annotations", defaultNetwork),
			"A pod keeps the annotation "+defaultNetwork+" as it was at its creation"))
	egressIPs := policy("egressip-mark-annotation-validation", build.Matching(ovnGroup, "egressips", admissionv1.Create, admissionv1.Update),
		require("request.operation != 'CREATE' || !"+newMark+".hasValue()",
			"Leave the annotation "+mark+" out of a new EgressIP: OVN-Kubernetes assigns it"),
		require("request.operation != 'UPDATE' || !"+oldMark+".hasValue() || "+newMark+" == "+oldMark,
			"An EgressIP keeps the annotation "+mark+" as OVN-Kubernetes assigned it"),
		require("request.operation != 'UPDATE' || "+oldMark+".hasValue() || !"+newMark+".hasValue() || request.userInfo.username == '"+manager+"'",
			"Only OVN-Kubernetes may add the annotation "+mark))
	return slices.Concat(
		build.If(n.segmented(), namespaces...),
		build.If(n.Cluster.Gate(dialect.PreconfiguredUDNAddresses), pods...),
		build.If(n.has.EgressIPMarkPolicy, egressIPs...))
}

func require(expression, message string) *admission.ValidationApplyConfiguration {
	return admission.Validation().WithExpression(expression).WithMessage(message).WithReason(metav1.StatusReasonInvalid)
}
