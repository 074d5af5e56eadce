package netop

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/internal/invalid"
	"example.com/netop/internal/control"
	"example.com/netop/internal/facts"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/logging"
	"example.com/netop/internal/metrics"
	"example.com/netop/internal/operand"
	"example.com/netop/internal/pass"
	"example.com/netop/internal/watchcache"
	"example.com/netop/status"
)

// progressPoll is when a lone Reconcile, which watches nothing, wants to look at a rollout again.
const progressPoll = 5 * time.Second

// StatusManager works out an operator's conditions. An embedder reads them from
// it, and reports failures of its own to it. SetPass and Sync are the operator's to call.
type StatusManager = status.Manager

// Error is a failure with the reason that the Degraded condition shows. Find it with errors.As.
type Error = status.Error

// Operator manages the network of one cluster. It is a controller-runtime
// Runnable and Reconciler, and is safe for concurrent use.
type Operator struct {
	options    Options
	guest      *kube.Connection
	management *Management // nil unless hosted
	status     *StatusManager
	reporter   control.Reporter
	metrics    *metrics.Metrics
	verbosity  logging.Verbosity
	chosen     []control.Controller

	running     atomic.Bool
	statusLoop  atomic.Pointer[control.Runner] // while started
	mu          sync.Mutex                     // held by Reconcile and Plan, and to switch runners
	runners     []*control.Runner              // read from watches while started
	loneRunners []*control.Runner
}

// New checks the options. It makes no request, so the cluster need not be reachable yet.
func New(options Options) (_ *Operator, err error) {
	defer invalid.Options("netop", &err)
	if err := options.check(); err != nil {
		return nil, err
	}
	if err := options.setDefaults(); err != nil {
		return nil, err
	}
	o := &Operator{options: options}
	if o.guest, err = kube.Connect(options.Config); err != nil {
		return nil, fmt.Errorf("Options.Config: %w", err)
	}
	statusOptions := status.Options{Version: options.Release.Version, Clock: options.Clock, OnChange: o.wakeStatus}
	if hosted := options.Hosted; hosted != nil {
		statusOptions.Hosted = &status.Hosted{Namespace: hosted.Namespace, Name: hosted.Name, NoConditions: hosted.NoConditions}
		if o.management = hosted.Shared; o.management == nil {
			if o.management, err = newManagement(hosted.Config, nil); err != nil {
				return nil, fmt.Errorf("Options.Hosted.Config: %w", err)
			}
		}
	}
	if o.status, err = status.New(statusOptions); err != nil {
		return nil, err
	}
	o.reporter.Status, o.metrics = o.status, metrics.New(o.status.Conditions)
	if o.chosen, err = o.controllers(); err != nil {
		return nil, err
	}
	o.loneRunners = o.newRunners(nil, nil)
	return o, nil
}

// StatusManager returns the operator's status manager.
func (o *Operator) StatusManager() *StatusManager { return o.status }

// NeedLeaderElection tells a controller-runtime manager to start the operator
// only as leader. Whoever calls Start must see to it that a cluster has one writer.
func (*Operator) NeedLeaderElection() bool { return true }

// Start watches the cluster and reconciles until ctx ends. It then returns nil,
// leaving no goroutine, connection or metric, and may be called again.
//
// Trouble with the cluster does not end it: that is retried, and shows in the
// conditions. It fails only if it is running already or cannot register its metrics.
func (o *Operator) Start(ctx context.Context) error {
	if !o.running.CompareAndSwap(false, true) {
		return errors.New("netop: the operator is running already")
	}
	defer o.running.Store(false)
	if registry := o.options.Metrics; registry != nil {
		if err := registry.Register(o.metrics); err != nil {
			return fmt.Errorf("netop: registering metrics (to share a registry, wrap it with a label per operator): %w", err)
		}
		defer registry.Unregister(o.metrics)
	}
	ctx = o.withLogger(ctx)

	o.mu.Lock()
	guestCache := watchcache.New(ctx, o.guest, watchcache.Options{WatchCRDs: true})
	runners := o.newRunners(guestCache, o.management.acquire())
	o.runners = runners
	o.statusLoop.Store(runners[len(runners)-1])
	o.mu.Unlock()

	var loops sync.WaitGroup
	for _, runner := range runners {
		loops.Go(func() { runner.Loop(ctx) })
	}
	loops.Wait()

	o.mu.Lock()
	defer o.mu.Unlock()
	o.runners = nil
	o.statusLoop.Store(nil)
	for _, runner := range runners {
		runner.Close()
	}
	guestCache.Close()
	o.guest.Disconnect()
	o.management.release()
	return nil
}

// Reconcile runs each controller once, publishes the status, and says when to
// call again. The request is ignored. It never waits for a rollout: the
// conditions in [Operator.StatusManager] tell how far that has come.
//
// It needs no Start. It then reads from the API server, and writes only what
// differs; a started operator reads from its watches. The error joins the
// controllers' failures, each an [*Error] if it counts towards Degraded.
func (o *Operator) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	ctx = o.withLogger(ctx)
	o.mu.Lock()
	defer o.mu.Unlock()
	runners := o.runners
	if runners == nil {
		runners = o.loneRunners
		defer o.connect()()
	}
	next, err := control.RunEach(ctx, runners)
	if err != nil {
		return reconcile.Result{}, err
	}
	next = control.Sooner(next, o.options.Resync)
	for _, condition := range o.status.Conditions() {
		if condition.Type == operv1.OperatorStatusTypeProgressing && condition.Status != operv1.ConditionFalse {
			next = control.Sooner(next, progressPoll)
		}
	}
	return reconcile.Result{RequeueAfter: next}, nil
}

// connect is for a call without Start, which must leave nothing open. It needs o.mu.
func (o *Operator) connect() (disconnect func()) {
	o.management.acquire()
	return func() {
		o.management.release()
		if o.runners == nil {
			o.guest.Disconnect()
		}
	}
}

func (o *Operator) withLogger(ctx context.Context) context.Context {
	log := logging.Or(ctx, o.options.Logger)
	return logr.NewContext(ctx, o.verbosity.Limit(log))
}

func (o *Operator) wakeStatus() {
	if runner := o.statusLoop.Load(); runner != nil {
		runner.Wake()
	}
}

func (o *Operator) newRunners(guestCache, managementCache *watchcache.Cache) []*control.Runner {
	env := o.liveEnv()
	guest, management := control.Access{Live: env.Guest, Cache: guestCache}, control.Access{Live: env.Management, Cache: managementCache}
	runners := make([]*control.Runner, len(o.chosen))
	for n, controller := range o.chosen {
		runners[n] = control.NewRunner(controller, env.Settings, guest, management, &o.reporter)
	}
	return runners
}

func (o *Operator) liveEnv() *control.Env {
	env := &control.Env{
		Settings: control.Settings{
			Release: o.options.Release, Hosted: o.options.Hosted != nil, Clock: o.options.Clock,
			SystemTrustBundle: o.options.SystemTrustBundle, ProbeDialer: o.options.ProbeDialer,
			PluginRules: rulesOf(o.options.Plugin), ProxyInternalAPI: o.options.ProxyInternalAPI, SetVerbosity: o.verbosity.Set,
		},
		Guest: control.Cluster{Client: o.guest, Live: o.guest},
	}
	if o.management != nil {
		env.Management = control.Cluster{Client: o.management.connection, Live: o.management.connection}
	}
	return env
}

func (o *Operator) passOptions() pass.Options {
	options := pass.Options{
		Facts:      facts.Options{APIServer: o.options.APIServer},
		Components: append(operand.All(), o.options.Components...),
		Plugin:     o.options.Plugin,
		Adjust:     o.options.Adjust,
		Resync:     o.options.Resync,
		Status:     o.status,
		Metrics:    o.metrics,
	}
	if hosted := o.options.Hosted; hosted != nil {
		options.Facts.Hosted = &facts.Hosted{
			Namespace: hosted.Namespace, Name: hosted.Name, APIServer: hosted.APIServer, Settings: hosted.Settings, ControlPlane: hosted.ControlPlane,
		}
	}
	return options
}
