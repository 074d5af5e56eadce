package fleet_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	. "example.com/netop/internal/testing/operatortest"
)

var _ = It("An operator that could not read its HostedControlPlane at first leaves a paused cluster scaled down", func(ctx SpecContext) {
	converge(ctx, calico.operator(management.Connect()))
	scaled := Deployment(calico.Namespace, "network-node-identity")
	Patch(ctx, management.Cluster, calico.HostedControlPlane(), `{"spec": {"pausedUntil": "true"}}`)
	DeferCleanup(Patch, management.Cluster, calico.HostedControlPlane(), `{"spec": {"pausedUntil": null}}`)
	Patch(ctx, management.Cluster, scaled, `{"spec": {"replicas": 0}}`)
	DeferCleanup(Patch, management.Cluster, scaled, `{"spec": {"replicas": 1}}`)
	upstairs := management.Connect()
	heal := upstairs.Inject(envtest.Fault{})
	operator := calico.operator(upstairs).Run()
	Eventually(ctx, func() int { return operator.Count("pass_duration_seconds") }).ShouldNot(BeZero())
	heal()
	Eventually(ctx, operator.Paused).Should(BeTrue())
	Expect(Live(ctx, management.Cluster, scaled).Spec.Replicas).To(HaveValue(BeZero()))
})

var _ = Describe("A lone Reconcile", func() {
	It("does nothing while its cluster is paused, even if that is down, and comes back when the pause ends", func(ctx SpecContext) {
		upstairs := management.Connect()
		operator := calico.operator(upstairs, DefaultLease)
		operator.Inject(envtest.Fault{})
		end := calico.Clock.Now().Add(time.Minute).Truncate(time.Second)
		Patch(ctx, management.Cluster, calico.HostedControlPlane(), `{"spec": {"pausedUntil": "`+end.Format(time.RFC3339)+`"}}`)
		DeferCleanup(Patch, management.Cluster, calico.HostedControlPlane(), `{"spec": {"pausedUntil": null}}`)
		Expect(operator.Reconcile(ctx, reconcile.Request{})).To(HaveField("RequeueAfter", end.Sub(calico.Clock.Now())))
		Expect(operator.Requests()).To(BeEmpty())

		By("nor a started operator that cannot get at its Lease")
		operator.Run()
		Eventually(ctx, func() int { return len(operator.Requests()) }).Should(BeNumerically(">", 2))
		operator.Stop()
		Expect(upstairs.Writes()).To(BeEmpty())

		calico.Clock.Step(time.Minute)
		Expect(operator.Reconcile(ctx, reconcile.Request{})).Error().To(HaveOccurred())
	})

	It("backs off while a cluster has no workers", func(ctx SpecContext) {
		started, err := startGuest(ctx, management, "empty", envtest.Options{Platform: configv1.AWSPlatformType, Nodes: &envtest.Nodes{}})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(started.Stop)
		empty := &guest{started, "4.22.0"}
		operator := empty.operator(management.Connect())
		var waits []time.Duration
		for passed := time.Duration(0); passed < 10*time.Minute; passed += waits[len(waits)-1] {
			result, err := operator.Reconcile(ctx, reconcile.Request{})
			Expect(err).NotTo(HaveOccurred())
			waits = append(waits, result.RequeueAfter)
			empty.Clock.Step(result.RequeueAfter)
			Expect(len(waits)).To(BeNumerically("<", 20), "%v", waits)
		}
		Expect(empty.status(ctx)).To(Show("Progressing=True"))
		Expect(waits).To(ContainElements(5*time.Second, 3*time.Minute))
		AddReportEntry("waits", waits)
	})
})
