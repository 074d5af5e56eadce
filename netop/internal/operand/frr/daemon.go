package frr

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	loopback       = "127.0.0.1"
	controllerPort = 7572
	exporterPort   = 7573

	reloaderDir = "/etc/frr_reloader"
	exporterDir = "/etc/frr_metrics"
	statusDir   = "/etc/frr_status"
)

func daemonSet(in *render.Input, config *core.ConfigMapApplyConfiguration) *apps.DaemonSetApplyConfiguration {
	image := in.Release.Images.FRR
	pod := build.NodePod().
		WithServiceAccountName(account).
		WithShareProcessNamespace(true). // the controller signals the reloader
		WithTerminationGracePeriodSeconds(0).
		WithVolumes(build.ConfigMapVolume(startup, startup), build.SecretVolume("metrics-certs", metricsSecret)).
		WithInitContainers(
			copyConfig(image),
			copyProgram("cp-reloader", image, "/frr-reloader.sh", build.Mount("reloader", reloaderDir)),
			copyProgram("cp-metrics", image, "/frr-metrics", build.Mount("metrics", exporterDir)),
			copyProgram("cp-frr-status", image, "/frr-status", build.Mount("frr-status", statusDir))).
		WithContainers(controller(image), router(image), reloader(image), exporter(image), statusReporter(image))
	for _, volume := range []string{"frr-sockets", "frr-conf", "frr-lib", "frr-tmp", "reloader", "metrics", "frr-status"} {
		pod.WithVolumes(build.EmptyDir(volume))
	}
	for _, proxy := range metricsProxies() {
		proxy.Image, proxy.CertVolume, proxy.CertDir = in.Release.Images.KubeRBACProxy, "metrics-certs", "/etc/metrics"
		pod.WithContainers(proxy.Container())
	}
	template := build.PodTemplate(daemonLabels()).WithAnnotations(build.PinSCC("privileged")).WithAnnotations(build.ConfigHash(config)).WithSpec(pod)
	return build.DaemonSet(name, namespace, "Runs FRR, and configures it from the FRRConfiguration objects", daemonLabels(), template).WithLabels(daemonLabels())
}

// copyConfig runs as FRR's user, because the daemons must own their files.
func copyConfig(image string) build.Container {
	return build.NewContainer("cp-frr-files", image).
		WithCommand("/bin/sh", "-c", "cp -rLf /tmp/frr/* /etc/frr/").
		WithSecurityContext(core.SecurityContext().WithRunAsUser(100).WithRunAsGroup(101)).
		WithVolumeMounts(build.Mount(startup, "/tmp/frr"), build.Mount("frr-conf", "/etc/frr"))
}

func copyProgram(container, image, program string, to build.VolumeMount) build.Container {
	return build.NewContainer(container, image).WithCommand("cp", "-f", program, *to.MountPath+"/").WithVolumeMounts(to)
}

// besideFRR is a container that sees FRR's sockets and configuration.
func besideFRR(container, image string) build.Container {
	return build.NewContainer(container, image).
		WithResources(build.Requests("10m", "20Mi")).
		WithVolumeMounts(build.Mount("frr-sockets", "/var/run/frr"), build.Mount("frr-conf", "/etc/frr"))
}

func controller(image string) build.Container {
	probe := healthProbe(core.HTTPGetAction().WithHost(loopback).WithPort(intstr.FromString("monitoring")).WithPath("/metrics")).
		WithInitialDelaySeconds(10)
	security := build.Confined().WithReadOnlyRootFilesystem(true)
	security.Capabilities.WithAdd("NET_RAW")
	return build.NewContainer("controller", image).
		WithCommand("/frr-k8s").
		WithArgs("--node-name=$(NODE_NAME)", "--namespace=$(NAMESPACE)", fmt.Sprintf("--metrics-bind-address=%s:%d", loopback, controllerPort), "$(LOG_LEVEL)").
		WithEnv(
			build.Env("FRR_CONFIG_FILE", reloaderDir+"/frr.conf"),
			build.Env("FRR_RELOADER_PID_FILE", reloaderDir+"/reloader.pid"),
			build.FieldEnv("NODE_NAME", "spec.nodeName"), logLevel(), namespaceEnv()).
		WithPorts(build.Port("monitoring", controllerPort)).
		WithResources(build.Requests("100m", "200Mi")).
		WithLivenessProbe(probe).
		WithReadinessProbe(probe).
		WithSecurityContext(security).
		WithVolumeMounts(build.Mount("reloader", reloaderDir))
}

// router is FRR itself. The exporter answers its probes.
func router(image string) build.Container {
	alive := core.HTTPGetAction().WithHost(loopback).WithPort(intstr.FromInt32(exporterPort)).WithPath("/livez")
	return besideFRR("frr", image).
		WithCommand("/sbin/tini", "--", "/usr/lib/frr/docker-start").
		WithEnv(build.Env("TINI_SUBREAPER", "true")).
		WithResources(build.Requests("100m", "200Mi")).
		WithLivenessProbe(healthProbe(alive)).
		WithStartupProbe(healthProbe(alive).WithPeriodSeconds(5).WithFailureThreshold(30)).
		WithSecurityContext(core.SecurityContext().
			WithAllowPrivilegeEscalation(false).
			WithReadOnlyRootFilesystem(true).
			WithCapabilities(core.Capabilities().WithAdd("NET_ADMIN", "NET_RAW", "SYS_ADMIN", "NET_BIND_SERVICE"))).
		WithVolumeMounts(build.Mount("frr-lib", "/var/lib/frr"), build.Mount("frr-tmp", "/var/tmp/frr"))
}

func reloader(image string) build.Container {
	return besideFRR("reloader", image).
		WithCommand(reloaderDir + "/frr-reloader.sh").
		WithVolumeMounts(build.Mount("reloader", reloaderDir))
}

func exporter(image string) build.Container {
	return besideFRR("frr-metrics", image).
		WithCommand(exporterDir+"/frr-metrics").
		WithArgs(fmt.Sprintf("--metrics-port=%d", exporterPort), "--metrics-bind-address="+loopback).
		WithPorts(build.Port("frr-monitoring", exporterPort)).
		WithVolumeMounts(build.Mount("metrics", exporterDir))
}

func statusReporter(image string) build.Container {
	return besideFRR("frr-status", image).
		WithCommand(statusDir+"/frr-status").
		WithArgs("--node-name=$(NODE_NAME)", "--namespace=$(NAMESPACE)", "--pod-name=$(POD_NAME)", "--poll-interval=2m").
		WithEnv(build.FieldEnv("NODE_NAME", "spec.nodeName"), namespaceEnv(), build.FieldEnv("POD_NAME", "metadata.name")).
		WithVolumeMounts(build.Mount("frr-status", statusDir))
}
