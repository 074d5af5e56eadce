package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"

	"example.com/internal/invalid"
	"example.com/internal/logging"
	"example.com/internal/retry"
	"example.com/netop"
)

const (
	restartPause = 30 * time.Second
	// Clusters that start together would resync together, and each pass takes
	// more memory than its cluster does at rest. So each gets a period of its own.
	longestResync, resyncSpread = 3 * time.Minute, 30 * time.Second
)

// ErrInvalidOptions is wrapped by the errors of [New] and [Fleet.Set]. It is the same value in each of netop's packages.
var ErrInvalidOptions = invalid.ErrOptions

// Options configure a [Fleet]. The zero value runs every cluster in this process.
type Options struct {
	// Leases, if set, divide the clusters between the replicas that name the same ones.
	Leases *Leases
	// Waves pace the restarts that no cluster asked for.
	Waves Waves
	// MaxPasses is the most clusters whose controllers run at one moment in this
	// process. One that has been at it for five seconds no longer counts, so
	// clusters that hang cannot keep the others waiting. Zero: 16.
	MaxPasses int
	// Logger is that of the context when zero. Each cluster's lines have its name.
	Logger logr.Logger
	// Metrics gets the metrics of each running cluster, labelled cluster=<name>,
	// its release and pending change among them, unless the cluster's own
	// options name a registry. With Leases it also gets the number of clusters that no replica runs. Nil: none.
	Metrics prometheus.Registerer
}

// Fleet is a changing set of clusters. It is a controller-runtime Runnable, and
// is safe for concurrent use.
type Fleet struct {
	options Options
	replica *replica // nil without leases
	uid     types.UID
	passes  *semaphore.Weighted

	ledger memoryLedger // without leases

	mu      sync.Mutex
	members map[string]*member
	runs    map[string]*run
	held    map[string]types.UID // the clusters whose Lease is ours, and its UID
	removed sets.Set[string]     // since the waves last looked
	// launch starts an operator. It is nil unless the fleet is started.
	launch  func(name string, m *member) *run
	started bool
}

// member is a cluster as it was last set. It has an operator only while it runs
// here: most run on other replicas, and what an earlier run knew is stale.
type member struct {
	revision string
	options  netop.Options
}

// run is an operator from its start until it has stopped.
type run struct {
	member *member
	stop   context.CancelFunc
	done   chan struct{}
	// The rest is nil until it has started.
	operator atomic.Pointer[netop.Operator]
	role     atomic.Pointer[netop.Role]
	slot     atomic.Pointer[slot] // its place in a wave, if it has one
}

// active returns nil until the operator has started, and while it stands by.
func (r *run) active() *netop.Operator {
	if role := r.role.Load(); role == nil || *role == netop.RoleStandby {
		return nil
	}
	return r.operator.Load()
}

// New makes no request.
func New(options Options) (_ *Fleet, err error) {
	defer invalid.Options("fleet", &err)
	if options.Waves, err = options.Waves.withDefaults(); err != nil {
		return nil, err
	}
	if options.MaxPasses < 0 {
		return nil, errors.New("Options.MaxPasses is negative")
	}
	options.MaxPasses = cmp.Or(options.MaxPasses, defaultPasses)
	f := &Fleet{
		options: options, uid: uuid.NewUUID(), passes: semaphore.NewWeighted(int64(options.MaxPasses)),
		members: map[string]*member{}, runs: map[string]*run{}, removed: sets.New[string](),
	}
	if options.Leases != nil {
		if f.replica, err = newReplica(f, *options.Leases); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Set adds a cluster, or replaces its operator, and returns without waiting.
// The old operator has stopped before the new one starts.
//
// revision stands for the options, such as a hash of the release and the
// credentials: while it is the same, Set does nothing. Restarts that the options
// cause wait for their wave, unless the release or [netop.Options.Asked] changed too.
// If the options are refused, the cluster goes on as before. With [Options.Leases],
// set every cluster on every replica. A zero Resync is up to half a minute shorter
// here, so that the clusters' passes do not coincide.
func (f *Fleet) Set(name, revision string, options netop.Options) error {
	if name == "" {
		return fmt.Errorf("fleet: %w: a cluster needs a name", ErrInvalidOptions)
	}
	f.mu.Lock()
	known := f.members[name]
	f.mu.Unlock()
	if known != nil && known.revision == revision {
		return nil
	}
	if options.Metrics == nil && f.options.Metrics != nil {
		options.Metrics = prometheus.WrapRegistererWith(prometheus.Labels{"cluster": name}, f.options.Metrics)
	}
	if options.Resync == 0 {
		options.Resync = longestResync - rand.N(resyncSpread) //nolint:gosec // jitter
	}
	options.HoldRestarts = true
	if _, err := netop.New(options); err != nil {
		return fmt.Errorf("fleet: cluster %s: %w", name, err)
	}
	f.change(func() {
		f.members[name] = &member{revision: revision, options: detach(options)}
		f.removed.Delete(name)
	})
	return nil
}

// detach copies what a caller is likely to reuse for its next cluster.
func detach(options netop.Options) netop.Options {
	options.Config = rest.CopyConfig(options.Config)
	options.Controllers, options.Components = slices.Clone(options.Controllers), slices.Clone(options.Components)
	options.Asked = maps.Clone(options.Asked)
	if config := options.Lease.Config; config != nil {
		options.Lease.Config = rest.CopyConfig(config)
	}
	if options.Hosted != nil {
		options.Hosted = new(*options.Hosted)
		if config := options.Hosted.Config; config != nil {
			options.Hosted.Config = rest.CopyConfig(config)
		}
	}
	return options
}

// Remove stops a cluster's operator and frees all that it held. The cluster's
// network stays as it is, and it gives up its place in a wave. An error means that ctx ended first; the operator stops even so.
func (f *Fleet) Remove(ctx context.Context, name string) error {
	f.mu.Lock()
	delete(f.members, name)
	f.removed.Insert(name)
	f.converge()
	stopping := f.runs[name]
	f.mu.Unlock()
	if stopping == nil {
		return nil
	}
	select {
	case <-stopping.done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("fleet: waiting for cluster %s to stop: %w", name, ctx.Err())
	}
}

// Running returns the sorted names of the clusters that this process is running,
// reachable or not. It leaves out one whose operator could not start, or waits
// for another holder of its [netop.Lease]; the log has the cause.
func (f *Fleet) Running() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.runs)), func(name string) bool { return f.runs[name].active() == nil })
}

// StatusManager returns that of a cluster, or nil unless this process is running it.
func (f *Fleet) StatusManager(name string) *netop.StatusManager {
	f.mu.Lock()
	defer f.mu.Unlock()
	if running := f.runs[name]; running != nil {
		if operator := running.active(); operator != nil {
			return operator.StatusManager()
		}
	}
	return nil
}

// NeedLeaderElection tells a controller-runtime manager whether to start the
// fleet only as leader, which is so unless it has leases of its own.
func (f *Fleet) NeedLeaderElection() bool { return f.replica == nil }

// Start runs the clusters until ctx ends, and returns once all have stopped. It may then be called again.
func (f *Fleet) Start(ctx context.Context) error {
	ctx = logr.NewContext(ctx, logging.Or(ctx, f.options.Logger))
	f.mu.Lock()
	if f.started {
		f.mu.Unlock()
		return errors.New("fleet: it is running already")
	}
	if f.replica != nil && f.options.Metrics != nil {
		if err := f.options.Metrics.Register(f.replica.unowned); err != nil {
			f.mu.Unlock()
			return fmt.Errorf("fleet: registering metrics: %w", err)
		}
		defer f.options.Metrics.Unregister(f.replica.unowned)
	}
	f.started, f.launch = true, func(name string, m *member) *run { return f.start(ctx, name, m) }
	f.converge()
	f.mu.Unlock()

	if f.replica != nil {
		f.replica.run(ctx)
	} else {
		f.makeWaves(ctx, &f.ledger)
	}
	f.change(func() { f.launch = nil })
	f.awaitRuns()
	f.change(func() { f.started = false })
	return nil
}

func (f *Fleet) start(ctx context.Context, name string, m *member) *run {
	log := logr.FromContextOrDiscard(ctx).WithValues("cluster", name)
	running, stop := context.WithCancel(logr.NewContext(ctx, log))
	r := &run{member: m, stop: stop, done: make(chan struct{})}
	// The fleet already keeps its own operators of a cluster apart, so one need not wait out
	// the cluster's Lease when the last could not release it.
	options := m.options
	options.Lease.Identity = cmp.Or(options.Lease.Identity, fmt.Sprintf("fleet_%s_%s", name, cmp.Or(f.held[name], f.uid)))
	options.Throttle = (&turns{passes: f.passes, also: options.Throttle}).await
	go func() {
		defer close(r.done)
		defer stop()
		for running.Err() == nil {
			if err := r.operate(running, options); err != nil { // such as a certificate file that has gone
				log.Error(err, "could not start the operator")
				retry.Pause(running, restartPause)
			}
		}
		f.change(func() {
			delete(f.runs, name)
			if ctx.Err() != nil {
				f.launch = nil
			}
		})
	}()
	return r
}

func (r *run) operate(ctx context.Context, options netop.Options) error {
	tell := options.Lease.OnRole
	options.Lease.OnRole = func(role netop.Role, cause error) {
		r.role.Store(&role)
		if tell != nil {
			tell(role, cause)
		}
	}
	operator, err := netop.New(options)
	if err != nil {
		return err
	}
	r.operator.Store(operator)
	if registry := options.Metrics; registry != nil {
		info := newInfo(r)
		if err := registry.Register(info); err != nil {
			return fmt.Errorf("registering metrics: %w", err)
		}
		defer registry.Unregister(info)
	}
	return operator.Start(ctx)
}

func (f *Fleet) change(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
	f.converge()
}

// converge stops what must not run and starts what may. It needs f.mu.
func (f *Fleet) converge() {
	allowed := func(name string) bool { return f.launch != nil && (f.replica == nil || f.held[name] != "") }
	for name, running := range f.runs {
		if running.member != f.members[name] || !allowed(name) {
			running.stop()
		}
	}
	for name, m := range f.members {
		if f.runs[name] == nil && allowed(name) {
			f.runs[name] = f.launch(name, m)
		}
	}
	if f.replica != nil {
		f.replica.woken.Raise()
	}
}

// awaitRuns waits for the present runs, which must have been told to stop.
func (f *Fleet) awaitRuns() {
	f.mu.Lock()
	runs := slices.Collect(maps.Values(f.runs))
	f.mu.Unlock()
	for _, running := range runs {
		<-running.done
	}
}

// hold says which leases are ours, and returns the clusters that are wanted here.
// A lease that is not in use may be given up: its cluster will not start
// before a later call has it again.
func (f *Fleet) hold(leases map[string]types.UID) (wanted []string, inUse sets.Set[string]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	held := maps.Clone(leases)
	maps.DeleteFunc(held, func(name string, _ types.UID) bool { return f.members[name] == nil })
	if !maps.Equal(held, f.held) {
		f.held = held
		f.converge()
	}
	return slices.Sorted(maps.Keys(f.members)), sets.KeySet(held).Union(sets.KeySet(f.runs))
}
