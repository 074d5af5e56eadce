package build

import (
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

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
