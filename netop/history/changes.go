package history

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
)

// Change is one field that differs between two specs. A list counts as one field, as it does in a merge patch.
type Change struct {
	// Path leads to the field from the spec, such as [defaultNetwork ovnKubernetesConfig mtu].
	Path []string
	// Before and After are JSON, or empty where the field is absent.
	Before, After string
}

// Changes compares two specs, in the order of the fields' names.
func Changes(before, after *operv1.NetworkSpec) []Change {
	return compare(nil, asJSON(before), asJSON(after))
}

func asJSON(spec *operv1.NetworkSpec) (value any) {
	text, _ := json.Marshal(spec) // API types always marshal
	_ = json.Unmarshal(text, &value)
	return value
}

func compare(path []string, before, after any) (changes []Change) {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	old, wasObject := before.(map[string]any)
	now, isObject := after.(map[string]any)
	if !wasObject || !isObject {
		return []Change{{Path: path, Before: show(before), After: show(after)}}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		changes = append(changes, compare(slices.Concat(path, []string{name}), old[name], now[name])...)
	}
	return changes
}

func show(value any) string {
	if value == nil {
		return ""
	}
	text, _ := json.Marshal(value) // it was decoded from JSON
	return string(text)
}
