package pass

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/marks"
	"example.com/netop/apply"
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

// playOut renders as the passes would, pretending after each that every
// rollout has finished, until the result stands still.
func (f *forecast) playOut(ctx context.Context) error {
	templates := map[apply.Ref]any{} // as the rounds so far have left them
	step := 1
	for range maxRounds {
		previous := f.output.Objects
		if err := f.run(ctx, f.render, f.list); err != nil {
			return err
		}
		if reflect.DeepEqual(previous, f.output.Objects) {
			return nil
		}
		before := len(f.result.Rollouts)
		for _, object := range f.output.Objects {
			if err := f.noteRollout(ctx, object, step, templates); err != nil {
				return err
			}
		}
		if len(f.result.Rollouts) > before {
			step++
		}
		if err := finishRollouts(&f.input.Live, f.output.Objects); err != nil {
			return err
		}
	}
	return errors.New("the rendered objects change from one pass to the next without end")
}

func isHeld(object *unstructured.Unstructured) bool {
	annotations := object.GetAnnotations()
	_, createOnly := annotations[apply.CreateOnlyAnnotation]
	_, createWait := annotations[apply.CreateWaitAnnotation]
	return createOnly || createWait
}

func (f *forecast) noteRollout(ctx context.Context, object *unstructured.Unstructured, step int, templates map[apply.Ref]any) error {
	if !marks.IsWorkload(object.GroupVersionKind()) || isHeld(object) {
		return nil
	}
	ref := apply.Ref{Cluster: clusterOf(object), Resource: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
	template, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template")
	earlier, applied := templates[ref]
	if templates[ref] = template; applied && reflect.DeepEqual(earlier, template) {
		return nil
	}
	rollout := Rollout{Step: step, Cluster: ref.Cluster, Kind: object.GetKind(), Namespace: ref.Namespace, Name: ref.Name}
	if !applied {
		changes, _ := f.applier.Diff(ctx, []*unstructured.Unstructured{object}) // a failure is reported with the other changes
		rollout.New = changes[0].Action == apply.Created
		if !rollout.New && !changesField(changes[0], "spec.template") {
			return ctx.Err()
		}
	}
	var err error
	rollout.Pods, err = f.podsOf(ctx, object)
	f.result.Rollouts = append(f.result.Rollouts, rollout)
	return err
}

// podsOf counts those that the workload has now.
func (f *forecast) podsOf(ctx context.Context, workload *unstructured.Unstructured) (int, error) {
	cluster := f.env.Guest
	if clusterOf(workload) == marks.ManagementCluster {
		cluster = f.env.Management
	}
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(workload.GroupVersionKind())
	if err := cluster.Get(ctx, client.ObjectKeyFromObject(workload), live); client.IgnoreNotFound(err) != nil {
		return 0, fmt.Errorf("reading %s %s: %w", workload.GetKind(), workload.GetName(), err)
	}
	nodes, _, _ := unstructured.NestedInt64(live.Object, "status", "desiredNumberScheduled")
	replicas, _, _ := unstructured.NestedInt64(live.Object, "spec", "replicas")
	return int(nodes + replicas), nil
}

// finishRollouts makes live what it would be once objects had been applied and rolled out.
func finishRollouts(live *render.Live, objects []*unstructured.Unstructured) error {
	daemonSets := map[string]**appsv1.DaemonSet{names.OVNNode: &live.Node, names.OVNPrePuller: &live.PrePuller, names.NodeIdentity: &live.IdentityDaemonSet}
	deployments := map[string]**appsv1.Deployment{names.OVNControlPlane: &live.ControlPlane, names.NodeIdentity: &live.IdentityDeployment}
	live.PrePuller, live.IPsec.Ours = nil, false
	var errs []error
	for _, object := range objects {
		switch kind, name := object.GetKind(), object.GetName(); {
		case kind == "MachineConfig" && strings.HasPrefix(name, "80-ipsec-"):
			live.IPsec.Ours, live.IPsec.RolledOut = true, true
		case kind == "DaemonSet" && daemonSets[name] != nil:
			set, err := afterApply(*daemonSets[name], object)
			set.Status = appsv1.DaemonSetStatus{ObservedGeneration: set.Generation}
			*daemonSets[name], errs = set, append(errs, err)
		case kind == "Deployment" && deployments[name] != nil:
			deployment, err := afterApply(*deployments[name], object)
			deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation}
			*deployments[name], errs = deployment, append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func afterApply[T any](live *T, rendered *unstructured.Unstructured) (*T, error) {
	if live != nil && isHeld(rendered) {
		return live, nil
	}
	applied := new(T)
	return applied, runtime.DefaultUnstructuredConverter.FromUnstructured(rendered.Object, applied)
}
