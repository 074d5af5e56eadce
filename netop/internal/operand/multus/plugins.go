package multus

import (
	_ "embed"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

var (
	//go:embed install-binaries.sh
	installBinariesScript string
	//go:embed install-plugins.sh
	installPluginsScript string
	//go:embed idle.sh
	idleScript string
)

const (
	installerName       = "cni-copy-resources"
	sourceVariable      = "SOURCE_DIRECTORY"
	installerFile       = "cnibincopy.sh"
	installerVolumeName = "cni-binary-copy"
	binVolume           = "cnibin"
)

// installer holds the script with which every image puts its binaries on the node.
func installer(in *render.Input) *core.ConfigMapApplyConfiguration {
	script := installBinariesScript
	if build.Dialect(in).BuildsByRHEL {
		script = rhelScript + strings.TrimPrefix(script, "#!/bin/bash")
	}
	return core.ConfigMap(installerName, namespace).
		WithAnnotations(build.Description("Installs an image's CNI binaries on a node")).
		WithData(build.Labels{installerFile: script})
}

func installerVolume() build.Volume {
	return build.Executable(build.ConfigMapVolume(installerVolumeName, installerName))
}

// installing is a container that can run the installer on a folder of its image.
func installing(name, image, folder string, command ...string) build.Container {
	return build.NewContainer(name, image).
		WithCommand(command...).
		WithEnv(build.Env(sourceVariable, folder)).
		WithVolumeMounts(build.Mount(installerVolumeName, "/entrypoint"), build.Mount(binVolume, binMount))
}

// sysctlDefaults lists the settings that a pod may change through the tuning
// plugin. Each affects only the pod's own interface.
func sysctlDefaults() *core.ConfigMapApplyConfiguration {
	var patterns []string
	for _, group := range []struct{ prefix, settings string }{
		{"ipv4.conf", "accept_redirects accept_source_route arp_accept arp_notify disable_policy secure_redirects send_redirects"},
		{"ipv6.conf", "accept_ra accept_redirects accept_source_route arp_accept arp_notify"},
		{"ipv6.neigh", "base_reachable_time_ms retrans_time_ms"},
	} {
		for setting := range strings.FieldsSeq(group.settings) {
			patterns = append(patterns, "^net."+group.prefix+".IFNAME."+setting+"$")
		}
	}
	return core.ConfigMap("default-cni-sysctl-allowlist", namespace).
		WithAnnotations(build.Description("The sysctls that pods may set, until cni-sysctl-allowlist is edited")).
		WithData(build.Labels{"allowlist.conf": strings.Join(patterns, "\n")})
}

func plugins(in *render.Input) *apps.DaemonSetApplyConfiguration {
	const name, install = "multus-additional-cni-plugins", "/entrypoint/" + installerFile
	images := &in.Release.Images
	sysctls := sysctlDefaults()

	ds := build.NodeDaemon(name, namespace, "Installs the CNI plugins of additional networks on each node", build.App(name), "10%", build.NodePod().
		WithServiceAccountName(ToolsAccount).
		WithTerminationGracePeriodSeconds(10).
		WithInitContainers(
			installing("egress-router-binary-copy", images.EgressRouterCNI, "/usr/src/egress-router-cni/bin/", install),
			installing("cni-plugins", images.CNIPlugins, "/usr/src/plugins/bin/", build.Script("install-plugins", installPluginsScript)...).
				WithVolumeMounts(build.Mount("tuning-conf-dir", "/host/etc/cni/tuning/"), build.Mount("cni-sysctl-allowlist", "/sysctls")),
			installing("bond-cni-plugin", images.BondCNI, "/bondcni/", install),
			installing("routeoverride-cni", images.RouteOverrideCNI, "/usr/src/route-override/bin/", install),
			installing("whereabouts-cni-bincopy", images.Whereabouts, "/usr/src/whereabouts/bin/", install).
				WithResources(build.Requests("10m", "10Mi")),
			whereaboutsCredentials(in, "whereabouts-cni", "install", "system-cni-dir").
				WithEnv(build.FieldEnv("NODENAME", "spec.nodeName")).
				WithVolumeMounts(build.Mount(binVolume, binMount))).
		// The pod must live on, for its token to stay valid.
		WithContainers(build.NewContainer("kube-"+name, images.Multus).
			WithCommand(build.Script("idle", idleScript)...).
			WithResources(build.Requests("10m", "10Mi")).
			WithSecurityContext(build.Privileged())).
		WithVolumes(
			build.HostPath("system-cni-dir", build.SystemCNIConfDir),
			build.HostPath("multus-cni-dir", build.MultusCNIConfDir),
			build.HostPath(binVolume, build.CNIBinDir),
			installerVolume(),
			build.HostDir("tuning-conf-dir", "/etc/cni/tuning/", corev1.HostPathDirectoryOrCreate),
			build.Executable(build.ConfigMapVolume("cni-sysctl-allowlist", *sysctls.Name)),
			whereaboutsVolume()))
	ds.Spec.Template.WithAnnotations(build.ConfigHash(installer(in), sysctls, whereaboutsConfig()))
	return byRHEL(in, ds)
}

func dhcpDaemon(in *render.Input) *apps.DaemonSetApplyConfiguration {
	const name, sockets = "dhcp-daemon", "/host/run/cni"
	image := in.Release.Images.CNIPlugins
	return build.NodeDaemon(name, namespace, "Renews the DHCP leases of each node's pods", build.App(name), "33%", build.NodePod().
		// The daemon cannot listen while its predecessor's socket is there.
		WithInitContainers(build.NewContainer(name+"-initialization", image).
			WithCommand("rm", "-f", sockets+"/dhcp.sock").
			WithVolumeMounts(build.Mount("socketpath", sockets))).
		WithContainers(build.NewContainer(name, image).
			WithImagePullPolicy(corev1.PullAlways).
			WithCommand("/usr/src/plugins/bin/dhcp").
			WithArgs("daemon", "-hostprefix", "/host").
			WithResources(build.Requests("10m", "65Mi")).
			WithSecurityContext(build.Privileged()).
			WithVolumeMounts(build.Mount("socketpath", sockets), build.Mount("procpath", "/host/proc"), following("netnspath", "/host/var/run/netns"))).
		WithVolumes(build.HostPath("socketpath", "/run/cni"), build.HostPath("procpath", "/proc"), build.HostPath("netnspath", "/run/netns")))
}
