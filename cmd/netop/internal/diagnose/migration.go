package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"example.com/cmd/netop/internal/oc"
	"example.com/internal/owners"
	"example.com/netop/config"
)

// Migration is a change of several steps that is under way.
type Migration struct {
	// Kind is MTU, IPsec or Plugin.
	Kind  string `json:"kind"`
	Goal  string `json:"goal"`
	Step  int    `json:"step"`
	Steps int    `json:"steps"`
	Doing string `json:"doing"`
	// Next is for when nothing is waited for. It is empty if the operator finishes by itself.
	WaitingFor []string `json:"waitingFor"`
	Next       []Action `json:"next"`
	BackOut    []Action `json:"backOut"`
	// Nodes are those on each plugin, in a live migration.
	Nodes map[operv1.NetworkType][]string `json:"nodes,omitempty"`
}

// Action is something for an administrator to do, with the command if there is one.
type Action struct {
	Do      string `json:"do"`
	Command string `json:"command,omitempty"`
}

// State is what a migration's progress is read from.
type State struct {
	// Spec is that of Network.operator, and Applied the operator's record, or nil.
	Spec    operv1.NetworkSpec
	Applied *operv1.NetworkSpec
	Cluster configv1.Network
	Hosted  bool
	// HostMTU is the nodes' before the migration, or zero.
	HostMTU int

	Pools []mcfgv1.MachineConfigPool
	Nodes []corev1.Node
	// IPsecRoles are those that have the operator's MachineConfig for IPsec.
	IPsecRoles []string
	// Pending has an entry for each workload, by name: what it has yet to do, if anything.
	Pending map[string]string
}

// Migrations returns those that are under way.
func Migrations(s State) []Migration {
	found := []Migration{}
	for _, m := range []*Migration{s.mtuMigration(), s.pluginMigration(), s.ipsecMigration()} {
		if m != nil {
			m.WaitingFor, m.Next = append([]string{}, m.WaitingFor...), append([]Action{}, m.Next...)
			found = append(found, *m)
		}
	}
	return found
}

const (
	operatorsAnswer = "the operator to accept the edit; if it has refused it, Degraded says why"
	noMigration     = `{"spec":{"migration":null}}`
)

func edit(do, format string, args ...any) Action {
	return Action{do, oc.Patch(operv1.GroupName, fmt.Sprintf(format, args...))}
}

func migrationOf(spec *operv1.NetworkSpec) operv1.NetworkMigration {
	return ptr.Deref(cmp.Or(spec, &operv1.NetworkSpec{}).Migration, operv1.NetworkMigration{})
}

// mtuValues are zero where they are not set.
type mtuValues struct{ from, to, machineFrom, machineTo uint32 }

func mtuValuesOf(spec *operv1.NetworkSpec) mtuValues {
	mtu := ptr.Deref(migrationOf(spec).MTU, operv1.MTUMigration{})
	network, machine := ptr.Deref(mtu.Network, operv1.MTUMigrationValues{}), ptr.Deref(mtu.Machine, operv1.MTUMigrationValues{})
	return mtuValues{ptr.Deref(network.From, 0), ptr.Deref(network.To, 0), ptr.Deref(machine.From, 0), ptr.Deref(machine.To, 0)}
}

func (s State) mtuMigration() *Migration {
	asked, running := mtuValuesOf(&s.Spec), mtuValuesOf(s.Applied)
	if migrationOf(&s.Spec).Mode == operv1.LiveNetworkMigrationMode || asked == (mtuValues{}) && running == (mtuValues{}) {
		return nil
	}
	// What runs counts, also after an edit that was refused.
	v := cmp.Or(running, asked)
	m := &Migration{Kind: "MTU", Goal: fmt.Sprintf("from %d to %d for pods, and %d for nodes", v.from, v.to, v.machineTo), Steps: 3}
	finish := func(do string, mtu uint32) Action {
		section := "ovnKubernetesConfig"
		if s.Spec.DefaultNetwork.Type == operv1.NetworkTypeOpenShiftSDN {
			section = "openshiftSDNConfig"
		}
		return edit(do, `{"spec":{"migration":null,"defaultNetwork":{%q:{"mtu":%d}}}}`, section, mtu)
	}
	m.Next = []Action{
		{Do: fmt.Sprintf("Make %d the nodes' lasting MTU, by MachineConfig or DHCP, and wait for the pools again.", v.machineTo)},
		finish("Finish, which reboots the nodes once more:", v.to),
	}
	if running == (mtuValues{}) {
		m.Step, m.Doing, m.WaitingFor = 1, "it has been asked for", []string{operatorsAnswer}
		m.BackOut = []Action{edit("Nothing has changed yet, so remove it:", noMigration)}
		return m
	}
	machine := cmp.Or(int64(v.machineFrom), int64(s.HostMTU), int64(v.from)+int64(v.machineTo)-int64(v.to))
	m.BackOut = []Action{
		edit("Removing it would be refused, since nodes may have the new MTU. Migrate back, and wait for the pools:",
			`{"spec":{"migration":{"mtu":{"network":{"from":%d,"to":%d},"machine":{"from":%d,"to":%d}}}}}`, v.to, v.from, v.machineTo, machine),
		finish("Undo any lasting change to the nodes' MTU, and finish:", v.from),
	}
	if m.WaitingFor = s.awaitedReboots(); len(m.WaitingFor) > 0 {
		m.Step, m.Doing = 2, "the nodes reboot into the new MTU"
	} else {
		m.Step, m.Doing = 3, "no pool is known to have nodes left to reboot, and the rest is up to you"
	}
	return m
}

// awaitedReboots names the pools that are updating, or have not done so since the migration was published.
func (s State) awaitedReboots() (lines []string) {
	if s.Cluster.Status.Migration == nil {
		return []string{"the operator to publish it in the status of Network.config"}
	}
	var published *metav1.Time
	for _, owner := range owners.Of(&s.Cluster) {
		if owners.Touches(owner.Fields, fieldpath.MakePathOrDie("status", "migration")) {
			published = owner.Time
		}
	}
	for n := range s.Pools {
		pool := &s.Pools[n]
		updated := poolCondition(pool, mcfgv1.MachineConfigPoolUpdated).LastTransitionTime
		if Updating(pool) || Obstacle(pool) != "" && published == nil || pool.Status.MachineCount > 0 && !updated.IsZero() && updated.Before(published) {
			lines = append(lines, awaited(pool))
		}
	}
	return lines
}

func (s State) awaitedWorkloads(names ...string) (lines []string) {
	for _, name := range names {
		if pending := s.Pending[name]; pending != "" {
			lines = append(lines, name+", which "+pending)
		}
	}
	return lines
}

func (s State) pluginMigration() *Migration {
	if s.MigratesLive() {
		return s.liveMigration()
	}
	target, other := config.MigrationTarget(&s.Spec), operv1.NetworkTypeOpenShiftSDN
	if target == "" {
		return nil
	} else if strings.EqualFold(string(target), string(other)) {
		other = operv1.NetworkTypeOVNKubernetes
	}
	m := &Migration{Kind: "Plugin", Goal: "to " + string(target), Steps: 3}
	switch running := cmp.Or(s.Applied, &s.Spec); {
	case !strings.EqualFold(string(running.DefaultNetwork.Type), string(target)):
		m.Step, m.Doing, m.WaitingFor = 1, "it is announced, and the old plugin runs", s.awaitedReboots()
		m.Next = []Action{switchTo("Switch the plugin:", target)}
		if config.MigrationTarget(running) == "" {
			m.WaitingFor = []string{operatorsAnswer}
		}
		if strings.EqualFold(s.Cluster.Spec.NetworkType, string(target)) {
			m.WaitingFor, m.Next = []string{operatorsAnswer}, nil
			m.BackOut = []Action{switchTo("Take the switch back:", running.DefaultNetwork.Type)}
		}
		m.BackOut = append(m.BackOut, edit("Call it off:", noMigration))
	default:
		m.Step, m.Doing = 3, "the new plugin is installed, and the rest is up to you"
		if m.WaitingFor = s.awaitedWorkloads("multus", "ovnkube-control-plane", "ovnkube-node", "sdn-controller", "sdn"); len(m.WaitingFor) > 0 {
			m.Step, m.Doing = 2, "the new plugin rolls out"
		}
		m.Next = []Action{{Do: "Reboot every node, if you have not since the switch."}, edit("Finish, which deletes the old plugin's objects:", noMigration)}
		m.BackOut = []Action{
			edit("The target cannot change, so end this migration, and wait for the operator to apply that:", noMigration),
			edit("Announce the way back, and wait for the pools:", `{"spec":{"migration":{"networkType":%q}}}`, other),
			switchTo("Switch, and reboot every node:", other),
			edit("Finish:", noMigration),
		}
	}
	return m
}
