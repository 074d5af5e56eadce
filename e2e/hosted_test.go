package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/stage"
)

var _ = Describe("a hosted cluster", Ordered, Label("ovn", "hosted"), func() {
	var management, w world
	JustAfterEach(func(ctx SpecContext) {
		management.explainFailure(ctx)
		w.explainFailure(ctx)
	})

	It("has its OVN control plane in the management cluster", func(ctx SpecContext) {
		requireOperands()
		host := must(envtest.StartManagement(ctx, envtest.Options{Nodes: &envtest.Nodes{ControlPlane: 1}, RealNodes: &envtest.RealNodes{Images: kit.Images(first)}}))
		DeferCleanup(host.Stop)
		guest := must(host.StartGuest(ctx, "red", kit.Options(first)))
		management, w = world{host.Cluster}, world{guest.Cluster}
		Expect(stage.InstallHosted(ctx, host, guest, first)).To(Succeed())
		w.settle(ctx, first)

		controlPlane := client.MatchingLabels{"app": "ovnkube-control-plane"}
		Expect(management.pods(ctx, controlPlane)).To(ConsistOf(HaveField("Status.Phase", corev1.PodRunning)))
		Expect(w.pods(ctx, controlPlane)).To(BeEmpty())
		near, far := w.pair(ctx, "")
		w.service(ctx, far)
		Eventually(ctx, fetch(near, "far")).Should(Equal("far"))
		Expect(append(management.restarts(ctx), w.restarts(ctx)...)).To(BeEmpty())
		Expect(append(management.refusals(), w.refusals()...)).To(BeEmpty())
	})
})
