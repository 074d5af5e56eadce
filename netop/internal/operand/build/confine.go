package build

import (
	"k8s.io/apimachinery/pkg/util/intstr"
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
