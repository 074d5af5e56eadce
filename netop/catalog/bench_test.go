package catalog_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/catalog"
	"example.com/netop/catalog/v1alpha1"
)

// BenchmarkServe times a controller from its start until all image sources of one namespace are READY.
func BenchmarkServe(b *testing.B) {
	for _, n := range []int{10, 100} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			g, ctx := NewWithT(b), b.Context()
			cluster, err := startCluster(ctx)
			g.Expect(err).NotTo(HaveOccurred())
			defer func() { g.Expect(cluster.Stop()).To(Succeed()) }()
			backend, err := listen("127.0.0.1:0")
			g.Expect(err).NotTo(HaveOccurred())
			defer backend.Stop()
			sources := func() []v1alpha1.CatalogSource {
				var list v1alpha1.CatalogSourceList
				g.Expect(cluster.Client.List(ctx, &list)).To(Succeed())
				return list.Items
			}
			for namespace = "bench"; b.Loop(); b.StartTimer() {
				b.StopTimer()
				g.Expect(cluster.Reset(ctx)).To(Succeed())
				g.Expect(cluster.Client.Create(ctx, named[corev1.Namespace](namespace))).To(Succeed())
				for i := range n {
					g.Expect(cluster.Client.Create(ctx, source(fmt.Sprint("s", i), imageSpec))).To(Succeed())
				}
				connection = cluster.Connect()
				c, err := catalog.New(catalog.Options{Config: connection.Config, Dialer: backend.dial, NoLease: true})
				g.Expect(err).NotTo(HaveOccurred())
				b.StartTimer()
				stop := controller{c}.run()
				g.Eventually(backend.open.Load, 10*time.Minute).Should(BeEquivalentTo(n))
				g.Eventually(sources, time.Minute).Should(HaveEach(HaveField("Status", beInState("READY"))))
				b.StopTimer()
				b.ReportMetric(float64(len(connection.Requests()))/float64(n), "requests/source")
				b.ReportMetric(float64(len(connection.Writes()))/float64(n), "writes/source")

				// A new label wakes every source. One more source, which comes last, shows that they have been taken up.
				connection.Reset()
				for _, s := range sources() {
					g.Expect(cluster.Client.Patch(ctx, &s, client.RawPatch("application/merge-patch+json", []byte(`{"metadata":{"labels":{"a":"b"}}}`)))).To(Succeed())
				}
				g.Expect(cluster.Client.Create(ctx, source("last", addressSpec))).To(Succeed())
				g.Eventually(backend.open.Load, time.Minute).Should(BeEquivalentTo(n + 1))
				writes := 0
				for _, write := range connection.Writes() {
					if write.Name != "last" {
						writes++
					}
				}
				stop()
				b.ReportMetric(float64(writes), "settled-writes")
				g.Expect(writes).To(BeZero())
				g.Eventually(backend.open.Load, time.Minute).Should(BeZero())
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*n), "ms/source")
		})
	}
}
