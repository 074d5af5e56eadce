// Package deliver runs passes that bring a payload's manifests into a cluster.
package deliver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
	"example.com/netop/release/internal/failure"
	"example.com/netop/release/internal/payload"
	"example.com/netop/release/internal/taskgraph"
)

// Work is a payload, and what the ClusterVersion says about applying it.
type Work struct {
	Manifests    []payload.Manifest
	Skipped      []string
	Capabilities []string
	Overrides    []configv1.ComponentOverride
	Owner        metav1.OwnerReference
}

// Options configure a [Deliverer]. All are required.
type Options struct {
	// Client does not cache. Burst is the same with a higher rate limit, for an install.
	Client, Burst client.Client
	// Watched reads what is awaited, so that its owner learns of a change.
	Watched client.Reader
	Clock   clock.Clock
	// InstallRetry and UpdateRetry are the pauses before a task's second attempt.
	InstallRetry, UpdateRetry time.Duration
	// SharesLease means that the payload's own operator would wait for ours, and so may be started.
	SharesLease bool
}

// Deliverer keeps what one pass leaves for the next. Passes must not overlap.
type Deliverer struct {
	options  Options
	deleting atomic.Pointer[[]string]

	mu        sync.Mutex
	appliers  map[payload.ID]*objectApplier
	firstLook map[string]time.Time // by ClusterOperator
}

// New makes no request.
func New(options Options) *Deliverer {
	return &Deliverer{options: options, appliers: map[payload.ID]*objectApplier{}, firstLook: map[string]time.Time{}}
}

// pass is one run through a task graph.
type pass struct {
	*Deliverer
	Work

	mode     taskgraph.Mode
	client   client.Client
	listings *listings
}

// Pass applies the manifests once. It calls onDone with the count after each
// that succeeds, and returns the last count.
func (d *Deliverer) Pass(ctx context.Context, work Work, mode taskgraph.Mode, attempt uint64, onDone func(int)) (done int, obstacles []failure.Obstacle) {
	p := &pass{Deliverer: d, Work: work, mode: mode, client: d.options.Client}
	if mode == taskgraph.Initializing {
		p.client = d.options.Burst
	}
	p.listings = &listings{reader: p.client}

	var mu sync.Mutex
	taskgraph.Plan(work.Manifests, mode, attempt).Run(ctx, func(node taskgraph.Node) bool {
		p.precreateOperators(ctx, node)
		for _, n := range node {
			succeeded, obstacle := p.runTask(ctx, n)
			mu.Lock()
			if succeeded {
				done++
				onDone(done)
			} else if obstacle != nil {
				obstacles = append(obstacles, *obstacle)
			}
			mu.Unlock()
			if !succeeded {
				return false
			}
		}
		return true
	})
	p.surveyDeletions(ctx)
	if len(work.Skipped) > 0 {
		obstacles = append(obstacles, failure.Obstacle{
			Reason: "UpdatePayloadFilesSkipped", Effect: failure.Fail,
			Message: "only the release's own cluster version operator can finish, since these files were skipped: " + strings.Join(work.Skipped, "; "),
		})
	}
	return done, obstacles
}

// turnTo forgets what concerned only earlier work.
func (d *Deliverer) turnTo(work Work) {
	wanted := map[payload.ID]bool{}
	for _, m := range work.Manifests {
		wanted[m.ID] = true
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.firstLook)
	maps.DeleteFunc(d.appliers, func(id payload.ID, _ *objectApplier) bool { return !wanted[id] })
	for _, applier := range d.appliers {
		applier.misfits = misfits{} // the new work may bring the schema
	}
}

// runTask tries again after an error, but not after an unmet wait. Being cut
// short by ctx is no obstacle, though an error of an earlier attempt stays one.
func (p *pass) runTask(ctx context.Context, n int) (done bool, last *failure.Obstacle) {
	m := p.Manifests[n]
	retries := wait.Backoff{Steps: 2, Duration: p.options.UpdateRetry, Factor: 1.3}
	if p.mode == taskgraph.Initializing {
		retries = wait.Backoff{Steps: 3, Duration: p.options.InstallRetry, Factor: 2}
	}
	for {
		err := p.try(ctx, m)
		if obstacle, unmet := errors.AsType[*failure.Obstacle](err); unmet || err == nil {
			return err == nil, obstacle
		}
		if ctx.Err() != nil {
			return false, last
		}
		last = &failure.Obstacle{
			Reason: failure.ReasonFor(err), Effect: failure.Fail,
			Message: fmt.Sprintf("could not update %s (%d of %d): %v", m.ID, n+1, len(p.Manifests), err),
		}
		if retries.Steps == 0 || !retry.After(ctx, p.options.Clock, retries.Step(), nil) {
			return false, last
		}
	}
}
