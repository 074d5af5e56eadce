// Package control is the pattern that every controller follows: one function
// that reads what it needs, writes what differs and returns. Watching,
// retrying, recovering and reporting are done for it.
package control

import (
	"context"
	"errors"
	"net"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/clock"

	"example.com/internal/kube"
	"example.com/internal/retry"
	"example.com/netop/config"
	"example.com/netop/render"
	"example.com/netop/status"
)

// Controller describes one controller.
type Controller struct {
	// Name is what an embedder selects it by.
	Name string
	// Source is where its failures show. Empty: it never causes Degraded.
	Source status.Source
	// Reason is that of an error that is no *status.Error. Such an error is transient.
	Reason status.Reason
	// Pace is the least time between two runs. Zero: 20 ms.
	Pace time.Duration
	// After names a controller whose first run this one's first had better follow: see [LoopEach].
	After string
	// Throttle, if set, is called before each run of [Runner.Loop], and its result after it.
	Throttle func(context.Context) (done func())
	// New returns the controller's function, and makes no request.
	New func(*Env) Sync
}

// Sync brings all of a controller's objects up to date. It runs again when
// anything that it read through [Env] changes, after an error, and after the
// duration that it returns, if that is not zero. It never sleeps, and logs to
// logr.FromContextOrDiscard(ctx).
type Sync func(ctx context.Context) (again time.Duration, err error)

// Stateless is [Controller.New] for a controller that remembers nothing between runs.
func Stateless(sync func(context.Context, *Env) (time.Duration, error)) func(*Env) Sync {
	return func(env *Env) Sync {
		return func(ctx context.Context) (time.Duration, error) { return sync(ctx, env) }
	}
}

// Env is what a controller works with.
type Env struct {
	Settings

	// Guest is the cluster whose network is managed.
	Guest kube.Cluster
	// Management is the zero value unless hosted.
	Management kube.Cluster
}

// Settings are an instance's options, as far as controllers need them.
type Settings struct {
	Release render.Release
	Hosted  bool
	Clock   clock.Clock
	// PluginRules are those of the embedder's plugin, if it has one.
	PluginRules *config.PluginRules
	// PatchObjects has the embedder's hook change the objects that a side controller is about to write.
	PatchObjects func(context.Context, *Env, ...*unstructured.Unstructured) error
	// SystemTrustBundle returns PEM certificates.
	SystemTrustBundle func() ([]byte, error)
	// ProbeDialer reaches the cluster's proxy for readiness probes.
	ProbeDialer func(ctx context.Context, network, address string) (net.Conn, error)
	// ProxyInternalAPI leaves the internal API host out of noProxy.
	ProxyInternalAPI bool
	// SetVerbosity changes how much the instance logs.
	SetVerbosity func(level int)
}

// Fault is a failure that someone has to put right. It shows at once, unless it is a conflict.
func Fault(reason status.Reason, err error) error {
	if err == nil {
		return nil
	}
	return &status.Error{Reason: reason, Err: err, Transient: retry.IsConflict(err)}
}

// Transient is a failure that shows only if it lasts. An error that already has a reason keeps it.
func Transient(reason status.Reason, err error) error {
	if _, hasReason := errors.AsType[*status.Error](err); hasReason || err == nil {
		return err
	}
	return &status.Error{Reason: reason, Err: err, Transient: true}
}
