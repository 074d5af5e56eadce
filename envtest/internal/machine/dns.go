package machine

import (
	"context"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

// Resolver returns the addresses of a name, which is in lower case and has no final dot.
type Resolver func(ctx context.Context, name string) ([]netip.Addr, error)

func (s *Site) serveDNS(at netip.Addr, resolve Resolver) error {
	socket, err := inNetwork(s.wire.network(), func() (*net.UDPConn, error) {
		return net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(at, 53)))
	})
	if err != nil {
		return err
	}
	go func() {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		for {
			query := make([]byte, 1500)
			size, client, err := socket.ReadFrom(query)
			if err != nil {
				return
			}
			go func() {
				if reply, err := answer(ctx, query[:size], resolve); err == nil {
					_, _ = socket.WriteTo(reply, client) // the client asks again
				}
			}()
		}
	}()
	return s.own(socket)
}

func answer(ctx context.Context, query []byte, resolve Resolver) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	header.Response, header.Authoritative, header.RecursionAvailable = true, true, true
	reply := dnsmessage.Message{Header: header, Questions: []dnsmessage.Question{question}}
	addresses, err := resolve(ctx, strings.ToLower(strings.TrimSuffix(question.Name.String(), ".")))
	if err != nil {
		reply.RCode = dnsmessage.RCodeServerFailure
	} else if len(addresses) == 0 {
		reply.RCode = dnsmessage.RCodeNameError
	}
	for _, address := range addresses {
		record := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET}}
		switch {
		case question.Type == dnsmessage.TypeA && address.Is4():
			record.Body = &dnsmessage.AResource{A: address.As4()}
		case question.Type == dnsmessage.TypeAAAA && address.Is6():
			record.Body = &dnsmessage.AAAAResource{AAAA: address.As16()}
		default:
			continue
		}
		reply.Answers = append(reply.Answers, record)
	}
	return reply.Pack()
}
