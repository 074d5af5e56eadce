package e2e

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop/catalog/v1alpha1"
)

var _ = Describe("a catalog", Ordered, Label("catalog"), func() {
	var w world
	var asker envtest.Pod
	source := &v1alpha1.CatalogSource{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "addons"}}
	image := func(tag string) string { return "example.invalid/catalog:" + tag }

	BeforeAll(func(ctx SpecContext) {
		companions, registry := companionsImage(ctx), build(ctx, "./testdata/registry")
		images := []envtest.Image{companions}
		for _, tag := range []string{"one", "two", "three"} {
			images = append(images, envtest.Image{
				Name: image(tag), Entrypoint: []string{"registry", "serve", tag},
				Files: map[string]string{"/usr/bin/registry": registry}, Links: map[string]string{"/usr/bin/grpc_health_probe": "registry"},
			})
		}
		w = start(ctx, envtest.Options{RealNodes: &envtest.RealNodes{Images: images}, AddToScheme: v1alpha1.AddToScheme})
		w.runCompanion(ctx, companions, "catalog")
	})
	JustAfterEach(func(ctx SpecContext) {
		if w.explainFailure(ctx); CurrentSpecReport().Failed() && asker.Pod != nil {
			GinkgoWriter.Println(asker.Logs(ctx))
		}
	})

	status := func(ctx context.Context) (v1alpha1.Status, error) {
		live := &v1alpha1.CatalogSource{}
		err := w.Client.Get(ctx, client.ObjectKeyFromObject(source), live)
		return live.Status, err
	}
	// serves returns once both clients have the package, and no other server is left.
	serves := func(ctx context.Context, name string) {
		GinkgoHelper()
		Eventually(ctx, asker.Logs).WithTimeout(3 * time.Minute).Should(And(ContainSubstring("fresh "+name), ContainSubstring("kept "+name)))
		Eventually(ctx, func() []corev1.Pod { return w.pods(ctx, client.MatchingLabels{"olm.catalogSource": source.Name}) }).Should(HaveLen(1))
		Eventually(ctx, status).Should(And(HaveField("ConnectionState.LastObservedState", "READY"), HaveField("Reason", BeEmpty())))
		Expect(asker.Logs(ctx)).NotTo(ContainSubstring("failed"))
	}

	It("becomes healthy, and answers", func(ctx SpecContext) {
		source.Spec = v1alpha1.Spec{SourceType: v1alpha1.SourceTypeGRPC, Image: image("one")}
		Expect(w.Client.Create(ctx, source)).To(Succeed())
		Eventually(ctx, status).Should(HaveField("ConnectionState", HaveValue(HaveField("LastObservedState", "READY"))))
		asker = must(w.StartPod(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "asker"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "asker", Image: image("one"), Command: []string{"registry", "ask", must(status(ctx)).ConnectionState.Address},
		}}}}))
		serves(ctx, "one")
	})

	It("serves on while its image is mistyped, and moves to a new one without a failed request", func(ctx SpecContext) {
		w.edit(ctx, source, fmt.Sprintf(`spec: {image: %q}`, image("not:valid")))
		Eventually(ctx, status).Should(HaveField("Message", ContainSubstring("the previous Pod still serves")))
		w.edit(ctx, source, fmt.Sprintf(`spec: {image: %q}`, image("two")))
		serves(ctx, "two")
	})

	It("finds a new image under its tag, and moves to it without a failed request", func(ctx SpecContext) {
		for _, node := range []string{"node-0", "node-1"} { // they cannot pull
			must(w.Node(node).Run(ctx, "ctr", "--namespace=k8s.io", "images", "tag", "--force", image("three"), image("two")))
		}
		w.edit(ctx, source, `spec: {updateStrategy: {registryPoll: {interval: 30s}}}`)
		serves(ctx, "three")
		Expect(w.refusals()).To(BeEmpty())
		AddReportEntry("answers", must(asker.Logs(ctx)))
	})
})
