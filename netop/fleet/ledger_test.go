package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Twenty clusters move between three replicas, which step in any order.
func TestWavesKeepTheirRulesInAnyOrder(t *testing.T) {
	const clusters, size, replicas = 20, 3, 3
	for seed := range uint64(300) {
		g, dice := NewWithT(t), rand.New(rand.NewPCG(seed, 0))
		var names []string
		for n := range clusters {
			names = append(names, fmt.Sprint(n))
		}
		canaries, fails := map[string]string{}, seed%2 == 1
		for range seed % 3 {
			canaries[names[dice.IntN(clusters)]] = "new"
		}
		var l ledger
		changed, done, widest := sets.New[string](), sets.New[string](), 0
		for range 500 {
			v := view{size: size, canaries: canaries, expectsCanaries: len(canaries) > 0}
			for _, name := range names {
				if dice.IntN(replicas) != 0 {
					continue
				}
				r := report{name: name, known: true, waited: dice.IntN(2) == 0, degraded: fails && changed.Has(name)}
				if !changed.Has(name) {
					r.change = "change"
				} else if r.soaked = !fails && dice.IntN(2) == 0; r.soaked {
					done.Insert(name)
				}
				v.reports = append(v.reports, r)
			}
			l = l.next(v)
			changed.Insert(slices.Collect(maps.Keys(l.Slots))...)
			widest = max(widest, changed.Len()-done.Len())
			others := changed.Difference(sets.KeySet(canaries))
			if others.Len() > 0 && !done.IsSuperset(sets.KeySet(canaries)) || others.Len() > 1 && done.Len() == 0 {
				t.Fatalf("seed %d: %v changed before the canaries were done", seed, sets.List(others))
			}
		}
		if fails {
			g.Expect(changed.Len()).To(And(BeNumerically(">", 0), BeNumerically("<=", max(1, len(canaries)))), "seed %d", seed)
		} else {
			g.Expect(done).To(HaveLen(clusters), "seed %d", seed)
			g.Expect(widest).To(Equal(size), "seed %d", seed)
			g.Expect(l.Slots).To(BeEmpty())
		}
	}
}

// The ledgers here are also the stored format.
func TestOneStepOfTheWaves(t *testing.T) {
	waiting := []report{{name: "x", known: true, change: "c"}, {name: "y", known: true, change: "c"}}
	for name, test := range map[string]struct {
		before, after string
		a             report
		gone          []string
	}{
		"a failure in the middle halts the rest, and undoes the proof": {
			before: `{"slots":{"a":{"change":"c","proven":true},"b":{"change":"c","proven":true}}}`, a: report{degraded: true},
			after: `{"slots":{"a":{"change":"c","failed":true},"b":{"change":"c"}}}`,
		},
		"the halt outlasts Degraded, until the cluster has soaked": {
			before: `{"slots":{"a":{"change":"c","failed":true}}}`, after: `{"slots":{"a":{"change":"c","failed":true}}}`,
		},
		"a cluster that recovered proves nothing": {
			before: `{"slots":{"a":{"change":"c","failed":true}}}`, a: report{soaked: true}, after: `{"slots":{"x":{"change":"c"}}}`,
		},
		"nor does one that is removed": {
			before: `{"slots":{"b":{"change":"c","failed":true}},"cleared":{"b":"r"}}`, gone: []string{"b"}, after: `{"slots":{"x":{"change":"c"}}}`,
		},
		"one that was Degraded before halts nothing": {
			before: `{"slots":{"a":{"change":"c","proven":true,"wasDegraded":true}}}`, a: report{degraded: true},
			after: `{"slots":{"a":{"change":"c","proven":true,"wasDegraded":true},"x":{"change":"c","proven":true},"y":{"change":"c","proven":true}}}`,
		},
		"and is no first choice for a trial": {before: `{}`, a: report{degraded: true, change: "c"}, after: `{"slots":{"x":{"change":"c"}}}`},
		"another change is tried on its own": {
			before: `{"slots":{"a":{"change":"other","canary":true}}}`, a: report{soaked: true}, after: `{"slots":{"x":{"change":"c"}}}`,
		},
	} {
		g := NewWithT(t)
		var before ledger
		g.Expect(json.Unmarshal([]byte(test.before), &before)).To(Succeed())
		test.a.name = "a"
		after := before.next(view{size: 3, gone: sets.New(test.gone...), reports: append([]report{test.a}, waiting...)})
		g.Expect(json.Marshal(after)).To(MatchJSON(test.after), name)
	}
}

func TestPassesInFlightAreBoundedAndOneThatHangsLosesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, passes := NewWithT(t), semaphore.NewWeighted(2)
		hanging, busy := &turns{passes: passes}, &turns{passes: passes}
		hung := hanging.await(t.Context())
		first, second := busy.await(t.Context()), busy.await(t.Context()) // a cluster's controllers share its place

		var running atomic.Int32
		ctx, stop := context.WithCancel(t.Context())
		for range 5 {
			go func() {
				defer (&turns{passes: passes}).await(ctx)()
				running.Add(1)
				<-ctx.Done()
			}()
		}
		started := func() int32 { synctest.Wait(); return running.Load() }
		first()
		g.Expect(started()).To(BeZero())
		<-time.After(longestTurn / 2)
		second()
		g.Expect(started()).To(BeEquivalentTo(1))
		<-time.After(longestTurn / 2)
		g.Expect(started()).To(BeEquivalentTo(2))
		hung()
		g.Expect(started()).To(BeEquivalentTo(2), "its place was given up once already")
		stop()
		synctest.Wait()
		g.Expect(passes.TryAcquire(2)).To(BeTrue())
	})
}
