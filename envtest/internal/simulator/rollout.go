package simulator

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Order is what a test has asked of a rollout.
type Order int

// The orders. Finish is also how a rollout goes when left alone.
const (
	Finish Order = iota
	Hold
	Step
	Stall
	Fail
)

// Direct gives an order, and returns once it has been carried out as far as it can be.
func (s *Simulator) Direct(ctx context.Context, key Key, order Order) error {
	if s.RealNodes && key.Kind != Pool {
		return fmt.Errorf("%s %s cannot be directed: with Options.RealNodes its pods really run", key.Kind, key.object())
	}
	s.mu.Lock()
	r := s.rolloutOf(key)
	if r.order = order; order == Step {
		r.steps++
	} else {
		r.steps = 0
	}
	s.mu.Unlock()
	if !s.KubeletsOnly || key.Kind == Pool {
		return s.look(ctx, key)
	}
	if key.Kind == Job {
		if err := s.look(ctx, key); err != nil {
			return err
		}
	}
	return s.lookAtPods(ctx, key.Namespace)
}

// FinishAll withdraws every order.
func (s *Simulator) FinishAll(ctx context.Context) error {
	s.mu.Lock()
	ordered := maps.Clone(s.rollouts)
	maps.DeleteFunc(ordered, func(_ Key, r *rollout) bool { return r.order == Finish })
	s.mu.Unlock()
	for key := range ordered {
		if err := s.Direct(ctx, key, Finish); err != nil {
			return err
		}
	}
	return s.settlePools(ctx)
}

// rollout is how far an object's pods or machines have got. Its order outlasts the object.
type rollout struct {
	order Order
	// steps have been allowed and not yet taken.
	steps int

	uid     types.UID
	members []member
	// written is the status last written. Only a different one is written
	// next, so that one which a test set by hand stays until something happens.
	written any
	// crashed is the pod made to show a failure.
	crashed *corev1.Pod
}

// member is one pod or machine.
type member struct {
	name, node string
	// stranded has no working node.
	stranded bool
	revision string
	ready    bool
}

func (s *Simulator) rolloutOf(key Key) *rollout {
	if s.rollouts[key] == nil {
		s.rollouts[key] = &rollout{}
	}
	return s.rollouts[key]
}

// attach starts afresh if the object is new, and tells whether it is.
func (r *rollout) attach(uid types.UID) bool {
	fresh := r.uid != uid
	if fresh {
		r.uid, r.members, r.written = uid, nil, nil
	}
	return fresh
}

// resize keeps the progress of the members that stay. New ones begin at the given revision.
func (r *rollout) resize(wanted []member, revision string, ready bool) {
	known := make(map[string]member, len(r.members))
	for _, m := range r.members {
		known[m.name] = m
	}
	for i := range wanted {
		m := &wanted[i]
		m.revision, m.ready = revision, ready && !m.stranded
		if before, ok := known[m.name]; ok && !m.stranded {
			m.revision, m.ready = before.revision, before.ready
		}
	}
	r.members = wanted
}

// advance moves the members toward a revision as far as the order allows, publishing each stage.
func (r *rollout) advance(revision string, publish func() error) error {
	var pending []*member
	for i := range r.members {
		if m := &r.members[i]; !m.stranded && (m.revision != revision || !m.ready) {
			pending = append(pending, m)
		}
	}
	done := 0
	switch r.order {
	case Finish:
		if done = len(pending); done > 0 {
			pending[0].revision, pending[0].ready = revision, false
			if err := publish(); err != nil {
				return err
			}
		}
	case Step:
		done = min(r.steps, len(pending))
		r.steps -= done
	case Stall, Fail:
		if len(pending) > 0 {
			pending[0].revision, pending[0].ready = revision, false
		} else if i := slices.IndexFunc(r.members, func(m member) bool { return m.ready }); i >= 0 {
			r.members[i].ready = false
		}
	}
	for _, m := range pending[:done] {
		m.revision, m.ready = revision, true
	}
	return publish()
}

// failing returns the member that an order to fail has hit, if any.
func (r *rollout) failing() *member {
	if i := slices.IndexFunc(r.members, func(m member) bool { return !m.ready && !m.stranded }); r.order == Fail && i >= 0 {
		return &r.members[i]
	}
	return nil
}

// tally counts members. Those that are done are both updated and ready.
type tally struct{ all, updated, ready, done int32 }

func (r *rollout) tally(revision string) (t tally) {
	for _, m := range r.members {
		t.all++
		if m.revision == revision {
			t.updated++
		}
		if m.ready {
			t.ready++
		}
		if m.revision == revision && m.ready {
			t.done++
		}
	}
	return t
}

// writeStatus stores status in field, which is the object's, unless it was the last one written.
func writeStatus[Status any](ctx context.Context, c client.Client, r *rollout, object client.Object, field *Status, status Status) error {
	if equality.Semantic.DeepEqual(r.written, status) {
		return nil
	}
	// The client decodes its response into the object, which must share nothing with what is remembered.
	content, err := json.Marshal(status)
	if err != nil {
		return err
	}
	var copied Status
	if err := json.Unmarshal(content, &copied); err != nil {
		return err
	}
	*field = copied
	if err := c.Status().Update(ctx, object, client.FieldOwner("simulator")); err != nil {
		return err
	}
	r.written = status
	return nil
}

func revisionOf(value any) (string, error) {
	hash := fnv.New32a()
	err := json.NewEncoder(hash).Encode(value)
	return fmt.Sprintf("%08x", hash.Sum32()), err
}
