package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// recording is every object of a real server, or of one of its namespaces.
type recording struct {
	address   *url.URL
	client    *http.Client
	resources map[schema.GroupVersionResource]*resource
	version   uint64   // no object is newer
	answers   sync.Map // to requests that are about no resource
}

type resource struct {
	name  string
	kind  schema.GroupVersionKind
	items []*item
}

// item never changes, so that the copies can share it.
type item struct {
	object   client.Object // typed if the kind is built in, since those go as protobuf
	metadata *metav1.PartialObjectMetadata
	text     []byte
}

func newItem(kind schema.GroupVersionKind, text []byte) (*item, error) {
	i := &item{text: text, metadata: &metav1.PartialObjectMetadata{}}
	err := json.Unmarshal(text, i.metadata)
	if typed, unknown := scheme.Scheme.New(kind); unknown == nil {
		i.object = typed.(client.Object)
		err = errors.Join(err, json.Unmarshal(text, typed))
	} else {
		untyped := &unstructured.Unstructured{}
		i.object, err = untyped, errors.Join(err, utiljson.Unmarshal(text, &untyped.Object))
	}
	i.object.GetObjectKind().SetGroupVersionKind(kind)
	i.metadata.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
	return i, err
}

func record(ctx context.Context, kubeconfig []byte, namespace string) (*recording, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	r := &recording{resources: map[schema.GroupVersionResource]*resource{}}
	if r.address, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return nil, err
	}
	if r.client, err = rest.HTTPClientFor(config); err != nil {
		return nil, err
	}
	server, err := discovery.NewDiscoveryClientForConfigAndClient(config, r.client)
	if err != nil {
		return nil, err
	}
	_, groups, err := server.ServerGroupsAndResources()
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		version, err := schema.ParseGroupVersion(group.GroupVersion)
		if err != nil {
			return nil, err
		}
		prefix := "/apis"
		if version.Group == "" {
			prefix = "/api"
		}
		for _, api := range group.APIResources {
			if !slices.Contains(api.Verbs, "watch") || namespace != "" && !api.Namespaced {
				continue
			}
			list, err := server.RESTClient().Get().AbsPath(prefix, group.GroupVersion).NamespaceIfScoped(namespace, namespace != "").Resource(api.Name).
				SetHeader("Accept", "application/json").DoRaw(ctx)
			if err == nil {
				err = r.add(version, api, list)
			}
			if err != nil {
				return nil, fmt.Errorf("recording %s of %s: %w", api.Name, version, err)
			}
		}
	}
	return r, nil
}

func (r *recording) add(version schema.GroupVersion, api metav1.APIResource, text []byte) error {
	var list metav1.List
	if err := json.Unmarshal(text, &list); err != nil {
		return err
	}
	added := &resource{name: api.Name, kind: version.WithKind(api.Kind)}
	for _, raw := range list.Items {
		item, err := newItem(added.kind, raw.Raw)
		if err != nil {
			return err
		}
		added.items = append(added.items, item)
	}
	reached, err := strconv.ParseUint(list.ResourceVersion, 10, 64)
	r.resources[version.WithResource(api.Name)], r.version = added, max(r.version, reached)
	return err
}

type answer struct {
	code        int
	contentType string
	body        []byte
}

// repeat asks the real server once, and remembers. It is for discovery, and for APIs that are not served.
func (r *recording) repeat(w http.ResponseWriter, incoming *http.Request) error {
	key := [2]string{incoming.URL.Path, incoming.Header.Get("Accept")}
	known, found := r.answers.Load(key)
	if !found {
		request, err := http.NewRequestWithContext(incoming.Context(), http.MethodGet, r.address.JoinPath(key[0]).String(), nil)
		if err != nil {
			return err
		}
		request.Header.Set("Accept", key[1])
		response, err := r.client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return err
		}
		known, _ = r.answers.LoadOrStore(key, answer{response.StatusCode, response.Header.Get("Content-Type"), body})
	}
	known.(answer).send(w)
	return nil
}

func (a answer) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", a.contentType)
	w.WriteHeader(a.code)
	_, _ = w.Write(a.body) // the client has gone
}
