package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

const (
	// A mapper's methods take no context, so they need a deadline of their own.
	discoveryTimeout = 10 * time.Second
	// maxLearnt bounds what a cluster with ever new CRDs can make a mapper remember.
	maxLearnt = 1024
)

// mapper knows the kinds of its APIs, and asks the API server about the group of any other.
// controller-runtime's, which serves the methods that netop never calls, fetches
// the whole discovery document for each group that it misses, under one lock, and keeps it.
type mapper struct {
	meta.RESTMapper

	known  []meta.RESTMapping
	server rest.Interface

	mu     sync.Mutex
	learnt []meta.RESTMapping
	// The group that timed out last fails at once for a while, so that its many objects do not each wait.
	silentGroup string
	silentUntil time.Time
}

func newMapper(config *rest.Config, httpClient *http.Client, known []meta.RESTMapping) (meta.RESTMapper, error) {
	limited := *httpClient
	limited.Timeout = cmp.Or(limited.Timeout, discoveryTimeout)
	others, err := apiutil.NewDynamicRESTMapper(config, &limited)
	if err != nil {
		return nil, err
	}
	server, err := discovery.NewDiscoveryClientForConfigAndClient(config, &limited)
	return &mapper{RESTMapper: others, known: known, server: server.RESTClient()}, err
}

func (m *mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	versions = slices.DeleteFunc(slices.Clone(versions), func(version string) bool { return version == "" })
	found, err := m.find(context.Background(), kind.Group, versions, func(k meta.RESTMapping) bool { return k.GroupVersionKind.Kind == kind.Kind })
	// A namespaced client asks for the scope of a list's kind, which client-go's mappers know.
	if item, isList := strings.CutSuffix(kind.Kind, "List"); isList && found == nil && err == nil {
		found, err = m.find(context.Background(), kind.Group, versions, func(k meta.RESTMapping) bool { return k.GroupVersionKind.Kind == item })
	}
	if found == nil && err == nil {
		err = &meta.NoKindMatchError{GroupKind: kind, SearchedVersions: versions}
	}
	return found, err
}

func (m *mapper) KindFor(resource schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	return KindFor(context.Background(), m, resource)
}

// KindFor is the mapper's, but ends with ctx if the mapper is a [Connection]'s.
func KindFor(ctx context.Context, of meta.RESTMapper, resource schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	m, ours := of.(*mapper)
	if !ours {
		return of.KindFor(resource)
	}
	// As any mapper does, it takes singulars, capitals and the start of a group.
	named := func(k meta.RESTMapping) bool {
		return strings.EqualFold(k.Resource.Resource, resource.Resource) || strings.EqualFold(k.GroupVersionKind.Kind, resource.Resource)
	}
	found, err := m.find(ctx, resource.Group, strings.Fields(resource.Version), named)
	if found == nil && err == nil && resource.Version == "" {
		found = first(m.known, func(k meta.RESTMapping) bool { return strings.HasPrefix(k.Resource.Group, resource.Group) && named(k) })
	}
	if found == nil {
		return schema.GroupVersionKind{}, cmp.Or(err, error(&meta.NoResourceMatchError{PartialResource: resource}))
	}
	return found.GroupVersionKind, nil
}

func first(mappings []meta.RESTMapping, wanted func(meta.RESTMapping) bool) *meta.RESTMapping {
	if n := slices.IndexFunc(mappings, wanted); n >= 0 {
		return new(mappings[n])
	}
	return nil
}

// find returns nil if the server has no such kind. No versions: any, the preferred one first.
func (m *mapper) find(ctx context.Context, group string, versions []string, named func(meta.RESTMapping) bool) (*meta.RESTMapping, error) {
	wanted := func(k meta.RESTMapping) bool {
		return k.Resource.Group == group && (len(versions) == 0 || slices.Contains(versions, k.Resource.Version)) && named(k)
	}
	if found := first(m.known, wanted); found != nil {
		return found, nil
	}
	m.mu.Lock()
	found, silent := first(m.learnt, wanted), group == m.silentGroup && time.Now().Before(m.silentUntil)
	m.mu.Unlock()
	if found != nil || group != "" && len(validation.IsDNS1123Subdomain(group)) > 0 { // it would become part of a path
		return found, nil
	}
	err := context.DeadlineExceeded
	if !silent {
		found, err = m.discover(ctx, group, versions, wanted)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if found != nil {
		m.learnt = append(m.learnt[max(0, len(m.learnt)+1-maxLearnt):], *found)
	} else if !silent && errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		m.silentGroup, m.silentUntil = group, time.Now().Add(discoveryTimeout)
	}
	if err != nil {
		return nil, fmt.Errorf("discovering API group %q: %w", group, err)
	}
	return found, nil
}

func (m *mapper) discover(ctx context.Context, group string, versions []string, wanted func(meta.RESTMapping) bool) (*meta.RESTMapping, error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	root := "/apis/" + group
	if group == "" {
		root, versions = "/api", []string{"v1"}
	} else if len(versions) == 0 {
		var served metav1.APIGroup
		if err := m.server.Get().AbsPath(root).Do(ctx).Into(&served); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		for _, version := range served.Versions {
			versions = append(versions, version.Version)
		}
	}
	for _, version := range versions {
		if len(validation.IsDNS1123Label(version)) > 0 {
			continue
		}
		var served metav1.APIResourceList
		if err := m.server.Get().AbsPath(root, version).Do(ctx).Into(&served); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		for _, resource := range served.APIResources {
			in := schema.GroupVersion{Group: group, Version: version}
			mapping := meta.RESTMapping{Resource: in.WithResource(resource.Name), GroupVersionKind: in.WithKind(resource.Kind), Scope: meta.RESTScopeRoot}
			if resource.Namespaced {
				mapping.Scope = meta.RESTScopeNamespace
			}
			if !strings.Contains(resource.Name, "/") && len(resource.Name+resource.Kind) <= 2*validation.DNS1035LabelMaxLength && wanted(mapping) {
				return &mapping, nil
			}
		}
	}
	return nil, nil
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
