package ovn

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

func (n *network) namespaces() []any {
	home := build.Namespace(names.OVNNamespace, "The cluster's default network, OVN-Kubernetes").
		WithLabels(build.RunLevelZero()).
		WithLabels(build.PodSecurity("privileged"))
	return slices.Concat(
		build.HostNetwork(), build.Policies(n.Input, build.DefaultDeny(names.HostNetworkNamespace)),
		[]any{home}, build.Policies(n.Input, build.DefaultDeny(names.OVNNamespace)))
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
			marks.ClusterNameAnnotation:     marks.ManagementCluster,
			marks.CopyFromAnnotation:        marks.GuestCluster + "/" + names.OVNNamespace + "/" + name,
			"openshift.io/owning-component": "Networking / cluster-network-operator",
		}
	}
	return append(objects,
		core.Secret("ovn-cert", n.Hosted.Namespace).WithType(corev1.SecretTypeTLS).WithAnnotations(copied("ovn-cert")),
		core.ConfigMap("ovn-ca", n.Hosted.Namespace).WithAnnotations(copied("ovn-ca")))
}
