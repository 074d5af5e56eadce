package envtest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// Request is one call to the API server.
type Request struct {
	// Verb is get, list, watch, create, update, patch, apply, delete or deletecollection.
	Verb string
	// Resource is empty for discovery.
	Group, Resource, Subresource string
	Namespace, Name              string
	DryRun                       bool
	// Status is the HTTP status that the program saw; zero while there is none, and if none came.
	Status int
}

// IsWrite tells whether the request could change something. A review of a token or of access cannot.
func (r Request) IsWrite() bool {
	review := r.Group == "authentication.k8s.io" || r.Group == "authorization.k8s.io"
	return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch" && !r.DryRun && !review
}

// String is such as "apply daemonsets openshift-multus/multus".
func (r Request) String() string {
	return strings.TrimSpace(r.Verb + " " + r.target())
}

func (r Request) target() string {
	return strings.Trim(r.Resource+"/"+r.Subresource, "/") + " " + strings.Trim(r.Namespace+"/"+r.Name, "/")
}

func describe(request *http.Request) Request {
	r := Request{DryRun: request.URL.Query().Has("dryRun")}
	path := strings.Split(strings.Trim(request.URL.Path, "/"), "/")
	switch {
	case path[0] == "api" && len(path) > 2:
		path = path[2:]
	case path[0] == "apis" && len(path) > 3:
		r.Group, path = path[1], path[3:]
	default:
		return Request{Verb: "get"}
	}
	if path[0] == "namespaces" && len(path) > 2 && path[2] != "status" && path[2] != "finalize" {
		r.Namespace, path = path[1], path[2:]
	}
	path = append(path, "", "")
	r.Resource, r.Name, r.Subresource = path[0], path[1], path[2]
	r.Verb = verb(request, r.Name != "")
	if r.Verb == "create" && r.Name == "" {
		r.Name = nameInBody(request)
	}
	return r
}

func verb(request *http.Request, named bool) string {
	switch method := request.Method; {
	case method == http.MethodGet && request.URL.Query().Get("watch") == "true":
		return "watch"
	case method == http.MethodGet && !named:
		return "list"
	case method == http.MethodDelete && !named:
		return "deletecollection"
	case method == http.MethodPost:
		return "create"
	case method == http.MethodPut:
		return "update"
	case method == http.MethodPatch && strings.Contains(request.Header.Get("Content-Type"), "apply-patch"):
		return "apply"
	default:
		return strings.ToLower(method)
	}
}

// nameInBody is empty if the body has none, or cannot be read; the API server will say why.
func nameInBody(request *http.Request) string {
	if request.GetBody == nil {
		return ""
	}
	body, err := request.GetBody()
	if err != nil {
		return ""
	}
	defer body.Close()
	content, _ := io.ReadAll(body)
	if object := (&metav1.PartialObjectMetadata{}); json.Unmarshal(content, object) == nil {
		return object.Name
	}
	decoded, _, _ := clientgoscheme.Codecs.UniversalDeserializer().Decode(content, nil, nil) // built-in kinds go as protobuf
	if object, ok := decoded.(metav1.Object); ok {
		return object.GetName()
	}
	return ""
}
