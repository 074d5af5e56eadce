package multus

import (
	_ "embed"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

//go:embed whereabouts.sh
var whereaboutsScript string

const (
	whereaboutsFile       = "whereabouts.conf"
	whereaboutsVolumeName = "whereabouts-flatfile-configmap"
	confVolume            = "cni-net-dir"
)

func whereaboutsConfig() *core.ConfigMapApplyConfiguration {
	const folder = build.SystemCNIConfDir + "/whereabouts.d"
	type kubernetes struct {
		Kubeconfig string `json:"kubeconfig"`
	}
	return core.ConfigMap("whereabouts-flatfile-config", namespace).WithData(build.Labels{whereaboutsFile: build.JSON(struct {
		Datastore         string     `json:"datastore"`
		Kubernetes        kubernetes `json:"kubernetes"`
		Schedule          string     `json:"reconciler_cron_expression"`
		LogLevel          string     `json:"log_level"`
		ConfigurationPath string     `json:"configuration_path"`
	}{"kubernetes", kubernetes{folder + "/whereabouts.kubeconfig"}, "30 4 * * *", "verbose", folder})})
}

func whereaboutsVolume() build.Volume {
	return build.ConfigMapVolume(whereaboutsVolumeName, *whereaboutsConfig().Name)
}

// whereaboutsCredentials writes the plugin's kubeconfig into a volume of the node's CNI configuration.
func whereaboutsCredentials(in *render.Input, name, mode, volume string) build.Container {
	return build.NewContainer(name, in.Release.Images.Whereabouts).
		WithCommand(build.Script("whereabouts", whereaboutsScript)...).
		// Quoted, as the script puts it in YAML.
		WithArgs(mode, build.Literal(strconv.Quote(build.NodeLocalAPIServer(in).URL()))).
		WithEnv(build.Env("CNI_CONF_DIR", confMount), build.Env("WHEREABOUTS_NAMESPACE", namespace)).
		WithResources(build.Requests("10m", "10Mi")).
		WithVolumeMounts(build.Mount(volume, confMount), build.Mount(whereaboutsVolumeName, "/etc/whereabouts/config"))
}

func whereaboutsTokenWatcher(in *render.Input) *apps.DaemonSetApplyConfiguration {
	const name = "whereabouts-token-watcher"
	return build.NodeDaemon(name, namespace, "Keeps the token and CA in each node's whereabouts kubeconfig fresh", build.App(name), "10%", build.NodePod().
		WithServiceAccountName(ToolsAccount).
		WithContainers(whereaboutsCredentials(in, name, "watch", confVolume)).
		WithVolumes(whereaboutsVolume(), build.HostDir(confVolume, build.SystemCNIConfDir, corev1.HostPathDirectory)))
}

func whereaboutsContainer(in *render.Input) build.Container {
	return build.NewContainer("whereabouts", in.Release.Images.Whereabouts).
		WithEnv(build.FieldEnv("NODENAME", "spec.nodeName"), build.FieldEnv("WHEREABOUTS_NAMESPACE", "metadata.namespace")).
		WithVolumeMounts(build.Mount(confVolume, confMount))
}

func whereaboutsReconciler(in *render.Input) *apps.DaemonSetApplyConfiguration {
	const name = "whereabouts-reconciler"
	// An administrator may create this ConfigMap, which the reconciler watches.
	schedule := build.Executable(build.ConfigMapVolume("cron-scheduler-configmap", "whereabouts-config"))
	schedule.ConfigMap.WithOptional(true).WithItems(core.KeyToPath().WithKey("reconciler_cron_expression").WithPath("config"))

	pod := build.NodePod().
		WithServiceAccountName(ToolsAccount).
		WithContainers(whereaboutsContainer(in).
			WithCommand("/bin/sh", "-c", "/usr/src/whereabouts/bin/entrypoint.sh -log-level debug").
			WithEnv(apiServerEnv(in)...).
			WithResources(build.Requests("50m", "50Mi")).
			WithVolumeMounts(build.Mount(*schedule.Name, "/cron-schedule"))).
		WithVolumes(build.HostPath(confVolume, build.SystemCNIConfDir), schedule)
	pod.Tolerations[0].WithEffect(corev1.TaintEffectNoSchedule)

	ds := build.NodeDaemon(name, namespace, "Frees the addresses that whereabouts gave to pods that are gone", build.Labels{"name": name}, "10%", pod)
	ds.Spec.Template.WithLabels(build.App(name))
	return ds
}

func whereaboutsController(in *render.Input) *apps.DeploymentApplyConfiguration {
	const name = "whereabouts-controller"
	d := build.Deployment(name, namespace, "Divides whereabouts' address ranges among the nodes", build.App(name), build.PodTemplate(build.App(name)).
		WithAnnotations(build.ConfigHash(whereaboutsConfig())).
		WithSpec(core.PodSpec().
			WithServiceAccountName(ToolsAccount).
			WithPriorityClassName("system-node-critical").
			WithContainers(whereaboutsContainer(in).
				WithCommand("/usr/src/whereabouts/bin/node-slice-controller").
				WithResources(build.Requests("100m", "100Mi")).
				WithVolumeMounts(
					build.Mount(binVolume, binMount),
					build.Mount(whereaboutsVolumeName, confMount+"/whereabouts.d/"+whereaboutsFile).WithSubPath(whereaboutsFile))).
			WithVolumes(
				build.HostDir(binVolume, build.CNIBinDir, corev1.HostPathDirectory),
				build.HostDir(confVolume, build.SystemCNIConfDir, corev1.HostPathDirectory),
				whereaboutsVolume())))
	d.Spec.WithReplicas(1)
	return d
}
