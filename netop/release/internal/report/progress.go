package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/netop/release/internal/condition"
	"example.com/netop/release/internal/failure"
	"example.com/netop/release/internal/taskgraph"
)

// Patience is how long an operator may be degraded, or updating, before Failing says so.
type Patience struct{ Degraded, Updating time.Duration }

// progress sets Progressing and Failing.
func (e editor) progress(newRelease bool) {
	progress, version := e.Accepted.Progress, e.Accepted.Release.Version
	progressing := condition.False(configv1.OperatorProgressing, "", "Cluster version is "+version)
	if progress.Mode != taskgraph.Reconciling {
		progressing = condition.True(configv1.OperatorProgressing, "",
			fmt.Sprintf("Working towards %s: %d of %d done (%d%% complete)", version, progress.Done, progress.Total, 100*progress.Done/max(1, progress.Total)))
	}
	if len(e.Problems) > 0 {
		progressing.Reason = invalidReason
	}
	failing := condition.False(condition.Failing, "", "")
	if len(progress.Obstacles) > 0 {
		obstacles := e.weigh(progress.Obstacles)
		summary := failure.Summarize(obstacles)
		progressing.Reason = summary.Reason
		if slow := failure.Distinct(obstacles, e.slowOperator); summary.Effect == failure.Fail || progress.Mode == taskgraph.Reconciling {
			failing = condition.True(condition.Failing, summary.Reason, summary.Message)
		} else if len(slow) > 0 {
			failing = condition.Unknown(condition.Failing, "SlowClusterOperator", "These are taking unusually long to update: "+strings.Join(slow, ", "))
		}
		awaited := failure.Distinct(obstacles, func(o failure.Obstacle) string { return cmp.Or(o.Operator, "a workload ("+o.Message+")") })
		if failing.Status == configv1.ConditionTrue {
			progressing.Message += ", but " + summary.Message
		} else {
			progressing.Message += ", waiting on " + strings.Join(awaited, ", ")
		}
	}
	e.set(progressing)
	if progress.Judged || newRelease { // a restart alone clears no failure
		e.set(failing)
	}
}

// weigh turns a degradation that has lasted too long into a failure.
func (e editor) weigh(obstacles []failure.Obstacle) []failure.Obstacle {
	obstacles = slices.Clone(obstacles)
	for n, o := range obstacles {
		if o.Effect == failure.FailAfterInterval && e.Now.Sub(o.Since) >= e.Patience.Degraded {
			obstacles[n].Effect = failure.Fail
		}
	}
	return obstacles
}

func (e editor) slowOperator(o failure.Obstacle) string {
	patience := e.Patience.Updating
	if o.Operator == "machine-config" { // it restarts every control-plane node
		patience *= 3
	}
	if o.Reason != failure.OperatorUpdating || e.Now.Sub(o.Since) < patience {
		return ""
	}
	return o.Operator
}

// OnlyProgress tells whether two statuses differ in nothing but the message of Progressing.
func OnlyProgress(before, after *configv1.ClusterVersionStatus) bool {
	blanked := func(status *configv1.ClusterVersionStatus) *configv1.ClusterVersionStatus {
		status = status.DeepCopy()
		for n, c := range status.Conditions {
			if c.Type == configv1.OperatorProgressing {
				status.Conditions[n].Message = ""
			}
		}
		return status
	}
	return equality.Semantic.DeepEqual(blanked(before), blanked(after))
}
