package openshiftsdn

import (
	_ "embed"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"

	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/operand/kubeproxy"
	"example.com/netop/render"
)

var (
	//go:embed node.sh
	nodeScript string
	//go:embed drop-icmp.sh
	dropICMPScript string
)

const (
	proxyConfigMap = "sdn-config"
	proxyFile      = "kube-proxy-config.yaml"
	mtuConfigMap   = "sdn-config-mtu-migration"

	nodeMetricsPort, nodeLoopbackPort = 9101, 29101
)

// proxyConfig is for the kube-proxy within the daemon, which restarts by itself when the file changes.
func proxyConfig(spec *operv1.NetworkSpec) (*core.ConfigMapApplyConfiguration, error) {
	fixed := map[string]string{}
	if ptr.Deref(spec.DefaultNetwork.OpenShiftSDNConfig.EnableUnidling, true) {
		fixed["proxy-mode"] = "unidling+iptables"
	} else if ptr.Deref(spec.DeployKubeProxy, false) {
		fixed["proxy-mode"] = "disabled"
	}
	file, err := kubeproxy.EmbeddedConfig(spec, map[string]string{
		"metrics-bind-address": "127.0.0.1", "healthz-port": "10256", "iptables-masquerade-bit": "0", "enable-profiling": "true",
	}, fixed, nodeLoopbackPort)
	return core.ConfigMap(proxyConfigMap, namespace).WithData(build.Labels{proxyFile: file}), err
}

// mtuOverride exists during an MTU migration, and takes effect as each node reboots.
func mtuOverride(spec *operv1.NetworkSpec) []any {
	m := spec.Migration
	if m == nil || m.MTU == nil || m.MTU.Network == nil || m.MTU.Network.From == nil || m.MTU.Network.To == nil {
		return nil
	}
	from, to := *m.MTU.Network.From, *m.MTU.Network.To
	return []any{core.ConfigMap(mtuConfigMap, namespace).
		WithData(build.Labels{"mtu.yaml": fmt.Sprintf("mtu: %d\nroutable-mtu: %d", max(from, to), min(from, to))})}
}

func node(in *render.Input) *apps.DaemonSetApplyConfiguration {
	const cniConfig = "/etc/cni/net.d/" + CNIConfigFile
	daemon := build.NewContainer(nodeName, in.Release.Images.SDN).
		WithCommand(build.Script(nodeName, nodeScript)...).
		WithArgs("--platform-type", build.Literal(string(in.Cluster.Platform.Type)), "--proxy-config", "/config/"+proxyFile).
		WithEnv(commonEnv(in)...).
		WithEnv(build.Env("OPENSHIFT_DNS_DOMAIN", "cluster.local"), build.FieldEnv("K8S_NODE_IP", "status.hostIP")).
		WithPorts(build.Port("healthz", 10256)).
		WithResources(build.Requests("100m", "200Mi")).
		WithSecurityContext(build.Privileged()).
		WithReadinessProbe(core.Probe().WithExec(core.ExecAction().WithCommand("test", "-f", cniConfig)).WithInitialDelaySeconds(5).WithPeriodSeconds(5)).
		WithLifecycle(core.Lifecycle().WithPreStop(core.LifecycleHandler().
			WithExec(core.ExecAction().WithCommand("rm", "-f", cniConfig, "/host-cni-bin/openshift-sdn")))).
		WithVolumeMounts(
			build.Mount("config", "/config").WithReadOnly(true),
			build.Mount("config-mtu-migration", "/config-mtu-migration").WithReadOnly(true),
			build.Mount(overrides, "/env"))
	pod := build.NodePod().WithHostPID(true).WithServiceAccountName(nodeName).WithVolumes(
		build.ConfigMapVolume("config", proxyConfigMap),
		build.OptionalConfigMap("config-mtu-migration", mtuConfigMap),
		build.OptionalConfigMap(overrides, overrides),
		build.PendingCertificate(certSecret(nodeName)))

	host := func(volume, onNode, inContainer string) build.VolumeMount {
		pod.WithVolumes(build.HostPath(volume, onNode))
		return build.Mount(volume, inContainer)
	}
	daemon.WithVolumeMounts(
		host("host-slash", "/", "/host").WithReadOnly(true).WithMountPropagation(corev1.MountPropagationHostToContainer),
		host("host-run-netns", "/run/netns", "/run/netns").WithReadOnly(true).WithMountPropagation(corev1.MountPropagationHostToContainer),
		host("host-modules", "/lib/modules", "/lib/modules").WithReadOnly(true),
		host("etc-sysconfig", "/etc/sysconfig", "/etc/sysconfig").WithReadOnly(true),
		host("host-var-run-dbus", "/var/run/dbus", "/var/run/dbus/").WithReadOnly(true),
		host("host-var-run-ovs", "/var/run/openvswitch", "/var/run/openvswitch/").WithReadOnly(true),
		host("host-var-run-kubernetes", "/var/run/kubernetes", "/var/run/kubernetes/").WithReadOnly(true),
		host("host-var-run-crio", "/var/run/crio", "/var/run/crio"),
		host("host-var-run-openshift-sdn", "/var/run/openshift-sdn", "/var/run/openshift-sdn"),
		host("host-var-lib-cni-networks-openshift-sdn", "/var/lib/cni/networks/openshift-sdn", "/var/lib/cni/networks/openshift-sdn"),
		host("host-cni-bin", build.CNIBinDir, "/host-cni-bin"),
		host("host-cni-conf", build.PluginCNIConfDir(&in.Spec), "/etc/cni/net.d"))

	pod.WithContainers(daemon, metricsProxy(in, nodeName, nodeMetricsPort, nodeLoopbackPort))
	if in.Cluster.Platform.Type == configv1.AzurePlatformType {
		pod.WithContainers(build.NewContainer("drop-icmp", in.Release.Images.SDN).
			WithCommand(build.Script("drop-icmp", dropICMPScript)...).
			WithResources(build.Requests("5m", "20Mi")).
			WithSecurityContext(build.Privileged()).
			WithVolumeMounts(build.Mount("host-slash", "/host")))
	}
	return build.NodeDaemon(nodeName, namespace, "Connects each node's pods, and implements Services", build.App(nodeName), "10%", pod)
}
