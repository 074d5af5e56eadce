// Package poll waits for a server that is starting.
package poll

import (
	"context"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Outlast repeats requests that the API server gave up on, as it does after half a minute on a busy machine.
func Outlast(ctx context.Context, requests func() error) error {
	for {
		if err := requests(); ctx.Err() != nil || !apierrors.IsTimeout(err) && !apierrors.IsServerTimeout(err) {
			return err
		}
	}
}

// Until asks less often the longer it waits: on a busy machine, answering takes the CPU that the start needs.
func Until(ctx context.Context, done func(context.Context) bool) error {
	pauses := wait.Backoff{Duration: 30 * time.Millisecond, Factor: 1.1, Steps: math.MaxInt, Cap: 2 * time.Second}
	return pauses.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) { return done(ctx), nil })
}
