package fleet_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/limit"
	"example.com/netop"
	"example.com/netop/apply"
	. "example.com/netop/internal/testing/operatortest"
)

const inventoryAnnotation = "network.operator.openshift.io/relatedClusterObjects"

// numbered joins count items with commas.
func numbered(count int, format string) string {
	items := make([]string, count)
	for n := range items {
		items[n] = fmt.Sprintf(format, n)
	}
	return strings.Join(items, ",")
}

func randomFingerprints() map[string][]byte {
	const recordSize = 24
	junk := make([]byte, 30_000*recordSize)
	_, _ = rand.Read(junk)
	return map[string][]byte{"v1": junk}
}

var _ = Describe("A guest's main pass", Ordered, ContinueOnFailure, func() {
	var upstairs *envtest.Connection
	var operator *Operator
	limits := limit.For(true)
	BeforeAll(func() {
		upstairs = management.Connect()
		operator = aws.operator(upstairs).Run()
	})
	BeforeEach(func(ctx SpecContext) {
		operator.Settle(ctx)
		upstairs.Reset()
		operator.Reset()
	})
	expectExceeded := func(ctx context.Context, phrase string) {
		GinkgoHelper()
		Eventually(ctx, aws.mirrored).Should(Show(mirrorPrefix+"Degraded=True LimitExceeded", phrase))
		Expect(OperandWrites(append(upstairs.Writes(), operator.Writes()...))).To(BeEmpty())
	}
	remove := func(ctx context.Context, object client.Object) {
		Expect(client.IgnoreNotFound(aws.Client.Delete(ctx, object))).To(Succeed())
	}

	It("applies no spec with too many additional networks", func(ctx SpecContext) {
		DeferCleanup(EditOperator, aws.Cluster, `{"additionalNetworks":null}`)
		EditOperator(ctx, aws.Cluster, `{"additionalNetworks":[`+numbered(limits.AdditionalNetworks+1, `{"name":"n%d","type":"SimpleMacvlan"}`)+`]}`)
		expectExceeded(ctx, "1000 entries in spec.additionalNetworks")
	})

	flood := func(ctx context.Context, namespace string) {
		for n := range 40 {
			fat := ConfigMap(namespace, fmt.Sprint("fat-", n))
			fat.Labels, fat.Annotations = map[string]string{apply.SetLabel: "hosted"}, map[string]string{"a": strings.Repeat("x", 250_000)}
			Expect(aws.Client.Create(ctx, fat)).To(Succeed())
			DeferCleanup(remove, fat)
		}
	}

	It("takes no object for absent because too many have its label", func(ctx SpecContext) {
		flood(ctx, "openshift-config")
		expectExceeded(ctx, "kind ConfigMap with labels "+apply.SetLabel)
	})

	It("is not stopped by what an ordinary user labels, whether it watches or lists", func(ctx SpecContext) {
		flood(ctx, "default")
		edited := ConfigMap("openshift-ovn-kubernetes", "ovnkube-config")
		Patch(ctx, aws.Cluster, edited.DeepCopy(), `{"data":{"ovnkube.conf":"edited"}}`)
		Eventually(ctx, func() string { return Live(ctx, aws.Cluster, edited).Data["ovnkube.conf"] }).ShouldNot(Equal("edited"))
		operator.CutWatches(nil)
		operator.Settle(ctx)
		Expect(failure(ctx, aws.operator(management.Connect(), func(o *netop.Options) { o.Controllers = []netop.Controller{netop.ControllerNetwork} }))).To(Succeed())
	})

	It("asks nothing about an inventory that is too long, and still repairs", func(ctx SpecContext) {
		clusterOperator := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}}
		store := func(ctx context.Context, text string) {
			Patch(ctx, aws.Cluster, clusterOperator.DeepCopy(), fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, inventoryAnnotation, text))
		}
		honest := Live(ctx, aws.Cluster, clusterOperator).Annotations[inventoryAnnotation]
		DeferCleanup(store, honest)
		store(ctx, honest+","+numbered(500, "management/g%d.test/things/"+aws.Namespace+"/a"))
		expectExceeded(ctx, "64 objects to prune")
		Expect(upstairs.Requests()).To(HaveEach(HaveField("Resource", "hostedcontrolplanes")))
		aws.expectRepair(ctx)
	})

	It("replaces fingerprints that are random bytes with its own", func(ctx SpecContext) {
		prints := Live(ctx, aws.Cluster, ConfigMap("openshift-network-operator", "applied-fingerprints"))
		honest := prints.BinaryData
		prints.BinaryData = randomFingerprints()
		Expect(aws.Client.Update(ctx, prints)).To(Succeed())
		Eventually(ctx, func() int {
			return len(Live(ctx, aws.Cluster, ConfigMap(prints.Namespace, prints.Name)).BinaryData["v1"])
		}).Should(Equal(len(honest["v1"])))
		Expect(OperandWrites(append(upstairs.Writes(), operator.Writes()...))).To(BeEmpty())
	})

	DescribeTable("waits for a deleted ConfigMap that the network relies on, and takes an empty one for an edit",
		func(ctx SpecContext, namespace, name string, data map[string]string, inEffect func(context.Context) bool) {
			nodes := &corev1.NodeList{}
			Expect(aws.Client.List(ctx, nodes)).To(Succeed())
			Patch(ctx, aws.Cluster, nodes.Items[0].DeepCopy(), `{"metadata":{"labels":{"example.test/nic":"smart"}}}`)
			DeferCleanup(Patch, aws.Cluster, nodes.Items[0].DeepCopy(), `{"metadata":{"labels":{"example.test/nic":null}}}`)
			settings := ConfigMap(namespace, name)
			settings.Data = data
			Expect(aws.Client.Create(ctx, settings)).To(Succeed())
			DeferCleanup(remove, settings)
			Eventually(ctx, inEffect).Should(BeTrue())
			operator.Settle(ctx)

			remove(ctx, settings)
			Eventually(ctx, aws.mirrored).Should(Show(mirrorPrefix+"Progressing=True", name, "create it empty"))
			restarted := aws.operator(management.Connect(), func(o *netop.Options) { o.Controllers = []netop.Controller{netop.ControllerNetwork} })
			Expect(failure(ctx, restarted)).To(MatchError(ContainSubstring(name)))
			Expect(inEffect(ctx)).To(BeTrue())

			Expect(aws.Client.Create(ctx, ConfigMap(namespace, name))).To(Succeed())
			Eventually(ctx, inEffect).Should(BeFalse())
			remove(ctx, settings)
			operator.Settle(ctx)
		},
		Entry("with the cloud's CA", "openshift-config-managed", "kube-cloud-config", map[string]string{"ca-bundle.pem": "a CA"}, func(ctx context.Context) bool {
			return len(Live(ctx, management.Cluster, ConfigMap(aws.Namespace, "cloud-network-config-controller-kube-cloud-config")).Data) > 0
		}),
		Entry("with a mode's label", "openshift-network-operator", "hardware-offload-config", map[string]string{"smart-nic-mode-label": "example.test/nic=smart"},
			func(ctx context.Context) bool {
				found, err := Exists(ctx, aws.Cluster, DaemonSet("openshift-ovn-kubernetes", "ovnkube-node-smart-nic"))
				Expect(err).NotTo(HaveOccurred())
				return found
			}),
	)
})
