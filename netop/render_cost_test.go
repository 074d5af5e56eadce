package netop_test

import (
	"reflect"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/netop"
	"example.com/netop/internal/testing/rendertest"
)

func TestRenderStaysWithinItsAllocations(t *testing.T) {
	// A render takes about 16,000. The rest is room for the race detector, under which pools drop what they hold.
	const ceiling = 18_500
	g, in := NewWithT(t), rendertest.Input()
	var err error
	allocations := testing.AllocsPerRun(10, func() { _, err = netop.Render(in) })
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(allocations).To(BeNumerically("<=", ceiling))
}

func TestEditsToARenderReachNoOther(t *testing.T) {
	g := NewWithT(t)
	for _, variant := range rendertest.Variants() {
		first, err := netop.Render(variant.Input)
		g.Expect(err).NotTo(HaveOccurred())
		var kept, again []map[string]any
		for _, object := range first.Objects {
			kept = append(kept, object.DeepCopy().Object)
			eraseJSON(object.Object)
		}
		second, err := netop.Render(variant.Input)
		g.Expect(err).NotTo(HaveOccurred())
		for _, object := range second.Objects {
			again = append(again, object.Object)
		}
		g.Expect(reflect.DeepEqual(again, kept)).To(BeTrue(), variant.Name)
	}
}

// eraseJSON empties every map and list in a JSON value.
func eraseJSON(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			eraseJSON(field)
		}
		clear(value)
	case []any:
		for _, item := range value {
			eraseJSON(item)
		}
		clear(value)
	}
}
