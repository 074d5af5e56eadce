package ovn

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

const (
	controlPlaneCertificate = "ovn-control-plane-metrics-cert"

	managerMetricsPort, publicManagerMetricsPort = 29108, 9108
)

// controlPlaneReplicas is a leader and, where there is room, one standby.
func (n *network) controlPlaneReplicas() int32 {
	switch {
	case n.Hosted != nil:
		return build.HostedReplicas(n.Hosted, 2)
	case n.Cluster.ControlPlaneNodes == 1:
		return 1
	}
	return 2
}

func (n *network) controlPlaneObjects() []any {
	if n.Hosted != nil {
		deployment := n.controlPlaneDeployment(n.hostedControlPlanePod(), names.OVNControlPlane)
		deployment.Spec.Template.WithLabels(build.Labels{"hypershift.openshift.io/control-plane-component": names.OVNControlPlane})
		build.Host(n.Input, deployment, build.APICriticalPriority)
		return []any{n.controlPlaneConfig.configMap(n.Hosted.Namespace).WithAnnotations(build.Management()), deployment}
	}
	deployment := n.controlPlaneDeployment(n.controlPlanePod(), "ovnkube-cluster-manager")
	// A surge pod would find its host ports taken.
	deployment.Spec.WithStrategy(apps.DeploymentStrategy().
		WithType(appsv1.RollingUpdateDeploymentStrategyType).
		WithRollingUpdate(apps.RollingUpdateDeployment().WithMaxSurge(intstr.FromInt32(0)).WithMaxUnavailable(intstr.FromInt32(1))))
	return []any{build.FlowSchema(names.OVNNamespace, controlPlaneAccount, nodeAccount), deployment}
}

func (n *network) controlPlaneDeployment(pod podSpec, mainContainer string) *apps.DeploymentApplyConfiguration {
	return apps.Deployment(names.OVNControlPlane, names.OVNNamespace).
		WithAnnotations(build.Description("Runs the OVN-Kubernetes cluster manager, which gives each node its subnets")).
		WithAnnotations(n.addressing()).
		WithAnnotations(mark(marks.CreateOnlyAnnotation, n.order.HoldControlPlane)).
		WithSpec(apps.DeploymentSpec().
			WithReplicas(n.controlPlaneReplicas()).
			WithSelector(build.Selector(build.App(names.OVNControlPlane))).
			WithTemplate(podTemplate(names.OVNControlPlane, pod.WithVolumes(ovnkubeVolumes()...)).
				WithAnnotations(n.addressing()).
				WithAnnotations(n.controlPlaneConfig.hash(controlPlane)).
				WithAnnotations(defaultContainer(mainContainer))))
}

func (n *network) managerFlags(metricsAddress string) flags {
	return append(n.sharedFlags(metricsAddress), "--enable-persistent-ips")
}

func managerCommand() []string { return script("cluster-manager", "common", "ovnkube") }

func (n *network) controlPlanePod() podSpec {
	const master = "node-role.kubernetes.io/master"
	args := n.managerFlags(loopback(managerMetricsPort))
	args.set("gateway-mode", n.gatewayMode())
	return hostPod().
		WithServiceAccountName(controlPlaneAccount).
		WithPriorityClassName("system-cluster-critical").
		WithNodeSelector(build.Labels{master: ""}).
		WithTolerations(
			build.Tolerate(master),
			build.Tolerate(corev1.TaintNodeNotReady),
			build.Tolerate(corev1.TaintNodeUnreachable),
			build.Tolerate(corev1.TaintNodeNetworkUnavailable)).
		WithContainers(
			n.metricsProxy("kube-rbac-proxy", controlPlaneCertificate, publicManagerMetricsPort, managerMetricsPort),
			ovnkubeContainer("ovnkube-cluster-manager", n.Release.Images.OVN, args).
				WithCommand(managerCommand()...).
				WithPorts(build.Port("metrics-port", managerMetricsPort)).
				WithResources(build.Requests("10m", "300Mi"))).
		WithVolumes(pendingCertificate(controlPlaneCertificate))
}

// hostedControlPlanePod reaches the guest's API with a minted token, and its nodes through konnectivity.
func (n *network) hostedControlPlanePod() podSpec {
	const secretMode = 0o640
	images := n.Release.Images
	args := append(n.managerFlags(fmt.Sprint("0.0.0.0:", publicManagerMetricsPort)),
		"--k8s-token-file="+build.GuestTokenFile,
		"--node-server-privkey="+metricsDir+"/tls.key",
		"--node-server-cert="+metricsDir+"/tls.crt")
	manager := ovnkubeContainer(names.OVNControlPlane, images.OVNControlPlane, args).
		WithCommand(build.AfterToken(managerCommand()...)...).
		WithEnv(build.Env("ALL_PROXY", "socks5://127.0.0.1:8090"), build.Env("NO_PROXY", n.directHosts())).
		WithPorts(build.Port("metrics-port", publicManagerMetricsPort)).
		WithResources(build.Requests("10m", "200Mi")).
		WithVolumeMounts(build.GuestMounts()...).
		WithVolumeMounts(build.Mount(controlPlaneCertificate, metricsDir).WithReadOnly(true))
	tunnel := build.NewContainer("socks-proxy", images.Socks5Proxy).
		WithCommand("/usr/bin/control-plane-operator", "konnectivity-socks5-proxy").
		WithArgs("run").
		WithEnv(build.Env("KUBECONFIG", "/etc/kubernetes/kubeconfig")).
		WithResources(build.Requests("10m", "10Mi")).
		WithVolumeMounts(
			build.Mount(build.AdminKubeconfigVolume, "/etc/kubernetes/"),
			build.Mount("konnectivity-proxy-cert", "/etc/konnectivity/proxy-client").WithReadOnly(true),
			build.Mount("konnectivity-proxy-ca", "/etc/konnectivity/proxy-ca").WithReadOnly(true))

	pod := core.PodSpec().
		// The kubelet publishes a pod's address as soon as any init container has ended.
		WithInitContainers(build.NewContainer("init-ip", images.OVNControlPlane).WithCommand("/bin/bash", "-c", "true")).
		WithVolumes(build.GuestVolumes(secretMode)...).
		WithVolumes(build.ConfigMapVolume("konnectivity-proxy-ca", "konnectivity-ca-bundle"))
	for _, volume := range []build.Volume{
		build.SecretVolume("konnectivity-proxy-cert", "konnectivity-client"),
		build.SecretVolume(controlPlaneCertificate, controlPlaneCertificate),
	} {
		volume.Secret.WithDefaultMode(secretMode)
		pod.WithVolumes(volume)
	}
	for _, c := range []build.Container{build.TokenMinter(n.Input, "token-minter", controlPlaneAccount, names.OVNNamespace), manager, tunnel} {
		pod.WithContainers(build.KeepRequests(c, n.Live.Deployments[names.OVNControlPlane]))
	}
	return pod
}

// directHosts are those in the management cluster, which the tunnel into the guest could not reach.
func (n *network) directHosts() string {
	const usual = "kube-apiserver"
	if host := n.Hosted.APIServer.Host; host != usual {
		return usual + "," + host
	}
	return usual
}
