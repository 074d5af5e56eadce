package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/lease"
	"example.com/internal/retry"
	"example.com/internal/watchcache"
)

const (
	fleetLabel = "networkoperator.openshift.io/fleet"
	// clusterAnnotation is on a cluster's Lease, and not on a replica's.
	clusterAnnotation = "networkoperator.openshift.io/cluster"
	// claimAnnotation names the replica that has asked a cluster's holder for it.
	claimAnnotation = "networkoperator.openshift.io/claimed-by"

	retryPause = 500 * time.Millisecond
)

// replica is this process's part in dividing the clusters.
type replica struct {
	Leases

	fleet      *Fleet
	connection *kube.Connection
	woken      retry.Signal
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
	return &replica{Leases: leases, fleet: f, connection: connection, woken: retry.NewSignal(), unowned: unowned}, nil
}

// run starts a new life, under a new name, whenever one ends: others may
// already have acted on the old one's death.
func (r *replica) run(ctx context.Context) {
	defer r.connection.Disconnect()
	for ctx.Err() == nil {
		name := r.Fleet + "-replica-" + strings.ToLower(rand.Text())
		elector := lease.Elector{
			Client: r.connection, Key: client.ObjectKey{Namespace: r.Namespace, Name: name}, Labels: map[string]string{fleetLabel: r.Fleet},
			Identity: r.Replica, Timing: lease.Timing{Duration: r.Duration, RenewDeadline: r.Duration * 2 / 3, Retry: r.Duration / 3}, Clock: r.Clock,
		}
		if err := elector.Run(ctx, func(alive context.Context) {
			cache := watchcache.New(alive, r.connection, watchcache.Options{})
			defer cache.Close()
			var waves sync.WaitGroup
			waves.Go(func() {
				r.fleet.makeWaves(alive, &leaseLedger{client: cache.Client(func() {}), key: client.ObjectKey{Namespace: r.Namespace, Name: r.Fleet + "-waves"}})
			})
			r.divide(alive, name, cache)
			r.fleet.hold(nil)
			r.fleet.awaitRuns()
			waves.Wait()
		}); err != nil {
			logr.FromContextOrDiscard(ctx).Error(err, "running no cluster until this replica has a Lease")
		}
	}
}

func (r *replica) lease(name string) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: name, Labels: map[string]string{fleetLabel: r.Fleet}}}
}
