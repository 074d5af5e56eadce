package controller_test

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"example.com/netop"
	"example.com/netop/internal/controller"
)

func allSideControllers(options *netop.Options) {
	options.Controllers = nil
	for _, c := range controller.All() {
		options.Controllers = append(options.Controllers, netop.Controller(c.Name))
	}
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the first only sets pooled buffers aside
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

var _ = Describe("All side controllers together", func() {
	BeforeEach(func() { DeferCleanup(remove, trustedBundle(), statsDashboard(), ovnDashboard()) })

	It("go quiet, and keep neither unrelated ConfigMaps nor copies of the bundle", func(ctx SpecContext) {
		one := newCA("system", time.Now())
		bundle := strings.Repeat(one, 100<<10/len(one))
		op := newOperator("", allSideControllers, withSystemBundle(bundle)).start()
		op.expectIdle(ctx)
		before := liveHeap()

		By("10 MiB of ConfigMaps that are none of their business")
		op.Reset()
		for n := range 100 {
			namespace := []string{"red", "openshift-config", "openshift-config-managed", "openshift-multus"}[n%4]
			Expect(admin.Create(ctx, &corev1.ConfigMap{ObjectMeta: named(namespace, fmt.Sprint("unrelated-", n)), Data: map[string]string{"text": bundle}})).To(Succeed())
			DeferCleanup(remove, configMap(namespace, fmt.Sprint("unrelated-", n)))
		}
		Expect(op.Requests()).NotTo(ContainElement(HaveField("Verb", Not(Equal("watch")))), "a watch may open some time after its list")

		By("10 MiB of injected bundles")
		var last *corev1.ConfigMap
		for n := range 100 {
			last = askForBundle(ctx, "blue", fmt.Sprintf("copy-%03d", n))
		}
		Eventually(ctx, latest(last)).Should(holdBundle(bundle))
		op.settle(ctx)
		grown := liveHeap() - before
		AddReportEntry("heap growth in KiB", grown>>10, ReportEntryVisibilityFailureOrVerbose)
		Expect(grown).To(BeNumerically("<", 5<<20))
	})

	It("take a cluster without their singletons for no failure", func(ctx SpecContext) {
		remove(ctx, networkConfig(), proxyConfig(), infrastructure(), featureGate(), clusterVersion(), consoleConfig(), installConfig())
		Expect(newOperator("", allSideControllers).succeed(ctx).failures()).To(BeEmpty())
	})
})
