package envtest_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/envtest"
)

func gadget(version, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.test/" + version, "kind": "Gadget", "metadata": map[string]any{"name": name}}}
}

// convertGadgets notes in each object which version it was asked for.
func convertGadgets(w http.ResponseWriter, r *http.Request) {
	defer GinkgoRecover()
	var review apiextensionsv1.ConversionReview
	Expect(json.NewDecoder(r.Body).Decode(&review)).To(Succeed())
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		object := &unstructured.Unstructured{}
		Expect(object.UnmarshalJSON(raw.Raw)).To(Succeed())
		object.Object["apiVersion"], object.Object["convertedTo"] = review.Request.DesiredAPIVersion, review.Request.DesiredAPIVersion
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
	}
	w.Header().Set("Content-Type", "application/json")
	Expect(json.NewEncoder(w).Encode(review)).To(Succeed())
}

var _ = Describe("a cluster set up as for plain envtest", Ordered, func() {
	var own *envtest.Cluster
	BeforeAll(func() {
		refusing := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
			return admission.Denied("no limits here")
		})})
		DeferCleanup(refusing.Close)
		own = envtest.StartForTest(GinkgoTB(), envtest.Options{
			CRDDirectoryPaths:     []string{"testdata/kubebuilder/crd"},
			WebhookInstallOptions: &envtest.WebhookInstallOptions{Paths: []string{"testdata/kubebuilder/webhook"}},
			Objects: []client.Object{&admissionv1.ValidatingWebhookConfiguration{ObjectMeta: named("", "limits"), Webhooks: []admissionv1.ValidatingWebhook{{
				Name: "limits.example.test", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
				ClientConfig: admissionv1.WebhookClientConfig{URL: &refusing.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: refusing.Certificate().Raw})},
				Rules: []admissionv1.RuleWithOperations{{
					Operations: []admissionv1.OperationType{admissionv1.Create},
					Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"limitranges"}},
				}},
			}}}},
			OpenShiftVersion:       "4.21",
			Nodes:                  &envtest.Nodes{},
			KubernetesFeatureGates: map[string]bool{"MutatingAdmissionPolicy": true},
			APIServerFlags: []string{
				"--runtime-config=admissionregistration.k8s.io/v1beta1=true", "--enable-admission-plugins=ServiceAccount", "--authorization-mode=Node,RBAC",
			},
		})
	})

	It("has the release, the flags and the gates", func(ctx SpecContext) {
		Expect(read(ctx, own.Client, &configv1.ClusterVersion{ObjectMeta: named("", "version")}).Status.Desired.Version).To(Equal("4.21.0"))
		server := discovery.NewDiscoveryClientForConfigOrDie(own.Config)
		Expect(server.ServerVersion()).To(HaveField("Minor", "34"))
		Expect(server.ServerResourcesForGroupVersion("admissionregistration.k8s.io/v1beta1")).To(HaveField("APIResources", ContainElement(HaveField("Kind", "MutatingAdmissionPolicy"))))
		_, template := pods("homeless")
		Expect(own.Client.Create(ctx, &corev1.Pod{ObjectMeta: named("default", "homeless"), Spec: template.Spec})).To(MatchError(ContainSubstring("service account")))
	})

	It("calls a webhook at the URL that the test gave", func(ctx SpecContext) {
		Expect(own.Client.Create(ctx, &corev1.LimitRange{ObjectMeta: named("default", "any")})).To(MatchError(ContainSubstring("no limits here")))
	})

	It("has clones that call the same webhooks, each with a copy of the certificate", func(ctx SpecContext) {
		clone := cloneOf(ctx, own)
		Expect(clone.Client.Create(ctx, &corev1.LimitRange{ObjectMeta: named("default", "any")})).To(MatchError(ContainSubstring("no limits here")))
		Expect(clone.WebhookInstallOptions.LocalServingPort).To(Equal(own.WebhookInstallOptions.LocalServingPort))
		copied, err := os.ReadFile(filepath.Join(clone.WebhookInstallOptions.LocalServingCertDir, "tls.crt"))
		Expect(err).NotTo(HaveOccurred())
		Expect(clone.Stop()).To(Succeed())
		Expect(os.ReadFile(filepath.Join(own.WebhookInstallOptions.LocalServingCertDir, "tls.crt"))).To(Equal(copied))
	})

	It("calls the test's server for admission and conversion, and can be reset once that is down", func(ctx SpecContext) {
		Expect(own.Client.Create(ctx, gadget("v1", "early"))).To(MatchError(ContainSubstring("failed calling webhook")))

		serving := own.WebhookInstallOptions
		server := webhook.NewServer(webhook.Options{Host: serving.LocalServingHost, Port: serving.LocalServingPort, CertDir: serving.LocalServingCertDir})
		server.Register("/convert", http.HandlerFunc(convertGadgets))
		server.Register("/mutate", &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
			return admission.Patched("", webhook.JSONPatchOp{Operation: "add", Path: "/admitted", Value: request.Name})
		})})
		running, stop := context.WithCancel(ctx)
		defer stop()
		ended := make(chan error, 1)
		go func() { ended <- server.Start(running) }()
		held := gadget("v1", "held")
		held.SetFinalizers([]string{"example.test/hold"})
		Eventually(ctx, func() error { return own.Client.Create(ctx, held) }).Should(Succeed())
		Expect(read(ctx, own.Client, gadget("v2", "held")).Object).To(And(HaveKeyWithValue("admitted", "held"), HaveKeyWithValue("convertedTo", "example.test/v2")))

		stop()
		Expect(<-ended).To(Succeed())
		Expect(own.Reset(ctx)).To(Succeed())
		Expect(lookUp(own.Client, gadget("v1", "held"))(ctx)).To(beNotFound())
		Expect(own.Client.Create(ctx, gadget("v1", "late"))).To(MatchError(ContainSubstring("failed calling webhook")))
	}, SpecTimeout(3*time.Minute))
})

var _ = DescribeTable("names the option at fault", func(ctx SpecContext, options envtest.Options, message string) {
	Expect(envtest.Start(ctx, options)).Error().To(And(MatchError(envtest.ErrInvalidOptions), MatchError(ContainSubstring(message))))
},
	Entry(nil, envtest.Options{OpenShiftVersion: "3.11"}, "OpenShiftVersion"),
	Entry(nil, envtest.Options{KubernetesVersion: "../1.33"}, "KubernetesVersion"),
	Entry(nil, envtest.Options{APIServerFlags: []string{"--v", "4"}}, "APIServerFlags[1]"),
	Entry(nil, envtest.Options{CRDDirectoryPaths: []string{"absent"}}, "CRDDirectoryPaths: open absent"),
	Entry(nil, envtest.Options{WebhookInstallOptions: &envtest.WebhookInstallOptions{Paths: []string{"absent"}}}, "WebhookInstallOptions: open absent"),
	Entry(nil, envtest.Options{Config: &rest.Config{}}, "UseExistingCluster is not"),
	Entry(nil, envtest.Options{UseExistingCluster: new(true), Config: nowhere(), RealNodes: &envtest.RealNodes{}}, "RealNodes is set"),
	Entry(nil, envtest.Options{UseExistingCluster: new(true), Config: nowhere(), WebhookInstallOptions: &envtest.WebhookInstallOptions{}}, "LocalServingHostExternalName"),
)

// nowhere fails each request without sending it.
func nowhere() *rest.Config {
	return &rest.Config{Dial: func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }}
}
