package ovn

import (
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/rollout"
	"example.com/netop/render"
)

// nodeMode is the kind of node that a DaemonSet serves.
type nodeMode string

const (
	fullMode     nodeMode = "full"
	smartNICMode nodeMode = "smart-nic"
	// dpuHostMode leaves Open vSwitch and OVN to the node's DPU.
	dpuHostMode nodeMode = "dpu-host"
)

const (
	nodeCertificate = "ovn-node-metrics-cert"

	// Each loopback metrics port has a public one that kube-rbac-proxy serves.
	nodeMetricsPort, publicNodeMetricsPort = 29103, 9103
	ovnMetricsPort, publicOVNMetricsPort   = 29105, 9105
)

func (n *network) nodeObjects() []any {
	objects := []any{n.nodeDaemonSet(names.OVNNode, fullMode)}
	offload := n.Cluster.Offload
	if offload.SmartNIC.InUse {
		objects = append(objects, n.nodeDaemonSet(names.OVNNode+"-smart-nic", smartNICMode))
	}
	if offload.DPUHost.InUse {
		objects = append(objects, n.nodeDaemonSet(names.OVNNode+"-dpu-host", dpuHostMode))
	}
	if offload.DPU.InUse {
		objects = append(objects, n.errorCNI()...)
	}
	if n.order.PrePull {
		objects = append(objects, n.prePuller())
	}
	return objects
}

func (n *network) nodeDaemonSet(name string, mode nodeMode) *apps.DaemonSetApplyConfiguration {
	pod := daemonPod().
		WithServiceAccountName(nodeAccount).
		WithHostPID(true).
		WithAffinity(n.nodeAffinity(mode)).
		WithContainers(n.nodeContainers(mode)...).
		WithVolumes(n.nodeVolumes(mode)...)
	if n.nodeIdentity() && n.Hosted == nil {
		setup := build.NewContainer("kubecfg-setup", n.Release.Images.OVN).WithCommand(script("kubeconfig")...)
		pod.WithInitContainers(n.withNodeIdentity(setup, "etc-openvswitch"))
	}

	ds := daemonSet(name, name, "Runs OVN and OVN-Kubernetes on each node", pod).
		WithAnnotations(n.addressing()).
		WithAnnotations(mark(rollout.IPsecEnabledAnnotation, n.ipsec.Encrypt)).
		WithAnnotations(mark(rollout.IPsecStoppingAnnotation, n.ipsec.Step != "")).
		WithAnnotations(mark(marks.CreateOnlyAnnotation, n.order.HoldNode))
	if defaults := n.masquerade.String(); defaults != "" {
		ds.WithAnnotations(build.Labels{rollout.MasqueradeAnnotation: defaults})
	}
	ds.Spec.Template.
		WithLabels(build.Labels{"ovn-db-pod": "true"}).
		WithAnnotations(n.addressing()).
		WithAnnotations(n.nodeConfig.hash(nodes)).
		WithAnnotations(build.NoEviction()).
		WithAnnotations(defaultContainer("ovnkube-controller"))
	return n.nodeBesideSDN(ds)
}

// nodeAffinity asks for the mode's own label, and for none of the others.
func (n *network) nodeAffinity(mode nodeMode) *core.AffinityApplyConfiguration {
	requirement := func(offload render.NodeMode, wanted bool) *core.NodeSelectorRequirementApplyConfiguration {
		switch {
		case !wanted:
			return build.NodeLabel(offload.Key, corev1.NodeSelectorOpDoesNotExist)
		case offload.Value == "":
			return build.NodeLabel(offload.Key, corev1.NodeSelectorOpExists)
		}
		return build.NodeLabel(offload.Key, corev1.NodeSelectorOpIn, offload.Value)
	}
	offload := n.Cluster.Offload
	return build.OnNodes(requirement(offload.DPUHost, mode == dpuHostMode), requirement(offload.SmartNIC, mode == smartNICMode), requirement(offload.DPU, false))
}

// nodeContainers are in starting order: each database's hook holds back those after it.
func (n *network) nodeContainers(mode nodeMode) []build.Container {
	proxy := n.metricsProxy("kube-rbac-proxy-node", nodeCertificate, publicNodeMetricsPort, nodeMetricsPort)
	containers := []build.Container{proxy}
	if mode != dpuHostMode {
		containers = []build.Container{
			n.ovnController(),
			n.auditLog(),
			proxy,
			n.metricsProxy("kube-rbac-proxy-ovn-metrics", nodeCertificate, publicOVNMetricsPort, ovnMetricsPort),
			n.northd(),
			n.northboundDatabase(),
			n.southboundDatabase(),
		}
	}
	containers = append(containers, n.ovnkubeController(mode))
	if n.Cluster.Platform.Type == configv1.AzurePlatformType {
		containers = append(containers, n.dropICMP())
	}
	return containers
}

func (n *network) nodeVolumes(mode nodeMode) []build.Volume {
	volumes := append(ovnkubeVolumes(),
		build.PendingCertificate(nodeCertificate),
		build.HostPath("systemd-units", "/etc/systemd/system"),
		build.HostPath("host-run-netns", "/run/netns"),
		build.HostPath("var-lib-openvswitch", "/var/lib/openvswitch/data"),
		build.HostPath("etc-openvswitch", stateDir),
		build.HostPath("run-openvswitch", "/var/run/openvswitch"),
		build.HostPath("run-ovn", "/var/run/ovn-ic"),
		build.HostPath("host-run-ovn-kubernetes", "/run/ovn-kubernetes"),
		build.HostPath("host-cni-bin", build.CNIBinDir),
		build.HostPath("host-cni-netd", build.PluginCNIConfDir(&n.Spec)),
		build.HostPath("host-var-lib-cni-networks-ovn-kubernetes", allocationsDir),
	)
	if !n.has.NFTables {
		volumes = append(volumes, build.HostPath("host-slash", "/"))
	}
	if n.segmented() {
		volumes = append(volumes, build.HostPath("run-systemd", "/run/systemd"))
	}
	if n.nodeIdentity() {
		volumes = append(volumes, build.HostPath("host-kubelet", kubeletDir))
	}
	if mode != dpuHostMode {
		volumes = append(volumes, build.HostPath("node-log", "/var/log/ovn"), build.HostPath("log-socket", "/dev/log"))
	}
	return volumes
}

// prePuller runs the next image on every node, and does nothing with it.
func (n *network) prePuller() *apps.DaemonSetApplyConfiguration {
	ds := daemonSet(names.OVNPrePuller, names.OVNPrePuller, "Downloads the next OVN-Kubernetes image before the nodes need it",
		daemonPod().WithServiceAccountName(nodeAccount).WithContainers(
			build.NewContainer(names.OVNPrePuller, n.Release.Images.OVN).
				WithImagePullPolicy(corev1.PullIfNotPresent).
				WithCommand(script("idle")...)))
	// It uses no CPU, and so needs no place on the management cores.
	ds.Spec.UpdateStrategy, ds.Spec.Template.Annotations = nil, nil
	return ds
}

// errorCNI marks a DPU's network as ready, and refuses pods that would need one.
func (n *network) errorCNI() []any {
	const name = "error-cni-plugin"
	plugin := core.ConfigMap("error-cni-script", names.OVNNamespace).WithData(build.Labels{"error-cni.sh": source("error-cni")})
	config := core.ConfigMap("error-cni-conf", names.OVNNamespace).
		WithData(build.Labels{"08-error-cni.conf": `{"cniVersion":"0.4.0","name":"error-cni","type":"error-cni"}`})
	pluginVolume := build.ConfigMapVolume("error-cni-script-config-map", *plugin.Name)
	pluginVolume.ConfigMap.WithDefaultMode(0o755)
	configVolume := build.ConfigMapVolume("error-cni-conf-config-map", *config.Name)

	dpu := n.Cluster.Offload.DPU
	ds := daemonSet(name, name, "Installs a CNI plugin that keeps pods off a DPU's network", daemonPod().
		WithNodeSelector(build.Labels{dpu.Key: dpu.Value}).
		WithAffinity(build.OnNodes(build.NodeLabel(dpu.Key, corev1.NodeSelectorOpExists))).
		WithContainers(build.NewContainer("error-cni-init", n.Release.Images.OVN).
			WithCommand(script("error-cni-install")...).
			WithVolumeMounts(
				build.Mount(*pluginVolume.Name, "/script-dir"),
				build.Mount(*configVolume.Name, "/conf-dir"),
				build.Mount("host-cni-bin", "/cni-bin-dir"),
				build.Mount("host-cni-netd", cniConfigDir))).
		WithVolumes(pluginVolume, configVolume,
			build.HostPath("host-cni-bin", build.CNIBinDir),
			build.HostPath("host-cni-netd", build.PluginCNIConfDir(&n.Spec))))
	ds.Spec.Template.WithAnnotations(build.ConfigHash(plugin, config))
	return []any{plugin, config, ds}
}
