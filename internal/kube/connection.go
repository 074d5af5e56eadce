// Package kube connects to an API server, and holds the few calls that every
// controller makes in the same way.
package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Connection is an uncached client with network connections of its own.
type Connection struct {
	client.WithWatch

	config     *rest.Config
	httpClient *http.Client
	codecs     serializer.CodecFactory
	transport  http.RoundTripper
	dialer     *connrotation.Dialer
}

// Connect is [Kinds.Connect] with kinds of its own.
func Connect(config *rest.Config, more ...API) (*Connection, error) {
	kinds, err := NewKinds(more...)
	if err != nil {
		return nil, err
	}
	return kinds.Connect(config)
}

// Connect makes no request. Unless config sets a rate limit there is none:
// the API server's priority and fairness protects it better than a client can.
func (k *Kinds) Connect(config *rest.Config) (*Connection, error) {
	if config == nil {
		return nil, errors.New("no REST config")
	}
	config = rest.CopyConfig(config)
	if config.QPS == 0 && config.RateLimiter == nil {
		config.QPS = -1
	}
	if config.UserAgent == "" {
		config.UserAgent = "netop"
	}
	if config.WarningHandler == nil && config.WarningHandlerWithContext == nil {
		config.WarningHandlerWithContext = warningLogger{}
	}
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}).DialContext
	}
	dialer := connrotation.NewDialer(config.Dial)
	config.Dial = dialer.DialContext
	// client-go keeps transports in a process-wide cache, unless they have a proxy function.
	if config.Proxy == nil && config.Transport == nil {
		config.Proxy = http.ProxyFromEnvironment
	}
	var own http.RoundTripper // from beneath the caller's wrappers, which may hide it
	if config.Transport == nil {
		config.WrapTransport = transport.Wrappers(func(base http.RoundTripper) http.RoundTripper { own = base; return base }, config.WrapTransport)
	}

	httpClient, err := httpClientFor(config, dialer)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	mapper, err := newMapper(config, httpClient, k.mappings)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	live, err := client.NewWithWatch(config, client.Options{HTTPClient: httpClient, Scheme: k.scheme, Mapper: mapper})
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	return &Connection{WithWatch: live, config: config, httpClient: httpClient, codecs: k.codecs, transport: own, dialer: dialer}, nil
}

func httpClientFor(config *rest.Config, dialer *connrotation.Dialer) (*http.Client, error) {
	settings, err := config.TransportConfig()
	if err == nil {
		err = followCertificateFiles(settings, dialer.CloseAll)
	}
	if err != nil {
		return nil, err
	}
	roundTripper, err := transport.New(settings)
	return &http.Client{Transport: roundTripper, Timeout: config.Timeout}, err
}

// Disconnect closes the network connections. The next request opens a new one.
func (c *Connection) Disconnect() {
	utilnet.CloseIdleConnectionsFor(c.transport) // a dial outlives the request that it was for, unless this ends it
	c.dialer.CloseAll()
}

type warningLogger struct{}

func (warningLogger) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	logr.FromContextOrDiscard(ctx).V(1).Info("API server warning", "warning", text)
}

// IsMissing tells whether err says that the object, or its whole API, does not exist.
func IsMissing(err error) bool {
	return apierrors.IsNotFound(err) || meta.IsNoMatchError(err)
}

// IgnoreMissing returns nil for an error that [IsMissing] accepts.
func IgnoreMissing(err error) error {
	if IsMissing(err) {
		return nil
	}
	return err
}

// Cluster is a controller's access to one API server.
type Cluster struct {
	// Client reads from watches in a started instance (see package
	// watchcache), and from the API server in a lone Reconcile.
	client.Client

	// Live always asks the API server, and wakes nobody.
	Live client.Reader
}
