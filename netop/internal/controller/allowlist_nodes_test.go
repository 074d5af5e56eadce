package controller_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/netop"
)

var _ = Describe("An edited sysctl allowlist", func() {
	It("reaches tainted nodes, and each node that joins or comes back", func(ctx SpecContext) {
		for name, text := range map[string]string{"default-cni-sysctl-allowlist": "wide", "cni-sysctl-allowlist": "narrow"} {
			create(ctx, &corev1.ConfigMap{ObjectMeta: named("openshift-multus", name), Data: map[string]string{"allowlist.conf": text}})
		}
		copier := &appsv1.DaemonSet{ObjectMeta: named("openshift-multus", "cni-sysctl-allowlist-ds")}
		DeferCleanup(remove, copier)
		op := newOperator(netop.ControllerAllowlist)
		copied := func() corev1.PodSpec {
			GinkgoHelper()
			op.succeed(ctx)
			pod := get(ctx, copier).Spec.Template.Spec
			editStatus(ctx, copier.DeepCopy(), `{desiredNumberScheduled: 1, numberReady: 1}`)
			op.succeed(ctx).succeed(ctx)
			Expect(exists(ctx, copier)).To(BeFalse())
			return pod
		}
		Expect(copied()).To(And(HaveField("Affinity", BeNil()), HaveField("Tolerations", ConsistOf(corev1.Toleration{Operator: corev1.TolerationOpExists}))))

		node := create(ctx, &corev1.Node{ObjectMeta: named("", "late")})
		for _, down := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
			edit(ctx, node, `{spec: {taints: [{key: `+down+`, effect: NoSchedule}]}}`)
			op.succeed(ctx)
			Expect(exists(ctx, copier)).To(BeFalse())
			edit(ctx, node, `{spec: {taints: null}}`)
			Expect(copied().Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms).To(
				ConsistOf(HaveField("MatchFields", ConsistOf(HaveField("Values", ConsistOf("late"))))))
		}
	})
})
