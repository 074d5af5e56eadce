package fleet_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/limit"
	"example.com/internal/retry"
	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/fleet"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/rendertest"
)

const (
	// soakedEnv makes BenchmarkSoak the process that runs the fleet and nothing else.
	soakedEnv = "NETOP_SOAKED_FLEET"
	// A phase warms up, so that the bursts are spent, and is then measured.
	soakWarmUp, soakWindow = 30 * time.Second, 40 * time.Second
	soakSamples            = 10
)

// soakSample is the fleet's process at one moment. PeakHeap is since the last one, and includes garbage.
type soakSample struct {
	Heap, PeakHeap                   uint64
	Goroutines, Series               int
	ManagementRequests, GuestWatches int64
	CPU                              time.Duration
	// Exceeded has the sources that report a limit, by cluster.
	Exceeded map[string][]string
}

// BenchmarkSoak runs three hostile guests beside a quiet one, first at their limits, which is
// the most that they can cost, and then at ten times those. Run it on Linux, with -benchtime 1x.
func BenchmarkSoak(b *testing.B) {
	g, ctx := NewWithT(b), b.Context()
	if os.Getenv(soakedEnv) != "" {
		runSoakedFleet(b)
		return
	}
	management, err := envtest.StartManagement(ctx, envtest.Options{Files: []string{documentedRBAC}})
	g.Expect(err).NotTo(HaveOccurred())
	defer management.Stop() //nolint:errcheck // nothing is left to do
	guests, input := map[string]*envtest.Guest{}, benchInput{Management: management.Kubeconfig(), Guests: map[string][]byte{}}
	for _, name := range []string{"quiet", "objects", "records", "edits"} {
		guests[name], err = startGuest(ctx, management, name, envtest.Options{Platform: configv1.AWSPlatformType})
		g.Expect(err).NotTo(HaveOccurred())
		input.Guests[name] = guests[name].Kubeconfig()
	}
	sample, stop := startSoakedFleet(b, input)
	defer stop()
	for _, guest := range guests {
		g.Eventually(Status, 10*time.Minute, time.Second).WithArguments(ctx, guest.Cluster).Should(BeSettledAt(rendertest.Version))
	}

	measure := func(phase string, warmUp time.Duration) soakSample {
		retry.Pause(ctx, warmUp)
		start, began := sample(), time.Now()
		end, peak, heaps := start, start.PeakHeap, []uint64{}
		for range soakSamples {
			retry.Pause(ctx, soakWindow/soakSamples)
			end = sample()
			peak, heaps = max(peak, end.PeakHeap), append(heaps, end.Heap)
		}
		// The least is what is held. Any one sample may have a run's lists in it.
		end.Heap, end.ManagementRequests = slices.Min(heaps), end.ManagementRequests-start.ManagementRequests
		seconds, repairs := time.Since(began).Seconds(), repairTimes(b, guests["quiet"])
		figures := map[string]float64{
			"heap-MiB": float64(end.Heap) / mebibyte, "peak-heap-MiB": float64(peak) / mebibyte,
			"goroutines": float64(end.Goroutines), "guest-watches": float64(end.GuestWatches), "series": float64(end.Series),
			"management-requests/s": float64(end.ManagementRequests) / seconds, "cores": (end.CPU - start.CPU).Seconds() / seconds,
			"repair-ms": float64(repairs[len(repairs)/2].Milliseconds()),
		}
		for unit, value := range figures {
			b.ReportMetric(value, phase+"-"+unit)
		}
		b.Logf("%s: %v; heap in turn %v; repairs %v; limits passed %v", phase, figures, heaps, repairs, end.Exceeded)
		g.Expect(end.Exceeded).NotTo(HaveKey("quiet"))
		return end
	}
	measure("quiet", 0)
	editing, stopEditing := context.WithCancel(ctx)
	var editor sync.WaitGroup
	editor.Go(func() { editWithoutEnd(editing, b, guests["edits"]) })
	defer editor.Wait()
	defer stopEditing()
	// A failure is reported only after two minutes. From then on each run writes a status, and both phases must have that cost.
	g.Eventually(Status, 10*time.Minute, time.Second).WithArguments(ctx, guests["edits"].Cluster).Should(Show("Degraded=True", "missing-"))
	var samples []soakSample
	for _, times := range [][2]int{{0, 1}, {1, 10}} {
		floodObjects(b, guests["objects"], times[0], times[1])
		floodRecords(b, guests["records"], times[1])
		samples = append(samples, measure(fmt.Sprint(times[1], "x"), soakWarmUp))
	}
	atLimit, beyond := samples[0], samples[1]
	g.Expect(beyond.Exceeded).To(And(HaveKey("objects"), HaveKey("records"), HaveKey("edits")))
	g.Expect(beyond.Heap).To(BeNumerically("<", atLimit.Heap*5/4))
	g.Expect(beyond.Goroutines).To(BeNumerically("<", atLimit.Goroutines*11/10))
	g.Expect(beyond.ManagementRequests).To(BeNumerically("<", atLimit.ManagementRequests*5/4))
	b.ReportMetric(0, "ns/op")
}

// repairTimes returns, sorted, how long a deleted ConfigMap stays away. Each is another, so that this is no fight.
func repairTimes(b *testing.B, guest *envtest.Guest) (times []time.Duration) {
	g, ctx := NewWithT(b), b.Context()
	var rendered corev1.ConfigMapList
	g.Expect(guest.Client.List(ctx, &rendered, client.HasLabels{apply.SetLabel})).To(Succeed())
	for _, drifted := range rendered.Items[:5] {
		times = append(times, repairTime(ctx, g, guest, &drifted))
	}
	slices.Sort(times)
	return times
}

func mergePatch(format string, values ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, values...))
}

// floodObjects goes from one multiple of the limits to another.
func floodObjects(b *testing.B, guest *envtest.Guest, from, to int) {
	g, ctx, limits := NewWithT(b), b.Context(), limit.For(true)
	// Three kinds of large objects fill the cache between them.
	const large = 250_000
	largeOnes, padding := limits.Selection/large-1, `"annotations":{"a":"`+strings.Repeat("x", large)+`"}`
	var creating errgroup.Group
	creating.SetLimit(4)
	add := func(atLimit int, apiVersion, kind, namespace, metadata, rest string) {
		for n := from * atLimit; n < to*atLimit; n++ {
			creating.Go(func() error {
				object := &unstructured.Unstructured{}
				if err := object.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{%s}%s}`, apiVersion, kind, metadata, rest)); err != nil {
					return err
				}
				object.SetNamespace(namespace)
				object.SetName(fmt.Sprint("hostile-", n))
				return guest.Client.Create(ctx, object)
			})
		}
	}
	const ownAPI = "network.operator.openshift.io/v1"
	add(limits.PKIs, ownAPI, "OperatorPKI", "default", "", `,"spec":{"targetCert":{"commonName":"hostile"}}`)
	add(limits.EgressRouters, ownAPI, "EgressRouter", "default", "",
		`,"spec":{"mode":"Redirect","networkInterface":{"macvlan":{"mode":"Bridge"}},"addresses":[{"ip":"192.0.2.10/24","gateway":"192.0.2.1"}],"redirect":{}}`)
	add(100, "v1", "ConfigMap", "default", `"labels":{"config.openshift.io/inject-trusted-cabundle":"true"}`, "")
	add(largeOnes, "v1", "ConfigMap", "openshift-config-managed", padding+`,"labels":{"console.openshift.io/dashboard":"true"}`, "")
	add(largeOnes, "v1", "ServiceAccount", "openshift-config", padding+`,"labels":{"`+apply.SetLabel+`":"hosted"}`, "")
	add(largeOnes, "v1", "Secret", "default", padding+`,"labels":{"auth.openshift.io/managed-certificate-type":"target"}`, "")
	g.Expect(creating.Wait()).To(Succeed())
	if to == 1 { // these are refused whole, and would keep the main pass from the rest
		return
	}
	g.Expect(guest.Client.Patch(ctx, Object("config.openshift.io/v1", "Proxy", "", "cluster"),
		mergePatch(`{"spec":{"httpProxy":"http://127.0.0.1:1","readinessEndpoints":[%s]}}`, numbered(to*limits.ReadinessEndpoints, `"http://%d.test"`)))).To(Succeed())
	g.Expect(guest.Client.Patch(ctx, Object("config.openshift.io/v1", "Network", "", "cluster"),
		mergePatch(`{"spec":{"clusterNetwork":[%s]}}`, numbered(to*limits.Ranges, `{"cidr":"fd01:%x::/48","hostPrefix":64}`)))).To(Succeed())
	g.Expect(guest.Client.Patch(ctx, Object("operator.openshift.io/v1", "Network", "", "cluster"),
		mergePatch(`{"metadata":{"managedFields":[{}]},"spec":{"additionalNetworks":[%s]}}`, numbered(to*limits.AdditionalNetworks, `{"name":"n%d","type":"Raw"}`)))).To(Succeed())
}

// floodRecords overwrites what the operator stores, and adds conditions.
func floodRecords(b *testing.B, guest *envtest.Guest, times int) {
	g, ctx := NewWithT(b), b.Context()
	prints, err := json.Marshal(randomFingerprints())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(guest.Client.Patch(ctx, ConfigMap("openshift-network-operator", "applied-fingerprints"), mergePatch(`{"binaryData":%s}`, prints))).To(Succeed())
	g.Expect(guest.Client.Status().Patch(ctx, Object("operator.openshift.io/v1", "Network", "", "cluster"), mergePatch(`{"status":{"conditions":[%s]}}`,
		numbered(times*200, `{"type":"Added%d","status":"True","lastTransitionTime":"2026-01-01T00:00:00Z"}`)))).To(Succeed())
	operator := Object("config.openshift.io/v1", "ClusterOperator", "", "network")
	g.Expect(guest.Client.Patch(ctx, operator, mergePatch(`{"metadata":{"annotations":{%q:%q}}}`,
		inventoryAnnotation, numbered(times*limit.ManagementLeftovers, "management/g%d.test/things/"+guest.Namespace+"/a")))).To(Succeed())
	if times > 1 {
		patch := mergePatch(`{"status":{"relatedObjects":[%s]}}`, numbered(times*limit.For(true).Leftovers, `{"group":"g","resource":"r","name":"%d"}`))
		// On a busy machine the API server can time out over so long a list.
		g.Eventually(func() error { return guest.Client.Status().Patch(ctx, operator, patch) }, 5*time.Minute, time.Second).Should(Succeed())
	}
}

// editWithoutEnd names ever new ConfigMaps in the proxy, and edits one that is copied to the management cluster, at twenty times the pace of runs.
func editWithoutEnd(ctx context.Context, b *testing.B, guest *envtest.Guest) {
	for n := 0; retry.Pause(ctx, limit.For(true).Runs.Interval()/20); n++ {
		for object, patch := range map[client.Object]client.Patch{
			Object("config.openshift.io/v1", "Proxy", "", "cluster"): mergePatch(`{"spec":{"trustedCA":{"name":"missing-%d"}}}`, n),
			ConfigMap("openshift-ovn-kubernetes", "ovn-ca"):          mergePatch(`{"data":{"note":"%d"}}`, n),
		} {
			if err := guest.Client.Patch(ctx, object, patch); err != nil && ctx.Err() == nil {
				b.Error(err)
			}
		}
	}
}

// startSoakedFleet asks for a sample on the process's standard input, and reads it from its third descriptor.
func startSoakedFleet(b *testing.B, input benchInput) (sample func() soakSample, stop func()) {
	g := NewWithT(b)
	answers, answering, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	process := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkSoak$", "-test.benchtime=1x")
	process.Env, process.Stderr, process.ExtraFiles = append(os.Environ(), soakedEnv+"=1", "GOGC=100"), os.Stderr, []*os.File{answering}
	questions, err := process.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(process.Start()).To(Succeed())
	g.Expect(answering.Close()).To(Succeed())
	ask, hear := json.NewEncoder(questions), json.NewDecoder(answers)
	g.Expect(ask.Encode(input)).To(Succeed())
	sample = func() (s soakSample) {
		g.Expect(ask.Encode(true)).To(Succeed())
		g.Expect(hear.Decode(&s)).To(Succeed())
		return s
	}
	return sample, func() {
		g.Expect(questions.Close()).To(Succeed())
		g.Expect(process.Wait()).To(Succeed())
		g.Expect(answers.Close()).To(Succeed())
	}
}

func runSoakedFleet(b *testing.B) {
	RegisterTestingT(b)
	var input benchInput
	questions, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.NewFile(3, "answers"))
	Expect(questions.Decode(&input)).To(Succeed())
	var guests, upstairs traffic
	config := upstairs.config(input.Management)
	config.Impersonate.UserName = "system:serviceaccount:" + fleetAccount + ":" + fleetAccount
	shared, err := netop.NewManagement(config)
	Expect(err).NotTo(HaveOccurred())
	registry := prometheus.NewRegistry()
	clusters, err := fleet.New(fleet.Options{Metrics: registry})
	Expect(err).NotTo(HaveOccurred())
	for name, kubeconfig := range input.Guests {
		Expect(clusters.Set(name, "1", netop.Options{
			Config: guests.config(kubeconfig), Release: rendertest.Release(rendertest.Version), APIServer: nodesAPI(),
			Hosted: &netop.Hosted{Shared: shared, Namespace: "clusters-" + name, Name: name, Settings: hyperShiftSettings()},
		})).To(Succeed())
	}
	ctx, stop := context.WithCancel(b.Context())
	var running sync.WaitGroup
	var peak atomic.Uint64
	running.Go(func() { Expect(clusters.Start(ctx)).To(Succeed()) })
	running.Go(func() {
		for retry.Pause(ctx, 20*time.Millisecond) {
			peak.Store(max(peak.Load(), heapInUse()))
		}
	})
	defer running.Wait()
	defer stop()

	for asked := false; questions.Decode(&asked) == nil; {
		runtime.GC()
		runtime.GC() // the first only sets pooled buffers aside
		s := soakSample{
			Heap: heapInUse(), PeakHeap: peak.Swap(0), Goroutines: runtime.NumGoroutine(), CPU: cpuTime(),
			ManagementRequests: upstairs.requests.Load(), GuestWatches: guests.watches.Load(), Exceeded: map[string][]string{},
		}
		families, err := registry.Gather()
		Expect(err).NotTo(HaveOccurred())
		for _, family := range families {
			s.Series += len(family.GetMetric())
		}
		for _, name := range clusters.Running() {
			for _, failure := range clusters.StatusManager(name).Failures() {
				if failure.Err.Reason == netop.ReasonLimitExceeded {
					s.Exceeded[name] = append(s.Exceeded[name], string(failure.Source))
				}
			}
		}
		Expect(answers.Encode(s)).To(Succeed())
	}
}

func heapInUse() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
