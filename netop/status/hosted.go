package status

import (
	"cmp"
	"context"
	"fmt"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/kube"
	"example.com/netop/internal/watchcache"
)

const (
	hostedPrefix = "network.operator.openshift.io/"
	// hostedNoConfig is present only while there are no conditions to mirror.
	hostedNoConfig = "NetworkOperatorAvailable"
)

type hostedStatus struct {
	Conditions []metav1.Condition `json:"conditions"`
}

// publishHosted mirrors the conditions to the HostedControlPlane, if there is one.
func (r *run) publishHosted(ctx context.Context) error {
	hosted := r.options.Hosted
	if hosted == nil || hosted.NoConditions {
		return nil
	}
	if err := r.mirror(ctx, client.ObjectKey{Namespace: hosted.Namespace, Name: hosted.Name}); kube.IgnoreMissing(err) != nil {
		return fmt.Errorf("mirroring conditions to HostedControlPlane %s/%s: %w", hosted.Namespace, hosted.Name, err)
	}
	return nil
}

func (r *run) mirror(ctx context.Context, key client.ObjectKey) error {
	plane := &unstructured.Unstructured{}
	plane.SetAPIVersion("hypershift.openshift.io/v1beta1")
	plane.SetKind("HostedControlPlane")
	if err := r.clusters.Management.Get(ctx, key, plane, statusOnly()); err != nil {
		return err
	}
	var current struct {
		Status hostedStatus `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(plane.Object, &current); err != nil {
		return err
	}
	list := &current.Status.Conditions
	var changed bool
	if r.config == nil {
		changed = meta.SetStatusCondition(list, metav1.Condition{
			Type: hostedNoConfig, Status: metav1.ConditionUnknown, LastTransitionTime: metav1.NewTime(r.now),
			Reason: "NoNetworkOperConfig", Message: "The hosted cluster's Network.operator.openshift.io/cluster cannot be read",
		})
	} else {
		changed = meta.RemoveStatusCondition(list, hostedNoConfig)
		for _, c := range r.conditions {
			// Anyone in the guest can write a condition; a malformed one must not block the rest.
			if mirrored, ok := mirrorOf(c, r.now); ok {
				changed = meta.SetStatusCondition(list, mirrored) || changed
			}
		}
	}
	if !changed {
		return nil
	}
	// The patch replaces the whole list, so it must be of the version that was read.
	return patchStatus(ctx, r.clusters.Management, plane, plane.GetResourceVersion(), current.Status)
}

func mirrorOf(c operv1.OperatorCondition, now time.Time) (metav1.Condition, bool) {
	mirrored := metav1.Condition{
		Type: hostedPrefix + c.Type, Status: metav1.ConditionStatus(c.Status), LastTransitionTime: metav1.NewTime(now),
		Reason: cmp.Or(c.Reason, "AsExpected"), Message: clean(c.Message),
	}
	return mirrored, len(validation.ValidateCondition(mirrored, nil)) == 0
}

func statusOnly() watchcache.View {
	return watchcache.View{Name: "status", Trim: func(object client.Object) {
		if plane, ok := object.(*unstructured.Unstructured); ok {
			delete(plane.Object, "spec")
			plane.SetAnnotations(nil)
		}
	}}
}
