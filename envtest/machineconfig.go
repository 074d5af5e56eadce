package envtest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/machine"
	"example.com/envtest/internal/poll"
)

// followMTUMigration is the machine config operator's part in an MTU migration. Whenever
// Network.config's status starts or ends one, it reboots the nodes one at a time.
func (r *realNodes) followMTUMigration(ctx context.Context) {
	var target int // zero outside a migration
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		network := &configv1.Network{}
		if r.cluster.Client.Get(ctx, client.ObjectKey{Name: "cluster"}, network) != nil || machineMTU(network.Status.Migration) == target {
			return
		}
		previous := target
		target = machineMTU(network.Status.Migration)
		r.mu.Lock()
		if before := r.mtu.Link; target == 0 {
			r.mtu = machine.MTU{Link: previous} // as the administrator has made it permanent by then
		} else {
			// Links take the larger packets, while routes send only what every node can take.
			r.mtu = machine.MTU{Link: max(before, target), Routes: min(before, target)}
		}
		mtu := r.mtu
		r.mu.Unlock()
		if err := r.rollOutMTU(ctx, mtu); err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "The MTU migration has stopped")
		}
	}, 500*time.Millisecond)
}

func machineMTU(migration *configv1.NetworkMigration) int {
	if migration == nil || migration.MTU == nil || migration.MTU.Machine == nil || migration.MTU.Machine.To == nil {
		return 0
	}
	return int(*migration.MTU.Machine.To)
}

// rollOutMTU has the pools show its progress, through a MachineConfig for each. It waits while one is paused.
func (r *realNodes) rollOutMTU(ctx context.Context, mtu machine.MTU) error {
	nodes := r.list()
	pools := []struct {
		role  string
		nodes []*realNode
	}{{"master", nodes[:r.Nodes.ControlPlane]}, {"worker", nodes[r.Nodes.ControlPlane:]}}
	for _, pool := range pools {
		config := &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: "99-" + pool.role + "-mtu", Labels: map[string]string{roleLabel: pool.role}}}
		config.Spec.KernelArguments = []string{fmt.Sprint("envtest.link_mtu=", mtu.Link), fmt.Sprint("envtest.route_mtu=", mtu.Routes)}
		objects, err := toUnstructured(r.cluster.Client.Scheme(), []client.Object{config})
		rollout := r.cluster.MachineConfigPool(pool.role)
		if err := errors.Join(err, rollout.Hold(ctx), r.cluster.createInOrder(ctx, objects)); err != nil {
			return err
		}
	}
	for _, pool := range pools {
		rollout := r.cluster.MachineConfigPool(pool.role)
		for _, n := range pool.nodes {
			if err := poll.Until(ctx, func(ctx context.Context) bool {
				live := &mcfgv1.MachineConfigPool{}
				return r.cluster.Client.Get(ctx, client.ObjectKey{Name: pool.role}, live) == nil && !live.Spec.Paused
			}); err != nil {
				return err
			}
			if err := n.reboot(ctx, &mtu, true); err != nil {
				return errors.Join(err, rollout.Fail(ctx))
			}
			if err := poll.Outlast(ctx, func() error { return rollout.Step(ctx) }); err != nil {
				return err
			}
		}
		if err := rollout.Finish(ctx); err != nil {
			return err
		}
	}
	return nil
}
