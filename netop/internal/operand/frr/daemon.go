package frr

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/internal/dialect"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	loopback       = "127.0.0.1"
	controllerPort = 7572
	exporterPort   = 7573
	healthPort     = 8081

	publicControllerPort, controllerPortName = 9140, "metricshttps"
	publicExporterPort, exporterPortName     = 9141, "frrmetricshttps"

	certVolume, certDir = "metrics-certs", "/etc/metrics"
	logFile             = "/etc/frr/frr.log"

	reloaderDir = "/etc/frr_reloader"
	exporterDir = "/etc/frr_metrics"
	statusDir   = "/etc/frr_status"
)

func daemonSet(in *render.Input, has dialect.FRR, config *core.ConfigMapApplyConfiguration) *apps.DaemonSetApplyConfiguration {
	image, profile := in.Release.Images.FRR, build.TLSOf(in)
	pod := build.NodePod().
		WithServiceAccountName(account).
		WithShareProcessNamespace(true). // the controller signals the reloader
		WithTerminationGracePeriodSeconds(0).
		WithVolumes(build.ConfigMapVolume(startup, startup), build.SecretVolume(certVolume, metricsSecret)).
		WithInitContainers(
			copyConfig(image),
			copyProgram("cp-reloader", image, "/frr-reloader.sh", build.Mount("reloader", reloaderDir)),
			copyProgram("cp-metrics", image, "/frr-metrics", build.Mount("metrics", exporterDir))).
		WithContainers(controller(image, has, profile), router(image, has), reloader(image), exporter(image, has, profile))
	pod.WithVolumes(build.EmptyDir("frr-sockets"), build.EmptyDir("frr-conf"))
	if has.ReadOnlyRoot {
		pod.WithVolumes(build.EmptyDir("frr-lib"), build.EmptyDir("frr-tmp"))
	}
	pod.WithVolumes(build.EmptyDir("reloader"), build.EmptyDir("metrics"))
	if has.SessionStates {
		pod.WithInitContainers(copyProgram("cp-frr-status", image, "/frr-status", build.Mount("frr-status", statusDir))).
			WithContainers(statusReporter(image, has)).
			WithVolumes(build.EmptyDir("frr-status"))
	}
	if !has.EveryNode {
		pod.Tolerations = nil
		pod.WithTolerations(controlPlaneTolerations()...)
	}
	if !has.OwnTLS {
		for _, proxy := range metricsProxies() {
			proxy.Image, proxy.CertVolume, proxy.CertDir = in.Release.Images.KubeRBACProxy, certVolume, certDir
			pod.WithContainers(proxy.Container())
		}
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

func certMount() build.VolumeMount { return build.Mount(certVolume, certDir).WithReadOnly(true) }

func controller(image string, has dialect.FRR, profile build.TLS) build.Container {
	probe := func(port intstr.IntOrString, path string) *core.ProbeApplyConfiguration {
		return healthProbe(core.HTTPGetAction().WithHost(loopback).WithPort(port).WithPath(path)).WithInitialDelaySeconds(10)
	}
	security := build.Confined().WithReadOnlyRootFilesystem(true)
	security.Capabilities.WithAdd("NET_RAW")
	c := build.NewContainer("controller", image).
		WithCommand("/frr-k8s").
		WithArgs("--node-name=$(NODE_NAME)", "--namespace=$(NAMESPACE)").
		WithEnv(
			build.Env("FRR_CONFIG_FILE", reloaderDir+"/frr.conf"),
			build.Env("FRR_RELOADER_PID_FILE", reloaderDir+"/reloader.pid"),
			build.FieldEnv("NODE_NAME", "spec.nodeName"), logLevel(), namespaceEnv()).
		WithResources(build.Requests("100m", "200Mi")).
		WithSecurityContext(security).
		WithVolumeMounts(build.Mount("reloader", reloaderDir))
	if has.OwnTLS {
		c.WithArgs(fmt.Sprint("--metrics-bind-address=0.0.0.0:", publicControllerPort), "--metrics-cert-dir="+certDir).
			WithArgs(profile.Flags()...).
			WithPorts(build.Port(controllerPortName, publicControllerPort)).
			WithLivenessProbe(probe(intstr.FromInt32(controllerPort), "/healthz")).
			WithReadinessProbe(probe(intstr.FromInt32(controllerPort), "/readyz")).
			WithVolumeMounts(certMount())
	} else {
		health := probe(intstr.FromString("monitoring"), "/metrics")
		if has.HealthPort {
			health = probe(intstr.FromInt32(healthPort), "/healthz")
			c.WithArgs(fmt.Sprintf("--health-probe-bind-address=%s:%d", loopback, healthPort))
		}
		c.WithArgs(fmt.Sprintf("--metrics-bind-address=%s:%d", loopback, controllerPort)).
			WithPorts(build.Port("monitoring", controllerPort)).
			WithLivenessProbe(health).
			WithReadinessProbe(health)
	}
	return c.WithArgs("$(LOG_LEVEL)")
}

// router is FRR itself. The exporter answers its probes.
func router(image string, has dialect.FRR) build.Container {
	alive := core.HTTPGetAction().WithPath("/livez")
	if has.OwnTLS {
		alive.WithScheme(corev1.URISchemeHTTPS).WithPort(intstr.FromInt32(publicExporterPort))
	} else {
		alive.WithHost(loopback).WithPort(intstr.FromInt32(exporterPort))
	}
	c := besideFRR("frr", image).
		WithEnv(build.Env("TINI_SUBREAPER", "true")).
		WithResources(build.Requests("100m", "200Mi")).
		WithLivenessProbe(healthProbe(alive)).
		WithStartupProbe(healthProbe(alive).WithPeriodSeconds(5).WithFailureThreshold(30)).
		WithSecurityContext(core.SecurityContext().WithCapabilities(core.Capabilities().WithAdd("NET_ADMIN", "NET_RAW", "SYS_ADMIN", "NET_BIND_SERVICE")))
	if has.ReadOnlyRoot {
		c.SecurityContext.WithAllowPrivilegeEscalation(false).WithReadOnlyRootFilesystem(true)
		c.WithVolumeMounts(build.Mount("frr-lib", "/var/lib/frr"), build.Mount("frr-tmp", "/var/tmp/frr"))
	}
	if !has.LogsToStdout {
		c.WithCommand("/bin/sh", "-c", "tail -F "+logFile+` 2>/dev/null & exec "$@"`, "frr")
	}
	return c.WithCommand("/sbin/tini", "--", "/usr/lib/frr/docker-start")
}

func reloader(image string) build.Container {
	return besideFRR("reloader", image).
		WithCommand(reloaderDir + "/frr-reloader.sh").
		WithVolumeMounts(build.Mount("reloader", reloaderDir))
}

func exporter(image string, has dialect.FRR, profile build.TLS) build.Container {
	c := besideFRR("frr-metrics", image).WithCommand(exporterDir + "/frr-metrics").WithVolumeMounts(build.Mount("metrics", exporterDir))
	if !has.OwnTLS {
		return c.WithArgs(fmt.Sprint("--metrics-port=", exporterPort), "--metrics-bind-address="+loopback).WithPorts(build.Port("frr-monitoring", exporterPort))
	}
	return c.WithArgs(fmt.Sprint("--metrics-port=", publicExporterPort), "--metrics-bind-address=0.0.0.0").
		WithArgs("--tls-cert-file="+certDir+"/tls.crt", "--tls-private-key-file="+certDir+"/tls.key").
		WithArgs(profile.Flags()...).
		WithPorts(build.Port(exporterPortName, publicExporterPort)).
		WithVolumeMounts(certMount())
}

func statusReporter(image string, has dialect.FRR) build.Container {
	c := besideFRR("frr-status", image).
		WithCommand(statusDir+"/frr-status").
		WithArgs("--node-name=$(NODE_NAME)", "--namespace=$(NAMESPACE)", "--pod-name=$(POD_NAME)").
		WithEnv(build.FieldEnv("NODE_NAME", "spec.nodeName"), namespaceEnv(), build.FieldEnv("POD_NAME", "metadata.name")).
		WithVolumeMounts(build.Mount("frr-status", statusDir))
	if !has.RuntimeSettings {
		return c.WithArgs("--poll-interval=2m")
	}
	return c.WithArgs("$(LOG_LEVEL)", "$(POLL_INTERVAL)").WithEnv(logLevel(), override("POLL_INTERVAL", "frrk8s-poll-interval"))
}
