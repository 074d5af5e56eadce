package status_test

import (
	"context"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/envtest"
	"example.com/netop/status"
)

var _ = Describe("A Sync that keeps failing", func() {
	DescribeTable("is Degraded after two minutes, and no longer than it lasts", func(ctx SpecContext, resource, verb string, effect envtest.Effect) {
		install(ctx).report(ctx, rolling)
		lift := connection.Inject(envtest.Fault{
			Match: func(r envtest.Request) bool { return r.Resource == resource && r.Verb == verb }, Effects: []envtest.Effect{effect},
		})
		fail := func() {
			limited, cancel := context.WithTimeout(ctx, 6*time.Second)
			defer cancel()
			_, err := manager.Sync(limited, clusters)
			Expect(err).To(HaveOccurred())
		}
		fail()
		Expect(summary(ctx).Degraded).To(Equal("False"))
		clock.Step(2 * time.Minute)
		fail()
		Expect(summary(ctx).Degraded).To(Equal("True StatusError"))
		lift()
		sync(ctx)
		Expect(summary(ctx)).To(Equal(state{"True", "True Deploying", "False", target}))
	},
		Entry("to read the workloads", "daemonsets", "list", envtest.Effect{Status: http.StatusForbidden}),
		Entry("for want of an answer", "deployments", "list", envtest.Effect{Delay: time.Hour}),
		Entry("by a conflict", "networks", "apply", envtest.Effect{Status: http.StatusConflict}),
	)
})

var _ = Describe("A critical workload that runs nowhere", func() {
	DescribeTable("is Degraded once it has had no pod available for two minutes", func(ctx SpecContext, kind string) {
		node := install(ctx)
		agent := deploy(ctx, kind, "agent").report(ctx, allDown)
		passed(passOf(node, agent, deploy(ctx, kind, "extra", nonCritical).report(ctx, allDown)))
		Expect(sync(ctx)).To(Equal(2 * time.Minute))
		Expect(summary(ctx)).To(Equal(healthy))
		syncAfter(ctx, 2*time.Minute)
		Expect(condition(ctx, "Degraded")).To(And(HaveField("Reason", "NoPodsAvailable"), HaveField("Message", ContainSubstring("/agent"))))
		agent.report(ctx, oneDown)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
	}, Entry("DaemonSet", "DaemonSet"), Entry("Deployment", "Deployment"))

	odd := map[string]string{"odd": ""}
	tolerant := []corev1.Toleration{{Key: "odd", Operator: corev1.TolerationOpExists}}
	DescribeTable("as a DaemonSet that wants no pods", func(ctx SpecContext, rendered status.Placement, added, atOnce, later string) {
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "odd", Labels: odd},
			Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "odd", Effect: corev1.TaintEffectNoSchedule}}},
		}
		Expect(cluster.Client.Create(ctx, node)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) { Expect(cluster.Client.Delete(ctx, node)).To(Succeed()) })
		Expect(cluster.Client.Patch(ctx, node, merge(`{"spec":{"taints":[{"key":"odd","effect":"NoSchedule"}]}}`))).To(Succeed(), "it is no longer new")

		set := install(ctx)
		Expect(cluster.Client.Patch(ctx, set.object, merge(`{"spec":{"template":{"spec":{"tolerations":[{"operator":"Exists"}]`+added+`}}}}`))).To(Succeed())
		pass := passOf(set.report(ctx, noneHere))
		pass.Placements = map[status.Workload]status.Placement{set.Workload: rendered}
		passed(pass)
		sync(ctx)
		Expect(summary(ctx).Degraded).To(Equal(atOnce))
		syncAfter(ctx, 2*time.Minute)
		Expect(summary(ctx).Degraded).To(Equal(later))
	},
		Entry("for an added selector", status.Placement{NodeSelector: odd, Tolerations: tolerant}, `,"nodeSelector":{"no":"where"}`, "True NoPodsAvailable", "True NoPodsAvailable"),
		Entry("for an added node name", status.Placement{Tolerations: tolerant}, `,"nodeName":"gone"`, "True NoPodsAvailable", "True NoPodsAvailable"),
		Entry("as its controller has yet to see a node", status.Placement{Tolerations: tolerant}, "", "False", "True NoPodsAvailable"),
		Entry("is healthy if it is meant for other nodes", status.Placement{NodeSelector: map[string]string{"dpu": ""}, Tolerations: tolerant}, "", "False", "False"),
		Entry("is healthy if the nodes repel it", status.Placement{NodeSelector: odd, Tolerations: []corev1.Toleration{{Key: "other", Operator: corev1.TolerationOpExists}}}, "", "False", "False"),
	)
})
