package netop_test

import (
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/config"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

var _ = Describe("Observing, rendering and applying by hand", Ordered, func() {
	var cluster *envtest.Cluster
	BeforeAll(func(ctx SpecContext) { cluster = startCluster(ctx, envtest.Options{HostMTU: 9000}) })
	unchanged := HaveEach(HaveField("Action", BeElementOf(apply.Unchanged, apply.Held)))

	It("gives an outsider's plugin the host MTU and the workloads that it asks for", func(ctx SpecContext) {
		acme := &plugin.Plugin{
			Rules:     config.PluginRules{Type: "Acme", NeedsHostMTU: true},
			Workloads: []plugin.Workload{{Kind: "DaemonSet", Namespace: agent.Namespace, Name: agent.Name}},
			Render: func(in *render.Input, out *render.Builder) error {
				out.Add(agentRunning("example.test/agent"), core.ConfigMap("acme", "default").WithData(map[string]string{"mtu": strconv.Itoa(in.Cluster.HostMTU)}))
				if in.Live.DaemonSets[agent.Name] == nil {
					out.Step("starting the agent", agent.Name)
				}
				return nil
			},
		}
		EditCluster(ctx, cluster, `{"networkType":"Acme"}`)
		DeferCleanup(EditCluster, cluster, `{"networkType":"OVNKubernetes"}`)
		operator := New(cluster, func(o *netop.Options) { o.Plugin = acme })
		Expect(operator.Observe(ctx)).Error().To(MatchError(netop.ErrProbing))
		rendered := func() (render.Output, error) {
			in, err := operator.Observe(ctx)
			if err != nil {
				return render.Output{}, err
			}
			return operator.Render(in)
		}
		Eventually(ctx, rendered).Should(HaveField("Steps", ConsistOf("starting the agent")))

		out, _ := rendered()
		Expect(operator.Apply(ctx, out.Objects[:2])).To(HaveEach(HaveField("Action", apply.Created)))
		Expect(Live(ctx, cluster, ConfigMap("default", "acme")).Data).To(HaveKeyWithValue("mtu", "9000"))
		Expect(rendered()).To(HaveField("Steps", BeEmpty()))
	})

	It("installs a network in which a Reconcile changes no operand", func(ctx SpecContext) {
		operator := New(cluster)
		var out render.Output
		Eventually(ctx, func(g Gomega) {
			in, err := operator.Observe(ctx)
			g.Expect(err).NotTo(HaveOccurred())
			out, err = netop.Render(in)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(netop.Apply(ctx, cluster.Client, out.Objects)).To(unchanged)
		}).Should(Succeed())
		Expect(Live(ctx, cluster, ovnConfig).Data["ovnkube.conf"]).To(ContainSubstring(`mtu="8900"`))

		operator.Reset()
		Expect(operator.Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
		Expect(Exists(ctx, cluster, appliedRecord)).To(BeTrue())
		for _, write := range operator.Writes() {
			Expect(slices.ContainsFunc(out.Objects, func(object *unstructured.Unstructured) bool {
				return object.GetName() == write.Name && object.GetNamespace() == write.Namespace
			})).To(BeFalse(), write.String())
		}
		Expect(Exists(ctx, cluster, ConfigMap("default", "acme"))).To(BeTrue(), "no pass rendered it, so none prunes it")
	})

	It("renders what a pass does for IPsec, and refuses what it refuses", func(ctx SpecContext) {
		operator := New(cluster).Run().Settle(ctx)
		EditOperator(ctx, cluster, OVN(`{"ipsecConfig":{"mode":"External"}}`))
		Eventually(ctx, Exists).WithArguments(cluster, Object("machineconfiguration.openshift.io/v1", "MachineConfig", "", "80-ipsec-worker-extensions")).Should(BeTrue())
		operator.Settle(ctx).Stop()

		in, err := operator.Observe(ctx)
		Expect(err).NotTo(HaveOccurred())
		out, err := operator.Render(in)
		Expect(err).NotTo(HaveOccurred())
		Expect(operator.Apply(ctx, out.Objects)).To(unchanged)

		in.Spec.DefaultNetwork.OVNKubernetesConfig.GenevePort = new(uint32(6082))
		Expect(operator.Render(in)).Error().To(HaveField("Verdict", config.Unsafe))
	})

	It("has one hook patch the main pass's objects and the side controllers'", func(ctx SpecContext) {
		const label = "example.test/plugin"
		operator := New(cluster, func(o *netop.Options) {
			o.Patch = func(in *render.Input, object *unstructured.Unstructured) error {
				return unstructured.SetNestedField(object.Object, string(in.Spec.DefaultNetwork.Type), "metadata", "labels", label)
			}
		})
		Expect(operator.Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
		operator.Run().Settle(ctx)
		for _, object := range []client.Object{
			&appsv1.DaemonSet{ObjectMeta: multus.ObjectMeta},
			&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ovnNamespace, Name: "ovn-cert"}},
			ConfigMap(ovnNamespace, "ovn-ca"),
			ConfigMap("openshift-config-managed", "trusted-ca-bundle"),
			ConfigMap("openshift-config-managed", "grafana-dashboard-ovn-health"),
		} {
			Expect(Live(ctx, cluster, object).GetLabels()).To(HaveKeyWithValue(label, "OVNKubernetes"), object.GetName())
		}
	})
})
