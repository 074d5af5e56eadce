package multus

import (
	_ "embed"

	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/config"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/operand/openshiftsdn"
	"example.com/netop/render"
)

//go:embed migration.sh
var migrationScript string

// daemonObjects are the daemon and its configuration. Where the default network can be replaced, the pods do
// not restart for that: each takes the new plugin when its node reboots into it.
func daemonObjects(in *render.Input) (*core.ConfigMapApplyConfiguration, *apps.DaemonSetApplyConfiguration) {
	files, live := daemonConfig(in), config.MigratesLive(&in.Spec)
	if !in.Plugin.Replaceable && !live {
		return files, daemon(in, files)
	}
	waitingFor := func(file string) *render.Input {
		other := *in
		other.Plugin.CNIConfigFile = file
		return &other
	}
	ds := daemon(waitingFor(""), daemonConfig(waitingFor("")))
	pod := ds.Spec.Template.Spec
	pod.Containers[0].Command, pod.Containers[0].Args = build.Script("multus", migrationScript), nil
	if !live {
		return files, ds
	}
	// In a live migration the traits are OVN-Kubernetes' throughout.
	const forOVN, forSDN = "daemon-config-lm-ovn.json", "daemon-config-lm-sdn.json"
	files.WithData(build.Labels{forOVN: files.Data[daemonConfigFile], forSDN: daemonConfig(waitingFor(openshiftsdn.CNIConfigFile)).Data[daemonConfigFile]})
	for _, volume := range pod.Volumes {
		if *volume.Name == *files.Name {
			volume.ConfigMap.WithItems(core.KeyToPath().WithKey(forOVN).WithPath(forOVN), core.KeyToPath().WithKey(forSDN).WithPath(forSDN))
		}
	}
	return files, ds
}
