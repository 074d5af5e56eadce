package machine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/uuid"
)

// Spec is what stays the same from one boot to the next.
type Spec struct {
	Name               string
	Addresses, Gateway Addresses
	// NodeIPs are those that the kubelet reports, and DNS the one of Gateway that it gives to pods.
	NodeIPs []string
	DNS     netip.Addr
	// Programs is a folder with the kubelet and kube-proxy.
	Programs string
	// Images is an OCI layout whose layers link to the Shared folders.
	Images       string
	SandboxImage string
	// Shared folders are mounted read-only, each at its own path.
	Shared []string
	// OpenVSwitch puts the link into br-ex.
	OpenVSwitch bool
	KubeProxy   bool
}

// MTU is that of a machine's link and, unless zero, a smaller one for its routes.
type MTU struct{ Link, Routes int }

// Machine is a node's hardware and disk. Its methods are safe for concurrent use.
type Machine struct {
	Spec
	// Number is unique on the site.
	Number int

	site   *Site
	folder string
	cgroup cgroup

	mu      sync.Mutex
	power   *holder // nil when off
	systemd io.Closer
	closed  bool
}

// Add makes a machine, which is off.
func (s *Site) Add(spec Spec) (*Machine, error) {
	s.mu.Lock()
	m := &Machine{Spec: spec, Number: s.machines, site: s}
	s.machines++
	s.mu.Unlock()
	m.folder, m.cgroup = filepath.Join(s.Folder, m.port()), s.cgroup.child(m.port())

	links := map[string]string{"base": s.base}
	for i, folder := range append([]string{spec.Programs, spec.Images}, spec.Shared...) {
		links[fmt.Sprint("shared/", i)] = folder
	}
	for i, folder := range m.cgroup.folders {
		links[fmt.Sprint("cgroups/", i)] = folder
	}
	for link, target := range links {
		link = filepath.Join(m.folder, link)
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o750), os.Symlink(target, link)); err != nil {
			return nil, err
		}
	}
	for path, content := range m.systemFiles() {
		if err := write(filepath.Join(m.folder, "files", path), []byte(content)); err != nil {
			return nil, err
		}
	}
	return m, s.own(m)
}

// write makes files that any user of a pod may read. The site's folder keeps the real machine's users out.
func write(path string, content []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)) //nolint:gosec // see above
}

// port is the machine's end of the wire.
func (m *Machine) port() string { return fmt.Sprint("machine", m.Number) }

// Boot cuts the power if it is on, and starts all but the kubelet. It returns the new boot ID.
func (m *Machine) Boot(ctx context.Context, mtu MTU) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.powerOff(); m.closed {
		return "", errors.New("the cluster has been stopped")
	}
	if err := m.cgroup.recreate(); err != nil {
		return "", err
	}
	wire, err := os.Open(m.site.wire.network())
	if err != nil {
		return "", err
	}
	defer wire.Close()
	id := string(uuid.NewUUID())
	namespaces := []string{"--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child"}
	if m.power, err = hold(ctx, m.folder, "enter", namespaces, m.bootVariables(id, mtu), wire); err != nil {
		return "", fmt.Errorf("booting %s, whose disk is an overlay in %s ($TMPDIR moves it): %w", m.Name, m.folder, err)
	}
	m.systemd, err = playSystemd(m.power.path("root", "run", "systemd", "private"))
	return id, err
}

func (m *Machine) bootVariables(id string, mtu MTU) []string {
	when := func(on bool, value any) string {
		if !on {
			return ""
		}
		return fmt.Sprint(value)
	}
	return []string{
		"NAME=" + m.Name, "BOOT_ID=" + id, "CGROUPS_V1=" + strings.Join(m.cgroup.v1, " "),
		"PORT=" + m.port(), "MAC=" + net.HardwareAddr(append([]byte{2, 0}, m.Addresses.IPv4.AsSlice()...)).String(),
		fmt.Sprint("MTU=", mtu.Link), "ROUTE_MTU=" + when(mtu.Routes != 0, mtu.Routes),
		"IPV4=" + netip.PrefixFrom(m.Addresses.IPv4, ipv4Bits).String(), "GATEWAY_IPV4=" + m.Gateway.IPv4.String(),
		"IPV6=" + netip.PrefixFrom(m.Addresses.IPv6, ipv6Bits).String(), "GATEWAY_IPV6=" + m.Gateway.IPv6.String(),
		"NODE_IP=" + strings.Join(m.NodeIPs, ","), "PROGRAMS=" + m.Programs, "IMAGES=" + m.Images,
		"OPEN_VSWITCH=" + when(m.OpenVSwitch, true), "KUBE_PROXY=" + when(m.KubeProxy, true),
	}
}

// Install writes files, by their absolute paths, on a machine that has booted.
func (m *Machine) Install(files map[string][]byte) error {
	power, err := m.running()
	for path, content := range files {
		if err == nil {
			err = write(power.path("root", path), content)
		}
	}
	return err
}

// StartKubelet is apart from Boot, since a kubelet that has once missed its API server is slow to try again.
func (m *Machine) StartKubelet() error {
	power, err := m.running()
	if err == nil {
		_, err = io.WriteString(power.lifeline, "\n")
	}
	return err
}

// Close powers the machine off for good.
func (m *Machine) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.powerOff()
	m.closed = true
	return nil
}

func (m *Machine) powerOff() {
	if m.systemd != nil {
		_ = m.systemd.Close() // nothing was written
	}
	if m.power != nil {
		m.power.release()
	}
	m.power, m.systemd = nil, nil
}

func (m *Machine) running() (*holder, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.power == nil {
		return nil, fmt.Errorf("%s is powered off", m.Name)
	}
	return m.power, nil
}

// Run runs a command as root, and returns its standard output.
func (m *Machine) Run(ctx context.Context, command ...string) (string, error) {
	power, err := m.running()
	if err != nil {
		return "", err
	}
	enter := []string{"nsenter", fmt.Sprint("--target=", power.pid), "--net", "--mount", "--uts", "--ipc", "--pid=" + power.path("ns", "pid_for_children"), "--"}
	return run(ctx, append(enter, command...)...)
}

// Guest is what to put before a command for it to have the machine's network and DNS, and the real machine's files.
func (m *Machine) Guest() ([]string, error) {
	power, err := m.running()
	if err != nil {
		return nil, err
	}
	return []string{
		"nsenter", "--net=" + power.network(), "unshare", "--mount", "/bin/sh", "-c",
		`mount --bind "$0" /etc/resolv.conf && exec env -i GODEBUG=netdns=go GOGC="$GOGC" "$@"`, filepath.Join(m.folder, "files", resolverFile),
	}, nil
}

// Dial connects from the machine.
func (m *Machine) Dial(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	power, err := m.running()
	if err != nil {
		return nil, err
	}
	return inNetwork(power.network(), func() (net.Conn, error) { return (&net.Dialer{}).DialContext(ctx, "tcp", to.String()) })
}

// SetLink joins the machine's port to the wire or parts it. The machine sees no change of carrier.
func (m *Machine) SetLink(ctx context.Context, joined bool) error {
	if joined {
		return m.site.ip(ctx, "link", "set", m.port(), "master", "wire")
	}
	return m.site.ip(ctx, "link", "set", m.port(), "nomaster")
}
