package apply

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"example.com/internal/kube"
	"example.com/internal/owners"
)

// InheritedAnnotation is on a workload that runs the pod template of an earlier operator: see [InheritTemplate].
const InheritedAnnotation = markPrefix + "inherited-template"

// InheritTemplate marks a workload so that an apply restarts none of its pods. All else is applied, but the
// live pod template stays, as an earlier operator left it under the same field manager. The mark is void
// if the workload does not exist, or if its template is edited after this call.
func InheritTemplate(workload *unstructured.Unstructured) {
	workload.SetAnnotations(labels.Merge(workload.GetAnnotations(), labels.Set{InheritedAnnotation: templateSum(workload)}))
}

func templateSum(workload *unstructured.Unstructured) string {
	encoded, _ := json.Marshal(fieldsOf(workload, "spec")["template"]) // the apply reports what does not encode
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

func templatePath() fieldpath.Path { return fieldpath.MakePathOrDie("spec", "template") }

// inherit puts our part of the live pod template in the body. An apply without it would delete it,
// and one with the whole would claim what others have added.
func (a *Applier) inherit(ctx context.Context, i *item) error {
	if !i.has(InheritedAnnotation) {
		return nil
	}
	live := i.empty()
	err := i.cluster.Live.Get(ctx, i.key(), live)
	if i.inherits = err == nil && i.annotations[InheritedAnnotation] == templateSum(i.given); !i.inherits {
		unstructured.RemoveNestedField(i.body.Object, "metadata", "annotations", InheritedAnnotation)
		return kube.IgnoreMissing(err)
	}
	spec := maps.Clone(fieldsOf(i.body, "spec"))
	delete(spec, "template")
	i.body.Object["spec"] = spec

	all, err := a.reclaimed(ctx, i, live)
	if all == nil {
		all = owners.Of(live)
	}
	if own, others := all.Split(a.options.FieldManager); own != nil && owners.Touches(own.Fields, templatePath()) {
		ours, theirs := own.Fields, others.Fields()
		for _, step := range templatePath() {
			ours, theirs = ours.WithPrefix(step), theirs.WithPrefix(step)
		}
		spec["template"] = ownedPart(fieldsOf(live, "spec")["template"], ours, theirs)
	}
	return err
}

// ownedPart returns as much of a JSON value as is ours. Both sets are of the fields below it.
func ownedPart(value any, ours, theirs *fieldpath.Set) any {
	if ours.Empty() && theirs.Empty() {
		return value
	}
	var steps []fieldpath.PathElement
	collect := func(step fieldpath.PathElement) { steps = append(steps, step) }
	ours.Members.Iterate(collect)
	ours.Children.Iterate(collect)
	below := func(value any, step fieldpath.PathElement) any {
		return ownedPart(value, ours.WithPrefix(step), theirs.WithPrefix(step))
	}
	switch value := value.(type) {
	case map[string]any:
		part := map[string]any{}
		for _, step := range steps {
			if name := step.FieldName; name != nil && value[*name] != nil {
				part[*name] = below(value[*name], step)
			}
		}
		return part
	case []any:
		part := []any{}
		for _, element := range value {
			if n := slices.IndexFunc(steps, func(step fieldpath.PathElement) bool { return picks(step, element) }); n >= 0 {
				part = append(part, below(element, steps[n]))
			}
		}
		return part
	}
	return value
}
