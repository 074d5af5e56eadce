package build

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	networking "k8s.io/client-go/applyconfigurations/networking/v1"
)

// Confined is the security context of a container that has no capabilities and can gain none.
func Confined() *core.SecurityContextApplyConfiguration {
	return core.SecurityContext().WithAllowPrivilegeEscalation(false).WithCapabilities(core.Capabilities().WithDrop("ALL"))
}

// PinSCC is the pod annotation that keeps OpenShift from choosing another security context constraint.
func PinSCC(name string) Labels { return Labels{"openshift.io/required-scc": name} }

// IngressTo is a network policy's rule that admits anyone to a TCP port.
func IngressTo(port int32) *networking.NetworkPolicyIngressRuleApplyConfiguration {
	return networking.NetworkPolicyIngressRule().WithPorts(networking.NetworkPolicyPort().WithPort(intstr.FromInt32(port)))
}

// AdmissionPolicy denies the requests that fail a validation. It comes with its binding.
func AdmissionPolicy(name, binding string, match *admission.MatchResourcesApplyConfiguration, validations ...*admission.ValidationApplyConfiguration) []any {
	return []any{
		admission.ValidatingAdmissionPolicy(name).WithSpec(admission.ValidatingAdmissionPolicySpec().
			WithFailurePolicy(admissionv1.Fail).
			WithMatchConstraints(match).
			WithValidations(validations...)),
		admission.ValidatingAdmissionPolicyBinding(binding).WithSpec(admission.ValidatingAdmissionPolicyBindingSpec().
			WithPolicyName(name).
			WithValidationActions(admissionv1.Deny)),
	}
}

// Matching selects operations on version v1 of a resource.
func Matching(group, resource string, operations ...admissionv1.OperationType) *admission.MatchResourcesApplyConfiguration {
	return admission.MatchResources().WithResourceRules(admission.NamedRuleWithOperations().
		WithAPIGroups(group).WithAPIVersions("v1").WithResources(resource).WithOperations(operations...))
}
