package control

import (
	"sync"

	"example.com/netop/internal/metrics"
	"example.com/netop/status"
)

// Reporter is where all the runners of an instance report.
type Reporter struct {
	Status  *status.Manager
	Metrics *metrics.Metrics

	mu     sync.Mutex
	panics map[string]error // by controller
}

// panicked keeps one controller's success from clearing another's panic.
func (r *Reporter) panicked(controller string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && r.panics[controller] == nil {
		return
	}
	if r.panics == nil {
		r.panics = map[string]error{}
	}
	if r.panics[controller] = err; err == nil {
		delete(r.panics, controller)
		for _, other := range r.panics {
			err = other
		}
	}
	r.Status.Report(status.SourcePanic, err)
}
