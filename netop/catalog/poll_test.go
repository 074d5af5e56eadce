package catalog_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"example.com/envtest"
	"example.com/netop/catalog/v1alpha1"
)

const polledSpec = `{sourceType: grpc, image: example.invalid/catalog:v1, updateStrategy: {registryPoll: {interval: 45m}}}`

var _ = Describe("polling", func() {
	const interval = 45 * time.Minute
	var (
		c       controller
		s       *v1alpha1.CatalogSource
		serving *corev1.Pod
	)
	BeforeEach(func(ctx SpecContext) {
		c, s = newController(), create(ctx, source("addons", polledSpec))
		clock.SetTime(s.CreationTimestamp.Time)
		c.ensure(ctx, s)
		serving = podOtherThan(ctx)
		makeReady(ctx, serving, "old")
	})
	again := func(ctx context.Context) time.Duration {
		GinkgoHelper()
		_, after := c.ensure(ctx, s)
		return after
	}
	startPoll := func(ctx context.Context) *corev1.Pod {
		GinkgoHelper()
		clock.Step(interval)
		Expect(again(ctx)).To(Equal(30 * time.Second))
		return podOtherThan(ctx, serving)
	}

	It("starts a hidden twin when due, and promotes it before the old Pod goes", func(ctx SpecContext) {
		clock.Step(time.Minute)
		Expect(again(ctx)).To(Equal(interval - time.Minute))
		Expect(pods(ctx)).To(beOnly(serving))
		update := startPoll(ctx)
		Expect(update.Spec).To(Equal(serving.Spec))
		Expect(update.Labels).To(And(HaveKeyWithValue("olm.catalogSource", ""), HaveKeyWithValue("catalogsource.operators.coreos.com/update", "addons")))
		Expect(statusOf(s)(ctx)).To(And(beWell(), HaveField("LatestImageRegistryPoll.Time", BeTemporally("==", clock.Now()))))

		clock.Step(time.Minute)
		makeReady(ctx, update, "new")
		writes, after := c.ensure(ctx, s)
		Expect(writes[:2]).To(Equal([]string{"patch pods", "delete pods"}))
		Expect(after).To(Equal(interval - time.Minute))
		Expect(podOtherThan(ctx)).To(And(HaveField("UID", update.UID),
			HaveField("Labels", And(HaveKeyWithValue("olm.catalogSource", "addons"), HaveKeyWithValue("catalogsource.operators.coreos.com/update", "")))))
	})

	It("finishes a promotion that was cut short", func(ctx SpecContext) {
		update := startPoll(ctx)
		makeReady(ctx, update, "new")
		for _, verb := range []string{"patch", "delete"} {
			connection.Inject(envtest.Fault{Match: requests("pods", verb), Times: 1})
			Expect(c.try(ctx, s)).NotTo(Succeed())
			Expect(pods(ctx)).To(HaveLen(2))
		}
		c.ensure(ctx, s)
		Expect(pods(ctx)).To(beOnly(update))
	})

	DescribeTable("discards a twin that shows no new image", func(ctx SpecContext, served, pulled string) {
		makeReady(ctx, serving, served)
		makeReady(ctx, startPoll(ctx), pulled)
		Expect(c.writes(ctx, s)).To(Equal([]string{"delete pods"}))
		Expect(pods(ctx)).To(beOnly(serving))
	}, Entry("the same", "old", "old"), Entry("its own unknown", "old", ""), Entry("the server's unknown", "", "new"))

	It("reports an image that cannot be pulled, and goes on waiting for it", func(ctx SpecContext) {
		update := startPoll(ctx)
		setStatus(ctx, update, `{containerStatuses: [{name: registry-server, state: {waiting: {reason: ImagePullBackOff}}}]}`)
		c.ensure(ctx, s)
		Expect(statusOf(s)(ctx)).To(haveReason(v1alpha1.RegistryServerError, "ImagePullBackOff"))
		makeReady(ctx, update, "new")
		c.ensure(ctx, s)
		Expect(pods(ctx)).To(beOnly(update))
		Expect(statusOf(s)(ctx)).To(beWell())
	})

	DescribeTable("reports a twin that fails until a poll succeeds", func(ctx SpecContext, status, message string) {
		setStatus(ctx, startPoll(ctx), status)
		Expect(again(ctx)).To(Equal(interval))
		Expect(pods(ctx)).To(beOnly(serving))
		Expect(statusOf(s)(ctx)).To(haveReason(v1alpha1.RegistryServerError, message))
		makeReady(ctx, startPoll(ctx), "old")
		c.ensure(ctx, s)
		Expect(statusOf(s)(ctx)).To(beWell())
	},
		Entry("failed", `{phase: Failed}`, "Failed"),
		Entry("unknown", `{phase: Unknown}`, "Unknown"),
		Entry("crashing", `{containerStatuses: [{name: registry-server, state: {waiting: {reason: CrashLoopBackOff}}}]}`, "registry-server was in CrashLoopBackOff"),
	)

	It("discards a twin that is stale, or no longer wanted", func(ctx SpecContext) {
		startPoll(ctx)
		patch(ctx, s, `{spec: {image: example.invalid/catalog:v2}}`)
		c.ensure(ctx, s)
		serving = podOtherThan(ctx, serving)
		makeReady(ctx, serving, "new")
		startPoll(ctx)
		patch(ctx, s, `{spec: {updateStrategy: {registryPoll: null}}}`)
		Expect(again(ctx)).To(BeZero())
		Expect(pods(ctx)).To(beOnly(serving))
		Expect(statusOf(s)(ctx)).To(beWell())
	})

	It("does not poll again at once after a poll that outlasted its interval", func(ctx SpecContext) {
		update := startPoll(ctx)
		clock.Step(2 * interval)
		Expect(c.writes(ctx, s)).To(BeEmpty())
		makeReady(ctx, update, "old")
		Expect(again(ctx)).To(Equal(interval))
		Expect(pods(ctx)).To(beOnly(serving))
	})

	It("compares the image that content is extracted from, by its container's name", func(ctx SpecContext) {
		patch(ctx, s, `{spec: {grpcPodConfig: {extractContent: {catalogDir: /a}}}}`)
		c.ensure(ctx, s)
		ready := func(pod *corev1.Pod, tools, content string) *corev1.Pod {
			makeReady(ctx, pod, tools)
			setStatus(ctx, pod, `{initContainerStatuses: [{name: extract-utilities, imageID: `+tools+`}, {name: extract-content, imageID: `+content+`}]}`)
			c.ensure(ctx, s)
			return pod
		}
		serving = ready(podOtherThan(ctx, serving), "a", "old")
		ready(startPoll(ctx), "b", "old")
		Expect(pods(ctx)).To(beOnly(serving))
		update := ready(startPoll(ctx), "a", "new")
		Expect(pods(ctx)).To(beOnly(update))
	})

	It("runs on at the default interval, and says so, when the given one is invalid", func(ctx SpecContext) {
		for _, invalid := range []string{"45", "0s", "-1m", ""} {
			patch(ctx, s, `{spec: {updateStrategy: {registryPoll: {interval: "`+invalid+`"}}}}`)
			Expect(again(ctx)).To(Equal(15 * time.Minute))
			Expect(statusOf(s)(ctx)).To(haveReason(v1alpha1.InvalidIntervalError, `"`+invalid+`" is not a positive duration`))
		}
		Expect(pods(ctx)).To(beOnly(serving))
	})
})
