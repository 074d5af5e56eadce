package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/netop/internal/lease"
	"example.com/cmd/netop/internal/serve"
)

// process is what surrounds the operator: the Lease and the HTTPS endpoint.
type process struct {
	config   processConfig
	serving  serve.Options
	lease    client.ObjectKey
	client   client.WithWatch
	registry *prometheus.Registry
	log      *slog.Logger

	// hasRole is true once the process is the leader or a standby.
	hasRole atomic.Bool
}

// run serves until ctx ends, and operates while it holds the Lease.
func (p *process) run(ctx context.Context, listener net.Listener, operate func(context.Context) error) error {
	leading := p.registerMetrics()
	ctx, stop := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)

	p.serving.Client, p.serving.Log, p.serving.Ready = p.client, p.log, p.ready
	p.serving.Metrics = metricsHandler(p.registry)
	group.Go(func() error { return serve.Run(ctx, listener, p.serving) })
	group.Go(func() error {
		defer stop()
		return p.asLeader(ctx, func(ctx context.Context) error {
			p.hasRole.Store(true)
			leading.Set(1)
			defer leading.Set(0)
			if err := operate(ctx); ctx.Err() == nil || !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		})
	})
	return group.Wait()
}

func (p *process) ready() error {
	if !p.hasRole.Load() {
		return errors.New("neither leader nor standby yet; the log says why")
	}
	return nil
}

func (p *process) asLeader(ctx context.Context, work func(context.Context) error) error {
	if p.config.LeaderElection.Disable {
		return work(ctx)
	}
	host, _ := os.Hostname() // only a hint for people; the UUID tells processes apart
	elector := &lease.Elector{
		Client: p.client, Key: p.lease, Identity: host + "_" + string(uuid.NewUUID()), Log: p.log,
		Timing:    p.config.leaseTiming(p.hasSingleAPIServer(ctx)),
		OnStandby: func() { p.hasRole.Store(true) },
	}
	return elector.Run(ctx, work)
}

// hasSingleAPIServer is false if it cannot be told. Any timing is safe, since a Lease states its own duration.
func (p *process) hasSingleAPIServer(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var infrastructure configv1.Infrastructure
	err := p.client.Get(ctx, client.ObjectKey{Name: "cluster"}, &infrastructure)
	return err == nil && infrastructure.Status.ControlPlaneTopology == configv1.SingleReplicaTopologyMode
}

func (p *process) registerMetrics() (leading prometheus.Gauge) {
	leading = prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "leader_election_master_status", Help: "1 while this process runs the operator, 0 while it stands by.",
		ConstLabels: prometheus.Labels{"name": p.lease.Name},
	})
	p.registry.MustRegister(leading)
	return leading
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
