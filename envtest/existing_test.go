package envtest_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

var _ = It("leaves an existing cluster as it found it", func(ctx SpecContext) {
	GinkgoT().Setenv("KUBECONFIG", writeFile(GinkgoT().TempDir(), "kubeconfig", string(cluster.Kubeconfig())))
	GinkgoT().Setenv("USE_EXISTING_CLUSTER", "true")
	theirs := create(ctx, &corev1.ConfigMap{ObjectMeta: named("default", "theirs"), Data: map[string]string{"by": "them"}})
	served := read(ctx, cluster.Client, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: named("", "proxies.config.openshift.io")})
	replacement := served.DeepCopy()
	replacement.Spec.Names.ShortNames = []string{"replaced"}
	fresh, swapped := &corev1.ConfigMap{ObjectMeta: named("visiting", "fresh")}, &corev1.ConfigMap{ObjectMeta: named("default", "swapped")}
	visitor, err := envtest.Start(ctx, envtest.Options{CRDDirectoryPaths: []string{"testdata/kubebuilder/crd"}, CRDs: []*apiextensionsv1.CustomResourceDefinition{replacement}, Objects: []client.Object{
		fresh, swapped, &corev1.Node{ObjectMeta: named("", "fake")}, &corev1.ConfigMap{ObjectMeta: named("default", "theirs"), Data: map[string]string{"by": "us"}},
	}})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(visitor.Stop)
	Expect(visitor.Existing()).To(BeTrue())
	Expect(visitor.Client.Create(ctx, gadget("v1", "one"))).To(Succeed())
	Expect(lookUp(cluster.Client, fresh)(ctx)).To(Succeed())
	Expect(lookUp(cluster.Client, &corev1.Node{ObjectMeta: named("", "fake")})(ctx)).To(beNotFound())

	By("doing no harm")
	connection, err := visitor.ConnectWithRules(ctx, "default", rule("", "configmaps", "get"))
	Expect(err).NotTo(HaveOccurred())
	connection.Inject(envtest.Fault{})
	visitor.StopAPIServer()
	Expect(read(ctx, clientFor(connection.Config), theirs).Data).To(HaveKeyWithValue("by", "them"))
	Expect(visitor.Reset(ctx)).To(MatchError(envtest.ErrExistingCluster))
	Expect(visitor.Clone(ctx)).Error().To(MatchError(envtest.ErrExistingCluster))
	Expect(visitor.RestartAPIServer(ctx)).To(MatchError(envtest.ErrExistingCluster))
	Expect(visitor.DaemonSet("default", "any").Fail(ctx)).To(MatchError(ContainSubstring("existing cluster")))
	Expect(envtest.StartManagement(ctx, envtest.Options{})).Error().To(MatchError(envtest.ErrInvalidOptions))

	By("deleting only what it made")
	Expect(cluster.Client.Delete(ctx, swapped)).To(Succeed())
	create(ctx, swapped)
	Expect(visitor.Stop()).To(Succeed())
	for _, kept := range []client.Object{theirs, served, swapped} {
		Expect(read(ctx, cluster.Client, kept).GetResourceVersion()).To(Equal(kept.GetResourceVersion()))
	}
	for _, made := range []client.Object{
		&corev1.Namespace{ObjectMeta: named("", "visiting")}, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: named("", "gadgets.example.test")},
		&rbacv1.Role{ObjectMeta: named("default", connection.Config.Impersonate.UserName)},
	} {
		Expect(lookUp(cluster.Client, made)(ctx)).To(beNotFound())
	}
})
