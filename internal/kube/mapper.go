package kube

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Discovery takes no context, so it needs a deadline of its own.
const discoveryTimeout = 10 * time.Second

// mapper knows the kinds of its APIs, and asks the API server about any other.
// Keeping a cluster's discovery document would add a fifth to an instance's heap.
type mapper struct {
	meta.RESTMapper

	known  []meta.RESTMapping
	groups rest.Interface
}

func newMapper(config *rest.Config, httpClient *http.Client, apis []API) (meta.RESTMapper, error) {
	limited := *httpClient
	limited.Timeout = cmp.Or(limited.Timeout, discoveryTimeout)
	discovered, err := apiutil.NewDynamicRESTMapper(config, &limited)
	if err != nil {
		return nil, err
	}
	groups, err := discovery.NewDiscoveryClientForConfigAndClient(config, &limited)
	return &mapper{RESTMapper: discovered, known: mappingsOf(apis), groups: groups.RESTClient()}, err
}

func (m *mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	for _, k := range m.known {
		if k.GroupVersionKind.GroupKind() == kind && (len(versions) == 0 || slices.Contains(versions, k.Resource.Version)) {
			return new(k), nil
		}
	}
	return m.RESTMapper.RESTMapping(kind, versions...)
}

func (m *mapper) KindFor(resource schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	for _, k := range m.known {
		if k.Resource.GroupResource() == resource.GroupResource() && (resource.Version == "" || resource.Version == k.Resource.Version) {
			return k.GroupVersionKind, nil
		}
	}
	kind, err := m.RESTMapper.KindFor(resource)
	if !meta.IsNoMatchError(err) || resource.Version != "" || resource.Group == "" {
		return kind, err
	}
	// controller-runtime's mapper remembers a group's versions for good, and a new CRD may have added one.
	var group metav1.APIGroup
	if groupErr := m.groups.Get().AbsPath("/apis", resource.Group).Do(context.Background()).Into(&group); groupErr != nil && !apierrors.IsNotFound(groupErr) {
		return kind, groupErr
	}
	for _, version := range group.Versions {
		if kind, err := m.RESTMapper.KindFor(resource.GroupResource().WithVersion(version.Version)); !meta.IsNoMatchError(err) {
			return kind, err
		}
	}
	return kind, err
}

func mappingsOf(apis []API) (mappings []meta.RESTMapping) {
	for _, api := range apis {
		for _, name := range slices.Concat(api.Namespaced, api.Cluster) {
			kind, scope := schema.FromAPIVersionAndKind(api.GroupVersion, name), meta.RESTScopeNamespace
			if slices.Contains(api.Cluster, name) {
				scope = meta.RESTScopeRoot
			}
			resource, _ := meta.UnsafeGuessKindToResource(kind)
			resource.Resource = cmp.Or(api.Plural, resource.Resource)
			mappings = append(mappings, meta.RESTMapping{Resource: resource, GroupVersionKind: kind, Scope: scope})
		}
	}
	return mappings
}
