// Package condition edits the conditions of ClusterVersions and ClusterOperators.
package condition

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/internal/redact"
)

// Condition is that of OpenShift's config API.
type Condition = configv1.ClusterOperatorStatusCondition

// Type names a condition.
type Type = configv1.ClusterStatusConditionType

// Types that the API has no constant for.
const (
	Failing                       Type = "Failing"
	Invalid                       Type = "Invalid"
	ReleaseAccepted               Type = "ReleaseAccepted"
	ImplicitlyEnabledCapabilities Type = "ImplicitlyEnabledCapabilities"
)

// True makes a condition.
func True(t Type, reason, message string) Condition {
	return Condition{Type: t, Status: configv1.ConditionTrue, Reason: reason, Message: message}
}

// False makes a condition.
func False(t Type, reason, message string) Condition {
	return Condition{Type: t, Status: configv1.ConditionFalse, Reason: reason, Message: message}
}

// Unknown makes a condition.
func Unknown(t Type, reason, message string) Condition {
	return Condition{Type: t, Status: configv1.ConditionUnknown, Reason: reason, Message: message}
}

// Find returns the zero value if there is no such condition.
func Find(conditions []Condition, t Type) Condition {
	if n := slices.IndexFunc(conditions, func(c Condition) bool { return c.Type == t }); n >= 0 {
		return conditions[n]
	}
	return Condition{}
}

// Set adds or replaces a condition. Its time moves only with its status.
func Set(conditions *[]Condition, wanted Condition, now time.Time) {
	wanted.Message, wanted.LastTransitionTime = Presentable(wanted.Message), metav1.NewTime(now)
	n := slices.IndexFunc(*conditions, func(c Condition) bool { return c.Type == wanted.Type })
	if n < 0 {
		*conditions = append(*conditions, wanted)
		return
	}
	if existing := (*conditions)[n]; existing.Status == wanted.Status {
		wanted.LastTransitionTime = existing.LastTransitionTime
	}
	(*conditions)[n] = wanted
}

// Presentable is a message without passwords, and of a size that can be stored.
func Presentable(message string) string { return redact.Message(message, 16<<10) }
