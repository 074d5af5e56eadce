package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"example.com/cmd/internal/serve"
	"example.com/netop"
)

// process is what surrounds the operator: the HTTPS endpoint, and what it tells of the Lease.
type process struct {
	registry *prometheus.Registry
	leading  prometheus.Gauge
	// hasRole is true once the process is the leader or a standby.
	hasRole atomic.Bool
	led     bool
	lost    chan error
}

func newProcess(lease string) *process {
	p := &process{registry: prometheus.NewRegistry(), lost: make(chan error, 1), leading: prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "leader_election_master_status", Help: "1 while this process runs the operator, 0 while it stands by.",
		ConstLabels: prometheus.Labels{"name": lease},
	})}
	p.registry.MustRegister(p.leading)
	return p
}

// run serves and operates until ctx ends, or the Lease is lost.
func (p *process) run(ctx context.Context, listener net.Listener, serving serve.Options, operator *netop.Operator) error {
	group, ctx := errgroup.WithContext(ctx)
	serving.Ready, serving.Metrics = p.ready, metricsHandler(p.registry)
	group.Go(func() error { return serve.Run(ctx, listener, serving) })
	group.Go(func() error { return operator.Start(ctx) })
	group.Go(func() error {
		select {
		case err := <-p.lost:
			return err
		case <-ctx.Done():
			return nil
		}
	})
	return group.Wait()
}

func (p *process) onRole(role netop.Role, cause error) {
	if role != netop.RoleCutOff {
		p.hasRole.Store(true)
	}
	if role == netop.RoleLeader {
		p.led = true
		p.leading.Set(1)
	} else if p.led {
		p.leading.Set(0)
		select {
		case p.lost <- cause:
		default:
		}
	}
}

func (p *process) ready() error {
	if !p.hasRole.Load() {
		return errors.New("neither leader nor standby yet; the log says why")
	}
	return nil
}

// metricsHandler adds the metrics that every process has.
func metricsHandler(registry *prometheus.Registry) http.Handler {
	info := readBuildInfo()
	build := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "netop_build_info", Help: "Always 1; the labels describe the program.",
		ConstLabels: prometheus.Labels{"version": info.Version, "commit": info.Commit},
	}, func() float64 { return 1 })
	registry.MustRegister(build, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// A compressor would take more memory than these few metrics.
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}
