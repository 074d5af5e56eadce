// Package manifest reads objects from YAML and JSON files, as people save them.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
		files, kustomizations, err := r.find(given, extension)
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

// Find returns the sorted paths of the files whose format, such as ".yml", is one of a manifest. There must be one.
func Find(files fs.FS, formatOf func(file string) string) ([]string, error) {
	paths, kustomizations, err := Reader{FS: files}.find(".", formatOf)
	if len(kustomizations) > 0 {
		return nil, fmt.Errorf("%s: %w", kustomizations[0], errKustomization)
	}
	slices.Sort(paths)
	return paths, err
}

var errKustomization = errors.New("it has a kustomization: load the output of kustomize build, or name the files")

func extension(file string) string { return strings.ToLower(path.Ext(file)) }

// system opens any path, which [os.DirFS] does not.
type system struct{}

func (system) Open(name string) (fs.File, error) { return os.Open(filepath.FromSlash(name)) }

// find lists a folder that has a kustomization in place of its files, which may be patches.
func (r Reader) find(root string, formatOf func(file string) string) (files, kustomizations []string, _ error) {
	err := fs.WalkDir(r.FS, root, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case file != root && strings.HasPrefix(entry.Name(), "."): // a mounted ConfigMap has each file in ..data too
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir() && r.hasKustomization(file):
			files, kustomizations = append(files, file), append(kustomizations, file)
			return fs.SkipDir
		case entry.IsDir():
		case file == root, slices.Contains([]string{".yaml", ".yml", ".json"}, formatOf(file)):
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
		content, err = Text(r.FS, file)
	case r.Kustomize == nil:
		err = errKustomization
	default:
		content, err = r.Kustomize(file)
	}
	if err != nil {
		return nil, err
	}
	return Decode(bytes.NewReader(content), extension(file))
}
