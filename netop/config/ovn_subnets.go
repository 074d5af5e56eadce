package config

import (
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"
)

type subnetRole string

const (
	join       subnetRole = "join"
	transit    subnetRole = "transit"
	masquerade subnetRole = "masquerade"

	// A join or transit subnet needs an address per node, and these.
	spareAddresses = 4
	// A masquerade subnet needs eight addresses.
	masqueradeHostBits = 3
	// Past its first ten addresses it needs two for each user-defined network. A /24 has them for 122.
	roomyMasqueradeHostBits = 8
)

// internalSubnet is a range that OVN keeps for its own plumbing.
type internalSubnet struct {
	role    subnetRole
	family  family
	field   string
	value   string // empty: builtIn is used
	builtIn string
}

func internalSubnets(r *report, config *operv1.OVNKubernetesConfig) []internalSubnet {
	v4 := ptr.Deref(config.IPv4, operv1.IPv4OVNKubernetesConfig{})
	v6 := ptr.Deref(config.IPv6, operv1.IPv6OVNKubernetesConfig{})
	gateway := ptr.Deref(config.GatewayConfig, operv1.GatewayConfig{})
	join4 := internalSubnet{join, ipv4, fieldOVN + ".ipv4.internalJoinSubnet", v4.InternalJoinSubnet, "100.64.0.0/16"}
	join6 := internalSubnet{join, ipv6, fieldOVN + ".ipv6.internalJoinSubnet", v6.InternalJoinSubnet, "fd98::/64"}
	return []internalSubnet{
		join4.orOlderField(r, fieldOVN+".v4InternalSubnet", config.V4InternalSubnet),
		join6.orOlderField(r, fieldOVN+".v6InternalSubnet", config.V6InternalSubnet),
		{transit, ipv4, fieldOVN + ".ipv4.internalTransitSwitchSubnet", v4.InternalTransitSwitchSubnet, "100.88.0.0/16"},
		{transit, ipv6, fieldOVN + ".ipv6.internalTransitSwitchSubnet", v6.InternalTransitSwitchSubnet, "fd97::/64"},
		{masquerade, ipv4, fieldOVN + ".gatewayConfig.ipv4.internalMasqueradeSubnet", gateway.IPv4.InternalMasqueradeSubnet, "169.254.0.0/17"},
		{masquerade, ipv6, fieldOVN + ".gatewayConfig.ipv6.internalMasqueradeSubnet", gateway.IPv6.InternalMasqueradeSubnet, "fd69::/112"},
	}
}

func (s internalSubnet) orOlderField(r *report, field, value string) internalSubnet {
	switch {
	case value == "":
	case s.value == "":
		s.field, s.value = field, value
	case s.value != value:
		r.refuse(field, "%.80q differs from %.80q in %s, which replaces this field: remove this one", value, s.value, s.field)
	}
	return s
}

func validateInternalSubnets(r *report, config *operv1.OVNKubernetesConfig, pools pools, env Environment) {
	subnets := internalSubnets(r, config)
	var set []block
	for _, subnet := range subnets {
		if subnet.value == "" {
			continue
		}
		if parsed, ok := subnet.validate(r, pools); ok {
			parsed.checkClear(r.refuse, slices.Concat(pools.all(), set))
			set = append(set, parsed)
		}
	}
	for _, subnet := range subnets {
		if subnet.value != "" {
			continue
		}
		// Only a clash with the join subnet stops every release of ovn-kubernetes; running clusters have the others.
		for _, other := range pools.all() {
			if builtIn := subnet.defaults(env)[0]; subnet.role == join && other.Overlaps(builtIn) {
				r.refuse(other.field, "%s", subnet.clash(other, builtIn))
			}
		}
		subnet.checkEitherDefault(r, config, pools, env)
	}
}

func (s internalSubnet) validate(r *report, pools pools) (block, bool) {
	parsed, ok := parseBlock(r, s.field, s.value)
	if !ok {
		return block{}, false
	}
	if parsed.family() != s.family {
		r.refuse(s.field, "%s is not %s: use a range such as %s", parsed.Prefix, s.family, s.builtIn)
		return block{}, false
	}
	if !pools.incomplete && !hasFamily(pools.pods, s.family) {
		r.refuse(s.field, "%s has no %s range: remove this field", fieldPods, s.family)
	}

	bits := parsed.Addr().BitLen()
	if s.role == masquerade {
		if longest := bits - masqueradeHostBits; parsed.Bits() > longest {
			r.refuse(s.field, "%s is too small: use a /%d or larger", parsed.Prefix, longest)
		} else if hostBits := bits - parsed.Bits(); hostBits < roomyMasqueradeHostBits {
			r.warn(s.field, "%s is too small for user-defined networks: it has room for %d of them, so use a range such as %s",
				parsed.Prefix, max(0, (1<<hostBits-11)/2), s.builtIn)
		}
		return parsed, true
	}
	nodes := pools.nodes(s.family)
	highestOffset := new(big.Int).Add(nodes, big.NewInt(spareAddresses-1))
	if longest := bits - highestOffset.BitLen(); parsed.Bits() > longest {
		r.refuse(s.field, "%s is too small for the %s nodes that %s allows: use a /%d or larger",
			parsed.Prefix, nodes, fieldPods, max(longest, 0))
	}
	return parsed, true
}

// defaults are the values that the subnet may have while it is not set: a new cluster's first.
func (s internalSubnet) defaults(env Environment) []netip.Prefix {
	usual := netip.MustParsePrefix(s.builtIn)
	if s.role != masquerade {
		return []netip.Prefix{usual}
	}
	ovnkubes := netip.MustParsePrefix(map[family]string{ipv4: "169.254.169.0/29", ipv6: "fd69::/125"}[s.family])
	if env.DefaultMasquerade == nil {
		return []netip.Prefix{usual, ovnkubes}
	}
	for text := range strings.SplitSeq(*env.DefaultMasquerade, ",") {
		if installed, ok := parseCIDR(strings.TrimSpace(text)); ok && familyOf(installed) == s.family {
			return []netip.Prefix{installed}
		}
	}
	return []netip.Prefix{ovnkubes}
}

// neighbours are the ranges that a running cluster might have in common with the built-in subnet.
func (s internalSubnet) neighbours(config *operv1.OVNKubernetesConfig, pools pools) (others []block) {
	if s.role != join {
		others = pools.all()
	}
	for _, subnet := range internalSubnets(&report{}, config) {
		if prefix, ok := parseCIDR(subnet.value); ok {
			others = append(others, block{prefix, subnet.field})
		}
	}
	if hybrid, ok := hybridRange(config); ok {
		others = append(others, hybrid)
	}
	return others
}

// checkEitherDefault warns of an overlap that depends on the cluster's age, where that is unknown.
func (s internalSubnet) checkEitherDefault(r *report, config *operv1.OVNKubernetesConfig, pools pools, env Environment) {
	defaults := s.defaults(env)
	if len(defaults) < 2 {
		return
	}
	const message = "ovnkube will not start in a cluster installed %s OpenShift 4.17, since %s"
	for _, other := range s.neighbours(config, pools) {
		switch newer, older := other.Overlaps(defaults[0]), other.Overlaps(defaults[1]); {
		case newer && !older:
			r.warn(other.field, message, "with or after", s.clash(other, defaults[0]))
		case older && !newer:
			r.warn(other.field, message, "before", s.clash(other, defaults[1]))
		}
	}
}

func (s internalSubnet) clash(other block, builtIn netip.Prefix) string {
	return fmt.Sprintf("%s overlaps %s, OVN's built-in %s subnet: choose another range, or move that subnet with %s", other.Prefix, builtIn, s.role, s.field)
}
