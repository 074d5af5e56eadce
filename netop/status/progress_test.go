package status_test

import (
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/internal/marks"
	"example.com/netop"
	"example.com/netop/status"
)

const next = "4.22.2"

func upgraded(options *status.Options) { options.Version = next }

var _ = DescribeTableSubtree("A critical", func(kind string) {
	DescribeTable("during the installation", func(ctx SpecContext, p pods, want state) {
		passed(passOf(deploy(ctx, kind, "agent").report(ctx, p)))
		sync(ctx)
		Expect(summary(ctx)).To(Equal(want))
		Expect(manager.VersionReached(ctx, clusters)).To(Equal(want == healthy))
	},
		Entry("is done when every pod is up", done, healthy),
		Entry("progresses while it rolls out", rolling, installing),
		Entry("progresses while a pod is down", oneDown, installing),
		Entry("progresses while all pods are down", allDown, installing),
		Entry("progresses while there are no nodes", noneHere, installing),
	)

	DescribeTable("after the installation and a restart", func(ctx SpecContext, p pods, progressing string) {
		agent := deploy(ctx, kind, "agent").report(ctx, done)
		passed(passOf(agent))
		sync(ctx)
		agent.report(ctx, p)
		restart()
		passed(passOf(agent))
		Expect(manager.VersionReached(ctx, clusters)).To(Equal(progressing == "False"))
		sync(ctx)
		Expect(summary(ctx)).To(Equal(state{"True", progressing, "False", target}))
	},
		Entry("progresses while it rolls out", rolling, "True Deploying"),
		Entry("ignores a rebooting node", oneDown, "False"),
		Entry("ignores the loss of all pods", allDown, "False"),
		Entry("ignores the loss of all nodes", noneHere, "False"),
	)

	It("holds back a new version until its rollout has been seen to end", func(ctx SpecContext) {
		agent := deploy(ctx, kind, "agent").report(ctx, done)
		passed(passOf(agent))
		sync(ctx)
		upgrading := state{"True", "True Deploying", "False", target}

		By("a new operator that has yet to give the workload its turn")
		restart(upgraded)
		passed(passOf(agent))
		sync(ctx)
		Expect(summary(ctx)).To(Equal(upgrading))
		Expect(fetch(ctx, operatorConfig()).Status.Version).To(Equal(next))

		By("the status still describing the old spec")
		agent.moveTo(ctx, next)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(upgrading))

		By("all pods being available, but old")
		agent.report(ctx, pods{2, 0, 2})
		sync(ctx)
		Expect(summary(ctx)).To(Equal(upgrading))

		agent.report(ctx, done)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(state{"True", "False", "False", next}))
	})
}, Entry("DaemonSet", "DaemonSet"), Entry("Deployment", "Deployment"), Entry("StatefulSet", "StatefulSet"))

var _ = Describe("Progress", func() {
	It("lasts while nothing is tracked", func(ctx SpecContext) {
		deploy(ctx, "DaemonSet", "untracked", labelled("")).report(ctx, done)
		passed(status.Pass{})
		sync(ctx)
		Expect(summary(ctx)).To(Equal(installing))
	})

	It("waits for a critical workload that has lost its label", func(ctx SpecContext) {
		passed(passOf(deploy(ctx, "DaemonSet", "node").report(ctx, done), deploy(ctx, "DaemonSet", "stripped", labelled("")).report(ctx, rolling)))
		sync(ctx)
		Expect(summary(ctx)).To(Equal(installing))
	})

	It("waits for a rendered critical workload that does not exist yet", func(ctx SpecContext) {
		pass := passOf(deploy(ctx, "DaemonSet", "node").report(ctx, done))
		pass.Workloads = append(pass.Workloads, status.Workload{Kind: "Deployment", Namespace: namespace, Name: "late", Critical: true})
		passed(pass)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(installing))
		Expect(condition(ctx, "Progressing").Message).To(ContainSubstring(`Deployment "/%s/late"`, namespace))

		deploy(ctx, "Deployment", "late").report(ctx, done)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
	})

	It("does not blame the network for workloads that wait for workers", func(ctx SpecContext) {
		metrics := deploy(ctx, "DaemonSet", "metrics", nonCritical).report(ctx, allDown)
		metrics.addPod(ctx, "metrics-1", crashingMain)
		pass := passOf(deploy(ctx, "DaemonSet", "node").report(ctx, done), metrics)
		for range 2 {
			passed(pass)
			sync(ctx)
			Expect(syncAfter(ctx, time.Hour)).To(BeZero())
			Expect(summary(ctx)).To(Equal(state{"True", "True Deploying", "False", target}))
			Expect(condition(ctx, "Progressing").Message).To(ContainSubstring("waiting for other operators"))
			restart()
		}

		By("the installation ending, for good")
		passed(pass)
		metrics.report(ctx, done)
		sync(ctx)
		metrics.report(ctx, allDown)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
	})

	It("shows steps first, keeps them while a pass waits, and holds back the level", func(ctx SpecContext) {
		node := deploy(ctx, "DaemonSet", "node").report(ctx, rolling)
		pass := passOf(node)
		pass.Steps = []string{"pulling images"}
		passed(pass)
		passed(status.Pass{Waiting: "waiting for the MTU"})
		sync(ctx)
		Expect(condition(ctx, "Progressing").Message).To(Equal(
			"waiting for the MTU\npulling images\n" + `DaemonSet "/` + namespace + `/node" is rolling out (1 of 3 pods updated)`))

		node.report(ctx, done)
		passed(pass)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(state{"False Startup", "True RenderProgressing", "False", ""}))
		Expect(manager.VersionReached(ctx, clusters)).To(BeFalse())

		By("a restart whose pass fails, and so cannot know about the step")
		restart()
		manager.Report(status.SourceMainPass, &status.Error{Reason: "RenderError", Err: errors.New("no"), Transient: true})
		Expect(writesOfSync(ctx)).To(BeEmpty())

		passed(passOf(node))
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
	})

	It("reports no version before a complete render", func(ctx SpecContext) {
		deploy(ctx, "DaemonSet", "node").report(ctx, done)
		manager.Report(status.SourceMainPass, errors.New("broken"))
		sync(ctx)
		Expect(summary(ctx)).To(Equal(state{"", "False", "True InternalError", ""}))
		Expect(manager.VersionReached(ctx, clusters)).To(BeFalse())
	})

	It("does not wait for a new version while unmanaged", func(ctx SpecContext) {
		node := install(ctx)
		restart(upgraded)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
		passed(status.Pass{Unmanaged: true})
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))

		node.moveTo(ctx, next).report(ctx, done)
		sync(ctx)
		Expect(summary(ctx).Version).To(Equal(next))
	})

	DescribeTable("takes Available for the end of the installation if the stored state does not say", func(ctx SpecContext, stored string) {
		node := install(ctx).report(ctx, oneDown)
		annotateOperator(ctx, lastSeenKey, stored)
		restart()
		passed(passOf(node))
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
		Expect(fetch(ctx, clusterOperator()).Annotations[lastSeenKey]).To(MatchJSON(
			`{"DaemonsetStates":[],"DeploymentStates":[],"StatefulsetStates":[],"InstallComplete":true}`))
	},
		Entry("an older release's", `{"DaemonsetStates":[{"Namespace":"gone","Name":"gone"}]}`),
		Entry("unreadable", `{"InstallComplete":false,"DaemonsetStates":7}`),
		Entry("empty", ""),
	)

	It("counts a labelled workload in a user's namespace only if the operator has workloads there", func(ctx SpecContext) {
		node, shop := install(ctx), newNamespaceLike(ctx, "shop-")
		web := deploy(ctx, "Deployment", "web", func(w *workload) { w.Namespace = shop }).report(ctx, rolling)
		inspect := func() ([]status.Rollout, error) {
			return status.Inspect(ctx, clusters, status.Options{Operator: netop.StatusOperator()})
		}
		sync(ctx)
		syncAfter(ctx, time.Hour)
		Expect(summary(ctx)).To(Equal(healthy))
		Expect(manager.VersionReached(ctx, clusters)).To(BeTrue())
		Expect(web.annotations(ctx)).NotTo(HaveKey(marks.RolloutHungAnnotation))
		Expect(inspect()).To(HaveExactElements(HaveField("Workload", node.Workload)))

		passed(passOf(node, web))
		Expect(manager.VersionReached(ctx, clusters)).To(BeFalse())
		Expect(cluster.Client.Status().Patch(ctx, clusterOperator(),
			merge(`{"status":{"relatedObjects":[{"group":"apps","resource":"deployments","namespace":"`+shop+`","name":"web"}]}}`))).To(Succeed())
		Expect(inspect()).To(ConsistOf(HaveField("Workload", node.Workload), HaveField("Workload", web.Workload)))
	})

	It("can be inspected without a write", func(ctx SpecContext) {
		node := install(ctx).report(ctx, rolling)
		webhook := deploy(ctx, "Deployment", "webhook", nonCritical).moveTo(ctx, "4.22.0").report(ctx, pods{1, 1, 1})
		sync(ctx)
		syncAfter(ctx, time.Hour)
		connection.Reset()
		Expect(status.Inspect(ctx, clusters, status.Options{Operator: netop.StatusOperator()})).To(Equal([]status.Rollout{
			{Workload: node.Workload, Version: target, Desired: 3, Updated: 1, Available: 2, Pending: "is rolling out (1 of 3 pods updated)", Hung: true},
			{Workload: webhook.Workload, Version: "4.22.0", Desired: 1, Updated: 1, Available: 1, Pending: "is waiting for its turn to move to version " + target},
		}))
		Expect(connection.Writes()).To(BeEmpty())
	})
})
