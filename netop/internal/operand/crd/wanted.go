package crd

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/netop/render"
)

// wanted adds definitions to a render. Each is stored with every field that any release has.
type wanted struct {
	out *render.Builder
	// last is the definition that the last add ended with, or nil.
	last *unstructured.Unstructured
	err  error
}

func (w *wanted) add(needed bool, names ...string) *wanted {
	w.last = nil
	for _, name := range names {
		if !needed || w.err != nil {
			break
		}
		if w.last, w.err = load(name); w.err == nil {
			w.out.Add(w.last)
		}
	}
	return w
}

// without takes fields out of the last definition, with the rules that mention them. In the path of their parent, a list stands for its items.
func (w *wanted) without(lacking bool, path string, fields ...string) *wanted {
	return w.edit(lacking, path, func(parent map[string]any) {
		for _, field := range fields {
			if !remove(parent, field) {
				w.err = fmt.Errorf("the definition of %s has no field %s.%s", w.last.GetName(), path, field)
			}
		}
	})
}

// requiring makes a field of the last definition required, where it has no alternative yet.
func (w *wanted) requiring(alone bool, path, field string) *wanted {
	return w.edit(alone, path, func(parent map[string]any) {
		required, _ := parent["required"].([]any)
		parent["required"] = append(required, field)
	})
}

func (w *wanted) edit(needed bool, path string, change func(schema map[string]any)) *wanted {
	if !needed || w.last == nil {
		return w
	}
	versions, _ := child(w.last.Object, "spec")["versions"].([]any)
	for _, version := range versions {
		version, _ := version.(map[string]any)
		parent := child(child(version, "schema"), "openAPIV3Schema")
		for name := range strings.SplitSeq(path, ".") {
			if parent = child(child(parent, "properties"), name); parent["type"] == "array" {
				parent = child(parent, "items")
			}
		}
		change(parent)
	}
	return w
}

func remove(parent map[string]any, field string) (found bool) {
	const validations = "x-kubernetes-validations"
	_, found = child(parent, "properties")[field]
	delete(child(parent, "properties"), field)
	if topology := child(child(parent, "properties"), "topology"); topology != nil { // it names the field that is set
		values, _ := topology["enum"].([]any)
		topology["enum"] = slices.DeleteFunc(values, func(value any) bool { return strings.EqualFold(fmt.Sprint(value), field) })
	}
	if rules, ok := parent[validations].([]any); ok {
		parent[validations] = slices.DeleteFunc(rules, func(rule any) bool {
			fields, _ := rule.(map[string]any)
			text, _ := fields["rule"].(string)
			return strings.Contains(text, "self."+field)
		})
	}
	return found
}

// child is nil if there is none.
func child(object map[string]any, name string) map[string]any {
	found, _ := object[name].(map[string]any)
	return found
}
