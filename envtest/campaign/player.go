package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/envtest"
)

const linesKept = 60

// Player plays steps, one at a time, on clusters that it does not reset. While
// one plays, the scenario's own functions may call its other methods.
type Player struct {
	scenario Scenario
	// sites have the operator's first cluster first.
	sites   []*site
	process atomic.Pointer[process]

	writing sync.Mutex // held for a write while they go one by one; guards echoes
	echoes  echoes

	// requests counts those that have begun, and underWay those that await their response.
	requests, underWay atomic.Int64
	// outages counts each one's start and end.
	outages atomic.Int64

	mu         sync.Mutex
	trouble    *trouble
	changes    []envtest.Request // of the current step
	violations error
	logged     []string
}

// site is the player's access to one cluster.
type site struct {
	*envtest.Cluster

	connection *envtest.Connection
	camera     *camera
	balancer   *balancer // nil until a disturbance needs it
}

// Outcome is what a step left.
type Outcome struct {
	State State
	// Changes are the operator's writes that changed something.
	Changes []envtest.Request
	// Faults counts those that struck.
	Faults int
}

// NewPlayer starts no operator yet. Close the player when done; ctx must last until then.
func NewPlayer(ctx context.Context, scenario Scenario, cluster *envtest.Cluster, others ...*envtest.Cluster) (_ *Player, err error) {
	if scenario.Operator == nil {
		return nil, fmt.Errorf("%w: Scenario.Operator is required", ErrInvalidOptions)
	}
	scenario.Timeout = cmp.Or(scenario.Timeout, 30*time.Second)
	p := &Player{scenario: scenario, echoes: echoes{}, trouble: &trouble{}}
	for n, cluster := range append([]*envtest.Cluster{cluster}, others...) {
		if cluster.Existing() {
			return nil, fmt.Errorf("a campaign needs faults: %w", envtest.ErrExistingCluster)
		}
		connection := cluster.Connect()
		if n == 0 && scenario.Rules != nil {
			if connection, err = cluster.ConnectWithRules(ctx, "", scenario.Rules...); err != nil {
				return nil, err
			}
		}
		connection.AfterChange(func(write envtest.Request) { p.afterChange(ctx, write) })
		p.sites = append(p.sites, &site{Cluster: cluster, connection: connection, camera: newCamera(n, cluster, scenario.Normalize)})
	}
	return p, nil
}

// Close stops the operator.
func (p *Player) Close() {
	p.Crash()
	for _, s := range p.sites {
		if s.balancer != nil {
			s.balancer.close()
		}
	}
}

// Play takes one step. It must end as the reference did, which is the outcome of the same step
// when undisturbed, or nil if there is none yet. The operator runs on afterwards, until ctx ends.
func (p *Player) Play(ctx context.Context, step Step, reference *Outcome, d Disturbance, seed uint64) (outcome Outcome, err error) {
	if step.Settled == nil {
		return Outcome{}, fmt.Errorf("%w: step %q has no Settled", ErrInvalidOptions, step.Name)
	}
	p.Logf("step %q with %s", step.Name, d)
	if step.Restart {
		p.Crash()
	}
	t, calm := p.disturb(ctx, d, seed, reference)
	if err = p.begin(ctx, step); err == nil {
		outcome.State, err = p.converge(ctx, step, reference, t)
	}
	calm()
	p.mu.Lock()
	defer p.mu.Unlock()
	outcome.Changes, outcome.Faults = slices.Clone(p.changes), int(t.blows.Load())
	return outcome, errors.Join(p.violations, err)
}

func (p *Player) disturb(ctx context.Context, d Disturbance, seed uint64, reference *Outcome) (_ *trouble, calm func()) {
	for _, s := range p.sites {
		s.connection.Reset()
	}
	p.mu.Lock()
	p.violations = nil
	p.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	t := &trouble{Player: p, dice: rand.New(rand.NewPCG(seed, 0))} //nolint:gosec // it has to be repeatable
	if d.begin != nil {
		d.begin(ctx, t, max(1, cmp.Or(reference, &Outcome{}).certainChanges()))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trouble, p.changes = t, nil
	return t, func() {
		p.mu.Lock()
		p.trouble = &trouble{}
		p.mu.Unlock()
		cancel()
		t.background.Wait()
	}
}

// certainChanges counts the objects that any play must write. One may find that a status needs no writing.
func (o *Outcome) certainChanges() int {
	objects, reporting := sets.New[envtest.Request](), sets.New[envtest.Request]()
	for _, change := range o.Changes {
		object := envtest.Request{Group: change.Group, Resource: change.Resource, Namespace: change.Namespace, Name: change.Name}
		if objects.Insert(object); change.Subresource != "" {
			reporting.Insert(object)
		}
	}
	return objects.Difference(reporting).Len()
}

func (p *Player) begin(ctx context.Context, step Step) error {
	if step.Restart || p.process.Load() == nil {
		p.replaceProcess(ctx)
	}
	if step.Do == nil {
		return nil
	}
	var failure error
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, p.scenario.Timeout, true, func(attempt context.Context) (bool, error) {
		if failure = step.Do(attempt); failure != nil {
			p.revive(ctx) // it may serve a webhook
		}
		return failure == nil || p.Err() != nil, nil
	})
	return errors.Join(err, failure)
}

// afterChange runs before the operator learns that its write succeeded.
func (p *Player) afterChange(ctx context.Context, write envtest.Request) {
	if p.scenario.ignores(write) {
		return
	}
	p.Logf("changed: %s", write)
	p.check(ctx, write)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changes = append(p.changes, write)
	if p.trouble.afterChange != nil {
		p.trouble.afterChange(len(p.changes), write)
	}
}

// check passes over what an invariant says while an API server is down, since it cannot read.
func (p *Player) check(ctx context.Context, after envtest.Request) {
	for _, invariant := range p.scenario.Invariants {
		outages := p.outages.Load()
		if err := invariant(ctx, after); outages%2 == 0 && outages == p.outages.Load() {
			p.Fail(err)
		}
	}
}

// Fail makes the current step fail with err, unless that is nil.
func (p *Player) Fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil && (p.violations == nil || !strings.Contains(p.violations.Error(), err.Error())) {
		p.violations = errors.Join(p.violations, err)
	}
}

// Err joins what the invariants and [Player.Fail] have said since the last step began.
func (p *Player) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.violations
}

// Connection returns the operator's connection to one of the player's clusters. Its log is that of the last step.
func (p *Player) Connection(cluster *envtest.Cluster) *envtest.Connection {
	return p.siteOf(cluster).connection
}

func (p *Player) siteOf(cluster *envtest.Cluster) *site {
	return p.sites[slices.IndexFunc(p.sites, func(s *site) bool { return s.Cluster == cluster })]
}

// Logf adds a line to the log.
func (p *Player) Logf(format string, values ...any) {
	line := fmt.Sprintf("%s %.2000s", time.Now().Format("04:05.000"), fmt.Sprintf(format, values...))
	if p.scenario.Logf != nil {
		p.scenario.Logf("%s", line)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.logged = append(p.logged[max(0, len(p.logged)+1-linesKept):], line)
}

// Log returns the last lines of the log.
func (p *Player) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.logged, "\n")
}
