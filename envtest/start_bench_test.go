//go:build unix

package envtest_test

import (
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	plain "sigs.k8s.io/controller-runtime/pkg/envtest"

	"example.com/envtest"
)

// BenchmarkStart takes turns between a default cluster and controller-runtime's
// envtest with no CRDs, so that both meet the same load.
func BenchmarkStart(b *testing.B) {
	g := NewWithT(b)
	apiServer, err := envtest.Binary(b.Context(), "kube-apiserver")
	g.Expect(err).NotTo(HaveOccurred())
	etcd, err := envtest.Binary(b.Context(), "etcd")
	g.Expect(err).NotTo(HaveOccurred())

	var ours, theirs cost
	for b.Loop() {
		g.Expect(ours.measure(func() (func() error, error) {
			cluster, err := envtest.Start(b.Context(), envtest.Options{})
			return func() error { return cluster.Stop() }, err
		})).To(Succeed())
		g.Expect(theirs.measure(func() (func() error, error) {
			environment := &plain.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: time.Minute, ControlPlaneStopTimeout: time.Minute}
			environment.ControlPlane.Etcd = &plain.Etcd{Path: etcd}
			environment.ControlPlane.GetAPIServer().Path = apiServer
			_, err := environment.Start()
			return environment.Stop, err
		})).To(Succeed())
	}
	ours.report(b, "")
	theirs.report(b, "plain-")
	b.ReportMetric(ours.start.Seconds()/theirs.start.Seconds(), "x-plain")
	b.ReportMetric(0, "ns/op")
}

type cost struct{ start, stop, cpu time.Duration }

func (c *cost) measure(start func() (stop func() error, err error)) error {
	begun, cpu := time.Now(), cpuTime()
	stop, err := start()
	if err != nil {
		return err
	}
	ready := time.Now()
	err = stop()
	c.start, c.stop, c.cpu = c.start+ready.Sub(begun), c.stop+time.Since(ready), c.cpu+cpuTime()-cpu
	return err
}

func (c *cost) report(b *testing.B, prefix string) {
	for name, total := range map[string]time.Duration{"start-s": c.start, "stop-s": c.stop, "cpu-s": c.cpu} {
		b.ReportMetric(total.Seconds()/float64(b.N), prefix+name)
	}
}

// cpuTime counts this process and those of its children that have ended.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if syscall.Getrusage(who, &usage) == nil {
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
	}
	return total
}
