package catalog_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/envtest"
	"example.com/netop/catalog"
	"example.com/netop/catalog/v1alpha1"
)

var _ = Describe("two started controllers", func() {
	startAs := func(user int64, scope string) (*envtest.Connection, func()) {
		own := cluster.Connect()
		return own, newController(func(o *catalog.Options) {
			o.Config, o.Namespace, o.NoLease, o.Pods.RunAsUser = own.Config, scope, false, &user
		}).start()
	}
	runAs := func(user int64) OmegaMatcher { return ConsistOf(HaveField("Spec.SecurityContext.RunAsUser", &user)) }

	It("take turns in one namespace", func(ctx SpecContext) {
		create(ctx, source("addons", imageSpec))
		_, stopFirst := startAs(1, namespace)
		Eventually(ctx, pods).Should(runAs(1))
		second, _ := startAs(2, namespace)
		Eventually(ctx, second.Requests).Should(ContainElement(HaveField("Verb", "watch")))
		Expect(second.Requests()).To(HaveEach(HaveField("Resource", "leases")))
		Expect(second.Writes()).To(BeEmpty())

		stopFirst()
		Eventually(ctx, pods).Should(runAs(2))
	})

	It("leave a namespace to the one that is there for it alone", func(ctx SpecContext) {
		left := &metav1.PartialObjectMetadataList{} // by other specs
		left.SetGroupVersionKind(v1alpha1.Kind())
		Expect(cluster.Client.List(ctx, left)).To(Succeed())
		for _, other := range left.Items {
			remove(ctx, &other)
		}
		create(ctx, source("addons", imageSpec))
		_, stopLocal := startAs(1, namespace)
		Eventually(ctx, pods).Should(runAs(1))
		everywhere, _ := startAs(2, "")
		Eventually(clock.HasWaiters).Should(BeTrue(), "it has looked, and will again")
		Expect(everywhere.Writes()).To(HaveEach(HaveField("Resource", "leases")))

		stopLocal()
		Eventually(ctx, func() any {
			clock.Step(time.Minute)
			return pods(ctx)
		}).Should(runAs(2))
	})
})
