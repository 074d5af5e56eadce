package apply_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/apply"
)

func settings(name, value string) *core.ConfigMapApplyConfiguration {
	return core.ConfigMap(name, namespace).WithLabels(map[string]string{"tier": "a"}).WithData(map[string]string{"value": value})
}

var _ = Describe("Apply", func() {
	It("creates, skips and updates, also across a restart", func(ctx SpecContext) {
		Expect(actions(newApplier().Apply(ctx, objects(settings("a", "1"), settings("b", "1"))))).To(HaveExactElements(apply.Created, apply.Created))

		connection.Reset()
		Expect(actions(newApplier().Apply(ctx, objects(settings("a", "1"), settings("b", "1"))))).To(HaveEach(apply.Unchanged))
		Expect(connection.Requests()).To(HaveExactElements(HaveField("Name", "fingerprints"), HaveField("Verb", "list")))

		Expect(actions(newApplier().Apply(ctx, objects(settings("a", "1"), settings("b", "2"))))).To(HaveExactElements(apply.Unchanged, apply.Updated))
		Expect(liveConfigMap(ctx, "b").Data).To(HaveKeyWithValue("value", "2"))
	})

	DescribeTable("repairs drift", func(ctx SpecContext, harm func(context.Context, *corev1.ConfigMap) error) {
		wanted := objects(settings("a", "1"))
		Expect(newApplier().Apply(ctx, wanted)).To(HaveLen(1))
		Expect(harm(ctx, liveConfigMap(ctx, "a"))).To(Succeed())

		Expect(actions(newApplier().Apply(ctx, wanted))).To(HaveExactElements(apply.Repaired))
		repaired := liveConfigMap(ctx, "a")
		Expect(repaired.Data).To(HaveKeyWithValue("value", "1"))
		Expect(repaired.Labels).To(HaveKeyWithValue("tier", "a"))
		Expect(repaired.ManagedFields).To(ContainElement(HaveField("Manager", manager)))
		Expect(actions(newApplier().Apply(ctx, wanted))).To(HaveExactElements(apply.Unchanged))
	},
		Entry("an edited field", edit(func(c *corev1.ConfigMap) { c.Data["value"] = "edited" })),
		Entry("a removed field", edit(func(c *corev1.ConfigMap) { c.Data = nil })),
		Entry("a removed label", edit(func(c *corev1.ConfigMap) { delete(c.Labels, "tier") })),
		Entry("the set's label removed", edit(func(c *corev1.ConfigMap) { delete(c.Labels, apply.SetLabel) })),
		Entry("cleared managedFields", edit(func(c *corev1.ConfigMap) { c.ManagedFields = []metav1.ManagedFieldsEntry{{}} })),
		Entry("a deletion", func(ctx context.Context, c *corev1.ConfigMap) error { return cluster.Client.Delete(ctx, c) }),
	)
})

func edit(change func(*corev1.ConfigMap)) func(context.Context, *corev1.ConfigMap) error {
	return func(ctx context.Context, configMap *corev1.ConfigMap) error {
		change(configMap)
		return cluster.Client.Update(ctx, configMap)
	}
}
