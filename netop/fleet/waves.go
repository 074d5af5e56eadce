package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"

	"example.com/internal/invalid"
	"example.com/internal/retry"
	"example.com/netop"
)

const (
	// wavePace is how often the clusters are looked at. That takes no request.
	wavePace = 250 * time.Millisecond
	// strangerLimit is how long a cluster that is not set keeps its place: a replica that has just started does not know them all.
	strangerLimit = 10 * time.Minute
)

// Waves pace the changes that restart pods and come from a new binary or new options.
// What a cluster asks for itself, by its specs, its release or [netop.Options.Asked], never waits.
//
// One cluster goes alone, and the rest follow once it has rolled out and soaked. If
// one turns Degraded meanwhile, no other starts until it has recovered or is removed.
// With [Options.Leases] that holds across replicas and restarts.
type Waves struct {
	// Size is the most clusters that roll out or soak at one time. Zero: five.
	Size int
	// Soak is how long a cluster keeps its place after its rollout. Zero: two minutes.
	Soak time.Duration
	// Canaries go before all others. Those wait while one is paused or out of reach, but not for one that is not set.
	Canaries []string
	// Revision names the binary and the options that its clusters share, so that
	// canaries vouch only for what they ran. Empty: the binary's build information.
	Revision string
	// Clock times the soak. Nil: the wall clock.
	Clock clock.PassiveClock
}

func (w Waves) withDefaults() (Waves, error) {
	var problems invalid.Problems
	problems.Require(w.Size >= 0, "Waves.Size is negative")
	problems.Duration("Waves.Soak", &w.Soak, 2*time.Minute)
	w.Size, w.Canaries = cmp.Or(w.Size, 5), slices.Clone(w.Canaries)
	if build, ok := debug.ReadBuildInfo(); ok && w.Revision == "" {
		w.Revision = build.String()
	}
	if w.Clock == nil {
		w.Clock = clock.RealClock{}
	}
	w.Revision = digest(w.Revision)
	return w, errors.Join(problems...)
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// waveMaker moves this process's clusters through the waves.
type waveMaker struct {
	Waves

	fleet *Fleet
	store ledgerStore
	// since has when each lasting state began. They start again in a new process, which only makes them longer.
	since map[lasting]time.Time
}

// lasting is a state of an operator, or with none of a cluster that is not set.
type lasting struct {
	cluster  string
	operator *netop.Operator
	pending  bool
}

func (f *Fleet) makeWaves(ctx context.Context, store ledgerStore) {
	w := &waveMaker{Waves: f.options.Waves, fleet: f, store: store}
	for pause := wavePace; retry.Pause(ctx, pause); {
		if err := w.step(ctx); err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "could not advance the waves")
			pause = min(2*pause, 30*time.Second)
		} else {
			pause = wavePace
		}
	}
}

func (w *waveMaker) step(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	before, err := w.store.load(ctx)
	if err != nil {
		return err
	}
	v, runs := w.look(before)
	after := before.next(v)
	if !after.equal(before) {
		if err := w.store.save(ctx, after); err != nil {
			return ignoreRace(err) // to another replica, whose write the next step sees
		}
	}
	w.fleet.mu.Lock()
	w.fleet.removed = w.fleet.removed.Difference(v.gone)
	w.fleet.mu.Unlock()

	for name, running := range runs {
		var place *slot
		if s, found := after.Slots[name]; found {
			place = &s
		}
		was := running.status().Change
		running.slot.Store(place)
		running.operator.Load().AllowRestarts(place != nil)
		if is := running.status().Change; is != was {
			logr.FromContextOrDiscard(ctx).Info("the cluster's place in the waves changed", "cluster", name, "change", is)
		}
	}
	return nil
}

// look also returns the runs that it reports on. It passes over those that have no part in a wave, as most never do.
func (w *waveMaker) look(l ledger) (view, map[string]*run) {
	now, since := w.Clock.Now(), map[lasting]time.Time{}
	hasLasted := func(state lasting, length time.Duration) bool {
		since[state] = cmp.Or(w.since[state], now)
		return now.Sub(since[state]) >= length
	}
	defer func() { w.since = since }()

	f := w.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	v, runs := view{size: w.Size, canaries: map[string]string{}, expectsCanaries: len(w.Canaries) > 0, gone: sets.New[string]().Union(f.removed)}, map[string]*run{}
	for _, name := range w.Canaries {
		if m := f.members[name]; m != nil {
			v.canaries[name] = digest(w.Revision, m.revision)
		}
	}
	for name := range sets.KeySet(l.Slots).Union(sets.KeySet(l.Cleared)) {
		if f.members[name] == nil && hasLasted(lasting{cluster: name}, strangerLimit) {
			v.gone.Insert(name)
		}
	}
	for name, running := range f.runs {
		operator := running.active()
		if operator == nil {
			continue
		}
		restarts := operator.Restarts()
		place, placed := l.Slots[name]
		involved := placed || running.slot.Load() != nil || len(restarts.Held) > 0 || v.canaries[name] != ""
		if !involved || running.member != f.members[name] {
			continue
		}
		runs[name] = running
		conditions := operator.StatusManager().Conditions()
		if operator.Paused() || len(conditions) == 0 {
			continue
		}
		r := report{name: name, known: restarts.Known, degraded: slices.ContainsFunc(conditions, func(c operv1.OperatorCondition) bool {
			return c.Type == operv1.OperatorStatusTypeDegraded && c.Status == operv1.ConditionTrue
		})}
		switch {
		case len(restarts.Held) > 0:
			r.change, r.waited = digest(w.Revision, restarts.Change), hasLasted(lasting{name, operator, true}, w.Soak)
		case placed && (place.WasDegraded || restarts.RolledOut && !r.degraded):
			r.soaked = hasLasted(lasting{name, operator, false}, w.Soak)
		}
		v.reports = append(v.reports, r)
	}
	slices.SortFunc(v.reports, func(a, b report) int { return cmp.Compare(a.name, b.name) })
	return v, runs
}
