package campaign

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/campaign"
	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/testing/operatortest"
)

// stagesPerStep is the most that any step has: an upgrade's pull, nodes and control plane.
const stagesPerStep = 3

// loss is the deletion of an object, or else the removal of its labels, annotations, owners and field managers.
type loss struct {
	object  *unstructured.Unstructured
	deleted bool
}

func (l loss) String() string {
	harm := "stripped"
	if l.deleted {
		harm = "deleted"
	}
	return fmt.Sprintf("%s %s %s is %s", l.object.GetAPIVersion(), l.object.GetKind(), l.object.GetName(), harm)
}

// workloadsReadBack decide the order of a rollout. Deleting one changes the stages that follow.
func workloadsReadBack() (objects []*unstructured.Unstructured) {
	for _, key := range []workloadKey{ovnNode, ovnControlPlane, prePuller, ipsecDaemons, {daemonSet, names.NodeIdentityNamespace, names.NodeIdentity}} {
		objects = append(objects, operatortest.Object("apps/v1", key.kind, key.namespace, key.name))
	}
	return objects
}

func ipsecConfig(role string) *unstructured.Unstructured {
	return operatortest.Object("machineconfiguration.openshift.io/v1", "MachineConfig", "", names.IPsecMachineConfig(role))
}

// passingLosses leave a rollout where it was, so that one stage can meet them all.
func passingLosses() (losses []loss) {
	configMap := func(namespace, name string) *unstructured.Unstructured {
		return operatortest.Object("v1", "ConfigMap", namespace, name)
	}
	for _, object := range []*unstructured.Unstructured{
		operatorConfig(), clusterConfig(),
		operatortest.Object("config.openshift.io/v1", "ClusterOperator", "", names.ClusterOperator),
		configMap(names.OperatorNamespace, names.Record), configMap(marks.ManagedConfigNamespace, names.RecordBackup),
		configMap(names.OperatorNamespace, "applied-fingerprints"), configMap(names.OperatorNamespace, names.MTUResult),
		configMap(names.OVNNamespace, ovnConfig), configMap(names.NodeIdentityNamespace, names.NodeIdentity+"-ca"),
		configMap(names.OperatorNamespace, "applied-history"), ipsecConfig("master"), ipsecConfig("worker"),
	} {
		losses = append(losses, loss{object, false}, loss{object, true})
	}
	for _, object := range workloadsReadBack() {
		losses = append(losses, loss{object, false})
	}
	return losses
}

// everyLoss deletes and strips each object that a pass reads back, at each stage of a step.
func everyLoss() []disturbance {
	all := []disturbance{losing("lost state", func(*rand.Rand, int) []loss { return passingLosses() })}
	for _, object := range workloadsReadBack() {
		for at := range stagesPerStep {
			if object.GetName() == prePuller.name && at > 0 { // it is gone by then
				break
			}
			all = append(all, losing(fmt.Sprint("deleted ", object.GetName(), "/", at), func(_ *rand.Rand, stage int) []loss {
				if stage != at {
					return nil
				}
				return []loss{{object, true}}
			}))
		}
	}
	return all
}

// someLosses is a sample of [everyLoss].
func someLosses() disturbance {
	return losing("some lost state", func(dice *rand.Rand, _ int) []loss {
		losses := passingLosses()
		dice.Shuffle(len(losses), func(i, j int) { losses[i], losses[j] = losses[j], losses[i] })
		return losses[:3]
	})
}

// losing deals a stage its losses one at a time, each once the operator has done all that it will.
func losing(name string, of func(dice *rand.Rand, stage int) []loss) disturbance {
	return disturbance{name, func(r *run) campaign.Disturbance {
		var stages []string
		var due []loss
		var saved *unstructured.Unstructured
		return campaign.AtLulls(name, func(ctx context.Context, dice *rand.Rand) (bool, error) {
			if saved != nil { // nothing but a backup brings Network.config back, and without its status
				err := r.cluster.Client.Create(ctx, saved)
				saved = nil
				return true, err
			}
			if len(due) == 0 {
				stage, err := r.stage(ctx)
				if stage == "" || slices.Contains(stages, stage) {
					return false, err
				}
				due, stages = of(dice, len(stages)), append(stages, stage)
			}
			for len(due) > 0 {
				next := due[0]
				due = due[1:]
				before, err := r.inflict(ctx, next, dice)
				if before != nil && next.deleted && next.object.GroupVersionKind() == clusterConfig().GroupVersionKind() {
					saved = clusterConfig()
					saved.Object["spec"] = before.Object["spec"]
				}
				if before != nil || err != nil {
					return true, err
				}
			}
			return false, nil
		})
	}}
}

// stage is the same for as long as a step waits for the same thing, and empty while it waits for the operator.
func (r *run) stage(ctx context.Context) (string, error) {
	begun := r.begun.Load()
	r.looking.Lock()
	defer r.looking.Unlock()
	w, err := r.judge(ctx)
	if err != nil {
		return "", err
	}
	awaited := func(key workloadKey) bool {
		return key != multus && w.workloads[key].observed && !w.workloads[key].ready
	}
	if !begun || !slices.ContainsFunc(r.slow, awaited) && !w.isSettledAt(r.version) {
		return "", nil
	}
	node, controlPlane := w.workloads[ovnNode], w.workloads[ovnControlPlane]
	return fmt.Sprint(node.version(), node.ready, controlPlane.version(), w.workloads[ipsecDaemons].exists, w.workloads[workers].ready), nil
}

// inflict returns the object as it was, or nil if there is none. Half of the losses come while the operator is down.
func (r *run) inflict(ctx context.Context, l loss, dice *rand.Rand) (*unstructured.Unstructured, error) {
	before, err := operatortest.Get(ctx, r.cluster, l.object)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if dice.IntN(2) == 0 {
		r.Crash() // the next lull replaces it
	}
	defer r.HoldWrites()() // so that none comes between the loss and the look after it
	r.looking.Lock()
	defer r.looking.Unlock()
	r.Logf("%s", l)
	if l.deleted {
		err = r.cluster.Client.Delete(ctx, l.object.DeepCopy())
	} else {
		strip := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":null,"annotations":null,"ownerReferences":null,"managedFields":[{}]}}`))
		err = r.cluster.Client.Patch(ctx, l.object.DeepCopy(), strip)
	}
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	// The loss itself breaks no rule.
	now, err := r.look(ctx)
	if err == nil {
		r.seen = now
	}
	return before, err
}
