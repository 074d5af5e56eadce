package crd

import (
	"embed"
	"fmt"
	"io/fs"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

//go:embed schemas
var schemas embed.FS

// originals are the decoded files, by their paths. They never change: a render gets copies, which share only strings.
var originals = sync.OnceValues(func() (map[string]frozenObject, error) {
	paths, err := fs.Glob(schemas, fileOf("*"))
	if err != nil {
		return nil, err
	}
	all := map[string]frozenObject{}
	for _, path := range paths {
		var content map[string]any
		text, err := schemas.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &content)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all[path] = freezeObject(content)
	}
	return all, nil
})

func fileOf(name string) string { return "schemas/zz_generated." + name + ".json" }

// load returns a definition that the caller may edit.
func load(name string) (*unstructured.Unstructured, error) {
	all, err := originals()
	if err != nil {
		return nil, err
	}
	original, found := all[fileOf(name)]
	if !found {
		return nil, fmt.Errorf("there is no definition of %s", name)
	}
	return &unstructured.Unstructured{Object: original.thaw()}, nil
}

// frozenObject is a JSON object in a fraction of a map's memory, and is quicker to copy from.
type frozenObject []frozenField

type frozenField struct {
	name  string
	value any
}

func freezeObject(object map[string]any) frozenObject {
	frozen := make(frozenObject, 0, len(object))
	for name, value := range object {
		frozen = append(frozen, frozenField{name, freeze(value)})
	}
	return frozen
}

func (o frozenObject) thaw() map[string]any {
	object := make(map[string]any, len(o))
	for _, field := range o {
		object[field.name] = thaw(field.value)
	}
	return object
}

func freeze(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return freezeObject(value)
	case []any:
		return each(value, freeze)
	}
	return value
}

func thaw(value any) any {
	switch value := value.(type) {
	case frozenObject:
		return value.thaw()
	case []any:
		return each(value, thaw)
	}
	return value
}

func each(items []any, convert func(any) any) []any {
	converted := make([]any, len(items))
	for n, item := range items {
		converted[n] = convert(item)
	}
	return converted
}
