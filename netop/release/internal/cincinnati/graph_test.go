package cincinnati_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/blang/semver/v4"
	. "github.com/onsi/gomega"

	"example.com/netop/release/internal/cincinnati"
)

const nodes = `"nodes": [{"version": "4.22.0", "payload": "a"}, {"version": "4.22.2", "payload": "b"}, {"version": "4.22.10", "payload": "c"}]`

func risk(name, rules string) string {
	return fmt.Sprintf(`{"url": "https://example.test", "name": %q, "message": "m", "matchingRules": [%s]}`, name, rules)
}

func conditional(to string, risks ...string) string {
	return fmt.Sprintf(`{"edges": [{"from": "4.22.0", "to": %q}], "risks": [%s]}`, to, strings.Join(risks, ","))
}

func parse(fields string) (cincinnati.Offers, error) {
	return cincinnati.Parse([]byte("{"+fields+"}"), semver.MustParse("4.22.0"))
}

func TestOffers(t *testing.T) {
	const always, unknown = `{"type": "Always"}`, `{"type": "Other"}, {"type": "PromQL"}`
	for name, c := range map[string]struct {
		edges, conditional string
		want               []string
	}{
		"newest first, once each":  {`[0,1], [0,2], [0,1]`, ``, []string{"4.22.10", "4.22.2"}},
		"direct successors only":   {`[0,1], [1,2], [2,0]`, ``, []string{"4.22.2"}},
		"on both kinds of edge":    {`[0,1]`, conditional("4.22.2", risk("A", always)), []string{"4.22.2 with 1 rules"}},
		"unknown rules are pruned": {``, conditional("4.22.2", risk("A", unknown+","+always)), []string{"4.22.2 with 1 rules"}},
		"a risk without rules":     {`[0,1]`, conditional("4.22.2", risk("A", always), risk("B", unknown)), nil},
		"a risk named twice":       {`[0,1]`, conditional("4.22.2", risk("A", always), risk("A", always)), nil},
		"no risks":                 {`[0,1]`, conditional("4.22.2"), nil},
		"a target listed twice":    {`[0,1]`, conditional("4.22.2", risk("A", always)) + "," + conditional("4.22.2", risk("B", always)), nil},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			offers, err := parse(nodes + `, "edges": [` + c.edges + `], "conditionalEdges": [` + c.conditional + `]`)
			g.Expect(err).NotTo(HaveOccurred())
			var got []string
			for _, update := range offers.Updates {
				got = append(got, update.Version.String())
			}
			for _, update := range offers.Conditional {
				got = append(got, fmt.Sprintf("%s with %d rules", update.Version, len(update.Risks[0].MatchingRules)))
			}
			g.Expect(got).To(Equal(c.want))
		})
	}
}

func TestRefusals(t *testing.T) {
	g := NewWithT(t)
	for fields, cause := range map[string]string{
		`"nodes": [`:                     "invalid character",
		`"nodes": [{"version": "4.22"}]`: "not a semantic version",
		`"nodes": [{"version": "4.22.0", "metadata": {"url": ":"}}]`:                              "not a URL",
		`"nodes": [{"version": "4.22.0", "payload": "a"}, {"version": "4.22.0", "payload": "b"}]`: "two payloads",
		nodes + `, "edges": [[0]]`:                                     "not a pair",
		nodes + `, "edges": [[0,1,2]]`:                                 "not a pair",
		nodes + `, "edges": [[0,3]]`:                                   "not between",
		nodes + `, "edges": [[-1,0]]`:                                  "not between",
		nodes + `, "edges": [[null,1]]`:                                "not between",
		nodes + `, "conditionalEdges": [` + conditional("5.0.0") + `]`: "has no node",
		nodes + `, "conditionalEdges": [` + conditional("4.22.2", risk(strings.Repeat("A", 512<<10), `{"type": "Always"}`)) + `]`: "more than 512 KiB",
	} {
		g.Expect(parse(fields)).Error().To(And(HaveField("Reason", cincinnati.ResponseInvalid), MatchError(ContainSubstring(cause))))
	}
	g.Expect(parse(`"nodes": []`)).Error().To(HaveField("Reason", cincinnati.VersionNotFound))
}
