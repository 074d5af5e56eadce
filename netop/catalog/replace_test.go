package catalog_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/envtest"
	"example.com/netop/catalog/v1alpha1"
)

func twin(ctx context.Context, pod *corev1.Pod, name string, owners []metav1.OwnerReference) *corev1.Pod {
	return create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: pod.Labels, OwnerReferences: owners}, Spec: pod.Spec})
}

var _ = Describe("the serving Pod", func() {
	var (
		c   controller
		s   *v1alpha1.CatalogSource
		pod *corev1.Pod
	)
	BeforeEach(func(ctx SpecContext) {
		c, s = newController(), create(ctx, source("addons", imageSpec))
		c.ensure(ctx, s)
		pod = podOtherThan(ctx)
	})

	It("is replaced when its spec would change, without waiting for it to go", func(ctx SpecContext) {
		schedule(ctx, pod)
		patch(ctx, s, `{metadata: {annotations: {a: b}}, spec: {displayName: Add-ons}}`)
		Expect(c.writes(ctx, s)).To(BeEmpty())
		setStatus(ctx, s, `{registryService: {createdAt: "2020-01-01T00:00:00Z"}}`)
		patch(ctx, s, `{spec: {grpcPodConfig: {nodeSelector: {}}}}`)
		Expect(c.writes(ctx, s)).To(Equal([]string{"delete pods", "create pods", statusWrite}))
		Expect(get[corev1.Pod](ctx, pod.Name).DeletionGracePeriodSeconds).To(HaveValue(BeEquivalentTo(1)))
		next := podOtherThan(ctx, pod)
		Expect(next.Spec.NodeSelector).To(BeEmpty())
		Expect(statusOf(s)(ctx).RegistryService.CreatedAt).To(Equal(next.CreationTimestamp))
	})

	DescribeTable("is deleted without grace and replaced when dead", func(ctx SpecContext, status string, terminating bool) {
		if schedule(ctx, pod); terminating {
			remove(ctx, pod)
		}
		setStatus(ctx, pod, status)
		c.ensure(ctx, s)
		Expect(podOtherThan(ctx).UID).NotTo(Equal(pod.UID))
	},
		Entry("failed", `{phase: Failed}`, false),
		Entry("shut down with its node", `{phase: Succeeded}`, false),
		Entry("about to be evicted", `{conditions: [{type: DisruptionTarget, status: "True"}]}`, false),
		Entry("stuck on a lost node", `{conditions: [{type: DisruptionTarget, status: "True"}]}`, true),
	)

	It("is the ready one of several, then the newest, and never a stranger", func(ctx SpecContext) {
		Eventually(time.Now).Should(BeTemporally(">", pod.CreationTimestamp.Add(time.Second)), "timestamps have whole seconds")
		makeReady(ctx, pod, "a")
		twin(ctx, pod, "newer", pod.OwnerReferences)
		makeReady(ctx, twin(ctx, pod, "stranger", nil), "a")
		c.ensure(ctx, s)
		Expect(pods(ctx)).To(beOnly(pod))
		newer := twin(ctx, pod, "newer", pod.OwnerReferences)
		makeReady(ctx, newer, "a")
		c.ensure(ctx, s)
		Expect(pods(ctx)).To(beOnly(newer))
	})

	It("is not doubled after a create that landed unanswered", func(ctx SpecContext) {
		remove(ctx, pod)
		connection.Inject(envtest.Fault{Match: requests("pods", "create"), Times: 1, Effects: []envtest.Effect{{Drop: true, Landed: true}}})
		Expect(c.try(ctx, s)).NotTo(Succeed())
		Expect(c.writes(ctx, s)).To(Equal([]string{statusWrite}))
		Expect(pods(ctx)).To(HaveLen(1))
	})
})
