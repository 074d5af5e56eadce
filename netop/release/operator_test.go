package release_test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing/fstest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"go.uber.org/goleak"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"example.com/envtest"
	"example.com/netop/internal/testing/operatortest"
	"example.com/netop/release"
)

var _ = Describe("An operator", func() {
	It("is not made from bad options, a bad payload or bad keys", func() {
		Expect(release.New(release.Options{Timing: release.Timing{Interval: -1}})).Error().
			To(And(MatchError(release.ErrInvalidOptions), MatchError(MatchRegexp(`(?s)Config.*Payload.*Interval`))))
		Expect(release.New(optionsFor(fstest.MapFS{}, cluster.Connect()))).Error().To(MatchError(release.ErrInvalidPayload))
		keyless := bare("4.22.0", "00_trust", object("v1 ConfigMap a/b", `data: {store-a: "file:///a"}`, `release.openshift.io/verification-config-map: ""`))
		Expect(release.New(optionsFor(keyless, cluster.Connect()))).Error().
			To(And(MatchError(release.ErrInvalidPayload), MatchError(ContainSubstring("0000_00_trust_file.yaml"))))
	})

	It("runs in a manager", func(ctx SpecContext) {
		operator, err := release.New(optionsFor(simple("4.22.0"), cluster.Connect()))
		Expect(err).NotTo(HaveOccurred())
		mgr, err := manager.New(cluster.Config, manager.Options{Metrics: server.Options{BindAddress: "0"}, Logger: GinkgoLogr})
		Expect(err).NotTo(HaveOccurred())
		Expect(mgr.Add(operator)).To(Succeed())
		running, stop := context.WithCancel(ctx)
		defer stop()
		done := make(chan error, 1)
		go func() { done <- mgr.Start(running) }()
		Eventually(ctx, status).Should(beAt("4.22.0"))
		Expect(operator.Start(ctx)).To(MatchError(ContainSubstring("running already")))
		stop()
		Expect(<-done).To(Succeed())
	})

	It("waits for a ClusterVersion, reports what is wrong with it, and leaves no goroutine", func(ctx SpecContext) {
		before := goleak.IgnoreCurrent()
		operator := start(simple("4.22.0"), func(o *release.Options) { o.CreateClusterVersion, o.Image = false, "" })
		cv := clusterVersion()
		cv.Spec = configv1.ClusterVersionSpec{ClusterID: "mine", DesiredUpdate: &configv1.Update{Version: "4.22.1"}}
		Expect(cluster.Client.Create(ctx, cv)).To(Succeed())
		Eventually(ctx, status).Should(And(
			show("Invalid=True InvalidClusterVersion", "spec.clusterID", "spec.desiredUpdate.version"), show("Failing=True NoDesiredImage"), Not(show("history"))))
		Expect(value(ctx, "a")).To(BeEmpty())

		edit(ctx, `{"clusterID": "00000000-0000-4000-8000-000000000001"}`)
		updateTo(ctx, publishSimple("4.22.1"))
		Eventually(ctx, status).Should(And(beAt("4.22.1"), Not(show("Invalid"))))
		operator.stop()
		Eventually(ctx, func() error {
			return goleak.Find(before, goleak.IgnoreAnyFunction("github.com/onsi/ginkgo/v2/internal.(*Suite).runNode.func3"), goleak.IgnoreAnyFunction("net/http.(*conn).serve"),
				goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"), goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
		}).Should(Succeed())
	})

	It("finishes an update although status writes conflict, or land without an answer", func(ctx SpecContext) {
		operator := install(ctx, simple("4.22.0"))
		operator.Inject(envtest.Fault{
			Match: func(r envtest.Request) bool { return r.Subresource == "status" }, Times: 6,
			Effects: []envtest.Effect{{Status: http.StatusConflict}, {Drop: true, Landed: true}},
		})
		updateTo(ctx, publishSimple("4.22.1"))
		Eventually(ctx, status).Should(And(beAt("4.22.1"), show("history[0]=4.22.1 Completed verified=true"), show("history[1]=4.22.0"), Not(show("history[2]"))))
	})

	It("installs although a feature gate names a capability that the ClusterVersion's CRD lacks", func(ctx SpecContext) {
		patchStatus(ctx, &configv1.FeatureGate{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}},
			`{"featureGates": [{"version": "4.22.0", "enabled": [{"name": "ClusterAPIMachineManagement"}]}]}`)
		install(ctx, simple("4.22.0"))
		Expect(operatortest.Live(ctx, cluster, clusterVersion()).Status.Capabilities.KnownCapabilities).
			To(And(ContainElement(BeEquivalentTo("Console")), Not(ContainElement(BeEquivalentTo("ClusterAPI")))))
	})

	It("shows that a release is for several architectures", func(ctx SpecContext) {
		local := simple("4.22.0")
		local["release-manifests/release-metadata"].Data = []byte(
			`{"kind": "cincinnati-metadata-v0", "version": "4.22.0", "metadata": {"release.openshift.io/architecture": "multi"}}`)
		install(ctx, local)
		Expect(operatortest.Live(ctx, cluster, clusterVersion()).Status.Desired.Architecture).To(BeEquivalentTo("Multi"))
	})

	It("applies nothing that it could not put in the history", func(ctx SpecContext) {
		connection := cluster.Connect()
		lift := connection.Inject(envtest.Fault{Match: func(r envtest.Request) bool { return r.Subresource == "status" }})
		startOn(connection, simple("4.22.0"))
		Eventually(ctx, func() int { return len(connection.Writes()) }).Should(BeNumerically(">", 4))
		Expect(connection.Writes()).To(HaveEach(HaveField("Resource", "clusterversions")))
		lift()
		Eventually(ctx, status).Should(beAt("4.22.0"))
	})

	It("says so when it cannot read the cluster for long, and recovers", func(ctx SpecContext) {
		install(ctx, simple("4.22.0")).stop()
		connection := cluster.Connect()
		lift := connection.Inject(envtest.Fault{Match: func(r envtest.Request) bool { return r.Resource == "proxies" }, Effects: []envtest.Effect{{Status: http.StatusForbidden}}})
		operator := startOn(connection, simple("4.22.0"))
		later := func(ctx context.Context) ([]string, error) {
			operator.clock.ahead.Add(int64(2 * time.Minute))
			return operator.resync(ctx)
		}
		Eventually(ctx, later).Should(And(show("Failing=True", "Forbidden"), show("Available=False"), show("Progressing=False", "Forbidden")))
		lift()
		Eventually(ctx, later).Should(beAt("4.22.0"))
	})

	It("spaces out writes of progress, and makes the last one when it stops", func(ctx SpecContext) {
		var manifests string
		for n := range 30 {
			manifests += setting(fmt.Sprint("setting-", n), "1")
		}
		connection := cluster.Connect()
		connection.Inject(envtest.Fault{Match: applies("slow"), Effects: []envtest.Effect{{Delay: interval}}})
		operator := startOn(connection, bare("4.22.0", "10_a", manifests+setting("slow", "1")), func(o *release.Options) { o.Timing.ProgressWrites = interval })
		Eventually(ctx, connection.Writes).Should(ContainElement(HaveField("Name", "slow")))
		operator.stop()
		Expect(status(ctx)).To(And(show("Progressing=True", "30 of 31 done"), ContainElement("Failing=False")))
		statusWrites := slices.DeleteFunc(connection.Writes(), func(r envtest.Request) bool { return r.Subresource != "status" })
		Expect(len(statusWrites)).To(BeNumerically("<", 10))
	})

	DescribeTable("fails", func(ctx SpecContext, fetch func(released chan struct{}), cause string) {
		options, fetching, released := optionsFor(simple("4.22.0"), cluster.Connect()), make(chan struct{}), make(chan struct{})
		defer close(released)
		options.Timing.Shutdown = time.Second
		options.Fetcher = fetcherFunc(func(context.Context, string) (fs.FS, error) {
			close(fetching)
			fetch(released)
			return nil, fs.ErrNotExist
		})
		operator, err := release.New(options)
		Expect(err).NotTo(HaveOccurred())
		running, stop := context.WithCancel(ctx)
		defer stop()
		done := make(chan error, 1)
		go func() { done <- operator.Start(running) }()
		Eventually(ctx, status).Should(beAt("4.22.0"))
		updateTo(ctx, publishSimple("4.22.1"))
		Eventually(ctx, fetching).Should(BeClosed())
		stop()
		Expect(<-done).To(MatchError(ContainSubstring(cause)))

		Expect(operator.Start(running)).To(MatchError(ContainSubstring("before the cluster could be read")))
	},
		Entry("if the embedder's code panics", func(chan struct{}) { panic("oops") }, "panic: oops"),
		Entry("if the embedder's code does not stop", func(released chan struct{}) { <-released }, "abandoned work"),
	)
})

var _ = Describe("Available updates", func() {
	It("come through the cluster's proxy, and go when the graph is malformed", func(ctx SpecContext) {
		const graph = `{"nodes": [{"version": "4.22.0", "payload": "local", "metadata": {"url": "https://example.test/notes"}},
			{"version": "4.22.1", "payload": "a"}, {"version": "4.22.2", "payload": "b"}, {"version": "4.22.3", "payload": "c"}], "edges": [[0, 1]],
			"conditionalEdges": [
			{"edges": [{"from": "4.22.0", "to": "4.22.2"}], "risks": [{"name": "Some", "url": "https://example.test", "message": "m", "matchingRules": [{"type": "PromQL", "promql": {"promql": "0"}}]}]},
			{"edges": [{"from": "4.22.0", "to": "4.22.3"}], "risks": [{"name": "All", "url": "https://example.test", "message": "m", "matchingRules": [{"type": "Always"}]}]}]}`
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if query := r.URL.Query(); r.URL.Host == "updates.invalid" && query.Get("version") == "4.22.0" && query.Get("channel") == "fast" {
				fmt.Fprint(w, graph)
			}
		}))
		DeferCleanup(proxy.Close)
		operator := install(ctx, simple("4.22.0"))
		Eventually(ctx, status).Should(show("RetrievedUpdates=False NoUpstream"))
		operator.stop()

		patchStatus(ctx, &configv1.Proxy{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}, fmt.Sprintf(`{"httpProxy": %q}`, proxy.URL))
		operator = start(simple("4.22.0"), func(o *release.Options) {
			o.Upstream = "http://updates.invalid/graph"
			o.EvaluatePromQL = func(_ context.Context, query string) (bool, error) { return query != "0", nil }
		})
		Eventually(ctx, status).Should(And(
			ContainElements("offered=4.22.2", "offered=4.22.1", "conditional=4.22.3 All", "conditional=4.22.2 AsExpected"), Not(ContainElement("offered=4.22.3"))))
		operator.awaitPass(ctx)
		Expect(operatortest.Live(ctx, cluster, clusterVersion()).Status.Desired.URL).To(BeEquivalentTo("https://example.test/notes"))
		operator.Reset()
		operator.awaitPass(ctx)
		Expect(operator.Writes()).To(BeEmpty())

		edit(ctx, `{"channel": "empty"}`)
		Eventually(ctx, status).Should(And(show("RetrievedUpdates=False ResponseInvalid"), Not(show("offered")), Not(show("conditional")), beAt("4.22.0")))
	})
})

var _ = Describe("Admin gates", func() {
	It("block when they are missing or malformed", func(ctx SpecContext) {
		install(ctx, simple("4.22.0"), withAdminGates)
		gates := operatortest.ConfigMap("openshift-config-managed", "admin-gates")
		Eventually(ctx, status).Should(show("Upgradeable=False UnableToAccessAdminGatesConfigMap"))
		Expect(cluster.Client.Create(ctx, gates)).To(Succeed())
		Eventually(ctx, status).Should(show("Upgradeable=False UnableToAccessAdminAcksConfigMap"))
		Expect(cluster.Client.Create(ctx, operatortest.ConfigMap("openshift-config", "admin-acks"))).To(Succeed())
		Eventually(ctx, status).ShouldNot(show("Upgradeable"))
		for _, step := range [][2]string{
			{`{"ack-4.22": "x"}`, "AdminAckConfigMapGateNameError"},
			{`{"ack-4.22-a": ""}`, "MultipleReasons"},
			{`{"ack-4.22": null}`, "AdminAckConfigMapGateValueError"},
			{`{"ack-4.22-a": "x", "ack-4.22-b": "y"}`, "AdminAckRequired"},
		} {
			operatortest.Patch(ctx, cluster, gates, `{"data":`+step[0]+`}`)
			Eventually(ctx, status).Should(show("Upgradeable=False " + step[1]))
		}
	})
})
