package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"
)

// decodeStrict decodes as the API server does when it validates fields: unknown and repeated ones are errors.
func decodeStrict(document []byte, into any) error {
	return decode(document, into, kjson.DisallowDuplicateFields, kjson.DisallowUnknownFields)
}

// decodeKnown passes over the fields that into lacks.
func decodeKnown(document []byte, into any) error {
	return decode(document, into, kjson.DisallowDuplicateFields)
}

func decode(document []byte, into any, checks ...kjson.StrictOption) error {
	errs, err := kjson.UnmarshalStrict(document, into, checks...)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The decoder's path includes the names of embedded Go types.
		field := strings.Replace(mismatch.Field, "OperatorSpec.", "", 1)
		return fmt.Errorf("%q: wrong type: got %s, want %s", field, mismatch.Value, describe(mismatch.Type))
	}
	return errors.Join(append(errs, err)...)
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string (put it in quotes)"
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Uint32:
		return "a whole number from 0 to 4294967295, without quotes"
	default:
		return "a whole number, without quotes"
	}
}

// found is a value of which the input may hold several equal copies, but not two different ones.
type found[T any] struct {
	value *T
	file  string
}

// set takes the value, which is at the path in an object described by what.
func (f *found[T]) set(value *T, o object, what, path string) error {
	if f.value == nil {
		f.value, f.file = value, o.source.name
	}
	if equality.Semantic.DeepEqual(f.value, value) {
		return nil
	}
	first, firstErr := runtime.DefaultUnstructuredConverter.ToUnstructured(f.value)
	second, secondErr := runtime.DefaultUnstructuredConverter.ToUnstructured(value)
	if err := errors.Join(firstErr, secondErr); err != nil {
		return err
	}
	return fmt.Errorf("%q: conflicts with the %s in %s: keep one of the two", firstDifference(path, first, second), what, f.file)
}

func firstDifference(path string, a, b any) string {
	first, _ := a.(map[string]any)
	second, _ := b.(map[string]any)
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(first)), slices.Sorted(maps.Keys(second))) {
		if !reflect.DeepEqual(first[key], second[key]) {
			return firstDifference(strings.TrimPrefix(path+"."+key, "."), first[key], second[key])
		}
	}
	return path
}
