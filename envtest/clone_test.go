package envtest_test

import (
	"context"
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

func cloneOf(ctx context.Context, original *envtest.Cluster) *envtest.Cluster {
	GinkgoHelper()
	clone, err := original.Clone(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(clone.Stop)
	return clone
}

// refuseLimitRanges returns once a policy is in force.
func refuseLimitRanges(ctx context.Context, c client.Client) (try func(client.Client) error) {
	GinkgoHelper()
	name := named("", "no-limits")
	Expect(c.Create(ctx, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		Validations: []admissionv1.Validation{{Expression: "false"}},
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"limitranges"}},
		}}}},
	}})).To(Succeed())
	Expect(c.Create(ctx, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: name.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}})).To(Succeed())
	try = func(c client.Client) error {
		return c.Create(ctx, &corev1.LimitRange{ObjectMeta: named("default", "any")}, client.DryRunAll)
	}
	Eventually(ctx, try).WithArguments(c).Should(MatchError(ContainSubstring(name.Name)))
	return try
}

var _ = Describe("a clone", func() {
	It("carries on from where its original was, and outlives it", func(ctx SpecContext) {
		original := cloneOf(ctx, cluster.Cluster)
		try := refuseLimitRanges(ctx, original.Client)
		original.Clock.Step(time.Hour)
		set := daemonSet("halfway")
		Expect(original.DaemonSet("default", "halfway").Step(ctx)).To(Succeed())
		Expect(original.Client.Create(ctx, set)).To(Succeed())
		Eventually(ctx, countsOf(original.Client, set)).Should(Equal(counts{3, 3, 1}))
		last := widget("shop", "last")
		Expect(original.Client.Create(ctx, last)).To(Succeed())

		clone := cloneOf(ctx, original)
		Expect(try(clone.Client)).To(MatchError(ContainSubstring("no-limits")))
		Expect(read(ctx, clone.Client, widget("shop", "last"))).To(Equal(last))
		Expect(clone.Clock.Now()).To(Equal(original.Clock.Now()))

		By("stepping the same rollout apart")
		Expect(original.DaemonSet("default", "halfway").Finish(ctx)).To(Succeed())
		Expect(original.Stop()).To(Succeed())
		Expect(original.Clone(ctx)).Error().To(MatchError(ContainSubstring("has been stopped")))
		Expect(clone.DaemonSet("default", "halfway").Step(ctx)).To(Succeed())
		Expect(countsOf(clone.Client, set)(ctx)).To(Equal(counts{3, 3, 2}))

		By("keeping the service CA that the stored certificates are from")
		Expect(clone.Client.Create(ctx, &corev1.Namespace{ObjectMeta: named("", "later")})).To(Succeed())
		bundle := &corev1.ConfigMap{ObjectMeta: named("later", "openshift-service-ca.crt")}
		Eventually(ctx, lookUp(clone.Client, bundle)).Should(Succeed())
		Expect(bundle.Data).To(Equal(read(ctx, cluster.Client, &corev1.ConfigMap{ObjectMeta: named("default", bundle.Name)}).Data))

		By("being reset to how the first cluster started")
		Expect(clone.Reset(ctx)).To(Succeed())
		Expect(lookUp(clone.Client, last)(ctx)).To(beNotFound())
		Expect(lookUp(clone.Client, widget("shop", "first"))(ctx)).To(Succeed())
	})

	It("shares nothing with its original or the next clone, and leaves nothing behind", func(ctx SpecContext) {
		temporary := GinkgoT().TempDir()
		GinkgoT().Setenv("TMPDIR", temporary)
		first := cloneOf(ctx, cluster.Cluster)
		added, proxy := &corev1.ConfigMap{ObjectMeta: named("default", "added")}, &configv1.Proxy{ObjectMeta: named("", "cluster")}
		Expect(first.Client.Create(ctx, added)).To(Succeed())
		edit(ctx, first.Client, proxy, func() { proxy.Spec.NoProxy = "changed.test" })
		Expect(first.Client.Delete(ctx, crd("widgets.example.test"))).To(Succeed())
		Expect(first.DaemonSet("default", "unheld").Hold(ctx)).To(Succeed())
		first.Clock.Step(time.Hour)

		next := cloneOf(ctx, cluster.Cluster)
		set := create(ctx, daemonSet("unheld"))
		Expect(lookUp(next.Client, daemonSet(set.Name))(ctx)).To(beNotFound())
		Expect(next.Client.Create(ctx, daemonSet(set.Name))).To(Succeed())
		for _, other := range []*envtest.Cluster{cluster.Cluster, next} {
			Expect(lookUp(other.Client, added)(ctx)).To(beNotFound())
			Expect(read(ctx, other.Client, proxy).Spec.NoProxy).To(Equal("example.test"))
			Expect(lookUp(other.Client, widget("shop", "first"))(ctx)).To(Succeed())
			Eventually(ctx, countsOf(other.Client, set)).Should(Equal(counts{3, 3, 3}))
			Expect(first.Clock.Since(other.Clock.Now())).To(Equal(time.Hour))
		}

		By("refusing a client that an earlier test left running")
		stray := rest.CopyConfig(first.Config)
		stray.Host, stray.CAData = next.Config.Host, next.Config.CAData
		Expect(clientFor(stray).List(ctx, &corev1.ConfigMapList{})).To(MatchError(func(err error) bool {
			return apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) // the client withholds a certificate of another CA
		}, "a refusal"))

		Expect(first.Stop()).To(Succeed())
		Expect(next.Stop()).To(Succeed())
		Expect(processesIn(temporary)).To(BeEmpty())
		Expect(os.ReadDir(temporary)).To(BeEmpty())
	})
})
