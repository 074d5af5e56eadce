package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/internal/serve"
	"example.com/cmd/internal/setup"
	"example.com/internal/kube"
	"example.com/internal/lease"
)

const (
	port    = 8443
	certDir = "/var/run/secrets/serving-cert"
)

type startFlags struct{ kubeconfig, listen, certDir, logFormat string }

func newStartCommand(c companion) *cobra.Command {
	f := &startFlags{}
	cmd := &cobra.Command{
		Use: "start", Short: "Run the controller, whenever it has its Lease, until SIGTERM or SIGINT", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // a second signal ends the program at once
			return f.start(ctx, c, cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	c.addFlags(flags)
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: the pod's service account)")
	flags.StringVar(&f.listen, "listen", fmt.Sprint(":", port), "`host:port` for health checks and metrics, over HTTPS")
	flags.StringVar(&f.certDir, "cert-dir", certDir, "`directory` of tls.crt and tls.key; without them the certificate is self-signed")
	flags.StringVar(&f.logFormat, "log-format", "text", "text or json")
	return cmd
}

// start checks all input before it makes a request.
func (f *startFlags) start(ctx context.Context, c companion, logs io.Writer) error {
	log, _, err := setup.Logging(logs, f.logFormat)
	if err != nil {
		return err
	}
	config, err := setup.OwnCluster(f.kubeconfig)
	if err != nil {
		return err
	}
	m := newMonitor()
	config.UserAgent = program
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return promhttp.InstrumentRoundTripperCounter(m.requests, next)
	})
	controllers, err := c.controllers(config)
	if err != nil {
		return err
	}
	reviewer, err := newReviewer(config)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return fmt.Errorf("--listen %s: %w", f.listen, err)
	}
	log.Info("starting", "listen", listener.Addr().String())

	ctx = logr.NewContext(lease.WithWitness(ctx, m.witness), logr.FromSlogHandler(errorCounter{log.Handler(), m.errors}))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return serve.Run(ctx, listener, serve.Options{
			CertFile: filepath.Join(f.certDir, "tls.crt"), KeyFile: filepath.Join(f.certDir, "tls.key"),
			Client: reviewer, Metrics: promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true}), Ready: m.ready, Log: log,
		})
	})
	for _, controller := range controllers {
		group.Go(func() error { return controller.Start(ctx) })
	}
	return group.Wait()
}

// newReviewer has a rate limit, since anyone can make it ask.
func newReviewer(config *rest.Config) (client.Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = 10, 20
	return kube.Connect(config, kube.API{Install: authenticationv1.AddToScheme}, kube.API{Install: authorizationv1.AddToScheme})
}

// monitor is what the endpoint tells of the controllers.
type monitor struct {
	registry  *prometheus.Registry
	leading   *prometheus.GaugeVec
	requests  *prometheus.CounterVec
	errors    prometheus.Counter
	standings sync.Map // by Lease
}

func newMonitor() *monitor {
	m := &monitor{
		registry: prometheus.NewRegistry(),
		leading: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "leader_election_master_status", Help: "1 while this process holds the Lease, 0 while it does not.",
		}, []string{"name"}),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "rest_client_requests_total", Help: "Answers of the API server.",
		}, []string{"code", "method"}),
		errors: prometheus.NewCounter(prometheus.CounterOpts{Name: "netop_companion_errors_total", Help: "Errors that the controllers have logged."}),
	}
	m.registry.MustRegister(m.leading, m.requests, m.errors, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *monitor) witness(key client.ObjectKey, standing lease.Standing) {
	m.standings.Store(key, standing)
	if gauge := m.leading.WithLabelValues(key.Name); standing == lease.Leader {
		gauge.Set(1)
	} else {
		gauge.Set(0)
	}
}

// ready takes any one Lease, since a controller that waits for the first of two does not ask for the second.
func (m *monitor) ready() error {
	for _, standing := range m.standings.Range {
		if standing != lease.CutOff {
			return nil
		}
	}
	return errors.New("neither leader nor standby; the log says why")
}

type errorCounter struct {
	slog.Handler

	count prometheus.Counter
}

func (h errorCounter) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelError {
		h.count.Inc()
	}
	return h.Handler.Handle(ctx, record)
}

func (h errorCounter) WithAttrs(attributes []slog.Attr) slog.Handler {
	return errorCounter{h.Handler.WithAttrs(attributes), h.count}
}

func (h errorCounter) WithGroup(name string) slog.Handler {
	return errorCounter{h.Handler.WithGroup(name), h.count}
}
