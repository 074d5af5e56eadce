package envtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// Connection is one program's access to a cluster, with a log of its requests and
// faults of its own. Its methods are safe for concurrent use.
type Connection struct {
	// Config is for the program under test, which must run in this process.
	Config *rest.Config

	admin *rest.Config
	// faultless is the connection to an existing cluster.
	faultless bool

	mu          sync.Mutex
	requests    []*Request
	used        sets.Set[Request] // outlasts a Reset
	faults      []*injection
	watches     map[*watchStream]struct{}
	holds       []*watchHold
	afterChange func(Request)
}

// Connect returns a new connection with an administrator's rights.
func (c *Cluster) Connect() *Connection {
	connection := &Connection{
		Config: rest.CopyConfig(c.Config), admin: c.admin, faultless: c.Existing(),
		watches: map[*watchStream]struct{}{}, used: sets.New[Request](),
	}
	connection.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{connection, next} })
	return connection
}

// Requests returns the requests since the connection was made, or last [Connection.Reset].
func (c *Connection) Requests() []Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	var requests []Request
	for _, request := range c.requests {
		requests = append(requests, *request)
	}
	return requests
}

// Writes returns those of [Connection.Requests] that could change something.
func (c *Connection) Writes() []Request {
	return slices.DeleteFunc(c.Requests(), func(r Request) bool { return !r.IsWrite() })
}

// Reset empties the log. Faults stay.
func (c *Connection) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests = nil
}

// CheckWriteLoops returns an error that names each object with more than limit
// successful writes in the log, whether or not they changed it. A status counts separately.
func (c *Connection) CheckWriteLoops(limit int) error {
	counts := map[string]int{}
	for _, write := range c.Writes() {
		if succeeded(write.Status) {
			write.Resource = strings.Trim(write.Resource+"."+write.Group, ".")
			counts[write.target()]++
		}
	}
	var loops []error
	for _, target := range slices.Sorted(maps.Keys(counts)) {
		if counts[target] > limit {
			loops = append(loops, fmt.Errorf("%s was written %d times, over the limit of %d", target, counts[target], limit))
		}
	}
	return errors.Join(loops...)
}

// AfterChange sets a function, or with nil none, to call after each write that changed
// something and before the program sees the response: the place to check an invariant
// or to stop the program. Calls come from the writers' goroutines, so they may overlap.
//
// A write counts as a change if the object's resourceVersion differs afterwards,
// so it may be credited with another writer's change in the same instant.
func (c *Connection) AfterChange(hook func(Request)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.afterChange = hook
}

func succeeded(status int) bool { return status/100 == 2 }

type transport struct {
	*Connection
	next http.RoundTripper
}

// WrappedRoundTripper lets client-go reach the connections beneath, to close idle ones.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	described := describe(request)
	logged := new(described)
	t.mu.Lock()
	t.requests = append(t.requests, logged)
	effect := t.pickEffect(described)
	t.mu.Unlock()

	response, err := effect.apply(request, func() (*http.Response, error) { return t.send(request, described) })
	if err == nil {
		t.mu.Lock()
		logged.Status = response.StatusCode
		t.used.Insert(*logged)
		t.mu.Unlock()
	}
	return response, err
}

func (t transport) send(request *http.Request, described Request) (*http.Response, error) {
	t.mu.Lock()
	hook := t.afterChange
	t.mu.Unlock()
	if described.Verb == "watch" {
		return t.watch(request, described)
	} else if hook == nil || !described.IsWrite() {
		return t.next.RoundTrip(request)
	}
	before := t.versionOf(request, described)
	response, err := t.next.RoundTrip(request)
	if err == nil && succeeded(response.StatusCode) && (before == "" || before != t.versionOf(request, described)) {
		described.Status = response.StatusCode
		hook(described)
	}
	return response, err
}

// versionOf returns the resourceVersion of the one object that a write is about, if that can be had.
func (c *Connection) versionOf(request *http.Request, described Request) string {
	if described.Verb == "create" || described.Name == "" {
		return ""
	}
	path := request.URL.Path
	if described.Subresource != "" {
		path = strings.TrimSuffix(path, "/"+described.Subresource)
	}
	core, err := corev1client.NewForConfig(c.admin) // client-go keeps one transport for all such clients
	if err != nil {
		return ""
	}
	content, err := core.RESTClient().Get().AbsPath(path).
		SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1").
		DoRaw(context.WithoutCancel(request.Context()))
	if object := (&metav1.PartialObjectMetadata{}); err == nil && json.Unmarshal(content, object) == nil {
		return object.ResourceVersion
	}
	return ""
}
