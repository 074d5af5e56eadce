package decide

import (
	"cmp"
	"fmt"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"example.com/internal/marks"
	"example.com/netop/config"
	"example.com/netop/internal/operand/ovn"
	"example.com/netop/plugin"
)

// LiveStep is how far a live migration has come.
type LiveStep int

// The steps, in order.
const (
	// Requested has changed nothing yet.
	Requested LiveStep = iota
	// Deploying starts the target beside the plugin that runs.
	Deploying
	// LoweringMTU is the first reboot. In a rollback the nodes change their plugin here.
	LoweringMTU
	// Switching is the second, after which the nodes have the target and its MTU.
	Switching
	// Purging removes the plugin that no node runs. It follows Deploying if the request is withdrawn in time.
	Purging
)

// LiveMigration has the parts of the spec that the operator sets during one. They follow from the
// record and not from Network.operator, where an edit could take the network from the nodes that run it.
type LiveMigration struct {
	Step         LiveStep
	Type, Target operv1.NetworkType
	MTU          *operv1.MTUMigration
	// Unasked is set if someone has written the mode into Network.operator instead.
	Unasked bool
	// Blockers keep it from beginning.
	Blockers []config.Blocker
	Wait     LiveWait
}

// LiveWait is what keeps a step from ending. The zero value is nothing.
type LiveWait struct {
	// Reason is that of the step's condition.
	Reason, Message string
	// Failed says that an administrator is needed.
	Failed bool
}

// LiveMigration returns the step that was last recorded or, if there is none, one that is asked for. It is nil if there is neither.
func (s Snapshot) LiveMigration() *LiveMigration {
	in := s.configuration()
	applied := ptr.Deref(s.Record.Spec, operv1.NetworkSpec{})
	m := &LiveMigration{Type: applied.DefaultNetwork.Type, Target: config.MigrationTarget(&applied)}
	switch {
	case config.MigratesLive(&applied):
		if m.Step, m.MTU = Deploying, applied.Migration.MTU; m.MTU != nil {
			m.Step = LoweringMTU
		} else if m.Type == m.Target {
			m.Step = Switching
		}
	case m.Type != "" && m.Target == "" && s.Cluster != nil && meta.IsStatusConditionTrue(s.Cluster.Status.Conditions, marks.MigrationInProgress):
		m.Step, m.Target = Purging, m.Type
	case m.Type != "" && m.Target == "" && s.asksForLive(in) && !strings.EqualFold(in.Cluster.NetworkType, string(m.Type)):
		m.Target = operv1.NetworkType(in.Cluster.NetworkType)
		for _, known := range s.Plugins() {
			if strings.EqualFold(string(m.Target), string(known.Rules.Type)) {
				m.Target = known.Rules.Type
			}
		}
		m.Blockers = config.Blockers(LiveMigration{Step: Deploying, Type: m.Type, Target: m.Target}.steer(config.Merge(in.Spec, in.Cluster)), in.Environment)
	case config.MigratesLive(in.Spec):
		m.Unasked = true
	default:
		return nil
	}
	return m
}

// asksForLive is false during an offline migration, whatever annotation an earlier one has left.
func (s Snapshot) asksForLive(in config.Input) bool {
	annotated := s.Cluster != nil && metav1.HasAnnotation(s.Cluster.ObjectMeta, marks.LiveMigrationAnnotation) || s.Proposal != nil && s.Proposal.LiveMigration
	return annotated && in.Cluster != nil && (config.MigrationTarget(in.Spec) == "" || config.MigratesLive(in.Spec))
}

// Withdrawn tells whether Network.config has the old plugin again while no node has been asked to reboot.
func (s Snapshot) Withdrawn(m LiveMigration) bool {
	cluster := s.configuration().Cluster
	return m.Step == Deploying && cluster != nil && strings.EqualFold(cluster.NetworkType, string(m.Type))
}

// IsPublished tells whether a pass has carried the record's step out to its end.
func (s Snapshot) IsPublished() bool {
	applied := s.Record.Spec
	return s.Cluster != nil && s.Cluster.Status.NetworkType == string(applied.DefaultNetwork.Type) &&
		meta.IsStatusConditionTrue(s.Cluster.Status.Conditions, marks.MigrationInProgress) &&
		equality.Semantic.DeepEqual(s.Cluster.Status.Migration, s.publishedMigration(applied))
}

// Next returns the step after the record's.
func (s Snapshot) Next(m LiveMigration) LiveMigration {
	m.Step, m.MTU = m.Step+1, nil
	if m.Step == LoweringMTU {
		m.MTU = config.RoutableMTU(s.Record.Spec, s.Environment(&s.Input))
	}
	// OpenShiftSDN has the larger MTU, so it is the plugin that runs with the routable one.
	if m.Step > LoweringMTU || m.Step == LoweringMTU && m.Target == operv1.NetworkTypeOpenShiftSDN {
		m.Type = m.Target
	}
	return m
}

// Underway is true while both plugins run.
func (m LiveMigration) Underway() bool { return m.Step > Requested && m.Step < Purging }

// steer returns a copy of a spec with the step's plugin and migration.
func (m LiveMigration) steer(spec *operv1.NetworkSpec) *operv1.NetworkSpec {
	spec = config.Merge(spec, nil)
	asked := ptr.Deref(spec.Migration, operv1.NetworkMigration{})
	spec.DefaultNetwork.Type = m.Type
	if m.Underway() {
		spec.Migration = &operv1.NetworkMigration{Mode: operv1.LiveNetworkMigrationMode, NetworkType: string(m.Target), MTU: m.MTU.DeepCopy(), Features: asked.Features}
	} else if config.MigratesLive(spec) {
		spec.Migration = nil
	}
	return spec
}

// steered is the configuration at the step of a live migration, if there is one.
func (s Snapshot) steered(in config.Input) config.Input {
	if m := s.Migration; m != nil && !m.Unasked {
		if in.Spec = m.steer(in.Spec); in.Cluster != nil {
			in.Cluster = in.Cluster.DeepCopy()
			in.Cluster.NetworkType = string(m.Type)
		}
	}
	return in
}

func refuseUnasked() error {
	return &config.Error{Verdict: config.Invalid, Problems: []config.Problem{{Field: "spec.migration.mode", Message: "is the operator's to set: " +
		"remove spec.migration, and give Network.config the annotation " + marks.LiveMigrationAnnotation + " and the new spec.networkType"}}}
}

// Observed is [Options.Running], but for a live migration, in which OVN-Kubernetes needs its facts from the start.
func (o Options) Observed(spec *operv1.NetworkSpec) *plugin.Plugin {
	if config.MigratesLive(spec) {
		return ovn.Plugin()
	}
	return o.Running(spec)
}

// String is for the Progressing condition.
func (m LiveMigration) String() string {
	return fmt.Sprintf("Migrating live to %s, step %d of %d: %s", m.Target, max(m.Step, Deploying), Purging, cmp.Or(m.Wait.Message, "the step has just begun"))
}

// Conditions are those of Network.config at this step, without their times.
func (m LiveMigration) Conditions() []metav1.Condition {
	conditions := []metav1.Condition{{
		Type: marks.MigrationInProgress, Status: metav1.ConditionTrue, Reason: "NetworkTypeMigrationStarted", Message: "Migrating live to " + string(m.Target),
	}}
	for n, goal := range []struct{ name, reached string }{
		{"TargetCNIAvailable", "TargetCNIDeployed"}, {"MTUReady", "MachineConfigApplied"}, {"TargetCNIInUse", "MachineConfigApplied"}, {"OriginalCNIPurged", "OriginalCNIPurged"},
	} {
		c := metav1.Condition{Type: marks.MigrationCondition + goal.name, Status: metav1.ConditionFalse, Reason: "NetworkTypeMigrationInitialized"}
		if step := Deploying + LiveStep(n); step < m.Step {
			c.Status, c.Reason = metav1.ConditionTrue, goal.reached
		} else if step == m.Step && m.Wait.Reason != "" {
			c.Reason, c.Message = m.Wait.Reason, m.Wait.Message
		}
		conditions = append(conditions, c)
	}
	return conditions
}

// EndedConditions are those of Network.config after a live migration.
func EndedConditions() []metav1.Condition {
	conditions := LiveMigration{}.Conditions()
	for n := range conditions {
		conditions[n] = metav1.Condition{Type: conditions[n].Type, Status: metav1.ConditionUnknown, Reason: "NetworkTypeMigrationNotInProgress"}
	}
	conditions[0].Status, conditions[0].Reason = metav1.ConditionFalse, "NetworkTypeMigrationCompleted"
	return conditions
}
