//go:build unix

package envtest_test

import (
	"context"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	plain "sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/envtest/match"
	"example.com/netop"
)

// BenchmarkStart takes turns, so that all meet the same load, between three ways to a cluster with a network:
// this harness, controller-runtime's envtest with the same CRDs (plain-), and a clone of an installed cluster
// (clone-). Nothing is started ahead. A clone needs no install, so its pass-s is a new operator's first pass.
func BenchmarkStart(b *testing.B) {
	log.SetLogger(logr.Discard()) // or plain envtest complains among the results
	g, ctx := NewWithT(b), b.Context()
	g.SetDefaultEventuallyTimeout(2 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	installed := envtest.StartForTest(b, envtest.Options{})
	installNetwork(ctx, g, installed)

	spent := costs{}
	life := func(prefix string, start func() (*envtest.Cluster, error), work string, do func(context.Context, Gomega, *envtest.Cluster)) {
		var cluster *envtest.Cluster
		cpu := cpuTime()
		spent.time(prefix+"start-s", func() {
			var err error
			cluster, err = start()
			g.Expect(err).NotTo(HaveOccurred())
		})
		defer func() {
			spent.time(prefix+"stop-s", func() { g.Expect(cluster.Stop()).To(Succeed()) })
			spent[prefix+"cpu-s"] += cpuTime() - cpu
		}()
		spent.time(prefix+work, func() { do(ctx, g, cluster) })
	}
	for b.Loop() {
		life("", func() (*envtest.Cluster, error) { return envtest.Start(ctx, envtest.Options{}) }, "install-s", installNetwork)
		life("plain-", func() (*envtest.Cluster, error) { return startPlain(ctx, g) }, "install-s", installNetwork)
		life("clone-", func() (*envtest.Cluster, error) { return installed.Clone(ctx) }, "pass-s", reconcileOnce)
	}
	for name, total := range spent {
		b.ReportMetric(total.Seconds()/float64(b.N), name)
	}
	b.ReportMetric(spent["start-s"].Seconds()/spent["plain-start-s"].Seconds(), "x-plain")
	b.ReportMetric(0, "ns/op")
}

func startPlain(ctx context.Context, g Gomega) (*envtest.Cluster, error) {
	apiServer, err := envtest.Binary(ctx, "kube-apiserver")
	g.Expect(err).NotTo(HaveOccurred())
	etcd, err := envtest.Binary(ctx, "etcd")
	g.Expect(err).NotTo(HaveOccurred())
	environment := &plain.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: time.Minute, ControlPlaneStopTimeout: time.Minute}
	environment.ControlPlane.Etcd = &plain.Etcd{Path: etcd}
	environment.ControlPlane.GetAPIServer().Path = apiServer
	// No pod serves the network's webhooks.
	environment.ControlPlane.GetAPIServer().Configure().Append("disable-admission-plugins", "ValidatingAdmissionWebhook", "MutatingAdmissionWebhook")
	return envtest.StartOn(ctx, environment)
}

func newOperator(g Gomega, cluster *envtest.Cluster) *netop.Operator {
	operator, err := netop.New(netop.Options{Config: cluster.Config, Release: envtest.Release("4.22.0"), Lease: netop.Lease{Disable: true}})
	g.Expect(err).NotTo(HaveOccurred())
	return operator
}

func installNetwork(ctx context.Context, g Gomega, cluster *envtest.Cluster) {
	operator, ended := newOperator(g, cluster), make(chan error, 1)
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() { ended <- operator.Start(running) }()
	g.Eventually(ctx, match.ClusterOperator(cluster.Client, "network")).Should(match.BeSettled())
	stop()
	g.Expect(<-ended).To(Succeed())
}

func reconcileOnce(ctx context.Context, g Gomega, cluster *envtest.Cluster) {
	g.Expect(match.ClusterOperator(cluster.Client, "network")(ctx)).To(match.BeSettled())
	g.Expect(newOperator(g, cluster).Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
}

// costs are totals, by the name of the metric.
type costs map[string]time.Duration

func (c costs) time(name string, do func()) {
	begun := time.Now()
	do()
	c[name] += time.Since(begun)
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
