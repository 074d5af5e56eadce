// Package manifest reads objects from YAML and JSON files, as people save them.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Reader reads files, and the manifests under folders.
type Reader struct {
	// FS is nil for the operating system's files.
	FS fs.FS
	// Kustomize builds a folder that has a kustomization. Nil: such a folder is refused.
	Kustomize func(folder string) ([]byte, error)
}

// Read returns the objects in the order of the paths, and within a folder in that of the files' names.
func (r Reader) Read(paths ...string) (objects []*unstructured.Unstructured, _ error) {
	if r.FS == nil {
		r.FS = system{}
	}
	for _, given := range paths {
		files, kustomizations, err := r.find(given)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			found, err := r.read(file, slices.Contains(kustomizations, file))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			objects = append(objects, found...)
		}
	}
	return objects, nil
}

// system opens any path, which [os.DirFS] does not.
type system struct{}

func (system) Open(name string) (fs.File, error) { return os.Open(filepath.FromSlash(name)) }

// find lists a folder that has a kustomization in place of its files, which may be patches.
func (r Reader) find(root string) (files, kustomizations []string, _ error) {
	err := fs.WalkDir(r.FS, root, func(file string, entry fs.DirEntry, err error) error {
		switch name := strings.ToLower(path.Base(file)); {
		case err != nil:
			return err
		case file != root && strings.HasPrefix(name, "."): // a mounted ConfigMap has each file in ..data too
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir() && r.hasKustomization(file):
			files, kustomizations = append(files, file), append(kustomizations, file)
			return fs.SkipDir
		case entry.IsDir():
		case file == root, slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) && !strings.HasPrefix(name, "kustomiz"):
			files = append(files, file)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no .yaml, .yml or .json file", root)
	}
	return files, kustomizations, err
}

func (r Reader) hasKustomization(folder string) bool {
	return slices.ContainsFunc([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, func(name string) bool {
		_, err := fs.Stat(r.FS, path.Join(folder, name))
		return err == nil
	})
}

func (r Reader) read(file string, kustomization bool) (_ []*unstructured.Unstructured, err error) {
	var content []byte
	switch {
	case !kustomization:
		content, err = fs.ReadFile(r.FS, file)
	case r.Kustomize == nil:
		err = errors.New("it has a kustomization: load the output of kustomize build, or name the files")
	default:
		content, err = r.Kustomize(file)
	}
	if err != nil {
		return nil, err
	}
	return decode(content)
}

func decode(content []byte) (objects []*unstructured.Unstructured, _ error) {
	decoder := yaml.NewYAMLOrJSONDecoder(transform.NewReader(bytes.NewReader(content), unicode.BOMOverride(transform.Nop)), 4096)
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
		ForgetOrigin(object)
	}
	return objects, nil
}

// ForgetOrigin removes what another cluster assigned to an object that was saved from it.
func ForgetOrigin(object *unstructured.Unstructured) {
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
}
