package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// trimHeapAtRest returns the heap's slack to the system after each burst of work, until ctx ends. The runtime
// would keep as much again as is in use, for allocations that an operator at rest does not make.
// Whoever sets the collector's variables has chosen otherwise.
func trimHeapAtRest(ctx context.Context, getenv func(string) string) {
	if getenv("GOGC") != "" || getenv("GOMEMLIMIT") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var work bursts
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		metrics.Read(samples)
		if work.ended(samples[0].Value.Uint64(), samples[1].Value.Uint64()) {
			debug.FreeOSMemory()
		}
	}
}

// restingRate is the most bytes that a process at rest allocates in a second, for its Lease and its probes.
const restingRate = 256 << 10

// bursts has the bytes that had been allocated at the last look, and at the end of the last burst.
type bursts struct{ lastLook, lastEnd uint64 }

// ended is asked every second. A burst is half the live heap or more, so that trimming
// at most doubles the collections that the runtime makes by itself.
func (b *bursts) ended(allocated, live uint64) bool {
	resting := allocated-b.lastLook <= restingRate
	b.lastLook = allocated
	if !resting || allocated-b.lastEnd < live/2 {
		return false
	}
	b.lastEnd = allocated
	return true
}
