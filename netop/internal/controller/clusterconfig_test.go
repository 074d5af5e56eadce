package controller_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop"
)

var _ = Describe("Cluster config", func() {
	var op *operator
	haveRange := func(cidr string) OmegaMatcher {
		return HaveField("Spec.ClusterNetwork", ConsistOf(operv1.ClusterNetworkEntry{CIDR: cidr, HostPrefix: 23}))
	}
	BeforeEach(func() { op = newOperator(netop.ControllerClusterConfig) })

	It("creates Network.operator, and copies the ranges without touching the administrator's settings", func(ctx SpecContext) {
		remove(ctx, operatorConfig())
		op.start()
		Eventually(ctx, latest(operatorConfig())).Should(And(haveRange("10.128.0.0/14"), HaveField("Spec", And(
			HaveField("ServiceNetwork", ConsistOf("172.30.0.0/16")), HaveField("DefaultNetwork.Type", operv1.NetworkTypeOVNKubernetes),
			HaveField("ManagementState", operv1.Managed)))))

		edit(ctx, operatorConfig(), `{spec: {managementState: Unmanaged, disableNetworkDiagnostics: true}}`)
		edit(ctx, networkConfig(), `{spec: {clusterNetwork: [{cidr: 10.128.0.0/13, hostPrefix: 23}]}}`)
		Eventually(ctx, latest(operatorConfig())).Should(And(haveRange("10.128.0.0/13"),
			HaveField("Spec.ManagementState", operv1.Unmanaged), HaveField("Spec.DisableNetworkDiagnostics", true)))
		op.expectIdle(ctx)
	})

	It("copies nothing from an invalid Network.config, and clears the failure when that is deleted", func(ctx SpecContext) {
		op.succeed(ctx)
		edit(ctx, networkConfig(), `{spec: {clusterNetwork: [{cidr: 172.30.0.0/15, hostPrefix: 23}]}}`)
		Expect(op.fail(ctx)).To(beFault("InvalidClusterConfig", "172.30.0.0/15"))
		remove(ctx, networkConfig())
		Expect(op.succeed(ctx).failures()).To(BeEmpty())
		Expect(get(ctx, operatorConfig())).To(haveRange("10.128.0.0/14"))
	})
})
