package ovn

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

const (
	// stateDir is /etc/ovn on the node. The node tuning operator writes there too.
	stateDir    = "/var/lib/ovn-ic/etc"
	nodeCertDir = "/etc/ovn/ovnkube-node-certs"
	kubeletDir  = "/var/lib/kubelet"
	metricsDir  = "/etc/pki/tls/metrics-cert"

	overridesVolume = "env-overrides"
)

type podSpec = *core.PodSpecApplyConfiguration

func podTemplate(app string, pod podSpec) *core.PodTemplateSpecApplyConfiguration {
	return build.PodTemplate(build.App(app)).WithLabels(build.InfraLabels()).WithLabels(build.Linux()).WithSpec(pod)
}

// hostPod starts on a node that has no pod network or cluster DNS yet.
func hostPod() podSpec {
	return core.PodSpec().WithHostNetwork(true).WithDNSPolicy(corev1.DNSDefault).WithNodeSelector(build.Linux())
}

// daemonPod runs on every Linux node.
func daemonPod() podSpec {
	return hostPod().WithPriorityClassName("system-node-critical").WithTolerations(build.Tolerate(""))
}

func daemonSet(name, app, description string, pod podSpec) *apps.DaemonSetApplyConfiguration {
	return build.DaemonSet(name, names.OVNNamespace, description, build.App(app), podTemplate(app, pod))
}

func defaultContainer(name string) build.Labels {
	return build.Labels{"kubectl.kubernetes.io/default-container": name}
}

func nodeNameEnv() build.EnvVar { return build.FieldEnv("K8S_NODE", "spec.nodeName") }

// ovnkubeContainer has what ovnkube needs in either role.
func ovnkubeContainer(name, image string, args flags) build.Container {
	return build.NewContainer(name, image).
		WithArgs(args...).
		WithEnv(build.Env("OVN_KUBE_LOG_LEVEL", "4"), nodeNameEnv(), build.FieldEnv("POD_NAME", "metadata.name")).
		WithVolumeMounts(build.Mount(configName, configDir), overridesMount())
}

// ovnkubeVolumes are those of [ovnkubeContainer].
func ovnkubeVolumes() []build.Volume {
	return []build.Volume{build.ConfigMapVolume(configName, configName), build.OptionalConfigMap(overridesVolume, "env-overrides")}
}

func overridesMount() build.VolumeMount { return build.Mount(overridesVolume, "/env") }

func (n *network) metricsProxy(name, certificate string, port, upstream int32) build.Container {
	return build.RBACProxy{
		Name: name, Image: n.Release.Images.KubeRBACProxy, Port: port, Upstream: upstream,
		PortName:   fmt.Sprint("https-", port), // the API server warns of a name that a pod has twice
		CertVolume: certificate, CertDir: metricsDir, AwaitCert: true, TLS: build.TLSOf(n.Input),
	}.Container()
}

func loopback(port int32) string { return fmt.Sprint("127.0.0.1:", port) }

// withNodeIdentity lets a container's script act as its node, if nodes have
// identities of their own. The volume is the node's [stateDir].
func (n *network) withNodeIdentity(container build.Container, volume string) build.Container {
	if !n.nodeIdentity() {
		return container
	}
	const keyPair = nodeCertDir + "/ovnkube-client-current.pem"
	kubeconfig, _ := json.Marshal(clientcmdv1.Config{ // strings always encode
		APIVersion: "v1", Kind: "Config", CurrentContext: "default-context",
		Clusters: []clientcmdv1.NamedCluster{{Name: "default-cluster", Cluster: clientcmdv1.Cluster{
			Server: n.Cluster.APIServer.URL(), CertificateAuthority: "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt",
		}}},
		AuthInfos: []clientcmdv1.NamedAuthInfo{{Name: "default-auth", AuthInfo: clientcmdv1.AuthInfo{ClientCertificate: keyPair, ClientKey: keyPair}}},
		Contexts: []clientcmdv1.NamedContext{{Name: "default-context", Context: clientcmdv1.Context{
			Cluster: "default-cluster", AuthInfo: "default-auth", Namespace: "default",
		}}},
	})
	return container.WithEnv(build.Env("NODE_KUBECONFIG", string(kubeconfig))).WithVolumeMounts(build.Mount(volume, "/etc/ovn/"))
}
