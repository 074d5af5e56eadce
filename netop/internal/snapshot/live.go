package snapshot

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/rollout"
	"example.com/netop/plugin"
)

// liveMigration finds the step that this pass is to carry out: the next, unless the record's has something to wait for.
func (r *Reader) liveMigration(ctx context.Context, s *decide.Snapshot) (err error) {
	m := s.LiveMigration()
	switch {
	case m == nil || m.Unasked || m.Step == decide.Purging:
	case m.Step == decide.Requested && (len(m.Blockers) > 0 || s.Proposal != nil): // the verdict says what is wrong
		*m = s.Next(*m)
	case s.Withdrawn(*m):
		m.Step, m.Target = decide.Purging, m.Type
	case r.Plugin == nil || r.Plugin.Converter == nil: // the verdict refuses this too
	case m.Underway() && !s.IsPublished():
	default:
		// A step reboots every node, so it is not taken on what a cache says.
		for _, reader := range []client.Reader{r.Guest.Client, r.Guest.Live} {
			if err == nil && m.Wait.Reason == "" {
				m.Wait, err = r.awaited(ctx, reader, s.Record.Spec, m)
			}
		}
		if err == nil && m.Wait.Reason == "" {
			*m = s.Next(*m)
		}
	}
	s.Migration = m
	return control.Transient(MigrationFailed, err)
}

func waitFor(reason, format string, args ...any) decide.LiveWait {
	return decide.LiveWait{Reason: reason, Message: "waiting for " + fmt.Sprintf(format, args...)}
}

func (r *Reader) awaited(ctx context.Context, reader client.Reader, applied *operv1.NetworkSpec, m *decide.LiveMigration) (wait decide.LiveWait, err error) {
	if wait, err = awaitedPool(ctx, reader, m); wait.Reason != "" || err != nil || m.Step == decide.Requested {
		return wait, err
	}
	if wait, err = awaitedWorkload(ctx, reader, applied); wait.Reason != "" || err != nil || m.Step != decide.Switching {
		return wait, err
	}
	if wait, err = awaitedNode(ctx, reader, m.Target); wait.Reason != "" || err != nil {
		return wait, err
	}
	conversions, err := Convert(ctx, r.Plugin.Converter, applied, plugin.Run{To: m.Target, Reader: reader})
	if n := slices.IndexFunc(conversions, func(c plugin.Conversion) bool { return c.Outcome != plugin.Dropped }); n >= 0 {
		wait = waitFor("ObjectsNotConverted", "%s to be converted", conversions[n].Object)
	}
	return wait, err
}

// awaitedPool looks into each pool's configuration: one that has yet to hear of the step is up to date too.
func awaitedPool(ctx context.Context, reader client.Reader, m *decide.LiveMigration) (decide.LiveWait, error) {
	var list mcfgv1.MachineConfigPoolList
	if err := reader.List(ctx, &list); kube.IgnoreMissing(err) != nil {
		return decide.LiveWait{}, fmt.Errorf("listing MachineConfigPools: %w", err)
	}
	const updating = "MachineConfigPoolsUpdating"
	pools := slices.DeleteFunc(list.Items, func(pool mcfgv1.MachineConfigPool) bool { return pool.Status.MachineCount == 0 })
	if len(pools) == 0 {
		return decide.LiveWait{Reason: "NoMachineConfigPool", Message: "no MachineConfigPool has a node, so nothing would reboot the nodes", Failed: true}, nil
	}
	slices.SortFunc(pools, func(a, b mcfgv1.MachineConfigPool) int { return strings.Compare(a.Name, b.Name) })
	for n := range pools {
		if pool := &pools[n]; poolIs(pool, mcfgv1.MachineConfigPoolDegraded) {
			return decide.LiveWait{Reason: "MachineConfigPoolDegraded", Failed: true,
				Message: fmt.Sprintf("MachineConfigPool %s is degraded. Its conditions say why, and the migration goes on once it is not", pool.Name)}, nil
		}
	}
	for n := range pools {
		pool := &pools[n]
		if pool.Spec.Paused {
			return waitFor(updating, "MachineConfigPool %s, which is paused", pool.Name), nil
		}
		if poolIs(pool, mcfgv1.MachineConfigPoolUpdating) || pool.Status.UpdatedMachineCount < pool.Status.MachineCount ||
			pool.Spec.Configuration.Name != "" && pool.Spec.Configuration.Name != pool.Status.Configuration.Name {
			return waitFor(updating, "MachineConfigPool %s to update its nodes", pool.Name), nil
		}
		if m.Step < decide.LoweringMTU {
			continue
		}
		if applied, err := bootsInto(ctx, reader, pool.Status.Configuration.Name, m); !applied {
			return waitFor("MachineConfigNotApplied", "the machine config operator to begin with MachineConfigPool %s", pool.Name), err
		}
	}
	return decide.LiveWait{}, nil
}

func poolIs(pool *mcfgv1.MachineConfigPool, condition mcfgv1.MachineConfigPoolConditionType) bool {
	return slices.ContainsFunc(pool.Status.Conditions, func(c mcfgv1.MachineConfigPoolCondition) bool {
		return c.Type == condition && c.Status == corev1.ConditionTrue
	})
}

// bootsInto tells whether a rendered MachineConfig has the units that the machine config operator makes of a step.
func bootsInto(ctx context.Context, reader client.Reader, name string, m *decide.LiveMigration) (bool, error) {
	if name == "" {
		return false, nil
	}
	rendered, err := kube.Find[mcfgv1.MachineConfig](ctx, reader, "", name)
	if rendered == nil || len(rendered.Spec.Config.Raw) == 0 {
		return false, err
	}
	var ignition struct {
		Systemd struct {
			Units []struct{ Name, Contents string }
		}
	}
	if err := json.Unmarshal(rendered.Spec.Config.Raw, &ignition); err != nil {
		return false, fmt.Errorf("reading spec.config of MachineConfig %s: %w", name, err)
	}
	var hasPlugin, migratesMTU bool
	for _, unit := range ignition.Systemd.Units {
		hasPlugin = hasPlugin || unit.Name == "ovs-configuration.service" && strings.Contains(unit.Contents, "configure-ovs.sh "+string(m.Type))
		migratesMTU = migratesMTU || unit.Name == "mtu-migration.service"
	}
	return hasPlugin && migratesMTU == (m.MTU != nil), nil
}

func awaitedWorkload(ctx context.Context, reader client.Reader, applied *operv1.NetworkSpec) (decide.LiveWait, error) {
	const reason = "TargetCNINotReady"
	daemons := []client.ObjectKey{
		{Namespace: names.OVNNamespace, Name: names.OVNNode}, {Namespace: names.SDNNamespace, Name: names.SDNNode}, {Namespace: names.SDNNamespace, Name: names.SDNController},
	}
	if build.MultusEnabled(applied) {
		daemons = append(daemons, client.ObjectKey{Namespace: names.MultusNamespace, Name: "multus"})
	}
	for _, key := range daemons {
		if set, err := kube.Find[appsv1.DaemonSet](ctx, reader, key.Namespace, key.Name, rolloutChanges()); rollout.DaemonSetRolling(set) {
			return waitFor(reason, "DaemonSet %s", key), err
		}
	}
	if plane, err := kube.Find[appsv1.Deployment](ctx, reader, names.OVNNamespace, names.OVNControlPlane, rolloutChanges()); rollout.DeploymentRolling(plane) {
		return waitFor(reason, "Deployment %s/%s", names.OVNNamespace, names.OVNControlPlane), err
	}
	return decide.LiveWait{}, nil
}

// awaitedNode finds one that still has the old plugin although the pools are done, as a node outside them would.
func awaitedNode(ctx context.Context, reader client.Reader, target operv1.NetworkType) (decide.LiveWait, error) {
	nodes := kube.MetadataList(corev1.SchemeGroupVersion.WithKind("Node"))
	if err := reader.List(ctx, nodes, watchcache.LabelsOnly()); err != nil {
		return decide.LiveWait{}, fmt.Errorf("listing Nodes: %w", err)
	}
	var withSDN, withOVN []string
	for _, node := range nodes.Items {
		if metav1.HasLabel(node.ObjectMeta, marks.SDNNodeLabel) {
			withSDN = append(withSDN, node.Name)
		} else {
			withOVN = append(withOVN, node.Name)
		}
	}
	left := withSDN
	if target == operv1.NetworkTypeOpenShiftSDN && len(withSDN) > 0 { // with no label at all, the pods tell nothing
		left = withOVN
	}
	if len(left) == 0 {
		return decide.LiveWait{}, nil
	}
	return waitFor("NodesNotMigrated", "Node %s to reboot into %s", slices.Min(left), target), nil
}

// inconvertible reads what stands in the way, in the pass that would begin a live migration or change the plugin.
func (r *Reader) inconvertible(ctx context.Context, record decide.Record, spec *operv1.NetworkSpec) ([]plugin.Conversion, error) {
	if r.Plugin == nil || r.Plugin.Converter == nil || !record.ChangesPlugin(spec) && (!config.MigratesLive(spec) || config.MigratesLive(record.Spec)) {
		return nil, nil
	}
	outstanding, err := Convert(ctx, r.Plugin.Converter, spec, plugin.Run{To: config.MigrationTarget(spec), Reader: r.Guest.Client, Uncached: r.Guest.Live})
	return With(outstanding, plugin.Inconvertible), control.Transient(MigrationFailed, err)
}
