package catalog_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop/catalog"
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

	It("serves on until its replacement is ready, and then gets time to finish", func(ctx SpecContext) {
		makeReady(ctx, schedule(ctx, pod), "old")
		patch(ctx, s, `{spec: {image: example.invalid/mistyped:v2}}`)
		Expect(c.writes(ctx, s)).To(Equal([]string{"create pods"}))
		setStatus(ctx, podOtherThan(ctx, pod), `{containerStatuses: [{name: registry-server, state: {waiting: {reason: ImagePullBackOff}}}]}`)
		Expect(c.writes(ctx, s)).To(Equal([]string{statusWrite}))
		Expect(statusOf(s)(ctx)).To(haveReason(v1alpha1.RegistryServerError, "previous Pod still serves.*ImagePullBackOff"))

		patch(ctx, s, `{spec: {image: example.invalid/catalog:v2}}`)
		c.ensure(ctx, s)
		Expect(get[corev1.Pod](ctx, pod.Name).DeletionTimestamp).To(BeNil())
		next := podOtherThan(ctx, pod)
		makeReady(ctx, next, "new")
		c.ensure(ctx, s)
		Expect(get[corev1.Pod](ctx, pod.Name).DeletionGracePeriodSeconds).To(HaveValue(BeNumerically(">", pod.Spec.Containers[0].Lifecycle.PreStop.Sleep.Seconds)))
		Expect(statusOf(s)(ctx)).To(And(beWell(), HaveField("RegistryService.CreatedAt", next.CreationTimestamp)))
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

	It("is left, with its source, to Operator Lifecycle Manager if that made it", func(ctx SpecContext) {
		remove(ctx, pod)
		olms := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: "olms", Labels: map[string]string{"olm.catalogSource": s.Name}, OwnerReferences: pod.OwnerReferences,
		}, Spec: pod.Spec}
		Expect(cluster.Client.Create(ctx, olms, client.FieldOwner("catalog"))).To(Succeed())
		connection.Reset()
		Expect(c.try(ctx, s)).To(MatchError(ContainSubstring("left to Operator Lifecycle Manager")))
		patch(ctx, s, `{spec: {grpcPodConfig: {extractContent: {catalogDir: /configs}}}}`)
		Expect(newController(func(o *catalog.Options) { o.Pods.OPMImage = "" }).try(ctx, s)).To(MatchError(ContainSubstring("left to")), "one that it could not serve")
		Expect(connection.Writes()).To(BeEmpty())

		remove(ctx, olms)
		Expect(c.writes(ctx, s)).To(ContainElement("create pods"))
	})

	It("leaves its UID to OpenShift", func(ctx SpecContext) {
		Expect(pod.Spec.SecurityContext.RunAsUser).To(HaveValue(BeEquivalentTo(1001)))
		constraints := create(ctx, &unstructured.Unstructured{Object: parse[map[string]any](`{
			apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: securitycontextconstraints.security.openshift.io},
			spec: {group: security.openshift.io, scope: Cluster, names: {kind: SecurityContextConstraints, plural: securitycontextconstraints},
				versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)})
		user := func(ctx context.Context) *int64 {
			newController().ensure(ctx, s)
			return podOtherThan(ctx).Spec.SecurityContext.RunAsUser
		}
		DeferCleanup(func(ctx SpecContext) {
			remove(ctx, constraints)
			Eventually(ctx, user).ShouldNot(BeNil())
		})
		Eventually(ctx, user).Should(BeNil())
	})

	It("is not doubled after a create that landed unanswered", func(ctx SpecContext) {
		remove(ctx, pod)
		connection.Inject(envtest.Fault{Match: requests("pods", "create"), Times: 1, Effects: []envtest.Effect{{Drop: true, Landed: true}}})
		Expect(c.try(ctx, s)).NotTo(Succeed())
		Expect(c.writes(ctx, s)).To(Equal([]string{statusWrite}))
		Expect(pods(ctx)).To(HaveLen(1))
	})
})
