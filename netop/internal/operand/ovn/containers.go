package ovn

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"

	"example.com/netop/internal/operand/build"
)

const (
	cniConfigDir = "/etc/cni/net.d"
	// cniConfigFile is written by ovnkube once the node can take pods.
	cniConfigFile  = cniConfigDir + "/10-ovn-kubernetes.conf"
	allocationsDir = "/var/lib/cni/networks/ovn-k8s-cni-overlay"
)

// ovnDaemon is a container for one of OVN's own programs.
func (n *network) ovnDaemon(name, scriptName, memory string) build.Container {
	return build.NewContainer(name, n.Release.Images.OVN).
		WithCommand(script(scriptName, "common")...).
		WithEnv(build.Env("OVN_LOG_LEVEL", "info"), build.Env("OVN_LOG_PATTERN", "%D{%Y-%m-%dT%H:%M:%S.###Z}|%05N|%c%T|%p|%m")).
		WithResources(build.Requests("10m", memory)).
		WithVolumeMounts(build.Mount("etc-openvswitch", "/etc/ovn/"), runMount(), logMount(), overridesMount())
}

func runMount() build.VolumeMount { return build.Mount("run-ovn", "/run/ovn/") }

func logMount() build.VolumeMount { return build.Mount("node-log", "/var/log/ovn/") }

func switchMounts() []build.VolumeMount {
	return []build.VolumeMount{
		build.Mount("run-openvswitch", "/run/openvswitch"),
		build.Mount("etc-openvswitch", "/etc/openvswitch"),
		build.Mount("var-lib-openvswitch", "/var/lib/openvswitch"),
	}
}

// hostView is a read-only mount that also shows what the host mounts later.
func hostView(volume, path string) build.VolumeMount {
	return build.Mount(volume, path).WithReadOnly(true).WithMountPropagation(corev1.MountPropagationHostToContainer)
}

// hostRoot serves the image's iptables, which runs the host's.
func (n *network) hostRoot() []build.VolumeMount {
	if n.has.NFTables {
		return nil
	}
	return []build.VolumeMount{hostView("host-slash", "/host")}
}

// firewall names the library of scripts that suits the image.
func (n *network) firewall() string {
	if n.has.NFTables {
		return "nftables"
	}
	return "iptables"
}

func (n *network) ovnController() build.Container {
	audit := n.ovn.PolicyAuditConfig
	return n.ovnDaemon("ovn-controller", "ovn-controller", "300Mi").
		WithArgs(build.Literals("--syslog-method="+audit.Destination, "-vFACILITY:"+audit.SyslogFacility)...).
		WithResources(build.Requests(n.has.ControllerCPU, "300Mi")).
		WithEnv(nodeNameEnv()).
		WithSecurityContext(build.Privileged()).
		WithVolumeMounts(switchMounts()...).
		WithVolumeMounts(build.Mount("log-socket", "/dev/log"))
}

func (n *network) auditLog() build.Container {
	audit := n.ovn.PolicyAuditConfig
	return build.NewContainer("ovn-acl-logging", n.Release.Images.OVN).
		WithCommand(script("audit-log", "common")...).
		WithArgs(fmt.Sprint(ptr.Deref(audit.MaxFileSize, 50)), fmt.Sprint(ptr.Deref(audit.MaxLogFiles, 5))).
		WithResources(build.Requests("10m", "20Mi")).
		WithVolumeMounts(runMount(), logMount())
}

func (n *network) northd() build.Container {
	if n.Hosted != nil {
		return n.ovnDaemon("northd", "northd", "300Mi")
	}
	return n.ovnDaemon("northd", "northd", "70Mi")
}

func (n *network) northboundDatabase() build.Container {
	return n.database("nb", ptr.Deref(n.Release.Tuning.NorthboundInactivityProbe, 60000), n.northboundOptions()...).WithEnv(nodeNameEnv())
}

func (n *network) southboundDatabase() build.Container { return n.database("sb", n.controllerProbe()) }

// controllerProbe is how many milliseconds ovn-controller and its database may be silent.
func (n *network) controllerProbe() uint32 {
	return ptr.Deref(n.Release.Tuning.ControllerInactivityProbe, 180000)
}

func (n *network) database(db string, inactivityProbe uint32, options ...string) build.Container {
	ready := core.Probe().WithTimeoutSeconds(5).WithExec(core.ExecAction().WithCommand(script("database-ready")...).WithCommand(db))
	if n.controlPlaneReplicas() > 1 {
		ready.WithInitialDelaySeconds(10)
	}
	setup := hook("database-setup", []string{"common"}, append([]string{db, fmt.Sprint(inactivityProbe)}, options...)...)
	return n.ovnDaemon(db+"db", "database", "300Mi").
		WithArgs(db).
		WithLifecycle(core.Lifecycle().WithPostStart(setup)).
		WithReadinessProbe(ready)
}

func (n *network) ovnkubeController(mode nodeMode) build.Container {
	c := ovnkubeContainer("ovnkube-controller", n.Release.Images.OVN, n.nodeFlags(mode)).
		WithCommand(n.nodeCommand()...).
		WithEnv(n.nodeEnv(mode)...).
		WithPorts(build.Port("ovnmetrics-port", ovnMetricsPort)).
		WithSecurityContext(build.Privileged()).
		WithResources(build.Requests("10m", "600Mi")).
		WithLifecycle(core.Lifecycle().WithPreStop(core.LifecycleHandler().WithExec(core.ExecAction().WithCommand("rm", "-f", cniConfigFile)))).
		WithReadinessProbe(core.Probe().
			WithExec(core.ExecAction().WithCommand("test", "-f", cniConfigFile)).
			WithInitialDelaySeconds(5).
			WithPeriodSeconds(30)).
		WithVolumeMounts(switchMounts()...).
		WithVolumeMounts(runMount()).
		WithVolumeMounts(n.hostRoot()...).
		WithVolumeMounts(
			hostView("host-run-netns", "/run/netns"),
			build.Mount("systemd-units", "/etc/systemd/system").WithReadOnly(true),
			build.Mount("host-run-ovn-kubernetes", "/run/ovn-kubernetes/"),
			build.Mount("host-cni-bin", "/cni-bin-dir"),
			build.Mount("host-cni-netd", cniConfigDir),
			build.Mount("host-var-lib-cni-networks-ovn-kubernetes", allocationsDir),
			build.Mount("etc-openvswitch", "/etc/ovn/"),
			build.Mount("etc-openvswitch", "/var/log/ovnkube/"))
	if n.segmented() { // to find the kubelet's cgroup, whose probes may enter any network
		c.WithVolumeMounts(hostView("run-systemd", "/run/systemd/private").WithSubPath("private"))
	}
	if n.nodeIdentity() {
		c.WithVolumeMounts(hostView("host-kubelet", kubeletDir))
	}
	if port := n.Cluster.Offload.ManagementPortResource; port != "" && mode != fullMode {
		name, count := corev1.ResourceName(port), resource.NewQuantity(1, resource.DecimalSI)
		if n.has.DPULease {
			count.Set(int64(max(n.Cluster.Offload.ManagementPorts, 1)))
		}
		(*c.Resources.Requests)[name] = *count
		c.Resources.WithLimits(corev1.ResourceList{name: *count})
		c.WithEnv(build.Env("OVNKUBE_NODE_MGMT_PORT_DP_RESOURCE_NAME", port))
	}
	return c
}

func (n *network) nodeEnv(mode nodeMode) []build.EnvVar {
	forwarding := "0"
	if n.forwardsGlobally() {
		forwarding = "1"
	}
	env := append(build.APIServerEnv(n.Cluster.APIServer),
		build.Env("OVN_NODE_MODE", string(mode)),
		build.Env("OVN_CONTROLLER_INACTIVITY_PROBE", fmt.Sprint(n.controllerProbe())),
		build.Env("GENEVE_PORT", fmt.Sprint(*n.ovn.GenevePort)),
		build.Env("GLOBAL_FORWARDING", forwarding))
	if hybrid := n.hybridOverlay(); hybrid != nil {
		env = append(env, optionalEnv("HYBRID_VXLAN_PORT", optional(hybrid.HybridOverlayVXLANPort))...)
	}
	return append(append(env, n.flowEnv()...), build.NodeProxyEnv(&n.Cluster)...)
}

func (n *network) dropICMP() build.Container {
	return n.withNodeIdentity(build.NewContainer("drop-icmp", n.Release.Images.OVN).
		WithCommand(script("drop-icmp", "common", "identity", n.firewall())...).
		WithEnv(nodeNameEnv()).
		WithSecurityContext(build.Privileged()).
		WithResources(build.Requests("5m", "20Mi")).
		WithVolumeMounts(n.hostRoot()...).
		WithVolumeMounts(runMount()), "etc-openvswitch")
}

func (n *network) nodeCommand() []string {
	libraries := []string{"common", "ovnkube", n.firewall()}
	if build.Dialect(n.Input).BuildsByRHEL {
		libraries = append(libraries, "rhel")
	}
	return script("ovnkube-node", libraries...)
}
