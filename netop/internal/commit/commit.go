package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/internal/fight"
	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/metrics"
	"example.com/netop/internal/names"
	"example.com/netop/internal/snapshot"
	"example.com/netop/status"
)

const (
	// Name is the controller's.
	Name = "network"

	manager = names.Operator + "/operconfig"
)

// Options are what a pass needs besides a [control.Env].
type Options struct {
	Snapshot snapshot.Options
	Resync   time.Duration
	Status   *status.Manager
	Metrics  *metrics.Metrics
	// Gate is nil unless restarts are held for a fleet.
	Gate *Gate
}

// Controller returns the main pass.
func Controller(options Options) control.Controller {
	return control.Controller{
		Name: Name, Source: status.SourceMainPass, Reason: "BootstrapError",
		New: func(env *control.Env) control.Sync { return New(env, options).sync },
	}
}

// Committer writes to one cluster. Nothing that it remembers is needed for correctness.
type Committer struct {
	Options

	env      *control.Env
	read     snapshot.Reader
	appliers map[string]*apply.Applier // by set
	// again is when the next pass is due.
	again  time.Duration
	prober prober
	warned []config.Problem
	// announced is the last event about what others added to each workload.
	announced map[apply.Ref]string
	gated     gated
	inHistory specSum

	// cached is false for a lone Reconcile. Otherwise env's clusters report to the witness.
	cached  bool
	witness *witness
	rest    *rest
}

// New makes no request.
func New(env *control.Env, options Options) *Committer {
	c := &Committer{
		Options: options, env: env, read: snapshot.Reader{Env: env, Options: options.Snapshot}, appliers: map[string]*apply.Applier{},
		witness: &witness{seed: maphash.MakeSeed()},
	}
	if _, c.cached = env.Guest.Client.(*watchcache.Client); c.cached {
		c.env = &control.Env{Settings: env.Settings, Guest: c.witness.of(env.Guest), Management: c.witness.of(env.Management)}
	}
	return c
}

// errUnmanaged, like [ErrProbing], ends a pass early without a failure.
var errUnmanaged = errors.New("unmanaged")

func (c *Committer) sync(ctx context.Context) (time.Duration, error) {
	started := time.Now()
	c.again = c.Resync
	err := c.pass(ctx)
	c.reportRestarts()
	if waiting, ok := errors.AsType[*control.Waiting](err); ok {
		c.Status.SetPass(status.Pass{Waiting: waiting.Error()})
	} else if errors.Is(err, ErrProbing) {
		c.Status.SetPass(status.Pass{Waiting: err.Error()})
		err = nil
	} else if errors.Is(err, errUnmanaged) {
		err = nil
	}
	c.Metrics.Pass(time.Since(started), err)
	return c.again, err
}

func (c *Committer) pass(ctx context.Context) error {
	last := c.rest
	c.rest = nil // a pass that ends early says something else to the status
	s, err := c.recoverState(ctx)
	c.gated.generation = s.Operator.Generation
	if err == nil {
		s, err = c.read.WithOperands(ctx, s)
		c.measureMigration(s)
	}
	if err == nil {
		defer c.retireProber(ctx) // the network does not wait for that
		s, err = c.completeSpec(ctx, s)
	}
	if err != nil {
		return err
	}
	return c.decideAndCarryOut(ctx, s, last)
}

// undecided gives an error of package decide its reason.
func undecided(s decide.Snapshot, err error) error {
	switch _, refused := errors.AsType[*config.Error](err); {
	case len(s.Inconvertible) > 0:
		return control.Fault(snapshot.MigrationFailed, err)
	case refused:
		return control.Fault("InvalidOperatorConfig", fmt.Errorf("%w\nThis spec was not applied, and no operand was changed for it. "+
			"Undo the change with 'oc edit network.operator cluster', or for the address ranges and the plugin, 'oc edit network.config cluster'", err))
	}
	return control.Transient("RenderError", err)
}

// completeSpec sees to the MTU prober, and writes the defaults back to Network.operator.
func (c *Committer) completeSpec(ctx context.Context, s decide.Snapshot) (decide.Snapshot, error) {
	verdict, err := s.Judge()
	if err != nil && !errors.Is(err, decide.ErrNoHostMTU) {
		return s, undecided(s, err)
	}
	if err := c.probe(ctx, s, err != nil); err != nil {
		return s, err
	}
	c.Metrics.IPsec(verdict.Spec)
	if !slices.Equal(verdict.Warnings, c.warned) {
		for _, warning := range verdict.Warnings {
			logr.FromContextOrDiscard(ctx).Info("doubtful configuration", "field", warning.Field, "warning", warning.Message)
		}
		c.warned = verdict.Warnings
	}
	if s, err = c.mirrorStep(ctx, s, verdict.Spec); err != nil || !s.LacksDefaults(verdict.Spec) {
		return s, err
	}
	// The whole spec is sent: upstream did so under the same manager, and a field
	// left out would be deleted. migration is never this manager's.
	spec := *verdict.Spec
	spec.Migration, spec.ManagementState = nil, cmp.Or(spec.ManagementState, operv1.Managed) // the CRD refuses an empty one
	stored := operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: marks.Singleton, UID: s.Operator.UID}}
	if err := kube.Apply(ctx, c.env.Guest, manager, &stored, kube.Fields{ResourceVersion: c.latestVersion(ctx, &s.Operator), Spec: spec}); err != nil {
		return s, control.Transient("UpdateOperatorConfig", fmt.Errorf("writing defaults to Network.operator/cluster: %w", err))
	}
	// The CRD adds defaults of its own. Deciding without them would restart pods in the next pass.
	s.Operator, s.Operator.Spec.Migration = stored, verdict.Spec.Migration
	return s, nil
}

// latestVersion looks past the status writes since the snapshot was begun, which would cost a conflict and another pass.
func (c *Committer) latestVersion(ctx context.Context, read *operv1.Network) string {
	latest, _ := kube.Find[operv1.Network](ctx, c.env.Guest, "", marks.Singleton, watchcache.SpecChanges()) // the write reports any trouble
	if latest != nil && latest.UID == read.UID && latest.Generation == read.Generation {
		return latest.ResourceVersion
	}
	return read.ResourceVersion
}

func (c *Committer) carryOut(ctx context.Context, s decide.Snapshot, d decide.Decision) (err error) {
	listed, err := c.list(ctx, d)
	if err == nil {
		err = c.remember(ctx, d.Record, listed) // before anything else, so that a crash loses track of nothing
	}
	if err == nil {
		err = c.announceStep(ctx, &s, &d)
	}
	if err != nil {
		return err
	}
	c.keepHistory(ctx, s, d)
	conversions, steps := c.survey(ctx, s, d, listed)
	// Whatever else fails: the new plugin may be running, and must not do so without the users' rules.
	defer func() { err = errors.Join(err, c.convert(ctx, d, conversions)) }()

	d.Summary.Steps = slices.Concat(d.Summary.Steps, steps)
	fights, err := c.apply(ctx, s, d)
	if err == nil {
		err = c.prune(ctx, d.Prunes, listed) // only once everything else landed
	}
	if err == nil && config.MigratesLive(&d.Spec) { // what is published reboots the nodes, which must not come up without the users' rules
		err, conversions = c.convert(ctx, d, conversions), nil
	}
	if err == nil {
		err = c.publish(ctx, s.Cluster, d.Published)
	}
	if err == nil {
		err = c.concludeStep(ctx, s)
	}
	// A webhook was held back. That is no [control.Waiting], since the pass did render: its summary has a step instead.
	if missing := decide.MissingCA(&s.Input); err == nil && missing != "" {
		err = control.Transient("RenderError", errors.New("waiting for "+missing))
	}
	return cmp.Or(err, control.Fault(fight.Reason, fights))
}
