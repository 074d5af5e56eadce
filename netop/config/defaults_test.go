package config_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/config"
)

const common = `{logLevel: Normal, disableMultiNetwork: false, useMultiNetworkPolicy: false}`

func hostedOn(platform configv1.PlatformType) config.Environment {
	return config.Environment{Platform: platform, Hosted: true}
}

func noOverlayGate(hostMTU int) config.Environment {
	return config.Environment{FeatureGates: []configv1.FeatureGateName{"NoOverlayMode"}, HostMTU: hostMTU}
}

var _ = Describe("Defaults", func() {
	It("complete an OVN-Kubernetes spec", func() {
		Expect(accepted(install(spec())).Spec).To(Equal(spec(common, `{deployKubeProxy: false}`, ovn(`mtu: 1400, genevePort: 6081,
			policyAuditConfig: {rateLimit: 20, maxFileSize: 50, destination: "null", syslogFacility: local0}`))))
	})

	It("give another plugin a kube-proxy of the first pod range's family, and nothing of OVN's", func() {
		deployed := `{deployKubeProxy: true}`
		Expect(accepted(install(spec(calico, dual))).Spec).To(Equal(spec(calico, dual, common, deployed, proxy(`bindAddress: 0.0.0.0`))))
		Expect(accepted(install(spec(calico, only6))).Spec).To(Equal(spec(calico, only6, common, deployed, proxy(`bindAddress: "::"`))))
	})

	It("leave what is written alone", func() {
		s := spec(dual, services(`"FD20:0::/112", 10.96.0.1/16`), proxy(`bindAddress: "::"`),
			`{logLevel: Debug, disableMultiNetwork: false, useMultiNetworkPolicy: true, deployKubeProxy: true}`,
			ovn(`mtu: 1300, genevePort: 7000, policyAuditConfig: {rateLimit: 0, maxFileSize: 1, destination: libc, syslogFacility: kern}`))
		Expect(accepted(install(s)).Spec).To(Equal(s))
	})

	It("correct the letter case of known names only", func() {
		s := accepted(install(spec(`{defaultNetwork: {type: ovnKUBERNETES}}`,
			networks(`{name: san, type: simplemacvlan, simpleMacvlanConfig: {mode: vepa, ipamConfig: {type: dhcp}}}`)))).Spec
		Expect(s.DefaultNetwork.Type).To(Equal(operv1.NetworkTypeOVNKubernetes))
		Expect(s.AdditionalNetworks).To(Equal(spec(macvlan(`mode: VEPA, ipamConfig: {type: DHCP}`)).AdditionalNetworks))
		Expect(accepted(install(spec(`{defaultNetwork: {type: calico}}`))).Spec.DefaultNetwork.Type).To(BeEquivalentTo("calico"))
	})

	It("put no null where the API wants a list", func() {
		Expect(json.Marshal(accepted(install(spec(ovn(`hybridOverlayConfig: {}`)))).Spec)).To(ContainSubstring(`"hybridClusterNetwork":[]`))
		Expect(json.Marshal(config.Merge(nil, &configv1.NetworkSpec{}))).To(ContainSubstring(`"clusterNetwork":[],"serviceNetwork":[]`))
	})

	It("inherit the MTU and nothing else", func() {
		in := install(spec())
		in.Previous = spec(ovn(`mtu: 1234, policyAuditConfig: {rateLimit: 99}, ipsecConfig: {mode: Full}`))
		Expect(accepted(in).Spec).To(Equal(accepted(install(spec(ovn(`mtu: 1234`)))).Spec))
	})

	DescribeTable("derive the MTU",
		func(fields string, env config.Environment, want int) {
			Expect(mtuOf(accepted(config.Input{Spec: spec(ovn(fields)), Environment: env}))).To(Equal(want))
		},
		Entry("with IPsec", `ipsecConfig: {mode: Full}`, ethernet(), 1354),
		Entry("with IPsec from before it had modes", `ipsecConfig: {}`, ethernet(), 1354),
		Entry("with IPsec for external traffic only", `ipsecConfig: {mode: External}`, ethernet(), 1400),
		Entry("on hosted AWS", ``, hostedOn(configv1.AWSPlatformType), 8901),
		Entry("on hosted Azure, whatever was measured", ``, config.Environment{Platform: "Azure", Hosted: true, HostMTU: 4000}, 1400),
		Entry("on standalone AWS", ``, config.Environment{Platform: "AWS", HostMTU: 1500}, 1400),
		Entry("with no overlay", `transport: NoOverlay`, noOverlayGate(1500), 1500),
		Entry("with no overlay, but not its gate", `transport: NoOverlay`, ethernet(), 1400),
	)

	DescribeTable("refuse an MTU that cannot be had",
		func(hostMTU int, says string) {
			in := config.Input{Spec: spec(), Environment: config.Environment{HostMTU: hostMTU}}
			Expect(refused(in, config.Invalid)).To(ConsistOf(problem(ovnField+"mtu", says)))
			Expect(config.Validate(in.Spec, in.Environment)).To(Succeed())
		},
		EntryDescription("from a host MTU of %d: %s"),
		Entry(nil, 0, "unknown"), Entry(nil, 68, "is -32"), Entry(nil, 675, "is 575"), Entry(nil, 65637, "is 65537"),
	)

	It("hold a network with no overlay to the host MTU, until its own has been applied", func() {
		in := config.Input{Spec: spec(ovn(`transport: NoOverlay, mtu: 1501`)), Environment: noOverlayGate(1500)}
		Expect(refused(in, config.Invalid)).To(ConsistOf(problem(ovnField+"mtu", "use 1500 at most")))
		in.Previous = in.Spec
		Expect(accepted(in).Warnings).To(ConsistOf(problem(ovnField+"mtu", "above the host MTU")))
	})
})

var _ = DescribeTable("NeedsHostMTU",
	func(s, previous *operv1.NetworkSpec, env config.Environment, want bool) {
		Expect(config.NeedsHostMTU(s, previous, env)).To(Equal(want))
		if !want {
			accepted(config.Input{Spec: s, Previous: previous, Environment: env})
		}
	},
	Entry("at installation", spec(`{defaultNetwork: {type: ovnkubernetes}}`), nil, config.Environment{}, true),
	Entry("with an MTU in the spec", spec(ovn(`mtu: 1400`)), nil, config.Environment{}, false),
	Entry("with one applied", spec(), spec(ovn(`mtu: 1400`)), config.Environment{}, false),
	Entry("with zero applied", spec(), spec(ovn(`mtu: 0`)), config.Environment{}, true),
	Entry("with one in the spec but none applied", spec(ovn(`mtu: 1400`)), spec(), config.Environment{}, false),
	Entry("under another plugin", spec(calico), nil, config.Environment{}, false),
	Entry("on hosted AWS", spec(), nil, hostedOn(configv1.AWSPlatformType), false),
	Entry("on hosted Azure", spec(), nil, hostedOn(configv1.AzurePlatformType), false),
	Entry("on hosted KubeVirt", spec(), nil, hostedOn(configv1.KubevirtPlatformType), true),
	Entry("to check a first MTU with no overlay", spec(ovn(`transport: NoOverlay, mtu: 1500`)), nil, noOverlayGate(0), true),
	Entry("but not an applied one", spec(ovn(`transport: NoOverlay`)), spec(ovn(`transport: NoOverlay, mtu: 1500`)), noOverlayGate(0), false),
)

var _ = Describe("Merge", func() {
	It("takes the ranges and the plugin from the cluster, and keeps the rest", func() {
		Expect(config.Merge(spec(services(`junk`), ovn(`mtu: 1300`)), clusterSpec(dual, calico))).
			To(Equal(spec(dual, calico, ovn(`mtu: 1300`), `{managementState: Managed}`)))
	})

	It("keeps a management state that is set", func() {
		Expect(config.Merge(spec(`{managementState: Unmanaged}`), clusterSpec()).ManagementState).To(Equal(operv1.Unmanaged))
	})

	It("only copies when there is no cluster spec", func() {
		s := spec()
		Expect(config.Merge(s, nil)).To(And(Equal(s), Not(BeIdenticalTo(s))))
	})
})
