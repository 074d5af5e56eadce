package ovn

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/internal/dialect"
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
	deployment.Spec.WithStrategy(build.NoSurge())
	return []any{build.FlowSchema(names.OVNNamespace, controlPlaneAccount, nodeAccount), deployment}
}

func (n *network) controlPlaneDeployment(pod podSpec, mainContainer string) *apps.DeploymentApplyConfiguration {
	d := build.Deployment(names.OVNControlPlane, names.OVNNamespace, "Runs the OVN-Kubernetes cluster manager, which gives each node its subnets",
		build.App(names.OVNControlPlane), podTemplate(names.OVNControlPlane, pod.WithVolumes(ovnkubeVolumes()...)).
			WithAnnotations(n.addressing()).
			WithAnnotations(n.controlPlaneConfig.hash(controlPlane)).
			WithAnnotations(defaultContainer(mainContainer)))
	d.Spec.WithReplicas(n.controlPlaneReplicas())
	d.WithAnnotations(mark(marks.CreateWaitAnnotation, n.order.DelayControlPlane))
	return d.WithAnnotations(n.addressing()).WithAnnotations(mark(marks.CreateOnlyAnnotation, n.order.HoldControlPlane))
}

func (n *network) managerFlags(metricsAddress string) flags {
	f := n.sharedFlags(metricsAddress, n.featureFlags(n.Hosted != nil))
	f.enable("enable-persistent-ips", n.Cluster.Gate(dialect.PersistentIPs))
	return f
}

func managerCommand() []string { return script("cluster-manager", "common", "ovnkube") }

func (n *network) controlPlanePod() podSpec {
	args := n.managerFlags(loopback(managerMetricsPort))
	if n.has.ManagerGatewayMode {
		args.set("gateway-mode", n.gatewayMode())
	}
	return hostPod().
		WithServiceAccountName(controlPlaneAccount).
		WithPriorityClassName("system-cluster-critical").
		WithNodeSelector(build.Labels{build.MasterRole: ""}).
		WithTolerations(
			build.Tolerate(build.MasterRole),
			build.Tolerate(corev1.TaintNodeNotReady),
			build.Tolerate(corev1.TaintNodeUnreachable),
			build.Tolerate(corev1.TaintNodeNetworkUnavailable)).
		WithContainers(
			n.metricsProxy("kube-rbac-proxy", controlPlaneCertificate, publicManagerMetricsPort, managerMetricsPort),
			n.managerBesideSDN(ovnkubeContainer("ovnkube-cluster-manager", n.Release.Images.OVN, args).
				WithCommand(managerCommand()...).
				WithPorts(build.Port("metrics-port", managerMetricsPort)).
				WithResources(build.Requests("10m", "300Mi")))).
		WithVolumes(build.PendingCertificate(controlPlaneCertificate))
}

// hostedControlPlanePod reaches the guest's API with a minted token, and its nodes through konnectivity.
func (n *network) hostedControlPlanePod() podSpec {
	images := n.Release.Images
	args := append(n.managerFlags(fmt.Sprint("0.0.0.0:", publicManagerMetricsPort)),
		"--k8s-token-file="+build.GuestTokenFile,
		"--node-server-privkey="+metricsDir+"/tls.key",
		"--node-server-cert="+metricsDir+"/tls.crt")
	args = append(args, build.TLSOf(n.Input).Flags()...)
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
		WithVolumes(build.GuestVolumes(0o640)...).
		WithVolumes(
			build.ConfigMapVolume("konnectivity-proxy-ca", "konnectivity-ca-bundle"),
			build.PrivateSecret("konnectivity-proxy-cert", "konnectivity-client"),
			build.PrivateSecret(controlPlaneCertificate, controlPlaneCertificate))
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
