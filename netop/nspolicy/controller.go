package nspolicy

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/invalid"
	"example.com/internal/kube"
	"example.com/internal/lease"
	"example.com/internal/logging"
	"example.com/internal/retry"
)

// Controller enforces the policies and the isolation of one cluster. It is a controller-runtime Runnable.
type Controller struct {
	options Options
	live    *kube.Connection
	resync  retry.Signal
	running atomic.Bool
}

// New makes no request, so the cluster need not be reachable yet.
func New(options Options) (_ *Controller, err error) {
	defer invalid.Options("nspolicy", &err)
	if err := options.complete(); err != nil {
		return nil, err
	}
	live, err := kube.Connect(options.Config)
	if err != nil {
		return nil, fmt.Errorf("Options.Config: %w", err)
	}
	return &Controller{options: options, live: live, resync: retry.NewSignal()}, nil
}

// NeedLeaderElection tells a controller-runtime manager to start the controller
// only as leader.
func (*Controller) NeedLeaderElection() bool { return true }

// Resync asks for a look at every policy and namespace, after a change that no
// watch shows: to a workspace, or in a [Provider]'s back end. It never blocks.
func (c *Controller) Resync() { c.resync.Raise() }

// Start runs, whenever it has the Lease, until ctx ends, and then returns nil. It may be called again.
// Trouble with the cluster, such as a missing CRD, is logged and retried.
func (c *Controller) Start(ctx context.Context) error {
	if !c.running.CompareAndSwap(false, true) {
		return errors.New("nspolicy: the controller is running already")
	}
	defer c.running.Store(false)
	defer c.live.Disconnect()
	ctx = logging.Into(ctx, c.options.Logger, "controller", "nspolicy")
	if c.options.NoLease {
		c.lead(ctx)
	} else {
		lease.Compete(ctx, c.live, lease.KeyFor("", "nspolicy"), c.lead)
	}
	return nil
}

func (c *Controller) lead(ctx context.Context) {
	r := newReconciler(&c.options, client.WithFieldOwner(c.live, controllerName), c.live)
	var resyncs sync.WaitGroup
	defer resyncs.Wait()
	resyncs.Go(func() {
		for retry.Await(ctx, c.options.Clock, c.options.Clock.Now().Add(c.options.Resync), c.resync) {
			r.loop.Add(r.all()...)
		}
	})
	r.loop.Run(ctx, r.all, func(ctx context.Context, key client.ObjectKey) (time.Time, error) {
		if key.Namespace == "" {
			return time.Time{}, r.reconcileNamespace(ctx, key.Name)
		}
		return time.Time{}, r.reconcilePolicy(ctx, key)
	})
}
