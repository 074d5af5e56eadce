package config_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/config"
)

const (
	migrationField = "spec.migration.mtu."
	oldPods        = `[{"cidr":"10.8.0.0/16","hostPrefix":24}]`
	ipv6First      = `{clusterNetwork: [{cidr: "fd10::/56", hostPrefix: 64}, {cidr: 10.8.0.0/16, hostPrefix: 24}], serviceNetwork: ["fd20::/112", 10.96.0.0/16]}`
)

var (
	toJumbo = migrate(`network: {from: 1400, to: 8000}, machine: {to: 8100}`)
	windows = ovn(`hybridOverlayConfig: {hybridClusterNetwork: [{cidr: 10.20.0.0/16, hostPrefix: 24}]}`)
)

// migrating is what is recorded while the MTU moves from 1400 to 8000.
func migrating() *operv1.NetworkSpec { return spec(toJumbo, ovn(`mtu: 8000`)) }

func change(from, to *operv1.NetworkSpec) config.Input {
	return config.Input{Spec: to, Previous: from, Environment: ethernet()}
}

var _ = DescribeTable("A safe change is accepted as written",
	func(from, to *operv1.NetworkSpec) {
		result := accepted(change(from, to))
		Expect(result.Spec.ClusterNetwork).To(Equal(to.ClusterNetwork))
		Expect(result.Spec.ServiceNetwork).To(Equal(to.ServiceNetwork))
	},
	Entry("spelling out defaults", spec(), spec(common, ovn(`mtu: 1400, genevePort: 6081`))),
	Entry("respelling ranges", spec(only6, calico), spec(calico, pods(`{cidr: "FD10:0::/56", hostPrefix: 64}`), services(`"fd20:0::0/112"`))),
	Entry("widening pods", spec(), spec(pods(`{cidr: 10.8.0.0/14, hostPrefix: 24}`))),
	Entry("widening with IPv6 first", spec(ipv6First), spec(ipv6First, pods(`{cidr: "fd10::/48", hostPrefix: 64}, {cidr: 10.8.0.0/15, hostPrefix: 24}`))),
	Entry("reordering pods", spec(dual), spec(ipv6First, services(`10.96.0.0/16, "fd20::/112"`))),
	Entry("adding IPv6", spec(), spec(dual)),
	Entry("adding IPv4", spec(only6), spec(ipv6First)),
	Entry("dropping IPv6", spec(dual), spec()),
	Entry("adding a hybrid overlay", spec(), spec(windows)),
	Entry("removing a hybrid overlay", spec(windows), spec()),
	Entry("the day-two settings", spec(), spec(macvlan(``), `{useMultiNetworkPolicy: true, deployKubeProxy: true, logLevel: Trace}`,
		ovn(`ipsecConfig: {mode: External}, gatewayConfig: {routingViaHost: true}, v4InternalSubnet: 100.70.0.0/16`))),
	Entry("starting an MTU migration", spec(), spec(toJumbo)),
	Entry("carrying on with it", migrating(), spec(toJumbo, ovn(`mtu: 1400`))),
	Entry("reversing it", migrating(), spec(migrate(`network: {from: 8000, to: 1400}, machine: {to: 1500}`))),
	Entry("finishing it", migrating(), spec(ovn(`mtu: 8000`))),
	Entry("mending what was never valid", spec(ovn(`ipsecConfig: {mode: full}`), networks(`{name: san}`)), spec()),
)

var _ = DescribeTable("An unsafe change is refused, with the way back",
	func(from, to *operv1.NetworkSpec, field, says string) {
		Expect(refused(change(from, to), config.Unsafe)).To(ConsistOf(problem(field, says)))
	},
	Entry("the plugin", spec(calico), spec(), "spec.defaultNetwork.type", `back to "Calico"`),
	Entry("Multus", spec(`{disableMultiNetwork: true}`), spec(), "spec.disableMultiNetwork", "back to true"),
	Entry("wider services", spec(), spec(services(`10.96.0.0/15`)), "spec.serviceNetwork", `back to ["10.96.0.0/16"]`),
	Entry("reordered services", spec(dual), spec(ipv6First), "spec.serviceNetwork", `["10.96.0.0/16","fd20::/112"]`),
	Entry("narrower pods", spec(), spec(pods(`{cidr: 10.8.0.0/17, hostPrefix: 24}`)), firstPods+"cidr", "back to 10.8.0.0/16"),
	Entry("hostPrefix", spec(), spec(pods(`{cidr: 10.8.0.0/16, hostPrefix: 23}`)), firstPods+"hostPrefix", "back to 24"),
	Entry("wider pods at a new address", spec(), spec(pods(`{cidr: 10.0.0.0/12, hostPrefix: 24}`)), "spec.clusterNetwork", oldPods),
	Entry("one more pod range", spec(), spec(pods(`{cidr: 10.8.0.0/16, hostPrefix: 24}, {cidr: 10.9.0.0/16, hostPrefix: 24}`)), "spec.clusterNetwork", oldPods),
	Entry("one pod range fewer", spec(pods(`{cidr: 10.8.0.0/16, hostPrefix: 24}, {cidr: 10.9.0.0/16, hostPrefix: 24}`)), spec(), "spec.clusterNetwork", "10.9.0.0/16"),
	Entry("other pods during a migration", migrating(), spec(toJumbo, pods(`{cidr: 10.9.0.0/16, hostPrefix: 24}`)), "spec.clusterNetwork", oldPods),
	Entry("wider pods under another plugin", spec(calico), spec(calico, pods(`{cidr: 10.8.0.0/15, hostPrefix: 24}`)), "spec.clusterNetwork", oldPods),
	Entry("a family during a migration", migrating(), spec(dual, toJumbo), "spec.serviceNetwork", "spec.migration"),
	Entry("a new family's services first", spec(), spec(dual, services(`"fd20::/112", 10.96.0.0/16`)), "spec.serviceNetwork[0]", `["10.96.0.0/16"]`),
	Entry("a new family's pods first", spec(), spec(ipv6First, services(`10.96.0.0/16, "fd20::/112"`)), "spec.clusterNetwork", oldPods),
	Entry("a family and more of the old", spec(),
		spec(dual, pods(`{cidr: 10.8.0.0/16, hostPrefix: 24}, {cidr: "fd10::/56", hostPrefix: 64}, {cidr: 10.9.0.0/16, hostPrefix: 24}`)),
		"spec.clusterNetwork", oldPods),
	Entry("the Geneve port", spec(ovn(`genevePort: 7000`)), spec(), ovnField+"genevePort", "back to 7000"),
	Entry("the hybrid overlay", spec(windows), spec(windows, ovn(`hybridOverlayConfig: {hybridOverlayVXLANPort: 9898}`)), ovnField+"hybridOverlayConfig", "10.20.0.0/16"),
	Entry("the MTU", spec(), spec(ovn(`mtu: 1300`)), ovnField+"mtu", "back to 1400"),
	Entry("the old MTU after a migration", migrating(), spec(ovn(`mtu: 1400`)), ovnField+"mtu", "back to 8000"),
	Entry("a migration from elsewhere", spec(), spec(toJumbo, migrate(`network: {from: 1450}`)), migrationField+"network.from", "set it to 1400"),
	Entry("a new start midway", migrating(), spec(toJumbo, migrate(`network: {from: 1450}`)), migrationField+"network.from", "set it to 1400"),
	Entry("a migration with no machine MTU", spec(), spec(migrate(`network: {from: 1400, to: 1300}`)), migrationField+"machine.to", "required"),
	Entry("a migration with no room", spec(), spec(toJumbo, migrate(`machine: {to: 8099}`)), migrationField+"machine.to", "at least 8100"),
	Entry("a migration with no room for IPsec", spec(), spec(toJumbo, ovn(`ipsecConfig: {}`)), migrationField+"machine.to", "at least 8146"),
	Entry("a migration below IPv6's least", spec(dual), spec(dual, toJumbo, migrate(`network: {to: 1279}`)), migrationField+"network.to", "1280"),
	Entry("a migration past the greatest", spec(), spec(toJumbo, migrate(`machine: {to: 65537}`)), migrationField+"machine.to", "65536"),
	Entry("a bad migration that is applied already", spec(migrate(`network: {from: 1400, to: 1300}`)), spec(migrate(`network: {from: 1400, to: 1300}`)),
		migrationField+"machine.to", "required"),
)

var _ = Describe("A change", func() {
	It("to dual stack needs a platform that can convert, whatever its gates; the way back is open anywhere", func() {
		for _, platform := range []configv1.PlatformType{"AWS", "OpenStack", "KubeVirt"} {
			env := config.Environment{Platform: platform, HostMTU: 1500, FeatureGates: []configv1.FeatureGateName{"AWSDualStackInstall"}}
			Expect(refused(config.Input{Cluster: clusterSpec(dual), Previous: spec(), Environment: env}, config.Unsafe)).
				To(ConsistOf(problem("spec.serviceNetwork", string(platform))))
			accepted(config.Input{Cluster: clusterSpec(), Previous: spec(dual), Environment: env})
		}
	})

	It("to dual stack is invalid while the applied MTU is too small for IPv6", func() {
		Expect(refused(change(spec(ovn(`mtu: 1200`)), spec(dual)), config.Invalid)).To(ConsistOf(problem(ovnField+"mtu", "migrate the MTU first")))
	})

	It("that is both invalid and unsafe is invalid", func() {
		Expect(refused(change(spec(calico), spec(ovn(`mtu: 1`))), config.Invalid)).To(HaveLen(1))
	})

	It("reports all that is unsafe at once", func() {
		to := spec(services(`10.97.0.0/16`), pods(`{cidr: 10.8.0.0/17, hostPrefix: 25}`), ovn(`mtu: 1300, genevePort: 1`))
		Expect(refused(change(spec(), to), config.Unsafe)).To(HaveLen(5))
	})

	It("that turns IPsec on warns unless the host is known to have room", func() {
		in := change(spec(ovn(`mtu: 1400`)), spec(ovn(`ipsecConfig: {mode: Full}`)))
		Expect(accepted(in).Warnings).To(ConsistOf(problem(ovnField+"mtu", "use 1354 at most")))
		in.Environment.HostMTU = 0
		Expect(accepted(in).Warnings).To(ConsistOf(problem(ovnField+"mtu", "at least 1546")))
		in.Environment.HostMTU = 1546
		Expect(accepted(in).Warnings).To(BeEmpty())
	})

	It("of MTU with nothing applied needs only the pods' two values", func() {
		Expect(refused(install(spec(migrate(``))), config.Invalid)).To(ConsistOf(
			problem(migrationField+"network.from", "required"), problem(migrationField+"network.to", "required")))
		Expect(accepted(install(spec(migrate(`network: {from: 1400, to: 1300}`)))).Warnings).To(ConsistOf(problem(migrationField+"machine.to", "required")))
	})
})
