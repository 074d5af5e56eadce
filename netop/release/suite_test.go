package release_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop/internal/testing/operatortest"
	"example.com/netop/release"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestRelease(t *testing.T) {
	suite.SkipIfShort(t)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "release")
}

// interval is so long that an operator acts only on events, and on [running.resync].
const interval = time.Hour

var (
	cluster *envtest.Cluster
	// Each spec has its own.
	vendor *publisher

	show = operatortest.Show
)

var _ = BeforeSuite(func() {
	cluster = envtest.StartForTest(GinkgoTB(), envtest.Options{OpenShiftCRDs: []string{"apiservers.config.openshift.io", "securitycontextconstraints.security.openshift.io"}})
})

var _ = BeforeEach(func(ctx SpecContext) {
	Expect(cluster.Reset(ctx)).To(Succeed())
	Expect(cluster.Client.Delete(ctx, clusterVersion())).To(Succeed())
	vendor = newPublisher()
})

// running is a started operator, with a log of its requests.
type running struct {
	*envtest.Connection
	clock *hurriedClock
	stop  func()
}

func optionsFor(local fstest.MapFS, connection *envtest.Connection) release.Options {
	connection.Config.QPS = -1
	return release.Options{
		Config: connection.Config, Payload: local, Image: "local", CreateClusterVersion: true, NoAdminGates: true, Namespace: "default", Logger: GinkgoLogr,
		NoLease: true, // its renewals would show in the log of requests
		Timing:  release.Timing{Interval: interval, InstallRetry: time.Millisecond, UpdateRetry: time.Millisecond, ProgressWrites: time.Millisecond},
	}
}

func start(local fstest.MapFS, adjust ...func(*release.Options)) *running {
	GinkgoHelper()
	return startOn(cluster.Connect(), local, adjust...)
}

func startOn(connection *envtest.Connection, local fstest.MapFS, adjust ...func(*release.Options)) *running {
	GinkgoHelper()
	r := &running{Connection: connection, clock: &hurriedClock{}}
	options := optionsFor(local, connection)
	options.Clock = r.clock
	for _, f := range adjust {
		f(&options)
	}
	operator, err := release.New(options)
	Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- operator.Start(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		Expect(<-done).To(Succeed())
	})
	DeferCleanup(r.stop)
	return r
}

func install(ctx context.Context, local fstest.MapFS, adjust ...func(*release.Options)) *running {
	GinkgoHelper()
	r := start(local, adjust...)
	Eventually(ctx, status).Should(beAt("4.22.0"))
	return r
}

// resync ends the pauses between passes, which are shorter than an update's time limit, and returns the status.
func (r *running) resync(ctx context.Context) ([]string, error) {
	r.clock.expire(3 * interval / 2)
	return status(ctx)
}

// awaitPass returns after a whole pass, of a payload that has ConfigMaps.
func (r *running) awaitPass(ctx context.Context) {
	GinkgoHelper()
	listings := func() (count int) {
		for _, request := range r.Requests() {
			if request.Verb == "list" && request.Resource == "configmaps" && request.Namespace == "" {
				count++
			}
		}
		return count
	}
	Eventually(ctx, func() int {
		r.clock.expire(3 * interval / 2)
		return listings()
	}).Should(BeNumerically(">=", listings()+2))
}

// hurriedClock is the wall clock, but can be set ahead, and its timers ended early.
type hurriedClock struct {
	clock.RealClock

	ahead  atomic.Int64
	timers sync.Map // of each clock.Timer, its duration
}

func (c *hurriedClock) Now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

func (c *hurriedClock) NewTimer(duration time.Duration) clock.Timer {
	timer := c.RealClock.NewTimer(duration)
	c.timers.Store(timer, duration)
	return timer
}

func (c *hurriedClock) expire(upTo time.Duration) {
	for timer, duration := range c.timers.Range {
		if duration.(time.Duration) <= upTo {
			c.timers.Delete(timer)
			timer.(clock.Timer).Reset(0)
		}
	}
}

func clusterVersion() *configv1.ClusterVersion {
	return &configv1.ClusterVersion{ObjectMeta: metav1.ObjectMeta{Name: "version"}}
}

// status is that of the ClusterVersion as lines, which read well in a failure.
func status(ctx context.Context) (lines []string, _ error) {
	cv, err := operatortest.Get(ctx, cluster, clusterVersion())
	for _, c := range cv.Status.Conditions {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message), " :"))
	}
	for n, entry := range cv.Status.History {
		lines = append(lines, fmt.Sprintf("history[%d]=%s %s verified=%t %s", n, entry.Version, entry.State, entry.Verified, entry.AcceptedRisks))
	}
	for _, update := range cv.Status.AvailableUpdates {
		lines = append(lines, "offered="+update.Version)
	}
	for _, update := range cv.Status.ConditionalUpdates {
		lines = append(lines, fmt.Sprintf("conditional=%s %s", update.Release.Version, update.Conditions[0].Reason))
	}
	return append(lines, "desired="+cv.Status.Desired.Version), err
}

func beAt(version string) OmegaMatcher {
	return And(show("history[0]="+version+" Completed"), show("Available=True", version), show("Progressing=False"), ContainElements("Failing=False", "desired="+version))
}

// edit merges JSON into the ClusterVersion's spec.
func edit(ctx context.Context, format string, args ...any) {
	GinkgoHelper()
	operatortest.Patch(ctx, cluster, clusterVersion(), `{"spec":`+fmt.Sprintf(format, args...)+`}`)
}

func updateTo(ctx context.Context, image string) {
	GinkgoHelper()
	edit(ctx, `{"desiredUpdate": {"image": %q, "version": null, "force": false}}`, image)
}

func forceTo(ctx context.Context, image string) {
	GinkgoHelper()
	edit(ctx, `{"desiredUpdate": {"image": %q, "version": null, "force": true}}`, image)
}

// value is that of a ConfigMap made by [setting], or empty if there is none.
func value(ctx context.Context, name string) (string, error) {
	live, err := operatortest.Get(ctx, cluster, operatortest.ConfigMap("default", name))
	return live.Data["value"], client.IgnoreNotFound(err)
}

func tamper(ctx context.Context, name string) {
	GinkgoHelper()
	operatortest.Patch(ctx, cluster, operatortest.ConfigMap("default", name), `{"data": {"value": "edited"}}`)
}

func patchStatus(ctx context.Context, object client.Object, status string) {
	GinkgoHelper()
	Expect(cluster.Client.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))).To(Succeed())
}

// report plays an operator. Conditions are such as Available=True.
func report(ctx context.Context, name, version string, conditions ...string) {
	GinkgoHelper()
	operator := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: name}}
	Expect(client.IgnoreAlreadyExists(cluster.Client.Create(ctx, operator))).To(Succeed())
	var encoded []string
	for _, condition := range conditions {
		kind, state, _ := strings.Cut(condition, "=")
		encoded = append(encoded, fmt.Sprintf(`{"type": %q, "status": %q, "reason": "Testing", "lastTransitionTime": "2026-01-01T00:00:00Z"}`, kind, state))
	}
	patchStatus(ctx, operator, fmt.Sprintf(`{"versions": [{"name": "operator", "version": %q}], "conditions": [%s]}`, version, strings.Join(encoded, ",")))
}

func events(ctx context.Context) (found []string, _ error) {
	var list corev1.EventList
	err := cluster.Client.List(ctx, &list, client.MatchingFields{"involvedObject.kind": "ClusterVersion"})
	for _, event := range list.Items {
		found = append(found, event.Type+" "+event.Reason)
	}
	return found, err
}
