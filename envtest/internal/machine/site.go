// Package machine runs nodes as process trees in namespaces of their own, joined by a private network.
//
// Every mount and interface is made inside those namespaces, and so ends with them.
package machine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// Check names what this machine lacks, and how to get it.
func Check() error {
	if runtime.GOOS != "linux" {
		return errors.New("real nodes need Linux: run the test in a virtual machine")
	}
	if os.Geteuid() != 0 {
		return errors.New("real nodes need root: run the test with `go test -exec 'sudo -E'`")
	}
	var missing []error
	for _, program := range []string{"unshare", "nsenter", "setsid"} {
		if _, err := exec.LookPath(program); err != nil {
			missing = append(missing, fmt.Errorf("real nodes need %s: install the package util-linux", program))
		}
	}
	_, err := parentCgroup()
	return errors.Join(append(missing, err)...)
}

// Addresses are one of each family.
type Addresses struct{ IPv4, IPv6 netip.Addr }

// Site is a private network, and the machines on it.
type Site struct {
	// Folder is removed with the site.
	Folder string

	base    string
	cgroup  cgroup
	wire    *holder
	janitor func() error

	mu sync.Mutex
	// owned is closed with the site, and is nil from then on.
	owned    []io.Closer
	machines int
}

// NewSite starts a network without machines. base is the root filesystem that they will boot from.
func NewSite(ctx context.Context, base string) (_ *Site, err error) {
	parent, err := parentCgroup()
	if err != nil {
		return nil, err
	}
	s := &Site{base: base, owned: []io.Closer{}}
	if s.Folder, err = os.MkdirTemp("", "envtest-nodes-"); err != nil {
		return nil, err
	}
	s.cgroup = parent.child(filepath.Base(s.Folder))
	if err := s.startJanitor(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.Folder))
	}
	if err = errors.Join(s.cgroup.create(), os.Symlink(base, filepath.Join(s.Folder, "base"))); err == nil {
		s.wire, err = hold(ctx, s.Folder, "wire", []string{"--net"}, nil)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the nodes' network: %w", err), s.janitor())
	}
	return s, nil
}

// startJanitor uses a session of its own, which a signal to the test's process group does not reach.
func (s *Site) startJanitor() error {
	command := exec.Command("setsid", append([]string{"/bin/sh", "-c", script("janitor"), "envtest-janitor", s.Folder}, s.cgroup.folders...)...) //nolint:gosec // our own script
	var complaints strings.Builder
	command.Stderr = &complaints
	lifeline, err := command.StdinPipe()
	if err != nil {
		return err
	}
	s.janitor = func() error {
		if err := errors.Join(lifeline.Close(), command.Wait()); err != nil {
			return fmt.Errorf("removing the nodes: %w: %s", err, complaints.String())
		}
		return nil
	}
	return command.Start()
}

// Close powers off every machine, and returns once nothing of the site is left.
func (s *Site) Close() error {
	s.mu.Lock()
	owned := s.owned
	s.owned = nil
	s.mu.Unlock()
	var errs []error
	for _, thing := range owned {
		errs = append(errs, thing.Close())
	}
	s.wire.release()
	return errors.Join(append(errs, s.janitor())...)
}

func (s *Site) own(thing io.Closer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owned == nil {
		return errors.Join(errors.New("the cluster has been stopped"), thing.Close())
	}
	s.owned = append(s.owned, thing)
	return nil
}

// ip runs iproute2's command on the wire.
func (s *Site) ip(ctx context.Context, arguments ...string) error {
	_, err := run(ctx, append([]string{"nsenter", "--net=" + s.wire.network(), "chroot", s.base, "ip"}, arguments...)...)
	return err
}

// The machines share one link.
const (
	ipv4Bits = 16
	ipv6Bits = 64
)

// AddGateway gives the router further addresses, at which it also answers DNS queries.
func (s *Site) AddGateway(ctx context.Context, at Addresses, resolve Resolver) error {
	if err := errors.Join(
		s.ip(ctx, "address", "add", netip.PrefixFrom(at.IPv4, ipv4Bits).String(), "dev", "wire"),
		s.ip(ctx, "address", "add", netip.PrefixFrom(at.IPv6, ipv6Bits).String(), "dev", "wire", "nodad"),
	); err != nil {
		return err
	}
	return errors.Join(s.serveDNS(at.IPv4, resolve), s.serveDNS(at.IPv6, resolve))
}

// Route has the router send a range to a machine.
func (s *Site) Route(ctx context.Context, subnet netip.Prefix, to Addresses) error {
	via := to.IPv4
	if subnet.Addr().Is6() {
		via = to.IPv6
	}
	return s.ip(ctx, "route", "replace", subnet.String(), "via", via.String())
}
