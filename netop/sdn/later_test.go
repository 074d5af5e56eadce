package sdn_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/sdntest"
)

var _ = It("A cluster with OpenShiftSDN on 4.22 stays in that release, and migrates forward only", func(ctx SpecContext) {
	suite.SkipIfShort(GinkgoT())
	cluster := envtest.StartForTest(GinkgoTB(), envtest.Options{
		Versions: []string{"4.22.0", "4.22.1", "5.0.0"}, Network: sdntest.Network(), Nodes: &envtest.Nodes{ControlPlane: 1, Workers: 1},
	})
	status := func() AsyncAssertion { return Eventually(ctx, Status).WithArguments(cluster) }
	New(cluster, withSDN).Run().Settle(ctx).Stop()
	playController(ctx, cluster)
	create(ctx, cluster, sdntest.UsersObjects()...)

	operator := New(cluster, withSDN, Release("5.0.0")).Run()
	status().Should(Show("Degraded=True UnsupportedUpgrade", "Go back to 4.22.0"))
	operator.Stop()
	operator = New(cluster, withSDN, Release("4.22.1")).Run().Settle(ctx)

	EditOperator(ctx, cluster, `{"migration":{"networkType":"OVNKubernetes"}}`)
	Eventually(ctx, Exists).WithArguments(cluster, Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "egressips.k8s.ovn.org")).Should(BeTrue())
	EditCluster(ctx, cluster, `{"networkType":"OVNKubernetes"}`)
	Eventually(ctx, sdntest.Settings).WithArguments(cluster.Client, ovnType).Should(Equal(sdntest.UsersSettings()))
	operator.Settle(ctx)
	EditOperator(ctx, cluster, `{"migration":null}`)
	Eventually(ctx, Exists).WithArguments(cluster, Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "netnamespaces.network.openshift.io")).Should(BeFalse())

	EditOperator(ctx, cluster, `{"migration":{"networkType":"OpenShiftSDN"}}`)
	status().Should(Show("Degraded=True InvalidOperatorConfig", "stay with OVNKubernetes"))
})
