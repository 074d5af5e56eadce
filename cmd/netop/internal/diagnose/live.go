package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/cmd/netop/internal/oc"
	"example.com/internal/marks"
	"example.com/netop/config"
)

const sdn, ovn = operv1.NetworkTypeOpenShiftSDN, operv1.NetworkTypeOVNKubernetes

// MigratesLive tells whether a live migration is under way, for which [State.Nodes] are needed.
func (s State) MigratesLive() bool {
	return config.MigratesLive(&s.Spec) || meta.IsStatusConditionTrue(s.Cluster.Status.Conditions, marks.MigrationInProgress)
}

func switchTo(do string, plugin operv1.NetworkType) Action {
	return Action{do, oc.Patch(configv1.GroupName, fmt.Sprintf(`{"spec":{"networkType":%q}}`, plugin))}
}

// liveMigration goes by the spec, which upstream's operator drives in the same steps.
func (s State) liveMigration() *Migration {
	target, old := cmp.Or(config.MigrationTarget(&s.Spec), operv1.NetworkType(s.Cluster.Spec.NetworkType)), sdn
	if target == sdn {
		old = ovn
	}
	m := &Migration{Kind: "Plugin", Goal: "to " + string(target) + ", live", Steps: 4}
	switch switched := s.Spec.DefaultNetwork.Type == target; {
	case migrationOf(&s.Spec).MTU != nil && switched:
		m.Step, m.Doing = 2, "the nodes reboot into the new plugin, with an MTU that both carry"
	case migrationOf(&s.Spec).MTU != nil:
		m.Step, m.Doing = 2, "the nodes reboot into an MTU that both plugins carry"
	case !switched:
		m.Step, m.Doing = 1, "the new plugin starts beside the old"
	case config.MigratesLive(&s.Spec):
		m.Step, m.Doing = 3, "the nodes reboot into the new plugin and its MTU"
	default:
		m.Step, m.Doing = 4, "the old plugin is removed"
	}
	m.WaitingFor = s.awaitedWorkloads("multus", "ovnkube-control-plane", "ovnkube-node", "sdn-controller", "sdn")
	for n := range s.Pools {
		if pool := &s.Pools[n]; Updating(pool) || Obstacle(pool) != "" {
			m.WaitingFor = append(m.WaitingFor, awaited(pool))
		}
	}
	for _, condition := range s.Cluster.Status.Conditions {
		if waiting, ok := strings.CutPrefix(condition.Message, "waiting for "); ok && len(m.WaitingFor) == 0 && strings.HasPrefix(condition.Type, marks.MigrationCondition) {
			m.WaitingFor = []string{waiting}
		}
	}
	m.BackOut = []Action{switchTo("Let it end, and then migrate back:", old)}
	if m.Step == 1 {
		m.BackOut[0].Do = "No node has rebooted, so netop calls it off if you take the request back:"
	}
	m.Nodes = s.nodesByPlugin(m.Step, old, target)
	return m
}

// nodesByPlugin goes by the label that ovnkube-node keeps, from its start on a node until the last step.
func (s State) nodesByPlugin(step int, old, target operv1.NetworkType) map[operv1.NetworkType][]string {
	if len(s.Nodes) == 0 {
		return nil
	}
	nodes := map[operv1.NetworkType][]string{sdn: {}, ovn: {}}
	for n := range s.Nodes {
		node, plugin := &s.Nodes[n], ovn
		switch {
		case step == 1:
			plugin = old
		case step == 4:
			plugin = target
		case metav1.HasLabel(node.ObjectMeta, marks.SDNNodeLabel), step == 2 && target == ovn:
			plugin = sdn
		}
		nodes[plugin] = append(nodes[plugin], node.Name)
	}
	slices.Sort(nodes[sdn])
	slices.Sort(nodes[ovn])
	return nodes
}
