package sdn_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop"
	"example.com/netop/apply"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/sdntest"
	"example.com/netop/plugin"
)

var _ = Describe("A cluster with OpenShiftSDN", Ordered, func() {
	var (
		cluster  *envtest.Cluster
		operator *Operator

		sdnDaemons, ovnDaemons = DaemonSet("openshift-sdn", "sdn"), DaemonSet("openshift-ovn-kubernetes", "ovnkube-node")
		cloudAddress           = Object("cloud.network.openshift.io/v1", "CloudPrivateIPConfig", "", "192.0.2.101")
	)
	const assignInCloud = `{apiVersion: cloud.network.openshift.io/v1, kind: CloudPrivateIPConfig, metadata: {name: 192.0.2.101}, spec: {node: node-1}}`
	crd := func(name string) client.Object {
		return Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name)
	}
	enforced := func(ctx context.Context, by string) AsyncAssertion {
		return Eventually(ctx, sdntest.Settings).WithArguments(cluster.Client, by)
	}
	status := func(ctx context.Context) AsyncAssertion { return Eventually(ctx, Status).WithArguments(cluster) }
	// published is what the machine config operator goes by.
	published := func(ctx context.Context) AsyncAssertion {
		return Eventually(ctx, func() (string, error) {
			network, err := Get(ctx, cluster, &configv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}})
			text := fmt.Sprint(network.Status.NetworkType, " ", network.Status.ClusterNetworkMTU)
			if migration := network.Status.Migration; migration != nil {
				text += " to " + migration.NetworkType
			}
			return text, err
		})
	}
	operatorSpec := func(ctx context.Context) *operv1.NetworkSpec {
		return &Live(ctx, cluster, &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}).Spec
	}

	BeforeAll(func() {
		suite.SkipIfShort(GinkgoT())
		cluster = envtest.StartForTest(GinkgoTB(), envtest.Options{Platform: "AWS", Versions: []string{"4.16.0"}, Network: sdntest.Network(), Nodes: &envtest.Nodes{ControlPlane: 1, Workers: 1}})
		operator = New(cluster, withSDN, Release("4.16.0")).Run()
	})

	It("is installed", func(ctx SpecContext) {
		operator.Settle(ctx)
		published(ctx).Should(Equal("OpenShiftSDN 1450"))
		status(ctx).Should(Show("Upgradeable=False OpenShiftSDNConfigured"))
		playController(ctx, cluster)
		create(ctx, cluster, append(sdntest.UsersObjects(), assignInCloud)...)
		EditOperator(ctx, cluster, `{"defaultNetwork":{"openshiftSDNConfig":{"enableUnidling":false}}}`)
	})

	It("refuses a change of plugin without a migration", func(ctx SpecContext) {
		EditCluster(ctx, cluster, `{"networkType":"OVNKubernetes"}`)
		status(ctx).Should(Show("Degraded=True InvalidOperatorConfig", "migrate live", "migrate offline"))
		EditCluster(ctx, cluster, `{"networkType":"OpenShiftSDN"}`)
		operator.Settle(ctx)
		Expect(Exists(ctx, cluster, ovnDaemons)).To(BeFalse())
	})

	It("names the plugin to the machine config operator in an MTU migration too", func(ctx SpecContext) {
		EditOperator(ctx, cluster, `{"migration":{"mtu":{"network":{"from":1450,"to":1450},"machine":{"to":1500}}}}`)
		published(ctx).Should(Equal("OpenShiftSDN 1450 to OpenShiftSDN"))
		EditOperator(ctx, cluster, `{"migration":null}`)
		published(ctx).Should(Equal("OpenShiftSDN 1450"))
	})

	It("plans the conversions of the features that are on", func(ctx SpecContext) {
		proposed := operatorSpec(ctx)
		proposed.Migration = spec(toOVN, `{migration: {features: {egressFirewall: true, multicast: true}}}`).Migration
		Expect(operator.Plan(ctx, netop.Proposal{Operator: proposed})).To(HaveField("Conversions", ConsistOf(
			conversion(plugin.Convertible, "EgressNetworkPolicy lab/default", "EgressFirewall lab/default"),
			conversion(plugin.Convertible, "EgressNetworkPolicy shop/partners", "EgressFirewall shop/default"),
			conversion(plugin.Convertible, "NetNamespace lab", "multicast"))))
	})

	It("names at the first step what it cannot convert, and converts nothing yet", func(ctx SpecContext) {
		create(ctx, cluster, `{kind: EgressNetworkPolicy, metadata: {namespace: lab, name: second}, spec: {egress: []}}`)
		EditOperator(ctx, cluster, `{"migration":{"networkType":"OVNKubernetes"},"defaultNetwork":{"ovnKubernetesConfig":{"genevePort":6091}}}`)
		status(ctx).Should(Show("Degraded=True NetworkTypeMigrationFailed", "EgressNetworkPolicy lab/second"))
		published(ctx).Should(Equal("OpenShiftSDN 1450 to OVNKubernetes"))

		By("not changing the plugin while that is so")
		EditCluster(ctx, cluster, `{"networkType":"OVNKubernetes"}`)
		status(ctx).Should(Show("Degraded=True NetworkTypeMigrationFailed", "cannot change", "EgressNetworkPolicy lab/second"))
		Expect(operator.Plan(ctx, netop.Proposal{})).Error().To(MatchError(ContainSubstring("EgressNetworkPolicy lab/second")))
		Expect(Exists(ctx, cluster, ovnDaemons)).To(BeFalse())
		EditCluster(ctx, cluster, `{"networkType":"OpenShiftSDN"}`)
		status(ctx).ShouldNot(Show("Degraded=True", "cannot change"))

		Expect(cluster.Client.Delete(ctx, Object("network.openshift.io/v1", "EgressNetworkPolicy", "lab", "second"))).To(Succeed())
		operator.Settle(ctx)
		Expect(Exists(ctx, cluster, crd("egressfirewalls.k8s.ovn.org"))).To(BeTrue())
		enforced(ctx, sdnType).Should(Equal(sdntest.UsersSettings()))
		enforced(ctx, ovnType).Should(BeEmpty())
	})

	It("converts at the second, even while another object cannot be applied", func(ctx SpecContext) {
		EditOperator(ctx, cluster, `{"additionalNetworks":[{"name":"extra","namespace":"missing","type":"SimpleMacvlan"}]}`)
		EditCluster(ctx, cluster, `{"networkType":"OVNKubernetes"}`)
		enforced(ctx, ovnType).Should(Equal(sdntest.UsersSettings()))
		EditOperator(ctx, cluster, `{"additionalNetworks":null}`)
		published(ctx).Should(Equal("OVNKubernetes 1400 to OVNKubernetes"))
		operator.Settle(ctx)
		enforced(ctx, sdnType).Should(Equal(sdntest.UsersSettings()[:3]), "addresses are moved, and the rest is copied")
		Expect(Exists(ctx, cluster, cloudAddress)).To(BeFalse())
		Expect(Exists(ctx, cluster, sdnDaemons)).To(BeFalse())
		Expect(operatorSpec(ctx).DefaultNetwork).To(And(
			HaveField("OVNKubernetesConfig.GenevePort", HaveValue(BeEquivalentTo(6091))),
			HaveField("OpenShiftSDNConfig", &operv1.OpenShiftSDNConfig{EnableUnidling: new(false)})), "only the administrator's settings stay")
	})

	It("keeps at the third a CRD that holds an unconverted object, and only that", func(ctx SpecContext) {
		EditOperator(ctx, cluster, `{"migration":{"features":{"egressFirewall":false}}}`)
		operator.Settle(ctx)
		create(ctx, cluster, `{kind: EgressNetworkPolicy, metadata: {namespace: default, name: late}, spec: {egress: []}}`)
		proposed := operatorSpec(ctx)
		proposed.Migration = nil
		change := func(name string, action apply.Action) OmegaMatcher {
			return And(HaveField("Name", name+".network.openshift.io"), HaveField("Action", action))
		}
		Expect(operator.Plan(ctx, netop.Proposal{Operator: proposed})).To(HaveField("Changes",
			ContainElements(change("netnamespaces", apply.Deleted), change("egressnetworkpolicies", apply.Kept))))

		EditOperator(ctx, cluster, `{"migration":null}`)
		status(ctx).Should(Show("Degraded=True NetworkTypeMigrationFailed", "EgressNetworkPolicy default/late", "its CRD is kept"))
		Eventually(ctx, Exists).WithArguments(cluster, crd("netnamespaces.network.openshift.io")).Should(BeFalse())
		enforced(ctx, sdnType).Should(ConsistOf("firewall default: "))
		Expect(cluster.Client.Delete(ctx, Object("network.openshift.io/v1", "EgressNetworkPolicy", "default", "late"))).To(Succeed())
		Eventually(ctx, Exists).WithArguments(cluster, crd("egressnetworkpolicies.network.openshift.io")).Should(BeFalse())
		operator.Settle(ctx)
		published(ctx).Should(Equal("OVNKubernetes 1400"))
		enforced(ctx, ovnType).Should(Equal(sdntest.UsersSettings()))
		Expect(Live(ctx, cluster, Object("v1", "Namespace", "", "openshift-sdn")).GetDeletionTimestamp()).To(BeNil())
	})

	It("is rolled back", func(ctx SpecContext) {
		create(ctx, cluster, assignInCloud)
		EditOperator(ctx, cluster, `{"migration":{"networkType":"OpenShiftSDN"}}`)
		published(ctx).Should(Equal("OVNKubernetes 1400 to OpenShiftSDN"))
		EditCluster(ctx, cluster, `{"networkType":"OpenShiftSDN"}`)
		status(ctx).Should(Show("Progressing=True", "once OpenShiftSDN has made that"))
		playController(ctx, cluster)
		enforced(ctx, sdnType).Should(Equal(sdntest.UsersSettings()))
		Expect(Exists(ctx, cluster, cloudAddress)).To(BeFalse())

		By("leaving alone what the new plugin asks of the cloud")
		create(ctx, cluster, assignInCloud)
		operator.Settle(ctx)
		EditOperator(ctx, cluster, `{"migration":null}`)
		Eventually(ctx, Exists).WithArguments(cluster, crd("egressips.k8s.ovn.org")).Should(BeFalse())
		Eventually(ctx, Exists).WithArguments(cluster, crd("egressfirewalls.k8s.ovn.org")).Should(BeFalse())
		operator.Settle(ctx)
		published(ctx).Should(Equal("OpenShiftSDN 1450"))
		enforced(ctx, sdnType).Should(Equal(sdntest.UsersSettings()))
		Expect(Exists(ctx, cluster, cloudAddress)).To(BeTrue())
		Expect(Exists(ctx, cluster, ovnDaemons)).To(BeFalse())
	})
})
