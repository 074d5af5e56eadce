package match

import (
	"encoding/json"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// String lists the conditions, and the workloads that are not rolled out.
func (s State) String() string {
	lines := []string{fmt.Sprintf("Conditions (%d):", len(s.conditions))}
	for _, c := range s.conditions {
		line := strings.TrimSpace(fmt.Sprintf("%s=%s %s", c.Type, c.Status, c.Reason))
		if c.Message != "" {
			line += ": " + strings.ReplaceAll(c.Message, "\n", "\n    ")
		}
		lines = append(lines, "  "+line)
	}
	var pending []string
	for _, w := range s.workloads {
		if w.pending() {
			pending = append(pending, "  "+w.String())
		}
	}
	lines = append(lines, fmt.Sprintf("Pending workloads (%d of %d):", len(pending), len(s.workloads)))
	return strings.Join(append(lines, pending...), "\n")
}

// GomegaString keeps the failures of other matchers as readable as those of this package.
func (s State) GomegaString() string { return s.subject + "\n" + s.String() }

func stateOf(actual any) (State, error) {
	if state, ok := actual.(State); ok {
		return state, nil
	}
	object, ok := actual.(client.Object)
	if !ok {
		return State{}, fmt.Errorf("want a match.State or a Kubernetes object, not %T", actual)
	}
	var fields struct {
		Kind   string
		Status struct{ Conditions []metav1.Condition }
	}
	content, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(content, &fields)
	}
	if err != nil {
		return State{}, fmt.Errorf("reading the conditions of %T: %w", actual, err)
	}
	state := State{subject: nameOf(fields.Kind, object), conditions: fields.Status.Conditions, workloads: workloadsIn(object)}
	if _, typed := object.(*configv1.ClusterOperator); typed || fields.Kind == "ClusterOperator" {
		operator := &configv1.ClusterOperator{}
		state.operator, err = &operator.Status, json.Unmarshal(content, operator)
	}
	return state, err
}

func nameOf(kind string, object client.Object) string {
	return strings.TrimSpace(kind + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/"))
}

type workload struct {
	name                                 string
	observed                             bool
	desired, current, updated, available int32
}

// workloadsIn returns the object as a workload, if it is one.
func workloadsIn(object runtime.Object) []workload {
	switch o := object.(type) {
	case *appsv1.DaemonSet:
		s := o.Status
		return []workload{{nameOf("DaemonSet", o), s.ObservedGeneration >= o.Generation, s.DesiredNumberScheduled, s.CurrentNumberScheduled, s.UpdatedNumberScheduled, s.NumberAvailable}}
	case *appsv1.Deployment:
		s := o.Status
		return []workload{{nameOf("Deployment", o), s.ObservedGeneration >= o.Generation, ptr.Deref(o.Spec.Replicas, 1), s.Replicas, s.UpdatedReplicas, s.AvailableReplicas}}
	case *appsv1.StatefulSet:
		s := o.Status
		return []workload{{nameOf("StatefulSet", o), s.ObservedGeneration >= o.Generation, ptr.Deref(o.Spec.Replicas, 1), s.Replicas, s.UpdatedReplicas, s.AvailableReplicas}}
	default:
		return nil
	}
}

func (w workload) pending() bool {
	return !w.observed || w.current != w.desired || w.updated != w.desired || w.available != w.desired
}

func (w workload) String() string {
	if !w.observed {
		return w.name + ": its spec has not been observed"
	}
	return fmt.Sprintf("%s: %d desired, %d current, %d updated, %d available", w.name, w.desired, w.current, w.updated, w.available)
}
