package fleet_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/fleet"
	. "example.com/netop/internal/testing/operatortest"
)

// gather sums a metric, or counts a histogram's observations, by the value of a label. With no name, it takes all.
func gather(registry *prometheus.Registry, name, label string) map[string]int {
	GinkgoHelper()
	families, err := registry.Gather()
	Expect(err).NotTo(HaveOccurred())
	sums := map[string]int{}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			for _, pair := range series.GetLabel() {
				if pair.GetName() == label && strings.HasSuffix(family.GetName(), name) {
					sums[pair.GetValue()] += int(series.GetGauge().GetValue()) + int(series.GetHistogram().GetSampleCount())
				}
			}
		}
	}
	return sums
}

// text is all of a guest's workloads and configuration, in both clusters, as JSON.
func (g *guest) text(ctx context.Context) string {
	GinkgoHelper()
	var text strings.Builder
	for cluster, namespace := range map[*envtest.Cluster]string{g.Cluster: "", management.Cluster: g.Namespace} {
		for _, kind := range [][2]string{{"apps/v1", "Deployment"}, {"apps/v1", "DaemonSet"}, {"v1", "ConfigMap"}} {
			list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": kind[0], "kind": kind[1] + "List"}}
			Expect(cluster.Client.List(ctx, list, client.InNamespace(namespace))).To(Succeed())
			Expect(json.NewEncoder(&text).Encode(list)).To(Succeed())
		}
	}
	return text.String()
}

var _ = Describe("A fleet", func() {
	var (
		clusters    *fleet.Fleet
		registry    *prometheus.Registry
		shared      *netop.Management
		upstairs    *envtest.Connection
		connections map[*guest]*envtest.Connection
	)
	set := func(g *guest, revision string, adjust ...func(*netop.Options)) {
		GinkgoHelper()
		connections[g] = g.Connect()
		options := g.member(connections[g], shared)
		for _, f := range adjust {
			f(&options)
		}
		Expect(clusters.Set(g.Name, revision, options)).To(Succeed())
	}
	passes := func(g *guest) func() int {
		return func() int { return gather(registry, "pass_duration_seconds", "cluster")[g.Name] }
	}
	// quiet waits for a resync that makes no request, and so for the end of all that was under way.
	quiet := func(ctx context.Context, guests ...*guest) {
		GinkgoHelper()
		for _, g := range guests {
			Eventually(ctx, func(is Gomega) {
				is.Expect(g.status(ctx)).To(BeSettledAt(g.version))
				connections[g].Reset()
				before := passes(g)()
				Eventually(ctx, func() int { g.Clock.Step(3 * time.Minute); return passes(g)() }).Should(BeNumerically(">", before+1))
				is.Expect(connections[g].Requests()).To(BeEmpty())
			}).Should(Succeed())
			g.settle(ctx)
		}
	}
	BeforeEach(func() {
		registry, connections = prometheus.NewRegistry(), map[*guest]*envtest.Connection{}
		shared, upstairs = share()
		clusters, _ = run(fleet.Options{Metrics: registry})
	})

	Context("of three guests with different releases, platforms and networks", func() {
		BeforeEach(func(ctx SpecContext) {
			for _, g := range []*guest{aws, kubevirt, calico} {
				set(g, "1")
			}
			quiet(ctx, aws, kubevirt, calico)
		})

		It("shares watches between them, and nothing else", func(ctx SpecContext) {
			own := map[*guest][]string{
				aws:      {":4.22.0", "clusters-aws", "aws-x7k2p", "10.128.0.0/14", "openshift-only-in-aws"},
				kubevirt: {":4.22.1", "clusters-kubevirt", "kubevirt-x7k2p", "fd01::/48", "openshift-only-in-kubevirt"},
				calico:   {":4.22.2", "clusters-calico", "calico-x7k2p", "10.200.0.0/14", "openshift-only-in-calico"},
			}
			for g := range own {
				Expect(g.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
					Name:        "openshift-only-in-" + g.Name,
					Labels:      map[string]string{"openshift.io/cluster-monitoring": "true"},
					Annotations: map[string]string{"workload.openshift.io/allowed": "management"},
				}})).To(Succeed())
			}
			for g := range own {
				quiet(ctx, g) // the admission controller keeps its list of namespaces unless that is lost
				Expect(management.Client.Patch(ctx, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: "multus-admission-controller"}},
					client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"annotations": {"networkoperator.openshift.io/ignored-namespaces": null}}}`)))).To(Succeed())
				Eventually(ctx, func() bool { return strings.Contains(g.text(ctx), "openshift-only-in-"+g.Name) }).Should(BeTrue())
			}
			for g := range own {
				text := g.text(ctx)
				for owner, marks := range own {
					for _, mark := range marks {
						Expect(strings.Contains(text, mark)).To(Equal(owner == g), "whether %s has %q", g.Name, mark)
					}
				}
			}
			Expect(clusters.Running()).To(Equal([]string{"aws", "calico", "kubevirt"}))
			Expect(sets.KeySet(gather(registry, "", "cluster"))).To(Equal(sets.New("aws", "calico", "kubevirt")))

			By("needing only the documented rights")
			Expect(upstairs.Requests()).NotTo(ContainElement(HaveField("Status", http.StatusForbidden)))
			watches := slices.DeleteFunc(upstairs.Requests(), func(r envtest.Request) bool { return r.Verb != "watch" })
			Expect(watches).To(HaveEach(Or(HaveField("Namespace", ""), HaveField("Resource", BeElementOf("secrets", "pods")))))

			By("asking nothing of the management cluster when idle")
			quiet(ctx, aws, kubevirt, calico)
			upstairs.Reset()
			quiet(ctx, aws, kubevirt, calico)
			Expect(upstairs.Requests()).To(BeEmpty())
		})

		It("goes on repairing the others while one's API server is down, one hangs or one panics", func(ctx SpecContext) {
			kubevirt.StopAPIServer()
			stopped := true
			DeferCleanup(func(ctx SpecContext) {
				if stopped {
					Expect(kubevirt.RestartAPIServer(ctx)).To(Succeed())
				}
			})
			Eventually(ctx, kubevirt.mirrored).Should(Show("NetworkOperatorAvailable=Unknown", "cannot be read"))
			aws.expectRepair(ctx)
			calico.expectRepair(ctx)

			By("a second guest answering no request")
			connections[calico].Inject(envtest.Fault{Effects: []envtest.Effect{{Delay: time.Hour}}})
			connections[calico].Reset()
			connections[calico].CutWatches(nil)
			Eventually(ctx, connections[calico].Requests).ShouldNot(BeEmpty())
			aws.expectRepair(ctx)

			By("its operator being replaced by one that panics")
			set(calico, "2", func(o *netop.Options) { o.Adjust = func(*unstructured.Unstructured) error { panic("oops") } })
			Eventually(ctx, calico.mirrored).Should(Show(mirrorPrefix+"Degraded=True ReconcileError", "oops"))
			aws.expectRepair(ctx)
			aws.settle(ctx)

			By("both coming back")
			set(calico, "3")
			Expect(kubevirt.RestartAPIServer(ctx)).To(Succeed())
			stopped = false
			calico.settle(ctx)
			kubevirt.settle(ctx)
			kubevirt.expectRepair(ctx)
		})
	})

	It("replaces an operator only for a new revision that is valid, and never runs both", func(ctx SpecContext) {
		var latest, overlaps atomic.Int32
		generation := func(n int32) func(*netop.Options) {
			return func(o *netop.Options) {
				o.Adjust = func(*unstructured.Unstructured) error {
					if latest.Swap(n) > n {
						overlaps.Add(1)
					}
					return nil
				}
			}
		}
		set(calico, "1", generation(1))
		quiet(ctx, calico)
		first, firstConnection := clusters.StatusManager("calico"), connections[calico]

		Expect(clusters.Set("calico", "1", netop.Options{})).To(Succeed())
		Expect(clusters.Set("calico", "2", netop.Options{})).To(MatchError(And(ContainSubstring("cluster calico"), ContainSubstring("Options.Config"))))
		calico.expectRepair(ctx)
		Expect(clusters.StatusManager("calico")).To(BeIdenticalTo(first))

		By("a new release with new credentials")
		calico.version = "4.22.1"
		defer func() { calico.version = "4.22.2" }()
		set(calico, "2", generation(2))
		calico.settle(ctx)
		firstConnection.Reset()
		calico.expectRepair(ctx)
		Expect(firstConnection.Requests()).To(BeEmpty())
		Expect(overlaps.Load()).To(BeZero())
	})

	It("leaks no goroutine and no metric when a cluster is added and removed 50 times", func(ctx SpecContext) {
		set(aws, "1") // it keeps the shared cache alive
		quiet(ctx, aws)
		before := goleak.IgnoreCurrent()
		for n := range 50 {
			set(kubevirt, fmt.Sprint(n))
			switch n % 5 { // it is removed at various stages
			case 0:
				Eventually(ctx, passes(kubevirt)).WithPolling(5 * time.Millisecond).Should(BeNumerically(">", 0))
			case 1:
			default:
				Eventually(ctx, func() int { return len(connections[kubevirt].Requests()) }).WithPolling(time.Millisecond).Should(BeNumerically(">", n))
			}
			Expect(clusters.Remove(ctx, "kubevirt")).To(Succeed())
			Expect(gather(registry, "", "cluster")).To(And(HaveLen(1), HaveKey("aws")))
		}
		Expect(clusters.Running()).To(ConsistOf("aws"))
		Expect(clusters.StatusManager("kubevirt")).To(BeNil())
		aws.expectRepair(ctx)

		By("and none at all once the last has gone")
		Expect(clusters.Remove(ctx, "aws")).To(Succeed())
		// A connection left open would close by itself after 90 seconds.
		Eventually(ctx, func() error { return goleak.Find(before) }).WithTimeout(time.Minute).Should(Succeed())
		Expect(registry.Gather()).To(BeEmpty())
	})
})
