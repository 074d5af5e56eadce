package gather

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	clusterScoped = "cluster-scoped-resources"
	namespaced    = "namespaces"
)

type opener func() (io.ReadCloser, error)

// file holds one object, or a list of them.
type file struct {
	path      string
	namespace string
	// name is empty for a list.
	name string
	open opener
}

type files map[schema.GroupResource][]*file

// index has the files of each gathered tree, by the tree's path. A must-gather has one tree for each image that it ran.
type index map[string]files

// marker stands for the file "timestamp", which oc writes at the top of what it gathers.
var marker = schema.GroupResource{Resource: "timestamp"}

// add calls keep if the path is that of a manifest.
func (i index) add(name string, keep func() (opener, error)) (err error) {
	name = path.Clean(name)
	root, resource, found := locate(name)
	switch {
	case path.Base(name) == marker.Resource:
		root, resource, found = path.Dir(name), marker, &file{}
	case found == nil:
		return nil
	default:
		found.open, err = keep()
	}
	if i[root] == nil {
		i[root] = files{}
	}
	i[root][resource] = append(i[root][resource], found)
	return err
}

// locate reads the paths that oc writes, which are these below a root:
//
//	cluster-scoped-resources/GROUP/RESOURCE.yaml      namespaces/NS/GROUP/RESOURCE.yaml
//	cluster-scoped-resources/GROUP/RESOURCE/NAME.yaml namespaces/NS/GROUP/RESOURCE/NAME.yaml
//	namespaces/NS/NS.yaml                             namespaces/NS/pods/NAME/NAME.yaml
func locate(name string) (root string, resource schema.GroupResource, found *file) {
	extension := path.Ext(name)
	steps := strings.Split(strings.TrimSuffix(name, extension), "/")
	start := slices.IndexFunc(steps, func(step string) bool { return step == clusterScoped || step == namespaced })
	// macOS puts a hidden companion beside each file of an archive.
	if start < 0 || len(steps)-start < 3 || extension != ".yaml" && extension != ".json" || strings.HasPrefix(path.Base(name), ".") {
		return "", resource, nil
	}
	root, found = path.Join(".", path.Join(steps[:start]...)), &file{path: name}
	rest := steps[start+1:]
	if steps[start] == namespaced {
		found.namespace, rest = rest[0], rest[1:]
	}
	switch {
	case len(rest) == 1 && rest[0] == found.namespace:
		rest, found.namespace = []string{"core", "namespaces", rest[0]}, ""
	case len(rest) == 3 && rest[0] == "pods":
		rest = []string{"core", "pods", rest[2]}
	}
	if len(rest) < 2 || len(rest) > 3 {
		return "", resource, nil
	}
	if resource = (schema.GroupResource{Group: rest[0], Resource: rest[1]}); resource.Group == "core" {
		resource.Group = ""
	}
	if len(rest) == 3 {
		found.name = rest[2]
	}
	return root, resource, found
}

// oneCluster never mixes trees, which may be of different days or clusters.
func (i index) oneCluster() (files, error) {
	size := func(root string) (n int) {
		for resource, found := range i[root] {
			if resource != marker {
				n += len(found)
			}
		}
		return n
	}
	roots := slices.DeleteFunc(slices.Sorted(maps.Keys(i)), func(root string) bool { return size(root) == 0 })
	lacksNetwork := func(root string) bool { return i[root][operv1.Resource("networks")] == nil }
	if withNetwork := slices.DeleteFunc(slices.Clone(roots), lacksNetwork); len(withNetwork) > 0 {
		roots = withNetwork
	}
	if len(roots) == 0 {
		return nil, errors.New(`holds nothing that "oc adm must-gather" or "oc adm inspect" wrote: there is no folder ` + clusterScoped + " or " + namespaced)
	}
	parent := path.Dir(roots[0])
	if len(roots) > 1 && (i[parent][marker] == nil || slices.ContainsFunc(roots, func(root string) bool { return path.Dir(root) != parent })) {
		return nil, fmt.Errorf("holds several gathered folders, such as %s and %s: give one of them", roots[0], roots[1])
	}
	chosen := i[slices.MaxFunc(roots, func(a, b string) int { return size(a) - size(b) })]
	delete(chosen, marker)
	return chosen, nil
}
