package envtest

import (
	"cmp"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Options shape a cluster. The zero value is a fresh, highly available
// OpenShift 4.22 cluster on platform None, with IPv4, that has no network yet.
type Options struct {
	// Versions are the releases that the cluster has feature gates for. The
	// first is the installed one. Nil: 4.22.0, 4.22.1 and 4.22.2.
	Versions []string
	// Platform is None when empty.
	Platform configv1.PlatformType
	// Network is the spec of Network.config. Nil: OVN-Kubernetes with OpenShift's default ranges.
	Network *configv1.NetworkSpec
	// FeatureGates are turned on.
	FeatureGates []configv1.FeatureGateName
	// Nodes are three control-plane nodes and three workers when nil.
	Nodes *Nodes
	// HostMTU is what the MTU prober finds. Zero: 1500.
	HostMTU int
	// Objects are created last, each with its status.
	Objects []client.Object
	// NoSimulator leaves workloads, Jobs and deleted namespaces as they are.
	NoSimulator bool
}

// Nodes counts a cluster's nodes.
type Nodes struct{ ControlPlane, Workers int }

func (o Options) withDefaults() Options {
	if len(o.Versions) == 0 {
		o.Versions = []string{"4.22.0", "4.22.1", "4.22.2"}
	}
	o.Platform = cmp.Or(o.Platform, configv1.NonePlatformType)
	o.HostMTU = cmp.Or(o.HostMTU, 1500)
	o.Nodes = cmp.Or(o.Nodes, &Nodes{ControlPlane: 3, Workers: 3})
	o.Network = cmp.Or(o.Network, &configv1.NetworkSpec{
		NetworkType:    "OVNKubernetes",
		ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
		ServiceNetwork: []string{"172.30.0.0/16"},
	})
	return o
}
