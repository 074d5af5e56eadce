// Package guard keeps a panic in one of netop's goroutines, where no caller
// could recover it, from ending the embedder's process.
package guard

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/go-logr/logr"

	"example.com/internal/redact"
)

// ErrPanic is wrapped by the error that stands for a panic.
var ErrPanic = errors.New("panic")

// Recover must be deferred directly. It turns a panic into *err and logs the
// stack. The value stays out of the log, as the caller may have more to mask in it.
func Recover(ctx context.Context, err *error) {
	if cause := recover(); cause != nil {
		*err = redact.Error(fmt.Errorf("%w: %v", ErrPanic, cause))
		logr.FromContextOrDiscard(ctx).Error(ErrPanic, "recovered", "stack", string(debug.Stack()))
	}
}

// Call returns f's error, or its panic as one.
func Call(ctx context.Context, f func() error) (err error) {
	defer Recover(ctx, &err)
	return f()
}
