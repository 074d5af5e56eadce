package config_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/config"
)

const (
	firstPods    = "spec.clusterNetwork[0]."
	firstNetwork = "spec.additionalNetworks[0]."
	macvlanField = firstNetwork + "simpleMacvlanConfig."
	staticField  = macvlanField + "ipamConfig.staticIPAMConfig."
)

func macvlan(fields string) string {
	return networks(`{name: san, type: SimpleMacvlan, simpleMacvlanConfig: {` + fields + `}}`)
}

func static(fields string) string {
	return macvlan(`ipamConfig: {type: Static, staticIPAMConfig: {` + fields + `}}`)
}

var _ = DescribeTable("A spec with one fault is refused for just that",
	func(s *operv1.NetworkSpec, field, says string) {
		found := refused(install(s), config.Invalid)
		Expect(found).To(ConsistOf(problem(field, says)))
		Expect(problems(config.Validate(s, config.Environment{}), config.Invalid)).To(Equal(found))
	},
	func(_ *operv1.NetworkSpec, field, says string) string { return field + ": " + says },

	Entry(nil, spec(pods(``)), "spec.clusterNetwork", "is empty"),
	Entry(nil, spec(services(``)), "spec.serviceNetwork", "is empty"),
	Entry(nil, spec(pods(`{cidr: 10.8.0.0, hostPrefix: 24}`), ovn(`v4InternalSubnet: 100.70.0.0/16`)), firstPods+"cidr", "not a CIDR"),
	Entry(nil, spec(services(`10.096.0.0/16`)), "spec.serviceNetwork[0]", `"10.096.0.0/16" is not a CIDR`),
	Entry(nil, spec(services(`"::ffff:10.96.0.0/112"`)), "spec.serviceNetwork[0]", "not a CIDR"),
	Entry(nil, spec(services(`10.96.0.0/16, 10.97.0.0/16`)), "spec.serviceNetwork", "has 2 ranges"),
	Entry(nil, spec(dual, services(`10.96.0.0/16, "fd20::/112", "fd21::/112"`)), "spec.serviceNetwork", "has 3 ranges"),
	Entry(nil, spec(dual, services(`10.96.0.0/16`)), "spec.serviceNetwork", "no IPv6 range"),
	Entry(nil, spec(only6, services(`"fd20::/112", 10.96.0.0/16`)), "spec.clusterNetwork", "no IPv4 range"),
	Entry(nil, spec(services(`10.8.200.9/24`)), "spec.serviceNetwork[0]", "overlaps 10.8.0.0/16 (spec.clusterNetwork[0].cidr)"),
	Entry(nil, spec(calico, services(`10.200.0.0/8`)), firstPods+"cidr", "overlaps 10.200.0.0/8"),

	Entry(nil, spec(pods(`{cidr: 10.8.0.0/16}`)), firstPods+"hostPrefix", "is required"),
	Entry(nil, spec(pods(`{cidr: 10.8.0.0/16, hostPrefix: 15}`), ovn(`v4InternalSubnet: 100.70.0.0/16`)), firstPods+"hostPrefix", "does not fit"),
	Entry(nil, spec(pods(`{cidr: 10.8.0.0/16, hostPrefix: 16}`)), firstPods+"hostPrefix", "two nodes"),
	Entry(nil, spec(pods(`{cidr: 10.8.0.0/16, hostPrefix: 31}`)), firstPods+"hostPrefix", "30 at most"),
	Entry(nil, spec(pods(`{cidr: 10.8.0.0/16, hostPrefix: 4294967295}`)), firstPods+"hostPrefix", "4294967295 leaves"),
	Entry(nil, spec(only6, pods(`{cidr: "fd10::/56", hostPrefix: 80}`)), firstPods+"hostPrefix", "set it to 64"),
	Entry(nil, spec(only6, calico, pods(`{cidr: "fd10::/56", hostPrefix: 127}`)), firstPods+"hostPrefix", "126 at most"),

	Entry(nil, spec(ovn(`mtu: 0`)), ovnField+"mtu", "0 is out of range"),
	Entry(nil, spec(ovn(`mtu: 575`)), ovnField+"mtu", "576 to 65536"),
	Entry(nil, spec(ovn(`mtu: 65537`)), ovnField+"mtu", "65537"),
	Entry(nil, spec(dual, ovn(`mtu: 1279`)), ovnField+"mtu", "1280 to 65536"),
	Entry(nil, spec(ovn(`genevePort: 0`)), ovnField+"genevePort", "0 is not a port"),
	Entry(nil, spec(ovn(`genevePort: 65536`)), ovnField+"genevePort", "65536 is not a port"),
	Entry(nil, spec(ovn(`ipsecConfig: {mode: FULL}`)), ovnField+"ipsecConfig.mode", "Disabled, External or Full"),

	Entry(nil, spec(ovn(`ipv4: {internalTransitSwitchSubnet: auto}`)), ovnField+"ipv4.internalTransitSwitchSubnet", "not a CIDR"),
	Entry(nil, spec(ovn(`ipv6: {internalJoinSubnet: "fd30::/64"}`)), ovnField+"ipv6.internalJoinSubnet", "no IPv6 range"),
	Entry(nil, spec(dual, ovn(`v6InternalSubnet: 100.70.0.0/16`)), ovnField+"v6InternalSubnet", "is not IPv6"),
	Entry(nil, spec(ovn(`v4InternalSubnet: 100.70.0.0/24`)), ovnField+"v4InternalSubnet", "256 nodes that spec.clusterNetwork allows: use a /23"),
	Entry(nil, spec(only6, pods(`{cidr: "::/1", hostPrefix: 64}`), services(`"fd20::/112"`), ovn(`v6InternalSubnet: "fd30::/65"`)),
		ovnField+"v6InternalSubnet", "use a /64"),
	Entry(nil, spec(ovn(`ipv4: {internalJoinSubnet: 10.96.0.0/20}`)), ovnField+"ipv4.internalJoinSubnet", "spec.serviceNetwork[0]"),
	Entry(nil, spec(ovn(`ipv4: {internalJoinSubnet: 100.70.0.0/16, internalTransitSwitchSubnet: 100.70.8.0/21}`)),
		ovnField+"ipv4.internalTransitSwitchSubnet", "ipv4.internalJoinSubnet"),
	Entry(nil, spec(ovn(`v4InternalSubnet: 100.71.0.0/16, ipv4: {internalJoinSubnet: 100.70.0.0/16}`)), ovnField+"v4InternalSubnet", "differs"),
	Entry(nil, spec(pods(`{cidr: 100.64.0.0/14, hostPrefix: 23}`)), firstPods+"cidr", "built-in join subnet"),
	Entry(nil, spec(only6, services(`"fd98::/112"`)), "spec.serviceNetwork[0]", "ipv6.internalJoinSubnet"),
	Entry(nil, spec(only6, ovn(`gatewayConfig: {ipv6: {internalMasqueradeSubnet: "fd69::/126"}}`)),
		ovnField+"gatewayConfig.ipv6.internalMasqueradeSubnet", "/125 or larger"),
	Entry(nil, spec(ovn(`hybridOverlayConfig: {hybridClusterNetwork: [{cidr: 10.8.0.0/15}]}`)),
		ovnField+"hybridOverlayConfig.hybridClusterNetwork[0].cidr", "overlaps"),
	Entry(nil, spec(ovn(`hybridOverlayConfig: {hybridOverlayVXLANPort: 70000}`)), ovnField+"hybridOverlayConfig.hybridOverlayVXLANPort", "not a port"),

	Entry(nil, spec(ovn(`policyAuditConfig: {destination: "libc\nreboot"}`)), ovnField+"policyAuditConfig.destination", `"libc\nreboot"`),
	Entry(nil, spec(ovn(`policyAuditConfig: {syslogFacility: "kern\0"}`)), ovnField+"policyAuditConfig.syslogFacility", "plain text"),
	Entry(nil, spec(`{exportNetworkFlows: {sFlow: {collectors: ["10.0.0.1:1\n"]}}}`), "spec.exportNetworkFlows.sFlow.collectors[0]", "plain text"),

	Entry(nil, spec(proxy(`bindAddress: 10.0.0.1`)), "spec.kubeProxyConfig.bindAddress", "takes no kube-proxy settings"),
	Entry(nil, spec(proxy(`iptablesSyncPeriod: 1m`)), "spec.kubeProxyConfig.iptablesSyncPeriod", "takes no kube-proxy settings"),
	Entry(nil, spec(`{deployKubeProxy: true}`, proxy(`proxyArguments: {proxy-mode: [ipvs]}`)), "spec.kubeProxyConfig.proxyArguments", "takes no"),
	Entry(nil, spec(calico, proxy(`bindAddress: localhost`)), "spec.kubeProxyConfig.bindAddress", "an IP address"),
	Entry(nil, spec(calico, `{deployKubeProxy: false}`, proxy(`iptablesSyncPeriod: "30"`)), "spec.kubeProxyConfig.iptablesSyncPeriod", "with its unit"),

	Entry(nil, spec(`{disableMultiNetwork: true}`, macvlan(``)), "spec.additionalNetworks", "disableMultiNetwork"),
	Entry(nil, spec(networks(`{type: SimpleMacvlan}`)), firstNetwork+"name", "is required"),
	Entry(nil, spec(networks(`{name: My_Net, type: SimpleMacvlan}`)), firstNetwork+"name", "not an object name"),
	Entry(nil, spec(networks(`{name: san, namespace: a.b, type: SimpleMacvlan}`)), firstNetwork+"namespace", "not a namespace name"),
	Entry(nil, spec(networks(`{name: san, type: Bridge}`)), firstNetwork+"type", "Raw or SimpleMacvlan"),
	Entry(nil, spec(networks(`{name: san, type: Raw}`)), firstNetwork+"rawCNIConfig", "is required"),
	Entry(nil, spec(networks(`{name: san, type: Raw, rawCNIConfig: '{"a":}'}`)), firstNetwork+"rawCNIConfig", "at byte 6"),
	Entry(nil, spec(networks(`{name: san, type: Raw, rawCNIConfig: '[{}]'}`)), firstNetwork+"rawCNIConfig", "not a JSON object"),
	Entry(nil, spec(macvlan(`mode: Source`)), macvlanField+"mode", "Bridge, Private, VEPA or Passthru"),
	Entry(nil, spec(macvlan(`master: "eth0\r"`)), macvlanField+"master", "plain text"),
	Entry(nil, spec(macvlan(`ipamConfig: {}`)), macvlanField+"ipamConfig.type", "DHCP or Static"),
	Entry(nil, spec(static(`addresses: [{address: 10.1.1.1}]`)), staticField+"addresses[0].address", "not a CIDR"),
	Entry(nil, spec(static(`routes: [{destination: 0.0.0.0/0, gateway: router}]`)), staticField+"routes[0].gateway", "not an IP"),

	Entry(nil, spec(`{migration: {networkType: Calico}}`), "spec.migration.networkType", "not supported"),
	Entry(nil, spec(`{migration: {features: {}}}`), "spec.migration.features", "not supported"),
)

var _ = DescribeTable("A kube-proxy argument",
	func(name, good, bad string) {
		with := func(values string) *operv1.NetworkSpec {
			return spec(calico, proxy(fmt.Sprintf(`proxyArguments: {%s: %s}`, name, values)))
		}
		accepted(install(with(good)))
		Expect(refused(install(with(bad)), config.Invalid)).To(ConsistOf(
			HaveField("Field", `spec.kubeProxyConfig.proxyArguments["`+name+`"]`)))
	},
	EntryDescription("%s takes %s but not %s"),
	Entry(nil, "metrics-port", `["9101"]`, `[]`),
	Entry(nil, "healthz-port", `["10256"]`, `["10256", "10256"]`),
	Entry(nil, "metrics-bind-address", `["::"]`, `["0.0.0.0:9101"]`),
	Entry(nil, "proxy-port-range", `["1000-2000"]`, `["2000-1000"]`),
	Entry(nil, "cluster-cidr", `[""]`, `["10.0.0.0/8,fd00::/8"]`),
	Entry(nil, "node-port-addresses", `["10.0.0.0/8,fd00::/8"]`, `["10.0.0.0/8, fd00::/8"]`),
	Entry(nil, "masquerade-all", `["maybe", "T"]`, `["true", "maybe"]`),
	Entry(nil, "conntrack-min", `["-1"]`, `["2147483648"]`),
	Entry(nil, "ipvs-udp-timeout", `["1m30s"]`, `["90"]`),
	Entry(nil, "no-such-argument", `[]`, `[""]`),
)

var _ = DescribeTable("A sound spec draws no remark",
	func(s *operv1.NetworkSpec) {
		Expect(accepted(config.Input{Spec: s, Environment: config.Environment{HostMTU: 65636}}).Warnings).To(BeEmpty())
		Expect(config.Validate(s, config.Environment{})).To(Succeed())
	},
	Entry("families in opposite orders", spec(dual, services(`"FD20::/112", 10.96.0.0/16`))),
	Entry("host bits, and adjacent ranges", spec(services(`10.9.0.1/16`))),
	Entry("the least MTU", spec(ovn(`mtu: 576, genevePort: 65535`))),
	Entry("the least IPv6 MTU", spec(only6, ovn(`mtu: 1280, genevePort: 1`))),
	Entry("an IPv6 join subnet with more addresses than an int can count", spec(only6, ovn(`ipv6: {internalJoinSubnet: "fd30::/48"}`))),
	Entry("a join subnet with nothing to spare", spec(pods(`{cidr: 10.8.0.0/22, hostPrefix: 24}`), ovn(`v4InternalSubnet: 100.70.0.0/29`))),
	Entry("pods where the join subnet was", spec(pods(`{cidr: 100.64.0.0/14, hostPrefix: 23}`), ovn(`v4InternalSubnet: 100.70.0.0/16`))),
	Entry("both join fields alike", spec(ovn(`v4InternalSubnet: 100.70.0.0/16, ipv4: {internalJoinSubnet: 100.70.0.0/16}`))),
	Entry("a hybrid overlay with no range", spec(ovn(`hybridOverlayConfig: {hybridClusterNetwork: []}`))),
	Entry("shell characters, which stay text", spec(ovn(`policyAuditConfig: {destination: "unix:/run/$(a) 'b'"}`))),
	Entry("another plugin without hostPrefix", spec(calico, pods(`{cidr: 100.64.0.0/14}`))),
	Entry("another plugin with OVN settings left over", spec(calico, ovn(`mtu: 1, v4InternalSubnet: none`))),
	Entry("no plugin at all", spec(`{defaultNetwork: {type: ""}}`)),
	Entry("an unknown argument for a kube-proxy that is off", spec(calico, `{deployKubeProxy: false}`, proxy(`proxyArguments: {v: ["4"]}`))),
	Entry("a migration mode", spec(`{migration: {mode: Live}}`)),
)

var _ = DescribeTable("A doubtful spec is accepted with a warning",
	func(s *operv1.NetworkSpec, field, says string) {
		Expect(accepted(install(s)).Warnings).To(ConsistOf(problem(field, says)))
	},
	func(_ *operv1.NetworkSpec, field, says string) string { return field + ": " + says },
	Entry(nil, spec(ovn(`mtu: 1401`)), ovnField+"mtu", "use 1400 at most"),
	Entry(nil, spec(pods(`{cidr: 10.8.0.0/16, hostPrefix: 30}`)), firstPods+"hostPrefix", "no address for pods"),
	Entry(nil, spec(pods(`{cidr: 10.8.0.0/16, hostPrefix: 24}, {cidr: 10.9.0.0/16, hostPrefix: 25}`)), "spec.clusterNetwork[1].hostPrefix", "use 24"),
	Entry(nil, spec(services(`100.88.0.0/16`)), "spec.serviceNetwork[0]", "built-in transit"),
	Entry(nil, spec(services(`169.254.0.0/24`)), "spec.serviceNetwork[0]", "built-in masquerade"),
	Entry(nil, spec(ovn(`ipv4: {internalJoinSubnet: 100.88.0.0/16}`)), ovnField+"ipv4.internalJoinSubnet", "built-in transit"),
	Entry(nil, spec(ovn(`gatewayConfig: {ipForwarding: global}`)), ovnField+"gatewayConfig.ipForwarding", "acts as Restricted"),
	Entry(nil, spec(ovn(`transport: NoOverlay`)), ovnField+"transport", "NoOverlayMode"),
	Entry(nil, spec(ovn(`hybridOverlayConfig: {hybridClusterNetwork: [{cidr: 10.20.0.0/16}, {cidr: junk}]}`)),
		ovnField+"hybridOverlayConfig.hybridClusterNetwork[1]", "only the first"),
	Entry(nil, spec(networks(`{name: san, type: SimpleMacvlan}, {name: san, namespace: default, type: SimpleMacvlan}`)),
		"spec.additionalNetworks[1].name", `"san" is also the name of spec.additionalNetworks[0]`),
	Entry(nil, spec(networks(`{name: san, type: SimpleMacvlan}, {name: san, namespace: other, type: SimpleMacvlan}`)),
		"spec.additionalNetworks[1].name", `"san" is also the name of spec.additionalNetworks[0]`),
	Entry(nil, spec(ovn(`hybridOverlayConfig: {hybridClusterNetwork: [{cidr: "fd20::/48"}]}`)),
		ovnField+"hybridOverlayConfig.hybridClusterNetwork[0].cidr", "single-stack cluster of its IP family"),
	Entry(nil, spec(networks(`{name: san, type: Raw, rawCNIConfig: "null"}`)), firstNetwork+"rawCNIConfig", "is null"),
	Entry(nil, spec(`{disableMultiNetwork: true, useMultiNetworkPolicy: true}`), "spec.useMultiNetworkPolicy", "no effect"),
)

var _ = Describe("A refusal", func() {
	It("lists every problem once, from both objects and from defaulting", func() {
		in := config.Input{
			Spec:        spec(ovn(`genevePort: 0`), networks(`{name: san}`)),
			Cluster:     clusterSpec(dual, services(`10.8.0.0/24, "fd20::/112"`)),
			Environment: config.Environment{Platform: configv1.GCPPlatformType, HostMTU: 1300},
		}
		Expect(refused(in, config.Invalid)).To(ConsistOf(
			problem("spec.serviceNetwork[0]", "overlaps"), problem("spec.serviceNetwork", "dual stack"),
			problem(ovnField+"genevePort", "port"), problem(firstNetwork+"type", "Raw"), problem(ovnField+"mtu", "1200")))
	})

	It("stays short as text however much is wrong, and quotes no CNI configuration", func() {
		s := spec()
		for i := range 5000 {
			s.AdditionalNetworks = append(s.AdditionalNetworks, operv1.AdditionalNetworkDefinition{
				Type: "Raw", Name: strings.Repeat("N", 1000) + fmt.Sprint(i), RawCNIConfig: `{"token": "hunter2"`,
			})
		}
		err := config.Validate(s, config.Environment{})
		Expect(problems(err, config.Invalid)).To(HaveLen(10000))
		Expect(err.Error()).To(And(HaveSuffix("and 9975 more"), Not(ContainSubstring("hunter2"))))
		Expect(len(err.Error())).To(BeNumerically("<", 8000))
	})

	It("is what a nil spec gets", func() {
		Expect(refused(config.Input{}, config.Invalid)).To(HaveLen(2))
		Expect(problems(config.Validate(nil, config.Environment{}), config.Invalid)).To(HaveLen(2))
		Expect(problems(config.ValidateCluster(nil, config.Environment{}), config.Invalid)).To(ContainElement(problem("spec.networkType", "required")))
	})
})

var _ = DescribeTable("A dual-stack Network.config",
	func(platform, gate string, supported bool) {
		env := config.Environment{Platform: configv1.PlatformType(platform), FeatureGates: []configv1.FeatureGateName{configv1.FeatureGateName(gate)}}
		Expect(config.ValidateCluster(clusterSpec(only6), env)).To(Succeed())
		err := config.ValidateCluster(clusterSpec(dual), env)
		if supported {
			Expect(err).NotTo(HaveOccurred())
		} else {
			Expect(problems(err, config.Invalid)).To(ConsistOf(problem("spec.serviceNetwork", platform)))
		}
	},
	EntryDescription("on %q with gate %q is supported: %t"),
	Entry(nil, "", "", true),
	Entry(nil, "BareMetal", "", true),
	Entry(nil, "VSphere", "", true),
	Entry(nil, "OpenStack", "", true),
	Entry(nil, "KubeVirt", "", true),
	Entry(nil, "AWS", "", false),
	Entry(nil, "AWS", "AWSDualStackInstall", true),
	Entry(nil, "Azure", "AWSDualStackInstall", false),
	Entry(nil, "Azure", "AzureDualStackInstall", true),
	Entry(nil, "External", "", false),
)
