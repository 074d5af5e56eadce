package config

import (
	"cmp"
	"math"
	"net/netip"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

const (
	fieldOVN    = "spec.defaultNetwork.ovnKubernetesConfig"
	fieldGeneve = fieldOVN + ".genevePort"
	fieldHybrid = fieldOVN + ".hybridOverlayConfig"
)

// ovn is OVN-Kubernetes.
type ovn struct{}

func (ovn) usesHostPrefix() bool { return true }
func (ovn) usesKubeProxy() bool  { return false }

// ovnConfig is never nil.
func ovnConfig(spec *operv1.NetworkSpec) *operv1.OVNKubernetesConfig {
	return cmp.Or(spec.DefaultNetwork.OVNKubernetesConfig, &operv1.OVNKubernetesConfig{})
}

func (ovn) validate(r *report, spec *operv1.NetworkSpec, pools pools, env Environment) {
	config := ovnConfig(spec)
	validateNodeSubnets(r, pools)
	if config.MTU != nil {
		validateMTU(r.refuse, fieldMTU, *config.MTU, spec)
	}
	if port := config.GenevePort; port != nil && (*port < 1 || *port > math.MaxUint16) {
		r.refuse(fieldGeneve, "%d is not a port: use 1 to 65535, or remove the field for 6081", *port)
	}
	internal := validateInternalSubnets(r, config, pools)
	validateHybridOverlay(r, config.HybridOverlayConfig, pools, internal)

	modes := []operv1.IPsecMode{operv1.IPsecModeDisabled, operv1.IPsecModeExternal, operv1.IPsecModeFull}
	if ipsec := config.IPsecConfig; ipsec != nil && ipsec.Mode != "" && !slices.Contains(modes, ipsec.Mode) {
		r.refuse(fieldOVN+".ipsecConfig.mode", "%.80q is not an IPsec mode: use %s, in that letter case", ipsec.Mode, oneOf(modes))
	}
	if audit := config.PolicyAuditConfig; audit != nil {
		validatePlainText(r, fieldOVN+".policyAuditConfig.destination", audit.Destination)
		validatePlainText(r, fieldOVN+".policyAuditConfig.syslogFacility", audit.SyslogFacility)
	}
	validateFlowCollectors(r, spec.ExportNetworkFlows)

	forwarding := []operv1.IPForwardingMode{"", operv1.IPForwardingRestricted, operv1.IPForwardingGlobal}
	if gateway := config.GatewayConfig; gateway != nil && !slices.Contains(forwarding, gateway.IPForwarding) {
		r.warn(fieldOVN+".gatewayConfig.ipForwarding", "%.80q is unknown and acts as Restricted: use Restricted or Global", gateway.IPForwarding)
	}
	if config.Transport == operv1.TransportOptionNoOverlay && !env.gate(gateNoOverlay) {
		r.warn(fieldOVN+".transport", "NoOverlay is ignored: turn on the feature gate %s, or remove this field", gateNoOverlay)
	}
}

// validateNodeSubnets adds what ovn-kubernetes demands of a host prefix before it will start.
func validateNodeSubnets(r *report, pools pools) {
	firstIPv4 := 0
	for _, pods := range pools.divided {
		field := pods.hostPrefixField
		switch {
		case pods.family() == ipv6 && pods.hostPrefix != 64:
			r.refuse(field, "OVNKubernetes gives each node an IPv6 /64, not a /%d: set it to 64", pods.hostPrefix)
		case pods.hostPrefix == pods.Bits():
			r.refuse(field, "OVNKubernetes needs room for two nodes, and a /%d takes all of %s: widen the range", pods.hostPrefix, pods.Prefix)
		case pods.family() == ipv4:
			if pods.hostPrefix == 30 {
				r.warn(field, "a /30 leaves no address for pods once OVNKubernetes has taken its own: use a shorter prefix, usually 23")
			}
			if firstIPv4 = cmp.Or(firstIPv4, pods.hostPrefix); pods.hostPrefix != firstIPv4 {
				r.warn(field, "some releases of ovn-kubernetes will not start unless all IPv4 ranges have the same one: use %d", firstIPv4)
			}
		}
	}
}

func validateHybridOverlay(r *report, hybrid *operv1.HybridOverlayConfig, pools pools, internal []block) {
	if hybrid == nil {
		return
	}
	if port := hybrid.HybridOverlayVXLANPort; port != nil && *port > math.MaxUint16 {
		r.refuse(fieldHybrid+".hybridOverlayVXLANPort", "%d is not a port: use 65535 at most", *port)
	}
	const field = fieldHybrid + ".hybridClusterNetwork"
	if len(hybrid.HybridClusterNetwork) > 1 {
		r.warn(index(field, 1), "only the first range is used: remove the others")
	}
	if len(hybrid.HybridClusterNetwork) > 0 {
		if first, ok := parseBlock(r, index(field, 0)+".cidr", hybrid.HybridClusterNetwork[0].CIDR); ok {
			first.checkClear(r.refuse, pools.all())
			first.checkClear(r.warn, internal)
			if slices.ContainsFunc(pools.services, func(services block) bool { return services.family() != first.family() }) {
				r.warn(index(field, 0)+".cidr", "a hybrid network works only in a single-stack cluster of its IP family, so nothing will be rolled out: remove it")
			}
		}
	}
}

func validateFlowCollectors(r *report, flows *operv1.ExportNetworkFlows) {
	check := func(protocol string, collectors []operv1.IPPort) {
		for i, collector := range collectors {
			validatePlainText(r, index("spec.exportNetworkFlows."+protocol+".collectors", i), string(collector))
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

func (ovn) fillDefaults(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	config := ovnConfig(spec)
	spec.DefaultNetwork.OVNKubernetesConfig = config
	if config.MTU == nil {
		config.MTU = defaultMTU(r, spec, previous, env)
	}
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

func (ovn) checkChange(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	checkMTUChange(r, spec, previous, env)
	now, before := ovnConfig(spec), ovnConfig(previous)
	if *now.GenevePort != *before.GenevePort {
		r.refuse(fieldGeneve, "cannot change after installation: set it back to %d", *before.GenevePort)
	}
	if now.HybridOverlayConfig != nil && before.HybridOverlayConfig != nil &&
		!equality.Semantic.DeepEqual(now.HybridOverlayConfig, before.HybridOverlayConfig) {
		r.refuse(fieldHybrid, "can be added or removed, but not edited: set it back to %s", asJSON(before.HybridOverlayConfig))
	}
}

// checkPodChange lets ranges be reordered and widened, which leaves every node's subnet where it is.
func (ovn) checkPodChange(r *report, pods, previous []operv1.ClusterNetworkEntry) {
	byAddress := make(map[netip.Addr]operv1.ClusterNetworkEntry, len(previous))
	for _, entry := range previous {
		if prefix, ok := parseCIDR(entry.CIDR); ok {
			byAddress[prefix.Addr()] = entry
		}
	}
	kept := 0
	for i, entry := range pods {
		prefix, _ := parseCIDR(entry.CIDR)
		old, found := byAddress[prefix.Addr()]
		if !found {
			continue
		}
		kept++
		if oldPrefix, _ := parseCIDR(old.CIDR); prefix.Bits() > oldPrefix.Bits() {
			r.refuse(index(fieldPods, i)+".cidr", "a range can be widened but not narrowed: set it back to %s", old.CIDR)
		}
		if entry.HostPrefix != old.HostPrefix {
			r.refuse(index(fieldPods, i)+".hostPrefix", "cannot change after installation: set it back to %d", old.HostPrefix)
		}
	}
	if kept != len(pods) || kept != len(previous) {
		r.refuse(fieldPods, "ranges cannot be added, removed or moved, only given a shorter length after the same address: "+
			"set it back to %s", asJSON(previous))
	}
}
