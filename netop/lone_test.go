package netop_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"go.uber.org/goleak"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/apply"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/rendertest"
)

var _ = Describe("Reconcile without Start", Ordered, func() {
	var cluster *envtest.Cluster
	BeforeAll(func(ctx SpecContext) { cluster = startCluster(ctx, envtest.Options{HostMTU: 9000}) })

	It("names the singleton and the feature gates that it waits for", func(ctx SpecContext) {
		proxy := &configv1.Proxy{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
		Expect(cluster.Client.Delete(ctx, proxy)).To(Succeed())
		_, err := New(cluster).Reconcile(ctx, reconcile.Request{})
		Expect(err).To(MatchError(ContainSubstring("waiting for Proxy.config.openshift.io/cluster")))
		Expect(Status(ctx, cluster)).To(And(Show("Progressing=True", "Proxy"), Show("Available=False Startup"), ContainElement("Degraded=False")))
		Expect(cluster.Client.Create(ctx, proxy)).To(Succeed())

		_, err = New(cluster, Release("4.22.9")).Reconcile(ctx, reconcile.Request{})
		Expect(err).To(MatchError(ContainSubstring("FeatureGate/cluster to list version 4.22.9")))
	})

	It("refuses a probe result that is no MTU", func(ctx SpecContext) {
		result := ConfigMap(operatorNamespace, "mtu")
		result.Data = map[string]string{"mtu": "jumbo"}
		Expect(cluster.Client.Create(ctx, result)).To(Succeed())
		_, err := New(cluster).Reconcile(ctx, reconcile.Request{})
		Expect(err).To(MatchError(And(ContainSubstring("MTUProbeFailed"), ContainSubstring("jumbo"))))
		Expect(Exists(ctx, cluster, appliedRecord)).To(BeFalse())
		Expect(cluster.Client.Delete(ctx, result)).To(Succeed())
	})

	It("installs the network, and then only reads", func(ctx SpecContext) {
		operator := New(cluster)
		before := goleak.IgnoreCurrent()
		result, err := operator.Reconcile(ctx, reconcile.Request{})
		Expect(err).NotTo(HaveOccurred())
		Expect(result.RequeueAfter).To(BeNumerically("<=", 5*time.Second), "there is a rollout to look at")

		Eventually(ctx, func(g Gomega) {
			operator.Reset()
			g.Expect(operator.Reconcile(ctx, reconcile.Request{})).To(HaveField("RequeueAfter", 3*time.Minute))
			g.Expect(Status(ctx, cluster)).To(BeSettledAt("4.22.0"))
			g.Expect(operator.Writes()).To(BeEmpty())
		}).Should(Succeed())
		Expect(Live(ctx, cluster, clusterConfig).Status.ClusterNetworkMTU).To(Equal(8900))

		requests, err := operator.RequestsOfAPass(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(requests).To(HaveEach(HaveField("Verb", BeElementOf("get", "list"))))
		AddReportEntry("requests of an idle lone Reconcile", len(requests))
		Eventually(ctx, func() error { return goleak.Find(before) }).Should(Succeed())
	})

	It("shares its fingerprints with a started operator", func(ctx SpecContext) {
		Expect(OperandWrites(New(cluster).Run().Settle(ctx).Writes())).To(BeEmpty())
	})

	It("leaves the spec of Network.config alone where upstream's field manager owns it", func(ctx SpecContext) {
		live := Live(ctx, cluster, Object("config.openshift.io/v1", "Network", "", "cluster"))
		upstreams := Object("config.openshift.io/v1", "Network", "", "cluster")
		upstreams.Object["spec"] = map[string]any{"externalIP": map[string]any{"policy": map[string]any{}}}
		Expect(cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(upstreams), client.FieldOwner("cluster-network-operator/operconfig"))).To(Succeed())
		Expect(upstreams.Object["spec"]).NotTo(Equal(live.Object["spec"]))

		Expect(New(cluster).Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
		Expect(Live(ctx, cluster, live).Object["spec"]).To(Equal(upstreams.Object["spec"]))
		Expect(Live(ctx, cluster, clusterConfig).Status).To(And(HaveField("ClusterNetworkMTU", 8900), HaveField("Conditions", Not(BeEmpty()))))
	})

	It("restores a deleted Network.operator, with the MTU from the record", func(ctx SpecContext) {
		Expect(cluster.Client.Delete(ctx, operatorConfig.DeepCopy())).To(Succeed())
		Patch(ctx, cluster, ConfigMap(operatorNamespace, "mtu"), `{"data":{"mtu":"1500"}}`)
		Expect(New(cluster).Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
		Expect(Live(ctx, cluster, operatorConfig).Spec.DefaultNetwork.OVNKubernetesConfig.MTU).To(HaveValue(BeEquivalentTo(8900)))
	})

	It("refuses more additional networks than the cluster could record", func(ctx SpecContext) {
		huge := Live(ctx, cluster, operatorConfig)
		huge.Spec.AdditionalNetworks = []operv1.AdditionalNetworkDefinition{
			{Name: "huge", Type: operv1.NetworkTypeRaw, RawCNIConfig: `{"filler":"` + strings.Repeat("x", 1<<20) + `"}`},
		}
		Expect(cluster.Client.Update(ctx, huge)).To(Succeed())
		operator := New(cluster, func(o *netop.Options) { o.Controllers = []netop.Controller{netop.ControllerNetwork} })
		_, err := operator.Reconcile(ctx, reconcile.Request{})
		Expect(err).To(MatchError(And(ContainSubstring("spec.additionalNetworks"), ContainSubstring("1048576"))))
		Expect(OperandWrites(operator.Writes())).To(BeEmpty())
		EditOperator(ctx, cluster, `{"additionalNetworks":null}`)
	})

	It("is not needed for Render and Apply", func(ctx SpecContext) {
		in := rendertest.Input()
		in.Spec = shortSpec()
		out, err := netop.Render(in)
		Expect(err).NotTo(HaveOccurred())
		Expect(netop.Apply(ctx, cluster.Client, out.Objects)).To(ContainElement(HaveField("Action", apply.Updated)))

		connection := cluster.Connect()
		counted, err := client.New(connection.Config, client.Options{})
		Expect(err).NotTo(HaveOccurred())
		Expect(netop.Apply(ctx, counted, out.Objects)).To(HaveEach(HaveField("Action", BeElementOf(apply.Unchanged, apply.Held))))
		Expect(connection.Writes()).To(BeEmpty())
	})
})

func shortSpec() operv1.NetworkSpec {
	return operv1.NetworkSpec{
		ClusterNetwork: []operv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
		ServiceNetwork: []string{"172.30.0.0/16"},
		DefaultNetwork: operv1.DefaultNetworkDefinition{Type: operv1.NetworkTypeOVNKubernetes},
	}
}
