package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/retry"
	"example.com/internal/watchcache"
)

// takenAtOnce is how many Leases a replica writes before it starts their clusters. The first of a thousand
// would otherwise wait for the last, and then all would connect in the same instant, each within its time limit.
const takenAtOnce = 32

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

func (r *replica) divide(ctx context.Context, self string, cache *watchcache.Cache) {
	cached := cache.Client(r.woken.Raise)
	d := &division{replica: r, self: self, client: cached}
	for ctx.Err() == nil {
		next, err := d.sync(ctx)
		cached.EndRound(err == nil)
		if err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "could not divide the clusters")
			retry.Pause(ctx, retryPause)
			continue
		}
		retry.Await(ctx, r.Clock, next, r.woken)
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
		if holder(lease) == d.self && claimant(lease) == "" {
			ours[name] = lease.UID
		}
	}
	wanted, inUse := d.fleet.hold(ours)
	dead, next, err := d.findDead(ctx, replicas)
	errs := []error{err}

	// heir is who runs a cluster once any claim to it has been met.
	heir := func(lease *coordinationv1.Lease) string {
		if name := claimant(lease); replicas[name] != nil && !dead.Has(name) {
			return name
		}
		return holder(lease)
	}
	loads := map[string]int{d.self: len(inUse)}
	for name, lease := range clusters {
		if heir := heir(lease); !dead.Has(holder(lease)) && (heir != d.self || !inUse.Has(name)) {
			loads[heir]++
		}
	}
	unowned, taken, offered := 0, 0, map[string][]*coordinationv1.Lease{}
	for _, name := range wanted {
		switch lease := clusters[name]; {
		case lease != nil && !dead.Has(holder(lease)):
			if claimant(lease) == "" && replicas[holder(lease)] != nil {
				offered[holder(lease)] = append(offered[holder(lease)], lease)
			}
		case d.isFull(loads):
			unowned++
		case taken == takenAtOnce:
			d.woken.Raise()
			return next, errors.Join(errs...)
		default:
			err := d.give(ctx, name, lease, d.self)
			if errs = append(errs, err); err == nil {
				taken++
			}
			loads[d.self]++ // even after an error, which may hide a success
			delete(clusters, name)
		}
	}
	d.unowned.Set(float64(unowned))
	for name, lease := range clusters {
		_, isWanted := slices.BinarySearch(wanted, name)
		switch idle := holder(lease) == d.self && !inUse.Has(name); {
		case idle && claimant(lease) != "":
			errs = append(errs, d.give(ctx, name, lease, heir(lease)))
		case isWanted && dead.Has(holder(lease)):
			// Its UID is in the operators' identity. Under a new one, the next would wait out the dead one's Lease in the cluster.
			if holder(lease) != "" {
				errs = append(errs, d.give(ctx, name, lease, ""))
			}
		case idle || dead.Has(holder(lease)):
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
	return next, errors.Join(append(errs, d.claimShare(ctx, loads, offered))...)
}

func (d *division) isFull(loads map[string]int) bool {
	return d.MaxClusters != 0 && loads[d.self] >= d.MaxClusters
}

// claimShare asks the busiest replicas for clusters, for as long as that evens the loads.
func (d *division) claimShare(ctx context.Context, loads map[string]int, offered map[string][]*coordinationv1.Lease) error {
	// The last to arrive are the least likely to have had their holder's wave, which another binary would undo.
	acquired := func(lease *coordinationv1.Lease) time.Time {
		return ptr.Deref(lease.Spec.AcquireTime, metav1.MicroTime{}).Time
	}
	for !d.isFull(loads) {
		busiest := d.self
		for name, leases := range offered {
			if len(leases) > 0 && loads[name] > loads[busiest] {
				busiest = name
			}
		}
		if loads[busiest] < loads[d.self]+2 {
			break
		}
		slices.SortFunc(offered[busiest], func(a, b *coordinationv1.Lease) int { return acquired(b).Compare(acquired(a)) })
		lease := offered[busiest][0]
		lease.Annotations[claimAnnotation] = d.self
		if err := d.client.Update(ctx, lease); err != nil {
			return ignoreRace(err)
		}
		offered[busiest] = offered[busiest][1:]
		loads[busiest]--
		loads[d.self]++
	}
	return nil
}

func claimant(lease *coordinationv1.Lease) string { return lease.Annotations[claimAnnotation] }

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

// give and remove lose quietly to another replica, whose write wakes this one.
func (d *division) give(ctx context.Context, cluster string, lease *coordinationv1.Lease, replica string) error {
	spec := coordinationv1.LeaseSpec{HolderIdentity: &replica, AcquireTime: &metav1.MicroTime{Time: d.Clock.Now()}}
	if lease != nil {
		lease.Spec = spec
		delete(lease.Annotations, claimAnnotation)
		return ignoreRace(d.client.Update(ctx, lease))
	}
	sum := sha256.Sum256([]byte(cluster))
	lease = d.lease(fmt.Sprintf("%s-cluster-%x", d.Fleet, sum[:12]))
	lease.Annotations, lease.Spec = map[string]string{clusterAnnotation: cluster}, spec
	return ignoreRace(d.client.Create(ctx, lease))
}

func (d *division) remove(ctx context.Context, lease *coordinationv1.Lease) error {
	return ignoreRace(d.client.Delete(ctx, lease, client.Preconditions{UID: &lease.UID, ResourceVersion: &lease.ResourceVersion}))
}

func ignoreRace(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
