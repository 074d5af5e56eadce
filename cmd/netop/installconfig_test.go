package main_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const installConfigYAML = `apiVersion: v1
baseDomain: example.test
metadata:
  name: lab
controlPlane: {name: master, replicas: 3, hyperthreading: Enabled}
compute:
- {name: worker, replicas: 2}
platform:
  none: {}
pullSecret: '{"auths": {"registry.example.test": {"auth": "hunter2"}}}'
networking:
  machineNetwork:
  - cidr: 192.168.1.0/24
`

var _ = Describe("An install-config.yaml", func() {
	It("stands for the Network objects, with the installer's defaults", func() {
		Expect(validated(installConfigYAML)).To(Equal(validated(clusterYAML)))
	})

	It("gives its ranges, MTU and join subnet", func() {
		v := validated(edited(installConfigYAML, "none: {}", "aws: {}") + `  clusterNetwork: [{cidr: 100.64.0.0/16, hostPrefix: 24}]
  serviceNetwork: [10.96.0.0/16]
  clusterNetworkMTU: 1300
  ovnKubernetesConfig: {ipv4: {internalJoinSubnet: 100.70.0.0/16}}
`)
		Expect(v.ovn().MTU).To(HaveValue(BeEquivalentTo(1300)))
		Expect(v.ovn().IPv4.InternalJoinSubnet).To(Equal("100.70.0.0/16"))
		Expect(v.Defaulted.ServiceNetwork).To(Equal([]string{"10.96.0.0/16"}))
		Expect(v.Capacity.Nodes.Int64()).To(BeEquivalentTo(256))
	})

	It("gives its platform and feature gates, which flags outrank", func() {
		dual := edited(installConfigYAML, "none: {}", "aws: {region: eu-west-1}") + `  - cidr: fd00::/64
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}]
  serviceNetwork: [172.30.0.0/16, "fd02::/112"]
`
		gated := dual + "featureGates: [AWSDualStackInstall=true]\n"
		Expect(validated(dual)).To(And(HaveField("Verdict", "invalid"), HaveField("Platform", "AWS")))
		Expect(validated(gated).Verdict).To(Equal("ok"))
		Expect(validated(gated, "--feature-gates", "AWSDualStackInstall=false").Verdict).To(Equal("invalid"))
		Expect(validated(dual, "--platform", "None")).To(And(HaveField("Verdict", "ok"), HaveField("Notes", ContainElement(ContainSubstring("replaces")))))
	})

	It("gets what the installer sets for AWS edge zones and for Power VS", func() {
		edge := edited(installConfigYAML, "none: {}", "aws: {}", "compute:", "compute:\n- {name: edge}")
		Expect(validated(edge).ovn().MTU).To(HaveValue(BeEquivalentTo(1200)))
		Expect(validated(edited(installConfigYAML, "none: {}", "powervs: {}")).ovn().GatewayConfig.RoutingViaHost).To(BeTrue())
	})

	It("combines with the manifests written for it", func() {
		Expect(validated(installConfigYAML + "---\n" + bothYAML)).To(Equal(validated(bothYAML)))
	})

	It("may come from a newer installer, whose fields are named", func() {
		Expect(validated(installConfigYAML + "brandNew: true\n").Notes).To(ContainElement(ContainSubstring(`"brandNew"`)))
	})

	DescribeTable("is refused, without showing its pull secret",
		func(text string, mentions ...string) {
			out := run("validate", "-f", fileWith("install-config.yaml", text))
			expectFailure(out, append(mentions, "install-config.yaml: ")...)
			Expect(out.Stderr).NotTo(ContainSubstring("hunter2"))
		},
		Entry("for a misspelt field", installConfigYAML+"  serviceNetworks: []\n", `"networking.serviceNetworks"`),
		Entry("for a misspelt section", edited(installConfigYAML, "networking", "netwrking"), `"netwrking"`),
		Entry("for a wrong type", installConfigYAML+"  clusterNetworkMTU: big\n", `"networking.clusterNetworkMTU"`),
		Entry("for an unknown platform", edited(installConfigYAML, "none", "metal"), `"platform": "metal"`),
		Entry("for two platforms", edited(installConfigYAML, "none: {}", "none: {}\n  aws: {}"), `"aws" and "none"`),
		Entry("for other ranges than its manifests", installConfigYAML+"  serviceNetwork: [10.96.0.0/16]\n---\n"+clusterYAML, `"networking.serviceNetwork": conflicts`),
		Entry("for another MTU than its manifests", installConfigYAML+"  clusterNetworkMTU: 1300\n---\n"+operatorYAML+"      mtu: 1200\n", `"networking.clusterNetworkMTU": conflicts`),
	)
})
