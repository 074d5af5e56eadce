package watchcache

import (
	"cmp"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// sorted has objects in the order of their namespaces and names. A store that a thousand
// clusters share then finds one namespace without a scan, and a small one needs no map.
type sorted []client.Object

func compareTo(object client.Object, key client.ObjectKey) int {
	return cmp.Or(cmp.Compare(object.GetNamespace(), key.Namespace), cmp.Compare(object.GetName(), key.Name))
}

// sortedOf is never nil. The API server's own order differs, since its keys have a slash in them.
func sortedOf(objects []client.Object) sorted {
	all := append(make(sorted, 0, len(objects)), objects...)
	slices.SortFunc(all, func(a, b client.Object) int { return compareTo(a, client.ObjectKeyFromObject(b)) })
	return all
}

// get is nil if there is no such object.
func (s sorted) get(key client.ObjectKey) client.Object {
	if n, found := slices.BinarySearchFunc(s, key, compareTo); found {
		return s[n]
	}
	return nil
}

// in returns all for an empty namespace.
func (s sorted) in(namespace string) sorted {
	if namespace == "" {
		return s
	}
	first, _ := slices.BinarySearchFunc(s, client.ObjectKey{Namespace: namespace}, compareTo)
	end := first
	for end < len(s) && s[end].GetNamespace() == namespace {
		end++
	}
	return s[first:end]
}

func (s *sorted) put(object client.Object) {
	if n, found := slices.BinarySearchFunc(*s, client.ObjectKeyFromObject(object), compareTo); found {
		(*s)[n] = object
	} else {
		*s = slices.Insert(*s, n, object)
	}
}

func (s *sorted) remove(key client.ObjectKey) {
	if n, found := slices.BinarySearchFunc(*s, key, compareTo); found {
		*s = slices.Delete(*s, n, n+1)
	}
}
