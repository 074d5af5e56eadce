package envtest

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"example.com/internal/manifest"
)

// readFiles returns the objects at the paths of an option.
func readFiles(option string, paths []string) ([]*unstructured.Unstructured, error) {
	objects, err := manifest.Reader{Kustomize: kustomize}.Read(paths...)
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrInvalidOptions, option, err)
	}
	return objects, nil
}

// kustomizing guards kustomize's process-wide schema.
var kustomizing sync.Mutex

func kustomize(folder string) ([]byte, error) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as the kustomize command does: what others need comes first
	built, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), folder)
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}
