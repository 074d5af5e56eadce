package mtu_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/netop/internal/mtu"
)

var errRefused = errors.New("refused")

// flaky refuses its first writes.
type flaky struct{ refusals, writes int }

func (f *flaky) Apply(context.Context, runtime.ApplyConfiguration, ...client.ApplyOption) error {
	if f.writes++; f.writes <= f.refusals {
		return errRefused
	}
	return nil
}

func TestPublishTriesTenTimesTenSecondsApart(t *testing.T) {
	for _, c := range []struct {
		refusals, writes int
		err              error
	}{{0, 1, nil}, {9, 10, nil}, {10, 10, errRefused}} {
		synctest.Test(t, func(t *testing.T) {
			g, server, began := NewWithT(t), &flaky{refusals: c.refusals}, time.Now()
			err := mtu.Publish(t.Context(), server, client.ObjectKey{Namespace: "a", Name: "mtu"}, 1500, slog.New(slog.DiscardHandler))
			g.Expect(errors.Is(err, c.err)).To(BeTrue(), "%v", err)
			g.Expect(server.writes).To(Equal(c.writes))
			g.Expect(time.Since(began)).To(Equal(time.Duration(c.writes-1) * 10 * time.Second))
		})
	}
}
