package control

import "context"

// awaitTurn comes before the run, whose time limit is not for waiting.
func (r *Runner) awaitTurn(ctx context.Context) (done func()) {
	if r.controller.Throttle == nil {
		return func() {}
	}
	return r.controller.Throttle(ctx)
}
