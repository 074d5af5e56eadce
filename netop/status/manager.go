package status

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/invalid"
)

// ErrInvalidOptions is wrapped by the errors of [New]. It is the same value in each of netop's packages.
var ErrInvalidOptions = invalid.ErrOptions

// Options configure a [Manager].
type Options struct {
	// Operator is whose status it is. Required.
	Operator Operator
	// Version is the release that the workloads should reach. Required.
	Version string
	// OperandVersions are published along with Version, which has the name "operator", once that is reached.
	OperandVersions []configv1.OperandVersion
	// Clock drives the two-minute and ten-minute rules. Nil: the wall clock.
	Clock clock.PassiveClock
	// Hosted is nil when the control plane runs in the cluster itself.
	Hosted *Hosted
	// OnChange is called when Report or SetPass changed something, so that
	// Sync should run. It must not block. Nil: nobody is told.
	OnChange func()
}

// Hosted names a HostedControlPlane in the management cluster.
type Hosted struct {
	Namespace, Name string
	// NoConditions leaves the HostedControlPlane's status alone.
	NoConditions bool
}

// Clusters are the clients to work with, cached or not. Their scheme must have
// the core, apps, and OpenShift config and machineconfiguration groups, and a typed [Operator.Config].
type Clusters struct {
	Guest client.Client
	// Management is needed only with [Options.Hosted].
	Management client.Client
}

// Pass is the outcome of a main pass. With Waiting or Unmanaged set it carries
// no render, and the previous render's lists stay in force.
type Pass struct {
	// Workloads and MachineConfigs are those of a complete render, which has been applied.
	Workloads      []Workload
	MachineConfigs []MachineConfig
	// Placements are those of the DaemonSets among Workloads, as rendered. A critical
	// one that is on no node is a failure while its placement selects some.
	Placements map[Workload]Placement
	// Steps describe what a staged rollout has yet to do. They cause
	// Progressing, and hold back Available and the version.
	Steps []string
	// Awaited are the workloads that those steps wait for. Their pods count as
	// pending while they are down, so that a step cannot wait unnoticed for ever.
	Awaited []Workload
	// Waiting says what the pass needs before it can render. It acts like a step.
	Waiting string
	// Unmanaged says that the administrator has stopped the main pass.
	Unmanaged bool
}

// Workload identifies a DaemonSet, Deployment or StatefulSet.
type Workload struct {
	// Cluster is empty for the guest, or "management".
	Cluster               string
	Kind, Namespace, Name string
	// Critical workloads hold back Available and the version, and can cause Degraded.
	Critical bool
}

// String is the kind and cluster/namespace/name, as conditions show them.
func (w Workload) String() string {
	return w.Kind + ` "` + w.Cluster + "/" + w.Namespace + "/" + w.Name + `"`
}

// MachineConfig identifies a MachineConfig, and the role of the pools that take it.
type MachineConfig struct{ Name, Role string }

// Manager holds one cluster's failures and publishes its status. Its methods
// are safe for concurrent use.
type Manager struct {
	options Options

	mu         sync.Mutex
	failures   map[Source]Failure
	succeeded  map[Source]bool
	inherited  Reason // of a Degraded condition that an earlier process left
	plan       plan
	conditions []operv1.OperatorCondition
	installed  bool

	syncing sync.Mutex // guards the rest
	started bool
	history history
	message deferral
	trouble trouble
}

// plan is all that the main pass has said so far.
type plan struct {
	Pass

	rendered bool // the lists are those of a complete render
	given    bool // SetPass was called
	reported bool // Report was called for the main pass
}

// known is false while not even the management state is known.
func (p plan) known() bool { return p.given || p.reported }

// complete tells whether no render is outstanding.
func (p plan) complete() bool { return p.rendered || p.Unmanaged }

func (p plan) steps() []string {
	if p.Waiting == "" {
		return p.Steps
	}
	return slices.Concat([]string{p.Waiting}, p.Steps)
}

// New makes no request.
func New(options Options) (_ *Manager, err error) {
	defer invalid.Options("status", &err)
	if options.Version == "" {
		return nil, errors.New("Options.Version is required")
	}
	if options.Hosted != nil {
		if options.Hosted.Namespace == "" || options.Hosted.Name == "" && !options.Hosted.NoConditions {
			return nil, errors.New("Options.Hosted needs the Namespace and Name of the HostedControlPlane")
		}
		options.Hosted = new(*options.Hosted)
	}
	if err := options.Operator.check(); err != nil {
		return nil, err
	}
	if options.Operator.Config != nil {
		options.Operator.Config = options.Operator.emptyConfig() // the caller keeps its own
	} else if options.Hosted != nil {
		return nil, errors.New("Options.Hosted needs Options.Operator.Config")
	}
	options.Operator.RelatedObjects, options.OperandVersions = slices.Clone(options.Operator.RelatedObjects), slices.Clone(options.OperandVersions)
	names := sets.New("", "operator")
	for n, operand := range options.OperandVersions {
		if names.Has(operand.Name) || operand.Version == "" {
			return nil, fmt.Errorf("Options.OperandVersions[%d] needs a version, and a name of its own other than operator", n)
		}
		names.Insert(operand.Name)
	}
	if options.Clock == nil {
		options.Clock = clock.RealClock{}
	}
	if options.OnChange == nil {
		options.OnChange = func() {}
	}
	return &Manager{options: options, failures: map[Source]Failure{}, succeeded: map[Source]bool{}}, nil
}

// SetPass records the outcome of a main pass. It makes no request.
func (m *Manager) SetPass(pass Pass) {
	m.mu.Lock()
	old := m.plan
	m.plan.given, m.plan.Waiting, m.plan.Unmanaged = true, pass.Waiting, pass.Unmanaged
	if pass.Waiting == "" && !pass.Unmanaged {
		m.plan.rendered = true
		m.plan.Workloads = slices.Clone(pass.Workloads)
		m.plan.MachineConfigs = slices.Clone(pass.MachineConfigs)
		m.plan.Placements = maps.Clone(pass.Placements)
		m.plan.Steps = slices.Clone(pass.Steps)
		m.plan.Awaited = slices.Clone(pass.Awaited)
	}
	same := equality.Semantic.DeepEqual(old.Pass, m.plan.Pass) && old.given && old.rendered == m.plan.rendered
	m.mu.Unlock()
	if !same {
		m.options.OnChange()
	}
}

// Conditions returns the conditions as of the last [Manager.Sync].
func (m *Manager) Conditions() []operv1.OperatorCondition {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.conditions)
}

func (m *Manager) currentPlan() plan {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.plan
}

func (c Clusters) check(hosted *Hosted) error {
	switch {
	case c.Guest == nil:
		return errors.New("status: Clusters.Guest is required")
	case hosted != nil && c.Management == nil:
		return errors.New("status: Clusters.Management is required for a hosted cluster")
	}
	return nil
}

func (c Clusters) of(w Workload) client.Client {
	if w.Cluster == "" {
		return c.Guest
	}
	return c.Management
}
