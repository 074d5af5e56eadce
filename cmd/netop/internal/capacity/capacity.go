// Package capacity counts the nodes and pods that a spec has addresses for.
package capacity

import (
	"fmt"
	"maps"
	"math/big"
	"net"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
)

// Capacity is what the pod ranges have addresses for. Kubelets and OpenShift have lower limits of their own.
type Capacity struct {
	// Nodes is that of the IP family with the fewest, since a node needs a subnet of each.
	Nodes *big.Int `json:"nodes"`
	// PodsPerNode is that of the smallest node subnet.
	PodsPerNode *big.Int `json:"podsPerNode"`
	Ranges      []Range  `json:"ranges"`
}

// Range is the capacity of one pod range.
type Range struct {
	CIDR        string   `json:"cidr"`
	HostPrefix  uint32   `json:"hostPrefix"`
	Nodes       *big.Int `json:"nodes"`
	PodsPerNode *big.Int `json:"podsPerNode"`
}

// Of returns nil if the plugin divides the ranges in a way of its own, or they are invalid.
func Of(spec *operv1.NetworkSpec) *Capacity {
	if len(spec.ClusterNetwork) == 0 {
		return nil
	}
	c := &Capacity{}
	nodesByFamily := map[int]*big.Int{}
	for _, entry := range spec.ClusterNetwork {
		_, network, err := net.ParseCIDR(entry.CIDR)
		if err != nil || entry.HostPrefix == 0 {
			return nil
		}
		length, bits := network.Mask.Size()
		if int64(entry.HostPrefix) < int64(length) || int64(entry.HostPrefix) > int64(bits) {
			return nil
		}
		pods := podsPerNode(spec.DefaultNetwork.Type, bits, int(entry.HostPrefix))
		nodes := nodeSubnets(spec.DefaultNetwork.Type, bits, int(entry.HostPrefix)-length)
		c.Ranges = append(c.Ranges, Range{entry.CIDR, entry.HostPrefix, nodes, pods})

		if nodesByFamily[bits] == nil {
			nodesByFamily[bits] = new(big.Int)
		}
		nodesByFamily[bits].Add(nodesByFamily[bits], nodes)
		if c.PodsPerNode == nil || pods.Cmp(c.PodsPerNode) < 0 {
			c.PodsPerNode = pods
		}
	}
	c.Nodes = slices.MinFunc(slices.Collect(maps.Values(nodesByFamily)), (*big.Int).Cmp)
	return c
}

func nodeSubnets(plugin operv1.NetworkType, bits, subnetBits int) *big.Int {
	if plugin != operv1.NetworkTypeOVNKubernetes {
		return powerOfTwo(subnetBits)
	}
	// OVN's allocator looks at no more than 2^24 subnets of a range.
	subnets := int64(1) << min(subnetBits, 24)
	if bits == 8*net.IPv6len && subnetBits >= 16 {
		subnets -= subnets >> 16 // and skips the IPv6 ones whose last group is zero
	}
	return big.NewInt(subnets)
}

func podsPerNode(plugin operv1.NetworkType, bits, hostPrefix int) *big.Int {
	hostBits, reserved := bits-hostPrefix, int64(1) // the subnet's own address
	if bits == 8*net.IPv4len {
		reserved++ // broadcast
	}
	if plugin == operv1.NetworkTypeOpenShiftSDN {
		reserved++ // the gateway
	}
	if plugin == operv1.NetworkTypeOVNKubernetes {
		reserved += 2 // the router and the management port
		if bits == 8*net.IPv6len {
			hostBits = min(hostBits, 16) // its allocator tracks no more
		}
	}
	addresses := powerOfTwo(hostBits)
	return addresses.Sub(addresses, big.NewInt(reserved))
}

func powerOfTwo(exponent int) *big.Int { return new(big.Int).SetBit(new(big.Int), exponent, 1) }

// Print writes it for people.
func (c *Capacity) Print(text *strings.Builder) {
	if c == nil {
		text.WriteString("With no hostPrefix, the number of nodes and pods is up to the network plugin.\n")
		return
	}
	fmt.Fprintf(text, "The ranges allow %s nodes and %s pods per node:\n", c.Nodes, c.PodsPerNode)
	for _, r := range c.Ranges {
		fmt.Fprintf(text, "  %s, a /%d per node: %s nodes, %s pods each\n", r.CIDR, r.HostPrefix, r.Nodes, r.PodsPerNode)
	}
}
