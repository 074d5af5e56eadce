package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/watchcache"
)

// division takes and gives up clusters during one life of a replica.
type division struct {
	*replica

	self      string // the name of this replica's Lease
	client    client.Client
	sightings map[string]sighting // of the other replicas
}

// sighting is when a replica's Lease was first seen as it now is.
type sighting struct {
	version string // empty: it has none
	since   time.Time
}

func (r *replica) divide(ctx context.Context, self string) {
	cache := watchcache.New(ctx, r.connection, watchcache.Options{})
	defer cache.Close()
	d := &division{replica: r, self: self, client: cache.Client(r.wake)}
	for ctx.Err() == nil {
		next, err := d.sync(ctx)
		if err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "could not divide the clusters")
			retry.Pause(ctx, retryPause)
			continue
		}
		due, stop := control.Alarm(r.Clock, next)
		select {
		case <-ctx.Done():
		case <-r.woken:
		case <-due:
		}
		stop()
	}
}

// sync returns when the next replica would count as dead.
func (d *division) sync(ctx context.Context) (next time.Time, err error) {
	var list coordinationv1.LeaseList
	if err := d.client.List(ctx, &list, client.InNamespace(d.Namespace), client.MatchingLabels{fleetLabel: d.Fleet}); err != nil {
		return next, err
	}
	clusters, replicas, ours := map[string]*coordinationv1.Lease{}, map[string]*coordinationv1.Lease{}, map[string]types.UID{}
	for n := range list.Items {
		lease := &list.Items[n]
		name, isCluster := lease.Annotations[clusterAnnotation]
		if !isCluster {
			replicas[lease.Name] = lease
			continue
		}
		clusters[name] = lease
		if _, known := replicas[holder(lease)]; !known {
			replicas[holder(lease)] = nil
		}
		if holder(lease) == d.self {
			ours[name] = lease.UID
		}
	}
	wanted, inUse := d.fleet.hold(ours)
	dead, next, err := d.findDead(ctx, replicas)
	errs := []error{err}

	count, unowned := len(inUse), 0
	for _, name := range wanted {
		switch lease := clusters[name]; {
		case lease != nil && !dead.Has(holder(lease)):
		case d.MaxClusters != 0 && count >= d.MaxClusters:
			unowned++
		default:
			errs = append(errs, d.take(ctx, name, lease))
			count++ // even after an error, which may hide a success
			delete(clusters, name)
		}
	}
	d.unowned.Set(float64(unowned))
	for name, lease := range clusters {
		if ours[name] != "" && !inUse.Has(name) || dead.Has(holder(lease)) {
			errs = append(errs, d.remove(ctx, lease))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return next, err
	}
	for name := range dead {
		if lease := replicas[name]; lease != nil {
			errs = append(errs, d.remove(ctx, lease))
		}
	}
	return next, errors.Join(errs...)
}

func holder(lease *coordinationv1.Lease) string { return ptr.Deref(lease.Spec.HolderIdentity, "") }

// findDead takes the replicas' Leases, with nil for one that has gone.
func (d *division) findDead(ctx context.Context, replicas map[string]*coordinationv1.Lease) (dead sets.Set[string], next time.Time, err error) {
	now, sightings := d.Clock.Now(), map[string]sighting{}
	dead = sets.New[string]()
	for name, lease := range replicas {
		if name == d.self {
			continue
		}
		if name == "" || lease != nil && holder(lease) == "" { // it stopped its clusters, and said so
			dead.Insert(name)
			continue
		}
		seen, patience := sighting{version: versionOf(lease), since: now}, d.Duration
		if earlier, ok := d.sightings[name]; ok && earlier.version == seen.version {
			seen = earlier
		}
		if lease != nil {
			patience = max(patience, time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second)
		}
		sightings[name] = seen
		if expiry := seen.since.Add(patience); expiry.After(now) {
			if next.IsZero() || expiry.Before(next) {
				next = expiry
			}
			continue
		}
		// Our watch may be what went silent.
		live, liveErr := kube.Find[coordinationv1.Lease](ctx, d.connection, d.Namespace, name)
		if err = errors.Join(err, liveErr); liveErr == nil && versionOf(live) == seen.version {
			dead.Insert(name)
		}
	}
	d.sightings = sightings
	return dead, next, err
}

func versionOf(lease *coordinationv1.Lease) string {
	if lease == nil {
		return ""
	}
	return lease.ResourceVersion
}

// take and remove lose quietly to another replica, whose write wakes this one.
func (d *division) take(ctx context.Context, cluster string, lease *coordinationv1.Lease) error {
	spec := coordinationv1.LeaseSpec{HolderIdentity: &d.self, AcquireTime: &metav1.MicroTime{Time: d.Clock.Now()}}
	if lease != nil {
		lease.Spec = spec
		return ignoreRace(d.client.Update(ctx, lease))
	}
	sum := sha256.Sum256([]byte(cluster))
	lease = d.lease(fmt.Sprintf("%s-cluster-%x", d.Fleet, sum[:12]))
	lease.Annotations, lease.Spec = map[string]string{clusterAnnotation: cluster}, spec
	return client.IgnoreAlreadyExists(d.client.Create(ctx, lease))
}

func (d *division) remove(ctx context.Context, lease *coordinationv1.Lease) error {
	return ignoreRace(d.client.Delete(ctx, lease, client.Preconditions{UID: &lease.UID, ResourceVersion: &lease.ResourceVersion}))
}

func ignoreRace(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
