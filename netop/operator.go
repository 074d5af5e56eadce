package netop

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	netopv1 "github.com/openshift/api/networkoperator/v1"
	operv1 "github.com/openshift/api/operator/v1"
	controlplanev1alpha1 "github.com/openshift/api/operatorcontrolplane/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/internal/invalid"
	"example.com/internal/kube"
	"example.com/internal/lease"
	"example.com/internal/logging"
	"example.com/internal/retry"
	"example.com/internal/watchcache"
	"example.com/netop/internal/commit"
	"example.com/netop/internal/control"
	"example.com/netop/internal/metrics"
	"example.com/netop/internal/pkiapi"
	"example.com/netop/internal/snapshot"
	"example.com/netop/status"
)

// progressPoll is the soonest that a lone Reconcile, which watches nothing, wants to look at a rollout again.
const progressPoll = 5 * time.Second

// Operator manages the network of one cluster. It is a controller-runtime
// Runnable and Reconciler, and is safe for concurrent use.
type Operator struct {
	options    Options
	guest      *kube.Connection
	leaseHome  *kube.Connection // guest, unless the Lease is elsewhere
	management *Management      // nil unless hosted
	status     *status.Manager
	embedders  StatusManager // the part of status that is theirs
	reporter   control.Reporter
	metrics    *metrics.Metrics
	verbosity  logging.Verbosity
	chosen     []control.Controller
	gate       *commit.Gate // nil unless restarts are held

	role       atomic.Pointer[Role]           // while started
	statusLoop atomic.Pointer[control.Runner] // while leading
	mainLoop   atomic.Pointer[control.Runner] // likewise
	paused     atomic.Bool

	mu          sync.Mutex // held by Reconcile and Plan, and to switch runners
	running     bool
	term        *term             // while leading
	loneRunners []*control.Runner // nil until they are needed
	onlooker    *lease.Elector
	progress    progress
}

// progress is what Reconcile last saw under way, and since when.
type progress struct {
	message string
	since   time.Time
}

// term is a started operator's time as the leader.
type term struct {
	runners []*control.Runner // they read from watches
	// atEnd is [context.AfterFunc] for the end of the term.
	atEnd func(func()) (stop func() bool)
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
	statusOptions := status.Options{Operator: StatusOperator(), Version: options.Release.Version, Clock: options.Clock, OnChange: o.wakeStatus}
	if hosted := options.Hosted; hosted != nil {
		statusOptions.Hosted = &status.Hosted{Namespace: hosted.Namespace, Name: hosted.Name, NoConditions: hosted.NoConditions}
		if o.management = hosted.Shared; o.management == nil {
			if o.management, err = newManagement(hosted.Config, nil); err != nil {
				return nil, fmt.Errorf("Options.Hosted.Config: %w", err)
			}
		}
	}
	if err := o.makeConnections(); err != nil {
		return nil, err
	}
	if o.status, err = status.New(statusOptions); err != nil {
		return nil, err
	}
	o.embedders, o.metrics = StatusManager{o.status}, metrics.New(o.exportedConditions)
	o.reporter.Status, o.reporter.Metrics = o.status, o.metrics
	if o.gate, err = options.newGate(); err != nil {
		return nil, err
	}
	if o.chosen, err = o.controllers(); err != nil {
		return nil, err
	}
	o.onlooker = o.newElector()
	return o, nil
}

func (o *Operator) makeConnections() (err error) {
	var kinds *kube.Kinds
	if o.management != nil {
		kinds = o.management.kinds
	} else if kinds, err = kube.NewKinds(networkAPIs()...); err != nil {
		return err
	}
	if o.guest, err = control.Connect(o.options.Config, o.options.Hosted != nil, kinds); err != nil {
		return fmt.Errorf("Options.Config: %w", err)
	}
	if o.leaseHome = o.guest; o.options.Lease.Config != nil {
		if o.leaseHome, err = kinds.Connect(o.options.Lease.Config); err != nil {
			return fmt.Errorf("Options.Lease.Config: %w", err)
		}
	}
	return nil
}

// networkAPIs are what only a network operator reads and writes.
func networkAPIs() []kube.API {
	return []kube.API{
		{GroupVersion: "config.openshift.io/v1", Cluster: []string{"Network"}},
		{GroupVersion: "operator.openshift.io/v1", Cluster: []string{"Network"}},
		{GroupVersion: "network.operator.openshift.io/v1", Install: netopv1.Install, Namespaced: []string{"EgressRouter"}},
		{GroupVersion: "network.operator.openshift.io/v1", Install: pkiapi.Install, Namespaced: []string{"OperatorPKI"}},
		{GroupVersion: "controlplane.operator.openshift.io/v1alpha1", Install: controlplanev1alpha1.Install, Namespaced: []string{"PodNetworkConnectivityCheck"}},
		{GroupVersion: "k8s.cni.cncf.io/v1", Namespaced: []string{"NetworkAttachmentDefinition"}, Plural: "network-attachment-definitions"},
	}
}

// StatusManager returns the operator's status manager.
func (o *Operator) StatusManager() *StatusManager { return &o.embedders }

// exportedConditions leaves a standby out of the metrics, where it would pass for a second cluster.
func (o *Operator) exportedConditions() []operv1.OperatorCondition {
	if role := o.role.Load(); role != nil && *role == RoleStandby {
		return nil
	}
	return o.status.Conditions()
}

// NeedLeaderElection tells a controller-runtime manager to start the operator only as leader.
func (*Operator) NeedLeaderElection() bool { return true }

// Start waits for the cluster's [Lease], and watches and reconciles while it
// holds it. When ctx ends it releases the Lease and returns nil, leaving no
// goroutine, connection or metric, and may be called again.
//
// Neither trouble with the cluster nor a lost Lease ends it: that is retried, and
// shows in the conditions. It fails only if it is running already or cannot register its metrics.
func (o *Operator) Start(ctx context.Context) error {
	o.mu.Lock()
	running := o.running
	o.running = true
	o.mu.Unlock()
	if running {
		return errors.New("netop: the operator is running already")
	}
	o.management.acquire()
	defer func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.running = false
		o.disconnect()
	}()
	if registry := o.options.Metrics; registry != nil {
		if err := registry.Register(o.metrics); err != nil {
			return fmt.Errorf("netop: registering metrics (to share a registry, wrap it with a label per operator): %w", err)
		}
		defer registry.Unregister(o.metrics)
	}
	o.compete(o.withLogger(ctx))
	return nil
}

// work runs the controllers until ctx ends.
func (o *Operator) work(ctx context.Context) {
	o.mu.Lock()
	guestCache := watchcache.New(ctx, o.guest, control.CacheOptions(o.options.Hosted != nil))
	runners := o.newRunners(guestCache, o.management.acquire())
	o.term = &term{runners: runners, atEnd: func(f func()) func() bool { return context.AfterFunc(ctx, f) }}
	o.statusLoop.Store(runners[len(runners)-1])
	o.mu.Unlock()
	o.setRole(RoleLeader, nil)

	for n, runner := range runners {
		if o.chosen[n].Name == commit.Name {
			o.mainLoop.Store(runner)
		}
	}
	control.LoopEach(ctx, runners)

	o.mu.Lock()
	defer o.mu.Unlock()
	o.term = nil
	o.statusLoop.Store(nil)
	o.mainLoop.Store(nil)
	if o.gate != nil {
		o.gate.Last.Store(nil)
	}
	for _, runner := range runners {
		runner.Close()
	}
	guestCache.Close()
	o.management.release()
}

// Reconcile runs each controller once, publishes the status, and says when to
// call again. The request is ignored. It never waits for a rollout: the
// conditions in [Operator.StatusManager] tell how far that has come. The
// longer one stands still, the later it asks to be called, up to [Options.Resync].
//
// It needs no Start. It then reads from the API server, and writes only what
// differs; a started operator reads from its watches. It does not take the
// [Lease], but does nothing while another holds it (see [ErrLeaseHeld]) or the cluster
// is paused. Otherwise the error joins the controllers' failures, each an [*Error] if it counts towards Degraded.
func (o *Operator) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithCancel(o.withLogger(ctx))
	defer cancel()
	o.mu.Lock()
	defer o.mu.Unlock()
	var runners []*control.Runner
	if o.term != nil {
		runners = o.term.runners
		defer o.term.atEnd(cancel)() // no write may outlast the Lease
	} else {
		defer o.connect()()
		if paused, left := o.isPausedNow(ctx); paused {
			return reconcile.Result{RequeueAfter: retry.Sooner(left, o.options.Resync)}, nil
		}
		if err := o.checkLease(ctx); err != nil {
			return reconcile.Result{}, err
		}
		if o.loneRunners == nil {
			o.loneRunners = o.newRunners(nil, nil)
		}
		runners = o.loneRunners
	}
	next, err := control.RunEach(ctx, runners)
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: retry.Sooner(retry.Sooner(next, o.nextLook()), o.options.Resync)}, nil
}

// nextLook waits as long again as a rollout has stood still, since in a cluster
// without workers that is for ever. It is zero if nothing is under way, and needs o.mu.
func (o *Operator) nextLook() time.Duration {
	for _, condition := range o.status.Conditions() {
		if condition.Type == operv1.OperatorStatusTypeProgressing && condition.Status != operv1.ConditionFalse {
			if o.progress.since.IsZero() || o.progress.message != condition.Message {
				o.progress = progress{message: condition.Message, since: o.options.Clock.Now()}
			}
			return max(progressPoll, o.options.Clock.Since(o.progress.since))
		}
	}
	o.progress = progress{}
	return 0
}

// connect is for a call without Start, which must leave nothing open. It needs o.mu.
func (o *Operator) connect() (disconnect func()) {
	o.management.acquire()
	return o.disconnect
}

func (o *Operator) disconnect() {
	o.management.release()
	if !o.running {
		o.guest.Disconnect()
		o.leaseHome.Disconnect()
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
	runners := make([]*control.Runner, len(o.chosen))
	for n, controller := range o.chosen {
		controller.Throttle = o.options.Throttle
		runners[n] = control.NewRunner(controller, *o.liveEnv(), guestCache, managementCache, &o.reporter)
	}
	return runners
}

func (o *Operator) liveEnv() *control.Env {
	env := &control.Env{
		Settings: control.Settings{
			Release: o.options.Release, Hosted: o.options.Hosted != nil, Clock: o.options.Clock,
			SystemTrustBundle: o.options.SystemTrustBundle, ProbeDialer: o.options.ProbeDialer, PatchObjects: o.patch,
			PluginRules: rulesOf(o.options.Plugin), ProxyInternalAPI: o.options.ProxyInternalAPI, SetVerbosity: o.verbosity.Set,
		},
		Guest: kube.Cluster{Client: o.guest, Live: o.guest},
	}
	if o.management != nil {
		env.Management = kube.Cluster{Client: o.management.connection, Live: o.management.connection}
	}
	return env
}

func (o *Operator) passOptions() commit.Options {
	reading := snapshot.Options{Options: o.options.rendering().decide(), APIServer: o.options.APIServer}
	if hosted := o.options.Hosted; hosted != nil {
		reading.ControlPlane = &snapshot.Hosted{
			Namespace: hosted.Namespace, Name: hosted.Name, APIServer: hosted.APIServer, Settings: hosted.Settings, ControlPlane: hosted.ControlPlane,
		}
	}
	return commit.Options{Snapshot: reading, Resync: o.options.Resync, Status: o.status, Metrics: o.metrics, Gate: o.gate}
}
