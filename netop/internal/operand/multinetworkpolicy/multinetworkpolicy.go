// Package multinetworkpolicy enforces MultiNetworkPolicies on additional networks.
package multinetworkpolicy

import (
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/utils/ptr"

	"example.com/internal/dialect"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/operand/crd"
	"example.com/netop/internal/operand/multus"
	"example.com/netop/render"
)

const (
	name      = "multus-networkpolicy"
	namespace = names.MultusNamespace
	rulesFile = "custom-v6-rules.txt"
)

// Render adds nothing unless both Multus and its policies are on.
func Render(in *render.Input, out *render.Builder) error {
	if !build.MultusEnabled(&in.Spec) || !ptr.Deref(in.Spec.UseMultiNetworkPolicy, false) {
		return nil
	}
	if err := crd.MultiNetworkPolicy(in, out); err != nil {
		return err
	}
	const role = "openshift-" + name
	rules := discoveryRules(build.Dialect(in))
	out.Add(
		rbac.ClusterRole(role).WithRules(
			build.Allow(build.Read, "apiextensions.k8s.io", "customresourcedefinitions customresourcedefinitions/status"),
			build.Allow("*", "k8s.cni.cncf.io", "*"),
			build.Allow(build.Read, "", "pods namespaces"),
			build.RecordEvents()),
		build.ClusterRoleBinding(role, role, build.Account(multus.Account, namespace)),
		rules,
		daemon(in, rules))
	return nil
}

// discoveryRules keep IPv6 neighbour and router discovery working, which no policy can express.
func discoveryRules(release dialect.Dialect) *core.ConfigMapApplyConfiguration {
	var rules string
	for _, message := range []struct{ nftables, iptables string }{
		{"neighbor-solicit", "neighbor-solicitation"}, {"neighbor-advert", "neighbor-advertisement"},
		{"router-advert", "router-advertisement"}, {"router-solicit", "router-solicitation"},
	} {
		if release.MultiNetworkPolicy.NFTables {
			rules += "icmpv6 type nd-" + message.nftables + " accept\n"
		} else {
			rules += "-p icmpv6 --icmpv6-type " + message.iptables + " -j ACCEPT\n"
		}
	}
	return core.ConfigMap("multi-networkpolicy-custom-rules", namespace).WithData(build.Labels{rulesFile: rules})
}

func daemon(in *render.Input, rules *core.ConfigMapApplyConfiguration) *apps.DaemonSetApplyConfiguration {
	const rulesDir, stateDir, stateVolume = "/etc/multi-networkpolicy/rules", "/var/lib/multi-networkpolicy", "var-lib-multinetworkpolicy"
	has := build.Dialect(in).MultiNetworkPolicy
	ds := build.NodeDaemon(name, namespace, "Enforces MultiNetworkPolicies in each node's pods", build.App(name), "10%", build.NodePod().
		WithServiceAccountName(multus.ToolsAccount).
		WithContainers(build.NewContainer(name, in.Release.Images.MultusNetworkPolicy).
			WithArgs(
				"--host-prefix=/host",
				"--container-runtime-endpoint=/run/crio/crio.sock",
				"--network-plugins="+has.Plugins,
				"--custom-v6-ingress-rule-file="+rulesDir+"/"+rulesFile,
				"--custom-v6-egress-rule-file="+rulesDir+"/"+rulesFile,
				"--hostname-override=$(K8S_NODE_NAME)").
			WithEnv(build.FieldEnv("K8S_NODE_NAME", "spec.nodeName")).
			WithResources(build.Requests("100m", "80Mi")).
			WithSecurityContext(build.Privileged()).
			WithVolumeMounts(
				build.Mount("host", "/host"),
				build.Mount(stateVolume, stateDir),
				build.Mount(*rules.Name, rulesDir).WithReadOnly(true))).
		WithVolumes(build.HostPath("host", "/"), build.HostPath(stateVolume, stateDir), build.ConfigMapVolume(*rules.Name, *rules.Name)))
	if !has.Batches {
		ds.Spec.UpdateStrategy.RollingUpdate.WithMaxUnavailable(intstr.FromInt32(1))
	}
	if !has.NFTables {
		ds.Spec.Template.Spec.Containers[0].WithCommand("/usr/bin/multi-networkpolicy-iptables").WithArgs("--pod-iptables=" + stateDir + "/iptables")
	}
	ds.Spec.Template.WithAnnotations(build.ConfigHash(rules))
	return ds.WithLabels(build.App(name))
}
