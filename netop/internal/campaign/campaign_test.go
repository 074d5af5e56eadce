package campaign

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/internal/testing/suite"
)

var (
	seeds     = flag.Uint64("seeds", 0, "run the whole campaign, with so many seeds; 0 runs a sample")
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	verbose   = flag.Bool("events", false, "print each change and each line of the operator's log")
)

func TestMain(m *testing.M) { suite.Main(m) }

// TestCampaign uses subtests, not Ginkgo, since runs spend much of their time waiting and should overlap.
func TestCampaign(t *testing.T) {
	t.Parallel()
	for _, s := range stories() {
		if *seeds == 0 && !s.sampled {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			first := newRun(t, s)
			reference := first.playAll(t, nil, undisturbed, 0)
			if s.epilogue != nil {
				t.Run("epilogue", func(t *testing.T) { s.epilogue(t, first, reference[len(reference)-1]) })
			}
			first.close()
			disturbed := func(name string, seed uint64, of func(step int) disturbance) {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					r := newRun(t, s)
					r.playAll(t, reference, of, seed)
					NewWithT(t).Expect(r.blows.Load()).To(BeNumerically(">", 0), "nothing went wrong")
				})
			}
			if s.sampled {
				disturbed("sample", *firstSeed, sample(len(s.steps), *firstSeed))
			}
			if *seeds == 0 {
				return
			}
			disturbed(crashAfterEveryChange().name, 0, func(int) disturbance { return crashAfterEveryChange() })
			for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
				for _, d := range seeded() {
					disturbed(fmt.Sprint(d.name, "/", seed), seed, func(int) disturbance { return d })
				}
			}
		})
	}
}

func undisturbed(int) disturbance { return disturbance{name: "no disturbance"} }

// sample deals the disturbances out to the steps. The dearest one meets the last.
func sample(steps int, seed uint64) func(step int) disturbance {
	deck := seeded()
	rand.New(rand.NewPCG(seed, uint64(steps))).Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return func(step int) disturbance {
		if step == steps-1 && step >= len(deck) {
			return crashAfterEveryChange()
		}
		return deck[step%len(deck)]
	}
}

// playAll plays the story's steps. The reference is nil, or has an outcome for each.
func (r *run) playAll(t *testing.T, reference []outcome, of func(step int) disturbance, seed uint64) (outcomes []outcome) {
	t.Helper()
	for n, s := range r.steps {
		var want *outcome
		if reference != nil {
			want = &reference[n]
		}
		d, salt := of(n), fnv.New64a()
		fmt.Fprint(salt, r.name, s.name, d.name)
		begun, blows := time.Now(), r.blows.Load()
		result, err := r.play(t.Context(), s, want, d, rand.New(rand.NewPCG(seed, salt.Sum64())))
		if err != nil {
			t.Fatalf("%s with %s: %v", s.name, d.name, err)
		}
		t.Logf("%s with %s: %d changes, %d faults, %.1f s", s.name, d.name, result.changes, r.blows.Load()-blows, time.Since(begun).Seconds())
		outcomes = append(outcomes, result)
	}
	return outcomes
}
