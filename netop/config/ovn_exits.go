package config

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"

	operv1 "github.com/openshift/api/operator/v1"
)

// exit is a setting at which ovnkube gives up while it reads its configuration.
type exit struct {
	Problem

	// cause is the same in two specs that have the same fault, whatever their values and the order of their lists.
	cause string
}

type exits []exit

func (e *exits) add(cause, field, format string, args ...any) {
	*e = append(*e, exit{Problem{field, "ovnkube will not start, since " + fmt.Sprintf(format, args...)}, cause})
}

// refuseNewExits turns the warnings of [ovnkubeExits] into errors, but for those that the cluster has already.
func refuseNewExits(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	known := map[string]bool{}
	for _, old := range ovnkubeExits(previous, env) {
		known[old.cause] = true
	}
	for _, found := range ovnkubeExits(spec, env) {
		if !known[found.cause] {
			r.escalate(found.Problem)
		}
	}
}

// ovnkubeExits takes a canonical spec, which may be invalid. It leaves out what validation refuses.
func ovnkubeExits(spec *operv1.NetworkSpec, env Environment) (found exits) {
	if spec.DefaultNetwork.Type != operv1.NetworkTypeOVNKubernetes {
		return nil
	}
	config, pools := spec.DefaultNetwork.OVNKubernetesConfig, validatePools(&report{}, spec, env)
	found.findOverlaps(config, pools, env)
	found.findUnequalHostPrefixes(pools)
	found.findInHybridRange(config, pools)
	eachCollector(spec.ExportNetworkFlows, found.findInCollector)
	if env.gate(gateNoOverlay) && !env.Hosted {
		found.findInRouting(config)
	}
	return found
}

func (e *exits) findOverlaps(config *operv1.OVNKubernetesConfig, pools pools, env Environment) {
	hybrid, hasHybrid := hybridRange(config)
	subnets := internalSubnets(&report{}, config)
	for _, subnet := range subnets {
		cause := "overlap of " + string(subnet.role) + string(subnet.family)
		if subnet.value != "" {
			if prefix, ok := parseCIDR(subnet.value); ok && hasHybrid && hybrid.Overlaps(prefix) {
				e.add(cause, hybrid.field, "%s overlaps %s (%s): choose ranges that do not overlap", hybrid.Prefix, prefix, subnet.field)
			}
			continue
		}
		defaults := subnet.defaults(env)
		for _, other := range subnet.neighbours(config, pools) {
			if !slices.ContainsFunc(defaults, func(builtIn netip.Prefix) bool { return !other.Overlaps(builtIn) }) {
				e.add(cause, other.field, "%s", subnet.clash(other, defaults[0]))
			}
		}
	}
}

func (e *exits) findUnequalHostPrefixes(pools pools) {
	first := 0
	for _, pods := range pools.divided {
		if pods.family() != ipv4 {
			continue
		}
		if first = cmp.Or(first, pods.hostPrefix); pods.hostPrefix != first {
			*e = append(*e, exit{cause: "host prefixes", Problem: Problem{pods.hostPrefixField,
				fmt.Sprintf("ovn-kubernetes 1.2 and later will not start unless all IPv4 ranges have the same one: use %d", first)}})
		}
	}
}

// hybridRange is the one that ovnkube is given.
func hybridRange(config *operv1.OVNKubernetesConfig) (block, bool) {
	if hybrid := config.HybridOverlayConfig; hybrid != nil && len(hybrid.HybridClusterNetwork) > 0 {
		return parseBlock(&report{}, index(fieldHybridRanges, 0)+".cidr", hybrid.HybridClusterNetwork[0].CIDR)
	}
	return block{}, false
}

func (e *exits) findInHybridRange(config *operv1.OVNKubernetesConfig, pools pools) {
	hybrid, ok := hybridRange(config)
	if !ok {
		return
	}
	if slices.ContainsFunc(pools.services, func(services block) bool { return services.family() != hybrid.family() }) {
		e.add("hybrid family", hybrid.field, "a hybrid network works only in a single-stack cluster of its IP family: remove it")
	}
	// It is not given the range's hostPrefix, and takes its own.
	if each := map[family]int{ipv4: 24, ipv6: 64}[hybrid.family()]; hybrid.Bits() >= each {
		e.add("hybrid size", hybrid.field, "it gives each hybrid node a /%d, and %s has no room for two: use a /%d or larger", each, hybrid.Prefix, each-1)
	}
}

func (e *exits) findInCollector(field string, collector operv1.IPPort) {
	host, port, err := net.SplitHostPort(string(collector))
	if err == nil {
		_, err = strconv.ParseInt(port, 10, 32)
	}
	if err != nil || host != "" && net.ParseIP(host) == nil {
		e.add("collector "+string(collector), field, "%.80q is not an IP address and a port: write one such as 192.168.1.9:2056, with no leading zeros", collector)
	}
}

func (e *exits) findInRouting(config *operv1.OVNKubernetesConfig) {
	bgp := config.BGPManagedConfig
	if bgp.BGPTopology == operv1.BGPTopologyFullMesh && slices.Contains([]int64{23456, math.MaxUint16, math.MaxUint32}, bgp.ASNumber) {
		e.add("AS number", fieldOVN+".bgpManagedConfig.asNumber", "%d is a reserved AS number: use another, such as 64512", bgp.ASNumber)
	}
}
