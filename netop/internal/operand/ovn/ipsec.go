package ovn

import (
	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/operand/build"
)

func (n *network) ipsecObjects() []any {
	var objects []any
	if n.ipsec.MachineConfigs {
		objects = append(objects, n.ipsecMachineConfig("master"), n.ipsecMachineConfig("worker"))
	}
	if n.ipsec.Host {
		objects = append(objects, n.ipsecOnHost())
	}
	if n.ipsec.Containerized {
		objects = append(objects, n.ipsecInContainer())
	}
	return objects
}

// handingOver is true while both DaemonSets run, and each pod must find out whether its node needs it.
func (n *network) handingOver() bool { return n.ipsec.Host && n.ipsec.Containerized }

func (n *network) ipsecOnHost() *apps.DaemonSetApplyConfiguration {
	const flavor = "host"
	run, etc, lib := build.Mount("host-var-run", "/var/run"), build.Mount("host-etc", "/etc"), build.Mount("host-var-lib", "/var/lib")
	keys := n.ipsecKeys(flavor).WithVolumeMounts(run, etc)
	monitor := n.ipsecMonitor(flavor).
		WithLifecycle(core.Lifecycle().WithPreStop(hook("ipsec-host-stop", []string{"common", "ipsec"}))).
		WithVolumeMounts(run, etc, lib)
	cleanup := n.withNodeIdentity(build.NewContainer("ovn-ipsec-cleanup", n.Release.Images.OVN).
		WithCommand(script("ipsec-cleanup", "common", "identity", "ipsec")...).
		WithSecurityContext(build.Privileged()).
		WithResources(build.Requests("10m", "50Mi")).
		WithVolumeMounts(run, etc), "etc-ovn")
	pod := daemonPod().WithHostPID(true).WithVolumes(
		build.HostDir("host-var-run", "/var/run", corev1.HostPathDirectoryOrCreate),
		build.HostDir("host-var-lib", "/var/lib", corev1.HostPathDirectoryOrCreate),
		build.HostDir("host-etc", "/etc", corev1.HostPathDirectory))
	if n.has.HostIPsecMonitor {
		// The host's monitor is told where the keys are, so the pod must have them at the same path.
		keys.WithEnv(build.Env("KEYS_DIR", keysDir+"/keys")).WithVolumeMounts(lib)
		monitor.WithEnv(build.Env("PREFER_HOST_MONITOR", "true"))
	} else {
		// libreswan's tools must be the host's, to match its daemon.
		keys.WithVolumeMounts(keysMount())
		monitor.WithVolumeMounts(keysMount(), build.Mount("usr-sbin", "/usr/sbin"), build.Mount("usr-libexec", "/usr/libexec"))
		pod.WithVolumes(keysVolume(),
			build.HostDir("usr-sbin", "/usr/sbin", corev1.HostPathDirectory),
			build.HostDir("usr-libexec", "/usr/libexec", corev1.HostPathDirectory))
	}
	return n.ipsecDaemonSet(flavor, pod.WithInitContainers(keys).WithContainers(monitor, cleanup))
}

// keysDir is on the node.
const keysDir = "/var/lib/openvswitch/etc"

func keysVolume() build.Volume {
	return build.HostDir("etc-openvswitch", keysDir, corev1.HostPathDirectoryOrCreate)
}

func keysMount() build.VolumeMount { return build.Mount("etc-openvswitch", "/etc/openvswitch") }

func (n *network) ipsecInContainer() *apps.DaemonSetApplyConfiguration {
	const flavor = "containerized"
	run := build.Mount("host-var-run-ovs", "/var/run/openvswitch")
	pod := daemonPod().
		WithInitContainers(n.ipsecKeys(flavor).WithVolumeMounts(run, keysMount())).
		WithContainers(n.ipsecMonitor(flavor).WithVolumeMounts(run, keysMount())).
		WithVolumes(keysVolume(), build.HostDir("host-var-run-ovs", "/var/run/openvswitch", corev1.HostPathDirectoryOrCreate))
	if n.handingOver() {
		pod.WithHostPID(true) // to ask the host's systemd
	}
	return n.ipsecDaemonSet(flavor, pod)
}

func (n *network) ipsecDaemonSet(flavor string, pod podSpec) *apps.DaemonSetApplyConfiguration {
	pod.WithServiceAccountName(nodeAccount).
		WithAffinity(build.OnNodes(build.NodeLabel(n.Cluster.Offload.DPUHost.Key, corev1.NodeSelectorOpDoesNotExist))).
		WithTerminationGracePeriodSeconds(10).
		WithVolumes(
			build.ConfigMapVolume("signer-ca", "signer-ca"),
			build.HostPath("host-cni-netd", build.PluginCNIConfDir(&n.Spec)),
			build.HostDir("host-var-log-ovs", "/var/log/openvswitch", corev1.HostPathDirectoryOrCreate))
	if n.nodeIdentity() {
		pod.WithVolumes(build.HostPath("etc-ovn", stateDir))
	}
	ds := daemonSet("ovn-ipsec-"+flavor, "ovn-ipsec", "Encrypts the tunnels between nodes", pod).
		WithAnnotations(mark(marks.CreateWaitAnnotation, n.ipsec.Frozen))
	ds.Spec.Template.WithAnnotations(build.NoEviction())
	return ds
}

func (n *network) ipsecContainer(name, flavor string) build.Container {
	c := build.NewContainer(name, n.Release.Images.OVN).
		WithEnv(nodeNameEnv()).
		WithSecurityContext(build.Privileged()).
		WithResources(build.Requests("10m", "100Mi")).
		WithVolumeMounts(build.Mount("signer-ca", "/signer-ca"))
	if n.handingOver() {
		c.WithEnv(build.Env("IPSEC_FLAVOR", flavor))
	}
	return c
}

func (n *network) ipsecKeys(flavor string) build.Container {
	return n.withNodeIdentity(n.ipsecContainer("ovn-keys", flavor), "etc-ovn").
		WithCommand(script("ipsec-keys", "common", "identity", "ipsec")...)
}

func (n *network) ipsecMonitor(flavor string) build.Container {
	return n.ipsecContainer("ovn-ipsec", flavor).
		WithCommand(script("ipsec-"+flavor, "common", "ipsec", "libreswan", "trust")...).
		WithVolumeMounts(build.Mount("host-cni-netd", cniConfigDir), build.Mount("host-var-log-ovs", "/var/log/openvswitch/")).
		WithLivenessProbe(core.Probe().
			WithExec(core.ExecAction().WithCommand(script("ipsec-alive", "common", "ipsec", "trust")...)).
			WithTimeoutSeconds(10).
			WithInitialDelaySeconds(15).
			WithPeriodSeconds(60))
}
