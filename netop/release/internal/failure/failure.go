// Package failure describes what keeps a pass from finishing.
package failure

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

// Effect is how an obstacle counts during an install or update. The stronger is the greater.
type Effect int

// The effects.
const (
	None Effect = iota
	FailAfterInterval
	Fail
)

// Reasons that more than one package needs.
const (
	OperatorNotAvailable = "ClusterOperatorNotAvailable"
	OperatorUpdating     = "ClusterOperatorUpdating"
	PayloadFailed        = "UpdatePayloadFailed"
)

// Obstacle is why one task did not succeed.
type Obstacle struct {
	Reason, Message string
	Effect          Effect
	// Operator is the awaited ClusterOperator, if any, and Since the first look at it in this update.
	Operator string
	Since    time.Time
}

func (o *Obstacle) Error() string { return o.Message }

// ReasonFor classifies an error of the API server.
func ReasonFor(err error) string {
	_, network := errors.AsType[net.Error](err)
	switch {
	case meta.IsNoMatchError(err):
		return "UpdatePayloadResourceTypeMissing"
	case apierrors.IsNotFound(err), apierrors.IsAlreadyExists(err):
		return "UpdatePayloadResourceNotFound"
	case apierrors.IsConflict(err):
		return "UpdatePayloadResourceConflict"
	case apierrors.IsInvalid(err):
		return "UpdatePayloadResourceInvalid"
	case apierrors.IsForbidden(err):
		return "UpdatePayloadResourceForbidden"
	case apierrors.IsUnauthorized(err):
		return "UpdatePayloadClusterUnauthorized"
	case apierrors.IsTooManyRequests(err), apierrors.IsServerTimeout(err):
		return "UpdatePayloadClusterOverloaded"
	case apierrors.IsTimeout(err), apierrors.IsServiceUnavailable(err), apierrors.IsUnexpectedServerError(err), network:
		return "UpdatePayloadClusterDown"
	case apierrors.IsInternalError(err):
		return "UpdatePayloadClusterError"
	default:
		return PayloadFailed
	}
}

// Summarize merges one or more obstacles into one with the strongest effect.
// Operators that are not available are mostly a consequence of the other
// obstacles, and are then left out, unless that would hide a failure.
func Summarize(obstacles []Obstacle) Obstacle {
	strongest := slices.MaxFunc(obstacles, func(a, b Obstacle) int { return int(a.Effect - b.Effect) }).Effect
	others := slices.DeleteFunc(slices.Clone(obstacles), func(o Obstacle) bool { return o.Reason == OperatorNotAvailable })
	if slices.ContainsFunc(others, func(o Obstacle) bool { return o.Effect == strongest }) {
		obstacles = others
	}
	messages := Distinct(obstacles, func(o Obstacle) string { return o.Message })
	switch {
	case len(messages) == 1:
		return obstacles[0]
	case len(others) == 0:
		names := strings.Join(Distinct(obstacles, func(o Obstacle) string { return o.Operator }), ", ")
		return Obstacle{Reason: "ClusterOperatorsNotAvailable", Effect: strongest, Message: fmt.Sprintf("cluster operators %s are not available", names)}
	default:
		return Obstacle{Reason: "MultipleErrors", Effect: strongest, Message: "several tasks are unfinished:\n* " + strings.Join(messages, "\n* ")}
	}
}

// Distinct returns the sorted values of a field, without the empty one.
func Distinct(obstacles []Obstacle, field func(Obstacle) string) (values []string) {
	for _, o := range obstacles {
		if value := field(o); value != "" {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}
