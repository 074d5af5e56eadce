package control

import (
	"fmt"
	"time"

	"example.com/internal/limit"
	"example.com/netop/status"
)

const (
	// A run is charged this many times its length, so that heavy runs come further apart than light ones.
	lengthFactor = 4
	// mostCharged is below [runLimit], so that a server which hangs runs up no debt.
	mostCharged = time.Minute
)

// pacer keeps a controller that is woken without end from running without end.
type pacer struct {
	rate limit.Rate
	// paidUp is when the runs so far are paid for.
	paidUp time.Time
}

// after returns how long to rest after a run.
func (p *pacer) after(began, ended time.Time) time.Duration {
	if p.paidUp.Before(began) {
		p.paidUp = began
	}
	p.paidUp = p.paidUp.Add(max(p.rate.Interval(), min(lengthFactor*ended.Sub(began), mostCharged)))
	return max(p.paidUp.Sub(ended)-time.Duration(p.rate.Burst)*p.rate.Interval(), 0)
}

// reportPace is for the main pass only. The others can be kept busy by ordinary
// work, such as a rollout on many nodes, and lose nothing by doing it in batches.
func (r *Runner) reportPace(heldBack bool) {
	if r.controller.Source != status.SourceMainPass {
		return
	}
	var err error
	if runs := r.env.Limits().Runs; heldBack {
		err = Transient(limit.Reason, fmt.Errorf("something keeps changing what the operator reads, so its passes are being spaced out: %w",
			&limit.Error{What: fmt.Sprintf("passes in a row, and then one every %s,", runs.Interval()), Limit: runs.Burst}))
	}
	r.reporter.Status.Report(status.Source("Limits/"+r.controller.Name), err)
}
