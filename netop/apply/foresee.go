package apply

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"example.com/netop/internal/names"
	"example.com/netop/internal/owners"
)

// foresee returns what [Applier.send] would make of live. That can take two
// requests, and one dry run does not see another's result. So the fields that
// go are taken out here, and the server adds its defaults to what is left.
func (a *Applier) foresee(ctx context.Context, i *item, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	before, err := a.reclaimed(ctx, i, live)
	if err != nil {
		return nil, err
	}
	if before == nil {
		before = owners.Of(live)
	}
	applied := i.empty()
	err = a.patch(ctx, i, applied, client.DryRunAll)
	recreates := apierrors.IsInvalid(err) && i.wantsRecreate()
	if recreates {
		rolling, spec := *i, maps.Clone(fieldsOf(i.body, "spec"))
		delete(spec, "strategy")
		rolling.body = &unstructured.Unstructured{Object: maps.Clone(i.body.Object)}
		rolling.body.Object["spec"] = spec
		if err = a.patch(ctx, &rolling, applied, client.DryRunAll); err == nil {
			fieldsOf(applied, "spec")["strategy"] = map[string]any{"type": "Recreate"}
		}
	}
	if err != nil {
		return nil, err
	}

	sent, others := owners.Of(applied).Split(a.options.FieldManager)
	if sent == nil {
		return applied, nil
	}
	var ours, kept owners.List
	for _, owner := range before {
		if a.isOurs(owner) {
			ours = append(ours, owner)
		} else {
			kept = append(kept, owner)
		}
	}
	staying, removed := append(kept, sent).Fields(), recreates
	going := ours.Fields()
	if names.IsWorkload(i.kind) {
		i.inspected = true
		i.Additions = additions(sent, others, going.Difference(staying))
	}
	for path := range going.All() {
		if owners.Touches(staying, path) || recreates && owners.Below(path, "spec", "strategy") {
			continue
		}
		// As in an apply, a structure goes with the last field that anyone owns in it.
		for len(path) > 1 && !owners.Below(path, "metadata") && !owners.Touches(staying, path[:len(path)-1]) {
			path = path[:len(path)-1]
		}
		if len(path) > 2 || !owners.Below(path, "metadata") { // whoever writes the status may have annotations too
			_, found := without(applied.Object, path)
			removed = removed || found
		}
	}
	if !removed {
		return applied, nil
	}
	applied.SetResourceVersion(live.GetResourceVersion())
	applied.SetManagedFields(live.GetManagedFields())
	return applied, i.cluster.Client.Patch(ctx, applied, client.MergeFrom(live), client.DryRunAll, client.FieldOwner(a.options.FieldManager))
}

// without removes path from a JSON value: a map in place, and a list in the result.
func without(from any, path fieldpath.Path) (result any, found bool) {
	step, rest := path[0], path[1:]
	switch from := from.(type) {
	case map[string]any:
		if step.FieldName == nil || from[*step.FieldName] == nil {
			return from, false
		}
		if len(rest) == 0 {
			delete(from, *step.FieldName)
			return from, true
		}
		from[*step.FieldName], found = without(from[*step.FieldName], rest)
	case []any:
		n := slices.IndexFunc(from, func(element any) bool { return picks(step, element) })
		if n < 0 {
			return from, false
		}
		if len(rest) == 0 {
			return slices.Delete(from, n, n+1), true
		}
		from[n], found = without(from[n], rest)
	}
	return from, found
}

func picks(step fieldpath.PathElement, element any) bool {
	if step.Value != nil {
		return value.Equals(*step.Value, value.NewValueInterface(element))
	}
	fields, _ := element.(map[string]any)
	return step.Key != nil && !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		return !value.Equals(key.Value, value.NewValueInterface(fields[key.Name]))
	})
}
