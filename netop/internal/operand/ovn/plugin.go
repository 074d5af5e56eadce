package ovn

import (
	"cmp"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/config"
	"example.com/netop/internal/names"
	"example.com/netop/internal/ovnstate"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

// Plugin is OVN-Kubernetes as a default network.
func Plugin() *plugin.Plugin {
	return &plugin.Plugin{
		Rules: config.OVNKubernetes(), Render: Render, Prepare: deployKubeProxy, Observe: ovnstate.Observe, Recover: ovnstate.Recover,
		Traits: render.PluginTraits{CNIConfigFile: "10-ovn-kubernetes.conf", CloudEgressIPs: true, NodeFacts: true},
		Workloads: []plugin.Workload{
			{Kind: "DaemonSet", Namespace: names.OVNNamespace, Name: names.OVNNode},
			{Kind: "DaemonSet", Namespace: names.OVNNamespace, Name: names.OVNPrePuller, UpgradeOnly: true},
			{Kind: "Deployment", Namespace: names.OVNNamespace, Name: names.OVNControlPlane, ControlPlane: true},
			{Kind: "DaemonSet", Namespace: names.OVNNamespace, Name: names.OVNNode + "-" + string(smartNICMode), UpgradeOnly: true},
			{Kind: "DaemonSet", Namespace: names.OVNNamespace, Name: names.OVNNode + "-" + string(dpuHostMode), UpgradeOnly: true},
		},
	}
}

// deployKubeProxy serves DPU nodes, on which OVN-Kubernetes provides no Services.
func deployKubeProxy(in *render.Input) {
	if !in.Cluster.Offload.DPU.InUse {
		return
	}
	spec := &in.Spec
	spec.DeployKubeProxy = new(true)
	spec.KubeProxyConfig = cmp.Or(spec.KubeProxyConfig, &operv1.ProxyConfig{})
	anyAddress := "0.0.0.0"
	if strings.Contains(spec.ClusterNetwork[0].CIDR, ":") {
		anyAddress = "::"
	}
	spec.KubeProxyConfig.BindAddress = cmp.Or(spec.KubeProxyConfig.BindAddress, anyAddress)
}
