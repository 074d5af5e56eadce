// Package multus gives pods more than one network. It renders the Multus
// daemon, the CNI plugins that it delegates to, and their helpers.
package multus

import (
	corev1 "k8s.io/api/core/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/additionalnetworks"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/operand/crd"
	"example.com/netop/render"
)

const (
	namespace = names.MultusNamespace

	// Where containers mount the node's CNI folders.
	binMount  = "/host/opt/cni/bin"
	confMount = "/host/etc/cni/net.d"
)

// Render adds nothing when multiple networks are disabled.
func Render(in *render.Input, out *render.Builder) error {
	if !build.MultusEnabled(&in.Spec) {
		return nil
	}
	if err := crd.Multus(in, out); err != nil {
		return err
	}
	out.Add(
		build.Namespace(namespace, "Multus, and the CNI plugins of additional networks").
			WithLabels(build.Labels{"name": namespace}).WithLabels(build.RunLevelZero()).WithLabels(build.PodSecurity("privileged")))
	out.Add(build.Policies(in, build.DefaultDeny(namespace))...)
	out.Add(daemonAccess(in)...)
	out.Add(toolsAccess(build.Dialect(in).Multus)...)

	config, daemons := daemonObjects(in)
	out.Add(installer(in), sysctlDefaults(), whereaboutsConfig(), config, daemons, plugins(in))
	if additionalnetworks.UsesIPAM(&in.Spec, "dhcp") {
		out.Add(dhcpDaemon(in))
	}
	if additionalnetworks.UsesIPAM(&in.Spec, "whereabouts") {
		out.Add(whereaboutsReconciler(in))
		out.Add(build.If(build.Dialect(in).Multus.NodeSliceController, whereaboutsController(in))...)
		out.Add(whereaboutsTokenWatcher(in))
	}
	out.Add(metrics(in)...)
	return nil
}

// following is a mount that sees what the node mounts below it later.
func following(volume, path string) build.VolumeMount {
	return build.Mount(volume, path).WithMountPropagation(corev1.MountPropagationHostToContainer)
}

func apiServerEnv(in *render.Input) []build.EnvVar {
	return build.APIServerEnv(build.NodeLocalAPIServer(in))
}
