package envtest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/internal/manifests"
)

// readFiles returns the objects in files, and in the manifests under folders.
func readFiles(paths []string) (objects []*unstructured.Unstructured, _ error) {
	for _, path := range paths {
		folder, files := filepath.Dir(path), []string{filepath.Base(path)}
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			folder = path
			files, err = manifests.Find(os.DirFS(path), formatOf)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: Files: %s: %w", ErrInvalidOptions, path, err)
		}
		for _, file := range files {
			var found []*unstructured.Unstructured
			text, err := manifests.Text(os.DirFS(folder), file)
			if err == nil {
				found, err = manifests.Decode(bytes.NewReader(text), formatOf(file))
			}
			if err != nil {
				return nil, fmt.Errorf("%w: Files: %s: %w", ErrInvalidOptions, filepath.Join(folder, file), err)
			}
			objects = append(objects, found...)
		}
	}
	return objects, nil
}

// formatOf is empty for kustomize's own files, which hold no object.
func formatOf(file string) string {
	if name := strings.ToLower(filepath.Base(file)); !strings.HasPrefix(name, "kustomiz") {
		return filepath.Ext(name)
	}
	return ""
}
