// Package fight notices that another writer undoes each repair of an object,
// and spaces the repairs out. Each one may restart pods on every node.
package fight

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

const (
	// Reason is that of the Degraded condition.
	Reason = "RepairUndone"

	// freeRepairs in a row, each within memory of the last, make a fight. Fewer may be a person at work.
	freeRepairs = 10
	memory      = 15 * time.Minute
	// From then on the pause between two repairs doubles.
	firstPause, longestPause = 5 * time.Second, 5 * time.Minute
	// A fight is over once a repair has held this long, and twice as long as the one before.
	calm = time.Minute
	// maxBouts bounds the memory when ever new objects are written. Those not in a fight are forgotten first.
	maxBouts = 8192
)

// Sum stands for what a repair writes.
type Sum = [sha256.Size]byte

// Ledger counts the repairs of each object. It is safe for concurrent use.
type Ledger[K comparable] struct {
	clock clock.PassiveClock

	mu    sync.Mutex
	bouts map[K]*bout
	swept time.Time
}

// bout is a row of repairs to the same end.
type bout struct {
	wanted Sum
	// left stands for the writer's own fields after its last write, if it has said.
	left    Sum
	repairs int
	rivals  []string
	// last is the latest repair, and undone when that was first seen to be.
	last, undone time.Time
	// held is how long the repair before it lasted.
	held time.Duration
}

func (b *bout) nextRepair() time.Time {
	const enoughDoublings = 10
	if b.repairs < freeRepairs {
		return b.last
	}
	return b.last.Add(min(firstPause<<min(b.repairs-freeRepairs, enoughDoublings), longestPause))
}

// NewLedger returns an empty ledger.
func NewLedger[K comparable](clock clock.PassiveClock) *Ledger[K] {
	return &Ledger[K]{clock: clock, bouts: map[K]*bout{}}
}

// Delay is how long a write has to wait. One that is no repetition never does.
func (l *Ledger[K]) Delay(object K, wanted Sum) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, b := l.clock.Now(), l.bouts[object]
	if b == nil || b.wanted != wanted || now.Sub(b.last) >= memory {
		delete(l.bouts, object)
		return 0
	}
	if b.undone.IsZero() {
		b.undone = now
	}
	return min(max(b.nextRepair().Sub(now), 0), longestPause) // the clock may have been set back
}

// Knows tells whether the write that [Ledger.Delay] was asked about repeats one.
func (l *Ledger[K]) Knows(object K) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.bouts[object] != nil
}

// last returns what the object's row of writes is for, and what the latest left.
func (l *Ledger[K]) last(object K) (wanted, left Sum, known bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if b := l.bouts[object]; b != nil && l.clock.Since(b.last) < memory {
		return b.wanted, b.left, true
	}
	return wanted, left, false
}

func (l *Ledger[K]) setLeft(object K, left Sum) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if b := l.bouts[object]; b != nil {
		b.left = left
	}
}

func (l *Ledger[K]) forget(gone func(K) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.bouts, func(object K, _ *bout) bool { return gone(object) })
}

// Wrote records a write that is no repair.
func (l *Ledger[K]) Wrote(object K, wanted Sum) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.begin(object, wanted)
}

func (l *Ledger[K]) begin(object K, wanted Sum) *bout {
	now := l.clock.Now()
	if now.Sub(l.swept) >= memory {
		maps.DeleteFunc(l.bouts, func(_ K, b *bout) bool { return now.Sub(b.last) >= memory })
		l.swept = now
	}
	if len(l.bouts) >= maxBouts {
		if maps.DeleteFunc(l.bouts, func(_ K, b *bout) bool { return b.repairs < freeRepairs }); len(l.bouts) >= maxBouts/2 {
			clear(l.bouts)
		}
	}
	l.bouts[object] = &bout{wanted: wanted, last: now}
	return l.bouts[object]
}

// Repaired records a repair that [Ledger.Delay] allowed, and the field managers that it overruled.
func (l *Ledger[K]) Repaired(object K, wanted Sum, rivals []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, b := l.clock.Now(), l.bouts[object]
	if b == nil {
		b = l.begin(object, wanted)
	}
	if !b.undone.IsZero() {
		b.held = b.undone.Sub(b.last)
	}
	if len(rivals) > 0 {
		b.rivals = rivals
	}
	b.repairs, b.last, b.undone = b.repairs+1, now, time.Time{}
}

// Unproven is how much longer the last repair has to hold to end a fight. Zero: there is none.
func (l *Ledger[K]) Unproven(object K) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	b := l.bouts[object]
	if b == nil || b.repairs < freeRepairs {
		return 0
	}
	return max(min(max(calm, 2*b.held), memory)-l.clock.Since(b.last), 0)
}

// Complaint describes the fight over an object, in words that stay the same while it lasts.
func (l *Ledger[K]) Complaint(object K) error {
	const advice = "so repairs are being spaced out; stop that writer, or have it leave the object alone"
	l.mu.Lock()
	defer l.mu.Unlock()
	if b := l.bouts[object]; b != nil && len(b.rivals) > 0 {
		return fmt.Errorf("field manager %.500s undoes each repair, %s", strings.Join(b.rivals, " or "), advice)
	}
	return errors.New("someone whom only the audit log names deletes it, or fields of it, after each repair, " + advice)
}
