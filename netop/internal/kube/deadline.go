package kube

import (
	"context"
	"time"
)

// Within runs a step that is followed by others. It has at most limit, and at most half
// of the time left, so that a server which does not answer cannot keep the rest from running.
func Within(ctx context.Context, limit time.Duration, step func(context.Context) error) error {
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return step(ctx)
}
