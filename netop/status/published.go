package status

import (
	"encoding/json"
	"errors"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// failuresAnnotation is on the ClusterOperator while Degraded has more than one source to choose from.
	failuresAnnotation = "network.operator.openshift.io/degraded-sources"
	// All of an object's annotations must fit in 256 KiB, and JSON can make six bytes of one.
	maxStoredFailures, maxStoredMessage = 24, 1 << 10
)

type storedFailure struct {
	Source  Source      `json:"source"`
	Reason  Reason      `json:"reason"`
	Message string      `json:"message"`
	Since   metav1.Time `json:"since"`
}

// failuresToStore returns the annotation's value, which is empty while the condition says it all.
func (r *run) failuresToStore() (string, error) {
	var stored []storedFailure
	for _, failure := range r.failuresAt(r.now) {
		if !failure.Shown || len(stored) == maxStoredFailures {
			continue
		}
		message := failure.Err.Err.Error()
		if len(message) > maxStoredMessage {
			message = strings.ToValidUTF8(message[:maxStoredMessage], "") + " [cut short]"
		}
		stored = append(stored, storedFailure{failure.Source, failure.Err.Reason, message, metav1.NewTime(failure.Since)})
	}
	if len(stored) < 2 {
		return "", nil
	}
	value, err := json.Marshal(stored)
	return string(value), err
}

// Published returns the failures that make a ClusterOperator Degraded,
// for a program other than the operator. The first is the one that the
// condition shows; if it is the only one, its Source is not known.
func Published(operator *configv1.ClusterOperator) []Failure {
	conditions := conditionsOf(operator)
	if !conditions.isTrue(degraded) {
		return nil
	}
	shown := conditions.find(degraded)
	stored := readAnnotation[[]storedFailure](operator, failuresAnnotation)
	// An operator that does not know the annotation leaves it as it was.
	if len(stored) == 0 || string(stored[0].Reason) != shown.Reason {
		stored = []storedFailure{{Reason: Reason(shown.Reason), Since: shown.LastTransitionTime}}
	}
	stored[0].Message = shown.Message
	failures := make([]Failure, len(stored))
	for i, s := range stored {
		failures[i] = Failure{Source: s.Source, Err: &Error{Reason: s.Reason, Err: errors.New(s.Message)}, Since: s.Since.Time, Shown: true}
	}
	return failures
}
