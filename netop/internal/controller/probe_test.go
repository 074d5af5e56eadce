package controller_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/netop"
)

// forwardProxy is an HTTP proxy on loopback that wants a password, and leads to one server only.
type forwardProxy struct {
	url      string
	requests atomic.Int32
}

func startServer(handler http.HandlerFunc, useTLS bool) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(GinkgoWriter, "", 0)
	if useTLS {
		server.StartTLS()
	} else {
		server.Start()
	}
	DeferCleanup(server.Close)
	return server
}

func startProxy(to *httptest.Server, useTLS bool) *forwardProxy {
	proxy := &forwardProxy{}
	server := startServer(func(w http.ResponseWriter, r *http.Request) {
		proxy.requests.Add(1)
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("user:s3cret")):
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Host != to.Listener.Addr().String():
			w.WriteHeader(http.StatusForbidden)
		case r.Method == http.MethodConnect:
			tunnel(w, r.Host)
		default:
			(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: to.Client().Transport}).ServeHTTP(w, r)
		}
	}, useTLS)
	proxy.url = strings.Replace(server.URL, "://", "://user:s3cret@", 1)
	return proxy
}

func tunnel(w http.ResponseWriter, address string) {
	defer GinkgoRecover()
	far := must(net.Dial("tcp", address))
	defer far.Close()
	near, _, err := http.NewResponseController(w).Hijack()
	Expect(err).NotTo(HaveOccurred())
	defer near.Close()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(near, far) }()
	_, _ = io.Copy(far, near)
}

var _ = Describe("Proxy readiness", func() {
	var (
		op     *operator
		answer atomic.Int32
	)
	endpoint := func(useTLS bool) *httptest.Server {
		return startServer(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(int(answer.Load()))
		}, useTLS)
	}
	configure := func(ctx context.Context, httpProxy, httpsProxy string, endpoints ...string) {
		edit(ctx, proxyConfig(), fmt.Sprintf(`{spec: {httpProxy: %q, httpsProxy: %q, readinessEndpoints: ["%s"]}}`, httpProxy, httpsProxy, strings.Join(endpoints, `", "`)))
	}
	BeforeEach(func(ctx SpecContext) {
		op = newOperator(netop.ControllerProxy, withSystemBundle(newCA("system", time.Now())))
		answer.Store(http.StatusOK)
		publishNetworks(ctx)
		DeferCleanup(remove, trustedBundle())
	})

	DescribeTable("fetches each endpoint through its proxy, trusting the user's CA, and only once", func(ctx SpecContext, tlsProxy bool) {
		plain, secure := endpoint(false), endpoint(true)
		httpProxy, httpsProxy := startProxy(plain, false), startProxy(secure, tlsProxy)
		configure(ctx, httpProxy.url, httpsProxy.url, plain.URL, secure.URL)
		Expect(op.fail(ctx)).To(beTransient("InvalidProxyConfig", "unknown authority"))

		trust(ctx, "users", string(encode("CERTIFICATE", secure.Certificate().Raw)))
		op.succeed(ctx)
		Expect(proxyStatus(ctx).HTTPSProxy).To(Equal(httpsProxy.url))

		before := httpProxy.requests.Load() + httpsProxy.requests.Load()
		op.succeed(ctx)
		Expect(httpProxy.requests.Load() + httpsProxy.requests.Load()).To(Equal(before))
	}, Entry("with an http proxy", false), Entry("with an https proxy", true))

	It("takes httpProxy for an https endpoint when there is no other, and accepts a redirect", func(ctx SpecContext) {
		secure := endpoint(true)
		answer.Store(http.StatusFound)
		proxy := startProxy(secure, false)
		trust(ctx, "users", string(encode("CERTIFICATE", secure.Certificate().Raw)))
		configure(ctx, proxy.url, "", secure.URL)
		op.succeed(ctx)
		Expect(proxy.requests.Load()).To(BeEquivalentTo(1))
	})

	It("tries three times a second apart before Degraded, keeps the old status, and recovers", func(ctx SpecContext) {
		edit(ctx, proxyConfig(), `{spec: {httpProxy: "`+proxyURL+`"}}`)
		op.succeed(ctx)
		plain := endpoint(false)
		proxy := startProxy(plain, false)
		answer.Store(http.StatusBadRequest)
		configure(ctx, proxy.url, "", plain.URL)
		for try := 1; try <= 2; try++ {
			op.fail(ctx)
			Expect(op.fail(ctx)).To(beTransient("InvalidProxyConfig", "HTTP status 400"))
			Expect(proxy.requests.Load()).To(BeEquivalentTo(try))
			op.clock.Step(time.Second)
		}
		Expect(op.fail(ctx)).To(beFault("InvalidProxyConfig", "spec.readinessEndpoints[0] of Proxy/cluster, "+plain.URL))
		Expect(proxyStatus(ctx).HTTPProxy).To(Equal(proxyURL))
		Expect(string(op.log.Contents())).To(And(ContainSubstring("HTTP status 400"), Not(ContainSubstring("s3cret"))))

		answer.Store(http.StatusNoContent)
		op.clock.Step(time.Second)
		Expect(op.succeed(ctx).failures()).To(BeEmpty())
		Expect(proxyStatus(ctx).HTTPProxy).To(Equal(proxy.url))
	})

	It("gives up on a proxy that never answers", func(ctx SpecContext) {
		silent := startServer(func(_ http.ResponseWriter, r *http.Request) {
			op.clock.Step(10 * time.Second)
			<-r.Context().Done()
		}, false)
		configure(ctx, silent.URL, "", "http://ready.example.invalid")
		Expect(op.fail(ctx)).To(beTransient("InvalidProxyConfig", "no answer within 10s"))
	})

	It("reaches a hosted cluster's proxy through the embedder's dialer", func(ctx SpecContext) {
		plain := endpoint(false)
		_, address, _ := strings.Cut(startProxy(plain, false).url, "@")
		configure(ctx, proxyURL, "", plain.URL)
		dialled := make(chan string, 1)
		newOperator(netop.ControllerProxy, hosted, func(o *netop.Options) {
			o.ProbeDialer = func(_ context.Context, network, asked string) (net.Conn, error) {
				dialled <- asked
				return net.Dial(network, address)
			}
		}).succeed(ctx)
		Expect(dialled).To(Receive(Equal("proxy.example.invalid:3128")))
	})
})
