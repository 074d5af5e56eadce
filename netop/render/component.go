package render

import (
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Component is one operand: a network plugin, or anything that goes with one.
type Component struct {
	// Name appears in errors.
	Name string
	// Render adds the component's objects to out, or none if in does not call
	// for it. It must be pure, and must not modify in.
	Render func(in *Input, out *Builder) error
}

// Patch may change an object before it is written. It must be pure, and must not modify in.
// The pods that read a ConfigMap restart when its changes to that differ.
type Patch func(in *Input, object *unstructured.Unstructured) error

// Builder collects what components render. The zero value is ready to use.
type Builder struct {
	objects []*unstructured.Unstructured
	steps   []string
	awaited []string
	errs    []error
}

// Add adds objects. Each is a client-go apply configuration, an
// *unstructured.Unstructured, which the builder then owns, or a pointer to any
// struct with JSON tags, apiVersion and kind. Prefer the first two: a
// struct's zero values are applied too, and their fields claimed.
func (b *Builder) Add(objects ...any) {
	for _, object := range objects {
		converted, err := convert(object)
		if err != nil {
			b.errs = append(b.errs, err)
			continue
		}
		b.objects = append(b.objects, converted)
	}
}

func convert(object any) (*unstructured.Unstructured, error) {
	// The converter panics on some of the rest.
	if t := reflect.TypeOf(object); t == nil || t.Kind() != reflect.Pointer || t.Elem().Kind() != reflect.Struct {
		return nil, fmt.Errorf("a %T is not a pointer to an object", object)
	}
	converted, ok := object.(*unstructured.Unstructured)
	if !ok {
		content, err := contentOf(object)
		if err != nil {
			return nil, fmt.Errorf("%T: %w", object, err)
		}
		converted = &unstructured.Unstructured{Object: content}
	}
	if !identified(converted) {
		return nil, fmt.Errorf("a %T lacks apiVersion, kind or metadata.name", object)
	}
	return converted, nil
}

func identified(object *unstructured.Unstructured) bool {
	return object != nil && object.GetAPIVersion() != "" && object.GetKind() != "" && object.GetName() != ""
}

// Step says, in a sentence for the Progressing condition, which step of a
// change is running and what it waits for. While a component reports a step,
// the release's version is not reported as reached.
//
// awaited names the component's workloads that must be available everywhere
// before the next step. One whose pods stay down is reported as hung, where
// otherwise that would pass for a reboot.
func (b *Builder) Step(description string, awaited ...string) {
	b.steps, b.awaited = append(b.steps, description), append(b.awaited, awaited...)
}

// Objects returns what has been added, and an error for whatever could not be.
func (b *Builder) Objects() ([]*unstructured.Unstructured, error) {
	return b.objects, errors.Join(b.errs...)
}
