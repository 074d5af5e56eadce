package proxy

import (
	"cmp"
	"context"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/limit"
	"example.com/internal/marks"
	"example.com/internal/redact"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
	"example.com/netop/status"
)

const invalidConfig status.Reason = "InvalidProxyConfig"

// Controller returns the controller "proxy".
func Controller() control.Controller {
	return control.Controller{Name: "proxy", Source: status.SourceProxy, Reason: "StatusError", New: func(env *control.Env) control.Sync {
		return (&controller{env: env, prober: prober{env: env}}).sync
	}}
}

type controller struct {
	env    *control.Env
	prober prober
	system systemBundle
}

// sync changes the status and the bundle together or not at all: a proxy that
// inspects TLS is useless without its CA.
func (c *controller) sync(ctx context.Context) (time.Duration, error) {
	proxy, err := kube.Find[configv1.Proxy](ctx, c.env.Guest, "", marks.Singleton)
	if proxy == nil {
		return 0, err
	}
	specErr := limit.Check(len(proxy.Spec.ReadinessEndpoints), c.env.Limits().ReadinessEndpoints, "entries in spec.readinessEndpoints of Proxy/cluster")
	if specErr == nil {
		specErr = control.Fault(invalidConfig, validate(proxy.Spec))
	}
	bundle, err := trustedBundle(ctx, c.env, &c.system, proxy.Spec.TrustedCA.Name)
	if err != nil {
		return 0, cmp.Or(specErr, err)
	}
	wanted, refusal := configv1.ProxyStatus{}, specErr
	if refusal == nil && isInUse(proxy.Spec) {
		wanted, refusal = c.statusFor(ctx, proxy.Spec, bundle)
	}
	if err := cmp.Or(refusal, publish(ctx, c.env, bundle, refusal == nil)); err != nil {
		return c.prober.nextTry(), err
	}
	return 0, c.saveStatus(ctx, proxy, wanted)
}

func isInUse(spec configv1.ProxySpec) bool {
	return spec.HTTPProxy != "" || spec.HTTPSProxy != "" || spec.NoProxy != ""
}

func (c *controller) statusFor(ctx context.Context, spec configv1.ProxySpec, bundle string) (configv1.ProxyStatus, error) {
	if err := c.prober.check(ctx, spec, bundle); err != nil {
		return configv1.ProxyStatus{}, err
	}
	list, err := noProxy(ctx, c.env, spec.NoProxy)
	return configv1.ProxyStatus{HTTPProxy: spec.HTTPProxy, HTTPSProxy: spec.HTTPSProxy, NoProxy: list}, err
}

func (c *controller) saveStatus(ctx context.Context, proxy *configv1.Proxy, wanted configv1.ProxyStatus) error {
	if proxy.Status == wanted {
		return nil
	}
	patch := client.MergeFromWithOptions(proxy.DeepCopy(), client.MergeFromWithOptimisticLock{})
	proxy.Status = wanted
	if err := c.env.Guest.Status().Patch(ctx, proxy, patch, client.FieldOwner(names.Operator)); err != nil {
		return fmt.Errorf("writing the status of Proxy/cluster: %w", redact.Error(err))
	}
	return nil
}
