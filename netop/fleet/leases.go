package fleet

import (
	"cmp"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"example.com/internal/invalid"
)

// Leases divide a fleet's clusters between replicas, so that each cluster has
// one writer.
//
// Each replica renews one Lease of its own. Each cluster has a Lease that names
// its replica, and is written only when the cluster moves. Without a holder it waits
// for a replica with room. A replica that could not renew for two thirds of
// Duration stops all its clusters; the others take
// them once they have seen no renewal for the whole of it, or at once after a
// clean stop. A cluster goes to the first replica with room. A replica with two
// fewer than another asks it for one, and has it once its operator has stopped there.
type Leases struct {
	// Config reaches the cluster that holds the Leases, with all verbs on them in Namespace. Required.
	Config *rest.Config
	// Namespace holds the Leases. Required.
	Namespace string
	// Fleet tells apart fleets that share Namespace, and starts the Leases' names. Empty: "netop".
	Fleet string
	// Replica, such as the pod's name, shows in this replica's Lease. It need not be unique.
	Replica string
	// MaxClusters is the most that this replica runs. Zero: no limit.
	MaxClusters int
	// Duration is how long a dead replica's clusters wait. Zero: a minute.
	Duration time.Duration
	// Clock is the wall clock when nil. Replicas' clocks need not agree.
	Clock clock.Clock
}

const shortestDuration = 3 * time.Second

func (l Leases) withDefaults() (Leases, error) {
	l.Fleet, l.Replica, l.Duration = cmp.Or(l.Fleet, "netop"), cmp.Or(l.Replica, "replica"), cmp.Or(l.Duration, time.Minute)
	if l.Clock == nil {
		l.Clock = clock.RealClock{}
	}
	var problems invalid.Problems
	problems.Valid("Leases.Namespace", l.Namespace, validation.IsDNS1123Label)
	problems.Valid("Leases.Fleet", l.Fleet, validation.IsDNS1123Label)
	problems.Require(l.Config != nil, "Leases.Config is required")
	problems.Require(l.MaxClusters >= 0, "Leases.MaxClusters is negative")
	problems.Require(l.Duration >= shortestDuration, "Leases.Duration is under %s", shortestDuration)
	return l, errors.Join(problems...)
}
