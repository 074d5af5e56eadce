package ovn

import (
	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	flowcontrol "k8s.io/client-go/applyconfigurations/flowcontrol/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

func namespaces() []any {
	nothing := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{"limits.cpu", "limits.memory", "pods", "count/deployments.apps", "count/daemonsets.apps"} {
		nothing[name] = resource.MustParse("0")
	}
	return []any{
		build.Namespace(names.OVNNamespace, "The cluster's default network, OVN-Kubernetes").
			WithLabels(build.RunLevelZero()).
			WithLabels(build.PodSecurity("privileged")),
		build.DefaultDeny(names.OVNNamespace),

		core.Namespace(names.HostNetworkNamespace).
			WithLabels(build.Labels{"policy-group.network.openshift.io/host-network": ""}).
			WithAnnotations(build.Labels{
				"openshift.io/description":      "Stands for the nodes' own network in NetworkPolicies. Nothing runs here",
				"workload.openshift.io/allowed": "management",
			}),
		build.DefaultDeny(names.HostNetworkNamespace),
		core.ResourceQuota("host-network-namespace-quotas", names.HostNetworkNamespace).WithSpec(core.ResourceQuotaSpec().WithHard(nothing)),
	}
}

func (n *network) certificates() []any {
	objects := []any{
		build.OperatorPKI("ovn", names.OVNNamespace, "ovn"),
		build.OperatorPKI("signer", names.OVNNamespace, "ovn-kubernetes-signer"),
	}
	if n.Hosted == nil {
		return objects
	}
	copied := func(name string) build.Labels {
		return build.Labels{
			names.ClusterNameAnnotation:     names.ManagementCluster,
			names.CopyFromAnnotation:        names.GuestCluster + "/" + names.OVNNamespace + "/" + name,
			"openshift.io/owning-component": "Networking / cluster-network-operator",
		}
	}
	return append(objects,
		core.Secret("ovn-cert", n.Hosted.Namespace).WithType(corev1.SecretTypeTLS).WithAnnotations(copied("ovn-cert")),
		core.ConfigMap("ovn-ca", n.Hosted.Namespace).WithAnnotations(copied("ovn-ca")))
}

func consoleFeatures() *core.ConfigMapApplyConfiguration {
	return core.ConfigMap("openshift-network-features", names.ManagedConfigNamespace).
		WithAnnotations(build.Labels{"openshift.io/description": "Tells the console which NetworkPolicy fields this network supports"}).
		WithData(build.Labels{"policy_egress": "true", "policy_peer_ipblock_exceptions": "true"})
}

// flowSchema keeps a busy API server from starving the network.
func flowSchema() *flowcontrol.FlowSchemaApplyConfiguration {
	requests := flowcontrol.PolicyRulesWithSubjects().
		WithNonResourceRules(flowcontrol.NonResourcePolicyRule().WithVerbs("*").WithNonResourceURLs("*")).
		WithResourceRules(flowcontrol.ResourcePolicyRule().WithVerbs("*").WithAPIGroups("*").WithResources("*").WithNamespaces("*").WithClusterScope(true))
	for _, account := range []string{controlPlaneAccount, nodeAccount} {
		requests.WithSubjects(flowcontrol.Subject().
			WithKind(flowcontrolv1.SubjectKindServiceAccount).
			WithServiceAccount(flowcontrol.ServiceAccountSubject().WithName(account).WithNamespace(names.OVNNamespace)))
	}
	return flowcontrol.FlowSchema(names.OVNNamespace).WithSpec(flowcontrol.FlowSchemaSpec().
		WithPriorityLevelConfiguration(flowcontrol.PriorityLevelConfigurationReference().WithName("system")).
		WithMatchingPrecedence(500).
		WithDistinguisherMethod(flowcontrol.FlowDistinguisherMethod().WithType(flowcontrolv1.FlowDistinguisherMethodByUserType)).
		WithRules(requests))
}
