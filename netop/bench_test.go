package netop_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/rendertest"
)

// bench is a cluster for one benchmark.
type bench struct {
	*testing.B
	Gomega

	cluster *envtest.Cluster
}

func newBench(b *testing.B, options envtest.Options) bench {
	RegisterTestingT(b) // for operatortest
	g := NewWithT(b)
	g.SetDefaultEventuallyTimeout(5 * time.Minute)
	return bench{B: b, Gomega: g, cluster: envtest.StartForTest(b, options)}
}

// withoutPods is a cluster in which nothing runs, and whose MTU has been probed.
func withoutPods() envtest.Options {
	probed := ConfigMap(operatorNamespace, "mtu")
	probed.Data = map[string]string{"mtu": "1500"}
	return envtest.Options{NoSimulator: true, Objects: []client.Object{probed}}
}

func silently(o *netop.Options) { o.Logger = logr.Discard() }

func (b bench) start(adjust ...func(*netop.Options)) *Operator {
	o := New(b.cluster, append(adjust, silently)...).RunUntilStopped()
	b.Cleanup(o.Stop)
	return o
}

// settle waits until the operator reports the release and is idle.
func (b bench) settle(o *Operator) *Operator {
	b.Eventually(b.Context(), o.CheckSettled).Should(Succeed())
	return o
}

// idlePasses times a run of every controller.
func (b bench) idlePasses(o *Operator) {
	o.Reset()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := o.Reconcile(b.Context(), reconcile.Request{}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(len(o.Requests())), "requests")
}

func (b bench) inParallel(count int, do func(n int) error) {
	var group errgroup.Group
	group.SetLimit(8)
	for n := range count {
		group.Go(func() error { return do(n) })
	}
	b.Expect(group.Wait()).To(Succeed())
}

func BenchmarkRender(b *testing.B) {
	in := rendertest.Input()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := netop.Render(in); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkIdlePass(b *testing.B) {
	bench := newBench(b, envtest.Options{})
	bench.idlePasses(bench.settle(bench.start()))
}

// BenchmarkNodes times an idle pass beside many nodes, and counts what their heartbeats cost.
func BenchmarkNodes(b *testing.B) {
	for _, nodes := range []int{200, 2000, 20000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			// The simulator would read every node, in this process.
			bench := newBench(b, withoutPods())
			bench.inParallel(nodes, func(n int) error { return bench.cluster.Client.Create(b.Context(), realisticNode(n)) })

			before := heapInUse()
			o := bench.start()
			bench.Eventually(b.Context(), Exists).WithArguments(bench.cluster, ovnNode).Should(BeTrue())
			bench.Eventually(b.Context(), o.RequestsOfAPass).MustPassRepeatedly(10).Should(BeEmpty())
			heap := heapInUse() - before

			passes := o.Count("pass_duration_seconds")
			bench.inParallel(200, func(n int) error {
				heartbeat := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":%q}]}}`, time.Now().Format(time.RFC3339))
				return bench.cluster.Client.Status().Patch(b.Context(), realisticNode(n), client.RawPatch(types.StrategicMergePatchType, heartbeat))
			})
			passes = o.Count("pass_duration_seconds") - passes

			bench.idlePasses(o)
			b.ReportMetric(float64(heap)/(1<<20), "heap-MiB")
			b.ReportMetric(float64(passes), "passes/200-heartbeats")
		})
	}
}

func realisticNode(n int) *corev1.Node {
	name := fmt.Sprintf("worker-%05d.example.test", n)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name:        name,
		Labels:      map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", "node-role.kubernetes.io/worker": ""},
		Annotations: map[string]string{},
	}}
	for i := range 20 {
		node.Annotations[fmt.Sprint("k8s.ovn.org/setting-", i)] = strings.Repeat("x", 100)
	}
	for i := range 50 { // as many as a kubelet reports
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("example.test/release/image@sha256:%064x", i)}, SizeBytes: 400 << 20})
	}
	for _, kind := range []corev1.NodeConditionType{corev1.NodeReady, corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: kind, Status: corev1.ConditionFalse, Reason: "Kubelet", Message: "kubelet is posting status"})
	}
	return node
}

// BenchmarkAdditionalNetworks times a change of one among many.
func BenchmarkAdditionalNetworks(b *testing.B) {
	for _, networks := range []int{100, 1000} {
		b.Run(fmt.Sprint(networks), func(b *testing.B) {
			bench := newBench(b, envtest.Options{})
			o := bench.settle(bench.start())
			var definitions []operv1.AdditionalNetworkDefinition
			for n := range networks {
				definitions = append(definitions, operv1.AdditionalNetworkDefinition{
					Name: fmt.Sprint("vlan-", n), Type: operv1.NetworkTypeRaw,
					RawCNIConfig: fmt.Sprintf(`{"cniVersion":"0.4.0","type":"vlan","master":"eth1","vlanId":%d,"ipam":{"type":"dhcp"}}`, n+1),
				})
			}
			round := 0
			change := func() {
				round++
				definitions[0].RawCNIConfig = fmt.Sprintf(`{"mtu":%d}`, 1000+round)
				live, err := Get(b.Context(), bench.cluster, operatorConfig)
				bench.Expect(err).NotTo(HaveOccurred())
				edited := live.DeepCopy()
				edited.Spec.AdditionalNetworks = definitions
				o.Reset()
				bench.Expect(bench.cluster.Client.Patch(b.Context(), edited, client.MergeFrom(live))).To(Succeed())
				bench.Eventually(o.Writes).Should(ContainElement(HaveField("Name", "applied-fingerprints")))
			}
			change()
			bench.settle(o)
			for b.Loop() {
				change()
			}
			bench.settle(o)
			var written []string
			for _, write := range o.Writes() {
				written = append(written, write.Name)
			}
			bench.Expect(slices.Sorted(slices.Values(written))).To(Equal([]string{"applied-cluster", "applied-fingerprints", "applied-history", "network-applied-cluster", "vlan-0"}))
			b.ReportMetric(float64(len(written)), "writes/change")
		})
	}
}
