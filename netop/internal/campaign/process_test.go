package campaign

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

// process is one life of the operator. Nothing but the cluster outlasts it.
type process struct {
	*netop.Operator

	run     *run
	crashed atomic.Bool
	stop    func()
	ended   <-chan struct{}
}

func (r *run) newOperator(configOf func(*envtest.Connection) *rest.Config, connections []*envtest.Connection, log logr.Logger) (*netop.Operator, error) {
	options := netop.Options{
		Config: configOf(connections[0]), Release: rendertest.Release(r.version), Clock: r.cluster.Clock, Logger: log,
		APIServer:         render.Endpoint{Host: "api-int.example.test", Port: "6443"},
		SystemTrustBundle: func() ([]byte, error) { return r.cluster.Config.CAData, nil },
		Resync:            never,                      // a resync would hide a lost event
		Lease:             netop.Lease{Disable: true}, // a crashed process would hold it for minutes of the wall clock
	}
	if r.management != nil {
		options.Hosted = &netop.Hosted{
			Config: configOf(connections[1]), Namespace: r.hosted.Namespace, Name: r.hosted.Name,
			APIServer: render.Endpoint{Host: "kube-apiserver", Port: "6443"}, Settings: render.HostedSettings{TokenAudience: "https://issuer.example.test"},
		}
	}
	if r.operator != nil {
		r.operator(&options)
	}
	return netop.New(options)
}

// replaceProcess ends the operator, if there is one, and starts another.
func (r *run) replaceProcess(ctx context.Context) (err error) {
	r.stopProcess()
	p := &process{run: r}
	if p.Operator, err = r.newOperator(p.configOf, r.connections, r.log); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	p.stop, p.ended = func() { cancel(); running.Wait() }, ctx.Done()
	r.process.Store(p)
	running.Go(func() { r.violate(p.Start(ctx)) })
	return nil
}

func (r *run) stopProcess() {
	if p := r.process.Load(); p != nil {
		p.crashed.Store(true)
		p.stop()
	}
}

func (p *process) configOf(connection *envtest.Connection) *rest.Config {
	config := rest.CopyConfig(connection.Config)
	if b := p.run.balancers[connection]; b != nil {
		config.Host = "https://" + b.listener.Addr().String()
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return gate{p, next} })
	return config
}

// gate lets no request follow a crash.
type gate struct {
	*process
	next http.RoundTripper
}

func (g gate) RoundTrip(request *http.Request) (*http.Response, error) {
	r := g.run
	r.requests.Add(1)
	oneByOne := request.Method != http.MethodGet && r.oneByOne.Load()
	if oneByOne {
		r.writing.Lock()
		defer r.writing.Unlock()
	}
	if g.crashed.Load() {
		<-g.ended // not the request's context: discovery has none
		return nil, errors.New("the process has crashed")
	}
	if oneByOne && request.Header.Get("Content-Type") == string(types.ApplyPatchType) {
		return r.echoes.send(g.next, request)
	}
	return g.next.RoundTrip(request)
}

// echoes makes hundreds of crashes affordable. Each new process repeats the applies of
// those before it, which is most of the cost. Once the API server has answered an apply
// with the object as it already was, a read stands in for it while the object stays so.
type echoes map[[sha256.Size]byte]echo

type echo struct {
	response []byte
	repeated bool
}

func (e echoes) send(next http.RoundTripper, apply *http.Request) (*http.Response, error) {
	hash := sha256.New()
	hash.Write([]byte(apply.URL.String()))
	body, err := apply.GetBody()
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(hash, body); err != nil {
		return nil, err
	}
	key := [sha256.Size]byte(hash.Sum(nil))
	if e[key].repeated {
		read := apply.Clone(apply.Context())
		read.Method, read.Body, read.GetBody, read.ContentLength, read.URL.RawQuery = http.MethodGet, nil, nil, 0, ""
		if response, content, err := fetch(next, read); err != nil || bytes.Equal(content, e[key].response) {
			return response, err
		}
	}
	response, content, err := fetch(next, apply)
	if err == nil && response.StatusCode < http.StatusMultipleChoices {
		e[key] = echo{content, bytes.Equal(content, e[key].response)}
	}
	return response, err
}

func fetch(next http.RoundTripper, request *http.Request) (*http.Response, []byte, error) {
	response, err := next.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, nil, err
	}
	copied := *response
	copied.Body = io.NopCloser(bytes.NewReader(content))
	return &copied, content, nil
}
