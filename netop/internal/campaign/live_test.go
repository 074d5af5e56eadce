package campaign

import (
	"context"
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/internal/testing/sdntest"
	"example.com/netop/sdn"
)

// lastWithSDN is the release of the stories that migrate.
const lastWithSDN = "4.16.0"

func liveMigration() story {
	return story{
		name:     "live",
		cluster:  envtest.Options{Platform: configv1.AWSPlatformType, Versions: []string{lastWithSDN}, Network: sdntest.Network(), PoolsFollowNetwork: true},
		operator: func(o *netop.Options) { o.Plugin = sdn.Plugin() },
		slow:     []workloadKey{sdnNode}, settings: sdntest.AllSettings, rules: []rule{settingsStay, liveOrder},
		steps: []step{
			{name: "install", release: lastWithSDN},
			{name: "migrate", changes: []aspect{liveMTU}, act: func(ctx context.Context, cluster *envtest.Cluster) error {
				return errors.Join(sdntest.Apply(ctx, cluster.Client, "sdn-controller", sdntest.ControllersObjects()...),
					sdntest.Apply(ctx, cluster.Client, "user", sdntest.UsersObjects()...), patch(clusterConfig(), sdntest.LiveRequest("OVNKubernetes"))(ctx, cluster))
			}},
			{name: "roll back", changes: []aspect{liveMTU}, act: func(ctx context.Context, cluster *envtest.Cluster) error {
				// The controller's objects fail until their CRDs are back.
				return errors.Join(patch(clusterConfig(), sdntest.LiveRequest("OpenShiftSDN"))(ctx, cluster),
					sdntest.Apply(ctx, cluster.Client, "sdn-controller", sdntest.ControllersObjects()...))
			}},
		},
		epilogue: func(t *testing.T, r *run, _ outcome) {
			g := NewWithT(t)
			g.Expect(sdntest.Settings(t.Context(), r.cluster.Client, "OpenShiftSDN")).To(Equal(sdntest.UsersSettings()))
			g.Expect(r.seen.workloads).NotTo(HaveKey(ovnNode))

			early := *r.seen
			early.boot.asked = "OVNKubernetes"
			g.Expect(liveOrder(r.seen, &early)).To(MatchError(ContainSubstring("without both plugins")))
		},
	}
}

// boot is what the nodes are asked to boot with, and how far they have come.
type boot struct {
	// asked is a plugin, with a suffix during an MTU migration.
	asked string
	// configs has each pool's finished configuration.
	configs map[string]string
	// migrating is true from the request for a live migration until the operator reports its end.
	migrating bool
}

func bootOf(cluster *configv1.Network, pools []mcfgv1.MachineConfigPool) boot {
	b := boot{asked: cluster.Status.NetworkType, configs: map[string]string{}}
	b.migrating = meta.IsStatusConditionTrue(cluster.Status.Conditions, "NetworkTypeMigrationInProgress") || len(cluster.Annotations) > 0 && cluster.Spec.NetworkType != b.asked
	if m := cluster.Status.Migration; m != nil {
		if b.asked = m.NetworkType; m.MTU != nil {
			b.asked += " and a routable MTU"
		}
	}
	for _, pool := range pools {
		b.configs[pool.Name] = pool.Status.Configuration.Name
	}
	return b
}

// liveOrder goes by the workers, which are slow. It remembers their configuration when they were last asked to reboot.
func liveOrder(before, now *world) error {
	now.rebootedFrom = before.rebootedFrom
	rebooted := now.workloads[workers].ready && now.boot.configs[workers.name] != before.rebootedFrom || before.workloads[workers].ready && before.boot.configs[workers.name] != before.rebootedFrom
	if before.boot.asked != "" && now.boot.asked != before.boot.asked {
		now.rebootedFrom = now.boot.configs[workers.name]
		switch {
		case !now.workloads[ovnNode].exists || !now.workloads[sdnNode].exists:
			return fmt.Errorf("the nodes were asked to boot with %s without both plugins", now.boot.asked)
		case !rebooted:
			return fmt.Errorf("the nodes were asked to boot with %s before they had %s", now.boot.asked, before.boot.asked)
		case !before.workloads[ovnNode].ready && !now.workloads[ovnNode].ready, !before.workloads[sdnNode].ready && !now.workloads[sdnNode].ready:
			return fmt.Errorf("the nodes were asked to boot with %s before both plugins were ready", now.boot.asked)
		}
	}
	for key, plugin := range map[workloadKey]string{ovnNode: "OVNKubernetes", sdnNode: "OpenShiftSDN"} {
		if before.workloads[key].exists && !now.workloads[key].exists && (!rebooted || now.boot.asked == plugin) {
			return fmt.Errorf("%s was removed from nodes that run it", plugin)
		}
	}
	return nil
}
