package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
)

const (
	fleetLabel = "networkoperator.openshift.io/fleet"
	// clusterAnnotation is on a cluster's Lease, and not on a replica's.
	clusterAnnotation = "networkoperator.openshift.io/cluster"

	retryPause   = 500 * time.Millisecond
	releaseLimit = 5 * time.Second
)

// replica is this process's part in dividing the clusters.
type replica struct {
	Leases

	fleet      *Fleet
	connection *kube.Connection
	woken      chan struct{}
	unowned    prometheus.Gauge
}

func newReplica(f *Fleet, leases Leases) (*replica, error) {
	leases, err := leases.withDefaults()
	if err != nil {
		return nil, err
	}
	connection, err := kube.Connect(leases.Config)
	if err != nil {
		return nil, fmt.Errorf("Leases.Config: %w", err)
	}
	unowned := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "openshift_network_operator_fleet_unowned_clusters", Help: "Clusters that no replica runs, and that this one has no room for.",
		ConstLabels: prometheus.Labels{"fleet": leases.Fleet},
	})
	return &replica{Leases: leases, fleet: f, connection: connection, woken: make(chan struct{}, 1), unowned: unowned}, nil
}

func (r *replica) wake() {
	select {
	case r.woken <- struct{}{}:
	default:
	}
}

// run starts a new life, under a new name, whenever one ends: others may
// already have acted on the old one's death.
func (r *replica) run(ctx context.Context) {
	defer r.connection.Disconnect()
	for ctx.Err() == nil {
		if err := r.live(ctx); ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "running no cluster until this replica has a Lease")
			retry.Pause(ctx, retryPause)
		}
	}
}

func (r *replica) live(ctx context.Context) error {
	own := r.lease(r.Fleet + "-replica-" + strings.ToLower(rand.Text()))
	own.Spec.HolderIdentity = &r.Replica
	own.Spec.LeaseDurationSeconds = new(int32(math.Ceil(r.Duration.Seconds())))
	renewed := r.Clock.Now()
	own.Spec.RenewTime = &metav1.MicroTime{Time: renewed}
	creating, cancel := context.WithTimeout(ctx, r.Duration/3)
	defer cancel()
	if err := r.connection.Create(creating, own); err != nil {
		return fmt.Errorf("creating Lease %s: %w", client.ObjectKeyFromObject(own), err)
	}

	alive, die := context.WithCancel(ctx)
	var dividing sync.WaitGroup
	dividing.Go(func() { r.divide(alive, own.Name) })
	err := r.renew(alive, own.Name, renewed)
	die()
	dividing.Wait()

	r.fleet.hold(nil)
	r.fleet.awaitRuns()
	releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseLimit)
	defer cancel()
	// If this fails, the others wait out the duration instead.
	_ = r.patch(releasing, own.Name, `{"spec":{"holderIdentity":null}}`)
	return err
}

// renew returns when ctx ends, or the Lease has gone unrenewed for too long.
func (r *replica) renew(ctx context.Context, name string, renewed time.Time) error {
	for {
		if !r.until(ctx, renewed.Add(r.Duration/3)) {
			return ctx.Err()
		}
		// A request that hangs must not carry the replica past its deadline.
		inTime, expire := context.WithCancel(ctx)
		var deadline sync.WaitGroup
		limit := renewed.Add(r.Duration * 2 / 3)
		deadline.Go(func() {
			r.until(inTime, limit)
			expire()
		})
		var err error
		for {
			renewed = r.Clock.Now() // others count from when they see the write, which is later
			err = r.patch(inTime, name, fmt.Sprintf(`{"spec":{"renewTime":%q}}`, renewed.UTC().Format(metav1.RFC3339Micro)))
			if err == nil || apierrors.IsNotFound(err) || !retry.Pause(inTime, retryPause) {
				break
			}
		}
		expire()
		deadline.Wait()
		if err == nil && !renewed.Before(limit) {
			err = context.DeadlineExceeded // the process was suspended
		}
		if err != nil {
			return fmt.Errorf("renewing Lease %s/%s: %w", r.Namespace, name, err)
		}
	}
}

func (r *replica) patch(ctx context.Context, name, patch string) error {
	return r.connection.Patch(ctx, r.lease(name), client.RawPatch(types.MergePatchType, []byte(patch)))
}

func (r *replica) lease(name string) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: name, Labels: map[string]string{fleetLabel: r.Fleet}}}
}

// until waits for a moment on the replica's clock, and reports whether ctx is still alive.
func (r *replica) until(ctx context.Context, moment time.Time) bool {
	due, stop := control.Alarm(r.Clock, moment)
	defer stop()
	select {
	case <-due:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
