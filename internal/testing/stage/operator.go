package stage

import (
	"context"
	"maps"
	"net/url"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

// The operator's Deployment, whose pods have the label name=Operator.
const (
	Namespace = "openshift-network-operator"
	Operator  = "network-operator"
)

const account = "cluster-network-operator"

// Options describe a cluster with real nodes that awaits a network: OVN-Kubernetes if the kit has it.
func (k Kit) Options(versions ...string) envtest.Options {
	if !k.OVN {
		return k.BridgeOptions(versions...)
	}
	return envtest.Options{Versions: versions, RealNodes: &envtest.RealNodes{Images: k.Images(versions...), PodNetwork: envtest.NoPodNetwork}}
}

// BridgeOptions describe a cluster with a third party's network, which leaves Services to netop's kube-proxy.
func (k Kit) BridgeOptions(versions ...string) envtest.Options {
	return envtest.Options{
		Versions:  versions,
		RealNodes: &envtest.RealNodes{Images: k.Images(versions...), PodNetwork: envtest.BridgeOnly},
		Network: &configv1.NetworkSpec{
			NetworkType:    "Bridge",
			ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
			ServiceNetwork: []string{"172.30.0.0/16"},
		},
		Objects: []client.Object{&operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}, Spec: operv1.NetworkSpec{
			OperatorSpec:        operv1.OperatorSpec{ManagementState: operv1.Managed},
			DisableMultiNetwork: new(true), DeployKubeProxy: new(true),
			// The size of the connection table is the real machine's.
			KubeProxyConfig: &operv1.ProxyConfig{ProxyArguments: map[string]operv1.ProxyArgumentList{"conntrack-max-per-core": {"0"}}},
		}}, &corev1.ConfigMap{ // its program comes with OVN-Kubernetes
			ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: "network-node-identity"}, Data: map[string]string{"enabled": "false"},
		}},
	}
}

// Install runs the operator of a release as OpenShift does, or upgrades it.
func Install(ctx context.Context, cluster *envtest.Cluster, version string) error {
	pod := core.PodSpec().
		WithHostNetwork(true).
		WithNodeSelector(map[string]string{"node-role.kubernetes.io/master": ""}).
		WithTolerations(core.Toleration().WithOperator(corev1.TolerationOpExists)).
		WithVolumes(core.Volume().WithName("kubernetes").WithHostPath(core.HostPathVolumeSource().WithPath("/etc/kubernetes")))
	container := core.Container().
		WithCommand("/bin/bash", "-c", `set -a; . /etc/kubernetes/apiserver-url.env; exec cluster-network-operator "$@"`, "--").
		WithVolumeMounts(core.VolumeMount().WithName("kubernetes").WithMountPath("/etc/kubernetes").WithReadOnly(true))
	return apply(ctx, cluster, append(operator(Namespace, version, pod, container, nil),
		rbac.ClusterRoleBinding(account).WithSubjects(subject(Namespace)).WithRoleRef(clusterAdmin())))
}

// InstallHosted runs the operator of a guest in its control plane's namespace, as HyperShift does.
func InstallHosted(ctx context.Context, management *envtest.Management, guest *envtest.Guest, version string) error {
	home := guest.Namespace
	pod := core.PodSpec().WithVolumes(core.Volume().WithName("guest").WithSecret(core.SecretVolumeSource().WithSecretName("service-network-admin-kubeconfig")))
	container := core.Container().
		WithCommand("cluster-network-operator").
		WithVolumeMounts(core.VolumeMount().WithName("guest").WithMountPath("/guest"))
	infrastructure := &configv1.Infrastructure{}
	if err := guest.Client.Get(ctx, client.ObjectKey{Name: "cluster"}, infrastructure); err != nil {
		return err
	}
	api, err := url.Parse(infrastructure.Status.APIServerInternalURL)
	if err != nil {
		return err
	}
	objects := operator(home, version, pod, container, map[string]string{
		"HYPERSHIFT": "true", "HOSTED_CLUSTER_NAMESPACE": home, "HOSTED_CLUSTER_NAME": guest.Name,
		"APISERVER_OVERRIDE_HOST": api.Hostname(), "APISERVER_OVERRIDE_PORT": api.Port(),
		"TOKEN_AUDIENCE": "https://kubernetes.default.svc", "OPENSHIFT_RELEASE_IMAGE": reference("release", version),
	}, "--in-cluster-client-name=management", "--extra-clusters=default=/guest/kubeconfig")
	return apply(ctx, management.Cluster, append(objects,
		rbac.RoleBinding(account, home).WithSubjects(subject(home)).WithRoleRef(clusterAdmin()),
		core.ConfigMap("konnectivity-ca-bundle", home), core.Secret("konnectivity-client", home)))
}

func subject(namespace string) *rbac.SubjectApplyConfiguration {
	return rbac.Subject().WithKind("ServiceAccount").WithNamespace(namespace).WithName(account)
}

func clusterAdmin() *rbac.RoleRefApplyConfiguration {
	return rbac.RoleRef().WithAPIGroup("rbac.authorization.k8s.io").WithKind("ClusterRole").WithName("cluster-admin")
}

// shortLease lets a killed operator's successor take over in half a minute, not four.
const shortLease = "leaderElection: {leaseDuration: 30s, renewDeadline: 25s, retryPeriod: 2s}\n"

func operator(namespace, version string, pod *core.PodSpecApplyConfiguration, container *core.ContainerApplyConfiguration,
	more map[string]string, flags ...string,
) []runtime.ApplyConfiguration {
	variables := releaseVariables(version)
	maps.Copy(variables, more)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		container.WithEnv(core.EnvVar().WithName(name).WithValue(variables[name]))
	}
	container.WithName(Operator).WithImage(reference("netop", version)).
		WithArgs("start", "--listen=0.0.0.0:9104", "--config=/config/config.yaml").WithArgs(flags...).
		WithVolumeMounts(core.VolumeMount().WithName("config").WithMountPath("/config"))
	labels := map[string]string{"name": Operator}
	return []runtime.ApplyConfiguration{
		core.ServiceAccount(account, namespace),
		core.ConfigMap(Operator, namespace).WithData(map[string]string{"config.yaml": shortLease}),
		apps.Deployment(Operator, namespace).WithSpec(apps.DeploymentSpec().
			WithSelector(meta.LabelSelector().WithMatchLabels(labels)).
			WithStrategy(apps.DeploymentStrategy().WithType("Recreate")).
			WithTemplate(core.PodTemplateSpec().WithLabels(labels).WithSpec(pod.
				WithServiceAccountName(account).
				WithContainers(container).
				WithVolumes(core.Volume().WithName("config").WithConfigMap(core.ConfigMapVolumeSource().WithName(Operator)))))),
	}
}

func releaseVariables(version string) map[string]string {
	variables := map[string]string{"RELEASE_VERSION": version}
	for image, names := range map[string][]string{
		"netop":            {"NETWORK_CHECK_SOURCE", "NETWORK_CHECK_TARGET"},
		"kube-proxy":       {"KUBE_PROXY"},
		"kube-rbac-proxy":  {"KUBE_RBAC_PROXY"},
		"console-plugin":   {"NETWORKING_CONSOLE_PLUGIN"},
		"cli":              {"CLI", "TOKEN_MINTER", "SOCKS5_PROXY"},
		"ovn":              {"OVN", "OVN_CONTROL_PLANE"},
		"multus":           {"MULTUS"},
		"multus-admission": {"MULTUS_ADMISSION_CONTROLLER"},
		"metrics-daemon":   {"NETWORK_METRICS_DAEMON"},
		"cni-plugins":      {"CNI_PLUGINS", "BOND_CNI_PLUGIN", "WHEREABOUTS_CNI", "ROUTE_OVERRRIDE_CNI", "EGRESS_ROUTER_CNI"},
	} {
		for _, name := range names {
			variables[name+"_IMAGE"] = reference(image, version)
		}
	}
	return variables
}

// apply goes backwards, so that the Deployment finds its rights.
func apply(ctx context.Context, cluster *envtest.Cluster, objects []runtime.ApplyConfiguration) error {
	for _, object := range slices.Backward(objects) {
		if err := cluster.Client.Apply(ctx, object, client.FieldOwner("cluster-version-operator")); err != nil {
			return err
		}
	}
	return nil
}
