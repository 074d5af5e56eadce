package sdn

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/config"
)

const (
	fieldSDN      = "spec.defaultNetwork.openshiftSDNConfig"
	vxlanOverhead = 50
)

func rules() config.PluginRules {
	return config.PluginRules{
		Type: operv1.NetworkTypeOpenShiftSDN, Default: fillDefaults, Validate: validate, CheckChange: checkChange, Migrates: true,
		MTU: &config.PluginMTU{Field: fieldSDN + ".mtu", Overhead: vxlanOverhead, In: func(spec *operv1.NetworkSpec) **uint32 {
			return &spec.DefaultNetwork.OpenShiftSDNConfig.MTU
		}},
	}
}

func modes() []operv1.SDNMode {
	return []operv1.SDNMode{operv1.SDNModeNetworkPolicy, operv1.SDNModeMultitenant, operv1.SDNModeSubnet}
}

func fillDefaults(spec *operv1.NetworkSpec) {
	sdn := cmp.Or(spec.DefaultNetwork.OpenShiftSDNConfig, &operv1.OpenShiftSDNConfig{})
	spec.DefaultNetwork.OpenShiftSDNConfig = sdn
	sdn.VXLANPort = cmp.Or(sdn.VXLANPort, new(uint32(4789)))
	sdn.EnableUnidling = cmp.Or(sdn.EnableUnidling, new(true))
	sdn.Mode = cmp.Or(sdn.Mode, operv1.SDNModeNetworkPolicy)
	for _, mode := range modes() {
		if strings.EqualFold(string(sdn.Mode), string(mode)) {
			sdn.Mode = mode
		}
	}
	// The daemon has kube-proxy built in.
	spec.DeployKubeProxy = cmp.Or(spec.DeployKubeProxy, new(false))
	spec.KubeProxyConfig = cmp.Or(spec.KubeProxyConfig, &operv1.ProxyConfig{})
	spec.KubeProxyConfig.BindAddress = cmp.Or(spec.KubeProxyConfig.BindAddress, "0.0.0.0")
}

type problems []config.Problem

func (p *problems) add(field, format string, args ...any) {
	*p = append(*p, config.Problem{Field: field, Message: fmt.Sprintf(format, args...)})
}

func isIPv6(addressOrRange string) bool { return strings.Contains(addressOrRange, ":") }

func validate(spec *operv1.NetworkSpec) []config.Problem {
	var found problems
	if slices.ContainsFunc(spec.ServiceNetwork, isIPv6) { // the pod ranges must have the same families
		found.add("spec.serviceNetwork", "OpenShiftSDN has no IPv6: keep only the IPv4 ranges")
	}
	for n, entry := range spec.ClusterNetwork {
		if entry.HostPrefix < 2 {
			found.add(fmt.Sprintf("spec.clusterNetwork[%d].hostPrefix", n), "is required, and at least 2: set the prefix length of each node's share, usually 23")
		}
	}
	sdn, proxy := spec.DefaultNetwork.OpenShiftSDNConfig, spec.KubeProxyConfig
	if !slices.Contains(modes(), sdn.Mode) {
		found.add(fieldSDN+".mode", "%.80q is not a mode: use NetworkPolicy, Multitenant or Subnet", sdn.Mode)
	}
	if port := *sdn.VXLANPort; port < 1 || port > math.MaxUint16 {
		found.add(fieldSDN+".vxlanPort", "%d is not a port: use 1 to 65535, or remove the field for 4789", port)
	}
	if mode := proxy.ProxyArguments["proxy-mode"]; *sdn.EnableUnidling && len(mode) > 0 && mode[0] != "iptables" {
		found.add(`spec.kubeProxyConfig.proxyArguments["proxy-mode"]`, "unidling needs iptables: remove the argument, or set %s.enableUnidling to false", fieldSDN)
	}
	proxySettings := proxy.IptablesSyncPeriod != "" || len(proxy.ProxyArguments) > 0 || proxy.BindAddress != "0.0.0.0" && proxy.BindAddress != "::"
	if *spec.DeployKubeProxy && (*sdn.EnableUnidling || proxySettings) {
		found.add("spec.deployKubeProxy", "OpenShiftSDN has its own kube-proxy: set this to false. A separate one works only without unidling and without spec.kubeProxyConfig")
	}
	return found
}

func checkChange(spec, previous *operv1.NetworkSpec) []config.Problem {
	var found problems
	now, before := spec.DefaultNetwork.OpenShiftSDNConfig, previous.DefaultNetwork.OpenShiftSDNConfig
	if now.Mode != before.Mode {
		found.add(fieldSDN+".mode", "cannot change after installation: set it back to %.80q", before.Mode)
	}
	if *now.VXLANPort != *before.VXLANPort {
		found.add(fieldSDN+".vxlanPort", "cannot change after installation: set it back to %d", *before.VXLANPort)
	}
	return found
}
