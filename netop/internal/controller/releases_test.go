package controller_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/netop"
)

// gatedAt lists a release with one gate on, and is the option that runs it.
func gatedAt(ctx context.Context, version, gate string) option {
	GinkgoHelper()
	editStatus(ctx, featureGate(), `{featureGates: [{version: `+version+`, enabled: [{name: `+gate+`}]}]}`)
	return func(options *netop.Options) { options.Release.Version = version }
}

// serveKind adds a cluster-wide API that takes any object, until the spec ends.
func serveKind(ctx context.Context, group, version, kind string) {
	GinkgoHelper()
	plural := strings.ToLower(kind) + "s"
	definition := create(ctx, fromYAML(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.%[2]s},
  spec: {group: %[2]s, scope: Cluster, names: {kind: %[3]s, plural: %[1]s},
    versions: [{name: %[4]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		plural, group, kind, version)))
	DeferCleanup(func(ctx context.Context) {
		remove(ctx, definition.DeepCopy())
		Eventually(ctx, func() bool { return exists(ctx, definition) }).Should(BeFalse())
	})
	Eventually(ctx, func() error {
		return admin.List(ctx, &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": group + "/" + version, "kind": kind + "List"}})
	}).Should(Succeed())
}

var _ = Describe("Operator PKI, from release to release", func() {
	It("makes the keys that PKI/cluster asks for, where the release has that gate", func(ctx SpecContext) {
		ca, leaf := secret("red", "web-ca"), secret("red", "web-cert")
		requestPKI(ctx, "red", "web", "web.example.test")
		newOperator(netop.ControllerPKI, gatedAt(ctx, "4.22.0", "ConfigurablePKI")).succeed(ctx)
		Expect(certificateIn(get(ctx, leaf)).PublicKeyAlgorithm).To(Equal(x509.RSA))

		remove(ctx, ca, leaf)
		serveKind(ctx, "config.openshift.io", "v1alpha1", "PKI")
		op := newOperator(netop.ControllerPKI, gatedAt(ctx, "5.0.0", "ConfigurablePKI"))
		Expect(op.reconcile(ctx)).To(MatchError(ContainSubstring("reading PKI/cluster")))
		policy := create(ctx, fromYAML(`{apiVersion: config.openshift.io/v1alpha1, kind: PKI, metadata: {name: cluster}, spec: {certificateManagement: {mode: Default}}}`))
		curveOf := func(secret *corev1.Secret) string {
			return certificateIn(get(ctx, secret)).PublicKey.(*ecdsa.PublicKey).Params().Name
		}
		op.succeed(ctx)
		Expect([]string{curveOf(ca), curveOf(leaf)}).To(HaveExactElements("P-384", "P-256"))
		pair := keyPairIn(get(ctx, leaf))
		Expect(handshake(pair, pair, "web.example.test", get(ctx, configMap("red", "web-ca")).Data["ca-bundle.crt"], op.clock.Now())).To(Succeed())

		edit(ctx, policy, `{spec: {certificateManagement: {mode: Custom, custom: {defaults: {key: {algorithm: RSA, rsa: {keySize: 4096}}},
  clientCertificates: {key: {algorithm: ECDSA, ecdsa: {curve: P521}}}}}}}`)
		remove(ctx, leaf)
		op.succeed(ctx)
		Expect([]string{curveOf(ca), curveOf(leaf)}).To(HaveExactElements("P-384", "P-521"))
	})

	It("gives the next CA of IPsec the name of the last, and trusts both", func(ctx SpecContext) {
		const namespace = "openshift-ovn-kubernetes"
		requestPKI(ctx, namespace, "signer", "ovn-kubernetes-signer")
		op := newOperator(netop.ControllerPKI).succeed(ctx)
		before := certificateIn(get(ctx, secret(namespace, "signer-ca")))
		op.clock.Step(3000 * day)
		op.succeed(ctx)
		after := certificateIn(get(ctx, secret(namespace, "signer-ca")))
		Expect(after.SubjectKeyId).NotTo(Equal(before.SubjectKeyId))
		Expect(after.RawSubject).To(Equal(before.RawSubject))
		Expect(parseAll(get(ctx, configMap(namespace, "signer-ca")).Data["ca-bundle.crt"])).To(ConsistOf(before, after))
	})
})

var _ = Describe("Network Observability", func() {
	const gate = "NetworkObservabilityInstall"
	extension := func() *unstructured.Unstructured {
		return fromYAML(`{apiVersion: olm.operatorframework.io/v1, kind: ClusterExtension, metadata: {name: netobserv-operator}}`)
	}
	collector := func() *unstructured.Unstructured {
		return fromYAML(`{apiVersion: flows.netobserv.io/v1beta2, kind: FlowCollector, metadata: {name: cluster}}`)
	}
	report := func(status, message string) OmegaMatcher {
		return HaveField("Status.Conditions", ContainElement(And(
			HaveField("Type", "NetworkObservabilityDeployed"), HaveField("Status", BeEquivalentTo(status)), HaveField("Message", ContainSubstring(message)))))
	}

	It("is installed once, in a release that has it", func(ctx SpecContext) {
		Expect(newOperator(netop.ControllerObservability, gatedAt(ctx, "4.22.0", gate)).succeed(ctx).writesTo("namespaces")).To(BeEmpty())
		Expect(newOperator(netop.ControllerObservability, gatedAt(ctx, "5.0.0", "EVPN")).succeed(ctx).writesTo("namespaces")).To(BeEmpty())
		op := newOperator(netop.ControllerObservability, gatedAt(ctx, "5.0.0", gate))
		Expect(op.reconcile(ctx)).To(MatchError(ContainSubstring("no API ClusterExtension")))
		Expect(op.writesTo("clusterroles")).To(BeEmpty())

		serveKind(ctx, "olm.operatorframework.io", "v1", "ClusterExtension")
		Eventually(ctx, op.reconcile).Should(Succeed())
		edit(ctx, extension(), `{status: {conditions: [{type: Installed, status: "False", reason: Failed, message: no catalog}]}}`)
		Expect(op.reconcile(ctx)).NotTo(Succeed())
		Expect(get(ctx, operatorConfig())).To(report("False", "no catalog"))
		Expect(op.failures()).To(BeEmpty())

		serveKind(ctx, "flows.netobserv.io", "v1beta2", "FlowCollector")
		edit(ctx, extension(), `{status: {conditions: [{type: Installed, status: "True"}]}}`)
		Eventually(ctx, op.reconcile).Should(Succeed())
		Expect(get(ctx, collector()).Object).To(HaveKeyWithValue("spec", HaveKeyWithValue("loki", HaveKeyWithValue("enable", false))))
		Expect(get(ctx, operatorConfig())).To(report("True", ""))

		By("staying away once the administrator has removed it")
		remove(ctx, collector(), extension())
		op.succeed(ctx)
		Expect(exists(ctx, collector()) || exists(ctx, extension())).To(BeFalse())
	})

	It("is left off a single node", func(ctx SpecContext) {
		single := installed[slices.IndexFunc(installed, func(o *unstructured.Unstructured) bool { return o.GetKind() == "Infrastructure" })].DeepCopy()
		Expect(unstructured.SetNestedField(single.Object, "SingleReplica", "status", "controlPlaneTopology")).To(Succeed())
		replace(ctx, single)
		Expect(newOperator(netop.ControllerObservability, gatedAt(ctx, "5.0.0", gate)).succeed(ctx).writesTo("namespaces")).To(BeEmpty())
	})
})
