// Package egress reaches servers outside the cluster, through its proxy and with its trusted CAs.
package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/net/http/httpproxy"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
)

const (
	bundleName, bundleKey = "trusted-ca-bundle", "ca-bundle.crt"
	// A server that stalls before it answers must not keep the next one from being tried.
	answerTimeout = 30 * time.Second
)

// Route is the cluster's way out. The zero value is direct, with the system's roots.
type Route struct {
	Proxy configv1.ProxyStatus
	Roots string
}

// Read takes the route from Proxy "cluster" and the trusted CA bundle.
func Read(ctx context.Context, reader client.Reader, managedNamespace string) (route Route, _ error) {
	proxy, proxyErr := kube.Find[configv1.Proxy](ctx, reader, "", "cluster")
	if proxy != nil {
		route.Proxy = proxy.Status
	}
	bundle, bundleErr := kube.Find[corev1.ConfigMap](ctx, reader, managedNamespace, bundleName)
	if bundle != nil {
		route.Roots = strings.TrimSpace(bundle.Data[bundleKey])
	}
	return route, errors.Join(proxyErr, bundleErr)
}

// Transport makes a new one. The caller closes its idle connections.
func (r Route) Transport() (*http.Transport, error) {
	var roots *x509.CertPool
	if r.Roots != "" {
		if roots = x509.NewCertPool(); !roots.AppendCertsFromPEM([]byte(r.Roots)) {
			return nil, fmt.Errorf("%s of ConfigMap %s holds no certificate", bundleKey, bundleName)
		}
	}
	proxy := (&httpproxy.Config{HTTPProxy: r.Proxy.HTTPProxy, HTTPSProxy: r.Proxy.HTTPSProxy, NoProxy: r.Proxy.NoProxy}).ProxyFunc()
	return &http.Transport{
		Proxy:                 func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
		DialContext:           (&net.Dialer{Timeout: answerTimeout}).DialContext,
		TLSClientConfig:       &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:   answerTimeout,
		ResponseHeaderTimeout: answerTimeout,
	}, nil
}

// StatusError is an answer other than 200. That of a 404 is [fs.ErrNotExist].
type StatusError int

func (e StatusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
}

// Is serves [errors.Is].
func (e StatusError) Is(target error) bool {
	return e == http.StatusNotFound && target == fs.ErrNotExist
}

// Get opens a URL, over a connection that ends with the body.
func (r Route) Get(ctx context.Context, address *url.URL, accept string) (io.ReadCloser, error) {
	transport, err := r.Transport()
	if err != nil {
		return nil, err
	}
	transport.DisableKeepAlives = true
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	response, err := (&http.Client{Transport: transport}).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // the URL's query may hold a token
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close() // the status says more
		return nil, StatusError(response.StatusCode)
	}
	return response.Body, nil
}
