package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"example.com/internal/kube"
	"example.com/internal/logging"
	"example.com/netop/release/internal/payload"
	"example.com/netop/release/internal/signature"
)

const defaultQPS = 20

// Operator keeps one cluster at the release that its ClusterVersion asks for.
// It is a controller-runtime Runnable.
type Operator struct {
	options  Options
	local    *payload.Payload
	verifier *signature.Verifier
	// Passes have connections of their own, so that their rate limit never delays the status.
	live, steady, burst *kube.Connection
	running             atomic.Bool
}

// New loads the local payload and its keys. It makes no request, so the cluster need not be reachable yet.
func New(options Options) (_ *Operator, err error) {
	if err := options.complete(); err != nil {
		return nil, fmt.Errorf("release: %w: %w", ErrInvalidOptions, err)
	}
	o := &Operator{options: options}
	if o.local, err = payload.Load(options.Payload, options.Image, options.Profile); err == nil {
		o.verifier, err = verifierOf(o.local.Select(payload.Filter{Profile: options.Profile, ExcludeID: options.ExcludeID}).Manifests, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("release: %w: %w", ErrInvalidPayload, err)
	}
	var errs [3]error
	o.live, errs[0] = kube.Connect(options.Config)
	o.steady, errs[1] = kube.Connect(limited(options.Config, defaultQPS))
	o.burst, errs[2] = kube.Connect(limited(options.Config, 2*defaultQPS))
	for _, err := range errs {
		if err != nil {
			return nil, fmt.Errorf("release: %w: Options.Config: %w", ErrInvalidOptions, err)
		}
	}
	return o, nil
}

func limited(config *rest.Config, qps int) *rest.Config {
	config = rest.CopyConfig(config)
	if config.QPS == 0 && config.RateLimiter == nil {
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(float32(qps), 2*qps)
	}
	return config
}

// verifierOf trusts what the manifests do, and more, which is in the form of their ConfigMap's data.
func verifierOf(manifests []payload.Manifest, more map[string]string) (*signature.Verifier, error) {
	n := slices.IndexFunc(manifests, func(m payload.Manifest) bool {
		_, marked := m.Annotations[signature.TrustAnnotation]
		return marked && m.Group == "" && m.Kind == "ConfigMap"
	})
	switch {
	case n < 0 && more == nil:
		return &signature.Verifier{}, nil
	case n < 0:
		return signature.NewVerifier(more, nil)
	}
	var trust corev1.ConfigMap
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(manifests[n].Object.Object, &trust); err != nil {
		return nil, fmt.Errorf("%s: %w", manifests[n].File, err)
	}
	verifier, err := signature.NewVerifier(labels.Merge(trust.Data, more), trust.BinaryData)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", manifests[n].File, manifests[n].ID, err)
	}
	return verifier, nil
}

// NeedLeaderElection tells a controller-runtime manager to start the operator
// only as leader.
func (*Operator) NeedLeaderElection() bool { return true }

// Start runs, whenever it has the Lease, until ctx ends. It then stops applying,
// writes the status and the verified signatures once more, and returns nil. It may be called again.
//
// Trouble with the cluster or with a release does not end it: that is retried,
// and shows on the ClusterVersion. It fails if ctx ends before the cluster could
// be read, if a function from the options panics, or if stopping takes longer
// than [Timing.Shutdown].
func (o *Operator) Start(ctx context.Context) error {
	if !o.running.CompareAndSwap(false, true) {
		return errors.New("release: the operator is running already")
	}
	defer o.running.Store(false)
	ctx = logging.Into(ctx, o.options.Logger)
	if !o.verifier.TrustsAny() {
		logr.FromContextOrDiscard(ctx).Info("the local payload has no keys, so no other release can be verified", "annotation", signature.TrustAnnotation)
	}
	defer o.live.Disconnect()
	defer o.steady.Disconnect()
	defer o.burst.Disconnect()
	return o.compete(ctx)
}
