package config

import (
	"cmp"
	"math/big"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
)

const (
	fieldPods     = "spec.clusterNetwork"
	fieldServices = "spec.serviceNetwork"
)

// pools are the pod and service ranges that could be parsed.
type pools struct {
	pods, services []block
	// divided are the pod ranges with a usable host prefix.
	divided []dividedRange
	// incomplete says that a pod range is missing or unreadable, so that nothing follows from a family's absence.
	incomplete bool
}

type dividedRange struct {
	block
	hostPrefix      int
	hostPrefixField string
}

func (p pools) all() []block { return slices.Concat(p.pods, p.services) }

func (p pools) dualStack() bool { return hasFamily(p.services, ipv4) && hasFamily(p.services, ipv6) }

// nodes is how many node subnets the pod ranges of a family hold.
func (p pools) nodes(f family) *big.Int {
	sum := new(big.Int)
	for _, pods := range p.divided {
		if pods.family() == f {
			sum.Add(sum, powerOfTwo(pods.hostPrefix-pods.Bits()))
		}
	}
	return sum
}

func powerOfTwo(exponent int) *big.Int { return new(big.Int).SetBit(new(big.Int), exponent, 1) }

func hasFamily(blocks []block, f family) bool {
	return slices.ContainsFunc(blocks, func(b block) bool { return b.family() == f })
}

func validatePools(r *report, spec *operv1.NetworkSpec, env Environment) pools {
	var p pools
	if len(spec.ClusterNetwork) == 0 {
		r.refuse(fieldPods, "is empty: add a range for pods, such as cidr 10.128.0.0/14 with hostPrefix 23")
	}
	for i, entry := range spec.ClusterNetwork {
		pods, ok := parseBlock(r, index(fieldPods, i)+".cidr", entry.CIDR)
		if !ok {
			continue
		}
		p.pods = append(p.pods, pods)
		if entry.HostPrefix == 0 && !env.rulesOf(spec).NodeSubnets {
			continue
		}
		if field := index(fieldPods, i) + ".hostPrefix"; validateHostPrefix(r, field, pods, entry.HostPrefix) {
			p.divided = append(p.divided, dividedRange{pods, int(entry.HostPrefix), field})
		}
	}
	p.incomplete = len(p.pods) == 0 || len(p.pods) < len(spec.ClusterNetwork)

	if len(spec.ServiceNetwork) == 0 {
		r.refuse(fieldServices, "is empty: add a range for services, such as 172.30.0.0/16")
	}
	for i, text := range spec.ServiceNetwork {
		if services, ok := parseBlock(r, index(fieldServices, i), text); ok {
			p.services = append(p.services, services)
		}
	}
	if len(spec.ServiceNetwork) > 2 || len(p.services) == 2 && !p.dualStack() {
		r.refuse(fieldServices, "has %d ranges: keep one, or one IPv4 and one IPv6 range", len(spec.ServiceNetwork))
	}

	if !p.incomplete && len(p.services) > 0 && len(p.services) == len(spec.ServiceNetwork) {
		validateFamilies(r, p)
	}
	validateDisjoint(r, p.all())
	return p
}

func validateHostPrefix(r *report, field string, pods block, hostPrefix uint32) bool {
	longest := pods.Addr().BitLen() - 2
	usual := 23
	if pods.family() == ipv6 {
		usual = 64
	}
	switch length := int64(hostPrefix); {
	case length == 0 && pods.Bits() > 0:
		r.refuse(field, "is required: set the prefix length of each node's share of %s, usually %d", pods.Prefix, usual)
	case length < int64(pods.Bits()):
		r.refuse(field, "a /%d for each node does not fit in %s: raise hostPrefix or widen the range", length, pods.Prefix)
	case length > int64(longest):
		r.refuse(field, "%d leaves a node no %s addresses for pods: use %d at most, usually %d", length, pods.family(), longest, usual)
	default:
		return true
	}
	return false
}

func validateFamilies(r *report, p pools) {
	for _, f := range []family{ipv4, ipv6} {
		switch pods, services := hasFamily(p.pods, f), hasFamily(p.services, f); {
		case pods && !services:
			r.refuse(fieldServices, "has no %s range, but %s has: add one, or remove that family from both", f, fieldPods)
		case services && !pods:
			r.refuse(fieldPods, "has no %s range, but %s has: add one, or remove that family from both", f, fieldServices)
		}
	}
}

// validateDisjoint sorts the blocks. Two CIDRs are either apart or nested, so in address order, widest first, each
// need only be compared with the last one that stood alone.
func validateDisjoint(r *report, blocks []block) {
	slices.SortStableFunc(blocks, func(a, b block) int {
		return cmp.Or(a.Masked().Addr().Compare(b.Masked().Addr()), cmp.Compare(a.Bits(), b.Bits()))
	})
	var outer block
	for _, b := range blocks {
		if b.Overlaps(outer.Prefix) {
			b.checkClear(r.refuse, []block{outer})
		} else {
			outer = b
		}
	}
}
