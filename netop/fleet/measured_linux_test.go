package fleet_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"

	"example.com/internal/testing/suite"
	"example.com/netop"
	"example.com/netop/fleet"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

const (
	// measuredEnv makes the test binary a process that runs a fleet and nothing else.
	measuredEnv = "NETOP_MEASURED_FLEET"
	mebibyte    = 1 << 20
)

func TestMain(m *testing.M) {
	if os.Getenv(measuredEnv) == "" {
		suite.Main(m)
	}
	RegisterFailHandler(func(message string, _ ...int) { panic(message) })
	runMeasuredFleet(json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout))
}

// benchInput has the kubeconfigs.
type benchInput struct {
	Management []byte
	Guests     map[string][]byte
	// Profiles is a folder, or empty.
	Profiles string
}

// order is what the measured process is to do before it answers with a [reading].
type order struct {
	// Update names the guests that get options which restart pods.
	Update []string
	// Phase ends one CPU profile, and names the next.
	Phase           string
	Collect, Scrape bool
}

// reading is the measured process at one moment.
type reading struct {
	// Changes counts the clusters that have no failure, and Failures has those of the others.
	Changes  map[fleet.Change]int
	Failures map[string]string

	CPU                             time.Duration
	Goroutines                      int
	GuestWatches, ManagementWatches int64
	// Requests are all but those that start a watch or renew a Lease.
	Requests, WatchStarts, Renewals int64
	LongestRenewalGap               time.Duration
	// LastRequests are those to a guest and to the management cluster.
	LastRequests [2]string
	// CutOffs are the times that an operator could not get at its Lease, or lost it.
	CutOffs, LoggedErrors int64
	FirstError            string

	// These are in bytes, and need [order.Collect].
	Heap, Stacks uint64
	// These need [order.Scrape]. Passed counts the clusters that have made a clean pass.
	Series, Passed int
	ScrapeCPU      time.Duration
}

// measuredFleet is the handle of that process.
type measuredFleet struct {
	Gomega

	process *exec.Cmd
	input   io.Closer
	orders  *json.Encoder
	answers *json.Decoder
}

func startMeasuredFleet(ctx context.Context, g Gomega, input benchInput) *measuredFleet {
	process := exec.CommandContext(ctx, os.Args[0])
	process.Env, process.Stderr = append(os.Environ(), measuredEnv+"=1"), os.Stderr
	orders, err := process.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	answers, err := process.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(process.Start()).To(Succeed())
	m := &measuredFleet{Gomega: g, process: process, input: orders, orders: json.NewEncoder(orders), answers: json.NewDecoder(answers)}
	g.Expect(m.orders.Encode(input)).To(Succeed())
	return m
}

func (m *measuredFleet) ask(o order) (r reading) {
	m.Expect(m.orders.Encode(o)).To(Succeed())
	m.Expect(m.answers.Decode(&r)).To(Succeed())
	return r
}

func (m *measuredFleet) read() reading { return m.ask(order{}) }

func (m *measuredFleet) stop() {
	m.Expect(m.input.Close()).To(Succeed())
	m.Expect(m.process.Wait()).To(Succeed())
}

// memory is a field of the process's status, in MiB. Reading it does not wake the process.
func (m *measuredFleet) memory(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", m.process.Process.Pid))
	m.Expect(err).NotTo(HaveOccurred())
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	m.Expect(err).NotTo(HaveOccurred())
	return kibibytes / 1024
}

// measuredOptions differ between guests in nothing but the connection and the namespace, so that a copy of one is settled too.
func measuredOptions(name string, config *rest.Config, shared *netop.Management) netop.Options {
	plane := name
	if strings.HasPrefix(name, replayedPrefix) {
		plane = originalGuest
	}
	return netop.Options{Config: config, Release: rendertest.Release(rendertest.Version), APIServer: nodesAPI(), Hosted: &netop.Hosted{
		Shared: shared, Namespace: "clusters-" + name, Name: plane, APIServer: render.Endpoint{Host: "kube-apiserver", Port: "6443"}, Settings: hyperShiftSettings(),
	}}
}

func runMeasuredFleet(orders *json.Decoder, answers *json.Encoder) {
	var input benchInput
	Expect(orders.Decode(&input)).To(Succeed())
	profiles := profiler(input.Profiles)
	profiles.begin("start")
	defer pprof.StopCPUProfile()

	var guests, upstairs traffic
	var cutOffs, loggedErrors atomic.Int64
	var firstError atomic.Value
	config := upstairs.config(input.Management)
	config.Impersonate.UserName = "system:serviceaccount:" + fleetAccount + ":" + fleetAccount
	shared, err := netop.NewManagement(config)
	Expect(err).NotTo(HaveOccurred())
	registry := prometheus.NewRegistry()
	clusters, err := fleet.New(fleet.Options{
		Metrics: registry, Leases: &fleet.Leases{Config: config, Namespace: fleetAccount}, Waves: fleet.Waves{Soak: time.Second},
		Logger: funcr.New(func(_, line string) {
			if strings.Contains(line, `"error"=`) && !strings.Contains(line, `"level"=`) && loggedErrors.Add(1) == 1 {
				firstError.Store(line)
			}
		}, funcr.Options{}),
	})
	Expect(err).NotTo(HaveOccurred())
	set := func(name, revision string, adjust func(*netop.Options)) {
		options := measuredOptions(name, guests.config(input.Guests[name]), shared)
		options.Lease.OnRole = func(role netop.Role, _ error) {
			if role == netop.RoleCutOff {
				cutOffs.Add(1)
			}
		}
		adjust(&options)
		Expect(clusters.Set(name, revision, options)).To(Succeed())
	}
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { Expect(clusters.Start(ctx)).To(Succeed()) })
	defer running.Wait()
	defer stop()
	for name := range input.Guests {
		set(name, "1", func(*netop.Options) {})
	}

	for o := (order{}); orders.Decode(&o) == nil; o = (order{}) {
		for _, name := range o.Update {
			set(name, "2", build("new", "multus", "multus-admission-controller")) // one in each cluster
		}
		if o.Phase != "" {
			profiles.begin(o.Phase)
		}
		r := reading{
			Changes: map[fleet.Change]int{}, Failures: map[string]string{}, CPU: cpuTime(), Goroutines: runtime.NumGoroutine(),
			GuestWatches: guests.watches.Load(), ManagementWatches: upstairs.watches.Load(),
			Requests: guests.requests.Load() + upstairs.requests.Load(), WatchStarts: guests.watchStarts.Load() + upstairs.watchStarts.Load(),
			Renewals: guests.renewals.Load() + upstairs.renewals.Load(), LongestRenewalGap: guests.longestGap(),
			LastRequests: [2]string{guests.lastRequest(), upstairs.lastRequest()}, CutOffs: cutOffs.Load(), LoggedErrors: loggedErrors.Load(),
		}
		r.FirstError, _ = firstError.Load().(string)
		r.countClusters(clusters, input)
		if o.Collect {
			r.weigh()
			profiles.write("heap")
			profiles.write("goroutine")
		}
		if o.Scrape {
			r.scrape(registry)
		}
		Expect(answers.Encode(r)).To(Succeed())
	}
}

func (r *reading) countClusters(clusters *fleet.Fleet, input benchInput) {
	for name := range input.Guests {
		manager := clusters.StatusManager(name)
		if manager == nil {
			continue
		}
		if failures := manager.Failures(); len(failures) > 0 {
			r.Failures[name] = fmt.Sprint(failures[0].Source, ": ", failures[0].Err)
		} else if len(manager.Conditions()) > 0 {
			r.Changes[clusters.Status(name).Change]++
		}
	}
}

func (r *reading) weigh() {
	runtime.GC()
	runtime.GC() // the first only sets pooled buffers aside
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	r.Heap, r.Stacks = memory.HeapAlloc, memory.StackInuse
}

func (r *reading) scrape(registry *prometheus.Registry) {
	before := cpuTime()
	families, err := registry.Gather()
	Expect(err).NotTo(HaveOccurred())
	r.ScrapeCPU = cpuTime() - before
	for _, family := range families {
		r.Series += len(family.GetMetric())
		if !strings.HasSuffix(family.GetName(), "pass_duration_seconds") {
			continue
		}
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				if label.GetName() == "result" && label.GetValue() == "success" {
					r.Passed++
				}
			}
		}
	}
}

// profiler is a folder. It does nothing if that is empty.
type profiler string

func (p profiler) create(name string) *os.File {
	file, err := os.Create(filepath.Join(string(p), name+".pprof"))
	Expect(err).NotTo(HaveOccurred())
	return file // the process's end closes it
}

func (p profiler) begin(phase string) {
	if p != "" {
		pprof.StopCPUProfile()
		Expect(pprof.StartCPUProfile(p.create("cpu-" + phase))).To(Succeed())
	}
}

func (p profiler) write(name string) {
	if p != "" {
		Expect(pprof.Lookup(name).WriteTo(p.create(name), 0)).To(Succeed())
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	Expect(syscall.Getrusage(syscall.RUSAGE_SELF, &usage)).To(Succeed())
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
