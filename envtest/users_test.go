package envtest_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

func clientFor(config *rest.Config) client.Client {
	GinkgoHelper()
	c, err := client.New(config, client.Options{})
	Expect(err).NotTo(HaveOccurred())
	return c
}

func rule(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}

var _ = DescribeTable("credentials have just the rights bound to them", func(ctx SpecContext, subject rbacv1.Subject) {
	user, err := cluster.AddUser(envtest.User{Name: "ada", Groups: []string{"readers"}}, nil)
	if subject.Kind == rbacv1.ServiceAccountKind {
		user, err = cluster.AddServiceAccount(ctx, subject.Namespace, subject.Name)
	}
	Expect(err).NotTo(HaveOccurred())
	kubeconfig, err := user.KubeConfig()
	Expect(err).NotTo(HaveOccurred())
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	Expect(clientFor(user.Config()).List(ctx, &corev1.PodList{})).To(MatchError(apierrors.IsForbidden, "IsForbidden"))

	create(ctx, &rbacv1.ClusterRole{ObjectMeta: named("", subject.Name), Rules: []rbacv1.PolicyRule{rule("", "pods", "list")}})
	create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: named("", subject.Name), Subjects: []rbacv1.Subject{subject}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: subject.Name}})
	Eventually(clientFor(config).List).WithContext(ctx).WithArguments(&corev1.PodList{}).Should(Succeed())
},
	Entry("a user's group", rbacv1.Subject{Kind: rbacv1.GroupKind, Name: "readers"}),
	Entry("a ServiceAccount", rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: "default", Name: "reader"}),
)

var _ = It("names the rules that a connection never used", func(ctx SpecContext) {
	connection := cluster.Connect()
	c := clientFor(connection.Config)
	Expect(c.Apply(ctx, applycore.ConfigMap("used", "default"), client.FieldOwner("test"))).To(Succeed())
	connection.Reset()
	Expect(c.Delete(ctx, &corev1.ConfigMap{ObjectMeta: named("default", "used")})).To(Succeed())
	Expect(c.List(ctx, &appsv1.DeploymentList{})).To(Succeed())
	other := rule("", "configmaps", "delete")
	other.ResourceNames = []string{"other"}
	Expect(connection.UnusedRules(
		rule("", "configmaps", "create", "get", "patch", "update", "delete"), other, rule("apps", "*", "*"), rule("batch", "*", "*"),
		rule("apps", "deployments/status", "list"), rule("apps", "deployments/finalizers", "update"), rule("security.openshift.io", "securitycontextconstraints", "use"),
	)).To(HaveExactElements(rule("", "configmaps", "get", "update"), other, rule("batch", "*", "*"), rule("apps", "deployments/status", "list")))
})
