package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/envtest"
)

// Report is what a campaign has done.
type Report struct {
	// Plays counts the times that the scenario was played, and Faults those that struck in them.
	Plays, Faults int
	// UnusedRules are the parts of [Scenario.Rules] that no play needed, as [envtest.Connection.UnusedRules] judges.
	UnusedRules []rbacv1.PolicyRule
}

// Failure is a play that went wrong. Find it with errors.As.
type Failure struct {
	// Faults are enough to cause it, and [Replay] takes them. There are none if the undisturbed play fails.
	Faults []Fault
	// Seed is the scenario's.
	Seed uint64
	// Step is the name of the one that failed, and Err is how.
	Step string
	Err  error
	// Log has the last changes before it.
	Log string

	index int // of the step
}

// Error has all the fields.
func (f *Failure) Error() string {
	text := fmt.Sprintf("step %q fails with seed %d, after %d fault(s)", f.Step, f.Seed, len(f.Faults))
	for _, fault := range f.Faults {
		text += "\n  " + fault.String()
	}
	return fmt.Sprintf("%s\n%v\nthe last events:\n%s", text, f.Err, f.Log)
}

// Unwrap returns Err.
func (f *Failure) Unwrap() error { return f.Err }

// Run plays the scenario undisturbed, and after each step sees that a new operator writes nothing. Then it
// plays it with a crash after every change, with the response to every change lost, with a lagging cache
// for each resource written, and with a seeded mix. Each step must keep the invariants, and end in the
// same [State] as when undisturbed. If one does not, Run takes faults away for as long as it still fails.
//
// Each play begins with [envtest.Cluster.Reset], so fixtures belong in the cluster's options or in a step.
func Run(ctx context.Context, cluster *envtest.Cluster, scenario Scenario) (Report, error) {
	c := &campaign{Scenario: scenario, cluster: cluster, Report: Report{UnusedRules: scenario.Rules}}
	if err := c.playUndisturbed(ctx); err != nil {
		return c.Report, err
	}
	for _, plan := range c.plans() {
		err := c.play(ctx, plan)
		if failure, failed := errors.AsType[*Failure](err); failed {
			err = c.shrink(ctx, failure)
		}
		if err != nil {
			return c.Report, errors.Join(err, c.idleWrites)
		}
	}
	return c.Report, c.idleWrites
}

// Replay plays the scenario undisturbed, and then with just these faults.
func Replay(ctx context.Context, cluster *envtest.Cluster, scenario Scenario, faults ...Fault) error {
	c := &campaign{Scenario: scenario, cluster: cluster}
	if err := c.playUndisturbed(ctx); err != nil {
		return err
	}
	return c.play(ctx, only(faults...))
}

type campaign struct {
	Scenario
	Report

	cluster *envtest.Cluster
	// reference has an outcome for each step, once the first play is over.
	reference  []Outcome
	idleWrites error
}

func (c *campaign) playUndisturbed(ctx context.Context) error {
	if len(c.Steps) == 0 || slices.ContainsFunc(c.Steps, func(step Step) bool { return step.Settled == nil }) {
		return fmt.Errorf("%w: Scenario.Steps needs at least one, each with Settled", ErrInvalidOptions)
	}
	if err := c.play(ctx, only()); err != nil {
		return err
	}
	if !slices.ContainsFunc(c.reference, func(outcome Outcome) bool { return len(outcome.Changes) > 0 }) {
		return errors.New("the operator changed nothing, so no fault could strike: it must use the config that it is given")
	}
	return nil
}

func (c *campaign) play(ctx context.Context, plan plan) error {
	if err := c.cluster.Reset(ctx); err != nil {
		return err
	}
	player, err := NewPlayer(ctx, c.Scenario, c.cluster)
	if err != nil {
		return err
	}
	faults := &script{plan: plan}
	defer func() {
		player.Close()
		c.Plays, c.Faults = c.Plays+1, c.Faults+len(faults.struck)
		c.UnusedRules = player.sites[0].connection.UnusedRules(c.UnusedRules...)
	}()
	for n, step := range c.Steps {
		if n < len(c.reference) {
			_, err = player.Play(ctx, step, &c.reference[n], faults.disturbance(n), 0)
		} else {
			err = c.record(ctx, player, step, faults.disturbance(n))
		}
		if err != nil {
			player.Crash()
			return cmp.Or[error](ctx.Err(), &Failure{Faults: faults.struck, Seed: c.Seed, Step: step.Name, Err: err, Log: player.Log(), index: n})
		}
	}
	return nil
}

// record plays a step for the first time, and then gives a new operator, which looks at everything again, the chance to write.
func (c *campaign) record(ctx context.Context, player *Player, step Step, d Disturbance) error {
	outcome, err := player.Play(ctx, step, nil, d, 0)
	if err != nil {
		return err
	}
	c.reference = append(c.reference, outcome)
	idle, err := player.Play(ctx, Step{Name: "a restart after " + step.Name, Restart: true, Settled: step.Settled}, nil, Disturbance{}, 0)
	switch writes := slices.DeleteFunc(player.sites[0].connection.Writes(), c.ignores); {
	case err != nil:
		return err
	case len(idle.Changes) > 0:
		return fmt.Errorf("a settled operator, once restarted, changes the cluster: %.2000s", fmt.Sprint(idle.Changes))
	case len(writes) > 0 && !c.AllowIdleWrites && c.idleWrites == nil:
		c.idleWrites = fmt.Errorf("after step %q a settled operator makes writes that change nothing (see AllowIdleWrites): %.2000s", step.Name, fmt.Sprint(writes))
	}
	return nil
}

func only(faults ...Fault) plan {
	return func(at Fault, _ envtest.Request) Kind {
		for _, fault := range faults {
			if at.Kind = fault.Kind; at == fault {
				return fault.Kind
			}
		}
		return ""
	}
}

func (c *campaign) plans() []plan {
	always := func(kind Kind) plan { return func(Fault, envtest.Request) Kind { return kind } }
	plans, resources := []plan{always(Crash), always(LostResponse)}, sets.New[string]()
	var singles []plan
	for step, outcome := range c.reference {
		seen := map[string]int{}
		for _, write := range outcome.Changes {
			resources.Insert(write.Resource)
			seen[write.String()]++
			for _, kind := range []Kind{Crash, LostResponse, Lag} {
				singles = append(singles, only(Fault{kind, step, write.String(), seen[write.String()]}))
			}
		}
	}
	// One at a time: it takes news from one cache to make the operator read another that is stale.
	for _, resource := range sets.List(resources) {
		plans = append(plans, func(_ Fault, write envtest.Request) Kind {
			if write.Resource == resource {
				return Lag
			}
			return ""
		})
	}
	plans = append(plans, func(at Fault, _ envtest.Request) Kind {
		dice := fnv.New32a()
		fmt.Fprint(dice, c.Seed, at, c.Seed)
		return []Kind{Crash, LostResponse, Lag, "", ""}[dice.Sum32()>>8%5]
	})
	if c.Exhaustive {
		return append(plans, singles...)
	}
	return plans
}

// shrink tries each fault alone, and failing that does without each in turn. The last come first, as the likeliest causes.
func (c *campaign) shrink(ctx context.Context, failure *Failure) error {
	c.Steps = c.Steps[:failure.index+1]
	all := failure.Faults
	if len(all) < 2 {
		return failure
	}
	for _, fault := range slices.Backward(all) {
		if err := c.play(ctx, only(fault)); err != nil {
			return keep(err, failure)
		}
	}
	for _, fault := range slices.Backward(all) {
		rest := slices.DeleteFunc(slices.Clone(failure.Faults), func(other Fault) bool { return other == fault })
		if len(rest) < 2 || len(rest) == len(failure.Faults) {
			continue
		}
		err := c.play(ctx, only(rest...))
		if shorter, failed := errors.AsType[*Failure](err); failed {
			failure = shorter
		} else if err != nil {
			return keep(err, failure)
		}
	}
	_ = c.play(ctx, only(failure.Faults...)) // for the sake of a dump: the last play may have passed
	return failure
}

// keep returns err if it is a play's failure. Otherwise shrinking has been cut short, and the known failure must not be lost.
func keep(err error, known *Failure) error {
	if _, failed := errors.AsType[*Failure](err); failed {
		return err
	}
	return errors.Join(known, fmt.Errorf("looking for fewer faults: %w", err))
}
