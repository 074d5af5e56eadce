package main

import (
	"context"
	"runtime/metrics"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestABurstEndsOnceAndOnlyAtRest(t *testing.T) {
	const mib, live = 1 << 20, 6 << 20
	var work bursts
	var allocated uint64
	for n, second := range []struct {
		allocates uint64
		ends      bool
	}{
		{20 * mib, false}, {mib, false}, {10 << 10, true}, {10 << 10, false}, // an install
		{2 * mib, false}, {0, false}, // too little to be worth a collection
		{2 * mib, false}, {0, true}, {0, false}, // but it adds up
	} {
		allocated += second.allocates
		NewWithT(t).Expect(work.ended(allocated, live)).To(Equal(second.ends), "second %d", n)
	}
}

func TestTheHeapIsTrimmedUnlessTheUserTunesTheCollector(t *testing.T) {
	forced := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/cycles/forced:gc-cycles"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	for variable, trims := range map[string]bool{"HOME": true, "GOGC": false, "GOMEMLIMIT": false} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			before := forced()
			trimHeapAtRest(ctx, func(name string) string { return map[string]string{variable: "off"}[name] })
			NewWithT(t).Expect(forced() > before).To(Equal(trims), variable)
		})
	}
}
