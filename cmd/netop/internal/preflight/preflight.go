// Package preflight warns of what in a cluster would make an accepted change go wrong.
package preflight

import (
	"encoding/json"
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/cmd/netop/internal/capacity"
	"example.com/cmd/netop/internal/diagnose"
	"example.com/internal/dialect"
	"example.com/netop/config"
)

// Nodes compares a cluster's nodes with an accepted spec. applied is nil before the installation.
func Nodes(nodes []corev1.Node, spec, applied *operv1.NetworkSpec, env config.Environment) []config.Problem {
	var old []config.Range
	if applied != nil {
		old = config.Ranges(applied, env)
	}
	ranges := config.Ranges(spec, env)
	// A hybrid overlay has its own range for Windows nodes.
	linux := slices.DeleteFunc(slices.Clone(nodes), func(node corev1.Node) bool { return node.Labels[corev1.LabelOSStable] == "windows" })
	return slices.Concat(addressesInside(nodes, ranges, old), missingFamily(linux, ranges, old), subnetsLeft(len(linux), spec))
}

// Collisions is the part of [Nodes] that is about the ranges which spec has and applied has not.
func Collisions(nodes []corev1.Node, spec, applied *operv1.NetworkSpec, env config.Environment) []config.Problem {
	if !dialect.Of(env.Release).OVN.DefaultMasquerade {
		env.DefaultMasquerade = new("")
	}
	return addressesInside(nodes, config.Ranges(spec, env), config.Ranges(applied, env))
}

// addressesOf includes those on secondary interfaces, and the lengths of their subnets, where ovnkube has noted them.
func addressesOf(node *corev1.Node) (addresses []netip.Prefix) {
	var noted []string
	_ = json.Unmarshal([]byte(node.Annotations["k8s.ovn.org/host-cidrs"]), &noted) // absent under another plugin
	for _, text := range noted {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			addresses = append(addresses, prefix)
		}
	}
	for _, reported := range node.Status.Addresses {
		if address, err := netip.ParseAddr(reported.Address); err == nil {
			addresses = append(addresses, netip.PrefixFrom(address, address.BitLen()))
		}
	}
	return addresses
}

func addressesInside(nodes []corev1.Node, ranges, old []config.Range) (warnings []config.Problem) {
	for _, r := range ranges {
		if slices.ContainsFunc(old, func(was config.Range) bool { return was.Prefix == r.Prefix }) {
			continue
		}
		var affected []string
		for n := range nodes {
			addresses := addressesOf(&nodes[n])
			// The network's own addresses on a node are in its old ranges.
			if found := slices.IndexFunc(addresses, func(address netip.Prefix) bool {
				return address.Overlaps(r.Prefix) && !slices.ContainsFunc(old, func(was config.Range) bool { return was.Prefix.Contains(address.Addr()) })
			}); found >= 0 {
				affected = append(affected, fmt.Sprintf("%s (%s)", nodes[n].Name, strings.TrimSuffix(addresses[found].String(), fmt.Sprint("/", addresses[found].Addr().BitLen()))))
			}
		}
		if len(affected) > 0 {
			warnings = append(warnings, config.Problem{Field: r.Field, Message: fmt.Sprintf(
				"%s overlaps the addresses of %s, whose traffic would go astray: choose another range", r.Prefix, some(affected))})
		}
	}
	return warnings
}

func missingFamily(nodes []corev1.Node, ranges, old []config.Range) (warnings []config.Problem) {
	for _, family := range []string{"IPv4", "IPv6"} {
		of := func(address netip.Addr) bool { return address.Is6() == (family == "IPv6") }
		inUse := func(r config.Range) bool { return of(r.Prefix.Addr()) }
		if len(old) == 0 || slices.ContainsFunc(old, inUse) || !slices.ContainsFunc(ranges, inUse) {
			continue
		}
		var lacking []string
		for n := range nodes {
			if !slices.ContainsFunc(addressesOf(&nodes[n]), func(p netip.Prefix) bool { return of(p.Addr()) && p.Addr().IsGlobalUnicast() }) {
				lacking = append(lacking, nodes[n].Name)
			}
		}
		if len(lacking) > 0 {
			warnings = append(warnings, config.Problem{Field: "spec.serviceNetwork", Message: fmt.Sprintf(
				"no %s address is known of %s, and the network will not start on a node without one: "+
					"see that each has one on its primary interface, with a default route", family, some(lacking))})
		}
	}
	return warnings
}

// subnetsLeft wants room for a tenth more nodes, and for three to be replaced.
func subnetsLeft(nodes int, spec *operv1.NetworkSpec) []config.Problem {
	room := capacity.Of(spec)
	if room == nil || nodes == 0 || room.Nodes.Cmp(big.NewInt(int64(nodes+max(3, nodes/10)))) >= 0 {
		return nil
	}
	left := room.Nodes.Int64() - int64(nodes)
	effect := fmt.Sprintf("only %d more can join", left)
	if left < 0 {
		effect = fmt.Sprintf("%d cannot get a network", -left)
	}
	return []config.Problem{{Field: "spec.clusterNetwork", Message: fmt.Sprintf(
		"has subnets for %s nodes and the cluster has %d, so %s: widen it", room.Nodes, nodes, effect)}}
}

// Pools is for a change that reboots the nodes.
func Pools(pools []mcfgv1.MachineConfigPool) (warnings []config.Problem) {
	for n := range pools {
		pool := &pools[n]
		problem := config.Problem{Field: "MachineConfigPool " + pool.Name}
		if obstacle := diagnose.Obstacle(pool); obstacle != "" {
			problem.Message = obstacle + ", so its nodes would not reboot, and the change would stop half-way: see to that first"
		} else if diagnose.Updating(pool) {
			problem.Message = "is still updating its nodes for an earlier change: let it finish first"
		} else {
			continue
		}
		warnings = append(warnings, problem)
	}
	return warnings
}

func some(nodes []string) string {
	const named = 3
	switch {
	case len(nodes) == 1:
		return "node " + nodes[0]
	case len(nodes) <= named:
		return "nodes " + strings.Join(nodes, ", ")
	}
	return fmt.Sprintf("nodes %s and %d more", strings.Join(nodes[:named], ", "), len(nodes)-named)
}
