package ovn

import (
	"embed"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/rollout"
)

// Scripts travel in the pod template, not in a ConfigMap. A pod that is held
// back, or restarts in the middle of a rollout, then still runs its own.
//
//go:embed scripts/*.sh
var scripts embed.FS

// source is scripts/NAME.sh, after the functions of each scripts/lib-LIBRARY.sh.
func source(name string, libraries ...string) string {
	const shebang = "#!/bin/bash\n"
	pieces := []string{shebang}
	for _, library := range libraries {
		pieces = append(pieces, strings.TrimPrefix(scriptFile("lib-"+library), shebang), "\n")
	}
	return strings.Join(append(pieces, strings.TrimPrefix(scriptFile(name), shebang)), "")
}

func scriptFile(name string) string {
	text, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		panic(err) // the names are constants, and tests render each
	}
	return string(text)
}

// script is a command that runs [source].
func script(name string, libraries ...string) []string {
	return build.Script(name, source(name, libraries...))
}

// hook is a lifecycle hook that runs [source] with arguments.
func hook(name string, libraries []string, args ...string) *core.LifecycleHandlerApplyConfiguration {
	return core.LifecycleHandler().WithExec(core.ExecAction().WithCommand(build.HookScript(name, source(name, libraries...))...).WithCommand(args...))
}

// scriptLibrary is the ConfigMap that upstream's pods load their scripts from,
// on every start and readiness probe. Emptied under them, it would make every
// node unready at once, so it is left alone while any of them may be running.
func (n *network) scriptLibrary() *core.ConfigMapApplyConfiguration {
	const name = "ovnkube-script-lib"
	node, offload := n.Live.DaemonSets[names.OVNNode], n.Cluster.Offload
	needed := node != nil && (rollout.DaemonSetHasOldPods(node) ||
		offload.DPUHost.InUse || offload.SmartNIC.InUse || // their DaemonSets roll at their own pace
		slices.ContainsFunc(node.Spec.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.ConfigMap != nil && v.ConfigMap.Name == name }))
	return core.ConfigMap(name, names.OVNNamespace).
		WithAnnotations(mark(marks.CreateOnlyAnnotation, needed)).
		WithData(build.Labels{"README": "Each container's launch script is in its pod template.\n"})
}
