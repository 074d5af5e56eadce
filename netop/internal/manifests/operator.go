package main

import (
	_ "embed" // for the script
	"maps"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

const (
	home        = names.OperatorNamespace
	operator    = "network-operator"
	metricsPort = 9104
	portName    = "cno"
	certificate = "metrics-tls"
)

//go:embed start.sh
var startScript string

func podLabels() build.Labels { return build.Labels{"name": operator} }

func namespace() []any {
	return []any{
		build.Namespace(home, "The operator of the cluster's network").
			WithLabels(build.Labels{"name": home}).WithLabels(build.RunLevelZero()).WithLabels(build.PodSecurity("privileged")),
		build.DefaultDeny(home),
	}
}

// access is unlimited, since the operator grants its operands their rights.
func access() []any {
	const admin = "cluster-admin"
	return []any{
		core.ServiceAccount(names.Operator, home),
		build.ClusterRoleBinding(names.Operator, admin, build.Account(names.Operator, home)),
		// Clusters installed long ago have this.
		build.ClusterRoleBinding("default-account-"+names.Operator, admin, build.Account("default", home)).
			WithAnnotations(build.Labels{"release.openshift.io/delete": "true"}),
	}
}

func standaloneDeployment() *apps.DeploymentApplyConfiguration {
	d := deployment()
	d.Spec.Template.WithAnnotations(build.PodTemplate(nil).Annotations).Spec.WithNodeSelector(build.Labels{build.MasterRole: ""})
	return d
}

// deployment runs on any node, as it must in IBM's managed service. It runs upstream's image too.
func deployment() *apps.DeploymentApplyConfiguration {
	pod := core.PodSpec().
		WithHostNetwork(true).
		WithServiceAccountName(names.Operator).
		WithPriorityClassName("system-cluster-critical").
		WithSecurityContext(build.Nobody()).
		WithContainers(container()).
		WithVolumes(build.HostDir("host-etc-kube", "/etc/kubernetes", corev1.HostPathDirectory), build.PendingCertificate(certificate)).
		WithAffinity(core.Affinity().WithPodAntiAffinity(core.PodAntiAffinity().WithPreferredDuringSchedulingIgnoredDuringExecution(
			core.WeightedPodAffinityTerm().WithWeight(100).WithPodAffinityTerm(
				core.PodAffinityTerm().WithLabelSelector(build.Selector(podLabels())).WithTopologyKey(corev1.LabelHostname)))))
	for _, taint := range []string{build.MasterRole, corev1.TaintNodeNotReady, corev1.TaintNodeNetworkUnavailable} {
		pod.WithTolerations(build.Tolerate(taint).WithEffect(corev1.TaintEffectNoSchedule))
	}
	d := build.Deployment(operator, home, "Installs and upgrades the cluster's network", podLabels(), core.PodTemplateSpec().WithLabels(podLabels()).WithSpec(pod))
	// A surge pod would find its host port taken.
	d.WithLabels(podLabels()).Spec.WithReplicas(1).WithStrategy(build.NoSurge())
	return d
}

func container() build.Container {
	c := build.NewContainer(operator, placeholder(names.Operator)).
		WithCommand(build.Script(operator, startScript)...).
		WithArgs("start", "--listen=0.0.0.0:9104").
		WithPorts(build.Port(portName, metricsPort).WithHostPort(metricsPort)).
		WithResources(build.Requests("10m", "50Mi")).
		WithVolumeMounts(build.Mount("host-etc-kube", "/etc/kubernetes").WithReadOnly(true), build.Mount(certificate, "/var/run/secrets/serving-cert")).
		WithEnv(
			build.Env("RELEASE_VERSION", snapshotVersion),
			build.FieldEnv("POD_NAME", "metadata.name"),
			build.Env("OVN_CONTROLLER_INACTIVITY_PROBE", "180000"),
			build.Env("OVN_NB_INACTIVITY_PROBE", "60000"),
			build.Env("OVN_NORTHD_PROBE_INTERVAL", "10000"))
	tags := imageTags()
	for _, variable := range slices.Sorted(maps.Keys(tags)) {
		c.WithEnv(build.Env(variable, placeholder(tags[variable])))
	}
	return c
}

func monitoring() []any {
	const name = "metrics"
	monitor := build.ServiceMonitor(operator, home, podLabels(), build.Scrape(name, name, home))
	delete(monitor.Metadata.Annotations, marks.IgnoreErrorsAnnotation)
	return append(build.PrometheusAccess(home), monitor,
		build.HeadlessService(name, home, podLabels(), build.ServicePort(name, metricsPort).WithTargetPort(intstr.FromString(portName))).
			WithLabels(podLabels()).WithAnnotations(build.ServingCert(certificate)))
}

// clusterOperator has the version that the cluster version operator waits for, and what must-gather collects if the operator never starts.
func clusterOperator() *configv1.ClusterOperator {
	return &configv1.ClusterOperator{
		TypeMeta:   metav1.TypeMeta{APIVersion: configv1.GroupVersion.String(), Kind: "ClusterOperator"},
		ObjectMeta: metav1.ObjectMeta{Name: names.ClusterOperator},
		Status: configv1.ClusterOperatorStatus{
			Versions:       []configv1.OperandVersion{{Name: "operator", Version: snapshotVersion}},
			RelatedObjects: []configv1.ObjectReference{{Resource: "namespaces", Name: home}},
		},
	}
}
