package envtest

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
)

// Connection is one program's access to a cluster, with a log of its requests.
type Connection struct {
	// Config is for the program under test.
	Config *rest.Config

	mu       sync.Mutex
	requests []Request
}

// Connect returns a new connection with an administrator's rights.
func (c *Cluster) Connect() *Connection {
	connection := &Connection{Config: rest.CopyConfig(c.Config)}
	connection.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			connection.mu.Lock()
			connection.requests = append(connection.requests, describe(request))
			connection.mu.Unlock()
			return next.RoundTrip(request)
		})
	})
	return connection
}

// Requests returns the requests since the connection was made, or last [Connection.Reset].
func (c *Connection) Requests() []Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

// Writes returns those of [Connection.Requests] that could change something.
func (c *Connection) Writes() []Request {
	return slices.DeleteFunc(c.Requests(), func(r Request) bool { return !r.IsWrite() })
}

// Reset empties the log.
func (c *Connection) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests = nil
}

// Request is one call to the API server.
type Request struct {
	// Verb is get, list, watch, create, update, patch, apply, delete or deletecollection.
	Verb string
	// Resource is empty for discovery.
	Group, Resource, Subresource string
	Namespace, Name              string
	DryRun                       bool
}

// IsWrite tells whether the request could change something.
func (r Request) IsWrite() bool {
	return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch" && !r.DryRun
}

// String is such as "apply daemonsets openshift-multus/multus".
func (r Request) String() string {
	return strings.TrimSpace(r.Verb + " " + strings.Trim(r.Resource+"/"+r.Subresource, "/") + " " + strings.Trim(r.Namespace+"/"+r.Name, "/"))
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

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
