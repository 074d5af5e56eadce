package render

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// nextDocument returns a document as JSON, or io.EOF after the last.
type nextDocument func() ([]byte, error)

// yamlDocuments refuses a repeated key: where a --- is missing, it would hide a whole object.
func yamlDocuments(text io.Reader) nextDocument {
	reader := utilyaml.NewYAMLReader(bufio.NewReader(text))
	return func() ([]byte, error) {
		document, err := reader.Read()
		if err != nil {
			return nil, err
		}
		return yaml.YAMLToJSONStrict(document)
	}
}

func jsonDocuments(text io.Reader) nextDocument {
	decoder := json.NewDecoder(text)
	return func() ([]byte, error) {
		var document json.RawMessage
		err := decoder.Decode(&document)
		return document, err
	}
}

func addDocuments(out *Builder, next nextDocument) error {
	for number := 1; ; number++ {
		document, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		var fields map[string]any
		if err == nil && utiljson.Unmarshal(document, &fields) != nil {
			err = errors.New("it is text or a list, where an object is expected")
		}
		if err == nil && fields != nil { // nil: blank, or only comments
			err = addSaved(out, &unstructured.Unstructured{Object: fields})
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", number, err)
		}
	}
}

// addSaved adds an object, or the items of a List, without what a cluster wrote into it.
func addSaved(out *Builder, object *unstructured.Unstructured) error {
	if object.GetKind() == "List" {
		return object.EachListItem(func(item runtime.Object) error {
			saved, _ := item.(*unstructured.Unstructured) // the only type that it passes
			return addSaved(out, saved)
		})
	}
	if !identified(object) {
		return errors.New("an object needs apiVersion, kind and metadata.name, each as text")
	}
	delete(object.Object, "status")
	for _, field := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	if annotations := object.GetAnnotations(); annotations != nil && len(annotations) == 0 {
		object.SetAnnotations(nil)
	}
	out.Add(object)
	return nil
}
