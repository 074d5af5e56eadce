package release_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"example.com/envtest"
	"example.com/internal/kube"
	"example.com/netop/release/internal/deliver"
	"example.com/netop/release/internal/payload"
	"example.com/netop/release/internal/taskgraph"
)

// BenchmarkReconcile times a pass over ConfigMaps that have not changed, ten to a component.
func BenchmarkReconcile(b *testing.B) {
	connection := envtest.StartForTest(b, envtest.Options{NoSimulator: true}).Connect()
	for _, size := range []int{100, 300, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			g := NewWithT(b)
			var files []string
			for n := range size {
				files = append(files, fmt.Sprintf("50_c%d_%d", n/10, n), setting(fmt.Sprint("setting-", n), "1"))
			}
			loaded, err := payload.Load(bare("4.22.0", files...), "", "")
			g.Expect(err).NotTo(HaveOccurred())
			live, err := kube.Connect(connection.Config)
			g.Expect(err).NotTo(HaveOccurred())
			defer live.Disconnect()
			deliverer := deliver.New(deliver.Options{Client: live, Burst: live, Watched: live, Clock: clock.RealClock{}})
			work := deliver.Work{
				Manifests: loaded.Manifests, Owner: metav1.OwnerReference{APIVersion: "config.openshift.io/v1", Kind: "ClusterVersion", Name: "version", UID: "1"},
			}
			pass := func() {
				done, obstacles := deliverer.Pass(b.Context(), work, taskgraph.Reconciling, 0, func(int) {})
				g.Expect(obstacles).To(BeEmpty())
				g.Expect(done).To(Equal(size))
			}
			pass()
			connection.Reset()
			for b.Loop() {
				pass()
			}
			b.ReportMetric(float64(len(connection.Writes()))/float64(b.N), "writes/op")
			b.ReportMetric(float64(len(connection.Requests()))/float64(b.N), "requests/op")
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/manifest")
			g.Expect(connection.Writes()).To(BeEmpty())
		})
	}
}
