package netop_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"example.com/netop"
	. "example.com/netop/internal/testing/operatortest"
)

// BenchmarkInstall times an install and its floor, each on a fresh API server, and gives their ratio.
//
// The install runs from before New until the answer to the last request that creates an object.
// The floor is those same requests, byte for byte, sent 16 at a time: first the namespaces, and once
// they exist the CRDs, which take longest, and the rest. It reads, renders and generates nothing.
//
// Nothing is subtracted for pods: neither cluster has a simulator, so there is none to wait for. An install waits
// for two. The MTU prober's result is in the cluster from the start, so its Job and its three RBAC objects are never made.
// Nor is the node identity webhook's configuration, which waits for its server. Both times lack these five objects.
func BenchmarkInstall(b *testing.B) {
	var install, floor time.Duration
	var objects int
	for b.Loop() {
		took, created := newBench(b, withoutPods()).install()
		install, objects = install+took, len(created)
		floor += newBench(b, withoutPods()).replay(created)
	}
	b.ReportMetric(0, "ns/op") // most of it is the servers' start
	b.ReportMetric(float64(objects), "objects")
	b.ReportMetric(floor.Seconds()/float64(b.N), "floor-s")
	b.ReportMetric(install.Seconds()/float64(b.N), "install-s")
	b.ReportMetric(install.Seconds()/floor.Seconds(), "install/floor")
}

// creation is a request that created an object.
type creation struct {
	method, uri string
	header      http.Header
	body        []byte
	answered    time.Time
}

func (c creation) isOf(collection string) bool {
	_, name, found := strings.Cut(c.uri, "/"+collection+"/")
	return found && !strings.Contains(name, "/")
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// install stops the cluster when it is done.
func (b bench) install() (took time.Duration, created []creation) {
	var mu sync.Mutex
	record := func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			if err != nil || response.StatusCode != http.StatusCreated {
				return response, err
			}
			sent := creation{method: request.Method, uri: request.URL.RequestURI(), header: request.Header, answered: time.Now()}
			body, err := request.GetBody()
			if err == nil {
				sent.body, err = io.ReadAll(body)
			}
			mu.Lock()
			defer mu.Unlock()
			created = append(created, sent)
			return response, err
		})
	}
	began := time.Now()
	o := b.start(func(o *netop.Options) { o.Config.Wrap(record) })

	// Until the operator falls silent only its request log is looked at, which costs the server nothing.
	b.Eventually(o.Writes).WithPolling(250 * time.Millisecond).Should(ContainElements(HaveField("Name", "applied-fingerprints"), HaveField("Name", "signer-cert")))
	requests := 0
	b.Eventually(func() (added int) {
		added, requests = len(o.Requests())-requests, len(o.Requests())
		return added
	}).WithPolling(time.Second).Should(BeZero())
	b.Eventually(b.Context(), o.RequestsOfAPass).Should(BeEmpty())
	b.Expect(Exists(b.Context(), b.cluster, ovnNode)).To(BeTrue())
	o.Stop()
	b.Expect(b.cluster.Stop()).To(Succeed())
	return slices.MaxFunc(created, func(x, y creation) int { return x.answered.Compare(y.answered) }).answered.Sub(began), created
}

// replay stops the cluster when it is done.
func (b bench) replay(created []creation) time.Duration {
	var namespaces, crds, others []creation
	for _, c := range created {
		switch {
		case c.isOf("namespaces"):
			namespaces = append(namespaces, c)
		case c.isOf("customresourcedefinitions"):
			crds = append(crds, c)
		default:
			others = append(others, c)
		}
	}
	server, err := rest.HTTPClientFor(b.cluster.Config)
	b.Expect(err).NotTo(HaveOccurred())
	began := time.Now()
	for _, stage := range [][]creation{namespaces, slices.Concat(crds, others)} {
		var requests errgroup.Group
		requests.SetLimit(16)
		for _, c := range stage {
			requests.Go(func() error { return b.send(server, c) })
		}
		b.Expect(requests.Wait()).To(Succeed())
	}
	took := time.Since(began)
	b.Expect(b.cluster.Stop()).To(Succeed())
	return took
}

func (b bench) send(server *http.Client, c creation) error {
	request, err := http.NewRequestWithContext(b.Context(), c.method, strings.TrimSuffix(b.cluster.Config.Host, "/")+c.uri, bytes.NewReader(c.body))
	if err != nil {
		return err
	}
	for _, name := range []string{"Content-Type", "Accept"} {
		request.Header.Set(name, c.header.Get(name))
	}
	response, err := server.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusCreated {
		return fmt.Errorf("%s %s: %s: %s", c.method, c.uri, response.Status, answer)
	}
	return err
}
