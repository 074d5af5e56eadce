package netop_test

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/apply"
	. "example.com/netop/internal/testing/operatortest"
)

// forecast is a plan, and the cluster as it was when the plan was made.
type forecast struct {
	netop.Plan

	cluster *envtest.Cluster
	before  Snapshot
}

// edited returns spec with a merge patch applied, or nil if there is no patch.
func edited[T any](spec T, patch string) *T {
	GinkgoHelper()
	if patch == "" {
		return nil
	}
	encoded, err := json.Marshal(spec)
	Expect(err).NotTo(HaveOccurred())
	encoded, err = jsonpatch.MergePatch(encoded, []byte(patch))
	Expect(err).NotTo(HaveOccurred())
	result := new(T)
	Expect(json.Unmarshal(encoded, result)).To(Succeed())
	return result
}

// proposal takes the same JSON as EditOperator and EditCluster.
func proposal(ctx context.Context, cluster *envtest.Cluster, operatorPatch, clusterPatch string) netop.Proposal {
	GinkgoHelper()
	return netop.Proposal{
		Operator: edited(Live(ctx, cluster, operatorConfig).Spec, operatorPatch),
		Cluster:  edited(Live(ctx, cluster, clusterConfig).Spec, clusterPatch),
	}
}

// predict plans with a new operator, and checks that this wrote nothing.
func predict(ctx context.Context, cluster *envtest.Cluster, version string, proposal netop.Proposal) forecast {
	GinkgoHelper()
	before, err := Snap(ctx, cluster)
	Expect(err).NotTo(HaveOccurred())
	planner := New(cluster, Release(version))
	plan, err := planner.Plan(ctx, proposal)
	Expect(err).NotTo(HaveOccurred())
	Expect(planner.Writes()).To(BeEmpty())
	return forecast{Plan: plan, cluster: cluster, before: before}
}

// steps lists the workloads of each step by name.
func (f forecast) steps() (steps [][]string) {
	for _, rollout := range f.Rollouts {
		if rollout.Step > len(steps) {
			steps = append(steps, nil)
		}
		steps[rollout.Step-1] = append(steps[rollout.Step-1], rollout.Name)
	}
	return steps
}

// cameTrue checks that exactly the planned objects changed, and the planned pods restarted.
func (f forecast) cameTrue(ctx context.Context) {
	GinkgoHelper()
	var planned, plannedRestarts []string
	for _, change := range f.Changes {
		if change.Action == apply.Repaired {
			if change.Action = apply.Updated; f.before[change.Object()] == nil {
				change.Action = apply.Created
			}
		}
		if change.Action != apply.Kept {
			planned = append(planned, change.String())
		}
	}
	for _, rollout := range f.Rollouts {
		if name := rollout.Kind + " " + rollout.Namespace + "/" + rollout.Name; f.before[name] != nil && !slices.Contains(plannedRestarts, name) {
			plannedRestarts = append(plannedRestarts, name)
		}
	}
	// Pruning may follow the last condition by a moment.
	Eventually(ctx, func(g Gomega) {
		after, err := Snap(ctx, f.cluster, f.before)
		g.Expect(err).NotTo(HaveOccurred())
		changes, restarts := differences(f.before, after)
		g.Expect(changes).To(ConsistOf(planned))
		g.Expect(restarts).To(ConsistOf(plannedRestarts))
	}).Should(Succeed())
}

func differences(before, after Snapshot) (changes, restarts []string) {
	template := func(object *unstructured.Unstructured) any {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template")
		return value
	}
	for name := range before {
		if after[name] == nil {
			changes = append(changes, name+" deleted")
		}
	}
	for name, object := range after {
		switch old := before[name]; {
		case old == nil:
			changes = append(changes, name+" created")
		case !reflect.DeepEqual(old, object):
			changes = append(changes, name+" updated")
			if !reflect.DeepEqual(template(old), template(object)) {
				restarts = append(restarts, name)
			}
		}
	}
	return changes, restarts
}
