// Package taskgraph orders a payload's manifests by the run levels in their file names, and runs them.
package taskgraph

import (
	"context"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"example.com/netop/release/internal/payload"
)

// Mode is the purpose of a pass.
type Mode string

// The modes of a pass.
const (
	Initializing Mode = "Initializing"
	Updating     Mode = "Updating"
	Reconciling  Mode = "Reconciling"
)

const (
	updatingWorkers, reconcilingWorkers = 16, 2
	// A shuffled order is started from this many places before the next is drawn.
	rotations = 8
)

var levelAndComponent = regexp.MustCompile(`^0000_(\d+)_([a-zA-Z0-9]+(?:-[a-zA-Z0-9]+)*?)_`)

// Node is a series of manifests, by their index, that are applied one after another.
type Node []int

// Graph is a series of stages. A stage's nodes run side by side, once all earlier ones have succeeded.
type Graph struct {
	Stages [][]Node
	// Workers is negative for no limit.
	Workers int
}

// Plan orders manifests for a mode. attempt counts the passes.
func Plan(manifests []payload.Manifest, mode Mode, attempt uint64) Graph {
	graph := Graph{Workers: map[Mode]int{Initializing: -1, Updating: updatingWorkers, Reconciling: reconcilingWorkers}[mode]}
	var previous place
	for n, m := range manifests {
		current := placeOf(m)
		if n == 0 || current.barrier || previous.barrier || mode == Updating && current.level != previous.level {
			graph.Stages = append(graph.Stages, nil)
		}
		stage := &graph.Stages[len(graph.Stages)-1]
		if len(*stage) == 0 || current != previous {
			*stage = append(*stage, nil)
		}
		node := &(*stage)[len(*stage)-1]
		*node, previous = append(*node, n), current
	}
	if mode == Reconciling { // so that a pass that runs out of time does not always miss the same nodes
		random := rand.New(rand.NewPCG(attempt/rotations, 0)) //nolint:gosec // an order, not a secret
		for n, stage := range graph.Stages {
			random.Shuffle(len(stage), func(a, b int) { stage[a], stage[b] = stage[b], stage[a] })
			start := len(stage) * int(attempt%rotations) / rotations
			graph.Stages[n] = slices.Concat(stage[start:], stage[:start])
		}
	}
	return graph
}

type place struct {
	level     int // negative if the file name has none
	component string
	barrier   bool
}

func placeOf(m payload.Manifest) place {
	found := place{level: -1, barrier: m.Group == "batch" && m.Kind == "Job"}
	if match := levelAndComponent.FindStringSubmatch(m.File); match != nil {
		found.level, _ = strconv.Atoi(match[1]) // too many digits give the highest level
		found.component = match[2]
	}
	return found
}

// Run calls run, which reports success, for each node that is not blocked by a failed one.
func (g Graph) Run(ctx context.Context, run func(Node) bool) {
	for _, stage := range g.Stages {
		var workers errgroup.Group
		var failed atomic.Bool
		workers.SetLimit(g.Workers)
		for _, node := range stage {
			workers.Go(func() error {
				if ctx.Err() != nil || !run(node) {
					failed.Store(true)
				}
				return nil
			})
		}
		_ = workers.Wait() // no worker returns an error
		if failed.Load() {
			return
		}
	}
}
