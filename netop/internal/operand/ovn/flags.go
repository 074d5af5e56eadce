package ovn

import (
	"cmp"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"example.com/internal/dialect"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

// flags is a command line, as a container's arguments.
type flags []string

// enable adds a flag without a value, if on.
func (f *flags) enable(name string, on bool) {
	if on {
		*f = append(*f, "--"+name)
	}
}

// set adds a flag, unless its value is empty.
func (f *flags) set(name, value string) {
	if value != "" {
		*f = append(*f, "--"+name+"="+build.Literal(value))
	}
}

// optional is the text of a value, and empty for nil.
func optional[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

// unless is empty for a value that only spells out the default, which must restart nothing.
func unless(fallback, value string) string {
	if value == fallback {
		return ""
	}
	return value
}

func join[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ",")
}

// sharedFlags are those that the nodes and the control plane must agree on.
func (n *network) sharedFlags(metricsAddress string, features flags) flags {
	f := append(flags{
		"--config-file=" + configDir + configKey,
		"--metrics-bind-address=" + metricsAddress,
		"--metrics-enable-pprof",
		"--metrics-enable-config-duration",
	}, features...)
	f.enable("enable-interconnect", n.has.InterconnectFlag)
	f.enable("enable-route-advertisements", n.advertisesRoutes())
	f.enable("enable-evpn", n.evpn())

	v4, v6 := ptr.Deref(n.ovn.IPv4, operv1.IPv4OVNKubernetesConfig{}), ptr.Deref(n.ovn.IPv6, operv1.IPv6OVNKubernetesConfig{})
	f.set("gateway-v4-join-subnet", unless("100.64.0.0/16", cmp.Or(v4.InternalJoinSubnet, n.ovn.V4InternalSubnet)))
	f.set("gateway-v6-join-subnet", unless("fd98::/64", cmp.Or(v6.InternalJoinSubnet, n.ovn.V6InternalSubnet)))
	f.set("cluster-manager-v4-"+n.has.TransitSubnetFlag, unless("100.88.0.0/16", v4.InternalTransitSwitchSubnet))
	f.set("cluster-manager-v6-"+n.has.TransitSubnetFlag, unless("fd97::/64", v6.InternalTransitSwitchSubnet))
	f.set("gateway-v4-masquerade-subnet", cmp.Or(n.gateway.IPv4.InternalMasqueradeSubnet, n.masquerade.IPv4))
	f.set("gateway-v6-masquerade-subnet", cmp.Or(n.gateway.IPv6.InternalMasqueradeSubnet, n.masquerade.IPv6))
	return f
}

func (n *network) nodeFlags(mode nodeMode) flags {
	var features flags
	if mode != dpuHostMode || !n.has.FeatureFlags {
		features = n.featureFlags(false)
	}
	f := append(n.sharedFlags(loopback(nodeMetricsPort), features),
		"--ovn-metrics-bind-address="+loopback(ovnMetricsPort),
		"--export-ovs-metrics",
		"--ovn-empty-lb-events",
		"--disable-snat-multiple-gws",
	)
	f.set("gateway-mode", n.gatewayMode())
	f.set("acl-logging-rate-limit", optional(n.ovn.PolicyAuditConfig.RateLimit))
	f.enable("disable-forwarding", !n.forwardsGlobally())
	f.enable("enable-observability", n.Cluster.Gate(dialect.OVNObservability))
	if n.has.IsolationModeFlag {
		f.set("advertised-udn-isolation-mode", n.Overrides.AdvertisedUDNIsolationMode)
	}
	if n.has.OpenFlowProbeFlag {
		f.set("openflow-probe", optional(n.Overrides.OpenFlowProbe))
	}
	if n.has.ICMPPolicyFlag {
		f.set("allow-icmp-network-policy", optional(n.Overrides.AllowICMPNetworkPolicy))
	}
	if n.has.DPULease && mode == dpuHostMode {
		renew, duration := dpuLease(n.Cluster.Offload)
		f = append(f, fmt.Sprint("--dpu-node-lease-renew-interval=", renew), fmt.Sprint("--dpu-node-lease-duration=", duration))
	}
	if n.nodeIdentity() {
		f = append(f, "--bootstrap-kubeconfig="+kubeletDir+"/kubeconfig", "--cert-dir="+nodeCertDir, "--cert-duration=24h")
	}
	return f
}

// dpuLease is in seconds. ovnkube would not start with a Lease that ends before it is renewed.
func dpuLease(offload render.Offload) (renew, duration uint32) {
	const usualRenew, usualDuration = 10, 40
	renew, duration = ptr.Deref(offload.LeaseRenewSeconds, usualRenew), cmp.Or(offload.LeaseSeconds, usualDuration)
	if duration <= renew {
		return usualRenew, usualDuration
	}
	return renew, duration
}

// northboundOptions are the columns of NB_Global, besides the zone's name.
func (n *network) northboundOptions() []string {
	probeInterval := uint32(10000)
	if n.Hosted != nil {
		probeInterval = 5000
	}
	// IBM Cloud does not forward ESP.
	overUDP := n.ipsec.Encrypt && (n.Cluster.Platform.Type == configv1.IBMCloudPlatformType ||
		n.ovn.IPsecConfig.Full != nil && n.ovn.IPsecConfig.Full.Encapsulation == operv1.EncapsulationAlways)
	options := []string{
		fmt.Sprint("options:northd_probe_interval=", ptr.Deref(n.Release.Tuning.NorthdProbeInterval, probeInterval)),
		"options:northd-backoff-interval-ms=300",
		fmt.Sprint("ipsec=", n.ipsec.Encrypt),
		fmt.Sprint("options:ipsec_encapsulation=", overUDP),
	}
	if n.advertisesRoutes() && n.gateway.RoutingViaHost {
		options = append(options, "options:use_ct_inv_match=false")
	}
	return options
}

// flowEnv names the flow collectors.
func (n *network) flowEnv() []build.EnvVar {
	var env []build.EnvVar
	collectors := func(name string, addresses []operv1.IPPort) {
		env = append(env, optionalEnv(name, join(addresses, func(a operv1.IPPort) string { return string(a) }))...)
	}
	export := ptr.Deref(n.Spec.ExportNetworkFlows, operv1.ExportNetworkFlows{})
	collectors("NETFLOW_COLLECTORS", ptr.Deref(export.NetFlow, operv1.NetFlowConfig{}).Collectors)
	collectors("SFLOW_COLLECTORS", ptr.Deref(export.SFlow, operv1.SFlowConfig{}).Collectors)

	ipfix := append([]operv1.IPPort{}, ptr.Deref(export.IPFIX, operv1.IPFIXConfig{}).Collectors...)
	if extra := n.Overrides.Flows; extra != nil && extra.Target != "" {
		ipfix = append(ipfix, operv1.IPPort(extra.Target))
		env = append(env, optionalEnv("IPFIX_CACHE_MAX_FLOWS", unless("0", optional(extra.CacheMaxFlows)))...)
		env = append(env, optionalEnv("IPFIX_CACHE_ACTIVE_TIMEOUT", unless("0", optional(extra.CacheActiveTimeoutSeconds)))...)
		env = append(env, optionalEnv("IPFIX_SAMPLING", unless("0", optional(extra.Sampling)))...)
	}
	collectors("IPFIX_COLLECTORS", ipfix)
	return env
}

// optionalEnv is a variable, or none if its value is empty.
func optionalEnv(name, value string) []build.EnvVar {
	if value == "" {
		return nil
	}
	return []build.EnvVar{build.Env(name, value)}
}
