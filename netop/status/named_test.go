package status_test

import (
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"example.com/envtest/match"
	"example.com/netop/status"
)

var _ = Describe("An operator with no object of its own", func() {
	related := []configv1.ObjectReference{{Resource: "namespaces", Name: "shop"}}
	release := func(version string) {
		restart(func(o *status.Options) {
			o.Operator, o.Version = status.Operator{Name: "network", RelatedObjects: related}, version
			o.OperandVersions = []configv1.OperandVersion{{Name: "shop", Version: "+shop"}}
		})
	}
	well := func(version string) state {
		return state{"True AsExpected", "False AsExpected", "False AsExpected", version + "+shop"}
	}

	It("follows workloads that have no marks, by the same rules", func(ctx SpecContext) {
		release("1")
		node := deploy(ctx, "DaemonSet", "node")
		Expect(cluster.Client.Patch(ctx, node.object, merge(`{"metadata":{"labels":null,"annotations":null}}`))).To(Succeed())
		passed(passOf(node))
		sync(ctx)
		Expect(summary(ctx)).To(Equal(state{"False Startup", "True Deploying", "False AsExpected", ""}))
		Expect(fetch(ctx, clusterOperator())).To(match.MeetClusterOperatorContract())
		node.report(ctx, done)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(well("1")))
		Expect(fetch(ctx, clusterOperator())).To(And(match.MeetClusterOperatorContract(), HaveField("Status.RelatedObjects", related)))
		Expect(writesOfSync(ctx)).To(BeEmpty())
		Expect(fetch(ctx, operatorConfig()).Status.Conditions).To(BeEmpty())

		By("holding the version back while an upgrade hangs")
		release("2")
		node.report(ctx, rolling)
		passed(passOf(node))
		sync(ctx)
		syncAfter(ctx, 11*time.Minute)
		hung := state{"True AsExpected", "True Deploying", "True RolloutHung", "1+shop"}
		Expect(summary(ctx)).To(Equal(hung))

		By("keeping that over a restart, until a pass names the workloads")
		release("2")
		sync(ctx)
		Expect(summary(ctx)).To(Equal(hung))
		node.report(ctx, done)
		passed(passOf(node))
		sync(ctx)
		Expect(summary(ctx)).To(Equal(well("2")))

		By("hiding a transient failure for two minutes")
		manager.Report(status.SourceMainPass, &status.Error{Reason: "ApplyFailed", Err: errors.New("busy"), Transient: true})
		sync(ctx)
		Expect(summary(ctx)).To(Equal(well("2")))
		syncAfter(ctx, 2*time.Minute)
		Expect(summary(ctx).Degraded).To(Equal("True ApplyFailed"))
	})

	It("is Available with no workload, but not with one that is missing", func(ctx SpecContext) {
		release("1")
		passed(status.Pass{Workloads: []status.Workload{{Kind: "Deployment", Namespace: namespace, Name: "absent", Critical: true}}})
		sync(ctx)
		Expect(summary(ctx).Available).To(Equal("False Startup"))
		passed(status.Pass{})
		sync(ctx)
		Expect(summary(ctx)).To(Equal(well("1")))
	})

	It("may not name an operand operator", func() {
		options := status.Options{Operator: status.Operator{Name: "shop"}, Version: "1", OperandVersions: []configv1.OperandVersion{{Name: "operator", Version: "2"}}}
		Expect(status.New(options)).Error().To(MatchError(ContainSubstring("OperandVersions[0]")))
	})
})
