package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
)

const (
	kindDaemonSet   = "DaemonSet"
	kindDeployment  = "Deployment"
	kindStatefulSet = "StatefulSet"
)

// liveWorkload is what the rules need to know of a workload of any kind.
type liveWorkload struct {
	Workload

	version    string
	observed   bool // its controller has seen the current spec
	markedHung bool
	selector   *metav1.LabelSelector
	placement  Placement // of a DaemonSet
	status     any

	desired, current, updated, available, unavailable int32
	// starved is how a workload looks that needs other operators to come up first.
	starved bool
	// mayBeEmpty is done, not waiting for nodes, when it wants no pod.
	mayBeEmpty bool
}

func describe(cluster string, object client.Object) liveWorkload {
	var w liveWorkload
	var observed int64
	switch o := object.(type) {
	case *appsv1.DaemonSet:
		s := o.Status
		w.Kind, w.selector, w.status, observed = kindDaemonSet, o.Spec.Selector, s, s.ObservedGeneration
		w.desired, w.current, w.updated = s.DesiredNumberScheduled, s.CurrentNumberScheduled, s.UpdatedNumberScheduled
		w.available, w.unavailable, w.starved = s.NumberAvailable, s.NumberUnavailable, s.NumberReady == 0
		w.placement = placementOf(o.Spec.Template.Spec)
	case *appsv1.Deployment:
		s := o.Status
		w.Kind, w.selector, w.status, observed = kindDeployment, o.Spec.Selector, s, s.ObservedGeneration
		w.desired, w.current, w.updated = ptr.Deref(o.Spec.Replicas, 1), s.Replicas, s.UpdatedReplicas
		w.available, w.unavailable, w.starved = s.AvailableReplicas, s.UnavailableReplicas, s.UnavailableReplicas > 0
	case *appsv1.StatefulSet:
		s := o.Status
		w.Kind, w.selector, w.status, observed = kindStatefulSet, o.Spec.Selector, s, s.ObservedGeneration
		w.desired, w.current, w.updated = ptr.Deref(o.Spec.Replicas, 1), s.Replicas, s.UpdatedReplicas
		w.available, w.starved = s.AvailableReplicas, s.ReadyReplicas == 0
		if s.ReadyReplicas > 0 {
			w.unavailable = s.Replicas - s.ReadyReplicas
		}
	}
	annotations := object.GetAnnotations()
	_, nonCritical := annotations[marks.NonCriticalAnnotation]
	_, w.markedHung = annotations[marks.RolloutHungAnnotation]
	w.Cluster, w.Namespace, w.Name, w.Critical = cluster, object.GetNamespace(), object.GetName(), !nonCritical
	w.version, w.observed = annotations[marks.VersionAnnotation], observed >= object.GetGeneration()
	// A Deployment's generation counts its annotations too, so removing the mark will raise it.
	w.observed = w.observed && (w.Kind != kindDeployment || !w.markedHung)
	return w
}

// hasMovedSince does not take a Deployment's answer to being marked as hung for progress.
func (w liveWorkload) hasMovedSince(earlier any) bool {
	before, was := earlier.(appsv1.DeploymentStatus)
	if now, is := w.status.(appsv1.DeploymentStatus); was && is && w.markedHung {
		before.ObservedGeneration = now.ObservedGeneration
		earlier = before
	}
	return !equality.Semantic.DeepEqual(earlier, w.status)
}

// podsPending says what the workload's pods have yet to do, if anything. After
// the installation, pods that are merely down do not count: nodes reboot.
func (w liveWorkload) podsPending(installed bool) string {
	switch {
	case w.mayBeEmpty && w.desired == 0 && w.current == 0:
		return ""
	case !installed && !w.Critical && w.starved:
		return fmt.Sprintf("is waiting for other operators to become ready (%d of %d pods available)", w.available, w.desired)
	case w.updated < w.current:
		return fmt.Sprintf("is rolling out (%d of %d pods updated)", w.updated, w.current)
	case !installed && w.unavailable > 0:
		return fmt.Sprintf("is starting (%d of %d pods available)", w.available, w.desired)
	case !installed && w.available == 0:
		return fmt.Sprintf("has no pod on any node yet (%d wanted)", w.desired)
	default:
		return ""
	}
}

// pending is podsPending, and also covers the time from a new release or spec
// until the workload's status shows it.
func (w liveWorkload) pending(target string, installed, unmanaged bool) string {
	switch pods := w.podsPending(installed); {
	case pods != "" || unmanaged:
		return pods
	case w.version != target:
		return "is waiting for its turn to move to version " + target
	case !w.observed:
		return "is waiting for its controller to see the new spec"
	default:
		return ""
	}
}

// mayBeCrashing tells whether pods are down for another reason than an update.
func (w liveWorkload) mayBeCrashing() bool {
	return w.Critical && w.updated >= w.current && w.unavailable > 0
}

func (w Workload) sameAs(other Workload) bool {
	w.Critical = other.Critical
	return w == other
}

func withoutPodTemplate() watchcache.View {
	return watchcache.View{Name: "rollout", Trim: func(object client.Object) {
		switch o := object.(type) {
		case *appsv1.DaemonSet:
			o.Spec.Template = corev1.PodTemplateSpec{Spec: placementOf(o.Spec.Template.Spec).podSpec()}
		case *appsv1.Deployment:
			o.Spec.Template = corev1.PodTemplateSpec{}
		case *appsv1.StatefulSet:
			o.Spec.Template, o.Spec.VolumeClaimTemplates = corev1.PodTemplateSpec{}, nil
		}
	}}
}

// isTrusted is false where an ordinary user may have made the workload: anyone can copy a label.
func (w Workload) isTrusted(own []Workload) bool {
	return w.Cluster != "" || marks.IsReserved(w.Namespace) ||
		slices.ContainsFunc(own, func(o Workload) bool { return o.Cluster == "" && o.Namespace == w.Namespace })
}

// listTracked returns the workloads that carry this cluster's label, in a stable order. own are the operator's, as far as they are known.
func listTracked(ctx context.Context, clusters Clusters, options Options, own []Workload) ([]liveWorkload, error) {
	value, hosted := marks.Standalone, options.Hosted
	if hosted != nil {
		infrastructure, err := kube.Find[configv1.Infrastructure](ctx, clusters.Guest, "", marks.Singleton)
		if infrastructure == nil || !marks.IsHostedStatusValue(infrastructure.Status.InfrastructureName) {
			return nil, err
		}
		value = infrastructure.Status.InfrastructureName
	}
	type place struct {
		Workload

		list client.ObjectList
	}
	places := []place{
		{Workload{Kind: kindDaemonSet}, &appsv1.DaemonSetList{}},
		{Workload{Kind: kindDeployment}, &appsv1.DeploymentList{}},
		{Workload{Kind: kindStatefulSet}, &appsv1.StatefulSetList{}},
	}
	if hosted != nil {
		places = append(places,
			place{Workload{Cluster: marks.ManagementCluster, Kind: kindDeployment, Namespace: hosted.Namespace}, &appsv1.DeploymentList{}},
			place{Workload{Cluster: marks.ManagementCluster, Kind: kindStatefulSet, Namespace: hosted.Namespace}, &appsv1.StatefulSetList{}})
	}
	var tracked []liveWorkload
	allReserved := !slices.ContainsFunc(own, func(w Workload) bool { return !w.isTrusted(nil) })
	for _, p := range places {
		err := clusters.of(p.Workload).List(ctx, p.list,
			client.InNamespace(p.Namespace), client.MatchingLabels{options.Operator.label(): value}, withoutPodTemplate(),
			watchcache.OnlyReserved(allReserved && p.Cluster == ""))
		if err == nil {
			err = meta.EachListItem(p.list, func(item runtime.Object) error {
				if object, ok := item.(client.Object); ok && object.GetDeletionTimestamp() == nil {
					tracked = append(tracked, describe(p.Cluster, object))
				}
				return nil
			})
		}
		if err != nil {
			return nil, fmt.Errorf("listing %ss in the %s cluster: %w", p.Kind, cmp.Or(p.Cluster, "guest"), err)
		}
	}
	tracked = slices.DeleteFunc(tracked, func(w liveWorkload) bool { return !w.isTrusted(own) })
	slices.SortFunc(tracked, func(a, b liveWorkload) int { return cmp.Compare(a.String(), b.String()) })
	return tracked, nil
}

// isDeployed looks up a rendered workload that is not tracked: it may be new, or have lost its label in mid-rollout.
func isDeployed(ctx context.Context, clusters Clusters, w Workload, installed bool) (bool, error) {
	live, err := findWorkload(ctx, clusters, w)
	return live != nil && live.observed && live.podsPending(installed) == "", err
}

// findWorkload returns nil for one that is absent or being deleted.
func findWorkload(ctx context.Context, clusters Clusters, w Workload) (*liveWorkload, error) {
	var object client.Object
	switch w.Kind {
	case kindDaemonSet:
		object = &appsv1.DaemonSet{}
	case kindDeployment:
		object = &appsv1.Deployment{}
	case kindStatefulSet:
		object = &appsv1.StatefulSet{}
	}
	if object == nil || clusters.of(w) == nil {
		return nil, fmt.Errorf("%s is no DaemonSet, Deployment or StatefulSet of a known cluster", w)
	}
	err := clusters.of(w).Get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: w.Name}, object, withoutPodTemplate())
	if kube.IgnoreMissing(err) != nil {
		return nil, fmt.Errorf("reading %s: %w", w, err)
	} else if err != nil || object.GetDeletionTimestamp() != nil {
		return nil, nil
	}
	return new(describe(w.Cluster, object)), nil
}
