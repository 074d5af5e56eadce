package main

import (
	"context"
	"embed"
	"fmt"
	"maps"
	"net"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	utilnet "k8s.io/utils/net"

	"example.com/netop/config"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

//go:embed routed.yaml
var manifests embed.FS

// routed gives each node a subnet, puts its pods on a bridge, and has it route to the subnets of the others.
func routed() *plugin.Plugin {
	return &plugin.Plugin{
		Rules:   config.PluginRules{Type: "Routed", NodeSubnets: true, Validate: validate},
		Observe: observe,
		Render:  render.Templates("routed", manifests).Render,
		Traits:  render.PluginTraits{CNIConfigFile: "10-routed.conflist"},
	}
}

func validate(spec *operv1.NetworkSpec) []config.Problem {
	if len(spec.ClusterNetwork) != 1 || !utilnet.IsIPv4CIDRString(spec.ClusterNetwork[0].CIDR) {
		return []config.Problem{{Field: "spec.clusterNetwork", Message: "Routed takes one IPv4 range"}}
	}
	return nil
}

// observe hands the template a line for each node, with its address and its subnet.
func observe(ctx context.Context, cluster plugin.Cluster, in *render.Input) (plugin.Edit, error) {
	var nodes corev1.NodeList
	if err := cluster.Reader.List(ctx, &nodes); err != nil {
		return nil, err
	}
	subnets, err := assign(in.Spec.ClusterNetwork[0], nodes.Items, in.Live.Notes)
	in.Live.Notes, in.Live.Observed = subnets, lines(nodes.Items, subnets)
	return nil, err
}

// assign leaves each node the subnet that it had, and gives a new one the first that is free.
func assign(pods operv1.ClusterNetworkEntry, nodes []corev1.Node, before map[string]string) (map[string]string, error) {
	_, whole, err := net.ParseCIDR(pods.CIDR)
	if err != nil {
		return nil, err
	}
	subnets, taken := map[string]string{}, sets.New[string]()
	for _, node := range nodes {
		subnets[node.Name] = before[node.Name]
		taken.Insert(before[node.Name])
	}
	next, size := 0, 1<<(32-pods.HostPrefix)
	for _, name := range slices.Sorted(maps.Keys(subnets)) {
		for ; subnets[name] == ""; next += size {
			first, err := utilnet.GetIndexedIP(whole, next)
			if err != nil {
				return nil, fmt.Errorf("%s has no subnet left for node %s", whole, name)
			}
			if subnet := fmt.Sprintf("%s/%d", first, pods.HostPrefix); !taken.Has(subnet) {
				subnets[name] = subnet
			}
		}
	}
	return subnets, nil
}

// lines leaves out a node until it has reported an address.
func lines(nodes []corev1.Node, subnets map[string]string) map[string]string {
	byNode := map[string]string{}
	for _, node := range nodes {
		for _, address := range node.Status.Addresses {
			if address.Type == corev1.NodeInternalIP && utilnet.IsIPv4String(address.Address) {
				byNode[node.Name] = fmt.Sprintln(address.Address, subnets[node.Name])
				break
			}
		}
	}
	return byNode
}
