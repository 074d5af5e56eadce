package catalog

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/keymutex"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/internal/invalid"
	"example.com/internal/keyed"
	"example.com/internal/kube"
	"example.com/internal/lease"
	"example.com/internal/logging"
)

// shutdownLimit keeps the last writes within a pod's grace period.
const shutdownLimit = 10 * time.Second

// Controller looks after the CatalogSources of one cluster. It is a
// controller-runtime Runnable, and a Reconciler for a loop of the embedder's own.
type Controller struct {
	options Options
	live    *kube.Connection
	// Two passes of one source at once could each create a Pod.
	passes    keymutex.KeyMutex
	running   atomic.Bool
	openShift atomic.Pointer[bool] // nil until it is known
}

// New makes no request, so the cluster need not be reachable yet.
func New(options Options) (_ *Controller, err error) {
	defer invalid.Options("catalog", &err)
	if err := options.complete(); err != nil {
		return nil, err
	}
	live, err := kube.Connect(options.Config, kube.API{Install: rbacv1.AddToScheme}, kube.API{Install: networkingv1.AddToScheme})
	if err != nil {
		return nil, fmt.Errorf("Options.Config: %w", err)
	}
	return &Controller{options: options, live: live, passes: keymutex.NewHashed(256)}, nil
}

// NeedLeaderElection tells a controller-runtime manager to start the controller
// only as leader.
func (*Controller) NeedLeaderElection() bool { return true }

// Start runs, whenever it has the Lease, until ctx ends. It then closes its connections, says so
// in each status, and returns nil. It may be called again. Trouble with the cluster, such as a missing CRD, is logged and retried.
func (c *Controller) Start(ctx context.Context) error {
	if !c.running.CompareAndSwap(false, true) {
		return errors.New("catalog: the controller is running already")
	}
	defer c.running.Store(false)
	defer c.live.Disconnect()
	ctx = logging.Into(ctx, c.options.Logger, "controller", "catalog")
	work := func(leading context.Context) {
		connected := c.lead(leading)
		if ctx.Err() != nil { // otherwise the Lease is lost, and the status another's to write
			c.letGo(context.WithoutCancel(ctx), connected)
		}
	}
	if c.options.NoLease {
		work(ctx)
	} else {
		lease.Compete(ctx, c.live, leaseOf(c.options.Namespace), work)
	}
	return nil
}

// lead returns the sources whose servers it was watching.
func (c *Controller) lead(ctx context.Context) []client.ObjectKey {
	loop := keyed.New(c.live, c.options.Clock)
	watched, connections := watch(loop, &c.options), newConnections(&c.options, loop.Add)
	loop.Run(ctx, watched.sources.Keys, func(ctx context.Context, key client.ObjectKey) (time.Time, error) {
		// The watches can only say that there is nothing to do. They may lag, so every write follows live reads.
		again, err := c.newPass(watched, connections).run(ctx, key)
		if !errors.Is(err, errWouldWrite) {
			return again, err
		}
		switch err := c.checkOurs(ctx, key.Namespace); {
		case errors.Is(err, lease.ErrTaken):
			connections.close(key)
			return c.options.Clock.Now().Add(c.options.Timing.UpdateCheck), nil
		case err != nil:
			return time.Time{}, err
		}
		return c.ensure(ctx, key, connections)
	})
	return connections.closeAll()
}

// letGo keeps the sources from showing a state that nobody sees any more.
func (c *Controller) letGo(ctx context.Context, sources []client.ObjectKey) {
	ctx, cancel := context.WithTimeout(ctx, shutdownLimit)
	defer cancel()
	var writes errgroup.Group
	writes.SetLimit(16)
	for _, key := range sources {
		writes.Go(func() error {
			p, object := c.newPass(liveCluster{client.WithFieldOwner(c.live, fieldManager)}, nil), emptySource(key)
			if found, err := p.cluster.get(ctx, object); !found {
				return err
			}
			return p.letGo(ctx, object)
		})
	}
	if err := writes.Wait(); err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "cannot mark every connection as shut down")
	}
}

func leaseOf(namespace string) client.ObjectKey {
	if namespace == "" {
		return lease.KeyFor("", "catalog")
	}
	return lease.KeyFor(namespace, "catalog", "local")
}

// checkOurs keeps a controller of all namespaces out of one that has its own.
func (c *Controller) checkOurs(ctx context.Context, namespace string) error {
	if c.options.NoLease || c.options.Namespace != "" {
		return nil
	}
	return lease.NewElector(c.live, leaseOf(namespace)).CheckFree(ctx)
}

// Reconcile makes one source's server exist and fills in its status, from live reads.
// It needs no [Controller.Start], and leaves status.connectionState to that, unless the address has changed.
//
// A failure that shows in the status is an [*Error]. One that only a change can
// mend, such as an invalid spec, is a [reconcile.TerminalError] too.
func (c *Controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if err := c.covers(request.NamespacedName); err != nil {
		return reconcile.Result{}, reconcile.TerminalError(err)
	}
	again, err := c.ensure(logging.Into(ctx, c.options.Logger, "controller", "catalog"), request.NamespacedName, nil)
	if err != nil || again.IsZero() {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(again.Sub(c.options.Clock.Now()), time.Millisecond)}, nil
}

// Check tells whether all of a source's objects exist, among them a Pod that is
// current and not being evicted, ready or not. It is true of any valid address source.
// It only reads. A source or ConfigMap that is missing is an error.
func (c *Controller) Check(ctx context.Context, source client.ObjectKey) (bool, error) {
	if err := c.covers(source); err != nil {
		return false, err
	}
	return c.newPass(liveCluster{c.live}, nil).check(ctx, source)
}

func (c *Controller) ensure(ctx context.Context, key client.ObjectKey, connections *connections) (time.Time, error) {
	c.passes.LockKey(key.String())
	defer c.passes.UnlockKey(key.String()) //nolint:errcheck // always nil
	live := liveCluster{client.WithFieldOwner(c.live, fieldManager)}
	return c.newPass(live, connections).run(ctx, key)
}

func (c *Controller) newPass(cluster cluster, connections *connections) *pass {
	return &pass{options: &c.options, cluster: cluster, connections: connections, assignsUIDs: c.assignsUIDs}
}

// assignsUIDs is true of OpenShift, which refuses a Pod whose UID is outside its namespace's range.
func (c *Controller) assignsUIDs() (bool, error) {
	if c.openShift.Load() == nil {
		_, err := c.live.RESTMapper().RESTMapping(schema.GroupKind{Group: "security.openshift.io", Kind: "SecurityContextConstraints"}, "v1")
		if kube.IgnoreMissing(err) != nil {
			return false, fmt.Errorf("asking whether the cluster assigns UIDs: %w", err)
		}
		c.openShift.Store(new(err == nil))
	}
	return *c.openShift.Load(), nil
}

func (c *Controller) covers(source client.ObjectKey) error {
	if c.options.Namespace != "" && source.Namespace != c.options.Namespace {
		return fmt.Errorf("catalog: %s is outside Options.Namespace", source)
	}
	return nil
}
