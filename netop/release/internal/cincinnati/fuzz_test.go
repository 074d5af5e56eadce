package cincinnati_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/blang/semver/v4"

	"example.com/netop/release/internal/cincinnati"
)

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"nodes":[{"version":"4.22.0","payload":"a"},{"version":"4.22.1","payload":"b","metadata":{"url":"https://example.test",
"io.openshift.upgrades.graph.release.channels":"b,a"}},{"version":"4.22.2","payload":"c"}],"edges":[[0,1],[0,2],[1,2]],
"conditionalEdges":[{"edges":[{"from":"4.22.0","to":"4.22.2"}],"risks":[{"url":"https://example.test","name":"N","message":"M",
"matchingRules":[{"type":"Always"},{"type":"PromQL","promql":{"promql":"1"}},{"type":"Other"}]}]}]}`))

	f.Fuzz(func(t *testing.T, body []byte) {
		offers, err := cincinnati.Parse(body, semver.MustParse("4.22.0"))
		if _, hasReason := errors.AsType[*cincinnati.Error](err); err != nil && !hasReason {
			t.Fatalf("no reason: %v", err)
		}
		if !slices.IsSortedFunc(offers.Updates, cincinnati.NewestFirst) {
			t.Errorf("not newest first: %v", offers.Updates)
		}
		for _, update := range offers.Conditional {
			if slices.ContainsFunc(offers.Updates, func(r cincinnati.Release) bool { return r.Version.String() == update.Version.String() }) {
				t.Errorf("%s is offered both with and without conditions", update.Version)
			}
			if len(update.Risks) == 0 || slices.ContainsFunc(update.Risks, func(r cincinnati.Risk) bool { return len(r.MatchingRules) == 0 }) {
				t.Errorf("%s cannot be judged: %v", update.Version, update.Risks)
			}
		}
	})
}
