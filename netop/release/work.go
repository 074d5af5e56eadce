package release

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/internal/retry"
	"example.com/netop/release/internal/deliver"
	"example.com/netop/release/internal/jobs"
	"example.com/netop/release/internal/payload"
	"example.com/netop/release/internal/report"
	"example.com/netop/release/internal/target"
	"example.com/netop/release/internal/taskgraph"
	"example.com/netop/release/internal/updates"
)

// work is the accepted release as this cluster is to get it.
type work struct {
	deliver.Work

	key  workKey
	mode taskgraph.Mode // of the first pass
}

// workKey changes when the running passes must give way to an update.
type workKey struct {
	owner                                types.UID
	image, hash, capabilities, overrides string
	force                                bool
}

func (s *session) planWork(d *decision, gates *configv1.FeatureGate) (work, *report.Accepted) {
	cv, accepted := d.stored, d.accepted
	selection, enabledGates := s.selectFor(accepted, gates)
	if d.olderCRD {
		enabledGates = nil
	}
	implied := deliver.RequiredCapabilities(selection.Manifests)
	capabilities := target.ChooseCapabilities(cv, enabledGates, implied)
	if s.accepted != nil && s.accepted != accepted {
		previous, _ := s.selectFor(s.accepted, gates)
		implied = append(implied, payload.ImpliedCapabilities(previous.Manifests, selection.Manifests, capabilities.Enabled)...)
		capabilities = target.ChooseCapabilities(cv, enabledGates, implied)
	}
	w := work{
		Work: deliver.Work{
			Manifests: selection.Manifests, Skipped: accepted.Skipped, Capabilities: capabilities.Enabled, Overrides: d.spec.Overrides,
			Owner: metav1.OwnerReference{APIVersion: configv1.GroupVersion.String(), Kind: "ClusterVersion", Name: cv.Name, UID: cv.UID},
		},
		key: workKey{
			owner: cv.UID, image: accepted.Image, hash: selection.Hash, force: d.target.Force && d.target.Image == accepted.Image,
			capabilities: fmt.Sprint(capabilities.Enabled), overrides: fmt.Sprintf("%#v", d.spec.Overrides),
		},
		mode: taskgraph.Updating,
	}
	running, occupied := s.passes.Key()
	if latest, installed := target.Completed(cv.Status.History); !installed {
		w.mode = taskgraph.Initializing
	} else if !occupied && latest == cv.Status.History[0] && latest.Image == accepted.Image {
		w.mode = taskgraph.Reconciling
	}
	progress := deliver.Progress{Mode: w.mode, Total: len(w.Manifests)}
	if occupied && running == w.key {
		progress.Mode = s.firstMode
		progress = *cmp.Or(s.passes.Result(w.key), &progress)
	}
	desired := updates.ToAPI(accepted.Release)
	if accepted.Multi {
		desired.Architecture = configv1.ClusterVersionArchitectureMulti
	}
	return w, &report.Accepted{
		Release: desired, Verified: accepted.verified, Risks: accepted.risks,
		Hash: selection.Hash, Capabilities: capabilities, Progress: progress,
	}
}

// selectFor uses the gates of the release's own version, or else, until those are published, the newest.
func (s *session) selectFor(c *candidate, gates *configv1.FeatureGate) (_ payload.Selection, enabled []string) {
	if versions := gates.Status.FeatureGates; len(versions) > 0 {
		own := slices.IndexFunc(versions, func(details configv1.FeatureGateDetails) bool { return details.Version == c.Version.String() })
		for _, gate := range versions[max(0, own)].Enabled {
			enabled = append(enabled, string(gate.Name))
		}
	}
	if c.selected == nil || c.filter.FeatureSet != string(gates.Spec.FeatureSet) || !slices.Equal(c.filter.EnabledGates, enabled) {
		c.filter = payload.Filter{Profile: s.options.Profile, ExcludeID: s.options.ExcludeID, FeatureSet: string(gates.Spec.FeatureSet), EnabledGates: enabled}
		c.selected = new(c.Select(c.filter))
	}
	return *c.selected, enabled
}

func (s *session) startPasses(ctx context.Context, group *jobs.Group, d *decision) {
	if d.accepted == nil {
		s.passes.Clear()
		return
	}
	if running, occupied := s.passes.Key(); !occupied || running != d.work.key {
		s.firstMode = d.work.mode
	}
	s.passes.Ensure(ctx, group, d.work.key, func(ctx context.Context, publish func(deliver.Progress)) {
		s.deliverer.Run(ctx, d.work.Work, d.work.mode, deliver.Schedule{
			Interval: s.options.Timing.Interval, Changed: s.passDue, Report: publish, PassEnded: func() { s.awaited.EndRound(true) },
		})
	})
}

func (s *session) graphQuery(d *decision) updates.Query {
	query := updates.Query{
		Upstream: cmp.Or(string(d.spec.Upstream), s.options.Upstream), ClusterID: string(d.spec.ClusterID), Channel: d.spec.Channel,
		Architecture: runtime.GOARCH, Version: d.stored.Status.Desired.Version, Route: d.route,
	}
	if d.accepted != nil {
		query.Version = d.accepted.Version.String()
	}
	if cmp.Or(d.accepted, &candidate{Payload: s.local}).Multi {
		query.Architecture = "multi"
	}
	return query
}

func (s *session) startGraph(ctx context.Context, group *jobs.Group, d *decision) {
	query := s.graphQuery(d)
	s.graph.Ensure(ctx, group, query, func(ctx context.Context, publish func(updates.Result)) {
		for alive := true; alive; alive = retry.After(ctx, s.options.Clock, s.options.Timing.Interval, nil) {
			limited, cancel := context.WithTimeout(ctx, s.options.Timing.GraphTimeout)
			publish(updates.Fetch(limited, query, s.options.EvaluatePromQL))
			cancel()
		}
	})
}
