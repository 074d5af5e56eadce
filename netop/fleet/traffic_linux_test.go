package fleet_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// traffic counts the open watches. Each request is one of a watch's start, a Lease's renewal, and the rest.
type traffic struct {
	watches, watchStarts, renewals, requests atomic.Int64
	last                                     atomic.Value // of the rest, as text

	mu      sync.Mutex
	renewed map[string]time.Time // by server
	gap     time.Duration
}

func (t *traffic) config(kubeconfig []byte) *rest.Config {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return counter{t, next} })
	return config
}

func (t *traffic) lastRequest() string {
	text, _ := t.last.Load().(string)
	return text
}

// longestGap is between two successful renewals at one server.
func (t *traffic) longestGap() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.gap
}

func (t *traffic) noteRenewal(server string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if last, found := t.renewed[server]; found {
		t.gap = max(t.gap, time.Since(last))
	} else if t.renewed == nil {
		t.renewed = map[string]time.Time{}
	}
	t.renewed[server] = time.Now()
}

type counter struct {
	*traffic
	next http.RoundTripper
}

func (c counter) RoundTrip(request *http.Request) (*http.Response, error) {
	isWatch, isRenewal := request.URL.Query().Has("watch"), request.Method == http.MethodPut && strings.Contains(request.URL.Path, "/leases/")
	switch {
	case isWatch:
		c.watchStarts.Add(1)
	case isRenewal:
		c.renewals.Add(1)
	default:
		c.requests.Add(1)
		c.last.Store(request.Method + " " + request.URL.RequestURI())
	}
	response, err := c.next.RoundTrip(request)
	switch {
	case err != nil:
	case isWatch:
		c.watches.Add(1)
		response.Body = watchBody{response.Body, sync.OnceFunc(func() { c.watches.Add(-1) })}
	case isRenewal && response.StatusCode == http.StatusOK:
		c.noteRenewal(request.URL.Host)
	}
	return response, err
}

type watchBody struct {
	io.ReadCloser
	closed func()
}

func (b watchBody) Close() error {
	b.closed()
	return b.ReadCloser.Close()
}
