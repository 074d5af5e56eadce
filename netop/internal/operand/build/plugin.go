package build

import (
	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	flowcontrol "k8s.io/client-go/applyconfigurations/flowcontrol/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
)

// HostNetwork is the namespace that stands for the nodes in NetworkPolicies, and the quota that keeps it empty.
func HostNetwork() []any {
	nothing := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{"limits.cpu", "limits.memory", "pods", "count/deployments.apps", "count/daemonsets.apps"} {
		nothing[name] = resource.MustParse("0")
	}
	return []any{
		core.Namespace(names.HostNetworkNamespace).
			WithLabels(Labels{"policy-group.network.openshift.io/host-network": ""}).
			WithAnnotations(Labels{
				"openshift.io/description":      "Stands for the nodes' own network in NetworkPolicies. Nothing runs here",
				"workload.openshift.io/allowed": "management",
			}),
		core.ResourceQuota("host-network-namespace-quotas", names.HostNetworkNamespace).WithSpec(core.ResourceQuotaSpec().WithHard(nothing)),
	}
}

// ConsoleFeatures is that of a default network with all of NetworkPolicy.
func ConsoleFeatures() *core.ConfigMapApplyConfiguration {
	return core.ConfigMap("openshift-network-features", marks.ManagedConfigNamespace).
		WithAnnotations(Labels{"openshift.io/description": "Tells the console which NetworkPolicy fields this network supports"}).
		WithData(Labels{"policy_egress": "true", "policy_peer_ipblock_exceptions": "true"})
}

// FlowSchema keeps a busy API server from starving the default network. It is named after the accounts' namespace.
func FlowSchema(namespace string, accounts ...string) *flowcontrol.FlowSchemaApplyConfiguration {
	requests := flowcontrol.PolicyRulesWithSubjects().
		WithNonResourceRules(flowcontrol.NonResourcePolicyRule().WithVerbs("*").WithNonResourceURLs("*")).
		WithResourceRules(flowcontrol.ResourcePolicyRule().WithVerbs("*").WithAPIGroups("*").WithResources("*").WithNamespaces("*").WithClusterScope(true))
	for _, account := range accounts {
		requests.WithSubjects(flowcontrol.Subject().
			WithKind(flowcontrolv1.SubjectKindServiceAccount).
			WithServiceAccount(flowcontrol.ServiceAccountSubject().WithName(account).WithNamespace(namespace)))
	}
	return flowcontrol.FlowSchema(namespace).WithSpec(flowcontrol.FlowSchemaSpec().
		WithPriorityLevelConfiguration(flowcontrol.PriorityLevelConfigurationReference().WithName("system")).
		WithMatchingPrecedence(500).
		WithDistinguisherMethod(flowcontrol.FlowDistinguisherMethod().WithType(flowcontrolv1.FlowDistinguisherMethodByUserType)).
		WithRules(requests))
}
