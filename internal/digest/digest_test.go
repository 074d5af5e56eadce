package digest_test

import (
	"hash/maphash"
	"reflect"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"example.com/internal/digest"
)

func TestTellsValuesApart(t *testing.T) {
	type private struct{ hidden *int }
	values := []any{
		nil, "", "a", 0, int64(0), uint(1), 1.5, true, false, [1]int{1}, [1]int{2},
		[]string(nil), []string{}, []string{""}, []string{"ab", ""}, []string{"a", "b"}, []string{"b", "a"},
		map[string]string(nil), map[string]string{}, map[string]string{"a": "1", "b": "2"}, map[string]string{"a": "2", "b": "1"},
		private{}, private{new(0)}, private{new(1)}, time.Unix(1, 0), time.Unix(2, 0), time.Unix(2, 0).UTC(),
	}
	g, seed, seen := NewWithT(t), maphash.MakeSeed(), map[uint64]any{}
	for _, value := range values {
		sum, ok := digest.Of(seed, value)
		g.Expect(ok).To(BeTrue(), "%#v", value)
		g.Expect(seen).NotTo(HaveKey(sum), "%#v", value)
		seen[sum] = value
	}
}

func TestAgreesWithDeepEqual(t *testing.T) {
	type value struct {
		Flags  map[bool]*bool
		Nested []struct{ A, B []bool }
	}
	seed := maphash.MakeSeed()
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.Make[value]()
		first := rapid.IntRange(0, 1000).Draw(t, "first")
		a, b := values.Example(first), values.Example(first+rapid.IntRange(0, 1).Draw(t, "step"))
		sumA, _ := digest.Of(seed, a)
		sumB, _ := digest.Of(seed, b)
		sameSum := sumA == sumB
		NewWithT(t).Expect(sameSum).To(Equal(reflect.DeepEqual(a, b)))
	})
}

func TestRefusesWhatItCannotSee(t *testing.T) {
	type node struct{ left, right *node }
	cycle := &node{}
	cycle.left, cycle.right = cycle, cycle
	for name, value := range map[string]any{
		"function": struct{ f func() }{func() {}}, "channel": map[string]any{"a": make(chan int)}, "cycle": []*node{cycle},
	} {
		_, ok := digest.Of(maphash.MakeSeed(), value)
		NewWithT(t).Expect(ok).To(BeFalse(), name)
	}
}
