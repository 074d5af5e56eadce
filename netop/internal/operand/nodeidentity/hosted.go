package nodeidentity

import (
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/rollout"
	"example.com/netop/render"
)

const hostedCert = name + "-secret"

// hosted runs the server in the management cluster, behind a Service.
func hosted(in *render.Input) []any {
	home, live := in.Hosted.Namespace, in.Live.Deployments[name]
	return []any{
		config(home).WithAnnotations(build.Management()),
		core.Service(name, home).
			WithLabels(build.App(name)).
			WithLabels(build.GuestWebhooks()).
			WithAnnotations(build.Management()).
			WithAnnotations(build.HostedServingCert(in.Hosted, hostedCert)).
			WithSpec(core.ServiceSpec().WithSelector(build.App(name)).WithPorts(build.ServicePort("webhook", port))),
		webhooks(in, name+"."+home+".svc", in.Hosted.CA, live != nil && !rollout.DeploymentRolling(live)),
		deployment(in),
	}
}

func deployment(in *render.Input) *apps.DeploymentApplyConfiguration {
	launch := launcher{
		image:   in.Release.Images.OVNControlPlane,
		command: build.AfterToken(build.Script(name, script)...),
		apiFlag: "--kubeconfig=" + build.GuestKubeconfig,
		mounts:  build.GuestMounts(),
		tls:     build.TLSOf(in),
	}
	pod := core.PodSpec().
		WithInitContainers(build.KubeconfigSetup(in, namespace)).
		WithContainers(
			launch.webhook("").
				WithPorts(build.Port("webhook", port)).
				WithLivenessProbe(listening(60, 30)).
				WithReadinessProbe(listening(15, 10)),
			launch.approver("5").WithArgs("--lease-namespace="+namespace),
			build.TokenMinter(in, "token-minter", name, namespace)).
		WithVolumes(build.GuestVolumes(0o640)...)

	d := build.Deployment(name, in.Hosted.Namespace, "Approves the certificates of the guest's network daemons, and checks what they write", build.App(name),
		template("restricted-v2", build.PrivateSecret(certVolume, hostedCert), pod).WithLabels(build.Labels{"hypershift.openshift.io/control-plane-component": name}))
	d.Spec.WithReplicas(build.HostedReplicas(in.Hosted, 3)).WithMinReadySeconds(15)
	build.Host(in, d, build.APICriticalPriority)
	return d
}

func listening(delaySeconds, periodSeconds int32) *core.ProbeApplyConfiguration {
	return core.Probe().
		WithTCPSocket(core.TCPSocketAction().WithPort(intstr.FromInt32(port))).
		WithInitialDelaySeconds(delaySeconds).
		WithPeriodSeconds(periodSeconds).
		WithTimeoutSeconds(5).
		WithFailureThreshold(5)
}
