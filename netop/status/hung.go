package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/internal/kube"
	"example.com/internal/marks"
)

// hungAfter is how long a critical rollout may show no change.
const hungAfter = 10 * time.Minute

// history remembers when each critical rollout last moved. It is ahead of the
// stored copy, which is written lazily: a lost update only restarts a timer.
type history struct {
	sightings map[Workload]sighting
	stored    string // the annotation, as last read or written
	write     deferral
}

// watchRollouts finds the rollouts that are hung, and marks them.
func (r *run) watchRollouts(ctx context.Context) error {
	h := &r.history
	if stored := annotationOf(r.operator, lastSeenAnnotation); stored != h.stored && stored != "" {
		h.stored, h.sightings = stored, readLastSeen(r.operator).sightings()
	}
	previous := h.sightings
	h.sightings = map[Workload]sighting{}
	var hung []string
	var errs []error
	for _, w := range r.workloads.tracked {
		isHung := false
		// A workload that waits for its turn in an upgrade has no pods pending, and so cannot hang.
		awaited := slices.ContainsFunc(r.plan.Awaited, w.sameAs)
		if detail := w.podsPending(r.installed && !awaited); (w.Critical || awaited) && detail != "" {
			seen, ok := previous[w.Workload]
			if !ok || seen.since.IsZero() || seen.since.After(r.now) || w.hasMovedSince(seen.status) {
				seen.since = r.now
			}
			h.sightings[w.Workload] = sighting{status: w.status, since: seen.since}
			switch left := seen.since.Add(hungAfter).Sub(r.now); {
			case w.Kind == kindDaemonSet && w.desired == 0:
			case left >= 0:
				r.wakeIn(left + time.Second)
			default:
				isHung = true
				hung = append(hung, fmt.Sprintf("%s %s, and has not moved since %s; look at its pods and their nodes",
					w, detail, seen.since.UTC().Format(time.RFC3339)))
			}
		}
		errs = append(errs, r.markHung(ctx, w, isHung))
	}
	r.record(SourceRolloutHung, failureOf(ReasonRolloutHung, false, hung))
	return errors.Join(errs...)
}

func (r *run) markHung(ctx context.Context, w liveWorkload, hung bool) error {
	if hung == w.markedHung {
		return nil
	}
	var value *string
	if hung {
		value = new("")
	}
	target := kube.Metadata(appsv1.SchemeGroupVersion.WithKind(w.Kind), w.Namespace, w.Name)
	// The main pass would remove a mark that the plain field manager had made, as a leftover of upstream's.
	err := annotate(ctx, r.clusters.of(w.Workload), r.options.Operator.statusManager(), target, map[string]*string{marks.RolloutHungAnnotation: value})
	if kube.IgnoreMissing(err) != nil {
		return fmt.Errorf("annotating %s: %w", w, err)
	}
	return nil
}

// lastSeenToStore returns the annotation's new value, or nil if that can stay as it is for now.
func (r *run) lastSeenToStore() (*string, error) {
	h, stored := &r.history, readLastSeen(r.operator)
	before := stored.sightings()
	sameFlag := stored.InstallComplete != nil && *stored.InstallComplete == r.installed
	if sameFlag && maps.EqualFunc(before, h.sightings, func(a, b sighting) bool {
		return a.since.Equal(b.since) && equality.Semantic.DeepEqual(a.status, b.status)
	}) {
		h.write.reset()
		return nil, nil
	}
	urgent := !sameFlag || len(h.sightings) == 0
	for w := range h.sightings {
		_, listed := before[w]
		urgent = urgent || !listed
	}
	// During the first pass, workloads appear one by one.
	urgent = urgent && r.plan.known() && r.plan.Waiting == ""
	if !urgent && !r.isDue(&h.write) {
		return nil, nil
	}
	value, err := json.Marshal(newLastSeen(r.workloads.tracked, h.sightings, r.installed))
	return new(string(value)), err
}
