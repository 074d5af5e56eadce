package apply_test

import (
	"context"
	"log"
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
	"example.com/netop/internal/kube"
)

// twoVersions stores v1, while discovery prefers v2.
func twoVersions() *apiextensionsv1.CustomResourceDefinition {
	crd := widgetCRD()
	second := crd.Spec.Versions[0]
	second.Name, second.Storage = "v2", false
	crd.Spec.Versions = append(crd.Spec.Versions, second)
	return crd
}

func readWidget(ctx context.Context, version string) error {
	object := widget(namespace, "w")
	object.APIVersion = widgetGroup() + "/" + version
	return cluster.Client.Get(ctx, key("w"), object)
}

var _ = Describe("Prune", func() {
	prune := func(ctx context.Context, applier *apply.Applier, refs ...apply.Ref) []apply.Action {
		GinkgoHelper()
		return actions(applier.Prune(ctx, refs, nil, apply.PruneOptions{}))
	}
	usersOwn := func(ctx context.Context, name string) {
		GinkgoHelper()
		Expect(cluster.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}})).To(Succeed())
	}

	It("leaves what a user made, although the inventory lists it", func(ctx SpecContext) {
		only, wait := map[string]string{apply.CreateOnlyAnnotation: ""}, map[string]string{apply.CreateWaitAnnotation: ""}
		usersOwn(ctx, "only")
		usersOwn(ctx, "wait")
		applier := newApplier()
		refs := applied(ctx, applier,
			settings("only", "1").WithAnnotations(only), settings("wait", "1").WithAnnotations(wait), settings("namesake", "1"), settings("ours", "1").WithAnnotations(only))
		Expect(cluster.Client.Delete(ctx, liveConfigMap(ctx, "namesake"))).To(Succeed())
		usersOwn(ctx, "namesake")

		Expect(prune(ctx, applier, refs...)).To(HaveExactElements(apply.Forgotten, apply.Forgotten, apply.Forgotten, apply.Deleted))
		for _, name := range []string{"only", "wait", "namesake"} {
			liveConfigMap(ctx, name)
		}
	})

	It("deletes a namespace only if it created that", func(ctx SpecContext) {
		applier := newApplier()
		Expect(cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace + "-users"}})).To(Succeed())
		refs := applied(ctx, applier, core.Namespace(namespace), core.Namespace(namespace+"-users"), core.Namespace(namespace+"-ours"))
		Expect(prune(ctx, applier, refs...)).To(HaveExactElements(apply.Forgotten, apply.Forgotten, apply.Deleted))
	})

	It("deletes what was applied under its name without the label, or written by a manager that it supersedes", func(ctx SpecContext) {
		Expect(cluster.Client.Apply(ctx, settings("a", "1"), client.FieldOwner(manager))).To(Succeed())
		Expect(cluster.Client.Create(ctx, objects(settings("b", "1"))[0], client.FieldOwner("legacy"))).To(Succeed())
		applier := newApplier(func(o *apply.Options) { o.Supersedes = []string{"legacy"} })
		Expect(prune(ctx, applier, configMapRef("", namespace, "a"), configMapRef("", namespace, "b"))).To(HaveEach(apply.Deleted))
	})

	DescribeTable("leaves an object, and its fingerprint, to the set that has taken it", func(ctx SpecContext, set, otherSet, otherManager string) {
		first := newApplier(func(o *apply.Options) { o.Set = set })
		second := newApplier(func(o *apply.Options) { o.Set, o.FieldManager = otherSet, otherManager })
		refs := applied(ctx, first, settings("moved", "1"))
		applied(ctx, second, settings("moved", "1"))
		Expect(prune(ctx, first, refs...)).To(HaveExactElements(apply.Forgotten))

		connection.Reset()
		Expect(actions(second.Apply(ctx, objects(settings("moved", "1"))))).To(HaveEach(apply.Unchanged))
		Expect(connection.Writes()).To(BeEmpty())
		Expect(prune(ctx, second, refs...)).To(HaveExactElements(apply.Deleted))
	},
		Entry("under the same field manager", "first", "second", manager),
		Entry("under another", "first", "second", "other"),
		Entry("where neither set has a name", "", "", "other"),
	)

	It("finds an object whose CRD has moved to a new version", func(ctx SpecContext) {
		applier := newApplier()
		refs := applied(ctx, applier, widgetCRD(), widget(namespace, "w"))
		moved := twoVersions()
		moved.Spec.Versions[0].Served, moved.Spec.Versions[0].Storage, moved.Spec.Versions[1].Storage = false, false, true
		applied(ctx, applier, moved)
		Eventually(ctx, readWidget).WithArguments("v2").Should(Succeed())

		Expect(prune(ctx, applier, refs[0])).To(HaveExactElements(apply.Kept))
		Expect(prune(ctx, applier, refs[1])).To(HaveExactElements(apply.Deleted))
		Expect(readWidget(ctx, "v2")).To(MatchError(apierrors.IsNotFound, "NotFound"))
		Expect(prune(ctx, applier, refs[1])).To(HaveExactElements(apply.Forgotten))
		Expect(prune(ctx, applier, refs[0])).To(HaveExactElements(apply.Deleted))
	})

	DescribeTable("does without a conversion webhook that is gone", func(ctx SpecContext, storedIsServed bool, outcome apply.Action) {
		gone := httptest.NewUnstartedServer(http.NotFoundHandler()) // it keeps the port, and is not trusted
		gone.Config.ErrorLog = log.New(GinkgoWriter, "", 0)
		gone.StartTLS()
		DeferCleanup(gone.Close)
		applier, crd := newApplier(), twoVersions()
		refs := applied(ctx, applier, crd, widget(namespace, "w"))
		crd = twoVersions()
		crd.Spec.Versions[0].Served = storedIsServed
		crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"}, ClientConfig: &apiextensionsv1.WebhookClientConfig{URL: &gone.URL},
		}}
		applied(ctx, applier, crd)
		DeferCleanup(func(ctx SpecContext) { applied(ctx, applier, twoVersions()) })
		Eventually(ctx, readWidget).WithArguments("v2").Should(MatchError(ContainSubstring("conversion webhook")))
		restarted, err := kube.Connect(connection.Config) // its mapper prefers v2
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(restarted.Disconnect)
		direct = restarted
		applier = newApplier()

		Expect(prune(ctx, applier, refs[0])).To(HaveExactElements(apply.Kept))
		Expect(prune(ctx, applier, refs[1])).To(HaveExactElements(outcome))
		Expect(actions(applier.Prune(ctx, refs[:1], nil, apply.PruneOptions{DryRun: true}))).To(HaveExactElements(outcome))
	},
		Entry("where the stored version is served", true, apply.Deleted),
		Entry("and keeps what cannot be read without it", false, apply.Kept),
	)
})
