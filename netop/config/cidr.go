package config

import (
	"net"
	"net/netip"
)

type family string

const (
	ipv4 family = "IPv4"
	ipv6 family = "IPv6"
)

func familyOf(prefix netip.Prefix) family {
	if prefix.Addr().Is4() {
		return ipv4
	}
	return ipv6
}

// parseCIDR accepts what the operands' own parser does, and keeps host bits. It refuses IPv4 written as IPv6
// (::ffff:10.0.0.0/104), on whose family programs disagree.
func parseCIDR(text string) (netip.Prefix, bool) {
	ip, network, err := net.ParseCIDR(text)
	if err != nil {
		return netip.Prefix{}, false
	}
	length, bits := network.Mask.Size()
	addr, _ := netip.AddrFromSlice(ip)
	addr = addr.Unmap()
	return netip.PrefixFrom(addr, length), addr.BitLen() == bits
}

// sameCIDR ignores spelling, such as the letter case of an IPv6 address.
func sameCIDR(a, b string) bool {
	first, firstOK := parseCIDR(a)
	second, secondOK := parseCIDR(b)
	return a == b || firstOK && secondOK && first == second
}

// block is an address range and the field it came from.
type block struct {
	netip.Prefix
	field string
}

func (b block) family() family { return familyOf(b.Prefix) }

func parseBlock(r *report, field, text string) (block, bool) {
	prefix, ok := parseCIDR(text)
	if !ok {
		r.refuse(field, "%.80q is not a CIDR: write an address and a length, such as 10.128.0.0/14 or fd01::/48", text)
	}
	return block{prefix, field}, ok
}

// checkClear notes each of the others that b overlaps.
func (b block) checkClear(note note, others []block) {
	for _, other := range others {
		if b.Overlaps(other.Prefix) {
			note(b.field, "%s overlaps %s (%s): choose ranges that do not overlap", b.Prefix, other.Prefix, other.field)
		}
	}
}
