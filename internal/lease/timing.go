package lease

import (
	"cmp"
	"fmt"
	"time"
)

// Timing paces a Lease. Any valid one is safe beside any other, since a Lease states its own duration.
type Timing struct {
	// Duration is how long others wait for a holder that has gone silent.
	Duration time.Duration
	// RenewDeadline is how long the holder goes on without a renewal.
	RenewDeadline time.Duration
	// Retry is the time between renewals.
	Retry time.Duration
}

// OrOpenShift fills in OpenShift's values, which ride out a restart of the API
// server. That takes longer where there is only one.
func (t Timing) OrOpenShift(singleAPIServer bool) Timing {
	if singleAPIServer && t == (Timing{}) {
		return Timing{Duration: 270 * time.Second, RenewDeadline: 240 * time.Second, Retry: time.Minute}
	}
	return Timing{
		Duration:      cmp.Or(t.Duration, 137*time.Second),
		RenewDeadline: cmp.Or(t.RenewDeadline, 107*time.Second),
		Retry:         cmp.Or(t.Retry, 26*time.Second),
	}
}

// Check refuses a timing under which two could hold the Lease at once.
func (t Timing) Check() error {
	if t.Retry <= 0 || t.RenewDeadline <= t.Retry || t.Duration <= t.RenewDeadline {
		return fmt.Errorf("needs 0 < retryPeriod (%s) < renewDeadline (%s) < leaseDuration (%s)", t.Retry, t.RenewDeadline, t.Duration)
	}
	return nil
}
