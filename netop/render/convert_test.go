package render_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/applyconfigurations"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/randfill"

	"example.com/netop/render"
)

func expectApimachinerysContent(t *testing.T, object any) {
	t.Helper()
	g := NewWithT(t)
	want, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	g.Expect(err).NotTo(HaveOccurred())
	var builder render.Builder
	builder.Add(object)
	got, err := builder.Objects()
	g.Expect(err).NotTo(HaveOccurred())
	if !reflect.DeepEqual(got[0].Object, want) {
		t.Fatalf("a %T is converted otherwise than by apimachinery:\n%s", object, cmp.Diff(want, got[0].Object))
	}
}

func TestEveryKindOfApplyConfigurationIsConvertedAsByApimachinery(t *testing.T) {
	kinds := slices.SortedFunc(maps.Keys(scheme.Scheme.AllKnownTypes()), func(a, b schema.GroupVersionKind) int {
		return strings.Compare(a.String(), b.String())
	})
	filler := randfill.NewWithSeed(1).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewMilliQuantity(c.Int63n(1e6), resource.DecimalSI)
		},
		func(f *metav1.FieldsV1, _ randfill.Continue) { _ = f.UnmarshalJSON([]byte(`{"f:spec":{}}`)) },
		func(r *runtime.RawExtension, _ randfill.Continue) { r.Raw = []byte(`{"list":[1,1.5,null]}`) },
	)
	tried := 0
	for _, kind := range kinds {
		if _, isObject := applyconfigurations.ForKind(kind).(runtime.ApplyConfiguration); !isObject {
			continue
		}
		tried++
		for _, shape := range []struct {
			unset    float64
			elements int
		}{{0, 1}, {0, 0}, {0.3, 2}, {0.7, 3}} {
			object := applyconfigurations.ForKind(kind)
			filler.NilChance(shape.unset).NumElements(shape.elements, shape.elements).Fill(object)
			for method, argument := range map[string]string{"WithAPIVersion": "v1", "WithKind": kind.Kind, "WithName": "filled"} {
				reflect.ValueOf(object).MethodByName(method).Call([]reflect.Value{reflect.ValueOf(argument)})
			}
			expectApimachinerysContent(t, object)
		}
	}
	NewWithT(t).Expect(tried).To(BeNumerically(">", 100))
}

func TestEmptyValuesAreConvertedAsByApimachinery(t *testing.T) {
	expectApimachinerysContent(t, core.Secret("empty", "").WithData(map[string][]byte{"nil": nil, "empty": {}}).WithImmutable(false).
		WithCreationTimestamp(metav1.Time{}).WithOwnerReferences(meta.OwnerReference()))
}

func TestAnEmbeddersOwnTypeIsConvertedAsByApimachinery(t *testing.T) {
	expectApimachinerysContent(t, &struct {
		*core.ConfigMapApplyConfiguration // inlined without a tag

		Untagged float64
		Anything any    `json:"anything"`
		Skipped  string `json:"-"`
	}{core.ConfigMap("own", "acme"), 0.5, []uint16{1}, "skipped"})
}
