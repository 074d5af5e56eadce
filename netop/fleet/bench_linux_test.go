package fleet_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop"
	"example.com/netop/fleet"
	"example.com/netop/internal/testing/rendertest"
)

var benchGuests = flag.Int("guests", 20, "the size of BenchmarkFleet's larger fleet; each guest's servers take about 0.5 GiB")

const (
	// measuredEnv makes the test binary a process that runs a fleet and nothing else.
	measuredEnv = "NETOP_MEASURED_FLEET"
	// speedUp is how much faster than the wall clock the operators' clock runs.
	speedUp  = 30
	mebibyte = 1 << 20
)

func TestMain(m *testing.M) {
	if os.Getenv(measuredEnv) == "" {
		suite.Main(m)
	}
	RegisterFailHandler(func(message string, _ ...int) { panic(message) })
	SetDefaultEventuallyTimeout(10 * time.Minute)
	var input benchInput
	Expect(json.NewDecoder(os.Stdin).Decode(&input)).To(Succeed())
	Expect(json.NewEncoder(os.Stdout).Encode(measure(input))).To(Succeed())
}

// benchInput has the kubeconfigs.
type benchInput struct {
	Management []byte
	Guests     map[string][]byte
}

// BenchmarkFleet measures, on Linux, a process that takes over installed AWS
// guests and then idles for an hour on a fast clock. Run it with -benchtime 1x.
func BenchmarkFleet(b *testing.B) {
	g, ctx := NewWithT(b), b.Context()
	management, err := envtest.StartManagement(ctx, envtest.Options{Files: []string{documentedRBAC}})
	g.Expect(err).NotTo(HaveOccurred())
	defer management.Stop() //nolint:errcheck // nothing is left to do

	input := benchInput{Management: management.Kubeconfig(), Guests: map[string][]byte{}}
	measureAt := func(size int) (figures map[string]float64) {
		for n := len(input.Guests); n < size; n++ {
			guest, err := startGuest(ctx, management, fmt.Sprint("guest-", n), envtest.Options{Platform: configv1.AWSPlatformType})
			g.Expect(err).NotTo(HaveOccurred())
			operator, err := netop.New(netop.Options{Config: guest.Config, Clock: guest.Clock, Release: rendertest.Release(rendertest.Version), APIServer: nodesAPI(), Hosted: &netop.Hosted{
				Config: management.Config, Namespace: guest.Namespace, Name: guest.Name, Settings: hyperShiftSettings(),
			}})
			g.Expect(err).NotTo(HaveOccurred())
			g.Eventually(operator.Reconcile, 10*time.Minute, time.Second).WithArguments(ctx, reconcile.Request{}).Should(HaveField("RequeueAfter", BeNumerically(">", 5*time.Second)))
			input.Guests[guest.Name] = guest.Kubeconfig()
		}
		encoded, err := json.Marshal(input)
		g.Expect(err).NotTo(HaveOccurred())
		process := exec.CommandContext(ctx, os.Args[0])
		process.Env, process.Stdin, process.Stderr = append(os.Environ(), measuredEnv+"=1"), bytes.NewReader(encoded), os.Stderr
		output, err := process.Output()
		g.Expect(errors.Join(err, json.Unmarshal(output, &figures))).To(Succeed())
		b.Logf("%d clusters: %s", size, output)
		return figures
	}
	const few = 2
	g.Expect(*benchGuests).To(BeNumerically(">", few), "-guests")
	small, large := measureAt(few), measureAt(*benchGuests)
	for unit := range large {
		b.ReportMetric((large[unit]-small[unit])/float64(*benchGuests-few), unit+"/cluster")
	}
	b.ReportMetric(0, "ns/op")
}

func measure(input benchInput) map[string]float64 {
	var guests, upstairs traffic
	config := upstairs.config(input.Management)
	config.Impersonate.UserName = "system:serviceaccount:" + fleetAccount + ":" + fleetAccount
	shared, err := netop.NewManagement(config)
	Expect(err).NotTo(HaveOccurred())
	registry, clock := prometheus.NewRegistry(), clocktesting.NewFakeClock(time.Now())
	clusters, err := fleet.New(fleet.Options{Metrics: registry, Leases: &fleet.Leases{Config: config, Namespace: fleetAccount}})
	Expect(err).NotTo(HaveOccurred())
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { Expect(clusters.Start(ctx)).To(Succeed()) })
	defer running.Wait()
	defer stop()
	for name, kubeconfig := range input.Guests {
		Expect(clusters.Set(name, "1", netop.Options{
			Config: guests.config(kubeconfig), Release: rendertest.Release(rendertest.Version), Clock: clock, APIServer: nodesAPI(),
			Hosted: &netop.Hosted{Shared: shared, Namespace: "clusters-" + name, Name: name, Settings: hyperShiftSettings()},
		})).To(Succeed())
	}

	passes := func() (total int) {
		for _, count := range gather(registry, "pass_duration_seconds", "cluster") {
			total += count
		}
		return total
	}
	// idle lets time pass, and samples the resident memory meanwhile.
	idle := func(length time.Duration) (requests int64, resident []float64) {
		before := guests.requests.Load() + upstairs.requests.Load()
		ticks := time.NewTicker(time.Second / speedUp)
		defer ticks.Stop()
		for second := range length / time.Second {
			<-ticks.C
			if clock.Step(time.Second); second%60 == 0 {
				resident = append(resident, processMemory("VmRSS"))
			}
		}
		return guests.requests.Load() + upstairs.requests.Load() - before, resident
	}
	Eventually(func() map[string]int { return gather(registry, "pass_duration_seconds", "cluster") }).WithPolling(time.Second).Should(HaveLen(len(input.Guests)))
	Eventually(func() int64 { requests, _ := idle(4 * time.Minute); return requests }).Should(BeZero())
	for name := range input.Guests {
		Expect(clusters.StatusManager(name).Failures()).To(BeEmpty())
	}

	earlierPasses, earlierCPU := passes(), cpuTime()
	requests, resident := idle(time.Hour)
	slices.Sort(resident)
	figures := map[string]float64{
		"resident-MiB": resident[len(resident)/2], "peak-resident-MiB": processMemory("VmHWM"),
		"goroutines":    float64(runtime.NumGoroutine()),
		"guest-watches": float64(guests.watches.Load()), "management-watches": float64(upstairs.watches.Load()),
		"idle-requests": float64(requests), "idle-passes": float64(passes() - earlierPasses), "idle-cpu-s": (cpuTime() - earlierCPU).Seconds(),
	}
	runtime.GC() // the next one empties the pools
	debug.FreeOSMemory()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	figures["live-heap-MiB"], figures["stacks-MiB"] = float64(memory.HeapAlloc)/mebibyte, float64(memory.StackInuse)/mebibyte
	return figures
}

func processMemory(field string) float64 {
	status, err := os.ReadFile("/proc/self/status")
	Expect(err).NotTo(HaveOccurred())
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	Expect(err).NotTo(HaveOccurred())
	return kibibytes / 1024
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	Expect(syscall.Getrusage(syscall.RUSAGE_SELF, &usage)).To(Succeed())
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// traffic counts open watches, and requests other than the renewals of watches and of Leases.
type traffic struct{ requests, watches atomic.Int64 }

func (t *traffic) config(kubeconfig []byte) *rest.Config {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return counter{t, next} })
	return config
}

type counter struct {
	*traffic
	next http.RoundTripper
}

func (c counter) RoundTrip(request *http.Request) (*http.Response, error) {
	isWatch := request.URL.Query().Has("watch")
	if !isWatch && (request.Method != http.MethodPut || !strings.Contains(request.URL.Path, "/leases/")) {
		c.requests.Add(1)
	}
	response, err := c.next.RoundTrip(request)
	if err == nil && isWatch {
		c.watches.Add(1)
		response.Body = watchBody{response.Body, sync.OnceFunc(func() { c.watches.Add(-1) })}
	}
	return response, err
}

type watchBody struct {
	io.ReadCloser
	closed func()
}

func (b watchBody) Close() error {
	b.closed()
	return b.ReadCloser.Close()
}
