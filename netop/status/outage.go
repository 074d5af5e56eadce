package status

import (
	"errors"
	"slices"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
)

// trouble is what keeps a Sync itself from seeing or telling the whole truth.
type trouble struct {
	writeErr error // of the last Sync
	noted    time.Time
}

// noteTrouble records the failed reads of this Sync, and the failed writes of the latest that made any.
func (r *run) noteTrouble() {
	err := errors.Join(r.readErr, r.trouble.writeErr)
	if err == nil {
		r.record(sourceStatus, nil)
		return
	}
	// A network error reads differently each time, so each write of the message would cause the next.
	if !r.isShown(sourceStatus) || r.now.Sub(r.trouble.noted).Abs() >= minorDelay {
		r.record(sourceStatus, &Error{Reason: "StatusError", Err: err, Transient: true})
		r.trouble.noted = r.now
	}
}

// noteWrites reports whether they have ended a failure that they still published.
func (r *run) noteWrites() (recovered bool) {
	shown := r.isShown(sourceStatus)
	r.trouble.writeErr = r.writeErr
	r.noteTrouble()
	return shown && !r.isShown(sourceStatus)
}

func (r *run) isShown(source Source) bool {
	return slices.ContainsFunc(r.failuresAt(r.now), func(f Failure) bool { return f.Source == source && f.Shown })
}

// withoutConfig are the conditions that replace the last known ones once Network.operator has been missing or unreadable for long.
func (r *run) withoutConfig() (replacing conditions) {
	message := clean(r.configProblem)
	replacing.set(r.now, degraded, operv1.ConditionTrue, string(reasonNoConfig), message)
	if r.outOfReach {
		replacing.set(r.now, available, operv1.ConditionUnknown, string(reasonNoConfig), message)
		replacing.set(r.now, progressing, operv1.ConditionUnknown, string(reasonNoConfig), message)
	}
	return replacing
}

// decideOutOfReach is for the embedder and the metrics, which can still be told.
func (r *run) decideOutOfReach() {
	r.outOfReach, r.conditions, r.readErr = true, r.Conditions(), nil
	r.decideDegraded()
	if r.isShown(sourceOperatorConfig) {
		for _, c := range r.withoutConfig() {
			r.conditions.set(r.now, c.Type, c.Status, c.Reason, c.Message)
		}
	}
}
