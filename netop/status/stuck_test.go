package status_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"example.com/internal/marks"
)

var crashingMain = corev1.PodStatus{ContainerStatuses: waitingIn("main", "CrashLoopBackOff")}

var _ = Describe("A stuck rollout", func() {
	DescribeTable("is hung after ten minutes without change, across a restart", func(ctx SpecContext, kind string) {
		agent := deploy(ctx, kind, "agent").report(ctx, rolling)
		passed(passOf(agent))
		Expect(sync(ctx)).To(Equal(10*time.Minute + time.Second))

		clock.Step(6 * time.Minute)
		restart()
		passed(passOf(agent))
		Expect(writesOfSync(ctx)).To(BeEmpty())
		again := syncAfter(ctx, 4*time.Minute)
		Expect(summary(ctx)).To(Equal(installing))

		syncAfter(ctx, again)
		Expect(summary(ctx).Degraded).To(Equal("True RolloutHung"))
		Expect(condition(ctx, "Degraded").Message).To(ContainSubstring(`%s "/%s/agent"`, kind, namespace))
		Expect(agent.annotations(ctx)).To(HaveKeyWithValue(marks.RolloutHungAnnotation, ""))

		By("its controller seeing the annotation, which is no progress")
		agent.report(ctx, rolling)
		sync(ctx)
		syncAfter(ctx, time.Minute)
		Expect(summary(ctx).Degraded).To(Equal("True RolloutHung"))

		By("another restart changing nothing")
		restart()
		Expect(writesOfSync(ctx)).To(BeEmpty())
		passed(passOf(agent))
		Expect(writesOfSync(ctx)).To(BeEmpty())

		By("one more pod being updated")
		agent.report(ctx, pods{3, 2, 2})
		sync(ctx)
		Expect(summary(ctx)).To(Equal(installing))
		Expect(agent.annotations(ctx)).NotTo(HaveKey(marks.RolloutHungAnnotation))
		syncAfter(ctx, 10*time.Minute)
		Expect(summary(ctx)).To(Equal(installing))
	}, Entry("DaemonSet", "DaemonSet"), Entry("Deployment", "Deployment"), Entry("StatefulSet", "StatefulSet"))

	It("is taken over from upstream's stored state, and stored in the same form", func(ctx SpecContext) {
		node := install(ctx).report(ctx, rolling)
		stored := func(updated int, since time.Time) string {
			return fmt.Sprintf(`{"DaemonsetStates":[{"ClusterName":"","Namespace":%q,"Name":"node","LastSeenStatus":{
				"currentNumberScheduled":3,"numberMisscheduled":0,"desiredNumberScheduled":3,"numberReady":2,"observedGeneration":1,
				"updatedNumberScheduled":%d,"numberAvailable":2,"numberUnavailable":1},"LastChangeTime":%q}],
				"DeploymentStates":[],"StatefulsetStates":[],"InstallComplete":true}`, namespace, updated, since.UTC().Format(time.RFC3339Nano))
		}
		annotateOperator(ctx, lastSeenKey, stored(1, clock.Now().Add(-time.Hour)))
		restart()
		sync(ctx)
		Expect(summary(ctx).Degraded).To(Equal("True RolloutHung"))

		node.report(ctx, pods{3, 2, 2})
		moved := clock.Now()
		syncAfter(ctx, sync(ctx))
		Expect(fetch(ctx, clusterOperator()).Annotations[lastSeenKey]).To(MatchJSON(stored(2, moved)))
	})

	It("is timed from now if the stored time lies ahead", func(ctx SpecContext) {
		node := install(ctx).report(ctx, rolling)
		sync(ctx)
		clock.SetTime(clock.Now().Add(-24 * time.Hour))
		restart()
		passed(passOf(node))
		sync(ctx)
		syncAfter(ctx, 11*time.Minute)
		Expect(summary(ctx).Degraded).To(Equal("True RolloutHung"))
	})

	It("is not hung if it wants no pods, or waits for its turn in an upgrade", func(ctx SpecContext) {
		passed(passOf(
			deploy(ctx, "DaemonSet", "node").report(ctx, noneHere),
			deploy(ctx, "Deployment", "held").moveTo(ctx, "4.22.0").report(ctx, done)))
		Expect(sync(ctx)).To(BeZero())
		syncAfter(ctx, time.Hour)
		Expect(summary(ctx)).To(Equal(installing))
	})

	DescribeTable("names a pod that has been crashing for two minutes", func(ctx SpecContext, crashing corev1.PodStatus, container string) {
		node := install(ctx).report(ctx, oneDown)
		node.addPod(ctx, "node-bad", crashing)
		node.addPod(ctx, "node-new", corev1.PodStatus{ContainerStatuses: waitingIn("main", "ContainerCreating")})
		deploy(ctx, "DaemonSet", "stranger", labelled("")).addPod(ctx, "stranger-bad", crashing)
		Expect(sync(ctx)).To(Equal(2 * time.Minute))
		Expect(summary(ctx)).To(Equal(healthy))

		syncAfter(ctx, 2*time.Minute)
		Expect(summary(ctx)).To(Equal(state{"True", "False", "True CrashLoopBackOff", target}))
		Expect(condition(ctx, "Degraded").Message).To(And(
			ContainSubstring("pod node-bad"), HaveSuffix(container), Not(ContainSubstring("\n"))))

		node.report(ctx, done)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
	},
		Entry("in a container", crashingMain, "main"),
		Entry("in an init container", corev1.PodStatus{InitContainerStatuses: waitingIn("setup", "CrashLoopBackOff")}, "setup"),
	)
})
