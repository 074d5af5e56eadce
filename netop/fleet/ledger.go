package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/watchcache"
)

const ledgerAnnotation = "networkoperator.openshift.io/waves"

// ledger is all that the replicas share about the waves. It is a stored format.
type ledger struct {
	// Slots are the places in the wave, by cluster.
	Slots map[string]slot `json:"slots,omitempty"`
	// Cleared has, for each canary, the revision at which it had nothing left to restart.
	Cleared map[string]string `json:"cleared,omitempty"`
}

type slot struct {
	Change string `json:"change"`
	Canary bool   `json:"canary,omitempty"`
	// Proven is set if another cluster has come through the same change. So the proof ends
	// with the wave, and a later change to the same fields is tried on one cluster again.
	Proven bool `json:"proven,omitempty"`
	// WasDegraded is for a cluster that was so beforehand. It neither halts nor proves anything.
	WasDegraded bool `json:"wasDegraded,omitempty"`
	Failed      bool `json:"failed,omitempty"`
}

// view is what one replica knows.
type view struct {
	size int
	// canaries has the revision that each must be cleared at.
	canaries map[string]string
	// expectsCanaries is true even while none of them is set.
	expectsCanaries bool
	gone            sets.Set[string]
	// reports are about the clusters that it runs. One that is no canary, has no place and holds nothing needs none.
	reports []report
}

type report struct {
	name            string
	known, degraded bool
	// change is empty unless one is held, and waited is set once it has been for the length of a soak.
	change string
	waited bool
	soaked bool
}

func (l ledger) equal(other ledger) bool {
	return maps.Equal(l.Slots, other.Slots) && maps.Equal(l.Cleared, other.Cleared)
}

func (l ledger) has(test func(slot) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(l.Slots)), test)
}

// next frees and fills places for the clusters of one replica.
func (l ledger) next(v view) ledger {
	n := ledger{Slots: map[string]slot{}, Cleared: map[string]string{}}
	maps.Copy(n.Slots, l.Slots)
	maps.Copy(n.Cleared, l.Cleared)
	for name := range v.gone {
		delete(n.Slots, name)
		delete(n.Cleared, name)
	}
	proven := sets.New[string]()
	for _, s := range n.Slots {
		if s.Proven {
			proven.Insert(s.Change)
		}
	}
	var waiting []report
	for _, r := range v.reports {
		switch s, placed := n.Slots[r.name]; {
		case !placed && r.change != "":
			waiting = append(waiting, r)
		case !placed:
		case r.soaked:
			if delete(n.Slots, r.name); !s.Failed && !s.WasDegraded {
				proven.Insert(s.Change)
			}
		default:
			// It keeps its place for a further change, which may be the cure.
			s.Change, s.Failed = cmp.Or(r.change, s.Change), s.Failed || r.degraded && !s.WasDegraded
			n.Slots[r.name] = s
		}
		if revision, isCanary := v.canaries[r.name]; isCanary && r.known {
			if _, placed := n.Slots[r.name]; placed || r.change != "" {
				delete(n.Cleared, r.name)
			} else {
				n.Cleared[r.name] = revision
			}
		}
	}
	halted := n.has(func(s slot) bool { return s.Failed })
	for name, s := range n.Slots {
		s.Proven = proven.Has(s.Change) && !halted
		n.Slots[name] = s
	}
	if !halted {
		n.admit(v, waiting, proven)
	}
	return n
}

func (l ledger) admit(v view, waiting []report, proven sets.Set[string]) {
	rank := func(r report) int {
		switch {
		case v.canaries[r.name] != "":
			return 0
		case proven.Has(r.change):
			return 1
		case !r.degraded:
			return 2
		}
		return 3
	}
	slices.SortStableFunc(waiting, func(a, b report) int { return cmp.Compare(rank(a), rank(b)) })
	cleared := true
	for name, revision := range v.canaries {
		cleared = cleared && l.Cleared[name] == revision
	}
	for _, r := range waiting {
		isCanary := v.canaries[r.name] != ""
		switch {
		case len(l.Slots) >= v.size:
			return
		case l.has(func(s slot) bool { return !s.Proven && (!s.Canary || !isCanary) }): // a trial is under way
		case !isCanary && !cleared:
		case !isCanary && v.expectsCanaries && !proven.Has(r.change) && !r.waited: // they may be about to get the same change
		default:
			l.Slots[r.name] = slot{Change: r.change, Canary: isCanary, Proven: proven.Has(r.change), WasDegraded: r.degraded}
		}
	}
}

// ledgerStore's save fails if another has saved since the last load.
type ledgerStore interface {
	load(context.Context) (ledger, error)
	save(context.Context, ledger) error
}

type memoryLedger struct{ current ledger }

func (m *memoryLedger) load(context.Context) (ledger, error) { return m.current, nil }

func (m *memoryLedger) save(_ context.Context, l ledger) error {
	m.current = l
	return nil
}

// leaseLedger keeps it on a Lease, for which a fleet has the rights already. That
// lacks the fleet's label, or it would pass for a dead replica's.
type leaseLedger struct {
	client *watchcache.Client
	key    client.ObjectKey
	lease  *coordinationv1.Lease // nil while the ledger is empty
}

func (s *leaseLedger) load(ctx context.Context) (l ledger, err error) {
	s.lease, err = kube.Find[coordinationv1.Lease](ctx, s.client, s.key.Namespace, s.key.Name)
	if s.client.EndRound(err == nil); s.lease == nil {
		return l, err
	}
	if err := json.Unmarshal([]byte(s.lease.Annotations[ledgerAnnotation]), &l); err != nil {
		return l, fmt.Errorf("annotation %s of Lease %s: %w; delete the Lease to start the waves again", ledgerAnnotation, s.key, err)
	}
	return l, nil
}

func (s *leaseLedger) save(ctx context.Context, l ledger) error {
	encoded, err := json.Marshal(l)
	switch {
	case err != nil:
		return err
	case s.lease == nil:
		return s.client.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
			Namespace: s.key.Namespace, Name: s.key.Name, Annotations: map[string]string{ledgerAnnotation: string(encoded)},
		}})
	case l.equal(ledger{}):
		return s.client.Delete(ctx, s.lease, client.Preconditions{UID: &s.lease.UID, ResourceVersion: &s.lease.ResourceVersion})
	}
	s.lease.Annotations[ledgerAnnotation] = string(encoded)
	return s.client.Update(ctx, s.lease)
}
