package render

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// contentOf gives what apimachinery's converter gives for a pointer to a struct.
//
// That converter looks up every field of a struct and makes room for it, set or not. Few fields of an apply
// configuration are set, so client-go's take a shorter way. Other types may have any JSON tags, and do not.
func contentOf(object any) (map[string]any, error) {
	pointer := reflect.ValueOf(object)
	t := pointer.Type().Elem()
	if pointer.IsNil() || !strings.HasPrefix(t.PkgPath(), "k8s.io/client-go/applyconfigurations/") {
		return runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	}
	return fromStruct(pointer.Elem(), value.TypeReflectEntryOf(t))
}

// fromValue is given the layout of v's type, which has its JSON fields and methods.
func fromValue(v reflect.Value, layout *value.TypeReflectCacheEntry) (any, error) {
	if layout.CanConvertToUnstructured() {
		return layout.ToUnstructured(v)
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return v.String(), nil
	case kind == reflect.Bool:
		return v.Bool(), nil
	case v.CanInt():
		return v.Int(), nil
	case kind == reflect.Struct:
		return fromStruct(v, layout)
	case kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map:
		return nil, fmt.Errorf("a field of type %s cannot be converted", v.Type())
	case v.IsNil():
		return nil, nil
	case kind == reflect.Pointer:
		return fromValue(v.Elem(), elementLayout(v))
	case kind == reflect.Map:
		return fromMap(v)
	case v.Type().Elem().Kind() == reflect.Uint8:
		return base64.StdEncoding.EncodeToString(v.Bytes()), nil
	}
	return fromSlice(v)
}

func elementLayout(v reflect.Value) *value.TypeReflectCacheEntry {
	return value.TypeReflectEntryOf(v.Type().Elem())
}

func fromStruct(v reflect.Value, layout *value.TypeReflectCacheEntry) (_ map[string]any, err error) {
	fields := map[string]any{}
	for _, field := range layout.OrderedFields() {
		if content := field.GetFrom(v); !field.CanOmit(content) {
			if fields[field.JsonName], err = fromValue(content, field.TypeEntry); err != nil {
				return nil, err
			}
		}
	}
	return fields, nil
}

func fromMap(v reflect.Value) (_ map[string]any, err error) {
	entries, layout := make(map[string]any, v.Len()), elementLayout(v)
	for entry := v.MapRange(); entry.Next(); {
		if entries[entry.Key().String()], err = fromValue(entry.Value(), layout); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func fromSlice(v reflect.Value) (_ []any, err error) {
	items, layout := make([]any, v.Len()), elementLayout(v)
	for n := range items {
		if items[n], err = fromValue(v.Index(n), layout); err != nil {
			return nil, err
		}
	}
	return items, nil
}
