package build

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"

	"example.com/internal/marks"
	"example.com/netop/render"
)

// The default priority classes of management pods.
const (
	APICriticalPriority  = "hypershift-api-critical"
	ControlPlanePriority = "hypershift-control-plane"
)

const (
	controlPlaneKey       = "hypershift.openshift.io/control-plane"
	clusterKey            = "hypershift.openshift.io/cluster"
	hostedControlPlaneKey = "hypershift.openshift.io/hosted-control-plane"
)

// Management is the annotation that sends an object to the management cluster.
func Management() Labels { return Labels{marks.ClusterNameAnnotation: marks.ManagementCluster} }

// GuestWebhooks is the label of a management Service that the guest's API server may call.
func GuestWebhooks() Labels { return Labels{"hypershift.openshift.io/allow-guest-webhooks": "true"} }

// HostedServingCert is [ServingCert] where service-ca is the control plane's CA. Otherwise
// it is empty, since HyperShift issues certificates only to Services that ask nobody else.
func HostedServingCert(hosted *render.Hosted, secret string) Labels {
	if hosted.Settings.CAConfigMap != marks.ServiceCA {
		return nil
	}
	return ServingCert(secret)
}

// HostedReplicas is highlyAvailable for such a control plane, and one for any other.
func HostedReplicas(hosted *render.Hosted, highlyAvailable int32) int32 {
	if hosted.ControlPlane.Availability == render.HighlyAvailable {
		return highlyAvailable
	}
	return 1
}

// Host moves a finished Deployment, whose selector has an app label, into the
// control plane's namespace. It sets the placement, labels, priority class,
// user and restart date, and for several replicas the spread and strategy.
func Host(in *render.Input, deployment *apps.DeploymentApplyConfiguration, defaultPriority string) {
	hosted, plane := in.Hosted, &in.Hosted.ControlPlane
	membership := Labels{controlPlaneKey: "true", hostedControlPlaneKey: hosted.Namespace}
	selector := deployment.Spec.Selector.MatchLabels
	deployment.WithNamespace(hosted.Namespace).WithLabels(membership).WithAnnotations(Management())

	// The control plane's labels must not take the pods out of their Deployment.
	template := deployment.Spec.Template.WithLabels(plane.Labels).WithLabels(selector).WithLabels(membership).
		WithAnnotations(Labels{"hypershift.openshift.io/release-image": in.Release.Image})
	if plane.RestartDate != "" {
		template.WithAnnotations(Labels{"hypershift.openshift.io/restart-date": plane.RestartDate})
	}

	pod := template.Spec.
		WithAutomountServiceAccountToken(false).
		WithPriorityClassName(cmp.Or(plane.PriorityClass, defaultPriority)).
		WithNodeSelector(plane.NodeSelector).
		WithAffinity(hostedAffinity(hosted.Namespace)).
		WithTolerations(Tolerations(plane.Tolerations)...).
		WithTolerations(Tolerations([]corev1.Toleration{
			{Key: controlPlaneKey, Operator: corev1.TolerationOpEqual, Value: "true", Effect: corev1.TaintEffectNoSchedule},
			{Key: clusterKey, Operator: corev1.TolerationOpEqual, Value: hosted.Namespace, Effect: corev1.TaintEffectNoSchedule},
		})...)
	if user := hosted.Settings.RunAsUser; user != nil {
		pod.WithSecurityContext(NonRoot().WithRunAsUser(*user))
	}
	if ptr.Deref(deployment.Spec.Replicas, 1) > 1 {
		pod.Affinity.WithPodAntiAffinity(core.PodAntiAffinity().WithRequiredDuringSchedulingIgnoredDuringExecution(
			core.PodAffinityTerm().WithLabelSelector(Selector(App(selector["app"]))).WithTopologyKey(corev1.LabelTopologyZone)))
		// With a pod in every zone, a surge pod could not be scheduled.
		deployment.Spec.WithStrategy(NoSurge())
	}
}

// hostedAffinity prefers control-plane nodes, and those that run the rest of this control plane.
func hostedAffinity(namespace string) *core.AffinityApplyConfiguration {
	prefer := func(weight int32, key, value string) *core.PreferredSchedulingTermApplyConfiguration {
		return core.PreferredSchedulingTerm().WithWeight(weight).WithPreference(core.NodeSelectorTerm().WithMatchExpressions(NodeLabel(key, corev1.NodeSelectorOpIn, value)))
	}
	return core.Affinity().
		WithNodeAffinity(core.NodeAffinity().WithPreferredDuringSchedulingIgnoredDuringExecution(
			prefer(50, controlPlaneKey, "true"), prefer(100, clusterKey, namespace))).
		WithPodAffinity(core.PodAffinity().WithPreferredDuringSchedulingIgnoredDuringExecution(
			core.WeightedPodAffinityTerm().WithWeight(100).WithPodAffinityTerm(core.PodAffinityTerm().
				WithLabelSelector(Selector(Labels{hostedControlPlaneKey: namespace})).
				WithTopologyKey(corev1.LabelHostname))))
}

// KeepRequests gives a container that has CPU and memory requests those of its
// namesake in the live Deployment, if any, which an autoscaler may have tuned.
func KeepRequests(container Container, live *appsv1.Deployment) Container {
	if live == nil {
		return container
	}
	running := live.Spec.Template.Spec.Containers
	i := slices.IndexFunc(running, func(c corev1.Container) bool { return c.Name == *container.Name })
	if i < 0 {
		return container
	}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if request := running[i].Resources.Requests[name]; !request.IsZero() {
			(*container.Resources.Requests)[name] = request.DeepCopy()
		}
	}
	return container
}

// Tolerations converts a user's tolerations, claiming only the fields that are set.
func Tolerations(tolerations []corev1.Toleration) []*core.TolerationApplyConfiguration {
	converted := make([]*core.TolerationApplyConfiguration, len(tolerations))
	for i, t := range tolerations {
		converted[i] = &core.TolerationApplyConfiguration{
			Key: ifSet(t.Key), Operator: ifSet(t.Operator), Value: ifSet(t.Value), Effect: ifSet(t.Effect),
			TolerationSeconds: t.TolerationSeconds,
		}
	}
	return converted
}

func ifSet[T ~string](value T) *T {
	if value == "" {
		return nil
	}
	return &value
}
