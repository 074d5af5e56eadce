package envtest_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/envtest/internal/simulator"
)

func widget(namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion("example.test/v1")
	object.SetKind("Widget")
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

func crd(name string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: named("", name)}
}

func expectStartingState(ctx context.Context) {
	GinkgoHelper()
	c, singleton := cluster.Client, named("", "cluster")
	Expect(read(ctx, c, &configv1.Infrastructure{ObjectMeta: singleton}).Status).To(And(
		HaveField("Platform", configv1.AWSPlatformType), HaveField("PlatformStatus.AWS.Region", "us-east-1"), HaveField("ControlPlaneTopology", configv1.SingleReplicaTopologyMode)))
	Expect(read(ctx, c, &configv1.Network{ObjectMeta: singleton}).Spec.ServiceNetwork).To(Equal([]string{"fd02::/112", "172.30.0.0/16"}))
	Expect(read(ctx, c, &configv1.FeatureGate{ObjectMeta: singleton}).Status.FeatureGates).To(HaveEach(HaveField("Enabled", HaveLen(1))))
	Expect(read(ctx, c, &configv1.Proxy{ObjectMeta: singleton}).Spec.NoProxy).To(Equal("example.test"))
	Expect(read(ctx, c, &corev1.Node{ObjectMeta: named("", "node-2")}).Status.Addresses).To(HaveExactElements(
		HaveField("Address", "fd00::1:3"), HaveField("Address", "10.0.1.3")))
	Expect(read(ctx, c, widget("shop", "first")).Object).To(HaveKeyWithValue("spec", HaveKeyWithValue("size", int64(3))))
	Expect(read(ctx, c, &corev1.ConfigMap{ObjectMeta: named("default", "saved")}).Data).To(Equal(map[string]string{"from": "elsewhere"}))
	Expect(read(ctx, c, crd("routes.route.openshift.io")).Spec.Names.Kind).To(Equal("Route"))
}

var _ = Describe("a cluster", func() {
	It("starts with its presets, files and objects", func(ctx SpecContext) { expectStartingState(ctx) })

	It("enforces OpenShift's own validation", func(ctx SpecContext) {
		network := read(ctx, cluster.Client, &configv1.Network{ObjectMeta: named("", "cluster")})
		network.Spec.ServiceNodePortRange = "many"
		Expect(cluster.Client.Update(ctx, network)).To(MatchError(apierrors.IsInvalid, "IsInvalid"))
	})

	It("finishes deleting a namespace once its objects' finalizers are gone", func(ctx SpecContext) {
		namespace := &corev1.Namespace{ObjectMeta: named("", "passing")}
		plain, guarded := widget("passing", "plain"), &corev1.Secret{ObjectMeta: named("passing", "guarded")}
		guarded.Finalizers = []string{"example.test/guard"}
		for _, object := range []client.Object{namespace, plain, guarded} {
			Expect(cluster.Client.Create(ctx, object)).To(Succeed())
		}
		Expect(cluster.Client.Delete(ctx, namespace)).To(Succeed())
		Eventually(ctx, lookUp(cluster.Client, plain)).Should(beNotFound())
		Expect(read(ctx, cluster.Client, namespace).Status.Phase).To(Equal(corev1.NamespaceTerminating))
		edit(ctx, cluster.Client, guarded, func() { guarded.Finalizers = nil })
		Eventually(ctx, lookUp(cluster.Client, namespace)).Should(beNotFound())
	})

	It("issues serving certificates that its injected bundles trust", func(ctx SpecContext) {
		inject := metav1.ObjectMeta{Namespace: "default", Name: "bundle", Annotations: map[string]string{"service.beta.openshift.io/inject-cabundle": "true"}}
		bundle := create(ctx, &corev1.ConfigMap{ObjectMeta: inject})
		webhooks := create(ctx, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: inject, Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "check.example.test", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "default", Name: "web"}},
		}}})
		create(ctx, &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web", Annotations: map[string]string{"service.beta.openshift.io/serving-cert-secret-name": "web-tls"}},
			Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 443}}},
		})
		secret := &corev1.Secret{ObjectMeta: named("default", "web-tls")}
		Eventually(ctx, lookUp(cluster.Client, secret)).Should(Succeed())
		trusted := func() string { return read(ctx, cluster.Client, bundle).Data["service-ca.crt"] }
		Eventually(ctx, trusted).ShouldNot(BeEmpty())
		Eventually(ctx, func() string { return string(read(ctx, cluster.Client, webhooks).Webhooks[0].ClientConfig.CABundle) }).Should(Equal(trusted()))

		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM([]byte(trusted()))
		pair, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
		Expect(err).NotTo(HaveOccurred())
		Expect(pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "web.default.svc"})).To(HaveLen(1))
	})

	It("is reset to how it started", func(ctx SpecContext) {
		c := cluster.Client
		gadgets := read(ctx, c, crd("widgets.example.test"))
		gadgets.ObjectMeta, gadgets.Spec.Names = named("", "gadgets.example.test"), apiextensionsv1.CustomResourceDefinitionNames{Kind: "Gadget", Plural: "gadgets"}
		guarded := widget("extra", "guarded")
		guarded.SetFinalizers([]string{"example.test/guard"})
		added := []client.Object{&corev1.Namespace{ObjectMeta: named("", "extra")}, guarded, gadgets, daemonSet("leftover")}
		for _, object := range added {
			Expect(c.Create(ctx, object)).To(Succeed())
		}
		Expect(cluster.DaemonSet("default", "leftover").Fail(ctx)).To(Succeed())
		proxy := &configv1.Proxy{ObjectMeta: named("", "cluster")}
		edit(ctx, c, proxy, func() { proxy.Spec.NoProxy = "changed.test" })
		Expect(c.Delete(ctx, &corev1.Node{ObjectMeta: named("", "node-2")})).To(Succeed())
		Expect(c.Delete(ctx, &corev1.Namespace{ObjectMeta: named("", "shop")})).To(Succeed())

		Expect(cluster.Reset(ctx)).To(Succeed())
		expectStartingState(ctx)
		for _, object := range added {
			Expect(lookUp(c, object)(ctx)).To(beNotFound())
		}
		Eventually(ctx, countsOf(c, create(ctx, daemonSet("leftover")))).Should(Equal(counts{3, 3, 3}))
	})

	It("finds nothing to sweep of a kind whose CRD has just gone", func(ctx SpecContext) {
		var gone simulator.Resource
		gone.Group, gone.Version, gone.Kind = "gone.example.test", "v1", "Gone"
		Expect(gone.List(ctx, cluster.Client)).To(BeEmpty())
	})

	It("keeps its data, address and simulator across a restart of the API server", func(ctx SpecContext) {
		marker := create(ctx, &corev1.ConfigMap{ObjectMeta: named("default", "survivor")})
		cluster.StopAPIServer()
		Expect(lookUp(cluster.Client, marker)(ctx)).NotTo(Succeed())
		Expect(cluster.RestartAPIServer(ctx)).To(Succeed())
		Expect(lookUp(cluster.Client, marker)(ctx)).To(Succeed())
		Eventually(ctx, countsOf(cluster.Client, create(ctx, daemonSet("afterwards")))).Should(Equal(counts{3, 3, 3}))
	})
})

var _ = It("hosts a guest", func(ctx SpecContext) {
	guest, err := cluster.StartGuest(ctx, "blue", envtest.Options{Nodes: &envtest.Nodes{}, FeatureSet: configv1.TechPreviewNoUpgrade})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(guest.Stop)
	Expect(cluster.StartGuest(ctx, "blue", envtest.Options{})).Error().To(MatchError(ContainSubstring("running already")))
	Expect(cluster.StartGuest(ctx, "real", envtest.Options{RealNodes: &envtest.RealNodes{}})).Error().To(MatchError(ContainSubstring("needs a management cluster with RealNodes")))
	Expect(guest.Node("node-0").Reboot(ctx)).To(MatchError(ContainSubstring("set Options.RealNodes")))
	Expect(cluster.StartGuest(ctx, "Not Valid", envtest.Options{})).Error().To(MatchError(envtest.ErrInvalidOptions))

	By("describing it in the management cluster")
	Expect(read(ctx, cluster.Client, guest.HostedControlPlane()).Object).To(HaveKeyWithValue("spec", HaveKeyWithValue("infraID", "blue-x7k2p")))
	Expect(read(ctx, cluster.Client, &corev1.ConfigMap{ObjectMeta: named("clusters-blue", "root-ca")}).Data["ca.crt"]).To(BeEquivalentTo(guest.Config.CAData))
	kubeconfig := read(ctx, cluster.Client, &corev1.Secret{ObjectMeta: named("clusters-blue", "service-network-admin-kubeconfig")}).Data["kubeconfig"]
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	c, err := client.New(config, client.Options{Scheme: guest.Client.Scheme()})
	Expect(err).NotTo(HaveOccurred())

	By("shaping it like a hosted cluster")
	Expect(read(ctx, c, &configv1.Infrastructure{ObjectMeta: named("", "cluster")}).Status).To(And(
		HaveField("InfrastructureName", "blue-x7k2p"), HaveField("ControlPlaneTopology", configv1.ExternalTopologyMode)))
	Expect(lookUp(c, crd("machineconfigs.machineconfiguration.openshift.io"))(ctx)).To(beNotFound())
	Expect(read(ctx, c, crd("infrastructures.config.openshift.io")).Annotations).To(And(
		HaveKeyWithValue("release.openshift.io/feature-set", "TechPreviewNoUpgrade"), HaveKey("include.release.openshift.io/ibm-cloud-managed")))

	By("running nothing without nodes")
	set, d := daemonSet("idle"), deployment("idle", 1)
	Expect(c.Create(ctx, set)).To(Succeed())
	Expect(c.Create(ctx, d)).To(Succeed())
	Eventually(ctx, countsOf(c, set)).Should(Equal(counts{0, 0, 0}))
	Eventually(ctx, func() *appsv1.Deployment { return read(ctx, c, d) }).Should(HaveField("Status.UnavailableReplicas", BeEquivalentTo(1)))
})
