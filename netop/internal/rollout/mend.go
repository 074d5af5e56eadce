package rollout

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/internal/marks"
	"example.com/netop/render"
)

// Mend returns live with the annotations that order a rollout put right from
// the pod templates, which cannot lose them without a restart.
func Mend(live Live, target render.Release) Live {
	reached := live.Reached
	if reached == target.Version {
		reached = ""
	}
	mend := func(workload *metav1.ObjectMeta, template *corev1.PodTemplateSpec) {
		if family := template.Annotations[FamilyAnnotation]; family != "" {
			metav1.SetMetaDataAnnotation(workload, FamilyAnnotation, family)
		}
		if workload.Annotations[marks.VersionAnnotation] != "" {
			return
		}
		version := cmp.Or(reached, "0.0.0") // most changes of release are upgrades
		if slices.ContainsFunc(template.Spec.Containers, func(c corev1.Container) bool {
			return c.Image == target.Images.OVN || c.Image == target.Images.OVNControlPlane
		}) {
			version = target.Version
		}
		metav1.SetMetaDataAnnotation(workload, marks.VersionAnnotation, version)
	}
	if live.Node = live.Node.DeepCopy(); live.Node != nil {
		mend(&live.Node.ObjectMeta, &live.Node.Spec.Template)
		if slices.ContainsFunc(live.Node.Spec.Template.Spec.Containers, turnsIPsecOn) {
			live.Node.Annotations[IPsecEnabledAnnotation] = "true"
		}
	}
	if live.ControlPlane = live.ControlPlane.DeepCopy(); live.ControlPlane != nil {
		mend(&live.ControlPlane.ObjectMeta, &live.ControlPlane.Spec.Template)
	}
	return live
}

// turnsIPsecOn is true of a northbound database whose hook sets that column.
func turnsIPsecOn(c corev1.Container) bool {
	return c.Lifecycle != nil && c.Lifecycle.PostStart != nil && c.Lifecycle.PostStart.Exec != nil &&
		slices.Contains(c.Lifecycle.PostStart.Exec.Command, "ipsec=true")
}
