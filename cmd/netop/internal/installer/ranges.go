package installer

import (
	"fmt"
	"math/big"
	"net/netip"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/cmd/netop/internal/capacity"
	"example.com/netop/config"
)

const (
	fieldMachines = "networking.machineNetwork"
	fieldPods     = "networking.clusterNetwork"
	fieldServices = "networking.serviceNetwork"
	fieldJoin     = "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet"

	// maxRanges is far more than a site has, and bounds the comparison of every pair.
	maxRanges = 1000
)

func (k *checker) parseRanges() {
	if len(k.MachineNetwork)+len(k.Network.ClusterNetwork)+len(k.Network.ServiceNetwork) > maxRanges {
		k.refuse("networking", "has more than %d ranges: join them into wider ones", maxRanges)
		return
	}
	for n, cidr := range k.MachineNetwork {
		k.parse(&k.machines, fmt.Sprintf("%s[%d].cidr", fieldMachines, n), cidr)
	}
	// Other platforms have defaults of their own, which have changed between releases.
	if len(k.MachineNetwork) == 0 && !k.on(configv1.PowerVSPlatformType, configv1.LibvirtPlatformType, configv1.OvirtPlatformType) {
		k.parse(&k.machines, "the default "+fieldMachines, "10.0.0.0/16")
	}
	for n, entry := range k.Network.ClusterNetwork {
		k.parse(&k.pods, fmt.Sprintf("%s[%d].cidr", fieldPods, n), entry.CIDR)
	}
	for n, cidr := range k.Network.ServiceNetwork {
		k.parse(&k.services, fmt.Sprintf("%s[%d]", fieldServices, n), cidr)
	}
	if k.JoinSubnet != "" {
		k.parse(&k.join, fieldJoin, k.JoinSubnet)
	}
	for _, services := range k.services {
		if shortest := services.Addr().BitLen() - 20; services.Bits() < shortest {
			k.refuse(services.field, "%s is too large for services: use a /%d or smaller", services.Prefix, shortest)
		}
	}
}

func (k *checker) parse(into *[]block, field, cidr string) {
	switch prefix, err := netip.ParsePrefix(cidr); {
	case err != nil:
		k.refuse(field, "%.80q is not a CIDR: write an address and a length, such as 10.0.0.0/16", cidr)
	case prefix.Addr().IsUnspecified():
		k.refuse(field, "%s has no address: give the range that is meant", prefix)
	case prefix != prefix.Masked():
		k.refuse(field, "%s is not its network's address: write %s, or choose another range", prefix, prefix.Masked())
	default:
		*into = append(*into, block{prefix, field})
	}
}

func (k *checker) checkOverlaps() {
	clash := func(b block, others []block) {
		for _, other := range others {
			if b.Overlaps(other.Prefix) {
				k.refuse(b.field, "%s overlaps %s (%s): choose ranges that do not overlap", b.Prefix, other.Prefix, other.field)
			}
		}
	}
	for n, machines := range k.machines {
		clash(machines, k.machines[:n])
	}
	for _, b := range slices.Concat(k.pods, k.services, k.join) {
		clash(b, k.machines)
	}
	// The installer reads no manifest, so only its own field moves one of these.
	var builtIn []block
	if k.runs(operv1.NetworkTypeOVNKubernetes) {
		for role, cidrs := range map[string][]string{
			"join": {"100.64.0.0/16", "fd98::/64"}, "transit": {"100.88.0.0/16", "fd97::/64"}, "masquerade": {"169.254.0.0/17", "fd69::/112"},
		} {
			if role == "join" && k.JoinSubnet != "" {
				cidrs = cidrs[1:]
			}
			for _, cidr := range cidrs {
				builtIn = append(builtIn, block{netip.MustParsePrefix(cidr), "OVN's built-in " + role + " subnet"})
			}
		}
		slices.SortFunc(builtIn, func(a, b block) int { return a.Addr().Compare(b.Addr()) })
	}
	docker := netip.MustParsePrefix("172.17.0.0/16")
	for _, b := range slices.Concat(k.machines, k.pods, k.services) {
		clash(b, builtIn)
		if b.Overlaps(docker) {
			k.warn(b.field, "%s overlaps %s, Docker's default bridge: a host that runs Docker cannot reach those addresses", b.Prefix, docker)
		}
	}
}

func (k *checker) checkHostPrefixes() {
	var firstIPv4 uint32
	for n, entry := range k.Network.ClusterNetwork {
		field := fmt.Sprintf("%s[%d].hostPrefix", fieldPods, n)
		switch prefix, err := netip.ParsePrefix(entry.CIDR); {
		case err != nil || entry.HostPrefix == 0:
		case prefix.Addr().Is6() && entry.HostPrefix != 64:
			k.refuse(field, "is %d, but must be 64 for IPv6", entry.HostPrefix)
		case prefix.Addr().Is6():
		case firstIPv4 == 0:
			firstIPv4 = entry.HostPrefix
		case entry.HostPrefix != firstIPv4:
			k.refuse(field, "is %d, but all IPv4 ranges must have the same one: use %d", entry.HostPrefix, firstIPv4)
		}
	}
	// The installer lets this pass, and then waits for nodes that never become ready.
	if room := capacity.Of(config.Merge(nil, &k.Network)); room != nil && room.Nodes.Cmp(big.NewInt(int64(k.Machines))) < 0 {
		k.refuse(fieldPods, "has subnets for %s nodes, but there are %d machines: widen it, or raise hostPrefix", room.Nodes, k.Machines)
	}
}

func hasFamily(blocks []block, ipv6 bool) bool {
	return slices.ContainsFunc(blocks, func(b block) bool { return b.Addr().Is6() == ipv6 })
}

func (k *checker) dualStack() bool {
	return hasFamily(k.services, false) && hasFamily(k.services, true)
}

// checkFamilies leaves the platforms of dual stack to the operator, whose list is shorter.
func (k *checker) checkFamilies() {
	ipv6First := k.on(configv1.BareMetalPlatformType, configv1.VSpherePlatformType, configv1.OpenStackPlatformType)
	unmanaged := k.on(configv1.NonePlatformType, configv1.ExternalPlatformType)
	switch {
	case len(k.services) == 0 || len(k.machines) < max(1, len(k.MachineNetwork)):
	case !k.dualStack():
		ipv6 := k.services[0].Addr().Is6()
		if ipv6 && !ipv6First && !unmanaged && !k.on(configv1.OvirtPlatformType, configv1.NutanixPlatformType) {
			k.refuse(fieldServices, "platform %s does not support IPv6 alone: use IPv4 ranges", k.env.Platform)
		}
		if !hasFamily(k.machines, ipv6) {
			k.warn(fieldMachines, "has no range of the IP family of pods and services, and a node cannot join without such an address: add one")
		}
	case k.on(configv1.AWSPlatformType, configv1.AzurePlatformType): // behind a feature gate, where the cloud gives the machines' range
	case !hasFamily(k.machines, false) || !hasFamily(k.machines, true):
		k.refuse(fieldMachines, "needs an IPv4 and an IPv6 range, since the cluster is dual stack: add the other")
	case !ipv6First:
		for _, blocks := range [][]block{k.machines, k.pods, k.services} {
			switch {
			case len(blocks) == 0 || blocks[0].Addr().Is4():
			case unmanaged:
				k.warn(blocks[0].field, "some installers refuse IPv6 before IPv4 on platform %s: list the IPv4 range first", k.env.Platform)
			default:
				k.refuse(blocks[0].field, "IPv6 cannot come before IPv4 on platform %s: list the IPv4 range first", k.env.Platform)
			}
		}
	}
}
