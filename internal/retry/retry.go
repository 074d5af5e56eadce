// Package retry repeats and spaces out attempts. It wraps client-go's, which
// returns nil for an attempt that timed out or was cancelled.
package retry

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry" //nolint:depguard // this is the wrapper
	"k8s.io/utils/clock"
)

// While makes a few quick attempts, for as long as again accepts the error, and returns the last one's.
func While(again func(error) bool, attempt func() error) error {
	return until(retry.DefaultRetry, again, attempt)
}

// OnConflict is [While] for conflicts.
func OnConflict(attempt func() error) error { return While(apierrors.IsConflict, attempt) }

// OnManyConflicts is [OnConflict] for an object that others write all the time.
func OnManyConflicts(attempt func() error) error {
	return until(wait.Backoff{Steps: 50, Duration: 5 * time.Millisecond, Jitter: 1}, apierrors.IsConflict, attempt)
}

func until(backoff wait.Backoff, again func(error) bool, attempt func() error) (last error) {
	_ = retry.OnError(backoff, again, func() error {
		last = attempt()
		return last
	})
	return last
}

// Pause waits, and reports whether ctx is still alive. A pause between attempts
// is about the network, not the cluster, so it follows no injected clock.
func Pause(ctx context.Context, length time.Duration) bool {
	return After(ctx, clock.RealClock{}, length, nil)
}
