package retry_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/internal/retry"
)

func TestWhile(t *testing.T) {
	busy := errors.New("busy")
	for _, last := range []error{nil, busy, context.Canceled, fmt.Errorf("patching: %w", context.DeadlineExceeded)} {
		for failures := range 3 {
			err := retry.While(func(err error) bool { return errors.Is(err, busy) }, func() error {
				if failures--; failures >= 0 {
					return busy
				}
				return last
			})
			NewWithT(t).Expect(errors.Is(err, last)).To(BeTrue(), "got %v, want %v", err, last)
		}
	}
}
