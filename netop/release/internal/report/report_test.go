package report_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"example.com/netop/release/internal/condition"
	"example.com/netop/release/internal/deliver"
	"example.com/netop/release/internal/failure"
	"example.com/netop/release/internal/report"
	"example.com/netop/release/internal/taskgraph"
	"example.com/netop/release/internal/updates"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func state(version string, progress deliver.Progress, after time.Duration) report.State {
	return report.State{
		Acceptance: condition.True(condition.ReleaseAccepted, "PayloadLoaded", ""), Now: start.Add(after),
		Accepted: &report.Accepted{Release: configv1.Release{Version: version, Image: "a@sha256:" + version[4:]}, Progress: progress},
		Patience: report.Patience{Degraded: 40 * time.Minute, Updating: 30 * time.Minute},
	}
}

func TestHistory(t *testing.T) {
	g, status := NewWithT(t), &configv1.ClusterVersionStatus{}
	done := deliver.Progress{Mode: taskgraph.Reconciling, Judged: true, Completed: true}
	verified := state("1.0.0", done, 0)
	verified.Accepted.Verified = true
	report.Update(status, verified)
	settled := status.DeepCopy()
	report.Update(status, state("1.0.0", done, time.Hour))
	g.Expect(status).To(Equal(settled), "no time moves, and verified stays")

	for n := 1; n <= 60; n++ {
		report.Update(status, state(fmt.Sprint("1.0.", n), deliver.Progress{Mode: taskgraph.Updating}, time.Duration(n)*time.Hour))
	}
	g.Expect(status.History).To(HaveLen(50))
	g.Expect(status.History[0]).To(And(HaveField("Version", "1.0.60"), HaveField("CompletionTime", BeNil())))
	g.Expect(status.History[1]).To(And(HaveField("State", configv1.PartialUpdate), HaveField("CompletionTime.Time", start.Add(60*time.Hour))))
	g.Expect(status.History[48].Version).To(Equal("1.0.12"))
	g.Expect(status.History[49]).To(Equal(settled.History[0]))
	g.Expect(condition.Find(status.Conditions, configv1.OperatorAvailable).Message).To(Equal("Done applying 1.0.0"))
}

func TestWhenAWaitIsAFailure(t *testing.T) {
	degraded := failure.Obstacle{Reason: "ClusterOperatorDegraded", Effect: failure.FailAfterInterval, Message: "degraded", Operator: "a", Since: start}
	updating := func(name string) failure.Obstacle {
		return failure.Obstacle{Reason: failure.OperatorUpdating, Message: "updating", Operator: name, Since: start}
	}
	for _, c := range []struct {
		obstacle failure.Obstacle
		mode     taskgraph.Mode
		minutes  time.Duration
		want     string
	}{
		{degraded, taskgraph.Updating, 39, "False "},
		{degraded, taskgraph.Updating, 40, "True ClusterOperatorDegraded"},
		{updating("a"), taskgraph.Updating, 29, "False "},
		{updating("a"), taskgraph.Updating, 30, "Unknown SlowClusterOperator"},
		{updating("machine-config"), taskgraph.Updating, 89, "False "},
		{updating("machine-config"), taskgraph.Updating, 90, "Unknown SlowClusterOperator"},
		{updating("a"), taskgraph.Reconciling, 0, "True ClusterOperatorUpdating"},
	} {
		status := &configv1.ClusterVersionStatus{}
		report.Update(status, state("1.0.0", deliver.Progress{Mode: c.mode, Judged: true, Obstacles: []failure.Obstacle{c.obstacle}}, c.minutes*time.Minute))
		failing := condition.Find(status.Conditions, condition.Failing)
		NewWithT(t).Expect(fmt.Sprint(failing.Status, " ", failing.Reason)).To(Equal(c.want), "%+v", c)
	}
}

func TestARestartClearsNoFailure(t *testing.T) {
	g, status := NewWithT(t), &configv1.ClusterVersionStatus{}
	failed := deliver.Progress{Mode: taskgraph.Updating, Done: 2, Total: 3, Judged: true, Obstacles: []failure.Obstacle{{Message: "no", Effect: failure.Fail}}}
	report.Update(status, state("1.0.0", failed, 0))
	g.Expect(condition.Find(status.Conditions, configv1.OperatorProgressing).Message).To(Equal("Working towards 1.0.0: 2 of 3 done (66% complete), but no"))
	report.Update(status, state("1.0.0", deliver.Progress{Mode: taskgraph.Updating}, 0))
	g.Expect(condition.Find(status.Conditions, condition.Failing).Status).To(Equal(configv1.ConditionTrue))
}

func TestOnlyProgress(t *testing.T) {
	statusAt := func(progress deliver.Progress) *configv1.ClusterVersionStatus {
		status := &configv1.ClusterVersionStatus{}
		report.Update(status, state("1.0.0", progress, 0))
		return status
	}
	g, before := NewWithT(t), statusAt(deliver.Progress{Mode: taskgraph.Updating, Total: 2})
	g.Expect(report.OnlyProgress(before, statusAt(deliver.Progress{Mode: taskgraph.Updating, Done: 1, Total: 2}))).To(BeTrue())
	g.Expect(report.OnlyProgress(before, statusAt(deliver.Progress{Mode: taskgraph.Reconciling, Total: 2}))).To(BeFalse())
}

func TestTheGraphFillsOnlyWhatThePayloadLacks(t *testing.T) {
	status, s := &configv1.ClusterVersionStatus{}, state("1.0.0", deliver.Progress{}, 0)
	s.Accepted.Release.URL = "own"
	s.Updates = &updates.Result{
		Retrieved: condition.True(configv1.RetrievedUpdates, "", ""),
		Current:   configv1.Release{Version: "9.9.9", Image: "mirror@sha256:0", URL: "graph", Channels: []string{"fast"}},
	}
	report.Update(status, s)
	NewWithT(t).Expect(status.Desired).To(Equal(configv1.Release{Version: "1.0.0", Image: "a@sha256:0", URL: "own", Channels: []string{"fast"}}))
}
