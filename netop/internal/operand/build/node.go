package build

import (
	"cmp"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"

	"example.com/netop/internal/names"
	"example.com/netop/render"
)

// The CNI folders of a node.
const (
	CNIBinDir = "/var/lib/cni/bin"
	// SystemCNIConfDir is read by the container runtime.
	SystemCNIConfDir = "/etc/kubernetes/cni/net.d"
	// MultusCNIConfDir is where Multus looks for the default network.
	MultusCNIConfDir = "/var/run/multus/cni/net.d"
)

// MultusEnabled tells whether pods can have more than one network.
func MultusEnabled(spec *operv1.NetworkSpec) bool { return !ptr.Deref(spec.DisableMultiNetwork, false) }

// PluginCNIConfDir is where the default network's plugin puts its configuration.
func PluginCNIConfDir(spec *operv1.NetworkSpec) string {
	if MultusEnabled(spec) {
		return MultusCNIConfDir
	}
	return SystemCNIConfDir
}

// APIServerEnv takes a client to the API server without the service network.
func APIServerEnv(server render.Endpoint) []EnvVar {
	return []EnvVar{Env("KUBERNETES_SERVICE_PORT", server.Port), Env("KUBERNETES_SERVICE_HOST", server.Host)}
}

// ServicesAreIPv6 tells whether the first service network, which decides the cluster's primary family, is IPv6.
func ServicesAreIPv6(spec *operv1.NetworkSpec) bool {
	return strings.Contains(spec.ServiceNetwork[0], ":")
}

// NodeLocalAPIServer is the API address of Multus and kube-proxy: on hosted IBM
// Cloud the load balancer on each node, and elsewhere the cluster's usual one.
func NodeLocalAPIServer(in *render.Input) render.Endpoint {
	if in.Hosted == nil || in.Cluster.Platform.Type != configv1.IBMCloudPlatformType {
		return in.Cluster.APIServer
	}
	host := "172.20.0.1"
	if ServicesAreIPv6(&in.Spec) {
		host = "fd00::1"
	}
	advertised := in.Hosted.ControlPlane.Advertised
	return render.Endpoint{Host: cmp.Or(advertised.Host, host), Port: cmp.Or(advertised.Port, "6443")}
}

// ProxyEnv has a variable for each setting that is not empty.
func ProxyEnv(httpProxy, httpsProxy, noProxy string) []EnvVar {
	var env []EnvVar
	for _, setting := range [][2]string{{"HTTP_PROXY", httpProxy}, {"HTTPS_PROXY", httpsProxy}, {"NO_PROXY", noProxy}} {
		if setting[1] != "" {
			env = append(env, Env(setting[0], setting[1]))
		}
	}
	return env
}

// NodeProxyEnv is the cluster's proxy, which nodes need only to reach an external control plane.
func NodeProxyEnv(cluster *render.Cluster) []EnvVar {
	if cluster.ControlPlaneTopology != configv1.ExternalTopologyMode {
		return nil
	}
	return ProxyEnv(cluster.Proxy.HTTPProxy, cluster.Proxy.HTTPSProxy, cluster.Proxy.NoProxy)
}

// MasterRole is the label, and the taint, of a control-plane node.
const MasterRole = "node-role.kubernetes.io/master"

// OnControlPlane sends a pod to the control plane's nodes, if the cluster has any.
func OnControlPlane(cluster *render.Cluster, pod *core.PodSpecApplyConfiguration) *core.PodSpecApplyConfiguration {
	if cluster.ControlPlaneTopology != configv1.ExternalTopologyMode {
		pod.WithNodeSelector(Labels{MasterRole: ""})
	}
	return pod.WithPriorityClassName("system-cluster-critical").WithTolerations(Tolerate(MasterRole).WithEffect(corev1.TaintEffectNoSchedule))
}

// AwayFromDPUs goes by the default labels of those modes, as upstream does, whichever are configured.
func AwayFromDPUs() *core.AffinityApplyConfiguration {
	return OnNodes(NodeLabel(names.DPUHostLabel, corev1.NodeSelectorOpDoesNotExist), NodeLabel(names.DPULabel, corev1.NodeSelectorOpDoesNotExist))
}

// OnNodes requires all of the requirements.
func OnNodes(requirements ...*core.NodeSelectorRequirementApplyConfiguration) *core.AffinityApplyConfiguration {
	return core.Affinity().WithNodeAffinity(core.NodeAffinity().WithRequiredDuringSchedulingIgnoredDuringExecution(
		core.NodeSelector().WithNodeSelectorTerms(core.NodeSelectorTerm().WithMatchExpressions(requirements...))))
}

// NodeLabel is a requirement of a node's label.
func NodeLabel(key string, operator corev1.NodeSelectorOperator, values ...string) *core.NodeSelectorRequirementApplyConfiguration {
	return core.NodeSelectorRequirement().WithKey(key).WithOperator(operator).WithValues(values...)
}
