package report

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const maxHistory = 50

// record makes the accepted release the first entry, and tells whether that is a new one.
func record(history *[]configv1.UpdateHistory, accepted *Accepted, completed bool, now metav1.Time) (added bool) {
	entries, release := *history, accepted.Release
	if added = len(entries) == 0 || !describes(entries[0], release); added {
		if len(entries) > 0 {
			entries[0].CompletionTime = cmp.Or(entries[0].CompletionTime, &now)
		}
		entries = slices.Insert(entries, 0, configv1.UpdateHistory{State: configv1.PartialUpdate, StartedTime: now})
	}
	latest := &entries[0]
	latest.Version, latest.Image = release.Version, release.Image
	latest.Verified, latest.AcceptedRisks = latest.Verified || accepted.Verified, cmp.Or(latest.AcceptedRisks, accepted.Risks)
	if completed {
		latest.State, latest.CompletionTime = configv1.CompletedUpdate, cmp.Or(latest.CompletionTime, &now)
	}
	for len(entries) > maxHistory {
		dropped := len(entries) - 1
		if entries[dropped].State == configv1.CompletedUpdate { // the version that was installed
			dropped--
		}
		entries = slices.Delete(entries, dropped, dropped+1)
	}
	*history = entries
	return added
}

func describes(entry configv1.UpdateHistory, release configv1.Release) bool {
	return (entry.Image == "" || entry.Image == release.Image) && (entry.Version == "" || entry.Version == release.Version)
}
