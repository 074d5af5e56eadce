package multusadmission

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const (
	certVolume = "webhook-certs"
	certDir    = "/etc/webhook"
	serverPath = "/usr/bin/webhook"

	ignoredAnnotation = "networkoperator.openshift.io/ignored-namespaces"
)

func deployment(in *render.Input) *apps.DeploymentApplyConfiguration {
	selector := build.Labels{"app": name, "namespace": home(in)}
	pod := standalonePod
	if in.Hosted != nil {
		pod = hostedPod
	}
	d := build.Deployment(name, home(in), "Checks NetworkAttachmentDefinitions as they are written", selector, build.PodTemplate(selector).
		WithLabels(build.InfraLabels()).
		WithAnnotations(build.Labels{"cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": build.GuestAccessVolume}).
		WithSpec(pod(in)))
	d.WithLabels(build.App(name)).WithAnnotations(build.NonCritical()).Spec.WithReplicas(replicas(in))
	d.WithAnnotations(build.Labels{ignoredAnnotation: ignoredNamespaces(in)})
	if in.Hosted != nil {
		build.Host(in, d, build.ControlPlanePriority)
	}
	return d
}

func replicas(in *render.Input) int32 {
	var single bool
	switch topology := in.Cluster.ControlPlaneTopology; {
	case in.Hosted != nil:
		single = in.Hosted.ControlPlane.Availability == render.SingleReplica
	case topology == configv1.ExternalTopologyMode: // the pods run on the workers
		single = in.Cluster.InfrastructureTopology == configv1.SingleReplicaTopologyMode
	default:
		single = topology == configv1.SingleReplicaTopologyMode
	}
	if single {
		return 1
	}
	return 2
}

func standalonePod(in *render.Input) *core.PodSpecApplyConfiguration {
	return build.OnControlPlane(&in.Cluster, core.PodSpec()).
		WithServiceAccountName(account).
		WithSecurityContext(build.Nobody()).
		WithContainers(
			server(in, "127.0.0.1").WithCommand(serverPath),
			build.RBACProxy{
				Image: in.Release.Images.KubeRBACProxy, Port: metricsPort, Upstream: ownMetricsPort, CertVolume: certVolume, CertDir: certDir, TLS: build.TLSOf(in),
				Ciphers: "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305",
			}.Container()).
		WithVolumes(build.SecretVolume(certVolume, certSecret))
}

func hostedPod(in *render.Input) *core.PodSpecApplyConfiguration {
	return core.PodSpec().
		WithInitContainers(build.KubeconfigSetup(in, names.MultusNamespace)).
		WithContainers(
			build.TokenMinter(in, "hosted-cluster-token", account, names.MultusNamespace),
			build.KeepRequests(server(in, ""), in.Live.Deployments[names.AdmissionController]).
				WithCommand(build.AfterToken(serverPath)...).
				WithArgs("-encrypt-metrics=true").
				WithEnv(build.Env("KUBECONFIG", build.GuestKubeconfig)).
				WithVolumeMounts(build.GuestMounts()...)).
		WithVolumes(build.PrivateSecret(certVolume, certSecret)).
		WithVolumes(build.GuestVolumes(0o640)...)
}

// server is the webhook's container, but for its command.
func server(in *render.Input, metricsHost string) build.Container {
	return build.NewContainer(name, in.Release.Images.MultusAdmissionController).
		WithImagePullPolicy(corev1.PullIfNotPresent).
		WithArgs(
			"-bind-address=0.0.0.0",
			fmt.Sprintf("-port=%d", webhookPort),
			"-tls-private-key-file="+certDir+"/tls.key",
			"-tls-cert-file="+certDir+"/tls.crt",
			fmt.Sprintf("-metrics-listen-address=%s:%d", metricsHost, ownMetricsPort),
			"-alsologtostderr=true",
			build.Literal("-ignore-namespaces="+ignoredNamespaces(in))).
		WithArgs(build.TLSOf(in).Flags()...).
		WithPorts(build.Port("metrics-port", ownMetricsPort)).
		WithResources(build.Requests("10m", "50Mi")).
		WithVolumeMounts(build.Mount(certVolume, certDir).WithReadOnly(true))
}

// ignoredNamespaces are those whose pods the server does not count. That only saves
// it memory, which is not worth a restart, so a running server keeps its list until an upgrade.
func ignoredNamespaces(in *render.Input) string {
	if live := in.Live.Deployments[name]; live != nil && live.Annotations[marks.VersionAnnotation] == in.Release.Version && live.Annotations[ignoredAnnotation] != "" {
		return live.Annotations[ignoredAnnotation]
	}
	all := append([]string{
		"openshift-etcd", "openshift-console", "openshift-ingress-canary",
		// The operands' own may not exist yet.
		names.MultusNamespace, names.OVNNamespace, names.NodeIdentityNamespace, names.DiagnosticsNamespace,
		"openshift-kube-proxy", "openshift-frr-k8s", "openshift-network-console",
	}, in.Cluster.SystemNamespaces...)
	if in.Plugin.Replaceable {
		all = append(all, names.SDNNamespace)
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), ",")
}
