// Package limit has the bounds on what one cluster can cost the process that
// manages it. docs/reference.md says what happens at each.
package limit

import (
	"errors"
	"fmt"
	"time"
)

// Reason is that of the Degraded condition.
const Reason = "LimitExceeded"

const kibi, mebi = 1 << 10, 1 << 20

// These hold for any cluster.
const (
	// Response is the bytes of one answer. The largest object that etcd takes fits, however it is encoded.
	Response = 8 * mebi
	// Refusal is the bytes of an error, whose text can be an admission webhook's.
	Refusal = 64 * kibi
	// KeyBits are those of an RSA key, whose arithmetic no deadline can interrupt.
	KeyBits = 8192
	// KeyText is the bytes of a private key, for the same reason.
	KeyText = 8 * kibi
	// CertificateText is the bytes of its chain.
	CertificateText = 16 * kibi
	// BundledCAs are the unexpired ones of an OperatorPKI.
	BundledCAs = 256
	// Fingerprints are those of one ConfigMap.
	Fingerprints = 32768
	// ManagementLeftovers are the entries of the inventory, in the management cluster, that are no longer rendered.
	ManagementLeftovers = 64
)

// Set has the limits that go with the size of a cluster. The zero value is for a reader that has none.
type Set struct {
	// Selection is the bytes of memory for the objects of one read, and Cache for those of all watches.
	Selection, Cache int
	// Watches are those of one controller.
	Watches int
	// Traffic is in bytes, both ways. Runs are those of one controller, and Keys those that are generated.
	// ManagementReads are those of one controller that no cache serves.
	Traffic, Runs, Keys, ManagementReads Rate
	// Unread is the bytes of memory of the events, on one shared watch, that no controller has a use for.
	Unread Rate

	AdditionalNetworks, Ranges, Leftovers, SystemNamespaces     int
	PKIs, EgressRouters, ConnectivityChecks, ReadinessEndpoints int
}

// Rate allows Burst at once, and from then on PerSecond.
type Rate struct {
	Burst     int
	PerSecond float64
}

// Interval is the time from one to the next, once the burst is spent.
func (r Rate) Interval() time.Duration { return time.Duration(float64(time.Second) / r.PerSecond) }

// For returns a cluster's limits. A standalone one can have ten times the nodes, and gets ten times as much.
func For(hosted bool) Set {
	n := 10
	if hosted {
		n = 1
	}
	rate := func(burst int, perSecond float64) Rate { return Rate{n * burst, float64(n) * perSecond} }
	return Set{
		Selection: n * 8 * mebi, Cache: n * 24 * mebi, Watches: n * 128,
		Traffic: rate(128*mebi, 4*mebi), Runs: rate(300, 0.5), Keys: rate(120, 0.1), ManagementReads: rate(300, 2),
		Unread: rate(8*mebi, 32*kibi),

		AdditionalNetworks: n * 1000, Ranges: n * 100, Leftovers: n * 2000, SystemNamespaces: n * 1000,
		PKIs: n * 50, EgressRouters: n * 500, ConnectivityChecks: n * 5000, ReadinessEndpoints: n * 20,
	}
}

// Error says that an input is past its limit. It never stands for an absence.
type Error struct {
	// What is counted, such as "OperatorPKIs".
	What  string
	Limit int
}

func (e *Error) Error() string { return fmt.Sprintf("the limit of %d %s is exceeded", e.Limit, e.What) }

// Check returns an [*Error] if count is above most.
func Check(count, most int, what string) error {
	if count <= most {
		return nil
	}
	return &Error{What: what, Limit: most}
}

// Exceeded tells whether err holds an [*Error].
func Exceeded(err error) bool {
	_, found := errors.AsType[*Error](err)
	return found
}
