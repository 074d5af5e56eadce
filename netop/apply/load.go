package apply

import (
	"errors"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/internal/manifest"
)

// LoadFiles returns the objects in YAML or JSON files, and in the .yaml, .yml and .json files under
// folders. A file may hold several documents or a List, as `oc get -o yaml` prints it. A folder that has a
// kustomization is refused, since its files are not what it stands for. An error names the file and the document.
func LoadFiles(paths ...string) ([]*unstructured.Unstructured, error) {
	return manifest.Reader{}.Read(paths...)
}

// Load is [LoadFiles] for a file system, such as an embedded one. With no paths it reads all of it.
func Load(files fs.FS, paths ...string) ([]*unstructured.Unstructured, error) {
	if files == nil {
		return nil, errors.New("apply: Load needs a file system")
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	return manifest.Reader{FS: files}.Read(paths...)
}
