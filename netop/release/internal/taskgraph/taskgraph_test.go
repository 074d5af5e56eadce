package taskgraph_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/netop/release/internal/payload"
	"example.com/netop/release/internal/taskgraph"
)

// manifests are Jobs if their file's name says so.
func manifests(files string) (built []payload.Manifest) {
	for file := range strings.FieldsSeq(files) {
		m := payload.Manifest{File: "0000_" + file}
		if strings.HasSuffix(file, "job") {
			m.ID = payload.ID{Group: "batch", Kind: "Job"}
		}
		built = append(built, m)
	}
	return built
}

func TestPlan(t *testing.T) {
	for _, c := range []struct{ files, updating, initializing string }{
		{"", "[]", "[]"},
		{"10_a_1 10_a_2 10_a-b_1 20_a_1", "[[[0 1] [2]] [[3]]]", "[[[0 1] [2] [3]]]"},
		{"10_a_1 010_b_1", "[[[0] [1]]]", "[[[0] [1]]]"},
		{"10_a_1 x y 10_b_1", "[[[0]] [[1 2]] [[3]]]", "[[[0] [1 2] [3]]]"},
		{"10_a_1 10_b_1 10_b_job 10_b_job 10_b_2 10_c_1", "[[[0] [1]] [[2]] [[3]] [[4] [5]]]", "[[[0] [1]] [[2]] [[3]] [[4] [5]]]"},
		{"90_a_1 10_a_1", "[[[0]] [[1]]]", "[[[0] [1]]]"},
	} {
		g := NewWithT(t)
		g.Expect(fmt.Sprint(taskgraph.Plan(manifests(c.files), taskgraph.Updating, 0))).To(Equal("{"+c.updating+" 16}"), c.files)
		g.Expect(fmt.Sprint(taskgraph.Plan(manifests(c.files), taskgraph.Initializing, 0))).To(Equal("{"+c.initializing+" -1}"), c.files)
	}
}

func TestReconcilingStartsElsewhereEachTime(t *testing.T) {
	g := NewWithT(t)
	var files string
	for level := range 16 {
		files += fmt.Sprintf("%d_a_1 %[1]d_a_2 ", level)
	}
	plan := func(mode taskgraph.Mode, attempt uint64) []taskgraph.Node {
		stages := taskgraph.Plan(manifests(files+"99_a_job"), mode, attempt).Stages
		g.Expect(stages).To(HaveExactElements(HaveLen(16), Equal([]taskgraph.Node{{32}})))
		return stages[0]
	}
	first := plan(taskgraph.Reconciling, 0)
	for attempt := range uint64(8) {
		g.Expect(plan(taskgraph.Reconciling, attempt)).To(Equal(slices.Concat(first[2*attempt:], first[:2*attempt])))
	}
	g.Expect(plan(taskgraph.Reconciling, 8)).To(And(ConsistOf(plan(taskgraph.Initializing, 0)), Not(Equal(first))))
}

func TestAFailureBlocksOnlyLaterStages(t *testing.T) {
	var mu sync.Mutex
	var ran []int
	graph := taskgraph.Graph{Workers: 1, Stages: [][]taskgraph.Node{{{0}}, {{1}, {2}}, {{3}}}}
	graph.Run(context.Background(), func(node taskgraph.Node) bool {
		mu.Lock()
		defer mu.Unlock()
		ran = append(ran, node...)
		return node[0] != 1
	})
	NewWithT(t).Expect(ran).To(Equal([]int{0, 1, 2}))
}
