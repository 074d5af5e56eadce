package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/render"
)

// plan is the operator's, less the baseline where that would mislead.
func (c *liveCluster) plan(ctx context.Context, operator *netop.Operator, state clusterState, proposal netop.Proposal, edited bool) (netop.Plan, error) {
	warnings, err := c.assumeUngathered(ctx, state.input(proposal).Spec, state.applied)
	if err != nil {
		return netop.Plan{}, err
	}
	plan, err := operator.Plan(ctx, proposal)
	plan.Warnings = slices.Concat(warnings, plan.Warnings)
	failedIn := func(change apply.Change) bool { return change.Err != nil && errors.Is(err, change.Err) }
	if !edited || !state.foreign && c.folder == nil || err != nil && !slices.ContainsFunc(plan.Changes, failedIn) {
		return plan, err
	}
	// If the present spec is refused, the one last applied is what runs.
	baseline, baselineErr := operator.Plan(ctx, netop.Proposal{})
	if baselineErr != nil && len(baseline.Changes) == 0 && state.applied != nil {
		baseline, _ = operator.Plan(ctx, netop.Proposal{Operator: state.applied, Cluster: clusterSpecOf(state.applied)})
	}
	if plan = beyond(plan, baseline); !slices.ContainsFunc(plan.Changes, failedIn) {
		err = ctx.Err()
	}
	return plan, err
}

// caveats say where a plan knows less than it would with an administrator's rights on a cluster that netop runs.
func (c *liveCluster) caveats(state clusterState, release render.Release, edited bool) (notes []string) {
	if state.foreign && edited {
		notes = append(notes, "Another operator runs this cluster. This is only what the edit adds, as netop would render it; "+
			"that operator may restart other pods, and apply what netop refuses.")
		if release.Supported() != nil {
			notes = append(notes, fmt.Sprintf("netop has no operands for release %s, so the objects are those of another release.", release.Version))
		}
	}
	switch {
	case c.folder != nil && edited:
		notes = append(notes, "No API server was asked. This is only what the edit adds to the gathered cluster.")
	case c.folder != nil:
		notes = append(notes, "No API server was asked. What was not gathered counts as absent from the cluster.")
	case c.guest.dryRuns.Local.Load() || c.management != nil && c.management.dryRuns.Local.Load():
		notes = append(notes, "Your role allows no dry runs, so netop worked them out itself, without the cluster's admission checks.")
	}
	return notes
}

// beyond returns what a plan has that the baseline, the plan for no edit, has not. Under another operator the
// baseline is a take-over, and for a gathered cluster it makes up for what was not gathered. Neither would happen.
func beyond(plan, baseline netop.Plan) netop.Plan {
	outstanding := map[apply.Ref]apply.Change{}
	for _, change := range baseline.Changes {
		outstanding[change.Ref] = change
	}
	var changes []apply.Change
	for _, change := range plan.Changes {
		anyway, found := outstanding[change.Ref]
		if found && anyway.Action == change.Action {
			if change.Fields = fieldsBeyond(change.Fields, anyway.Fields); len(change.Fields) == 0 {
				continue
			}
		}
		changes = append(changes, change)
	}
	plan.Changes = changes
	plan.Rollouts = slices.DeleteFunc(plan.Rollouts, func(rollout netop.Rollout) bool {
		same := func(other netop.Rollout) bool {
			other.Step = rollout.Step
			return other == rollout
		}
		return slices.ContainsFunc(baseline.Rollouts, same) && !slices.ContainsFunc(changes, func(change apply.Change) bool {
			return change.Kind == rollout.Kind && change.Namespace == rollout.Namespace && change.Name == rollout.Name
		})
	})
	plan.Reboots = slices.DeleteFunc(plan.Reboots, func(cause string) bool { return slices.Contains(baseline.Reboots, cause) })
	return plan
}

func fieldsBeyond(fields, baseline []apply.FieldChange) (beyond []apply.FieldChange) {
	for _, field := range fields {
		if n := slices.IndexFunc(baseline, func(other apply.FieldChange) bool { return other.Path == field.Path }); n >= 0 {
			field.Before = baseline[n].After
		}
		if field.Before != field.After {
			beyond = append(beyond, field)
		}
	}
	return beyond
}
