package sdn_test

import (
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/config"
	"example.com/netop/sdn"
)

func resolve(spec, previous *operv1.NetworkSpec) (config.Result, error) {
	return config.Resolve(config.Input{Spec: spec, Previous: previous, Environment: config.Environment{Release: "4.16.0", HostMTU: 9000, Plugin: &sdn.Plugin().Rules}})
}

func applied(edits ...string) *operv1.NetworkSpec {
	GinkgoHelper()
	result, err := resolve(spec(edits...), nil)
	Expect(err).NotTo(HaveOccurred())
	return result.Spec
}

func expectVerdict(err error, verdict config.Verdict, field, says string) {
	GinkgoHelper()
	if field == "" {
		Expect(err).NotTo(HaveOccurred())
		return
	}
	refusal, _ := errors.AsType[*config.Error](err)
	Expect(refusal).To(And(Not(BeNil()), HaveField("Verdict", verdict),
		HaveField("Problems", ContainElement(And(HaveField("Field", HaveSuffix(field)), HaveField("Message", ContainSubstring(says)))))))
}

var _ = Describe("The rules", func() {
	const (
		ipvs        = `{kubeProxyConfig: {proxyArguments: {proxy-mode: [ipvs]}}}`
		otherPods   = `{clusterNetwork: [{cidr: 10.132.0.0/14, hostPrefix: 23}]}`
		separate    = `{deployKubeProxy: true}`
		mtuMigrates = `{migration: {mtu: {network: {from: 8950, to: 1450}, machine: {to: 1500}}}}`
	)
	type edits = []string
	noUnidling := settings("enableUnidling: false")

	It("fill in defaults, correct letter case and drop the other plugin's settings", func() {
		Expect(applied(`{defaultNetwork: {type: openshiftsdn, ovnKubernetesConfig: {mtu: 1300}}}`, settings("mode: multitenant"))).To(Equal(spec(
			settings("mode: Multitenant, mtu: 8950, vxlanPort: 4789, enableUnidling: true"),
			`{deployKubeProxy: false, kubeProxyConfig: {bindAddress: 0.0.0.0}, disableMultiNetwork: false, useMultiNetworkPolicy: false, logLevel: Normal}`)))
		Expect(applied(runsOVN, settings("mtu: 1450")).DefaultNetwork.OpenShiftSDNConfig).To(BeNil())
	})

	It("inherit the MTU from the same plugin only", func() {
		env := config.Environment{Plugin: &sdn.Plugin().Rules}
		before := applied(settings("mtu: 1300"), toOVN)
		Expect(config.NeedsHostMTU(spec(), nil, env)).To(BeTrue())
		Expect(config.NeedsHostMTU(spec(toOVN), before, env)).To(BeFalse())
		Expect(config.NeedsHostMTU(spec(toOVN, runsOVN), before, env)).To(BeTrue())
		Expect(resolve(spec(toOVN), before)).To(HaveField("Spec.DefaultNetwork.OpenShiftSDNConfig.MTU", HaveValue(BeEquivalentTo(1300))))
		Expect(resolve(spec(toOVN, runsOVN), before)).To(HaveField("Spec.DefaultNetwork.OVNKubernetesConfig.MTU", HaveValue(BeEquivalentTo(8900))))
	})

	It("warn at the first step of what the second will refuse", func() {
		Expect(resolve(spec(toOVN, `{clusterNetwork: [{cidr: 100.64.0.0/14, hostPrefix: 23}]}`), nil)).To(HaveField("Warnings",
			ContainElement(HaveField("Message", And(HavePrefix("before the plugin can be changed"), ContainSubstring("join subnet"))))))
	})

	It("give the target of a live migration packets of the same size, whatever the probe found", func() {
		Expect(applied(settings("mtu: 1300"), toOVN, live).DefaultNetwork.OVNKubernetesConfig.MTU).To(HaveValue(BeEquivalentTo(1250)))
		Expect(applied(runsOVN, `{defaultNetwork: {ovnKubernetesConfig: {mtu: 1300}}}`, toSDN, live).DefaultNetwork.OpenShiftSDNConfig.MTU).To(HaveValue(BeEquivalentTo(1350)))
	})

	DescribeTable("judge a change after 4.16", func(from, to edits, says string) {
		for _, release := range []string{"4.17.0", "4.22.0", "5.0.0"} {
			_, err := config.Resolve(config.Input{
				Spec: spec(to...), Previous: applied(from...), Environment: config.Environment{Release: release, HostMTU: 9000, Plugin: &sdn.Plugin().Rules},
			})
			if says == "" {
				Expect(err).NotTo(HaveOccurred())
			} else {
				Expect(err).To(MatchError(ContainSubstring(says)))
			}
		}
	},
		Entry("that announces a rollback", edits{runsOVN}, edits{runsOVN, toSDN}, "stay with OVNKubernetes"),
		Entry("that switches back, as announced before", edits{runsOVN, toSDN}, edits{toSDN}, "stay with OVNKubernetes"),
		Entry("that ends a rollback which has switched", edits{toSDN}, nil, ""),
		Entry("that migrates live", nil, edits{toOVN, live}, "migrate offline"),
		Entry("that announces the way forward", nil, edits{toOVN}, ""),
		Entry("that switches forward", edits{toOVN}, edits{runsOVN, toOVN}, ""),
	)

	DescribeTable("judge a spec", func(field, says string, edits ...string) {
		_, err := resolve(spec(edits...), nil)
		expectVerdict(err, config.Invalid, field, says)
	},
		Entry("with an unknown mode", ".mode", "not a mode", settings("mode: Flat")),
		Entry("with port 0", ".vxlanPort", "not a port", settings("vxlanPort: 0")),
		Entry("with port 65536", ".vxlanPort", "not a port", settings("vxlanPort: 65536")),
		Entry("with MTU 575", "openshiftSDNConfig.mtu", "576 to 65536", settings("mtu: 575")),
		Entry("with MTU 576", "", "", settings("mtu: 576")),
		Entry("with IPv6", "serviceNetwork", "no IPv6", `{clusterNetwork: [{cidr: "fd01::/48", hostPrefix: 64}], serviceNetwork: ["fd02::/112"]}`),
		Entry("without a host prefix", "hostPrefix", "required", `{clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 0}]}`),
		Entry("with unidling and IPVS", `["proxy-mode"]`, "unidling", ipvs),
		Entry("with IPVS alone", "", "", ipvs, noUnidling),
		Entry("with an unknown proxy argument", `["colour"]`, "not a supported", `{kubeProxyConfig: {proxyArguments: {colour: [red]}}}`),
		Entry("with a separate kube-proxy", "deployKubeProxy", "its own", separate),
		Entry("with that and proxy settings", "deployKubeProxy", "its own", separate, noUnidling, ipvs),
		Entry("with that and no unidling", "", "", separate, noUnidling),
		Entry("that migrates to a third party", "migration.networkType", "no plugin to migrate to", `{migration: {networkType: Calico}}`),
		Entry("that migrates from a third party", "migration.networkType", "not supported", toOVN, `{defaultNetwork: {type: Calico}}`),
		Entry("that migrates live", "", "", toOVN, live),
		Entry("that migrates Multitenant mode live", "openshiftSDNConfig.mode", "migrate offline", toOVN, live, settings("mode: Multitenant")),
		Entry("that migrates live onto its own range", "clusterNetwork[0].cidr", "transit subnet", toOVN, live, `{clusterNetwork: [{cidr: 100.88.0.0/14, hostPrefix: 23}]}`),
		Entry("that migrates live with proxy settings", "proxyArguments", "no kube-proxy settings", toOVN, live, ipvs, noUnidling),
		Entry("that migrates live to IPsec", "ipsecConfig.mode", "not be encrypted", toOVN, live, `{defaultNetwork: {ovnKubernetesConfig: {ipsecConfig: {mode: Full}}}}`),
		Entry("that migrates live with a hybrid overlay", "hybridOverlayConfig", "for itself", toOVN, live, `{defaultNetwork: {ovnKubernetesConfig: {hybridOverlayConfig: {}}}}`),
		Entry("that migrates dual stack back live", "serviceNetwork", "no IPv6", runsOVN, toSDN, live,
			`{clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}], serviceNetwork: [172.30.0.0/16, "fd02::/112"]}`),
		Entry("that migrates the plugin and the MTU", "migration.mtu", "together", toOVN, mtuMigrates),
		Entry("that chooses features", "", "", toOVN, `{migration: {mode: Offline, features: {multicast: true}}}`),
	)

	DescribeTable("judge a change", func(from, to edits, field, says string) {
		_, err := resolve(spec(to...), applied(from...))
		expectVerdict(err, config.Unsafe, field, says)
	},
		Entry("of mode", nil, edits{settings("mode: Subnet")}, ".mode", `back to "NetworkPolicy"`),
		Entry("of port", nil, edits{settings("vxlanPort: 9000")}, ".vxlanPort", "back to 4789"),
		Entry("of unidling", nil, edits{noUnidling}, "", ""),
		Entry("of MTU", nil, edits{settings("mtu: 1450")}, "openshiftSDNConfig.mtu", "back to 8950"),
		Entry("of MTU, by migration", nil, edits{mtuMigrates}, "", ""),
		Entry("of MTU, without room for VXLAN", nil, edits{mtuMigrates, `{migration: {mtu: {machine: {to: 1499}}}}`}, "machine.to", "at least 1500"),
		Entry("of MTU, from another", nil, edits{mtuMigrates, `{migration: {mtu: {network: {from: 1400}}}}`}, "network.from", "set it to 8950"),
		Entry("to a wider pod range", nil, edits{`{clusterNetwork: [{cidr: 10.128.0.0/13, hostPrefix: 23}]}`}, "clusterNetwork", "cannot change"),
		Entry("of plugin, unannounced", nil, edits{runsOVN}, "defaultNetwork.type", "migrate live"),
		Entry("of plugin, announced in the same edit", nil, edits{runsOVN, toOVN}, "defaultNetwork.type", "migrate offline"),
		Entry("of plugin, announced", edits{toOVN}, edits{runsOVN, toOVN}, "", ""),
		Entry("of plugin and pod range", edits{toOVN}, edits{runsOVN, toOVN, otherPods}, "", ""),
		Entry("of plugin that also ends the migration", edits{toOVN}, edits{runsOVN}, "migration.networkType", "must stay"),
		Entry("of plugin, to a third party", edits{toOVN}, edits{`{defaultNetwork: {type: Calico}}`}, "defaultNetwork.type", "cannot change"),
		Entry("of target", edits{toOVN}, edits{toSDN}, "migration.networkType", "cannot change during"),
		Entry("of plugin, back, in the same migration", edits{runsOVN, toOVN}, edits{toOVN}, "defaultNetwork.type", "migrate offline"),
		Entry("from an offline migration to a live one", edits{toOVN}, edits{toOVN, live}, "migration.mode", "another migration"),
		Entry("from an MTU migration to a live one", edits{mtuMigrates}, edits{toOVN, live}, "migration.mode", "another migration"),
		Entry("of pod range in a live migration", edits{toOVN, live}, edits{runsOVN, toOVN, live, otherPods}, "clusterNetwork", "cannot change"),
		Entry("of the target's port in a live migration", edits{toOVN, live}, edits{toOVN, live, `{defaultNetwork: {ovnKubernetesConfig: {genevePort: 7}}}`}, "genevePort", "cannot change"),
		Entry("of the target's MTU in a live migration", edits{toOVN, live}, edits{toOVN, live, `{defaultNetwork: {ovnKubernetesConfig: {mtu: 1400}}}`}, ".mtu", "back to 8900"),
		Entry("that calls a migration off", edits{toOVN}, nil, "", ""),
		Entry("of pod range under the old plugin", edits{toOVN}, edits{toOVN, otherPods}, "clusterNetwork", "cannot change"),
		Entry("of service range in a migration", edits{toOVN}, edits{runsOVN, toOVN, `{serviceNetwork: [172.31.0.0/16]}`}, "serviceNetwork", "cannot change"),
		Entry("of the new plugin's settings before the end", edits{toSDN}, edits{toSDN, settings("mtu: 1400, vxlanPort: 9000")}, "", ""),
	)
})
