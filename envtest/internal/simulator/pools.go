package simulator

import (
	"context"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Pool is the kind of a machine config pool.
const Pool = "MachineConfigPool"

const machineConfig = "MachineConfig"

// settlePools gives the pools their first configuration, so that a later one is a change.
func (s *Simulator) settlePools(ctx context.Context) error {
	if !s.Pools {
		return nil
	}
	pools := &mcfgv1.MachineConfigPoolList{}
	if err := s.Client.List(ctx, pools); err != nil {
		return err
	}
	for _, pool := range pools.Items {
		if err := s.look(ctx, Key{Kind: Pool, Name: pool.Name}); err != nil {
			return err
		}
	}
	return nil
}

// rollOutPool is the machine config operator.
func (s *Simulator) rollOutPool(ctx context.Context, key Key) error {
	r, pool := s.rolloutOf(key), &mcfgv1.MachineConfigPool{}
	if err := s.Client.Get(ctx, key.object(), pool); err != nil {
		return err
	}
	target, err := s.render(ctx, pool)
	if err != nil {
		return err
	}
	machines, err := s.machines(ctx, pool)
	if err != nil {
		return err
	}
	if pool.Spec.Configuration.Name != target.Name {
		before := pool.DeepCopy()
		pool.Spec.Configuration = *target.DeepCopy()
		if err := s.Client.Patch(ctx, pool, client.MergeFrom(before)); err != nil {
			return err
		}
	}
	joinAt := pool.Status.Configuration.Name // a new machine boots with what the pool last completed
	if r.attach(pool.UID) || joinAt == "" {
		joinAt = target.Name
	}
	r.resize(machines, joinAt, true)
	publish := func() error {
		return writeStatus(ctx, s.Client, r, pool, &pool.Status, poolStatus(pool, target, r))
	}
	if pool.Spec.Paused && r.order != Fail {
		return publish()
	}
	return r.advance(target.Name, publish)
}

func (s *Simulator) render(ctx context.Context, pool *mcfgv1.MachineConfigPool) (target mcfgv1.MachineConfigPoolStatusConfiguration, _ error) {
	selector, err := metav1.LabelSelectorAsSelector(pool.Spec.MachineConfigSelector)
	if err != nil {
		return target, err
	}
	configs := &mcfgv1.MachineConfigList{}
	if err := s.Client.List(ctx, configs); err != nil {
		return target, err
	}
	specs := map[string]mcfgv1.MachineConfigSpec{}
	for _, config := range configs.Items {
		if selector.Matches(labels.Set(config.Labels)) {
			specs[config.Name] = config.Spec
			target.Source = append(target.Source, corev1.ObjectReference{APIVersion: mcfgv1.GroupVersion.String(), Kind: machineConfig, Name: config.Name})
		}
	}
	if s.PoolsFollowNetwork {
		if specs[network], err = s.networkUnits(ctx); err != nil {
			return target, err
		}
	}
	revision, err := revisionOf(specs)
	target.Name = "rendered-" + pool.Name + "-" + revision
	if err == nil && s.PoolsFollowNetwork && target.Name != pool.Spec.Configuration.Name {
		err = s.storeRendered(ctx, target.Name, specs[network])
	}
	return target, err
}

func (s *Simulator) machines(ctx context.Context, pool *mcfgv1.MachineConfigPool) (members []member, _ error) {
	selector, err := metav1.LabelSelectorAsSelector(pool.Spec.NodeSelector)
	if err != nil {
		return nil, err
	}
	nodes, err := s.nodes(ctx)
	for _, n := range nodes {
		// A control-plane node is in the master pool alone, whatever its other roles.
		_, master := n.Labels["node-role.kubernetes.io/master"]
		if selector.Matches(labels.Set(n.Labels)) && master == (pool.Name == "master") {
			members = append(members, member{name: n.Name, node: n.Name})
		}
	}
	return members, err
}

func poolStatus(pool *mcfgv1.MachineConfigPool, target mcfgv1.MachineConfigPoolStatusConfiguration, r *rollout) mcfgv1.MachineConfigPoolStatus {
	t, degraded := r.tally(target.Name), r.order == Fail
	status := mcfgv1.MachineConfigPoolStatus{
		ObservedGeneration: pool.Generation, Configuration: *pool.Status.Configuration.DeepCopy(),
		MachineCount: t.all, UpdatedMachineCount: t.done, ReadyMachineCount: t.done, UnavailableMachineCount: t.all - t.ready,
	}
	if t.done == t.all {
		status.Configuration = target
	}
	condition := func(kind mcfgv1.MachineConfigPoolConditionType, holds bool, message string) {
		c := mcfgv1.MachineConfigPoolCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now().Rfc3339Copy()}
		if holds {
			c.Status, c.Message = corev1.ConditionTrue, message
		}
		if i := slices.IndexFunc(pool.Status.Conditions, func(old mcfgv1.MachineConfigPoolCondition) bool { return old.Type == kind && old.Status == c.Status }); i >= 0 {
			c.LastTransitionTime = pool.Status.Conditions[i].LastTransitionTime
		}
		status.Conditions = append(status.Conditions, c)
	}
	failure := "Failed to apply " + target.Name
	if m := r.failing(); m != nil {
		status.DegradedMachineCount, failure = 1, failure+" on "+m.node
	}
	condition(mcfgv1.MachineConfigPoolUpdated, t.done == t.all, "Every machine has "+target.Name)
	condition(mcfgv1.MachineConfigPoolUpdating, t.done < t.all && !pool.Spec.Paused, "Machines are moving to "+target.Name)
	condition(mcfgv1.MachineConfigPoolNodeDegraded, degraded, failure)
	condition(mcfgv1.MachineConfigPoolDegraded, degraded, failure)
	return status
}
