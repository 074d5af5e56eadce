package release_test

import (
	"context"
	"fmt"
	"sync"
	"testing/fstest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"example.com/netop/internal/testing/operatortest"
	"example.com/netop/release"
)

const home, counterpartName = "openshift-cluster-version", "cluster-version-operator"

func counterpart(ctx context.Context) (*appsv1.Deployment, error) {
	return operatortest.Get(ctx, cluster, operatortest.Deployment(home, counterpartName))
}

// withCounterpart is a release that has its own operator, and the setting a.
func withCounterpart(version string) fstest.MapFS {
	return vendor.payload(version, "10_a", setting("a", version), "00_own", object("v1 Namespace /"+home, "")+object("apps/v1 Deployment "+home+"/"+counterpartName, fmt.Sprintf(
		`spec: {selector: {matchLabels: {a: b}}, strategy: {type: Recreate}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: %s, image: %q,
  args: [start, --always-enable-capabilities=Ingress], env: [{name: KUBERNETES_SERVICE_HOST, value: 127.0.0.1}]}]}}}`, counterpartName, version)))
}

// playCounterpart competes for the Lease as the cluster version operator does, with client-go's elector.
func playCounterpart() (leading <-chan struct{}, stop func()) {
	leads := make(chan struct{})
	elector := must(leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: home, Name: "version"}, Client: coordination.NewForConfigOrDie(cluster.Config),
			LockConfig: resourcelock.ResourceLockConfig{Identity: counterpartName},
		},
		LeaseDuration: time.Hour, RenewDeadline: time.Minute, RetryPeriod: 100 * time.Millisecond, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(context.Context) { close(leads) }, OnStoppedLeading: func() {}},
	}))
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	done.Go(func() { elector.Run(ctx) })
	stop = func() { cancel(); done.Wait() }
	DeferCleanup(stop)
	return leads, stop
}

var _ = Describe("The payload's own operator", func() {
	usualLease := func(o *release.Options) { o.NoLease, o.Namespace = false, "" }
	scale := func(ctx context.Context, replicas int) {
		operatortest.Patch(ctx, cluster, operatortest.Deployment(home, counterpartName), fmt.Sprintf(`{"spec": {"replicas": %d}}`, replicas))
	}
	haveReplicas := func(n int) OmegaMatcher { return HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(n))) }

	It("gets no pod until it is scaled up, has the cluster until it is scaled down, and never writes beside us", func(ctx SpecContext) {
		operator := install(ctx, withCounterpart("4.22.0"), usualLease)
		Expect(counterpart(ctx)).To(And(haveReplicas(0), HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Env", ConsistOf(
			corev1.EnvVar{Name: "KUBERNETES_SERVICE_PORT", Value: "6443"}, HaveField("Value", HavePrefix("api-int."))))))))

		scale(ctx, 1)
		leading, stop := playCounterpart()
		Eventually(ctx, leading).Should(BeClosed())
		operator.Reset()
		tamper(ctx, "a")

		By("staying out while it replaces its own pod, also after a restart")
		stop()
		operator.stop()
		Expect(operator.Writes()).To(BeEmpty())
		operator = start(withCounterpart("4.22.0"), usualLease)
		Eventually(ctx, operator.Requests).Should(ContainElement(HaveField("Resource", "deployments")))
		leading, stop = playCounterpart()
		Eventually(ctx, leading).Should(BeClosed())

		By("waiting for its Lease once it is scaled down")
		scale(ctx, 0)
		Eventually(ctx, operator.Requests).Should(ContainElement(And(HaveField("Verb", "watch"), HaveField("Resource", "leases"))))
		Expect(operator.Writes()).To(HaveEach(HaveField("Resource", "leases")))
		stop()
		Eventually(ctx, value).WithArguments("a").Should(Equal("4.22.0"))
		Expect(counterpart(ctx)).To(haveReplicas(0))
	})

	later := func() string {
		tree := withCounterpart("4.22.1")
		tree["manifests/0000_05_new_file.yaml"] = &fstest.MapFile{Data: []byte(setting("new", "{{.NotYetInvented}}"))}
		return vendor.sign(vendor.upload(tree))
	}
	unfinished := And(show("Failing=True UpdatePayloadFilesSkipped", "0000_05_new_file.yaml", "NotYetInvented"), show("history[0]=4.22.1 Partial"))

	It("is started for a release with a file that only it can read, and gets the Lease once it runs", func(ctx SpecContext) {
		install(ctx, withCounterpart("4.22.0"), usualLease)
		Expect(cluster.Deployment(home, counterpartName).Hold(ctx)).To(Succeed())
		leading, _ := playCounterpart()
		updateTo(ctx, later())
		Eventually(ctx, status).Should(unfinished)
		Expect(value(ctx, "a")).To(Equal("4.22.1"))
		Expect(counterpart(ctx)).To(haveReplicas(1))
		Expect(leading).NotTo(BeClosed())

		Expect(cluster.Deployment(home, counterpartName).Finish(ctx)).To(Succeed())
		Eventually(ctx, leading).Should(BeClosed())
		Expect(status(ctx)).To(unfinished)
	})

	It("never runs where no Lease would keep it out", func(ctx SpecContext) {
		operator := install(ctx, withCounterpart("4.22.0"))
		scale(ctx, 1)
		updateTo(ctx, later())
		Eventually(ctx, status).Should(unfinished)
		operator.awaitPass(ctx)
		Expect(counterpart(ctx)).To(haveReplicas(0))
		Expect(status(ctx)).To(unfinished)
	})

	It("has the capabilities enabled that it would insist on", func(ctx SpecContext) {
		cv := clusterVersion()
		cv.Spec = configv1.ClusterVersionSpec{
			ClusterID: "3f2c1f0e-8d5b-4a7e-9c1d-2b6a4e8f0a11", Capabilities: &configv1.ClusterVersionCapabilitiesSpec{BaselineCapabilitySet: "None"},
		}
		Expect(cluster.Client.Create(ctx, cv)).To(Succeed())
		install(ctx, withCounterpart("4.22.0"))
		Expect(status(ctx)).To(show("ImplicitlyEnabledCapabilities=True", "Ingress"))
	})
})
