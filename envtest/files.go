package envtest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// readFiles returns the objects in files, and in the manifests under folders.
func readFiles(paths []string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for _, path := range paths {
		files, err := manifestsAt(path)
		if err != nil {
			return nil, fmt.Errorf("%w: Files: %w", ErrInvalidOptions, err)
		}
		for _, file := range files {
			found, err := readFile(file)
			if err != nil {
				return nil, fmt.Errorf("%w: Files: %s: %w", ErrInvalidOptions, file, err)
			}
			objects = append(objects, found...)
		}
	}
	return objects, nil
}

func manifestsAt(path string) (files []string, _ error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err := fs.WalkDir(os.DirFS(path), ".", func(file string, entry fs.DirEntry, err error) error {
		name := strings.ToLower(filepath.Base(file))
		if err == nil && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) && !strings.HasPrefix(name, "kustomiz") {
			files = append(files, filepath.Join(path, file))
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no .yaml, .yml or .json file", path)
	}
	return files, err
}

func readFile(path string) (objects []*unstructured.Unstructured, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoder := yaml.NewYAMLOrJSONDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 4096)
	for number := 1; ; number++ {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
		if len(document.Raw) == 0 { // only comments
			continue
		}
		found, err := decodeDocument(document.Raw)
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
		objects = append(objects, found...)
	}
}

func decodeDocument(content []byte) (objects []*unstructured.Unstructured, _ error) {
	decoded, err := runtime.Decode(unstructured.UnstructuredJSONScheme, content)
	if runtime.IsMissingKind(err) {
		return nil, errors.New("it has no kind") // the library's message quotes the content, which may be secret
	} else if err != nil {
		return nil, err
	}
	switch decoded := decoded.(type) {
	case *unstructured.Unstructured:
		objects = append(objects, decoded)
	case *unstructured.UnstructuredList:
		for i := range decoded.Items {
			objects = append(objects, &decoded.Items[i])
		}
	}
	for _, object := range objects {
		if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
			return nil, errors.New("an object needs apiVersion, kind and metadata.name")
		}
		forgetOrigin(object)
	}
	return objects, nil
}

// forgetOrigin removes what another cluster assigned to an object that was saved from it.
func forgetOrigin(object *unstructured.Unstructured) {
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
}
