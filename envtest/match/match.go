// Package match has Gomega matchers for clusters, whose failures say what is still
// wanting, and functions that fetch their subjects for Eventually. It is apart
// from package envtest so that only those who use Gomega link it.
package match

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/gomega/types"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// State is what the matchers of this package look at. They also accept any single object.
type State struct {
	subject    string
	conditions []metav1.Condition
	workloads  []workload
	operator   *configv1.ClusterOperatorStatus // nil for another kind
}

// Of fetches the conditions of the object that has the given one's kind and name, and every workload in the cluster.
func Of(c client.Client, object client.Object) func(context.Context) (State, error) {
	return func(ctx context.Context) (State, error) {
		kind, err := c.GroupVersionKindFor(object)
		if err != nil {
			return State{}, err
		}
		fresh := &unstructured.Unstructured{}
		fresh.SetGroupVersionKind(kind)
		if err := c.Get(ctx, client.ObjectKeyFromObject(object), fresh); err != nil {
			return State{}, err
		}
		state, err := stateOf(fresh)
		if err != nil {
			return State{}, err
		}
		all, err := Workloads(c)(ctx)
		state.workloads = all.workloads
		return state, err
	}
}

// ClusterOperator is [Of] for the ClusterOperator of a name.
func ClusterOperator(c client.Client, name string) func(context.Context) (State, error) {
	return Of(c, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

// Workloads fetches the DaemonSets, Deployments and StatefulSets that the options select.
func Workloads(c client.Client, options ...client.ListOption) func(context.Context) (State, error) {
	return func(ctx context.Context) (State, error) {
		state := State{subject: "the workloads"}
		for _, list := range []client.ObjectList{&appsv1.DaemonSetList{}, &appsv1.DeploymentList{}, &appsv1.StatefulSetList{}} {
			if err := c.List(ctx, list, options...); err != nil {
				return State{}, err
			}
			if err := meta.EachListItem(list, func(item runtime.Object) error {
				state.workloads = append(state.workloads, workloadsIn(item)...)
				return nil
			}); err != nil {
				return State{}, err
			}
		}
		return state, nil
	}
}

// HaveCondition matches a condition's status, such as "True", and its reason if any are given to choose from.
func HaveCondition[Type ~string](kind Type, status metav1.ConditionStatus, reasons ...string) types.GomegaMatcher {
	wanted := fmt.Sprintf("have %s=%s", kind, status)
	if len(reasons) > 0 {
		wanted += " with reason " + strings.Join(reasons, " or ")
	}
	return matcher{wanted, func(s State) bool {
		found := meta.FindStatusCondition(s.conditions, string(kind))
		return found != nil && found.Status == status && (len(reasons) == 0 || slices.Contains(reasons, found.Reason))
	}}
}

// BeSettled matches an operator that is Available, and neither Progressing nor Degraded.
func BeSettled() types.GomegaMatcher {
	return matcher{"have Available=True, Progressing=False and Degraded=False", func(s State) bool {
		return meta.IsStatusConditionTrue(s.conditions, "Available") &&
			meta.IsStatusConditionFalse(s.conditions, "Progressing") && meta.IsStatusConditionFalse(s.conditions, "Degraded")
	}}
}

// BeRolledOut matches if there is a workload, and the pods of each are all updated and available.
func BeRolledOut() types.GomegaMatcher {
	return matcher{"be rolled out", func(s State) bool { return len(s.workloads) > 0 && !slices.ContainsFunc(s.workloads, workload.pending) }}
}

type matcher struct {
	wanted string
	holds  func(State) bool
}

func (m matcher) Match(actual any) (bool, error) {
	state, err := stateOf(actual)
	return err == nil && m.holds(state), err
}

func (m matcher) FailureMessage(actual any) string        { return m.explain(actual, "to") }
func (m matcher) NegatedFailureMessage(actual any) string { return m.explain(actual, "not to") }

func (m matcher) explain(actual any, to string) string {
	state, _ := stateOf(actual) // Match has succeeded with it
	return fmt.Sprintf("Expected %s %s %s\n%s", state.subject, to, m.wanted, state)
}
