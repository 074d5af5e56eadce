package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/internal/serve"
	"example.com/cmd/internal/setup"
	"example.com/cmd/netop/internal/checker"
)

type checkEndpointsFlags struct {
	kubeconfig, namespace string
	listen, certDir       string
	interval              time.Duration
	logFormat             string
	profile               profileFlags
}

func newCheckEndpointsCommand() *cobra.Command {
	f := &checkEndpointsFlags{}
	cmd := &cobra.Command{
		Use:   "check-endpoints",
		Short: "Carry out connectivity checks (run by the network-check-source pod)",
		Long: `Dial the target of each PodNetworkConnectivityCheck whose sourcePod is $POD_NAME, and record the results in its
status, until SIGTERM or SIGINT. The operator creates most checks, and you may add your own. This waits for that
API, and ends with status 0 if the API is removed.

A round dials all targets at once. Each gets 10 seconds for the name lookup, the TCP connection and a TLS handshake,
whose outcome is ignored. spec.tlsClientCert names a Secret with tls.crt and tls.key for that handshake.

The status has, newest first:
  successes  10 entries: DNSResolve, TCPConnect
  failures   10 entries: DNSError, TCPConnectError
  outages    20, each from a failure to the next connection; startLogs has the first 5 entries whose message
             changed, and endLogs the last 5
The condition Reachable is True with TCPConnectSuccess, or False with the latest failure's reason. A change of it is
written at once, and other results every fifth round and at SIGTERM. While the API server is out of reach the known
checks go on, and their status and events are written when it is back.

The pod's Node gets the events ConnectivityOutageDetected and ConnectivityRestored. After more than 30 in 30 seconds
they pause for 30 minutes, and then come as one summary for each reason.

--listen serves the same paths as for "netop start", but is always ready. A deleted check's metrics are dropped.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			return f.run(ctx, cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: the pod's service account)")
	flags.StringVar(&f.namespace, "namespace", "", "namespace of the pod and its checks (default: $POD_NAMESPACE)")
	flags.StringVar(&f.listen, "listen", ":8443", "`host:port` for health checks and metrics, over HTTPS")
	flags.StringVar(&f.certDir, "cert-dir", defaultCertDir, certDirUsage)
	flags.DurationVar(&f.interval, "interval", time.Minute, "time between two rounds of checks")
	flags.StringVar(&f.logFormat, "log-format", "text", "text or json")
	f.profile.addTo(flags)
	return cmd
}

func (f *checkEndpointsFlags) run(ctx context.Context, logs io.Writer) error {
	pod := client.ObjectKey{Namespace: cmp.Or(f.namespace, os.Getenv("POD_NAMESPACE")), Name: os.Getenv("POD_NAME")}
	switch {
	case pod.Name == "":
		return errors.New("environment variable POD_NAME is not set; it must be the sourcePod of the checks to carry out")
	case len(validation.IsDNS1123Label(pod.Namespace)) > 0:
		return fmt.Errorf("--namespace or POD_NAMESPACE is %q, but must be the name of a namespace", pod.Namespace)
	case f.interval <= 0:
		return fmt.Errorf("--interval is %s, but must be positive", f.interval)
	}
	log, _, err := setup.Logging(logs, f.logFormat)
	if err != nil {
		return err
	}
	serving, err := f.profile.config().serving(f.certDir)
	if err != nil {
		return err
	}
	c, err := newPodClient(f.kubeconfig)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return fmt.Errorf("--listen %s: %w", f.listen, err)
	}
	log.Info("starting", "version", readBuildInfo().Version, "pod", pod.String(), "listen", listener.Addr().String())

	registry := prometheus.NewRegistry()
	serving.Client, serving.Log, serving.Metrics = c, log, metricsHandler(registry)
	serving.Ready = func() error { return nil } // its metrics matter most while the API is out of reach
	ctx, stop := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return serve.Run(ctx, listener, serving) })
	checker.Run(ctx, checker.Options{Client: c, Pod: pod, Interval: f.interval, Metrics: registry, Log: log})
	stop()
	return group.Wait()
}
