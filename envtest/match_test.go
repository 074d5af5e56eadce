package envtest_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/match"
)

var _ = It("has matchers whose failures show conditions and pending workloads", func(ctx SpecContext) {
	operator, workloads := match.ClusterOperator(cluster.Client, "machine-config"), match.Workloads(cluster.Client, client.InNamespace("default"))
	Expect(workloads(ctx)).NotTo(match.BeRolledOut(), "there is none")
	Expect(operator(ctx)).To(match.BeSettled())
	Expect(operator(ctx)).NotTo(match.HaveCondition("Available", "True", "AnotherReason"))
	Expect(match.BeSettled().Match("text")).Error().To(MatchError(ContainSubstring("not string")))

	rollout := cluster.DaemonSet("default", "slow")
	Expect(rollout.Hold(ctx)).To(Succeed())
	create(ctx, daemonSet("slow"))
	Expect(rollout.Step(ctx)).To(Succeed())
	Expect(workloads(ctx)).NotTo(match.BeRolledOut())
	Expect(InterceptGomegaFailure(func() { Expect(operator(ctx)).To(match.HaveCondition("Degraded", "True")) })).To(MatchError(
		`Expected ClusterOperator machine-config to have Degraded=True
Conditions (3):
  Available=True
  Degraded=False
  Progressing=False
Pending workloads (1 of 1):
  DaemonSet default/slow: 3 desired, 3 current, 3 updated, 1 available`))

	Expect(rollout.Finish(ctx)).To(Succeed())
	Expect(workloads(ctx)).To(match.BeRolledOut())
})
