package proxy

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"example.com/internal/redact"
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/output"
)

const (
	tries       = 3
	tryInterval = time.Second
	tryLimit    = 10 * time.Second
	maxHeaders  = 256 << 10
)

// prober fetches the readiness endpoints, once for each configuration that works.
type prober struct {
	env *control.Env

	config   output.Digest // what the fields below are about
	passed   int           // endpoints, from the first
	failures int           // of the next endpoint
	lastErr  error
	retryAt  time.Time
}

// check makes at most one failing try. It needs a valid spec.
func (p *prober) check(ctx context.Context, spec configv1.ProxySpec, bundle string) error {
	config := output.DigestOf(fmt.Sprintf("%q %q %q\n", spec.HTTPProxy, spec.HTTPSProxy, spec.ReadinessEndpoints) + bundle)
	if config != p.config {
		*p = prober{env: p.env, config: config}
	}
	for p.passed < len(spec.ReadinessEndpoints) {
		if !p.env.Clock.Now().Before(p.retryAt) {
			if p.lastErr = p.try(ctx, spec, bundle); p.lastErr == nil {
				p.passed, p.failures = p.passed+1, 0
				continue
			}
			p.failures, p.retryAt = p.failures+1, p.env.Clock.Now().Add(tryInterval)
		}
		if p.failures < tries {
			return control.Transient(invalidConfig, p.lastErr)
		}
		return control.Fault(invalidConfig, p.lastErr)
	}
	return nil
}

// nextTry is zero once the quick tries are spent, which leaves further ones to the backoff of any error.
func (p *prober) nextTry() time.Duration {
	if p.failures == 0 || p.failures >= tries {
		return 0
	}
	return max(p.retryAt.Sub(p.env.Clock.Now()), 0)
}

func (p *prober) try(ctx context.Context, spec configv1.ProxySpec, bundle string) error {
	endpoint, through, err := route(spec, spec.ReadinessEndpoints[p.passed])
	if err != nil {
		return err
	}
	proxy, err := parseURL(through, "http", "https")
	if err != nil {
		return err
	}
	if err := p.fetch(ctx, endpoint, proxy, bundle); err != nil {
		password, _ := proxy.User.Password()
		return fmt.Errorf("spec.readinessEndpoints[%d] of Proxy/cluster, %s, fails through the proxy at %s: %w",
			p.passed, endpoint.Redacted(), proxy.Host, redact.Error(err, password))
	}
	return nil
}

func (p *prober) fetch(ctx context.Context, endpoint, proxy *url.URL, bundle string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := p.env.Clock.NewTimer(tryLimit)
	defer deadline.Stop()
	go func() {
		select {
		case <-deadline.C():
			cancel(fmt.Errorf("no answer within %s", tryLimit))
		case <-ctx.Done():
		}
	}()

	trust := &tls.Config{MinVersion: tls.VersionTLS12}
	if bundle != "" {
		trust.RootCAs = x509.NewCertPool()
		trust.RootCAs.AppendCertsFromPEM([]byte(bundle))
	}
	transport := &http.Transport{
		Proxy: http.ProxyURL(proxy), DialContext: p.env.ProbeDialer, TLSClientConfig: trust, DisableKeepAlives: true, MaxResponseHeaderBytes: maxHeaders,
	}
	defer transport.CloseIdleConnections() // also ends a dial that the request has given up on
	client := http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.String(), nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusOK || response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("HTTP status %d", response.StatusCode)
	}
	return nil
}
