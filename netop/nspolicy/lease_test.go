package nspolicy_test

import (
	"context"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/envtest"
	"example.com/netop/nspolicy"
)

var _ = It("writes nothing while another controller has the Lease", func(ctx SpecContext) {
	startAllowing := func(allowed string) (*envtest.Connection, func()) {
		own := cluster.Connect()
		controller, err := nspolicy.New(nspolicy.Options{Config: own.Config, AllowedIngressNamespaces: []string{allowed}, Logger: GinkgoLogr})
		Expect(err).NotTo(HaveOccurred())
		running, cancel := context.WithCancel(context.Background())
		var done sync.WaitGroup
		done.Go(func() { _ = controller.Start(running) })
		stop := func() { cancel(); done.Wait() }
		DeferCleanup(stop)
		return own, stop
	}
	allow := func(name string) OmegaMatcher {
		return HaveField("Spec.Ingress", ConsistOf(HaveField("From", ContainElement(HaveField("NamespaceSelector.MatchLabels", ContainElement(name))))))
	}
	patch(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, `{metadata: {annotations: {kubesphere.io/network-isolate: enabled}}}`)
	isolation := current(networkPolicy("network-isolate"))
	_, stopFirst := startAllowing("first")
	Eventually(ctx, isolation).Should(allow("first"))

	second, _ := startAllowing("second")
	Eventually(ctx, second.Requests).Should(ContainElement(HaveField("Verb", "watch")))
	Expect(second.Requests()).To(HaveEach(HaveField("Resource", "leases")))
	Expect(second.Writes()).To(BeEmpty())

	stopFirst()
	Eventually(ctx, isolation).Should(allow("second"))
})
