package cincinnati

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/blang/semver/v4"
)

// What is offered must fit ClusterVersion's status, or no status could be written at all.
const (
	maxConditional = 500
	maxRisks       = 200
	maxOfferedSize = 512 << 10
)

// The types of [Rule].
const (
	Always = "Always"
	PromQL = "PromQL"
)

// Offers are the ways forward from one release, newest first.
type Offers struct {
	Current     Release
	Updates     []Release
	Conditional []Conditional
}

// Conditional is an update that some clusters should not take.
type Conditional struct {
	Release
	Risks []Risk
}

// Risk is a known fault of an update, with rules that tell whether a cluster is exposed.
type Risk struct {
	URL, Name, Message string
	MatchingRules      []Rule
}

// Rule is of type [Always] or [PromQL].
type Rule struct {
	Type   string
	PromQL *struct{ PromQL string }
}

type graph struct {
	Nodes []struct {
		Version, Payload string
		Metadata         Metadata
	}
	Edges            [][]*int
	ConditionalEdges []struct {
		Edges []struct{ From, To string }
		Risks []Risk
	}
}

// Parse finds the successors of current in a graph. Its error is an [*Error].
func Parse(body []byte, current semver.Version) (Offers, error) {
	g, releases, err := read(body, current.String())
	if err != nil {
		return Offers{}, err
	}
	offers, err := g.offers(releases, current.String())
	if err != nil {
		return Offers{}, &Error{Reason: ResponseInvalid, Err: err}
	}
	return offers, nil
}

// read checks a graph, which must have the versions. Its error is an [*Error].
func read(body []byte, versions ...string) (g graph, releases map[string]Release, err error) {
	if err = json.Unmarshal(body, &g); err == nil {
		releases, err = g.releases()
	}
	if err == nil {
		err = g.checkEdges()
	}
	if err != nil {
		return g, nil, &Error{Reason: ResponseInvalid, Err: err}
	}
	for _, version := range versions {
		if _, found := releases[version]; !found {
			return g, nil, &Error{Reason: VersionNotFound, Err: fmt.Errorf("version %s is not in the channel", version)}
		}
	}
	return g, releases, nil
}

func (g *graph) releases() (map[string]Release, error) {
	releases := make(map[string]Release, len(g.Nodes))
	for n, node := range g.Nodes {
		version, err := semver.Parse(node.Version)
		if err != nil {
			return nil, fmt.Errorf("nodes[%d].version %.100q is not a semantic version", n, node.Version)
		}
		if _, err := url.Parse(node.Metadata.URL()); err != nil {
			return nil, fmt.Errorf("nodes[%d].metadata.url %.100q is not a URL", n, node.Metadata.URL())
		}
		if earlier, found := releases[node.Version]; found && earlier.Image != node.Payload {
			return nil, fmt.Errorf("nodes[%d]: version %.100q has two payloads", n, node.Version)
		}
		releases[node.Version] = Release{Version: version, Image: node.Payload, URL: node.Metadata.URL(), Channels: node.Metadata.Channels()}
	}
	return releases, nil
}

func (g *graph) checkEdges() error {
	for n, edge := range g.Edges {
		if len(edge) != 2 {
			return fmt.Errorf("edges[%d] is not a pair", n)
		}
		if slices.ContainsFunc(edge, func(index *int) bool { return index == nil || *index < 0 || *index >= len(g.Nodes) }) {
			return fmt.Errorf("edges[%d] is not between two of the %d nodes", n, len(g.Nodes))
		}
	}
	return nil
}

func (g *graph) offers(releases map[string]Release, current string) (Offers, error) {
	plain := map[string]Release{}
	for _, edge := range g.Edges {
		if target := g.Nodes[*edge[1]].Version; g.Nodes[*edge[0]].Version == current {
			plain[target] = releases[target]
		}
	}
	conditional, listed := map[string]Conditional{}, map[string]bool{}
	for n, group := range g.ConditionalEdges {
		risks := usable(group.Risks)
		for _, edge := range group.Edges {
			if edge.From != current {
				continue
			}
			target, found := releases[edge.To]
			if !found {
				return Offers{}, fmt.Errorf("conditionalEdges[%d] leads to %.100q, which has no node", n, edge.To)
			}
			delete(plain, edge.To)
			delete(conditional, edge.To)
			if !listed[edge.To] && len(risks) > 0 {
				conditional[edge.To] = Conditional{Release: target, Risks: risks}
			}
			listed[edge.To] = true
		}
	}
	offers := Offers{
		Current:     releases[current],
		Updates:     slices.SortedFunc(maps.Values(plain), NewestFirst),
		Conditional: slices.SortedFunc(maps.Values(conditional), func(a, b Conditional) int { return NewestFirst(a.Release, b.Release) }),
	}
	return offers, offers.checkSize()
}

// NewestFirst orders releases by version.
func NewestFirst(a, b Release) int {
	if order := b.Version.Compare(a.Version); order != 0 {
		return order
	}
	return slices.Compare(b.Version.Build, a.Version.Build)
}

// usable prunes unknown rules. It returns nil if a risk is left that could not be judged, or shown.
func usable(risks []Risk) []Risk {
	names := map[string]bool{}
	for n, risk := range risks {
		risks[n].MatchingRules = slices.DeleteFunc(risk.MatchingRules, func(rule Rule) bool {
			always, query := rule.Type == Always && rule.PromQL == nil, rule.Type == PromQL && rule.PromQL != nil && rule.PromQL.PromQL != ""
			return !always && !query
		})
		_, err := url.ParseRequestURI(risk.URL)
		if err != nil || risk.Name == "" || risk.Message == "" || len(risks[n].MatchingRules) == 0 || names[risk.Name] || n >= maxRisks {
			return nil
		}
		names[risk.Name] = true
	}
	return risks
}

func (o Offers) checkSize() error {
	if len(o.Conditional) > maxConditional {
		return fmt.Errorf("it offers more than %d conditional updates", maxConditional)
	}
	// Many targets can share one large risk, so each is counted before the next is encoded.
	remaining := quota(maxOfferedSize)
	encoder := json.NewEncoder(&remaining)
	err := encoder.Encode(Offers{Current: o.Current, Updates: o.Updates})
	for n := 0; n < len(o.Conditional) && err == nil; n++ {
		err = encoder.Encode(o.Conditional[n])
	}
	return err
}

type quota int

func (q *quota) Write(encoded []byte) (int, error) {
	if *q -= quota(len(encoded)); *q < 0 {
		return 0, errors.New("the updates that it offers take more than 512 KiB")
	}
	return len(encoded), nil
}
