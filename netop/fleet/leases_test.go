package fleet_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/fleet"
	"example.com/netop/internal/testing/rendertest"
)

const leaseDuration = time.Minute

// replica is one process of a fleet. Each has a clock of its own, as machines do.
type replica struct {
	*fleet.Fleet

	leases   *envtest.Connection
	clock    *clocktesting.FakeClock
	registry *prometheus.Registry
	stop     func()
}

func startReplica(name string, maxClusters int) *replica {
	GinkgoHelper()
	r := &replica{leases: management.ConnectAs(fleetAccount, fleetAccount), clock: clocktesting.NewFakeClock(time.Now()), registry: prometheus.NewRegistry()}
	r.Fleet, r.stop = run(fleet.Options{Metrics: r.registry, Leases: &fleet.Leases{
		Config: r.leases.Config, Namespace: fleetAccount, Replica: name, MaxClusters: maxClusters, Duration: leaseDuration, Clock: r.clock,
	}})
	return r
}

// unstartedReplica is for a spec in which the first round must find all the clusters.
func unstartedReplica() *replica {
	GinkgoHelper()
	connection := management.ConnectAs(fleetAccount, fleetAccount)
	clusters, err := fleet.New(fleet.Options{Logger: GinkgoLogr, Leases: &fleet.Leases{Config: connection.Config, Namespace: fleetAccount}})
	Expect(err).NotTo(HaveOccurred())
	return &replica{Fleet: clusters, leases: connection}
}

func (r *replica) runUntilStopped(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() { done <- r.Start(ctx) }()
	return func() {
		cancel()
		Expect(<-done).To(Succeed())
	}
}

// setIdle adds clusters whose operators only publish status, for specs about the division alone.
func (r *replica) setIdle(names ...string) *replica {
	GinkgoHelper()
	for _, name := range names {
		connection := management.Connect()
		connection.Inject(envtest.Fault{Effects: []envtest.Effect{{Delay: time.Hour}}})
		Expect(r.Set(name, "1", netop.Options{
			Config: connection.Config, Release: rendertest.Release("4.22.0"), Controllers: []netop.Controller{}, Lease: netop.Lease{Disable: true},
		})).To(Succeed())
	}
	return r
}

// live lets time pass for the replica, a renewal at a time.
func (r *replica) live(ctx context.Context, length time.Duration) {
	GinkgoHelper()
	renewals := func() int {
		return len(slices.DeleteFunc(r.leases.Writes(), func(w envtest.Request) bool {
			return w.Verb != "update" || w.Status != http.StatusOK || !strings.Contains(w.Name, "-replica-")
		}))
	}
	Eventually(ctx, r.leases.Requests).Should(ContainElement(HaveField("Verb", "watch")))
	for range length / (leaseDuration / 3) {
		before := renewals()
		r.clock.Step(leaseDuration / 3)
		Eventually(ctx, renewals).Should(BeNumerically(">", before))
	}
}

func (r *replica) unowned() int { return gather(r.registry, "unowned_clusters", "fleet")["netop"] }

func leases(ctx context.Context) ([]coordinationv1.Lease, error) {
	var list coordinationv1.LeaseList
	err := management.Client.List(ctx, &list, client.InNamespace(fleetAccount))
	return list.Items, err
}

var _ = Describe("Replicas of a fleet", func() {
	BeforeEach(func(ctx SpecContext) {
		Expect(management.Client.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(fleetAccount))).To(Succeed())
	})

	// Replicas of two releases run side by side during an update, and the Leases' names are their locks.
	It("respect the Leases of format version 1", func(ctx SpecContext) {
		const clusterLease = "netop-cluster-b1f51a511f1da0cd348b8f85"
		for _, stored := range []string{
			`{metadata: {name: netop-replica-old}, spec: {holderIdentity: old, leaseDurationSeconds: 60, renewTime: "2026-12-01T12:00:00.000000Z"}}`,
			`{metadata: {name: ` + clusterLease + `, annotations: {networkoperator.openshift.io/cluster: red}}, spec: {holderIdentity: netop-replica-old}}`,
		} {
			lease := &coordinationv1.Lease{}
			Expect(yaml.UnmarshalStrict([]byte(stored), lease)).To(Succeed())
			lease.Namespace, lease.Labels = fleetAccount, map[string]string{"networkoperator.openshift.io/fleet": "netop"}
			Expect(management.Client.Create(ctx, lease)).To(Succeed())
		}
		r := startReplica("new", 0).setIdle("red", "blue")
		Eventually(ctx, r.Running).Should(ConsistOf("blue"))
		Expect(leases(ctx)).To(ContainElement(HaveField("Name", "netop-cluster-16477688c0e00699c6cfa449")), "blue's")

		old := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: fleetAccount, Name: "netop-replica-old"}}
		Expect(management.Client.Patch(ctx, old, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"holderIdentity":null}}`)))).To(Succeed())
		Eventually(ctx, r.Running).Should(ConsistOf("blue", "red"))
		Expect(leases(ctx)).To(ContainElement(And(HaveField("Name", clusterLease), HaveField("Spec.HolderIdentity", HaveValue(HavePrefix("netop-replica-"))))))
	})

	It("take over the clusters of one that dies, and not before it has stopped writing", func(ctx SpecContext) {
		guests := []*guest{calico} // of two, the second replica would ask for one
		join := func(name string) (*replica, []*envtest.Connection) {
			r := startReplica(name, 0)
			shared, _ := share()
			var connections []*envtest.Connection
			for n, g := range guests {
				connections = append(connections, g.Connect())
				Expect(r.Set(g.Name, "1", g.member(connections[n], shared))).To(Succeed())
			}
			return r, connections
		}
		first, firstConnections := join("first")
		Eventually(ctx, first.Running).Should(ConsistOf("calico"))
		second, secondConnections := join("second")
		for range 6 {
			first.live(ctx, leaseDuration/3)
			second.live(ctx, leaseDuration/3)
		}
		calico.settle(ctx)

		By("the first losing the management cluster, with its requests hanging")
		heal := first.leases.Inject(envtest.Fault{Effects: []envtest.Effect{{Delay: time.Hour}}})
		first.clock.Step(leaseDuration * 2 / 3)
		Eventually(ctx, first.Running).Should(BeEmpty())
		second.live(ctx, leaseDuration/3)
		Expect(second.Running()).To(BeEmpty())
		for n := range guests {
			Expect(secondConnections[n].Requests()).To(BeEmpty())
			firstConnections[n].Reset()
		}

		By("the second waiting out the Lease")
		Eventually(ctx, func() []string { second.live(ctx, leaseDuration/3); return second.Running() }).Should(ConsistOf("calico"))
		heal()
		for n, g := range guests {
			g.expectRepair(ctx)
			Expect(firstConnections[n].Requests()).To(BeEmpty())
		}
		Expect(second.leases.Requests()).NotTo(ContainElement(HaveField("Status", http.StatusForbidden)))
	})

	It("divide the clusters within their caps, count those left over, and hand over at once when stopped", func(ctx SpecContext) {
		before := goleak.IgnoreCurrent()
		names := []string{"a", "b", "clusters-c/c", "d", "e"}
		first, second := startReplica("first", 2).setIdle(names...), startReplica("second", 2).setIdle(names...)
		Eventually(ctx, func() [][]string { return [][]string{first.Running(), second.Running()} }).Should(HaveEach(HaveLen(2)))
		Expect(first.Running()).NotTo(ContainElement(BeElementOf(second.Running())))
		Eventually(ctx, first.unowned).Should(Equal(1))

		By("a third joining")
		third := startReplica("third", 0).setIdle(names...)
		Eventually(ctx, third.Running).Should(HaveLen(1))
		Eventually(ctx, first.unowned).Should(BeZero())

		By("the first stopping, with no time passing")
		first.stop()
		Eventually(ctx, third.Running).Should(HaveLen(3))
		Expect(slices.Concat(second.Running(), third.Running())).To(ConsistOf(names))

		By("only renewing their own Leases when idle")
		Eventually(ctx, leases).Should(HaveLen(len(names) + 2))
		Eventually(ctx, func() []envtest.Request {
			third.leases.Reset()
			for range 2 {
				before := len(third.leases.Writes())
				second.clock.Step(leaseDuration / 3)
				third.clock.Step(leaseDuration / 3)
				Eventually(ctx, func(g Gomega) {
					g.Expect(third.leases.Writes()).To(HaveLen(before + 1))
					all, err := leases(ctx)
					g.Expect(err).NotTo(HaveOccurred())
					for _, r := range []*replica{second, third} {
						g.Expect(all).To(ContainElement(HaveField("Spec.RenewTime", And(Not(BeNil()), HaveField("Time", BeTemporally("~", r.clock.Now(), time.Microsecond))))))
					}
				}).Should(Succeed())
			}
			return third.leases.Requests()
		}).Should(HaveEach(HaveField("Verb", "update")))

		By("giving up the Leases of removed clusters")
		for _, name := range names {
			Expect(second.Remove(ctx, name)).To(Succeed())
			Expect(third.Remove(ctx, name)).To(Succeed())
		}
		Eventually(ctx, leases).Should(HaveLen(2))
		second.stop()
		third.stop()
		Expect(third.registry.Gather()).To(BeEmpty())
		Eventually(ctx, func() error { return goleak.Find(before) }).Should(Succeed())
	})

	It("start the first of many clusters before they have the Leases of the rest", func(ctx SpecContext) {
		const many = 40
		r := unstartedReplica()
		for n := range many {
			r.setIdle(fmt.Sprintf("c%02d", n))
		}
		last := make(chan struct{})
		goOn := sync.OnceFunc(func() { close(last) })
		var written atomic.Int32
		r.leases.AfterChange(func(w envtest.Request) {
			if strings.Contains(w.Name, "-cluster-") && written.Add(1) == many {
				<-last
			}
		})
		defer r.runUntilStopped(ctx)()
		defer goOn()
		Eventually(ctx, r.Running).ShouldNot(BeEmpty())
		goOn()
		Eventually(ctx, r.Running).Should(HaveLen(many))
	})

	It("keep the Lease of a cluster that they have no room for, whose next operator so has the last one's identity", func(ctx SpecContext) {
		full := startReplica("full", 1).setIdle("a")
		Eventually(ctx, full.Running).Should(ConsistOf("a"))
		leaving := startReplica("leaving", 0).setIdle("b")
		Eventually(ctx, leaving.Running).Should(ConsistOf("b"))
		uids := func(ctx context.Context) (found []types.UID, err error) {
			all, err := leases(ctx)
			for _, lease := range all {
				if strings.Contains(lease.Name, "-cluster-") {
					found = append(found, lease.UID)
				}
			}
			return found, err
		}
		before, err := uids(ctx)
		Expect(before, err).To(HaveLen(2))
		full.setIdle("b")
		leaving.stop()
		Eventually(ctx, leases).Should(HaveLen(3), "the two clusters', and one replica's")
		Expect(uids(ctx)).To(Equal(before))

		next := unstartedReplica().setIdle("a", "b")
		defer next.runUntilStopped(ctx)()
		Eventually(ctx, next.Running).Should(ConsistOf("b"))
		Expect(uids(ctx)).To(Equal(before))
	})

	It("even out their loads within their caps, and run no cluster twice meanwhile", func(ctx SpecContext) {
		names := []string{"a", "b", "c", "d", "e", "f", "g"}
		replicas := []*replica{startReplica("first", 0).setIdle(names...)}
		loads := func() (counts []int) {
			seen := sets.New[string]()
			for _, r := range slices.Backward(replicas) { // clusters move to later ones, so none is seen on both sides of a move
				running := r.Running()
				Expect(seen.HasAny(running...)).To(BeFalse())
				seen.Insert(running...)
				counts = append(counts, len(running))
			}
			return counts
		}
		Eventually(ctx, loads).Should(ConsistOf(7))
		replicas = append(replicas, startReplica("small", 1).setIdle(names...))
		Eventually(ctx, loads).Should(ConsistOf(6, 1))
		replicas = append(replicas, startReplica("third", 0).setIdle(names...))
		Eventually(ctx, loads).Should(ConsistOf(3, 1, 3))

		By("taking back a cluster that a replica asked for before it died")
		all, err := leases(ctx)
		Expect(err).NotTo(HaveOccurred())
		asked := &all[0]
		Expect(management.Client.Patch(ctx, asked, client.RawPatch(types.MergePatchType,
			[]byte(`{"metadata": {"annotations": {"networkoperator.openshift.io/claimed-by": "netop-replica-gone"}}}`)))).To(Succeed())
		Eventually(ctx, leases).Should(HaveEach(HaveField("Annotations", Not(HaveKey(HaveSuffix("claimed-by"))))))
		Eventually(ctx, loads).Should(ConsistOf(3, 1, 3))
	})

	It("start again under a new Lease when theirs is deleted", func(ctx SpecContext) {
		only := startReplica("only", 0).setIdle("a")
		Eventually(ctx, func() *netop.StatusManager { return only.StatusManager("a") }).ShouldNot(BeNil())
		earlier := only.StatusManager("a")
		Expect(management.Client.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(fleetAccount))).To(Succeed())
		Eventually(ctx, func(g Gomega) {
			only.clock.Step(leaseDuration / 12)
			g.Expect(leases(ctx)).To(HaveLen(2))
			g.Expect(only.StatusManager("a")).To(And(Not(BeNil()), Not(BeIdenticalTo(earlier))))
		}).Should(Succeed())
	})

	DescribeTable("are refused with the field that is wrong", func(leases fleet.Leases, phrase string) {
		Expect(fleet.New(fleet.Options{Leases: &leases})).Error().To(MatchError(ContainSubstring(phrase)))
	},
		Entry("no config", fleet.Leases{Namespace: "a"}, "Leases.Config"),
		Entry("no namespace", fleet.Leases{Config: &rest.Config{}}, "Leases.Namespace"),
		Entry("a name that no Lease could have", fleet.Leases{Config: &rest.Config{}, Namespace: "a", Fleet: "A/B"}, "Leases.Fleet"),
		Entry("a negative cap", fleet.Leases{Config: &rest.Config{}, Namespace: "a", MaxClusters: -1}, "Leases.MaxClusters"),
		Entry("seconds given as nanoseconds", fleet.Leases{Config: &rest.Config{}, Namespace: "a", Duration: 60}, "Leases.Duration"),
	)
})
