package campaign

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/envtest/campaign"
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
			disturbed := func(s story, name string, seed uint64, of func(step int) disturbance) {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					r := newRun(t, s)
					r.playAll(t, reference, of, seed)
					NewWithT(t).Expect(r.blows).To(BeNumerically(">", 0), "nothing went wrong")
				})
			}
			if s.sampled {
				disturbed(s, "sample", *firstSeed, sample(s.steps, *firstSeed))
			}
			if *seeds == 0 {
				return
			}
			disturbed(s, crashAfterEveryChange().name, 0, func(int) disturbance { return crashAfterEveryChange() })
			for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
				for _, d := range seeded() {
					disturbed(s, fmt.Sprint(d.name, "/", seed), seed, func(int) disturbance { return d })
				}
			}
			if !s.sampled {
				return
			}
			for _, d := range everyLoss() {
				disturbed(upToLastLossy(s), d.name, *firstSeed, func(n int) disturbance {
					if !s.steps[n].lossy {
						return undisturbed(n)
					}
					return d
				})
			}
		})
	}
}

func upToLastLossy(s story) story {
	for !s.steps[len(s.steps)-1].lossy {
		s.steps = s.steps[:len(s.steps)-1]
	}
	return s
}

// disturbance is made anew for each step.
type disturbance struct {
	name string
	of   func(*run) campaign.Disturbance
}

func public(d campaign.Disturbance) disturbance {
	return disturbance{d.String(), func(*run) campaign.Disturbance { return d }}
}

func undisturbed(int) disturbance { return public(campaign.Disturbance{}) }

func crashAfterEveryChange() disturbance { return public(campaign.CrashAfterEveryChange()) }

func seeded() (all []disturbance) {
	for _, d := range campaign.Seeded() {
		all = append(all, public(d))
	}
	return all
}

// sample deals the disturbances out to the steps. Two of the lossy ones meet losses, and the last the dearest.
func sample(steps []step, seed uint64) func(step int) disturbance {
	dice, deck := rand.New(rand.NewPCG(seed, uint64(len(steps)))), seeded()
	dice.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	dealt, losses := make([]disturbance, len(steps)), 2
	for _, n := range dice.Perm(len(steps)) {
		switch {
		case n == len(steps)-1:
			dealt[n] = crashAfterEveryChange()
		case steps[n].lossy && losses > 0:
			dealt[n], losses = someLosses(), losses-1
		default:
			dealt[n], deck = deck[0], append(deck[1:], deck[0])
		}
	}
	return func(step int) disturbance { return dealt[step] }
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
		begun, blows := time.Now(), r.blows
		result, err := r.play(t.Context(), s, want, d, seed^salt.Sum64())
		if err != nil {
			t.Fatalf("%s with %s: %v", s.name, d.name, err)
		}
		t.Logf("%s with %s: %d changes, %d faults, %.1f s", s.name, d.name, len(result.Changes), r.blows-blows, time.Since(begun).Seconds())
		outcomes = append(outcomes, result)
	}
	return outcomes
}
