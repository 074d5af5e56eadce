package retry

import (
	"time"

	"k8s.io/utils/clock"
)

// Alarm fires at a moment, or never if that is zero. Unlike a plain timer it
// does not miss a step of a fake clock that comes while it is being set.
func Alarm(c clock.Clock, moment time.Time) (due <-chan time.Time, stop func()) {
	if moment.IsZero() {
		return nil, func() {}
	}
	timer := c.NewTimer(moment.Sub(c.Now()))
	if c.Now().Before(moment) {
		return timer.C(), func() { timer.Stop() }
	}
	timer.Stop()
	return time.After(0), func() {}
}

// Sooner returns the shorter of two delays, where zero means never.
func Sooner(a, b time.Duration) time.Duration {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}
