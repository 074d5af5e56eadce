package config_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"example.com/netop/config"
)

var _ = Describe("The release", func() {
	DescribeTable("decides which fields there are", func(fields, field, lacking, first string) {
		in := install(spec(fields))
		in.Environment.Release = lacking + ".9"
		Expect(refused(in, config.Invalid)).To(ContainElement(problem(field, "needs OpenShift "+first+" or later, and this is "+lacking)))
		in.Environment.Release = first + ".0"
		accepted(in)
	},
		Entry(nil, "additionalRoutingCapabilities: {providers: [FRR]}", "spec.additionalRoutingCapabilities", "4.16", "4.17"),
		Entry(nil, ovn("transport: NoOverlay"), "spec.defaultNetwork.ovnKubernetesConfig.transport", "4.20", "4.22"),
		Entry(nil, ovn("noOverlayConfig: {routing: Managed}"), "spec.defaultNetwork.ovnKubernetesConfig.noOverlayConfig", "4.21", "4.22"),
		Entry(nil, ovn("bgpManagedConfig: {bgpTopology: FullMesh}"), "spec.defaultNetwork.ovnKubernetesConfig.bgpManagedConfig", "4.21", "4.22"),
	)

	It("decides that for Network.config too", func() {
		cluster := clusterSpec()
		cluster.NetworkObservability.InstallationPolicy = configv1.NetworkObservabilityInstallAndEnable
		Expect(config.ValidateCluster(cluster, config.Environment{Release: "4.22.0"})).To(MatchError(ContainSubstring("spec.networkObservability: needs OpenShift 5.0 or later")))
		Expect(config.ValidateCluster(cluster, config.Environment{Release: "4.23.0"})).To(Succeed())
	})

	DescribeTable("decides which gates allow dual stack", func(platform, lacking, first string) {
		cluster := clusterSpec(pods("{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: 'fd01::/48', hostPrefix: 64}"), services("172.30.0.0/16, 'fd02::/112'"))
		env := config.Environment{
			Release: lacking, Platform: configv1.PlatformType(platform), FeatureGates: []configv1.FeatureGateName{configv1.FeatureGateName(platform + "DualStackInstall")},
		}
		Expect(config.ValidateCluster(cluster, env)).To(MatchError(ContainSubstring("does not support dual stack")))
		env.Release = first
		Expect(config.ValidateCluster(cluster, env)).To(Succeed())
	}, Entry(nil, "AWS", "4.21.0", "4.22.0"), Entry(nil, "GCP", "4.22.0", "5.0.0"))
})
