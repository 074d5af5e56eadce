package gather

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	networkv1 "github.com/openshift/api/network/v1"
	operv1 "github.com/openshift/api/operator/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"example.com/cmd/netop/internal/dryrun"
)

// Config returns one whose requests the folder answers. Nothing is ever dialled.
func (f *Folder) Config() *rest.Config {
	return &rest.Config{Host: "https://gathered.invalid", Transport: f}
}

// RoundTrip answers gets, lists by label and discovery. What was not gathered does not exist.
func (f *Folder) RoundTrip(request *http.Request) (*http.Response, error) {
	answer, err := f.answer(request)
	return dryrun.Respond(request, answer, err), nil
}

func (f *Folder) answer(request *http.Request) (any, error) {
	steps := strings.Split(strings.Trim(request.URL.Path, "/"), "/")
	if steps[0] == "api" {
		steps = slices.Insert(steps, 1, "") // the core group
	}
	switch {
	case request.Method != http.MethodGet:
		return nil, apierrors.NewMethodNotSupported(schema.GroupResource{Resource: "gathered objects"}, request.Method)
	case len(steps) == 1:
		return metav1.APIGroupList{Groups: f.groups()}, nil
	case len(steps) == 2 && steps[1] == "":
		return metav1.APIVersions{Versions: []string{"v1"}}, nil
	case len(steps) == 2:
		return describeGroup(steps[1]), nil
	}
	version := schema.GroupVersion{Group: steps[1], Version: steps[2]}
	var q query
	if steps = steps[3:]; len(steps) == 0 {
		return f.resources(version)
	} else if len(steps) > 2 && steps[0] == "namespaces" {
		q.namespace, steps = steps[1], steps[2:]
	}
	if q.resource = version.WithResource(steps[0]).GroupResource(); len(steps) == 1 {
		return f.list(version, q, request.URL.Query().Get("labelSelector"))
	}
	q.name, q.mentions, q.first = steps[1], steps[1:2], true
	found, err := f.find(q)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, apierrors.NewNotFound(q.resource, q.name)
	}
	return found[0].content, nil
}

func (f *Folder) list(version schema.GroupVersion, q query, selector string) (_ any, err error) {
	if q.selector, err = labels.Parse(selector); err != nil {
		return nil, err
	}
	requirements, _ := q.selector.Requirements()
	for _, requirement := range requirements {
		if operator := requirement.Operator(); operator == selection.Equals || operator == selection.Exists {
			q.mentions = append(q.mentions, requirement.Key()[strings.LastIndex(requirement.Key(), "/")+1:]) // JSON may escape a slash
		}
	}
	found, err := f.find(q)
	list := struct {
		metav1.TypeMeta

		Items []json.RawMessage `json:"items"`
	}{Items: []json.RawMessage{}}
	for _, o := range found {
		list.Items = append(list.Items, o.content)
	}
	list.SetGroupVersionKind(version.WithKind(kindOf(version.WithResource(q.resource.Resource)) + "List"))
	return list, err
}

// kindOf knows the kinds whose lists are read into Go types. To other readers, any name will do.
func kindOf(resource schema.GroupVersionResource) string {
	openShift := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(configv1.Install, mcfgv1.Install, networkv1.Install, operv1.Install)
	_ = groups.AddToScheme(openShift) // they register nothing that can fail
	for _, known := range []*runtime.Scheme{scheme.Scheme, openShift} {
		for kind := range known.KnownTypes(resource.GroupVersion()) {
			if guessed, _ := meta.UnsafeGuessKindToResource(resource.GroupVersion().WithKind(kind)); guessed == resource {
				return kind
			}
		}
	}
	return "Gathered"
}

var crds = apiextensionsv1.Resource("customresourcedefinitions")

// groups are those with an object or a CRD.
func (f *Folder) groups() (groups []metav1.APIGroup) {
	f.mu.Lock()
	defer f.mu.Unlock()
	names := sets.New[string]()
	for resource := range f.files {
		names.Insert(resource.Group)
	}
	for _, crd := range f.files[crds] {
		names.Insert(schema.ParseGroupResource(crd.name).Group)
	}
	for _, name := range sets.List(names.Delete("")) {
		groups = append(groups, describeGroup(name))
	}
	return groups
}

// describeGroup offers each version that an operand has, since paths name none. Those not in use turn out empty.
func describeGroup(name string) metav1.APIGroup {
	group := metav1.APIGroup{Name: name}
	for _, version := range []string{"v1", "v1beta1", "v1alpha1"} {
		group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{GroupVersion: name + "/" + version, Version: version})
	}
	group.PreferredVersion = group.Versions[0]
	return group
}

func (f *Folder) resources(version schema.GroupVersion) (metav1.APIResourceList, error) {
	list := metav1.APIResourceList{GroupVersion: version.String()}
	f.mu.Lock()
	gathered, definitions := slices.Collect(maps.Keys(f.files)), slices.Clone(f.files[crds])
	f.mu.Unlock()
	served := map[string]metav1.APIResource{}
	for _, resource := range gathered {
		if resource.Group != version.Group {
			continue
		}
		// A damaged file is reported to whoever asks for its objects.
		if found, _ := f.find(query{resource: resource, first: true}); len(found) > 0 && found[0].APIVersion == version.String() {
			served[resource.Resource] = metav1.APIResource{Name: resource.Resource, Kind: found[0].Kind, Namespaced: found[0].Metadata.Namespace != ""}
		}
	}
	for _, file := range definitions {
		if file.name == "" || schema.ParseGroupResource(file.name).Group != version.Group {
			continue
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if found, err := f.find(query{resource: crds, name: file.name, first: true}); err != nil {
			return list, err
		} else if len(found) == 0 || json.Unmarshal(found[0].content, &crd) != nil {
			continue
		}
		if slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return v.Served && v.Name == version.Version
		}) {
			names := crd.Spec.Names
			served[names.Plural] = metav1.APIResource{Name: names.Plural, Kind: names.Kind, Namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped}
		}
	}
	list.APIResources = slices.Collect(maps.Values(served))
	return list, nil
}
