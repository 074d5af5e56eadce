package control

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// patience is how many runs in a row may fail before a conflict is no longer put down to bad luck.
const patience = 8

type failuresKey struct{}

// AfterFailures tells [IsPassingConflict] how many runs in a row have failed before this one.
func AfterFailures(ctx context.Context, failures int) context.Context {
	return context.WithValue(ctx, failuresKey{}, failures)
}

// IsPassingConflict is true of a conflict that needs only another try. One that keeps coming back is a failure like any other.
func IsPassingConflict(ctx context.Context, err error) bool {
	failures, _ := ctx.Value(failuresKey{}).(int)
	return failures < patience && IsConflict(err)
}

// IsConflict is true if err holds nothing but conflicts.
func IsConflict(err error) bool {
	switch wrapper := err.(type) { //nolint:errorlint // this is the walk
	case interface{ Unwrap() []error }:
		for _, part := range wrapper.Unwrap() {
			if !IsConflict(part) {
				return false
			}
		}
		return true
	case interface{ Unwrap() error }:
		return IsConflict(wrapper.Unwrap())
	default:
		return apierrors.IsConflict(err)
	}
}
