package ovn

import (
	"k8s.io/utils/ptr"

	"example.com/internal/dialect"
	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

// feature is one that is on. Its key in the configuration file and its flag are both enable-NAME.
type feature struct {
	name string
	flag bool
}

// features are as a release wants them, for the cluster itself or for a hosted control plane.
func (n *network) features(has dialect.OVN, management bool) (all []feature) {
	add := func(name string, on, flag bool) {
		if on {
			all = append(all, feature{name, flag})
		}
	}
	multus := build.MultusEnabled(&n.Spec)
	for _, name := range []string{"egress-ip", "egress-firewall", "egress-qos", "egress-service"} {
		add(name, true, has.FeatureFlags && !management)
	}
	add("multi-network", multus || n.segmented(), has.FeatureFlags && multus && !management)
	add("network-segmentation", n.segmented(), false)
	add("preconfigured-udn-addresses", n.Cluster.Gate(dialect.PreconfiguredUDNAddresses), false)
	add("admin-network-policy", n.Cluster.Gate(dialect.AdminNetworkPolicy), has.FeatureFlags)
	add("multi-external-gateway", true, has.FeatureFlags)
	// Without Multus the policies have no API, and ovnkube would wait for one.
	add("multi-networkpolicy", multus && ptr.Deref(n.Spec.UseMultiNetworkPolicy, false), has.PolicyFlags || has.FeatureFlags && n.Hosted != nil)
	add("dns-name-resolver", n.Cluster.Gate(dialect.DNSNameResolver), false)
	add("network-connect", n.Cluster.Gate(dialect.NetworkConnect), false)
	return all
}

const reachabilityTimeout = "egressip-reachability-total-timeout"

func (n *network) featureFlags(management bool) flags {
	f := flags{"--enable-multicast"}
	for _, feature := range n.features(n.has, management) {
		f.enable("enable-"+feature.name, feature.flag)
	}
	if n.has.PolicyFlags {
		f.set(reachabilityTimeout, optional(n.ovn.EgressIPConfig.ReachabilityTotalTimeoutSeconds))
	}
	return f
}

// featureSection keeps a setting that has become a flag for as long as a pod of the former release may restart without it.
func (n *network) featureSection(f *configFile, management bool) {
	set, former := f.section("ovnkubernetesfeature"), n.former()
	formerly := n.features(former, management)
	for i, feature := range n.features(n.has, management) {
		if !feature.flag {
			set(both, "enable-"+feature.name, true)
		} else if !formerly[i].flag {
			set(nobody, "enable-"+feature.name, true)
		}
	}

	set(both, "egressip-node-healthcheck-port", ptr.Deref(n.Release.Tuning.EgressIPHealthCheckPort, 9107))
	if timeout := n.ovn.EgressIPConfig.ReachabilityTotalTimeoutSeconds; timeout != nil && (!n.has.PolicyFlags || !former.PolicyFlags) {
		readers := controlPlane
		if *timeout == 1 || n.has.PolicyFlags { // one is the default, spelled out
			readers = nobody
		}
		set(readers, reachabilityTimeout, *timeout)
	}
}

// former is the row that the nodes or the control plane have yet to leave, or else the release's own.
func (n *network) former() dialect.OVN {
	var versions []string
	if node := n.Live.DaemonSets[names.OVNNode]; node != nil {
		versions = append(versions, node.Annotations[marks.VersionAnnotation])
	}
	if plane := n.Live.Deployments[names.OVNControlPlane]; plane != nil {
		versions = append(versions, plane.Annotations[marks.VersionAnnotation])
	}
	for _, version := range versions {
		if running, known := dialect.Lookup(version); known && running.OVN != n.has {
			return running.OVN
		}
	}
	return n.has
}
