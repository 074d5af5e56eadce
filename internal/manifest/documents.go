package manifest

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// Text is a file's content as UTF-8, whatever byte order mark it has.
func Text(files fs.FS, file string) ([]byte, error) {
	saved, err := fs.ReadFile(files, file)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	return text, err
}

// Decode returns the objects of each document, and the items of each list, after [ForgetOrigin].
// Any format but ".json" is YAML. No error quotes a value, which may be secret.
func Decode(text io.Reader, format string) (objects []*unstructured.Unstructured, _ error) {
	next := documents(text, format)
	for number := 1; ; number++ {
		document, err := next()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		var fields map[string]any
		if err == nil && utiljson.Unmarshal(document, &fields) != nil {
			err = errors.New("it is text or a list, where an object is expected")
		}
		if err == nil && fields != nil { // nil: blank, or only comments
			err = collect(&objects, &unstructured.Unstructured{Object: fields})
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}

// documents gives each as JSON. It refuses a repeated key: where a --- is missing, that would hide a whole object.
func documents(text io.Reader, format string) (next func() ([]byte, error)) {
	if format == ".json" {
		decoder := json.NewDecoder(text)
		return func() (document []byte, err error) {
			err = decoder.Decode((*json.RawMessage)(&document))
			return document, err
		}
	}
	reader := utilyaml.NewYAMLReader(bufio.NewReader(text))
	return func() ([]byte, error) {
		document, err := reader.Read()
		if err != nil {
			return nil, err
		}
		return yaml.YAMLToJSONStrict(document)
	}
}

func collect(objects *[]*unstructured.Unstructured, object *unstructured.Unstructured) error {
	if itemKind, isList := strings.CutSuffix(object.GetKind(), "List"); isList && (itemKind == "" || object.IsList()) {
		return object.EachListItem(func(listed runtime.Object) error {
			item, _ := listed.(*unstructured.Unstructured) // the only type that it passes
			if item.GetKind() == "" && item.GetAPIVersion() == "" {
				item.SetGroupVersionKind(object.GroupVersionKind().GroupVersion().WithKind(itemKind))
			}
			return collect(objects, item)
		})
	}
	const needs = "an object needs apiVersion, kind and metadata.name, each as text"
	if object.GetKind() == "" {
		return errors.New("it has no kind: " + needs)
	} else if object.GetAPIVersion() == "" || object.GetName() == "" {
		return errors.New(needs)
	}
	ForgetOrigin(object)
	*objects = append(*objects, object)
	return nil
}

// ForgetOrigin removes the metadata that a cluster assigned to an object that was saved from it.
func ForgetOrigin(object *unstructured.Unstructured) {
	for _, field := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
}
