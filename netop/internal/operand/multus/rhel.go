package multus

import (
	_ "embed"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

// rhelScript goes before the installer's.
//
//go:embed rhel.sh
var rhelScript string

// byRHEL has every installing container choose the build for its node, in a release that has several.
func byRHEL(in *render.Input, ds *apps.DaemonSetApplyConfiguration) *apps.DaemonSetApplyConfiguration {
	if !build.Dialect(in).BuildsByRHEL {
		return ds
	}
	const volume = "os-release"
	pod := ds.Spec.Template.Spec.WithVolumes(build.HostDir(volume, "/etc/os-release", corev1.HostPathFile))
	for _, containers := range [][]core.ContainerApplyConfiguration{pod.InitContainers, pod.Containers} {
		for i := range containers {
			c := &containers[i]
			source := slices.IndexFunc(c.Env, func(e core.EnvVarApplyConfiguration) bool { return *e.Name == sourceVariable })
			if source < 0 {
				continue
			}
			parent, inBin := strings.CutSuffix(*c.Env[source].Value, "bin/")
			folder := parent + "rhelVERSION/"
			if inBin {
				folder += "bin/"
			} else { // such an image has no build outside those folders
				c.Env[source].WithValue(parent + "rhel9/")
			}
			c.WithEnv(build.Env("RHEL_DIRECTORY", folder)).WithVolumeMounts(build.Mount(volume, "/host/etc/os-release").WithReadOnly(true))
		}
	}
	return ds
}
