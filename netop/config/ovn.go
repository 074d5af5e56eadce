package config

import (
	"cmp"
	"math"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

const (
	fieldOVN    = "spec.defaultNetwork.ovnKubernetesConfig"
	fieldGeneve = fieldOVN + ".genevePort"
	fieldHybrid = fieldOVN + ".hybridOverlayConfig"

	fieldHybridRanges = fieldHybrid + ".hybridClusterNetwork"
)

// OVNKubernetes returns the rules of the built-in plugin, which hold in every [Environment].
func OVNKubernetes() PluginRules {
	return PluginRules{
		Type: operv1.NetworkTypeOVNKubernetes, Default: fillOVNDefaults, Review: reviewOVN, CheckChange: checkOVNChange,
		NodeSubnets: true, ProvidesServices: true,
		MTU: &PluginMTU{Field: fieldOVN + ".mtu", OverheadOf: ovnOverhead, In: func(spec *operv1.NetworkSpec) **uint32 {
			return &spec.DefaultNetwork.OVNKubernetesConfig.MTU
		}},
	}
}

func ovnOverhead(spec *operv1.NetworkSpec, env Environment) uint32 {
	const geneve, ipsec = 100, 46
	switch config := spec.DefaultNetwork.OVNKubernetesConfig; {
	case env.gate(gateNoOverlay) && config.Transport == operv1.TransportOptionNoOverlay:
		return 0
	case config.IPsecConfig != nil && cmp.Or(config.IPsecConfig.Mode, operv1.IPsecModeFull) == operv1.IPsecModeFull:
		return geneve + ipsec
	}
	return geneve
}

func reviewOVN(spec *operv1.NetworkSpec, env Environment) (problems, warnings []Problem) {
	r, config, pools := &report{}, spec.DefaultNetwork.OVNKubernetesConfig, validatePools(&report{}, spec, env)
	validateNodeSubnets(r, pools)
	if port := config.GenevePort; *port < 1 || *port > math.MaxUint16 {
		r.refuse(fieldGeneve, "%d is not a port: use 1 to 65535, or remove the field for 6081", *port)
	}
	validateInternalSubnets(r, config, pools, env)
	validateHybridOverlay(r, config.HybridOverlayConfig, pools)
	for _, found := range ovnkubeExits(spec, env) {
		r.add(&r.warnings, found.Problem)
	}

	modes := []operv1.IPsecMode{operv1.IPsecModeDisabled, operv1.IPsecModeExternal, operv1.IPsecModeFull}
	if ipsec := config.IPsecConfig; ipsec != nil && ipsec.Mode != "" && !slices.Contains(modes, ipsec.Mode) {
		r.refuse(fieldOVN+".ipsecConfig.mode", "%.80q is not an IPsec mode: use %s, in that letter case", ipsec.Mode, oneOf(modes))
	}
	validatePlainText(r, fieldOVN+".policyAuditConfig.destination", config.PolicyAuditConfig.Destination)
	validatePlainText(r, fieldOVN+".policyAuditConfig.syslogFacility", config.PolicyAuditConfig.SyslogFacility)
	eachCollector(spec.ExportNetworkFlows, func(field string, collector operv1.IPPort) { validatePlainText(r, field, string(collector)) })

	forwarding := []operv1.IPForwardingMode{"", operv1.IPForwardingRestricted, operv1.IPForwardingGlobal}
	if gateway := config.GatewayConfig; gateway != nil && !slices.Contains(forwarding, gateway.IPForwarding) {
		r.warn(fieldOVN+".gatewayConfig.ipForwarding", "%.80q is unknown and acts as Restricted: use Restricted or Global", gateway.IPForwarding)
	}
	if config.Transport == operv1.TransportOptionNoOverlay && !env.gate(gateNoOverlay) {
		r.warn(fieldOVN+".transport", "NoOverlay is ignored: turn on the feature gate %s, or remove this field", gateNoOverlay)
	}
	return r.errors, r.warnings
}

// validateNodeSubnets adds what ovn-kubernetes demands of a host prefix before it will start.
func validateNodeSubnets(r *report, pools pools) {
	for _, pods := range pools.divided {
		field := pods.hostPrefixField
		switch {
		case pods.family() == ipv6 && pods.hostPrefix != 64:
			r.refuse(field, "OVNKubernetes gives each node an IPv6 /64, not a /%d: set it to 64", pods.hostPrefix)
		case pods.hostPrefix == pods.Bits():
			r.refuse(field, "OVNKubernetes needs room for two nodes, and a /%d takes all of %s: widen the range", pods.hostPrefix, pods.Prefix)
		case pods.family() == ipv4 && pods.hostPrefix == 30:
			r.warn(field, "a /30 leaves no address for pods once OVNKubernetes has taken its own: use a shorter prefix, usually 23")
		}
	}
}

func validateHybridOverlay(r *report, hybrid *operv1.HybridOverlayConfig, pools pools) {
	if hybrid == nil {
		return
	}
	if port := hybrid.HybridOverlayVXLANPort; port != nil && *port > math.MaxUint16 {
		r.refuse(fieldHybrid+".hybridOverlayVXLANPort", "%d is not a port: use 65535 at most", *port)
	}
	if len(hybrid.HybridClusterNetwork) > 1 {
		r.warn(index(fieldHybridRanges, 1), "only the first range is used: remove the others")
	}
	if len(hybrid.HybridClusterNetwork) > 0 {
		if first, ok := parseBlock(r, index(fieldHybridRanges, 0)+".cidr", hybrid.HybridClusterNetwork[0].CIDR); ok {
			first.checkClear(r.refuse, pools.all())
		}
	}
}

func eachCollector(flows *operv1.ExportNetworkFlows, visit func(field string, collector operv1.IPPort)) {
	check := func(protocol string, collectors []operv1.IPPort) {
		for i, collector := range collectors {
			visit(index("spec.exportNetworkFlows."+protocol+".collectors", i), collector)
		}
	}
	if flows == nil {
		return
	}
	if flows.NetFlow != nil {
		check("netFlow", flows.NetFlow.Collectors)
	}
	if flows.SFlow != nil {
		check("sFlow", flows.SFlow.Collectors)
	}
	if flows.IPFIX != nil {
		check("ipfix", flows.IPFIX.Collectors)
	}
}

func fillOVNDefaults(spec *operv1.NetworkSpec) {
	setDefault(&spec.DefaultNetwork.OVNKubernetesConfig, operv1.OVNKubernetesConfig{})
	config := spec.DefaultNetwork.OVNKubernetesConfig
	setDefault(&config.GenevePort, 6081)

	setDefault(&config.PolicyAuditConfig, operv1.PolicyAuditConfig{})
	audit := config.PolicyAuditConfig
	setDefault(&audit.RateLimit, 20)
	setDefault(&audit.MaxFileSize, 50)
	audit.Destination = cmp.Or(audit.Destination, "null")
	audit.SyslogFacility = cmp.Or(audit.SyslogFacility, "local0")

	// A nil list would be sent to the API server as null.
	if hybrid := config.HybridOverlayConfig; hybrid != nil && hybrid.HybridClusterNetwork == nil {
		hybrid.HybridClusterNetwork = []operv1.ClusterNetworkEntry{}
	}
}

func checkOVNChange(spec, previous *operv1.NetworkSpec) []Problem {
	var r report
	now, before := spec.DefaultNetwork.OVNKubernetesConfig, previous.DefaultNetwork.OVNKubernetesConfig
	if *now.GenevePort != *before.GenevePort {
		r.refuse(fieldGeneve, "cannot change after installation: set it back to %d", *before.GenevePort)
	}
	if now.HybridOverlayConfig != nil && before.HybridOverlayConfig != nil &&
		!equality.Semantic.DeepEqual(now.HybridOverlayConfig, before.HybridOverlayConfig) {
		r.refuse(fieldHybrid, "can be added or removed, but not edited: set it back to %s", asJSON(before.HybridOverlayConfig))
	}
	return r.errors
}
