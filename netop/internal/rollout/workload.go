// Package rollout decides the order in which a change reaches a running
// network. Each decision is a function of what is live, so a pass that follows
// a crash decides as the interrupted one would have.
package rollout

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/internal/marks"
)

// DaemonSetRolling tells whether some node lacks an available pod of the
// current template. A DaemonSet that wants no pods is not rolling; one that
// does not exist is.
func DaemonSetRolling(ds *appsv1.DaemonSet) bool {
	if ds == nil {
		return true
	}
	s := ds.Status
	return DaemonSetHasOldPods(ds) || s.NumberUnavailable > 0 || s.NumberAvailable == 0 && s.DesiredNumberScheduled > 0
}

// DaemonSetHasOldPods tells whether pods of an earlier template may still run.
func DaemonSetHasOldPods(ds *appsv1.DaemonSet) bool {
	return ds != nil && (ds.Generation > ds.Status.ObservedGeneration || ds.Status.UpdatedNumberScheduled < ds.Status.DesiredNumberScheduled)
}

// DaemonSetSettled tells whether the next step may start: the rollout is over,
// or has hung with no more than one node, or a tenth of them, left behind, and not all down.
func DaemonSetSettled(ds *appsv1.DaemonSet) bool {
	if !DaemonSetRolling(ds) {
		return true
	}
	// An unobserved generation's counts, and its hung mark, are about the rollout before.
	if ds == nil || ds.Generation > ds.Status.ObservedGeneration {
		return false
	}
	return isHung(ds) && ds.Status.NumberAvailable > 0 && allButFew(ds, ds.Status.UpdatedNumberScheduled)
}

// ImagePulled is [DaemonSetSettled] for the pre-puller, whose pod counts as
// updated while it fails to pull. Only an available one shows that the image can be had.
func ImagePulled(puller *appsv1.DaemonSet) bool {
	if !DaemonSetSettled(puller) {
		return false
	}
	s := puller.Status
	// Pods that pulled an earlier image are available too.
	someNewPodRuns := s.NumberAvailable > s.DesiredNumberScheduled-s.UpdatedNumberScheduled
	return !DaemonSetRolling(puller) || someNewPodRuns && allButFew(puller, s.NumberAvailable)
}

func isHung(ds *appsv1.DaemonSet) bool {
	return ds != nil && metav1.HasAnnotation(ds.ObjectMeta, marks.RolloutHungAnnotation)
}

func allButFew(ds *appsv1.DaemonSet, pods int32) bool {
	return ds.Status.DesiredNumberScheduled-pods <= max(1, ds.Status.DesiredNumberScheduled/10)
}

// DeploymentRolling tells whether some pod is old or unavailable. A Deployment
// that does not exist is rolling.
func DeploymentRolling(d *appsv1.Deployment) bool {
	if d == nil {
		return true
	}
	s := d.Status
	// A rollout without surge passes through a moment with no pods at all.
	betweenPods := s.Replicas == 0 && s.UnavailableReplicas > 0
	return d.Generation > s.ObservedGeneration || s.UpdatedReplicas < s.Replicas || s.AvailableReplicas < s.Replicas || betweenPods
}
