package commit

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/marks"
	"example.com/netop/apply"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/names"
	"example.com/netop/render"
)

// maxRounds is more than any change has steps.
const maxRounds = 10

// Rollout is one workload's pods being started or replaced.
type Rollout struct {
	Step                           int
	Cluster, Kind, Namespace, Name string
	New                            bool
	Pods                           int
}

// playOut decides as the passes would, pretending after each that every
// rollout has finished, until the result stands still.
func (c *Committer) playOut(ctx context.Context, s decide.Snapshot) (last decide.Decision, rollouts []Rollout, err error) {
	templates := map[apply.Ref]any{} // as the rounds so far have left them
	step := 1
	for range maxRounds {
		d, err := decide.Decide(s)
		if err != nil || reflect.DeepEqual(last.Objects, d.Objects) {
			return d, rollouts, undecided(s, err)
		}
		before := len(rollouts)
		for _, object := range d.Objects {
			if !marks.IsWorkload(object.GroupVersionKind()) || slices.Contains(d.Holds, object) {
				continue
			}
			if rollout, err := c.rolloutOf(ctx, object, templates); err != nil {
				return d, rollouts, err
			} else if rollout != nil {
				rollout.Step = step
				rollouts = append(rollouts, *rollout)
			}
		}
		if len(rollouts) > before {
			step++
		}
		last, s.Input.Live = d, rolledOut(s.Input.Live, d)
	}
	return last, rollouts, errors.New("the rendered objects change from one pass to the next without end")
}

// rolloutOf is nil if applying a workload would leave its pods alone.
func (c *Committer) rolloutOf(ctx context.Context, object *unstructured.Unstructured, templates map[apply.Ref]any) (*Rollout, error) {
	ref := apply.Ref{Cluster: decide.ClusterOf(object), Resource: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
	template, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template")
	earlier, applied := templates[ref]
	applier, err := c.Applier()
	if templates[ref] = template; err != nil || applied && reflect.DeepEqual(earlier, template) {
		return nil, err
	}
	rollout := &Rollout{Cluster: ref.Cluster, Kind: object.GetKind(), Namespace: ref.Namespace, Name: ref.Name}
	if !applied {
		changes, _ := applier.Diff(ctx, []*unstructured.Unstructured{object}) // a failure is reported with the other changes
		rollout.New = changes[0].Action == apply.Created
		if !rollout.New && !changesField(changes[0], "spec.template") {
			return nil, ctx.Err()
		}
	}
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(object.GroupVersionKind())
	if err := c.cluster(ref.Cluster).Get(ctx, client.ObjectKeyFromObject(object), live); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	nodes, _, _ := unstructured.NestedInt64(live.Object, "status", "desiredNumberScheduled")
	replicas, _, _ := unstructured.NestedInt64(live.Object, "spec", "replicas")
	rollout.Pods = int(nodes + replicas)
	return rollout, nil
}

// rolledOut returns what live would be once a decision had been carried out, and its workloads had rolled out.
func rolledOut(live render.Live, d decide.Decision) render.Live {
	next := live
	next.DaemonSets, next.Deployments, next.IPsec.Ours = map[string]*appsv1.DaemonSet{}, map[string]*appsv1.Deployment{}, false
	for _, object := range d.Objects {
		switch kind, name, held := object.GetKind(), object.GetName(), slices.Contains(d.Holds, object); {
		case kind == "MachineConfig" && names.IsIPsecMachineConfig(name):
			next.IPsec.Ours, next.IPsec.RolledOut = true, true
		case kind == "DaemonSet":
			set := afterApply(live.DaemonSets[name], object, held)
			set.Status, next.DaemonSets[name] = appsv1.DaemonSetStatus{ObservedGeneration: set.Generation}, &set
		case kind == "Deployment":
			deployment := afterApply(live.Deployments[name], object, held)
			deployment.Status, next.Deployments[name] = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation}, &deployment
		}
	}
	return next
}

// afterApply takes a malformed workload as far as it goes: the dry run reports it.
func afterApply[T any](live *T, rendered *unstructured.Unstructured, held bool) (applied T) {
	if live != nil && held {
		return *live
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(rendered.Object, &applied)
	return applied
}
