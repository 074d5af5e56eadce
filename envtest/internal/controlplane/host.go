package controlplane

import (
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/netip"
)

// Host is a real node whose network the API server shares, so that it reaches kubelets and webhooks.
type Host struct {
	// Launcher returns the command that starts a program in that network.
	Launcher func() ([]string, error)
	// Dial connects from there.
	Dial func(context.Context, netip.AddrPort) (net.Conn, error)
	// Address is where the API server listens, and Names are what DNS calls that.
	Address netip.AddrPort
	Names   []string
}

func (h *Host) flags() []string {
	return []string{
		"--bind-address=::", fmt.Sprint("--secure-port=", h.Address.Port()), "--advertise-address=" + h.Address.Addr().String(),
		"--authorization-mode=Node,RBAC", "--enable-admission-plugins=NodeRestriction,OwnerReferencesPermissionEnforcement",
		"--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
		"--kubelet-client-certificate=" + adminCertFile, "--kubelet-client-key=" + adminKeyFile, "--kubelet-preferred-address-types=InternalIP",
	}
}

func (h *Host) addNames(server *x509.Certificate, serviceNetwork []string) {
	server.DNSNames = append(append(server.DNSNames, h.Names...), "kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local")
	server.IPAddresses = append(server.IPAddresses, h.Address.Addr().AsSlice())
	for _, cidr := range serviceNetwork {
		if services, err := netip.ParsePrefix(cidr); err == nil { // else the API server says what is wrong
			server.IPAddresses = append(server.IPAddresses, services.Masked().Addr().Next().AsSlice())
		}
	}
}

// forward passes a loopback port on to the API server, so that any program can use the cluster's kubeconfig.
func (h *Host) forward() (int, io.Closer, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, nil, err
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go h.relay(client)
		}
	}()
	return int(netip.MustParseAddrPort(listener.Addr().String()).Port()), listener, nil
}

func (h *Host) relay(client net.Conn) {
	defer client.Close()
	// Over loopback, which works whatever a test does to the node's network.
	server, err := h.Dial(context.Background(), netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), h.Address.Port()))
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client) // either end sees the break
	}()
	_, _ = io.Copy(client, server)
}
