package fleet_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/internal/retry"
	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/fleet"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/replay"
)

var (
	benchGuests   = flag.Int("guests", 1000, "the size of BenchmarkFleet's fleet")
	benchReal     = flag.Int("real-guests", 10, "how many of those are real API servers, at about 0.5 GiB each; the rest are replayed")
	benchIdle     = flag.Duration("idle", 3*time.Minute, "how long that fleet idles; in three minutes each cluster resyncs")
	benchProfiles = flag.String("fleet-profiles", "", "a folder for that fleet's heap and goroutine profiles, and a CPU profile of each phase")
)

const (
	realPrefix, replayedPrefix = "real-", "replayed-"
	// originalGuest is the one that is copied. It also has the drift, and no part in the wave.
	originalGuest = realPrefix + "0"

	benchPoll = 250 * time.Millisecond
	// quietSpell without a request shows that a fleet has settled.
	quietSpell = 2 * time.Second
)

// BenchmarkFleet measures, on Linux and by the wall clock, one process that takes over installed
// AWS guests, idles, and then repairs one of them while a wave updates others. Run it with -benchtime 1x -v.
func BenchmarkFleet(b *testing.B) {
	for unit, value := range measureFleet(b.Context(), b, fleetSize{guests: *benchGuests, real: *benchReal, idle: *benchIdle, profiles: *benchProfiles}) {
		b.ReportMetric(value, unit)
	}
	b.ReportMetric(0, "ns/op")
}

var _ = It("The fleet's benchmark finds replayed guests as costly as real ones, and as quiet", func(ctx SpecContext) {
	figures := measureFleet(ctx, GinkgoTB(), fleetSize{guests: 5, real: 2, idle: time.Second})
	Expect(figures).To(HaveKeyWithValue("refused-writes", BeZero()))
	Expect(figures).To(HaveKeyWithValue("idle-requests", BeZero()))
	Expect(figures).To(HaveKeyWithValue("guest-watches/cluster", BeNumerically(">", 0)))
})

type fleetSize struct {
	guests, real int
	idle         time.Duration
	profiles     string
}

// figures are by unit.
type figures map[string]float64

// bench is the servers that the measured fleets run against.
type bench struct {
	Gomega

	log         func(format string, values ...any)
	management  *envtest.Management
	real        map[string]*envtest.Guest
	copies      *replay.Host
	kubeconfigs map[string][]byte
}

func measureFleet(ctx context.Context, t testing.TB, size fleetSize) figures {
	began := time.Now()
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(3*time.Minute + time.Duration(size.guests)*time.Second)
	g.SetDefaultEventuallyPollingInterval(benchPoll)
	g.EnforceDefaultTimeoutsWhenUsingContexts()
	b := &bench{Gomega: g, real: map[string]*envtest.Guest{}, kubeconfigs: map[string][]byte{}, log: func(format string, values ...any) {
		t.Logf("%4.0f s: %s", time.Since(began).Seconds(), fmt.Sprintf(format, values...))
	}}
	b.Expect(size.real).To(BeNumerically(">=", 2), "-real-guests")
	b.Expect(size.guests).To(BeNumerically(">=", 2*size.real), "-guests must be twice -real-guests")
	if size.profiles != "" {
		b.Expect(os.MkdirAll(size.profiles, 0o750)).To(Succeed())
	}
	var err error
	b.management, err = envtest.StartManagement(ctx, envtest.Options{Files: []string{documentedRBAC}})
	b.Expect(err).NotTo(HaveOccurred())
	defer b.management.Stop() //nolint:errcheck // nothing is left to do
	reals, replayed := names(realPrefix, size.real), names(replayedPrefix, size.guests-size.real)
	b.install(ctx, reals)

	b.copies, err = replay.Start(ctx, replay.Options{
		Guest: b.kubeconfigs[originalGuest], Management: b.management.Kubeconfig(), Namespace: b.real[originalGuest].Namespace,
		// The sysctl allowlist is copied to the nodes at each start.
		Routine: func(resource, name string) bool { return resource == "leases" || name == "cni-sysctl-allowlist-ds" },
	})
	b.Expect(err).NotTo(HaveOccurred())
	defer b.copies.Stop()
	b.addCopies(ctx, replayed[:size.real])
	few, fewCopies := b.weigh(ctx, reals), b.weigh(ctx, replayed[:size.real])
	b.addCopies(ctx, replayed[size.real:])

	process, result := b.coldStart(ctx, slices.Concat(reals, replayed), size.profiles)
	defer process.stop()
	maps.Copy(result, b.idle(ctx, process, size.idle))
	held := b.footprint(process)
	for unit := range few {
		if _, isSampled := result[unit]; !isSampled {
			result[unit] = held[unit]
		}
		result[unit+"/cluster"] = (result[unit] - few[unit]) / float64(len(replayed))
	}
	b.log("at rest: %v", result)
	for unit, tolerance := range (figures{"guest-watches": 0, "goroutines": 0.05, "live-heap-MiB": 0.15}) {
		b.Expect(fewCopies[unit]).To(BeNumerically("~", few[unit], tolerance*result[unit+"/cluster"]*float64(size.real)), "%s of %d replayed guests, and of as many real ones", unit, size.real)
	}
	maps.Copy(result, b.repairDuringWave(ctx, process, size.guests, reals[1:]))

	end := process.ask(order{Phase: "end", Scrape: true})
	b.Expect(end.Failures).To(BeEmpty())
	b.Expect(end.Passed).To(Equal(size.guests), "clusters that have made a clean pass")
	maps.Copy(result, figures{
		"series": float64(end.Series), "scrape-cpu-s": end.ScrapeCPU.Seconds(),
		"cut-offs": float64(end.CutOffs), "logged-errors": float64(end.LoggedErrors), "refused-writes": 0,
	})
	if end.FirstError != "" {
		b.log("the first error in the log: %s", end.FirstError)
	}
	for write, count := range b.copies.Refused() {
		b.log("replayed guests refused %d of %s", count, write)
		result["refused-writes"] += float64(count)
	}
	return result
}

func names(prefix string, count int) (all []string) {
	for n := range count {
		all = append(all, fmt.Sprint(prefix, n))
	}
	return all
}

// install starts the real guests, and has a fleet of its own install their networks.
func (b *bench) install(ctx context.Context, names []string) {
	guests := make([]*envtest.Guest, len(names))
	var starting errgroup.Group
	starting.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for n, name := range names {
		starting.Go(func() (err error) {
			guests[n], err = startGuest(ctx, b.management, name, envtest.Options{Platform: configv1.AWSPlatformType})
			return err
		})
	}
	b.Expect(starting.Wait()).To(Succeed())
	for _, guest := range guests {
		b.real[guest.Name], b.kubeconfigs[guest.Name] = guest, guest.Kubeconfig()
	}
	installer := startMeasuredFleet(ctx, b, benchInput{Management: b.management.Kubeconfig(), Guests: b.kubeconfigs})
	defer installer.stop()
	for _, guest := range guests {
		b.Eventually(ctx, Status).WithArguments(guest.Cluster).Should(BeSettledAt(rendertest.Version))
		// OVN-Kubernetes' certificate comes last.
		b.Eventually(ctx, Exists).WithArguments(b.management.Cluster, Object("v1", "Secret", guest.Namespace, "ovn-cert")).Should(BeTrue())
	}
	b.awaitQuiet(ctx, installer, len(names))
	b.log("installed %d real guests", len(names))
}

// addCopies gives each one pass. The name of its namespace goes into the fingerprints of some objects, and those are the operator's to work out.
func (b *bench) addCopies(ctx context.Context, names []string) {
	config, err := clientcmd.RESTConfigFromKubeConfig(b.copies.Management)
	b.Expect(err).NotTo(HaveOccurred())
	for _, name := range names {
		b.kubeconfigs[name], err = b.copies.Add("clusters-" + name)
		b.Expect(err).NotTo(HaveOccurred())
	}
	settle := func(name string) error {
		guest, err := clientcmd.RESTConfigFromKubeConfig(b.kubeconfigs[name])
		if err != nil {
			return err
		}
		options := measuredOptions(name, guest, nil)
		options.Hosted.Config, options.Controllers, options.Lease.Disable = config, []netop.Controller{netop.ControllerNetwork}, true
		operator, err := netop.New(options)
		if err == nil {
			_, err = operator.Reconcile(ctx, reconcile.Request{})
		}
		return err
	}
	b.Expect(b.copies.Settle(func() error {
		var settling errgroup.Group
		settling.SetLimit(2 * runtime.GOMAXPROCS(0))
		for _, name := range names {
			settling.Go(func() error { return settle(name) })
		}
		return settling.Wait()
	})).To(Succeed())
	b.Expect(b.copies.Refused()).To(BeEmpty())
	b.log("made %d copies", len(names))
}

func (b *bench) awaitClean(ctx context.Context, process *measuredFleet, guests int) {
	told := time.Now()
	b.Eventually(ctx, func() reading {
		r := process.read()
		if time.Since(told) > 30*time.Second {
			told = time.Now()
			b.log("%d clusters are clean, and %d failing; first error: %.500q", r.Changes[fleet.ChangeNone], len(r.Failures), r.FirstError)
		}
		return r
	}).Should(HaveField("Changes", Equal(map[fleet.Change]int{fleet.ChangeNone: guests})))
}

// awaitQuiet returns when the last request was seen.
func (b *bench) awaitQuiet(ctx context.Context, process *measuredFleet, guests int) (last time.Time) {
	var requests int64
	b.Eventually(ctx, func(g Gomega) {
		r := process.read()
		if r.Requests != requests || r.Changes[fleet.ChangeNone] != guests {
			requests, last = r.Requests, time.Now()
		}
		g.Expect(time.Since(last)).To(BeNumerically(">", quietSpell), "it is not quiet: %+v", r)
	}).Should(Succeed())
	return last
}

// coldStart returns once the fleet has settled.
func (b *bench) coldStart(ctx context.Context, names []string, profiles string) (*measuredFleet, figures) {
	input := benchInput{Management: b.copies.Management, Guests: map[string][]byte{}, Profiles: profiles}
	for _, name := range names {
		input.Guests[name] = b.kubeconfigs[name]
	}
	began := time.Now()
	process := startMeasuredFleet(ctx, b, input)
	b.awaitClean(ctx, process, len(names))
	clean := time.Since(began)
	quiet := b.awaitQuiet(ctx, process, len(names)).Sub(began)
	r := process.read()
	result := figures{
		"cold-start-s": clean.Seconds(), "cold-start-until-quiet-s": quiet.Seconds(),
		"cold-start-cpu-s": r.CPU.Seconds(), "cold-start-requests": float64(r.Requests + r.WatchStarts + r.Renewals),
	}
	b.log("started %s and %d more: %v", names[0], len(names)-1, result)
	return process, result
}

// weigh returns what a fleet of these guests holds once it has settled.
func (b *bench) weigh(ctx context.Context, names []string) figures {
	process, _ := b.coldStart(ctx, names, "")
	defer process.stop()
	held := b.footprint(process)
	b.log("it holds %v", held)
	return held
}

func (b *bench) footprint(process *measuredFleet) figures {
	resident, peak := process.memory("VmRSS"), process.memory("VmHWM")
	r := process.ask(order{Phase: "collect", Collect: true})
	b.Expect(r.Failures).To(BeEmpty())
	return figures{
		"resident-MiB": resident, "peak-resident-MiB": peak, "live-heap-MiB": float64(r.Heap) / mebibyte, "stacks-MiB": float64(r.Stacks) / mebibyte,
		"goroutines": float64(r.Goroutines), "guest-watches": float64(r.GuestWatches), "management-watches": float64(r.ManagementWatches),
	}
}

func (b *bench) idle(ctx context.Context, process *measuredFleet, length time.Duration) figures {
	const samples = 61
	before, began := process.ask(order{Phase: "idle"}), time.Now()
	var resident []float64
	for range samples {
		retry.Pause(ctx, length/samples)
		resident = append(resident, process.memory("VmRSS"))
	}
	after, seconds := process.read(), time.Since(began).Seconds()
	for n, last := range after.LastRequests {
		if last != before.LastRequests[n] {
			b.log("the idle fleet asked: %s", last)
		}
	}
	return figures{
		"resident-MiB": median(resident), "idle-cores": (after.CPU - before.CPU).Seconds() / seconds,
		"idle-requests": float64(after.Requests - before.Requests), "idle-watch-starts": float64(after.WatchStarts - before.WatchStarts),
		"idle-lease-renewals/s": float64(after.Renewals-before.Renewals) / seconds, "longest-renewal-gap-s": after.LongestRenewalGap.Seconds(),
	}
}

// repairDuringWave counts the repairs that begin while a cluster is rolling out or soaking.
func (b *bench) repairDuringWave(ctx context.Context, process *measuredFleet, guests int, updated []string) figures {
	drifting := b.real[originalGuest]
	var rendered corev1.ConfigMapList
	b.Expect(drifting.Client.List(ctx, &rendered, client.HasLabels{apply.SetLabel})).To(Succeed())
	// They take turns, and stay clear of the number of repairs that makes a fight.
	var drifts []corev1.ConfigMap
	for range 8 {
		drifts = append(drifts, rendered.Items...)
	}
	repair := func() float64 {
		drifted := &drifts[0]
		drifts = drifts[1:]
		return float64(repairTime(ctx, b, drifting, drifted).Milliseconds())
	}
	process.ask(order{Phase: "wave"})
	var atRest, inWave []float64
	for range 5 {
		atRest = append(atRest, repair())
		retry.Pause(ctx, benchPoll)
	}

	began := time.Now()
	process.ask(order{Update: updated})
	b.Eventually(ctx, func(g Gomega) {
		r := process.read()
		if r.Changes[fleet.ChangeRolling] > 0 && len(drifts) > 0 {
			inWave = append(inWave, repair())
		}
		g.Expect(inWave).NotTo(BeEmpty())
		g.Expect(r).To(HaveField("Changes", Equal(map[fleet.Change]int{fleet.ChangeNone: guests})))
	}).Should(Succeed())
	wave := time.Since(began)
	for _, name := range updated {
		multus := DaemonSet("openshift-multus", "multus")
		b.Expect(b.real[name].Client.Get(ctx, client.ObjectKeyFromObject(multus), multus)).To(Succeed())
		b.Expect(multus.Spec.Template.Annotations).To(HaveKeyWithValue(buildAnnotation, "new"))
	}
	b.log("repairs took, in ms, %v at rest and %v during a wave of %d", atRest, inWave, len(updated))
	return figures{"wave-s": wave.Seconds(), "repair-at-rest-ms": median(atRest), "repair-in-wave-ms": median(inWave), "slowest-repair-in-wave-ms": slices.Max(inWave)}
}

// repairTime is how long a deleted object stays away.
func repairTime(ctx context.Context, g Gomega, guest *envtest.Guest, drifted client.Object) time.Duration {
	g.Expect(guest.Client.Delete(ctx, drifted)).To(Succeed())
	began := time.Now()
	g.Eventually(Exists, time.Minute, 5*time.Millisecond).WithArguments(ctx, guest.Cluster, drifted).Should(BeTrue())
	return time.Since(began).Round(time.Millisecond)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
