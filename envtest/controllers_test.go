package envtest_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

var _ = Describe("the real controllers", Ordered, ContinueOnFailure, func() {
	var managed *envtest.Cluster
	var c client.Client
	BeforeAll(func(ctx SpecContext) {
		if _, err := envtest.Binary(ctx, "kube-controller-manager"); err != nil && os.Getenv("CI") == "" {
			Skip(err.Error())
		}
		managed = envtest.StartForTest(GinkgoTB(), envtest.Options{RealControllers: true, Nodes: &envtest.Nodes{ControlPlane: 1, Workers: 1}})
		c = managed.Client
	})

	It("roll a DaemonSet out as the kubelets are directed, and collect its pods", func(ctx SpecContext) {
		set, rollout := daemonSet("agent"), managed.DaemonSet("default", "agent")
		now := countsOf(c, set)
		Expect(c.Create(ctx, set)).To(Succeed())
		Eventually(ctx, now).Should(Equal(counts{2, 2, 2}))

		Expect(rollout.Hold(ctx)).To(Succeed())
		edit(ctx, c, set, func() { set.Spec.Template.Spec.Containers[0].Image += "1" })
		Eventually(ctx, now).Should(Equal(counts{2, 1, 1}))
		Expect(rollout.Step(ctx)).To(Succeed())
		Eventually(ctx, now).Should(Equal(counts{2, 2, 1}))
		Expect(rollout.Fail(ctx)).To(Succeed())
		Eventually(ctx, crashLooping(c, "agent")).Should(HaveLen(1))
		Expect(rollout.Finish(ctx)).To(Succeed())
		Eventually(ctx, now).Should(Equal(counts{2, 2, 2}))

		Expect(c.Delete(ctx, set)).To(Succeed())
		Eventually(ctx, func() ([]corev1.Pod, error) {
			list := &corev1.PodList{}
			err := c.List(ctx, list, client.MatchingLabels{"app": "agent"})
			return list.Items, err
		}).Should(BeEmpty())
	})

	It("step a Deployment's pods, and are reset", func(ctx SpecContext) {
		d := deployment("web", 2)
		Expect(managed.Deployment("default", "web").Step(ctx)).To(Succeed())
		Expect(c.Create(ctx, d)).To(Succeed())
		Eventually(ctx, func() appsv1.DeploymentStatus { return read(ctx, c, d).Status }).Should(And(
			HaveField("Replicas", BeEquivalentTo(2)), HaveField("AvailableReplicas", BeEquivalentTo(1))))
		Expect(managed.Reset(ctx)).To(Succeed())
		Expect(lookUp(c, d)(ctx)).To(beNotFound())
	})

	It("run in a clone too", func(ctx SpecContext) {
		clone, set := cloneOf(ctx, managed), daemonSet("cloned")
		Expect(clone.Client.Create(ctx, set)).To(Succeed())
		Eventually(ctx, countsOf(clone.Client, set)).Should(Equal(counts{2, 2, 2}))
	})

	It("aggregate roles", func(ctx SpecContext) {
		rule := rbacv1.PolicyRule{APIGroups: []string{"example.test"}, Resources: []string{"widgets"}, Verbs: []string{"get"}}
		Expect(c.Create(ctx, &rbacv1.ClusterRole{
			ObjectMeta: metav1.ObjectMeta{Name: "widgets", Labels: map[string]string{"rbac.authorization.k8s.io/aggregate-to-view": "true"}},
			Rules:      []rbacv1.PolicyRule{rule},
		})).To(Succeed())
		Eventually(ctx, func() []rbacv1.PolicyRule {
			return read(ctx, c, &rbacv1.ClusterRole{ObjectMeta: named("", "view")}).Rules
		}).Should(ContainElement(rule))
	})
})
