package status_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/netop/status"
)

func fault(reason status.Reason) error { return &status.Error{Reason: reason, Err: io.EOF} }

func transient(reason status.Reason) error {
	return &status.Error{Reason: reason, Err: io.EOF, Transient: true}
}

var _ = Describe("Degraded", func() {
	var node *workload
	BeforeEach(func(ctx SpecContext) { node = install(ctx) })

	It("shows the first failing source, and an embedder's last", func(ctx SpecContext) {
		order := []status.Source{
			status.SourcePanic, status.SourceClusterConfig, status.SourceMainPass, status.SourceProxy, status.SourceCAInjector,
			status.SourcePKI, status.SourceEgressRouter, status.SourceCSRSigner, status.SourceInfrastructure, status.SourceDashboards,
			"Addon", "Billing",
		}
		for _, source := range order {
			manager.Report(source, fault(status.Reason(source)))
		}
		for _, source := range order {
			sync(ctx)
			Expect(summary(ctx).Degraded).To(Equal("True " + string(source)))
			manager.Report(source, nil)
		}
		sync(ctx)
		Expect(condition(ctx, "Degraded")).To(And(HaveField("Status", BeEquivalentTo("False")), HaveField("Reason", ""), HaveField("Message", "")))
	})

	It("tells other programs of every source that shows", func(ctx SpecContext) {
		published := func() (lines []string) {
			sync(ctx)
			for _, failure := range status.Published(fetch(ctx, clusterOperator())) {
				lines = append(lines, fmt.Sprint(failure.Source, " ", failure.Err))
			}
			return lines
		}
		manager.Report(status.SourcePKI, fault("PKIError"))
		manager.Report(status.SourceDashboards, transient("DashboardError"))
		Expect(published()).To(HaveExactElements(" PKIError: EOF"))

		manager.Report("Addon", errors.New("http://me:hunter2@example.test "+strings.Repeat("é", 5000)))
		Expect(published()).To(HaveExactElements("PKI PKIError: EOF",
			And(HavePrefix("Addon InternalError: http://me:***@example.test é"), HaveSuffix("é [cut short]"))))
		Expect(writesOfSync(ctx)).To(BeEmpty())

		manager.Report(status.SourcePKI, nil)
		manager.Report("Addon", nil)
		Expect(published()).To(BeEmpty())
		Expect(fetch(ctx, clusterOperator()).Annotations).NotTo(HaveKey(HaveSuffix("/degraded-sources")))
	})

	It("hides a transient failure for two minutes, whatever else happens", func(ctx SpecContext) {
		began := clock.Now()
		manager.Report(status.SourceMainPass, transient("BootstrapError"))
		Expect(sync(ctx)).To(Equal(2 * time.Minute))

		clock.Step(90 * time.Second)
		manager.Report(status.SourceMainPass, transient("ApplyOperatorConfig"))
		manager.Report(status.SourceMachineConfig, nil)
		manager.Report(status.SourcePKI, fault("PKIError"))
		manager.SetPass(passOf(node))
		Expect(sync(ctx)).To(Equal(30 * time.Second))
		Expect(summary(ctx).Degraded).To(Equal("True PKIError"))
		Expect(manager.Failures()).To(HaveExactElements(
			And(HaveField("Source", status.SourceMainPass), HaveField("Shown", false), HaveField("Since", began), HaveField("Err", MatchError(io.EOF))),
			And(HaveField("Source", status.SourcePKI), HaveField("Shown", true))))
		transition := condition(ctx, "Degraded").LastTransitionTime

		Expect(syncAfter(ctx, 30*time.Second)).To(BeZero())
		Expect(summary(ctx).Degraded).To(Equal("True ApplyOperatorConfig"))
		Expect(condition(ctx, "Degraded").LastTransitionTime).To(Equal(transition))
	})

	It("starts the two minutes anew after a success", func(ctx SpecContext) {
		manager.Report(status.SourceProxy, transient("StatusError"))
		syncAfter(ctx, 2*time.Minute)
		manager.Report(status.SourceProxy, nil)
		manager.Report(status.SourceProxy, transient("StatusError"))
		Expect(sync(ctx)).To(Equal(2 * time.Minute))
		Expect(summary(ctx)).To(Equal(healthy))
	})

	It("outlasts a restart until the main pass has run", func(ctx SpecContext) {
		manager.Report(status.SourceMainPass, fault("InvalidOperatorConfig"))
		sync(ctx)
		restart()
		manager.Report(status.SourceProxy, nil)
		manager.Report(status.SourceDashboards, fault("DashboardError"))
		Expect(writesOfSync(ctx)).To(BeEmpty())

		manager.Report(status.SourceDashboards, nil)
		passed(passOf(node))
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
	})

	It("does not hide a lasting transient failure again after a restart", func(ctx SpecContext) {
		manager.Report(status.SourceMainPass, transient("ApplyOperatorConfig"))
		syncAfter(ctx, 2*time.Minute)
		restart()
		manager.Report(status.SourceMainPass, transient("ApplyOperatorConfig"))
		Expect(writesOfSync(ctx)).To(BeEmpty())
		Expect(summary(ctx).Degraded).To(Equal("True ApplyOperatorConfig"))
	})

	DescribeTable("publishes any error, once", func(ctx SpecContext, err error, reason string, message any) {
		manager.Report("Addon", err)
		sync(ctx)
		Expect(condition(ctx, "Degraded")).To(And(HaveField("Reason", reason), HaveField("Message", message)))
		Expect(writesOfSync(ctx)).To(BeEmpty())
	},
		Entry("without a reason", io.EOF, "InternalError", "EOF"),
		Entry("wrapped", fmt.Errorf("reading: %w", fault("ReadError")), "ReadError", "reading: EOF"),
		Entry("with a reason that no condition may have", fault("went wrong"), "InternalError", "went wrong: EOF"),
		Entry("with a password", errors.New("dialling http://ann:s3cret@proxy.test"), "InternalError", "dialling http://ann:***@proxy.test"),
		Entry("that is not UTF-8", errors.New("a\xffb"), "InternalError", "a?b"),
		Entry("that is huge", errors.New(strings.Repeat("€", 1<<18)), "InternalError", strings.Repeat("€", 2726)+" [cut short]"),
	)

	It("comes from a missing operator config after two minutes, and conditions survive its return", func(ctx SpecContext) {
		available := condition(ctx, "Available")
		Expect(cluster.Client.Delete(ctx, operatorConfig())).To(Succeed())
		node.report(ctx, rolling)
		Expect(sync(ctx)).To(Equal(2 * time.Minute))
		Expect(summary(ctx).Degraded).To(Equal("False"))
		manager.Report(status.SourceClusterConfig, fault("InvalidClusterConfig"))
		syncAfter(ctx, 2*time.Minute)
		Expect(condition(ctx, "Degraded")).To(And(HaveField("Reason", "NoOperConfig"), HaveField("Message", ContainSubstring("InvalidClusterConfig"))))

		manager.Report(status.SourceClusterConfig, nil)
		Expect(cluster.Client.Create(ctx, operatorConfig())).To(Succeed())
		sync(ctx)
		Expect(summary(ctx)).To(Equal(state{"True", "True Deploying", "False", target}))
		Expect(fetch(ctx, operatorConfig()).Status.Conditions).To(ContainElement(And(
			HaveField("Type", "Available"), HaveField("Status", BeEquivalentTo("True")), HaveField("LastTransitionTime", available.LastTransitionTime))))
	})
})

var _ = Describe("A manager", func() {
	It("calls OnChange only for news", func() {
		calls := 0
		restart(func(o *status.Options) { o.OnChange = func() { calls++ } })
		for i, step := range []func(){
			func() { manager.Report(status.SourceMainPass, nil) },
			func() { manager.SetPass(status.Pass{}) },
			func() { manager.SetPass(status.Pass{Steps: []string{"one"}}) },
			func() { manager.SetPass(status.Pass{Unmanaged: true}) },
			func() { manager.Report(status.SourcePKI, transient("PKIError")) },
			func() { manager.Report(status.SourcePKI, fault("PKIError")) },
			func() { manager.Report(status.SourcePKI, nil) },
		} {
			step()
			step()
			Expect(calls).To(Equal(i + 1))
		}
	})

	It("names what it was not given", func(ctx SpecContext) {
		Expect(status.New(status.Options{})).Error().To(MatchError(ContainSubstring("Options.Version")))
		Expect(status.New(status.Options{Version: target, Hosted: &status.Hosted{}})).Error().To(MatchError(ContainSubstring("Options.Hosted")))
		Expect(manager.Sync(ctx, status.Clusters{})).Error().To(MatchError(ContainSubstring("Clusters.Guest")))
		Expect(status.Inspect(ctx, clusters, status.Options{Hosted: &status.Hosted{}})).Error().To(MatchError(ContainSubstring("Clusters.Management")))
		passed(status.Pass{Workloads: []status.Workload{{Kind: "Job", Name: "once", Critical: true}}})
		Expect(manager.Sync(ctx, clusters)).Error().To(MatchError(ContainSubstring(`Job "//once"`)))
	})
})
