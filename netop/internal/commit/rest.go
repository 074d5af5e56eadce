package commit

import (
	"context"
	"slices"
	"time"

	"example.com/internal/digest"
	"example.com/internal/retry"
	"example.com/netop/internal/decide"
)

// rest is left by a pass that found nothing to do: carrying its decision out took only reads from the caches, failed
// in nothing and put nothing off. A decision depends on its snapshot alone, so while the next pass has the same
// snapshot, and those reads have the same answers, it would find nothing either.
type rest struct {
	grounds uint64
	reads   []repeatedRead
	outcome *Restarts
}

// decideAndCarryOut does neither if the last pass's rest, which may be nil, still holds.
func (c *Committer) decideAndCarryOut(ctx context.Context, s decide.Snapshot, last *rest) error {
	open := c.Gate != nil && c.Gate.Open.Load()
	grounds, known := c.groundsOf(s, open)
	if known && last != nil && last.grounds == grounds && !slices.ContainsFunc(last.reads, func(same repeatedRead) bool { return !same(ctx) }) {
		c.rest, c.gated.outcome = last, last.outcome
		return nil
	}
	d, err := decide.Decide(s)
	if err != nil {
		return undecided(s, err)
	}
	c.witness.begin()
	err = c.throughGate(ctx, s, d, open)
	if reads, idle := c.witness.end(); known && idle && err == nil {
		c.rest = &rest{grounds: grounds, reads: reads, outcome: c.gated.outcome}
	}
	return err
}

// groundsOf sums up all that a pass goes by, besides what it reads from here on. It walks the whole snapshot,
// so a new field counts by itself; one that cannot be summed up, such as a function, has every pass decide afresh.
func (c *Committer) groundsOf(s decide.Snapshot, gateOpen bool) (sum uint64, known bool) {
	if !c.cached { // each read would be a request
		return 0, false
	}
	var defaulted decide.Verdict
	if s.Defaults != nil { // it acts on the verdict alone
		var err error
		if defaulted, err = s.Judge(); err != nil {
			return 0, false
		}
	}
	s.Options, s.Defaults = decide.Options{}, nil // the options are pure, and fixed for the committer's life
	return digest.Of(c.witness.seed, []any{&s, &defaulted, gateOpen})
}

// comeBackIn asks for a pass, which will not rest on this one.
func (c *Committer) comeBackIn(delay time.Duration) {
	c.again = retry.Sooner(c.again, delay)
	c.witness.stir()
}
