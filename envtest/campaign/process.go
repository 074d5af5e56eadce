package campaign

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"example.com/envtest"
)

// process is one life of the operator. Nothing but the clusters outlasts it.
type process struct {
	crashed atomic.Bool
	// spoke is set by its first request.
	spoke atomic.Bool
	stop  func()
	ended <-chan struct{}
}

// replaceProcess ends the operator, if there is one, and starts another.
func (p *Player) replaceProcess(ctx context.Context) {
	p.Crash()
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	life := &process{stop: func() { cancel(); running.Wait() }, ended: ctx.Done()}
	p.process.Store(life)
	config := p.Config(p.sites[0].Cluster)
	running.Go(func() {
		if err := p.scenario.Operator(ctx, config); ctx.Err() == nil && !life.crashed.Load() {
			p.Fail(errors.Join(errors.New("the operator ended by itself"), err))
		}
	})
}

// revive replaces a process that has crashed.
func (p *Player) revive(ctx context.Context) bool {
	crashed := p.process.Load().crashed.Load()
	if crashed {
		p.replaceProcess(ctx)
	}
	return crashed
}

// Crash stops the operator, and returns once it has ended. A step that is playing, or the next, starts a new one.
// An invariant must not call it.
func (p *Player) Crash() {
	if life := p.process.Load(); life != nil {
		life.crashed.Store(true)
		life.stop()
	}
}

// Config returns the running operator's config for one of the player's clusters.
// [Scenario.Operator] is given that of the first, and asks here for the others.
func (p *Player) Config(cluster *envtest.Cluster) *rest.Config {
	s, life := p.siteOf(cluster), p.process.Load()
	config := rest.CopyConfig(s.connection.Config)
	if s.balancer != nil {
		config.Host = fmt.Sprint("https://", s.balancer.listener.Addr())
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return gate{p, life, next} })
	return config
}

// HoldWrites keeps the operator's writes back until release. It works during [AtLulls].
func (p *Player) HoldWrites() (release func()) {
	p.writing.Lock()
	return p.writing.Unlock
}

// gate lets no request follow a crash.
type gate struct {
	*Player
	life *process
	next http.RoundTripper
}

// WrappedRoundTripper lets client-go reach the connections beneath, to close idle ones.
func (g gate) WrappedRoundTripper() http.RoundTripper { return g.next }

func (g gate) RoundTrip(request *http.Request) (*http.Response, error) {
	g.life.spoke.Store(true)
	g.requests.Add(1)
	g.underWay.Add(1)
	defer g.underWay.Add(-1)
	g.mu.Lock()
	t := g.trouble
	g.mu.Unlock()
	// The operator's webhook may ask for a review while the operator's own write waits for it.
	review := strings.HasPrefix(request.URL.Path, "/apis/authorization.k8s.io/") || strings.HasPrefix(request.URL.Path, "/apis/authentication.k8s.io/")
	oneByOne := t.oneByOne && request.Method != http.MethodGet && !review
	if oneByOne {
		defer g.HoldWrites()()
	}
	switch {
	case g.life.crashed.Load():
		<-g.life.ended // not the request's context: discovery has none
		return nil, errors.New("the process has crashed")
	case oneByOne && t.aroundWrite != nil:
		return t.aroundWrite(func() (*http.Response, error) { return g.next.RoundTrip(request) })
	case oneByOne && request.Header.Get("Content-Type") == string(types.ApplyPatchType):
		return g.echoes.send(g.next, request)
	}
	return g.next.RoundTrip(request)
}
