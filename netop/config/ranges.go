package config

import (
	"net/netip"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
)

// Range is a block of addresses that a network takes for itself, and in which no node may have one.
type Range struct {
	// Field is where the range is set or, for one of OVN's built-in subnets, moved.
	Field  string
	Prefix netip.Prefix
}

// Ranges returns the pod and service ranges of a merged spec and, under OVN-Kubernetes, its hybrid range and the
// internal subnets of its IP families. What cannot be parsed is left out.
func Ranges(spec *operv1.NetworkSpec, env Environment) (ranges []Range) {
	spec = canonical(spec, env)
	pools := validatePools(&report{}, spec, env)
	blocks := pools.all()
	if config := spec.DefaultNetwork.OVNKubernetesConfig; spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes {
		if hybrid, ok := hybridRange(config); ok {
			blocks = append(blocks, hybrid)
		}
		for _, subnet := range internalSubnets(&report{}, config) {
			if prefix, ok := parseCIDR(subnet.value); ok {
				blocks = append(blocks, block{prefix, subnet.field})
			} else if subnet.value == "" {
				blocks = append(blocks, block{subnet.defaults(env)[0], subnet.field})
			}
		}
	}
	for _, b := range slices.DeleteFunc(blocks, func(b block) bool { return !hasFamily(pools.pods, b.family()) }) {
		ranges = append(ranges, Range{b.field, b.Masked()})
	}
	return ranges
}
