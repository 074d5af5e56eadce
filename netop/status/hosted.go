package status

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	// maxForeign bounds the mirrored conditions of other writers. Anyone in the
	// guest could otherwise fill the list that HyperShift's own conditions share.
	maxForeign = 10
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
	ctx, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	if err := r.mirror(ctx, client.ObjectKey{Namespace: hosted.Namespace, Name: hosted.Name}); kube.IgnoreMissing(err) != nil {
		return fmt.Errorf("mirroring conditions to HostedControlPlane %s/%s: %w", hosted.Namespace, hosted.Name, err)
	}
	return nil
}

func (r *run) mirror(ctx context.Context, key client.ObjectKey) error {
	plane := &unstructured.Unstructured{}
	plane.SetAPIVersion("hypershift.openshift.io/v1beta1")
	plane.SetKind("HostedControlPlane")
	if err := r.clusters.Management.Get(ctx, key, plane, conditionsOnly(), ownConditionsChange()); err != nil {
		return err
	}
	current, err := statusOf(plane)
	if err != nil {
		return err
	}
	list := &current.Conditions
	var changed bool
	if r.config == nil {
		changed = meta.SetStatusCondition(list, metav1.Condition{
			Type: hostedNoConfig, Status: metav1.ConditionUnknown, LastTransitionTime: metav1.NewTime(r.now),
			Reason: "NoNetworkOperConfig", Message: clean("The hosted cluster's " + r.configProblem),
		})
		// The condition's age counts too, so that restarts cannot keep an outage young.
		if since := meta.FindStatusCondition(*list, hostedNoConfig).LastTransitionTime; r.isShown(sourceOperatorConfig) || r.now.Sub(since.Time) > gracePeriod {
			for _, c := range r.mirrored(r.withoutConfig()) {
				changed = meta.SetStatusCondition(list, c) || changed
			}
		}
	} else {
		mirrored, count := r.mirrored(r.conditions), len(*list)
		*list = slices.DeleteFunc(*list, func(c metav1.Condition) bool {
			return isOwn(c.Type) && meta.FindStatusCondition(mirrored, c.Type) == nil
		})
		changed = len(*list) != count
		for _, c := range mirrored {
			changed = meta.SetStatusCondition(list, c) || changed
		}
	}
	if !changed {
		return nil
	}
	// The patch replaces the whole list, so it must be of the version that was read.
	return patchStatus(ctx, r.clusters.Management, plane, plane.GetResourceVersion(), current)
}

// mirrored leaves out malformed conditions, which anyone in the guest can write, so that they do not block the rest.
func (r *run) mirrored(given conditions) (list []metav1.Condition) {
	foreign := 0
	for _, c := range given {
		mirrored := metav1.Condition{
			Type: hostedPrefix + c.Type, Status: metav1.ConditionStatus(c.Status), LastTransitionTime: metav1.NewTime(r.now),
			Reason: cmp.Or(c.Reason, "AsExpected"), Message: clean(c.Message),
		}
		if len(validation.ValidateCondition(mirrored, nil)) > 0 {
			continue
		}
		if !slices.Contains([]string{available, progressing, degraded, upgradeable, "ManagementStateDegraded"}, c.Type) {
			if foreign++; foreign > maxForeign {
				continue
			}
		}
		list = append(list, mirrored)
	}
	return list
}

func isOwn(condition string) bool {
	return condition == hostedNoConfig || strings.HasPrefix(condition, hostedPrefix)
}

func conditionsOnly() watchcache.View {
	return watchcache.View{Name: "conditions", Trim: func(object client.Object) {
		if plane, ok := object.(*unstructured.Unstructured); ok {
			status, _ := plane.Object["status"].(map[string]any)
			maps.DeleteFunc(status, func(field string, _ any) bool { return field != "conditions" })
			delete(plane.Object, "spec")
			plane.SetAnnotations(nil)
		}
	}}
}

// ownConditionsChange ignores HyperShift's conditions. It ignores messages too:
// a network error reads differently each time, so each write would cause the next.
func ownConditionsChange() watchcache.WakeWhen {
	own := func(object client.Object) (found []metav1.Condition) {
		plane, _ := object.(*unstructured.Unstructured)
		status, _ := statusOf(plane)
		for _, c := range status.Conditions {
			if isOwn(c.Type) {
				found = append(found, metav1.Condition{Type: c.Type, Status: c.Status, Reason: c.Reason})
			}
		}
		return found
	}
	return func(before, after client.Object) bool { return !slices.Equal(own(before), own(after)) }
}

func statusOf(plane *unstructured.Unstructured) (hostedStatus, error) {
	var typed struct {
		Status hostedStatus `json:"status"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(plane.Object, &typed)
	return typed.Status, err
}
