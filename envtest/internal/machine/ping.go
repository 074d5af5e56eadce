package machine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/net/icmp"
	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

const (
	pingInterval = 100 * time.Millisecond
	// pingPatience is how long after the last request a reply still counts.
	pingPatience = 3 * time.Second
)

// Ping sends echo requests from the pod that has an address, or from the machine itself,
// until during returns. It sends at least one. A reply that is only late is not lost.
func (m *Machine) Ping(ctx context.Context, from, to netip.Addr, during func()) (sent, lost int, _ error) {
	protocol, request, reply := "ip4:icmp", icmp.Type(ipv4.ICMPTypeEcho), icmp.Type(ipv4.ICMPTypeEchoReply)
	if to.Is6() {
		protocol, request, reply = "ip6:ipv6-icmp", ipv6.ICMPTypeEchoRequest, ipv6.ICMPTypeEchoReply
	}
	socket, err := m.listenAs(protocol, from)
	if err != nil {
		return 0, 0, err
	}
	defer socket.Close()
	id, target := rand.N(math.MaxUint16), &net.IPAddr{IP: to.AsSlice()} //nolint:gosec // no secret

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	replies, finished, counted := make(chan int), make(chan struct{}), make(chan struct{})
	go receiveEchoes(ctx, socket, reply, id, replies)
	go func() {
		defer close(counted)
		sent, lost = countEchoes(ctx, finished, replies, func(sequence int) {
			packet, _ := (&icmp.Message{Type: request, Body: &icmp.Echo{ID: id, Seq: sequence}}).Marshal(nil) // an echo always encodes
			_, _ = socket.WriteTo(packet, target)                                                             // what cannot be sent is lost
		})
	}()
	during()
	close(finished)
	<-counted
	return sent, lost, ctx.Err()
}

func countEchoes(ctx context.Context, finished <-chan struct{}, replies <-chan int, send func(sequence int)) (sent, lost int) {
	waiting := map[int]bool{} // by sequence number, which wraps around
	ping := func() {
		sent, lost = sent+1, lost+1
		waiting[sent&math.MaxUint16] = true
		send(sent & math.MaxUint16)
	}
	ticks := time.Tick(pingInterval)
	var patience <-chan time.Time
	for ping(); finished != nil || lost > 0; {
		select {
		case <-ticks:
			ping()
		case sequence := <-replies:
			if waiting[sequence] {
				delete(waiting, sequence)
				lost--
			}
		case <-finished:
			finished, ticks, patience = nil, nil, time.After(pingPatience)
		case <-patience:
			return sent, lost
		case <-ctx.Done():
			return sent, lost
		}
	}
	return sent, lost
}

func receiveEchoes(ctx context.Context, socket net.PacketConn, reply icmp.Type, id int, sequences chan<- int) {
	packet := make([]byte, 1500)
	for {
		size, _, err := socket.ReadFrom(packet)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		message, err := icmp.ParseMessage(reply.Protocol(), packet[:size])
		if err != nil || message.Type != reply {
			continue
		}
		if echo, ok := message.Body.(*icmp.Echo); ok && echo.ID == id {
			select {
			case sequences <- echo.Seq:
			case <-ctx.Done():
			}
		}
	}
}

// listenAs opens a socket in whichever of the machine's network namespaces has the address.
func (m *Machine) listenAs(protocol string, address netip.Addr) (net.PacketConn, error) {
	power, err := m.running()
	if err != nil {
		return nil, err
	}
	pods, err := filepath.Glob(power.path("root", "run", "netns", "*"))
	if err != nil {
		return nil, err
	}
	for _, namespace := range append(pods, power.network()) {
		own, _ := inNetwork(namespace, net.InterfaceAddrs) // another pod may be going
		if slices.ContainsFunc(own, func(a net.Addr) bool { subnet, ok := a.(*net.IPNet); return ok && subnet.IP.Equal(address.AsSlice()) }) {
			return inNetwork(namespace, func() (net.PacketConn, error) { return net.ListenPacket(protocol, address.String()) })
		}
	}
	return nil, fmt.Errorf("nothing on %s has the address %s", m.Name, address)
}
