package ovn

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	operv1 "github.com/openshift/api/operator/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/internal/dialect"
	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

const (
	configName = "ovnkube-config"
	configKey  = "ovnkube.conf"
	configDir  = "/run/ovnkube-config/"
)

// reader is the set of workloads that restart when a setting changes: those that act on it, if they can start with it at that moment.
type reader int

const (
	nodes reader = 1 << iota
	controlPlane
	both   = nodes | controlPlane
	nobody = reader(0)
)

type setting struct {
	section, key, value string
	readers             reader
}

// configFile is ovnkube.conf, in order.
type configFile []setting

// section returns a function that adds settings to one section, leaving out empty values.
func (f *configFile) section(name string) func(readers reader, key string, value any) {
	return func(readers reader, key string, value any) {
		if text := fmt.Sprint(value); text != "" {
			*f = append(*f, setting{name, key, text, readers})
		}
	}
}

// check refuses what could end a quoted value. No valid setting holds any of it.
func (f configFile) check() error {
	var errs []error
	for _, s := range f {
		if strings.ContainsFunc(s.value, func(r rune) bool { return r == '"' || r == '\\' || r > unicode.MaxASCII || !unicode.IsPrint(r) }) {
			errs = append(errs, fmt.Errorf("%s: [%s] %s cannot be %q: only printable ASCII without quotes or backslashes is allowed", configKey, s.section, s.key, s.value))
		}
	}
	return errors.Join(errs...)
}

func (f configFile) configMap(namespace string) *core.ConfigMapApplyConfiguration {
	var text strings.Builder
	for i, s := range f {
		if i == 0 || f[i-1].section != s.section {
			fmt.Fprintf(&text, "\n[%s]\n", s.section)
		}
		fmt.Fprintf(&text, "%s=\"%s\"\n", s.key, s.value)
	}
	return core.ConfigMap(configName, namespace).WithData(build.Labels{configKey: strings.TrimPrefix(text.String(), "\n")})
}

// hash is the pod template annotation that covers the settings of one workload.
func (f configFile) hash(workload reader) build.Labels {
	read := slices.DeleteFunc(slices.Clone(f), func(s setting) bool { return s.readers&workload == 0 })
	return build.ConfigHash(read.configMap(names.OVNNamespace))
}

// config returns the file for the cluster itself, or for a hosted control plane.
func (n *network) config(management bool) configFile {
	var f configFile
	n.defaultSection(&f, management)
	n.kubernetesSection(&f, management)
	n.featureSection(&f, management)

	set := f.section("gateway")
	modeReaders := nodes
	if n.has.ManagerGatewayMode {
		modeReaders = both
	}
	set(modeReaders, "mode", n.gatewayMode())
	set(both, "nodeport", true)
	if !n.has.DefaultMasquerade || !n.former().DefaultMasquerade { // for upstream's pods, which have no flags for them
		set(nobody, "v4-masquerade-subnet", n.gateway.IPv4.InternalMasqueradeSubnet)
		set(nobody, "v6-masquerade-subnet", n.gateway.IPv6.InternalMasqueradeSubnet)
	}

	n.noOverlaySections(&f)
	if n.Hosted == nil || management && n.has.HostedLogSettings {
		set = f.section("logging")
		set(nodes, "libovsdblogfile", "/var/log/ovnkube/libovsdb.log")
		set(nodes, "logfile-maxsize", 100)
		set(nodes, "logfile-maxbackups", 5)
		set(nodes, "logfile-maxage", 0)
	}
	if hybrid := n.hybridOverlay(); hybrid != nil {
		set = f.section("hybridoverlay")
		set(both, "enabled", true)
		if len(hybrid.HybridClusterNetwork) > 0 {
			set(both, "cluster-subnets", hybrid.HybridClusterNetwork[0].CIDR)
		}
		set(both, "hybrid-overlay-vxlan-port", optional(hybrid.HybridOverlayVXLANPort))
	}
	if n.controlPlaneReplicas() == 1 {
		// The lease must outlast a restart of the only API server.
		set = f.section("clustermgrha")
		set(controlPlane, "election-lease-duration", 137)
		set(controlPlane, "election-renew-deadline", 107)
		set(controlPlane, "election-retry-period", 26)
	}
	return f
}

func (n *network) defaultSection(f *configFile, management bool) {
	set := f.section("default")
	// The MTU changes only in a migration, and takes effect as the machine config operator reboots each node.
	if m := n.Spec.Migration; m != nil && m.MTU != nil && m.MTU.Network != nil && m.MTU.Network.From != nil && !n.migratesLive() {
		// Interfaces take the larger packets, while routes send only what every node can take.
		set(nobody, "mtu", max(*m.MTU.Network.From, *n.ovn.MTU))
		set(nobody, "routable-mtu", min(*m.MTU.Network.From, *n.ovn.MTU))
	} else {
		set(nobody, "mtu", *n.ovn.MTU)
	}
	set(both, "cluster-subnets", join(n.Spec.ClusterNetwork, func(e operv1.ClusterNetworkEntry) string {
		return fmt.Sprintf("%s/%d", e.CIDR, e.HostPrefix)
	}))
	if n.noOverlayAllowed() && n.ovn.Transport == operv1.TransportOptionNoOverlay {
		set(both, "transport", "no-overlay")
	}
	set(both, "encap-port", *n.ovn.GenevePort)
	set(nodes, "enable-lflow-cache", true)
	set(nodes, "lflow-cache-limit-kb", 1<<20)
	if !management {
		set(nodes, "enable-udp-aggregation", !n.Overrides.DisableUDPAggregation)
	}
	if build.Dialect(n.Input).Has(dialect.NetworkSegmentation) {
		set(both, "udn-allowed-default-services", "default/kubernetes,openshift-dns/dns-default")
	}
}

func (n *network) kubernetesSection(f *configFile, management bool) {
	set := f.section("kubernetes")
	set(both, "service-cidrs", strings.Join(n.Spec.ServiceNetwork, ","))
	set(both, "ovn-config-namespace", names.OVNNamespace)
	if management {
		set(controlPlane, "cacert", build.GuestCAFile)
		set(controlPlane, "apiserver", n.Hosted.APIServer.URL())
	} else {
		set(both, "apiserver", n.Cluster.APIServer.URL())
		set(nodes, "healthz-bind-address", "0.0.0.0:10256")
	}
	set(both, "host-network-namespace", names.HostNetworkNamespace)
	if n.migratesLive() {
		set(both, "no-hostsubnet-nodes", marks.SDNNodeLabel+"=")
	} else if n.ovn.HybridOverlayConfig != nil {
		set(both, "no-hostsubnet-nodes", "kubernetes.io/os=windows")
	}
	set(both, "platform-type", n.Cluster.Platform.Type)
	set(both, "dns-service-namespace", "openshift-dns")
	set(both, "dns-service-name", "dns-default")
}

func (n *network) noOverlayAllowed() bool {
	return n.Hosted == nil && n.Cluster.Gate(dialect.NoOverlayMode)
}

func (n *network) noOverlaySections(f *configFile) {
	if !n.noOverlayAllowed() {
		return
	}
	if n.ovn.Transport == operv1.TransportOptionNoOverlay {
		set := f.section("no-overlay")
		set(nodes, "outbound-snat", strings.ToLower(string(n.ovn.NoOverlayConfig.OutboundSNAT)))
		set(both, "routing", strings.ToLower(string(n.ovn.NoOverlayConfig.Routing)))
	}
	// This serves user-defined networks too, whatever the default network's transport.
	if bgp := n.ovn.BGPManagedConfig; bgp.BGPTopology == operv1.BGPTopologyFullMesh {
		set := f.section("bgp-managed")
		set(controlPlane, "frr-namespace", "openshift-frr-k8s")
		if bgp.ASNumber > 0 {
			set(controlPlane, "as-number", bgp.ASNumber)
		}
		set(controlPlane, "topology", "full-mesh")
	}
}
