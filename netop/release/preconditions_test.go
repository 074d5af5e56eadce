package release_test

import (
	"context"
	"errors"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"example.com/netop/release"
)

// proposal takes a history, newest first, in which a Partial version ends in a question mark.
func proposal(history, to string) release.Proposal {
	cv := clusterVersion()
	for entry := range strings.FieldsSeq(history) {
		version, partial := strings.CutSuffix(entry, "?")
		state := map[bool]configv1.UpdateState{false: configv1.CompletedUpdate, true: configv1.PartialUpdate}[partial]
		cv.Status.History = append(cv.Status.History, configv1.UpdateHistory{Version: version, State: state})
	}
	cv.Status.Desired.Version = cv.Status.History[0].Version
	return release.Proposal{ClusterVersion: cv, Release: configv1.Release{Version: to}, Reader: cluster.Client}
}

func objections(ctx context.Context, p release.Proposal, preconditions ...release.Precondition) string {
	var reasons []string
	for _, precondition := range preconditions {
		if refusal, refused := errors.AsType[*release.Refusal](precondition.Check(ctx, p)); refused {
			reasons = append(reasons, refusal.Reason)
		}
	}
	return strings.Join(reasons, " ")
}

var _ = Describe("Preconditions", func() {
	It("allow only the steps that are supported", func(ctx SpecContext) {
		for _, c := range []struct{ history, to, want, whileBlocked string }{
			{"4.22.0", "4.22.9", "", ""},
			{"4.22.0", "4.23.0", "", "Blocked"},
			{"4.22.0", "5.0.0", "", "Blocked"},
			{"4.22.0", "5.22.0", "MajorVersionUpdate", "Blocked MajorVersionUpdate"},
			{"4.22.0", "4.24.0", "MultipleMinorVersionsUpdate", "Blocked MultipleMinorVersionsUpdate"},
			{"4.23.0? 4.22.0", "4.23.1", "", ""},
			{"4.23.0? 4.22.0", "4.22.0", "LowDesiredVersion", "LowDesiredVersion"},
			{"4.22.10? 4.22.9 4.22.8", "4.22.9", "", ""},
			{"4.22.10? 4.22.9 4.22.8", "4.22.8", "LowDesiredVersion", "LowDesiredVersion"},
		} {
			p := proposal(c.history, c.to)
			Expect(objections(ctx, p, release.DefaultPreconditions()...)).To(Equal(c.want), "%+v", c)
			p.ClusterVersion.Status.Conditions = []configv1.ClusterOperatorStatusCondition{{Type: "Upgradeable", Status: "False", Reason: "Blocked"}}
			Expect(objections(ctx, p, release.DefaultPreconditions()...)).To(Equal(c.whileBlocked), "%+v", c)
		}
	})

	It("can require a backup of etcd before a minor update", func(ctx SpecContext) {
		Expect(objections(ctx, proposal("4.22.0", "4.22.1"), release.EtcdRecentBackup())).To(BeEmpty())
		for condition, want := range map[string]string{"Available=True": "EtcdRecentBackupNotSet", "RecentBackup=False": "Testing", "RecentBackup=True": ""} {
			report(ctx, "etcd", "4.22.0", condition)
			Expect(objections(ctx, proposal("4.22.0", "4.23.0"), release.EtcdRecentBackup())).To(Equal(want))
		}
	})
})
