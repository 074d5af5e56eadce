package schema

import (
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const ovn = "defaultNetwork.ovnKubernetesConfig"

func clusterRules() []rule {
	return []rule{
		{path: "serviceNodePortRange", check: portRange},
		{path: "networkDiagnostics.mode", check: oneOf("All", "Disabled", "")},
		{path: "networkDiagnostics", check: demand("takes no sourcePlacement or targetPlacement while its mode is Disabled: remove them", func(v any) bool {
			return at(v, "mode") != "Disabled" || at(v, "sourcePlacement") == nil && at(v, "targetPlacement") == nil
		})},
		{path: "networkObservability", check: needs("installationPolicy")},
		{path: "networkObservability.installationPolicy", check: oneOf("InstallAndEnable", "NoAction")},
	}
}

func operatorRules(noOverlay bool) []rule {
	logLevel := oneOf("Normal", "Debug", "Trace", "TraceAll", "")
	rules := []rule{
		{path: "managementState", check: oneOf("Managed", "Unmanaged", "Force", "Removed")},
		{path: "logLevel", check: logLevel},
		{path: "operatorLogLevel", check: logLevel},
		{path: "additionalNetworks.[]", check: needs("name")},
		{path: "additionalNetworks", check: distinctNames, tolerated: true},
		{path: "additionalRoutingCapabilities", check: needs("providers")},
		{path: "additionalRoutingCapabilities.providers", check: entries(1, 1)},
		{path: "additionalRoutingCapabilities.providers.[]", check: oneOf("FRR")},
		{path: "migration.mode", check: oneOf("Live", "Offline", "")},
		{path: "migration", check: demand("cannot have both mtu and networkType, unless its mode is Live: finish one migration before the other", func(v any) bool {
			return at(v, "mtu") == nil || at(v, "networkType") == nil || at(v, "networkType") == "" || at(v, "mode") == "Live"
		})},

		{path: ovn + ".genevePort", check: between(1, math.MaxUint32)},
		{path: ovn + ".egressIPConfig.reachabilityTotalTimeoutSeconds", check: between(0, 60)},
		{path: ovn + ".policyAuditConfig.maxFileSize", check: between(1, math.MaxUint32)},
		{path: ovn + ".policyAuditConfig.maxLogFiles", check: between(1, math.MaxUint32)},
		{path: ovn + ".policyAuditConfig.rateLimit", check: between(1, math.MaxUint32)},
		{path: ovn + ".ipv4.internalJoinSubnet", check: subnet(32, 30)},
		{path: ovn + ".ipv4.internalTransitSwitchSubnet", check: subnet(32, 30)},
		{path: ovn + ".gatewayConfig.ipv4.internalMasqueradeSubnet", check: subnet(32, 29)},
		{path: ovn + ".ipv6.internalJoinSubnet", check: subnet(128, 125)},
		{path: ovn + ".ipv6.internalTransitSwitchSubnet", check: subnet(128, 125)},
		{path: ovn + ".gatewayConfig.ipv6.internalMasqueradeSubnet", check: subnet(128, 125)},
		{path: "", change: knownForwarding},

		{path: ovn + ".ipsecConfig.mode", check: oneOf("Disabled", "External", "Full")},
		{path: ovn + ".ipsecConfig.full", check: needs("encapsulation")},
		{path: ovn + ".ipsecConfig.full.encapsulation", check: oneOf("Always", "Auto")},
		{path: ovn + ".ipsecConfig", check: demand("takes full only with the mode Full: remove it, or change the mode", func(v any) bool {
			return at(v, "mode") == "Full" || at(v, "full") == nil
		})},
		{path: ovn + ".ipsecConfig", change: func(v, _ any) string { return needs("mode")(v) }},

		{path: ovn + ".routeAdvertisements", check: oneOf("Enabled", "Disabled", "")},
		{path: "", check: demand("routeAdvertisements: Enabled needs FRR: set additionalRoutingCapabilities.providers to [FRR]", func(v any) bool {
			return at(v, ovn+".routeAdvertisements") != "Enabled" || slices.Contains(list(at(v, "additionalRoutingCapabilities.providers")), "FRR")
		})},
	}
	for _, protocol := range []string{"netFlow", "sFlow", "ipfix"} {
		path := "exportNetworkFlows." + protocol + ".collectors"
		rules = append(rules, rule{path: path, check: entries(1, 10)}, rule{path: path + ".[]", check: collector})
	}
	if noOverlay {
		rules = append(rules, noOverlayRules()...)
	}
	return rules
}

func noOverlayRules() []rule {
	isNoOverlay := func(v any) bool { return at(v, "transport") == "NoOverlay" }
	return []rule{
		{path: ovn + ".transport", check: oneOf("NoOverlay", "Geneve")},
		{path: ovn, check: demand("transport NoOverlay needs routeAdvertisements: set that to Enabled", func(v any) bool {
			return !isNoOverlay(v) || at(v, "routeAdvertisements") == "Enabled"
		})},
		{path: ovn, check: demand("noOverlayConfig and transport NoOverlay need each other: give both or neither", func(v any) bool {
			return isNoOverlay(v) == (at(v, "noOverlayConfig") != nil)
		})},
		{path: ovn, check: demand("Managed routing needs bgpManagedConfig: give it, with bgpTopology FullMesh", func(v any) bool {
			return at(v, "noOverlayConfig.routing") != "Managed" || at(v, "bgpManagedConfig") != nil
		})},
		{path: ovn + ".noOverlayConfig", check: needs("outboundSNAT")},
		{path: ovn + ".noOverlayConfig", check: needs("routing")},
		{path: ovn + ".noOverlayConfig.outboundSNAT", check: oneOf("Enabled", "Disabled")},
		{path: ovn + ".noOverlayConfig.routing", check: oneOf("Managed", "Unmanaged")},
		{path: ovn + ".noOverlayConfig.routing", change: func(_, was any) string { return fmt.Sprintf("cannot change: set it back to %v", was) }},
		{path: ovn + ".bgpManagedConfig", check: needs("bgpTopology")},
		{path: ovn + ".bgpManagedConfig.bgpTopology", check: oneOf("FullMesh")},
		{path: ovn + ".bgpManagedConfig.asNumber", check: between(1, math.MaxUint32)},
		{path: ovn, change: func(v, was any) string {
			if now, before := at(v, "transport"), at(was, "transport"); now != before && (before != nil || now != "Geneve") {
				return "transport cannot change after installation: set it back"
			}
			return ""
		}},
	}
}

func knownForwarding(spec, was any) string {
	const path = ovn + ".gatewayConfig.ipForwarding"
	if now := at(spec, path); now != nil && now != at(was, path) {
		if problem := oneOf("Restricted", "Global")(now); problem != "" {
			return "gatewayConfig.ipForwarding " + problem
		}
	}
	return ""
}

func demand(message string, holds func(any) bool) func(any) string {
	return func(value any) string {
		if holds(value) {
			return ""
		}
		return message
	}
}

func needs(field string) func(any) string {
	return demand("needs the field "+field, func(value any) bool { return at(value, field) != nil })
}

func oneOf(choices ...string) func(any) string {
	return func(value any) string {
		if text, _ := value.(string); !slices.Contains(choices, text) {
			return fmt.Sprintf("%.80q is not one of %s, in that letter case", text, strings.TrimSuffix(strings.Join(choices, ", "), ", "))
		}
		return ""
	}
}

func between(least, most int64) func(any) string {
	return func(value any) string {
		if number, _ := value.(int64); number < least || number > most {
			return fmt.Sprintf("%v is out of range: use %d to %d", value, least, most)
		}
		return ""
	}
}

func entries(least, most int) func(any) string {
	return func(value any) string {
		if n := len(list(value)); n < least || n > most {
			return fmt.Sprintf("has %d entries: give at least %d and at most %d, or remove the section", n, least, most)
		}
		return ""
	}
}

func distinctNames(networks any) string {
	seen := map[string]bool{}
	for _, network := range list(networks) {
		name, _ := at(network, "name").(string)
		if seen[name] {
			return fmt.Sprintf("has the name %.80q twice, which no difference of namespace allows: rename one", name)
		}
		seen[name] = true
	}
	return ""
}

func subnet(bits, longest int) func(any) string {
	return func(value any) string {
		text, _ := value.(string)
		switch prefix, err := netip.ParsePrefix(text); {
		case err != nil || prefix.Addr().BitLen() != bits || prefix.Addr().Is4In6():
			return fmt.Sprintf("%.80q is not a CIDR of this field's IP family: give one, or remove the field", text)
		case prefix.Bits() > longest:
			return fmt.Sprintf("%s is too small: use a /%d or larger", text, longest)
		case strings.HasPrefix(text, "0."):
			return text + " starts with a zero octet: choose another range"
		}
		return ""
	}
}

var (
	collectorShape = regexp.MustCompile(`^(?:(?:\d\d?|1\d\d|2[0-4]\d|25[0-5])\.){3}(?:\d\d?|1\d\d|2[0-4]\d|25[0-5]):([1-9]\d*)$`)
	portRangeShape = regexp.MustCompile(`^(\d{1,4}|[1-6]\d{4})-(\d{1,4}|[1-6]\d{4})$`)
)

func collector(value any) string {
	return withPorts(collectorShape, value, "an IPv4 address and a port, such as 192.168.1.9:2056")
}

func portRange(value any) string {
	return withPorts(portRangeShape, value, "a range of ports, such as 30000-32767")
}

// withPorts wants a shape whose groups are port numbers.
func withPorts(shape *regexp.Regexp, value any, wanted string) string {
	text, _ := value.(string)
	if groups := shape.FindStringSubmatch(text); groups != nil && !slices.ContainsFunc(groups[1:], func(port string) bool {
		_, err := strconv.ParseUint(port, 10, 16)
		return err != nil
	}) {
		return ""
	}
	return fmt.Sprintf("%.80q is not %s", text, wanted)
}
