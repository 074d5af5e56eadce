package fleet

import (
	"github.com/prometheus/client_golang/prometheus"

	"example.com/netop"
)

// Change is how far a cluster is with restarts that it did not ask for.
type Change string

// The states of a change.
const (
	// ChangeNone is that of a cluster which is as this binary would have it.
	ChangeNone Change = "none"
	// ChangeUnknown is that of one which is paused or out of reach, or has had no pass yet.
	ChangeUnknown Change = "unknown"
	// ChangePending waits for a place in a wave.
	ChangePending Change = "pending"
	// ChangeRolling has a place: its pods are restarting, or it is soaking.
	ChangeRolling Change = "rolling"
	// ChangeFailed turned Degraded while it had a place, and halts the waves.
	ChangeFailed Change = "failed"
)

// Status is how a cluster stands in the fleet.
type Status struct {
	// Role is empty unless the cluster's operator has started in this process. So is the rest.
	Role   netop.Role
	Paused bool
	// Release is the version that the operator is to run.
	Release string
	Change  Change
	// Held are the workloads that a pending change would restart.
	Held []string
}

// Status makes no request.
func (f *Fleet) Status(name string) Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	if running := f.runs[name]; running != nil {
		return running.status()
	}
	return Status{}
}

func (r *run) status() Status {
	role := r.role.Load()
	if role == nil {
		return Status{}
	}
	operator := r.operator.Load()
	restarts := operator.Restarts()
	status := Status{Role: *role, Paused: operator.Paused(), Release: r.member.options.Release.Version, Held: restarts.Held}
	switch slot := r.slot.Load(); {
	case slot != nil && slot.Failed:
		status.Change = ChangeFailed
	case slot != nil:
		status.Change = ChangeRolling
	case !restarts.Known:
		status.Change = ChangeUnknown
	case len(restarts.Held) > 0:
		status.Change = ChangePending
	default:
		status.Change = ChangeNone
	}
	return status
}

func newInfo(r *run) prometheus.Collector {
	return &info{run: r, desc: prometheus.NewDesc("openshift_network_operator_fleet_cluster_info",
		"Always 1; the labels give the cluster's release, and how far it is with restarts that it did not ask for.", []string{"release", "change"}, nil)}
}

type info struct {
	run  *run
	desc *prometheus.Desc
}

func (i *info) Describe(descs chan<- *prometheus.Desc) { descs <- i.desc }

func (i *info) Collect(metrics chan<- prometheus.Metric) {
	if status := i.run.status(); status.Role != "" && status.Role != netop.RoleStandby {
		metric, err := prometheus.NewConstMetric(i.desc, prometheus.GaugeValue, 1, status.Release, string(status.Change))
		if err != nil {
			metric = prometheus.NewInvalidMetric(i.desc, err)
		}
		metrics <- metric
	}
}
