package nspolicy_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/netop/nspolicy"
	"example.com/netop/nspolicy/v1alpha1"
)

// BenchmarkEnforce times a controller from its start until all policies of one isolated namespace are enforced.
func BenchmarkEnforce(b *testing.B) {
	spec := parse[v1alpha1.Spec](`{ingress: [{from: [{namespace: {name: a}}], ports: [{port: 80}]}], egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8}}]}]}`)
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			g, ctx := NewWithT(b), b.Context()
			cluster, err := startCluster(ctx)
			g.Expect(err).NotTo(HaveOccurred())
			defer func() { g.Expect(cluster.Stop()).To(Succeed()) }()
			for b.Loop() {
				b.StopTimer()
				g.Expect(cluster.Reset(ctx)).To(Succeed())
				g.Expect(cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "bench", Annotations: map[string]string{nspolicy.IsolateAnnotation: "enabled"}}})).To(Succeed())
				for i := range n {
					g.Expect(cluster.Client.Create(ctx, &v1alpha1.NamespaceNetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "bench", Name: fmt.Sprint("p", i)}, Spec: *spec.DeepCopy()})).To(Succeed())
				}
				connection = cluster.Connect()
				b.StartTimer()
				controller, err := run(nspolicy.Options{Config: connection.Config})
				g.Expect(err).NotTo(HaveOccurred())
				g.Eventually(count(requests("networkpolicies", "create")), 10*time.Minute, 20*time.Millisecond).Should(Equal(n + 1))
				b.StopTimer()
				controller.lookAtEverything(g)
				b.ReportMetric(float64(len(connection.Requests()))/float64(n), "requests/policy")
				b.ReportMetric(float64(len(connection.Writes()))/float64(n), "writes/policy")
				connection.Reset()
				controller.lookAtEverything(g)
				b.ReportMetric(float64(len(connection.Requests())), "settled-requests")
				g.Expect(connection.Writes()).To(BeEmpty())
				controller.stop()
				b.StartTimer()
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*n), "ms/policy")
		})
	}
}
