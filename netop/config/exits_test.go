package config_test

import (
	"net/netip"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/config"
)

const hybridField = ovnField + "hybridOverlayConfig.hybridClusterNetwork[0].cidr"

func hybrid(cidr string) string {
	return ovn(`hybridOverlayConfig: {hybridClusterNetwork: [{cidr: "` + cidr + `"}]}`)
}

func masqueradeAt(cidr string) string {
	return ovn(`gatewayConfig: {ipv4: {internalMasqueradeSubnet: ` + cidr + `}}`)
}

func collector(address string) string {
	return `{exportNetworkFlows: {ipfix: {collectors: ["` + address + `"]}}}`
}

func asNumber(number string) string {
	return ovn(`bgpManagedConfig: {bgpTopology: FullMesh, asNumber: ` + number + `}`)
}

var _ = DescribeTable("What ovnkube exits on is refused as a change, and tolerated in a cluster that has it",
	func(start *operv1.NetworkSpec, good, bad *operv1.NetworkSpec, field, says string) {
		in := config.Input{Previous: start, Spec: good, Environment: noOverlayGate(1500)}
		Expect(accepted(in).Warnings).To(BeEmpty())

		in.Spec = bad
		Expect(refused(in, config.Unsafe)).To(ConsistOf(problem(field, says)))
		result, _ := config.Resolve(in)
		Expect(result.Warnings).To(BeEmpty(), "it is said once")

		for _, in.Previous = range []*operv1.NetworkSpec{bad, nil} {
			Expect(accepted(in).Warnings).To(ConsistOf(And(problem(field, says), problem(field, "will not start"))))
		}
	},
	Entry("pods widened into the transit subnet", spec(pods(`{cidr: 100.80.0.0/14, hostPrefix: 23}`)),
		spec(pods(`{cidr: 100.80.0.0/13, hostPrefix: 23}`)), spec(pods(`{cidr: 100.80.0.0/12, hostPrefix: 23}`)), firstPods+"cidr", "built-in transit"),
	Entry("the join subnet moved onto it", spec(), spec(ovn(`v4InternalSubnet: 100.89.0.0/16`)), spec(ovn(`v4InternalSubnet: 100.88.0.0/16`)),
		ovnField+"v4InternalSubnet", "built-in transit"),
	Entry("the masquerade subnet moved onto the join subnet", spec(), spec(masqueradeAt("100.65.0.0/17")), spec(masqueradeAt("100.64.0.0/17")),
		ovnField+"gatewayConfig.ipv4.internalMasqueradeSubnet", "built-in join"),
	Entry("a subnet over the masquerade subnet of any cluster", spec(), spec(ovn(`v4InternalSubnet: 169.253.0.0/16`)), spec(ovn(`v4InternalSubnet: 169.254.0.0/16`)),
		ovnField+"v4InternalSubnet", "built-in masquerade"),
	Entry("IPv6 services in the transit subnet", spec(), spec(dual), spec(dual, services(`10.96.0.0/16, "fd97::/112"`)), "spec.serviceNetwork[1]", "built-in transit"),
	Entry("a hybrid range on a built-in subnet", spec(), spec(hybrid("100.65.0.0/16")), spec(hybrid("100.64.0.0/16")), hybridField, "built-in join"),
	Entry("a hybrid range on a subnet that is set", spec(), spec(hybrid("10.20.0.0/16"), ovn(`v4InternalSubnet: 10.21.0.0/16`)),
		spec(hybrid("10.20.0.0/15"), ovn(`v4InternalSubnet: 10.21.0.0/16`)), hybridField, "v4InternalSubnet"),
	Entry("a hybrid range for one node", spec(), spec(hybrid("10.20.0.0/23")), spec(hybrid("10.20.0.0/24")), hybridField, "/23 or larger"),
	Entry("a second family beside a hybrid range", spec(windows), spec(dual), spec(dual, windows), hybridField, "single-stack"),
	Entry("IPv4 ranges with two host prefixes", spec(only6),
		spec(ipv6First, pods(`{cidr: "fd10::/56", hostPrefix: 64}, {cidr: 10.8.0.0/16, hostPrefix: 24}, {cidr: 10.9.0.0/16, hostPrefix: 24}`)),
		spec(ipv6First, pods(`{cidr: "fd10::/56", hostPrefix: 64}, {cidr: 10.8.0.0/16, hostPrefix: 24}, {cidr: 10.9.0.0/16, hostPrefix: 23}`)),
		"spec.clusterNetwork[2].hostPrefix", "use 24"),
	Entry("a collector that only the CRD can read", spec(), spec(collector("10.1.1.1:2056")), spec(collector("10.01.1.1:2056")),
		"spec.exportNetworkFlows.ipfix.collectors[0]", "leading zeros"),
	Entry("a reserved AS number", spec(), spec(asNumber("65534")), spec(asNumber("65535")), ovnField+"bgpManagedConfig.asNumber", "reserved"),
)

var _ = DescribeTable("A subnet moved onto a default masquerade subnet",
	func(cidr string, installedWith *string, outcome string) {
		in := change(spec(), spec(ovn(`v4InternalSubnet: `+cidr)))
		switch in.Environment.DefaultMasquerade = installedWith; outcome {
		case "refused":
			Expect(refused(in, config.Unsafe)).To(ConsistOf(problem(ovnField+"v4InternalSubnet", "built-in masquerade")))
		case "accepted":
			Expect(accepted(in).Warnings).To(BeEmpty())
		default:
			Expect(accepted(in).Warnings).To(ConsistOf(problem(ovnField+"v4InternalSubnet", outcome)))
		}
	},
	Entry("the new one, in a new cluster", "169.254.0.0/17", new("169.254.0.0/17,fd69::/112"), "refused"),
	Entry("the new one, in an old cluster", "169.254.0.0/17", new(""), "accepted"),
	Entry("the old one, in a new cluster", "169.254.128.0/17", new("169.254.0.0/17,fd69::/112"), "accepted"),
	Entry("the old one, in an old cluster", "169.254.128.0/17", new(""), "refused"),
	Entry("the new one, in any", "169.254.0.0/17", nil, "with or after OpenShift 4.17"),
	Entry("the old one, in any", "169.254.128.0/17", nil, "before OpenShift 4.17"),
)

var _ = Describe("A warning", func() {
	It("says how few user-defined networks a masquerade subnet holds", func() {
		const field = ovnField + "gatewayConfig.ipv4.internalMasqueradeSubnet"
		Expect(accepted(install(spec(masqueradeAt("169.254.169.0/29")))).Warnings).To(ConsistOf(problem(field, "room for 0 of them")))
		Expect(accepted(install(spec(masqueradeAt("169.254.169.0/25")))).Warnings).To(ConsistOf(problem(field, "room for 58 of them")))
		Expect(accepted(install(spec(masqueradeAt("169.254.169.0/24")))).Warnings).To(BeEmpty())
	})

	DescribeTable("says what becomes of an MTU on nodes of 1500",
		func(s *operv1.NetworkSpec, says string) {
			Expect(accepted(install(s)).Warnings).To(ConsistOf(problem(ovnField+"mtu", says)))
		},
		Entry("the nodes' own", spec(ovn(`mtu: 1500`)), "no node will come up"),
		Entry("one too many for ovnkube", spec(ovn(`mtu: 1443`)), "no node will come up"),
		Entry("the most that it starts with", spec(ovn(`mtu: 1442`)), "large packets may be lost"),
		Entry("one too many with IPv6", spec(dual, ovn(`mtu: 1423`)), "no node will come up"),
		Entry("the most with IPv6", spec(dual, ovn(`mtu: 1422`)), "large packets may be lost"),
	)

	It("goes by a finished migration's machine MTU, not by the probed one", func() {
		Expect(accepted(change(migrating(), spec(ovn(`mtu: 8000`)))).Warnings).To(BeEmpty())
		Expect(accepted(change(migrating(), spec(ovn(`mtu: 8000, ipsecConfig: {mode: Full}`)))).Warnings).To(ConsistOf(problem(ovnField+"mtu", "host MTU of 8100")))
	})

	It("comes as a migration begins to raise the nodes' MTU, and not again", func() {
		Expect(accepted(change(spec(), spec(toJumbo))).Warnings).To(ConsistOf(problem(migrationField+"machine.to", "present MTU of 1500")))
		Expect(accepted(change(migrating(), spec(toJumbo))).Warnings).To(BeEmpty())
		Expect(accepted(change(spec(), spec(migrate(`network: {from: 1400, to: 1300}, machine: {to: 1500}`)))).Warnings).To(BeEmpty())
	})
})

var _ = It("lists the ranges that a network takes", func() {
	prefixes := func(s *operv1.NetworkSpec) (found []string) {
		for _, r := range config.Ranges(s, config.Environment{}) {
			found = append(found, r.Prefix.String())
		}
		return found
	}
	Expect(prefixes(spec(calico))).To(ConsistOf("10.8.0.0/16", "10.96.0.0/16"))
	Expect(prefixes(spec(windows))).To(ConsistOf("10.8.0.0/16", "10.96.0.0/16", "10.20.0.0/16", "100.64.0.0/16", "100.88.0.0/16", "169.254.0.0/17"))
	Expect(config.Ranges(spec(ovn(`v4InternalSubnet: 100.70.0.1/16`)), config.Environment{})).
		To(ContainElement(config.Range{Field: ovnField + "v4InternalSubnet", Prefix: netip.MustParsePrefix("100.70.0.0/16")}))
})
