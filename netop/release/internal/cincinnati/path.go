package cincinnati

import (
	"cmp"
	"maps"
	"slices"
)

// Path returns the updates that lead from one version to another: those with the fewest risky
// steps, then the fewest steps, then by the newest releases. It is nil if there is no way.
func Path(body []byte, from, to string) ([]Conditional, error) {
	g, releases, err := read(body, from, to)
	if err != nil {
		return nil, err
	}
	steps := g.stepsByTarget(releases)

	// The search runs backwards, so that a tie is settled at the start of the way.
	type way struct {
		risky, length int
		first         Conditional
	}
	better := func(a, b way) int {
		return cmp.Or(a.risky-b.risky, a.length-b.length, NewestFirst(a.first.Release, b.first.Release))
	}
	open, settled := map[string]way{to: {}}, map[string]way{}
	for len(open) > 0 {
		target := slices.MinFunc(slices.Collect(maps.Keys(open)), func(a, b string) int { return better(open[a], open[b]) })
		rest := open[target]
		settled[target] = rest
		delete(open, target)
		for source, risks := range steps[target] {
			found := way{rest.risky + min(len(risks), 1), rest.length + 1, Conditional{Release: releases[target], Risks: risks}}
			known, seen := open[source]
			if _, done := settled[source]; !done && (!seen || better(found, known) < 0) {
				open[source] = found
			}
		}
	}
	if _, found := settled[from]; !found {
		return nil, nil
	}
	path := []Conditional{}
	for at := from; at != to; at = settled[at].first.Version.String() {
		path = append(path, settled[at].first)
	}
	return path, nil
}

// stepsByTarget has the risks of each update, by its target and then its source.
func (g *graph) stepsByTarget(releases map[string]Release) map[string]map[string][]Risk {
	steps := make(map[string]map[string][]Risk, len(releases))
	for version := range releases {
		steps[version] = map[string][]Risk{}
	}
	for _, edge := range g.Edges {
		steps[g.Nodes[*edge[1]].Version][g.Nodes[*edge[0]].Version] = nil
	}
	for _, group := range g.ConditionalEdges {
		for _, edge := range group.Edges {
			switch into := steps[edge.To]; {
			case into == nil || steps[edge.From] == nil:
			case len(group.Risks) == 0: // no cluster is offered such an update
				delete(into, edge.From)
			case into[edge.From] == nil:
				into[edge.From] = group.Risks
			default:
				into[edge.From] = slices.Concat(into[edge.From], group.Risks)
			}
		}
	}
	return steps
}
