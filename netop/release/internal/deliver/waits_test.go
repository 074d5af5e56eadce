package deliver

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/netop/release/internal/failure"
)

func TestWaits(t *testing.T) {
	for _, c := range []struct {
		judge judge
		// conditions are each type=status=reason.
		conditions, reason string
		effect             failure.Effect
	}{
		{judge: judgeDeployment},
		{judge: judgeDeployment, conditions: "Available=False= Progressing=True="},
		{judge: judgeDeployment, conditions: "Available=True= Progressing=False=Other"},
		{judgeDeployment, "ReplicaFailure=True= Available=False= Progressing=False=", "WorkloadNotProgressing", failure.Fail},
		{judgeDeployment, "Available=False= Progressing=False=ProgressDeadlineExceeded", "WorkloadNotAvailable", failure.Fail},
		{judgeDeployment, "Available=True= Progressing=False=ProgressDeadlineExceeded", "WorkloadNotProgressing", failure.Fail},
		{judgeJob, "", "WorkloadNotAvailable", failure.None},
		{judgeJob, "Failed=True=", "UpdatePayloadFailed", failure.Fail},
		{judge: judgeJob, conditions: "Complete=True="},
		{judgeCRD, "NamesAccepted=False=", "UpdatePayloadFailed", failure.Fail},
		{judge: judgeCRD, conditions: "Established=True="},
	} {
		var state observed
		for condition := range strings.FieldsSeq(c.conditions) {
			parts := strings.Split(condition, "=")
			state.Status.Conditions = append(state.Status.Conditions, metav1.Condition{Type: parts[0], Status: metav1.ConditionStatus(parts[1]), Reason: parts[2]})
		}
		var got failure.Obstacle
		if obstacle := c.judge(&state); obstacle != nil {
			got = *obstacle
		}
		NewWithT(t).Expect(fmt.Sprint(got.Reason, got.Effect)).To(Equal(fmt.Sprint(c.reason, c.effect)), c.conditions)
	}
}

func TestFailurePause(t *testing.T) {
	for failures, minutes := range []time.Duration{1, 2, 4, 8, 8} {
		least := minutes * time.Minute
		NewWithT(t).Expect(FailurePause(8*time.Minute, failures)).To(And(BeNumerically(">=", least), BeNumerically("<=", least*6/5)))
	}
}
