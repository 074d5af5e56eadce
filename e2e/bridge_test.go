package e2e

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	checksv1 "github.com/openshift/api/operatorcontrolplane/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/envtest/match"
	"example.com/internal/testing/stage"
)

var _ = Describe("netop as a pod, over another's bridge network", Ordered, Label("bridge"), func() {
	var w world
	var near envtest.Pod
	var service *corev1.Service

	BeforeAll(func(ctx SpecContext) {
		options := kit.BridgeOptions(first)
		options.HostMTU, options.AddToScheme = 1473, checksv1.Install
		w = start(ctx, options)
		// The checks can report only from the API server's side of a cut.
		w.patch(ctx, &configv1.Network{}, `spec: {networkDiagnostics: {sourcePlacement: {nodeSelector: {kubernetes.io/hostname: node-0}}}}`)
		near = w.server(ctx, "near", "node-0")
		far := w.server(ctx, "far", "node-1")
		service = w.service(ctx, far)
		Eventually(ctx, fetch(near, far.Status.PodIP+":8080")).Should(Equal("far"))
		Expect(fetch(near, "far")(ctx)).To(ContainSubstring("curl:"), "nothing carries Services yet")
	})
	JustAfterEach(func(ctx SpecContext) { w.explainFailure(ctx) })

	It("installs from its image's manifests with the rights that it has, and probes the MTU", func(ctx SpecContext) {
		Expect(stage.Deliver(ctx, w.Cluster, first, stage.Image(first))).To(Succeed())
		w.settle(ctx, first)
		result := &corev1.ConfigMap{}
		Eventually(ctx, w.Client.Get).WithArguments(client.ObjectKey{Namespace: stage.Namespace, Name: "mtu"}, result).Should(Succeed())
		Expect(result.Data).To(HaveKeyWithValue("mtu", "1473"))
		Expect(w.restarts(ctx)).To(BeEmpty())
		Expect(w.refusals()).To(BeEmpty())
	})

	It("carries a Service with its kube-proxy", func(ctx SpecContext) {
		Eventually(ctx, fetch(near, "far")).Should(Equal("far"))
		Eventually(ctx, fetch(w.Node("node-1"), fmt.Sprint(near.Status.HostIP, ":", service.Spec.Ports[0].NodePort))).Should(Equal("far"))
	})

	It("sees a cut link and its repair", func(ctx SpecContext) {
		check := &checksv1.PodNetworkConnectivityCheck{ObjectMeta: metav1.ObjectMeta{
			Namespace: "openshift-network-diagnostics", Name: "network-check-source-node-0-to-network-check-target-node-1",
		}}
		reachable := func(ctx context.Context, status metav1.ConditionStatus) {
			GinkgoHelper()
			Eventually(ctx, match.Of(w.Client, check)).Should(match.HaveCondition("Reachable", status))
		}
		reachable(ctx, metav1.ConditionTrue)
		Expect(w.Node("node-1").CutLink(ctx)).To(Succeed())
		reachable(ctx, metav1.ConditionFalse)
		Expect(w.Node("node-1").RestoreLink(ctx)).To(Succeed())
		reachable(ctx, metav1.ConditionTrue)
		Expect(w.Client.Get(ctx, client.ObjectKeyFromObject(check), check)).To(Succeed())
		Expect(check.Status.Outages).To(ContainElement(HaveField("End.Time", Not(BeZero()))), "an outage that has ended")
	})
})
