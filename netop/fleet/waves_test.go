package fleet_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/fleet"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

var waveGuests = flag.Int("wave-guests", 3, "update a fleet of this many guests, each an API server; in waves of one if there are three, else of three")

const buildAnnotation = "example.test/build"

// build stands for a binary that renders some workloads, and a ConfigMap, differently.
func build(name string, workloads ...string) func(*netop.Options) {
	return func(o *netop.Options) {
		o.Patch = func(_ *render.Input, object *unstructured.Unstructured) error {
			switch kind := object.GetKind(); {
			case (kind == "DaemonSet" || kind == "Deployment") && slices.Contains(workloads, object.GetName()):
				return unstructured.SetNestedField(object.Object, name, "spec", "template", "metadata", "annotations", buildAnnotation)
			case kind == "ConfigMap" && object.GetName() == "cni-copy-resources":
				return unstructured.SetNestedField(object.Object, name, "metadata", "annotations", buildAnnotation)
			}
			return nil
		}
	}
}

// build is the one that its Multus pods are of.
func (g *guest) build(ctx context.Context) string {
	GinkgoHelper()
	return Live(ctx, g.Cluster, DaemonSet("openshift-multus", "multus")).Spec.Template.Annotations[buildAnnotation]
}

func (g *guest) multus() envtest.Rollout { return g.DaemonSet("openshift-multus", "multus") }

// generations are those of netop's workloads in both clusters. One that restarts gets another.
func (g *guest) generations(ctx context.Context) map[string]int64 {
	GinkgoHelper()
	var sets appsv1.DaemonSetList
	var below appsv1.DeploymentList
	Expect(g.Client.List(ctx, &sets)).To(Succeed())
	Expect(g.Client.List(ctx, &below)).To(Succeed())
	above, err := g.deployments(ctx)
	Expect(err).NotTo(HaveOccurred())
	found := map[string]int64{}
	for _, set := range sets.Items {
		found[set.Name] = set.Generation
	}
	for _, deployment := range append(above, below.Items...) {
		found[deployment.Name] = deployment.Generation
	}
	delete(found, "cni-sysctl-allowlist-ds") // it runs once after each start
	return found
}

// countingClock shows how often a loop has gone round.
type countingClock struct {
	clock.Clock

	reads atomic.Int64
}

func (c *countingClock) Now() time.Time {
	c.reads.Add(1)
	return c.Clock.Now()
}

// updater is a replica that runs one build for all of some guests.
type updater struct {
	*replica

	steps  *countingClock
	guests []*envtest.Connection
}

func startUpdater(name string, waves fleet.Waves, guests []*guest) *updater {
	GinkgoHelper()
	u := &updater{steps: &countingClock{Clock: clock.RealClock{}}, replica: &replica{
		leases: management.ConnectAs(fleetAccount, fleetAccount), clock: clocktesting.NewFakeClock(time.Now()), registry: prometheus.NewRegistry(),
	}}
	waves.Clock, waves.Revision = u.steps, name
	u.Fleet, u.stop = run(fleet.Options{Metrics: u.registry, Waves: waves, Leases: &fleet.Leases{
		Config: u.leases.Config, Namespace: fleetAccount, Duration: leaseDuration, Clock: u.clock,
	}})
	shared, _ := share()
	for _, g := range guests {
		connection := g.Connect()
		options := g.member(connection, shared)
		build(name, "multus")(&options)
		Expect(u.Set(g.Name, "1", options)).To(Succeed())
		u.guests = append(u.guests, connection)
	}
	return u
}

// changes counts the clusters of some replicas by the change in their metric.
func changes(updaters ...*updater) func() map[string]int {
	return func() map[string]int {
		sums := map[string]int{}
		for _, u := range updaters {
			for change, count := range gather(u.registry, "fleet_cluster_info", "change") {
				sums[change] += count
			}
		}
		return sums
	}
}

// giveChance waits until each replica has had the chance to let another cluster go.
func giveChance(ctx context.Context, updaters ...*updater) {
	GinkgoHelper()
	for _, u := range updaters {
		Eventually(ctx, u.steps.reads.Load).Should(BeNumerically(">", u.steps.reads.Load()+2))
	}
}

var _ = Describe("A new binary", Ordered, func() {
	var guests []*guest
	size := 1
	builtBy := func(ctx context.Context, name string) []*guest {
		return slices.DeleteFunc(slices.Clone(guests), func(g *guest) bool { return g.build(ctx) != name })
	}
	BeforeAll(func(ctx SpecContext) {
		Expect(management.Client.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(fleetAccount))).To(Succeed())
		guests = []*guest{aws, kubevirt, calico}
		for n := len(guests); n < *waveGuests; n++ {
			started, err := startGuest(ctx, management, fmt.Sprint("guest-", n), envtest.Options{Network: &configv1.NetworkSpec{
				NetworkType: "Calico", ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.200.0.0/14", HostPrefix: 23}}, ServiceNetwork: []string{"172.31.0.0/16"},
			}})
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(started.Stop)
			guests, size = append(guests, &guest{started, "4.22.0"}), 3
		}
		DeferCleanup(func(ctx SpecContext) {
			for _, g := range guests {
				Expect(g.multus().Finish(ctx)).To(Succeed())
			}
		})
	})

	It("has replicas that share the clusters without a restart of any pod", func(ctx SpecContext) {
		first := startUpdater("old", fleet.Waves{Size: len(guests)}, guests)
		Eventually(ctx, changes(first)).WithTimeout(10 * time.Minute).Should(Equal(map[string]int{"none": len(guests)}))
		before := map[*guest]map[string]int64{}
		for _, g := range guests {
			g.settle(ctx)
			if g == aws || g == kubevirt { // OVN-Kubernetes' certificate comes last
				Eventually(ctx, Exists).WithArguments(management.Cluster, Object("v1", "Secret", g.Namespace, "ovn-cert")).Should(BeTrue())
			}
			before[g] = g.generations(ctx)
		}
		second := startUpdater("old", fleet.Waves{}, guests)
		Eventually(ctx, changes(second)).Should(Equal(map[string]int{"none": len(guests) / 2}))
		Expect(slices.Concat(first.Running(), second.Running())).To(HaveLen(len(guests)))
		for _, g := range guests {
			Expect(g.generations(ctx)).To(Equal(before[g]))
		}
	})

	It("changes no other cluster when its canary fails, not even after a restart, and can be taken back", func(ctx SpecContext) {
		waves := fleet.Waves{Size: size, Canaries: []string{kubevirt.Name}}
		halted := map[string]int{"failed": 1, "pending": len(guests) - 1}
		Expect(kubevirt.multus().Hold(ctx)).To(Succeed())
		bad := []*updater{startUpdater("bad", waves, guests), startUpdater("bad", waves, guests)}
		Eventually(ctx, changes(bad...)).Should(HaveKey("rolling"))
		Eventually(ctx, kubevirt.build).Should(Equal("bad"))
		Expect(kubevirt.multus().Fail(ctx)).To(Succeed())
		Eventually(ctx, func() map[string]int { kubevirt.Clock.Step(time.Minute); return changes(bad...)() }).Should(Equal(halted))
		Expect(kubevirt.status(ctx)).To(Show("Degraded=True"))
		for _, u := range bad {
			u.stop()
		}
		again := startUpdater("bad", fleet.Waves{Size: len(guests)}, guests)
		Eventually(ctx, changes(again)).Should(Equal(halted))
		giveChance(ctx, again)
		again.stop()
		for n, g := range guests {
			for _, u := range append(bad, again) {
				if g != kubevirt {
					Expect(OperandWrites(u.guests[n].Requests())).To(Or(BeEmpty(), HaveEach(ContainSubstring("leases"))))
				}
			}
		}
		Expect(builtBy(ctx, "bad")).To(ConsistOf(kubevirt))

		old := startUpdater("old", waves, guests)
		Eventually(ctx, kubevirt.build).Should(Equal("old"))
		Expect(kubevirt.multus().Finish(ctx)).To(Succeed())
		Eventually(ctx, changes(old)).Should(Equal(map[string]int{"none": len(guests)}))
	})

	It("reaches the clusters in waves, although a replica is killed half-way", func(ctx SpecContext) {
		for _, g := range guests {
			Expect(g.multus().Hold(ctx)).To(Succeed())
		}
		waves := fleet.Waves{Size: size}
		live := []*updater{startUpdater("new", waves, guests), startUpdater("new", waves, guests)}
		var done []*guest
		for width, killed := 1, false; len(done) < len(guests); width = min(size, len(guests)-len(done)) {
			By(fmt.Sprintf("%d rolling, after %d", width, len(done)))
			expectWave := func() {
				want := map[string]int{"none": len(done), "rolling": width, "pending": len(guests) - len(done) - width}
				for change, count := range want {
					if count == 0 {
						delete(want, change)
					}
				}
				Eventually(ctx, changes(live...)).Should(Equal(want))
				Eventually(ctx, builtBy).WithArguments("new").Should(HaveLen(len(done) + width))
				giveChance(ctx, live...)
				Expect(changes(live...)()).NotTo(HaveKeyWithValue("rolling", BeNumerically(">", width)))
				Expect(builtBy(ctx, "new")).To(HaveLen(len(done) + width))
			}
			expectWave()
			if !killed && len(done) >= len(guests)/2 {
				By("killing a replica that has a cluster in the wave")
				if killed = true; changes(live[0])()["rolling"] == 0 {
					slices.Reverse(live)
				}
				victim, survivor := live[0], live[1]
				for _, connection := range append(victim.guests, victim.leases) {
					connection.Inject(envtest.Fault{Effects: []envtest.Effect{{Status: http.StatusServiceUnavailable}}})
				}
				victim.stop()
				Eventually(ctx, func() []string { survivor.live(ctx, leaseDuration/3); return survivor.Running() }).Should(HaveLen(len(guests)))
				live[0] = startUpdater("new", waves, guests)
				Eventually(ctx, live[0].Running).Should(HaveLen(len(guests) / 2))
				expectWave()
			}
			for _, g := range builtBy(ctx, "new") {
				if !slices.Contains(done, g) {
					Expect(g.multus().Finish(ctx)).To(Succeed())
					done = append(done, g)
				}
			}
		}
		Eventually(ctx, changes(live...)).Should(Equal(map[string]int{"none": len(guests)}))
		Expect(live[0].leases.Requests()).NotTo(ContainElement(HaveField("Status", http.StatusForbidden)))
	})
})

var _ = It("A cluster whose wave has not come still gets what it asks for, and repairs", func(ctx SpecContext) {
	// The canary is never reached, so no wave ever comes.
	clusters, _ := run(fleet.Options{MaxPasses: 1, Waves: fleet.Waves{Canaries: []string{"canary"}}})
	Expect(clusters.Set("canary", "1", netop.Options{Config: unreachable(), Release: rendertest.Release(rendertest.Version)})).To(Succeed())
	shared, _ := share()
	var throttled atomic.Bool
	set := func(name string, adjust ...func(*netop.Options)) {
		options := calico.member(calico.Connect(), shared)
		options.Throttle = func(context.Context) func() { return func() { throttled.Store(true) } }
		for _, f := range append(adjust, build(name, "multus", "multus-admission-controller")) {
			f(&options)
		}
		Expect(clusters.Set("calico", fmt.Sprint(name, options.Release.Version), options)).To(Succeed())
	}
	status := func() fleet.Status { return clusters.Status("calico") }
	pending := HaveField("Change", fleet.ChangePending)
	extra := ConfigMap("openshift-multus", "extra")
	withExtra := func(o *netop.Options) {
		o.Components = []render.Component{{Name: "extra", Render: func(_ *render.Input, out *render.Builder) error {
			out.Add(core.ConfigMap(extra.Name, extra.Namespace))
			return nil
		}}}
	}
	priority := func(class string) {
		Patch(ctx, management.Cluster, calico.HostedControlPlane(), `{"metadata": {"annotations": {"hypershift.openshift.io/control-plane-priority-class": `+class+`}}}`)
	}
	first := calico.operator(management.Connect(), func(o *netop.Options) { o.HoldRestarts = true }, build("1", "multus", "multus-admission-controller"))
	first.AllowRestarts(true)
	converge(ctx, first)
	before := calico.generations(ctx)

	set("2", withExtra)
	Eventually(ctx, status).Should(And(pending, HaveField("Release", calico.version), HaveField("Held", ConsistOf(
		"DaemonSet openshift-multus/multus", "Deployment clusters-calico/multus-admission-controller in cluster management"))))
	calico.expectRepair(ctx)
	calico.settle(ctx)
	Expect(throttled.Load()).To(BeTrue())
	Expect(Exists(ctx, calico.Cluster, extra)).To(BeFalse())
	Expect(Live(ctx, calico.Cluster, ConfigMap("openshift-multus", "cni-copy-resources")).Annotations).To(HaveKeyWithValue(buildAnnotation, "1"))

	By("an operand being turned on and off")
	for _, on := range []bool{true, false} {
		EditOperator(ctx, calico.Cluster, fmt.Sprintf(`{"useMultiNetworkPolicy": %t}`, on))
		Eventually(ctx, Exists).WithArguments(calico.Cluster, DaemonSet("openshift-multus", "multus-networkpolicy")).Should(Equal(on))
	}
	Eventually(ctx, status).Should(pending)

	By("a forecast of the change, and of an upgrade that the cluster knows nothing of")
	Expect(clusters.Forecast(ctx, nil)).To(HaveExactElements(
		And(HaveField("Cluster", "calico"), HaveField("Err", Succeed()),
			HaveField("Plan.Rollouts", ConsistOf(HaveField("Name", "multus"), HaveField("Name", "multus-admission-controller")))),
		And(HaveField("Cluster", "canary"), HaveField("Err", MatchError(ContainSubstring("no route"))))))
	upgrade := clusters.Forecast(ctx, func(_ string, o *netop.Options) { o.Release = rendertest.Release("4.22.9") })[0]
	Expect(upgrade.Err).NotTo(HaveOccurred())
	Expect(upgrade.Plan.Rollouts).To(ContainElement(HaveField("Name", "network-node-identity")))
	Expect(upgrade.Plan.Warnings).To(ContainElement(HaveField("Field", "FeatureGate/cluster")))
	Expect(calico.generations(ctx)).To(Equal(before))

	By("its control plane asking for a restart")
	priority(`"urgent"`)
	Eventually(ctx, calico.build).Should(Equal("2"))
	Eventually(ctx, Exists).WithArguments(calico.Cluster, extra).Should(BeTrue())

	By("a binary that would prune waiting with that")
	set("3")
	Eventually(ctx, status).Should(pending)
	calico.expectRepair(ctx)
	Expect(Exists(ctx, calico.Cluster, extra)).To(BeTrue())

	By("its control plane asking while no operator runs")
	Expect(clusters.Remove(ctx, "calico")).To(Succeed())
	priority("null")
	set("3")
	Eventually(ctx, calico.build).Should(Equal("3"))
	Eventually(ctx, Exists).WithArguments(calico.Cluster, extra).Should(BeFalse())

	By("an upgrade, with no stored settings to go by")
	Expect(clusters.Remove(ctx, "calico")).To(Succeed())
	Expect(management.Client.Delete(ctx, ConfigMap(calico.Namespace, "network-operator-settings"))).To(Succeed())
	set("4", Release("4.22.1"))
	Eventually(ctx, calico.status).Should(BeSettledAt("4.22.1"))
	Expect(calico.build(ctx)).To(Equal("4"))
})

var _ = It("The division of a fleet's Leases keeps nothing from one round to the next", func(ctx SpecContext) {
	rounds := &countingClock{Clock: clock.RealClock{}}
	clusters, _ := run(fleet.Options{Leases: &fleet.Leases{Config: management.ConnectAs(fleetAccount, fleetAccount).Config, Namespace: fleetAccount, Fleet: "busy", Clock: rounds}})
	for rounds.reads.Load() < 100_000 {
		Expect(clusters.Remove(ctx, "none")).To(Succeed()) // which starts a round
		runtime.Gosched()
	}
	runtime.GC()
	runtime.GC() // the profile is a cycle behind
	records := make([]runtime.MemProfileRecord, 100_000)
	count, complete := runtime.MemProfile(records, false)
	Expect(complete).To(BeTrue())
	var held int64
	for _, record := range records[:count] {
		if slices.ContainsFunc(record.Stack(), func(pc uintptr) bool {
			return strings.HasPrefix(runtime.FuncForPC(pc).Name(), "example.com/netop/fleet.")
		}) {
			held += record.InUseBytes()
		}
	}
	Expect(held).To(BeNumerically("<", 1<<20))
})

// If a later binary summed these differently, it would take itself for the cluster's wish and restart every cluster at once.
var _ = It("What a cluster asked for keeps its stored form", func(ctx SpecContext) {
	converge(ctx, calico.operator(management.Connect(), func(o *netop.Options) {
		o.HoldRestarts, o.Asked = true, map[string]string{"issuerURL": "a"}
		o.Hosted.ControlPlane = func(context.Context) (render.ControlPlane, error) {
			return render.ControlPlane{Availability: render.SingleReplica, Labels: map[string]string{"b": "c"}, Tolerations: []corev1.Toleration{{Key: "d", Value: "e"}}}, nil
		}
	}))
	generation := Live(ctx, calico.Cluster, Object("operator.openshift.io/v1", "Network", "", "cluster")).GetGeneration()
	Expect(Live(ctx, management.Cluster, ConfigMap(calico.Namespace, "network-operator-settings")).Data["asked"]).To(MatchJSON(fmt.Sprintf(
		`{"spec": "%d", "release": "c8fe2278a32540b9", "proxy": "d9e0897360ee21a2", "controlPlane": "61f5453d71437011", "tls": "223f22c3592e7ed3", "embedder/issuerURL": "0eb5b8d6f81bc677"}`, generation)))
})
