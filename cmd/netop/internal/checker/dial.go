package checker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/openshift/api/operatorcontrolplane/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// step is a name lookup or a connection attempt.
type step struct {
	began time.Time
	took  time.Duration
	err   error
}

// result has no lookup for an IP address, and no connect after a failed lookup.
type result struct {
	endpoint        string
	lookup, connect *step
}

func dial(ctx context.Context, endpoint string, certificates []tls.Certificate, limit time.Duration) result {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// The dialer opens its first socket as soon as it has the addresses.
	var firstSocket atomic.Pointer[time.Time]
	dialer := net.Dialer{Control: func(string, string, syscall.RawConn) error {
		firstSocket.CompareAndSwap(nil, new(time.Now()))
		return nil
	}}
	began := time.Now()
	connection, err := dialer.DialContext(ctx, "tcp", endpoint)
	whole := &step{began, time.Since(began), err}

	host, _, _ := net.SplitHostPort(endpoint)
	if err == nil {
		// Many targets speak TLS, and log each connection that ends without a handshake.
		secured := tls.Client(connection, &tls.Config{ServerName: host, Certificates: certificates, InsecureSkipVerify: true}) //nolint:gosec // nothing is sent or read
		_ = secured.HandshakeContext(ctx)
		_ = secured.Close()
	}

	if _, lookupFailed := errors.AsType[*net.DNSError](err); lookupFailed {
		return result{endpoint: endpoint, lookup: whole}
	}
	resolved := firstSocket.Load()
	if _, notAnAddress := netip.ParseAddr(host); notAnAddress == nil || resolved == nil {
		return result{endpoint: endpoint, connect: whole}
	}
	lookup := &step{began: began, took: resolved.Sub(began)}
	return result{endpoint: endpoint, lookup: lookup, connect: &step{*resolved, whole.took - lookup.took, err}}
}

// entries are the result's log entries, oldest first. The last one tells the outcome.
func (r result) entries(checkName string) (entries []v1alpha1.LogEntry) {
	target := checkName
	if _, after, found := strings.Cut(checkName, "-to-"); found {
		target = after
	}
	add := func(s *step, reason, format string, args ...any) {
		entries = append(entries, v1alpha1.LogEntry{
			Start: metav1.NewTime(s.began), Latency: metav1.Duration{Duration: s.took},
			Success: s.err == nil, Reason: reason, Message: target + ": " + fmt.Sprintf(format, args...),
		})
	}
	host, _, _ := net.SplitHostPort(r.endpoint)
	switch s := r.lookup; {
	case s == nil:
	case s.err == nil:
		add(s, v1alpha1.LogEntryReasonDNSResolve, "looked up %s", host)
	default:
		add(s, v1alpha1.LogEntryReasonDNSError, "cannot look up %s: %v", host, s.err)
	}
	switch s := r.connect; {
	case s == nil:
	case s.err == nil:
		add(s, v1alpha1.LogEntryReasonTCPConnect, "connected to %s", r.endpoint)
	default:
		add(s, v1alpha1.LogEntryReasonTCPConnectError, "cannot connect to %s: %v", r.endpoint, s.err)
	}
	return entries
}
