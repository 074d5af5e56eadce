package main_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Rendering with a feature gate that is on by default", func() {
	const (
		api        = "CustomResourceDefinition adminnetworkpolicies.policy.networking.k8s.io"
		gated      = "--release-version 4.21.0 "
		gateObject = "apiVersion: config.openshift.io/v1\nkind: FeatureGate\nmetadata: {name: cluster}\n"
		listedOff  = gateObject + "status: {featureGates: [{version: 4.21.0, disabled: [{name: AdminNetworkPolicy}]}]}\n"
	)
	hasAPI := func(objects map[string]string) bool { return objects[api] != "" }

	DescribeTable("follows the last word on it", func(more, flags string, on bool) {
		Expect(hasAPI(byName(rendered(installConfigYAML+more, gated+flags)))).To(Equal(on))
	},
		Entry("none", "", "", true),
		Entry("the flag", "", "--feature-gates AdminNetworkPolicy=false", false),
		Entry("the flag, twice", "", "--feature-gates AdminNetworkPolicy=false,AdminNetworkPolicy", true),
		Entry("the install-config", "featureGates: [AdminNetworkPolicy=false]\n", "", false),
		Entry("a FeatureGate's status", "---\n"+listedOff, "", false),
		Entry("a FeatureGate's spec", "---\n"+gateObject+"spec: {featureSet: CustomNoUpgrade, customNoUpgrade: {disabled: [AdminNetworkPolicy]}}\n", "", false),
		Entry("the flag, after a FeatureGate", "---\n"+listedOff, "--feature-gates AdminNetworkPolicy", true),
	)

	It("follows a gathered cluster", func() {
		const spec = "clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}], serviceNetwork: [172.30.0.0/16], defaultNetwork: {type: OVNKubernetes}"
		folder := folderWith(gatheredCluster(spec, spec, map[string]string{inCluster + "config.openshift.io/featuregates.yaml": listedOff}))
		out := run("render", "--from", folder, "--release-version", "4.21.0", "--api-server", "api.example.test",
			"--image-references", fileWith("image-references", imageReferences()))
		Expect(out.Status).To(BeZero(), out.Stderr)
		objects := byName(objectsIn(out.Stdout))
		Expect(objects["DaemonSet ovnkube-node"]).NotTo(BeEmpty())
		Expect(hasAPI(objects)).To(BeFalse())
	})

	It("says so if the release no longer gates it", func() {
		out := rendering(installConfigYAML, "--feature-gates AdminNetworkPolicy=false")
		Expect(hasAPI(byName(objectsIn(out.Stdout)))).To(BeTrue())
		Expect(out.Stderr).To(ContainSubstring("AdminNetworkPolicy stays on: release 4.22.7 no longer gates it."))
	})
})
