// Package serve is the operator's HTTPS endpoint: health checks for anyone,
// and metrics for those whom the API server allows.
package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	requestTimeout  = 30 * time.Second
	shutdownTimeout = 2 * time.Second
)

// Options configure [Run].
type Options struct {
	// CertFile and KeyFile are read anew for every connection. Until they hold
	// a pair, a self-signed certificate is served.
	CertFile, KeyFile string
	// MinTLSVersion is TLS 1.2 when zero.
	MinTLSVersion uint16
	// CipherSuites are Go's defaults when nil.
	CipherSuites []uint16
	// Client reviews callers.
	Client  client.Client
	Metrics http.Handler
	// Ready returns why the process is not ready, or nil.
	Ready func() error
	Log   *slog.Logger
}

// Run serves on listener until ctx ends.
func Run(ctx context.Context, listener net.Listener, options Options) error {
	mux := http.NewServeMux()
	alive := check(func() error { return nil })
	mux.Handle("GET /healthz", alive)
	mux.Handle("GET /livez", alive)
	mux.Handle("GET /readyz", check(options.Ready))
	mux.Handle("GET /metrics", newGuard(options.Client, options.Log).protect(options.Metrics))

	certificates := &certificates{certFile: options.CertFile, keyFile: options.KeyFile, log: options.Log}
	server := &http.Server{
		Handler: mux,
		TLSConfig: &tls.Config{
			MinVersion:     max(options.MinTLSVersion, tls.VersionTLS12),
			CipherSuites:   options.CipherSuites,
			GetCertificate: certificates.current,
			ClientAuth:     tls.RequestClientCert, // the guard verifies it, against the cluster's CA of the moment
		},
		Protocols:      &http.Protocols{},
		ReadTimeout:    requestTimeout,
		WriteTimeout:   requestTimeout,
		IdleTimeout:    3 * requestTimeout,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(options.Log.Handler(), slog.LevelDebug), // mostly probes that hang up
	}
	server.Protocols.SetHTTP1(true) // HTTP/2 would let an anonymous caller open streams without end

	failed := make(chan error, 1)
	go func() { failed <- server.ServeTLS(listener, "", "") }()
	select {
	case err := <-failed:
		return fmt.Errorf("serving on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

func check(probe func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := probe(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprint(w, "ok")
	}
}
