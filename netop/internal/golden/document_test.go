package golden_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/pmezard/go-difflib/difflib"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/netop/render"
)

// document is a whole render in YAML: a summary, which has the order, and then each object.
type document []section

type section struct{ title, text string }

func documentOf(t *testing.T, out render.Output) document {
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&out.Spec)
	check(t, err)
	order := titles(out.Objects)
	d := document{{"Summary", toYAML(t, struct {
		Spec                    any
		Steps, Awaited, Objects []string
	}{spec, out.Steps, titles(out.Awaited), order})}}
	for i, object := range out.Objects {
		if slices.Contains(order[:i], order[i]) {
			t.Fatalf("%s is rendered twice", order[i])
		}
		if object.GetKind() == "CustomResourceDefinition" {
			object = withSchemaDigests(t, object)
		}
		d = append(d, section{order[i], toYAML(t, object.Object)})
	}
	return d
}

func titles(objects []*unstructured.Unstructured) (all []string) {
	for _, object := range objects {
		all = append(all, object.GroupVersionKind().GroupKind().String()+" "+path.Join(object.GetNamespace(), object.GetName()))
	}
	return all
}

// withSchemaDigests leaves out most of a render's bytes. A reviewer sees a schema change in its generated file.
func withSchemaDigests(t *testing.T, definition *unstructured.Unstructured) *unstructured.Unstructured {
	definition = definition.DeepCopy()
	versions, _, err := unstructured.NestedFieldNoCopy(definition.Object, "spec", "versions")
	check(t, err)
	for _, version := range versions.([]any) {
		fields := version.(map[string]any)
		schema, err := json.Marshal(fields["schema"])
		check(t, err)
		fields["schema"] = fmt.Sprintf("sha256:%x", sha256.Sum256(schema))
	}
	return definition
}

// toYAML uses the one library that keeps a script with tabs as a block of lines.
func toYAML(t *testing.T, value any) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	check(t, encoder.Encode(value))
	check(t, encoder.Close())
	return text.String()
}

func (d document) String() string {
	var text strings.Builder
	for _, s := range d {
		fmt.Fprintf(&text, "--- # %s\n%s", s.title, s.text)
	}
	return text.String()
}

// changesFrom loses nothing: a removed object shows in the summary. Lines are counted
// within a section, so that a change to one object leaves the hunks of the others alone.
func (d document) changesFrom(t *testing.T, base document) string {
	before := map[string]string{}
	for _, s := range base {
		before[s.title] = s.text
	}
	var text strings.Builder
	for _, s := range d {
		if s.text != before[s.title] {
			fmt.Fprintf(&text, "\n=== %s\n%s", s.title, diff(t, before[s.title], s.text))
		}
	}
	return text.String()
}

func diff(t *testing.T, before, after string) string {
	text, err := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A: slices.Collect(strings.Lines(before)), B: slices.Collect(strings.Lines(after)), Context: 2,
	})
	check(t, err)
	return text
}
