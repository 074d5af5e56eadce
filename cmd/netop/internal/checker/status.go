package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/openshift/api/operatorcontrolplane/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	keptEntries    = 10
	keptOutages    = 20
	keptOutageLogs = 5
)

type (
	checkStatus = v1alpha1.PodNetworkConnectivityCheckStatus
	condition   = v1alpha1.PodNetworkConnectivityCheckCondition
)

// record adds the entries of one result. It tells whether Reachable changed
// its status or reason, and returns an event if an outage began or ended.
func record(status *checkStatus, entries []v1alpha1.LogEntry) (changed bool, news *event) {
	for _, entry := range entries {
		if entry.Success {
			status.Successes = prepend(status.Successes, entry, keptEntries)
		} else {
			status.Failures = prepend(status.Failures, entry, keptEntries)
		}
	}
	outcome := entries[len(entries)-1]
	return setReachable(status, outcome), trackOutage(status, outcome)
}

func trackOutage(status *checkStatus, outcome v1alpha1.LogEntry) (news *event) {
	if ongoing := len(status.Outages) > 0 && status.Outages[0].End.IsZero(); !ongoing {
		if outcome.Success {
			return nil
		}
		began := v1alpha1.OutageEntry{Start: outcome.Start, Message: "Unreachable since " + outcome.Start.UTC().Format(time.RFC3339)}
		status.Outages = prepend(status.Outages, began, keptOutages)
		news = &event{corev1.EventTypeWarning, "ConnectivityOutageDetected", "An outage began: " + outcome.Message, outcome.Start}
	}
	outage := &status.Outages[0]
	outage.EndLogs = prepend(outage.EndLogs, outcome, keptOutageLogs)
	switch logs := outage.StartLogs; {
	case outcome.Success:
		outage.End = outcome.Start
		outage.Message = fmt.Sprintf("Reachable again after %s", outage.End.Sub(outage.Start.Time).Round(time.Second))
		news = &event{corev1.EventTypeNormal, "ConnectivityRestored", outage.Message + ": " + outcome.Message, outcome.Start}
	case len(logs) == 0, len(logs) < keptOutageLogs && logs[0].Message != outcome.Message:
		outage.StartLogs = prepend(logs, outcome, keptOutageLogs)
	}
	return news
}

func setReachable(status *checkStatus, outcome v1alpha1.LogEntry) (changed bool) {
	wanted := condition{
		Type: v1alpha1.Reachable, Status: metav1.ConditionFalse, Reason: outcome.Reason, Message: outcome.Message, LastTransitionTime: outcome.Start,
	}
	if outcome.Success {
		wanted.Status, wanted.Reason = metav1.ConditionTrue, "TCPConnectSuccess"
	}
	i := slices.IndexFunc(status.Conditions, func(c condition) bool { return c.Type == wanted.Type })
	if i < 0 {
		status.Conditions = append(status.Conditions, wanted)
		return true
	}
	old := status.Conditions[i]
	if old.Status == wanted.Status {
		wanted.LastTransitionTime = old.LastTransitionTime
	}
	status.Conditions[i] = wanted
	return old.Status != wanted.Status || old.Reason != wanted.Reason
}

// prepend drops the oldest beyond limit.
func prepend[T any](list []T, newest T, limit int) []T {
	return append([]T{newest}, list[:min(len(list), limit-1)]...)
}
