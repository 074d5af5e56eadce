package controller_test

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"net"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"example.com/netop"
	"example.com/netop/internal/pkiapi"
)

// requestPKI also removes the outputs when the spec ends.
func requestPKI(ctx context.Context, namespace, name, commonName string) *pkiapi.OperatorPKI {
	GinkgoHelper()
	DeferCleanup(remove, secret(namespace, name+"-ca"), secret(namespace, name+"-cert"), configMap(namespace, name+"-ca"))
	return create(ctx, &pkiapi.OperatorPKI{ObjectMeta: named(namespace, name), Spec: pkiapi.Spec{TargetCert: pkiapi.Certificate{CommonName: commonName}}})
}

var _ = Describe("Operator PKI", func() {
	const (
		typeLabel = "auth.openshift.io/managed-certificate-type"
		component = "Networking / cluster-network-operator"
		halfYear  = 365 * day / 2
	)
	var (
		op      *operator
		request *pkiapi.OperatorPKI
	)
	ca, leaf, bundle := secret("red", "web-ca"), secret("red", "web-cert"), configMap("red", "web-ca")
	trusted := func(ctx context.Context) string { return get(ctx, bundle).Data["ca-bundle.crt"] }
	connect := func(ctx context.Context, client, server *corev1.Secret) error {
		return handshake(keyPairIn(client), keyPairIn(server), "web.example.test", trusted(ctx), op.clock.Now())
	}
	// writesAfter moves the clock on, and reconciles.
	writesAfter := func(ctx context.Context, passed time.Duration) []string {
		op.clock.Step(passed)
		op.Reset()
		return op.succeed(ctx).writesTo("secrets", "configmaps")
	}
	const newLeaf = "patch secrets red/web-cert"

	BeforeEach(func(ctx SpecContext) {
		op, request = newOperator(netop.ControllerPKI), requestPKI(ctx, "red", "web", "web.example.test")
	})

	It("issues a certificate for both ends of a connection, described as upstream needs", func(ctx SpecContext) {
		op.succeed(ctx)
		now, authority, issued := op.clock.Now(), get(ctx, ca), get(ctx, leaf)
		Expect(connect(ctx, issued, issued)).To(Succeed())

		issuer := fmt.Sprintf("red_web-ca@%d", now.Unix())
		described := func(lifetime time.Duration) OmegaMatcher {
			return And(HaveField("Type", corev1.SecretTypeTLS), HaveField("OwnerReferences", BeEmpty()), HaveField("Annotations", And(
				HaveKeyWithValue("auth.openshift.io/certificate-not-before", now.Add(-time.Second).UTC().Format(time.RFC3339)),
				HaveKeyWithValue("auth.openshift.io/certificate-not-after", now.Add(lifetime).UTC().Format(time.RFC3339)),
				HaveKeyWithValue("auth.openshift.io/certificate-issuer", issuer),
				HaveKeyWithValue("openshift.io/owning-component", component))))
		}
		Expect(authority).To(And(described(3650*day), HaveField("Labels", HaveKeyWithValue(typeLabel, "signer"))))
		Expect(issued).To(And(described(halfYear), HaveField("Labels", HaveKeyWithValue(typeLabel, "target"))))
		Expect(issued.Annotations).To(HaveKeyWithValue("auth.openshift.io/certificate-hostnames", "web.example.test"))
		Expect(get(ctx, bundle).Labels).To(HaveKeyWithValue(typeLabel, "ca-bundle"))
		Expect(certificateIn(authority).Subject.CommonName).To(Equal(issuer))
		Expect(certificateIn(issued)).To(And(HaveField("DNSNames", ConsistOf("web.example.test")), HaveField("IsCA", false)))
		Expect(authority.Data["tls.key"]).To(ContainSubstring("BEGIN RSA PRIVATE KEY"))
	})

	It("renews by the clock alone, and is idle in between", func(ctx SpecContext) {
		op.start().expectIdle(ctx)
		old := get(ctx, leaf)
		Eventually(ctx, func(ctx context.Context) (*corev1.Secret, error) {
			if op.clock.Since(certificateIn(old).NotBefore) < 95*day {
				op.clock.Step(5 * day)
			}
			return latest(leaf)(ctx)
		}).ShouldNot(HaveField("Data", old.Data))
		op.settle(ctx)
		Expect(connect(ctx, old, get(ctx, leaf))).To(Succeed())
	})

	DescribeTable("renews at half the lifetime", func(ctx SpecContext, short bool, lifetime time.Duration) {
		if short {
			turnOnShortCertRotation(ctx)
		}
		op.succeed(ctx)
		Expect(certificateIn(get(ctx, leaf)).NotAfter).To(BeTemporally("==", op.clock.Now().Add(lifetime)))
		Expect(writesAfter(ctx, lifetime/2-time.Minute)).To(BeEmpty())
		Expect(writesAfter(ctx, 2*time.Minute)).To(ConsistOf(newLeaf))
	}, Entry("usually", false, halfYear), Entry("with ShortCertRotation", true, 2*time.Hour))

	It("rotates the CA without breaking a connection", func(ctx SpecContext) {
		op.succeed(ctx)
		first := certificateIn(get(ctx, ca))

		By("an expired certificate being replaced, 90 days before the CA is due")
		Expect(writesAfter(ctx, 2830*day)).To(ConsistOf(newLeaf))
		old, oldBundle := get(ctx, leaf), trusted(ctx)

		By("the new CA being trusted before it signs")
		Expect(writesAfter(ctx, 90*day+time.Hour)).To(Equal([]string{"patch secrets red/web-ca", "patch configmaps red/web-ca"}))
		second := certificateIn(get(ctx, ca))
		Expect(parseAll(trusted(ctx))).To(ConsistOf(first, second))
		Expect(writesAfter(ctx, 9*day)).To(BeEmpty())

		By("old and new certificates talking to each other")
		Expect(writesAfter(ctx, day)).To(ConsistOf(newLeaf))
		renewed := get(ctx, leaf)
		Expect(certificateIn(renewed).CheckSignatureFrom(second)).To(Succeed())
		Expect(connect(ctx, old, renewed)).To(Succeed())
		Expect(connect(ctx, renewed, old)).To(Succeed())
		Expect(handshake(keyPairIn(old), keyPairIn(renewed), "web.example.test", oldBundle, op.clock.Now())).To(MatchError(ContainSubstring("unknown authority")))

		By("the old CA leaving the bundle once it has expired")
		writesAfter(ctx, 730*day)
		Expect(parseAll(trusted(ctx))).To(ConsistOf(second))
	})

	It("renews a worn-out certificate even under a brand-new CA, after the bundle", func(ctx SpecContext) {
		op.succeed(ctx)
		remove(ctx, ca)
		Expect(writesAfter(ctx, 147*day)).To(Equal([]string{"create secrets red/web-ca", "patch configmaps red/web-ca", newLeaf}))
		Expect(connect(ctx, get(ctx, leaf), get(ctx, leaf))).To(Succeed())
	})

	It("issues nothing from a CA that it could not put in the bundle", func(ctx SpecContext) {
		create(ctx, &corev1.ConfigMap{ObjectMeta: bundle.ObjectMeta, Immutable: new(true)})
		Expect(op.fail(ctx)).To(beTransient("PKIError", "writing ConfigMap red/web-ca"))
		Expect(exists(ctx, leaf)).To(BeFalse())
	})

	It("reissues when the issuer is no longer trusted", func(ctx SpecContext) {
		op.succeed(ctx)
		old := get(ctx, leaf)
		remove(ctx, ca, bundle)
		Expect(writesAfter(ctx, 0)).To(ContainElement(newLeaf)) // though the new CA has the old one's name
		Expect(connect(ctx, get(ctx, leaf), get(ctx, leaf))).To(Succeed())
		Expect(connect(ctx, old, old)).NotTo(Succeed())
	})

	DescribeTable("follows a change of name", func(ctx SpecContext, name string, dnsNames int) {
		op.succeed(ctx)
		edit(ctx, request, fmt.Sprintf(`{spec: {targetCert: {commonName: %q}}}`, name))
		Expect(writesAfter(ctx, 0)).To(ConsistOf(newLeaf))
		pair := keyPairIn(get(ctx, leaf))
		Expect(pair.Leaf.DNSNames).To(HaveLen(dnsNames))
		Expect(handshake(pair, pair, name, trusted(ctx), op.clock.Now())).To(Succeed())
		Expect(writesAfter(ctx, 0)).To(BeEmpty())
	}, Entry(nil, "other", 1), Entry(nil, "192.0.2.1", 0), Entry(nil, "2001:db8:0::1", 0))

	It("repairs a damaged certificate, a damaged bundle and lost metadata as soon as it sees them", func(ctx SpecContext) {
		op.start().settle(ctx)
		authority, goodBundle := get(ctx, ca), trusted(ctx)
		edit(ctx, leaf.DeepCopy(), `{data: {tls.key: anVuaw==}}`)
		edit(ctx, bundle.DeepCopy(), `{data: {ca-bundle.crt: junk}}`)
		edit(ctx, ca.DeepCopy(), `{metadata: {labels: null, annotations: null}}`)
		Eventually(ctx, latest(ca)).Should(And(HaveField("Data", authority.Data), HaveField("Annotations", HaveKey("auth.openshift.io/certificate-not-after"))))
		Eventually(ctx, trusted).Should(Equal(goodBundle))
		Eventually(ctx, latest(leaf)).Should(HaveField("Data", HaveKeyWithValue("tls.key", ContainSubstring("PRIVATE KEY"))))
		Expect(connect(ctx, get(ctx, leaf), get(ctx, leaf))).To(Succeed())
	})

	It("reports a damaged CA, keeps its outputs and serves the others, until the OperatorPKI goes", func(ctx SpecContext) {
		op.succeed(ctx).Reset()
		edit(ctx, ca.DeepCopy(), `{data: {tls.crt: anVuaw==}}`)
		requestPKI(ctx, "red", "zoo", "zoo")
		Expect(op.fail(ctx)).To(beTransient("PKIError", "OperatorPKI red/web: the CA in Secret web-ca is unusable"))
		Expect(op.writesTo("secrets", "configmaps")).To(HaveEach(HavePrefix("create")))
		Expect(exists(ctx, secret("red", "zoo-cert"))).To(BeTrue())

		remove(ctx, request)
		Expect(op.succeed(ctx).failures()).To(BeEmpty())
		Expect(exists(ctx, leaf)).To(BeTrue())
	})

	It("reports a name that no certificate can have", func(ctx SpecContext) {
		edit(ctx, request, `{spec: {targetCert: {commonName: "wéb"}}}`)
		Expect(op.fail(ctx)).To(beTransient("PKIError", `spec.targetCert.commonName "wéb"`))
	})

	It("adopts upstream's material without a write", func(ctx SpecContext) {
		const address, issuer = "192.0.2.1", "red_web-ca@1700000000"
		edit(ctx, request, `{spec: {targetCert: {commonName: `+address+`}}}`)
		from := op.clock.Now().Add(-30 * day).UTC()
		authority := newCA(issuer, from)
		// Upstream repeats an address among the DNS names, and appends the CA to the certificate.
		template := &x509.Certificate{NotBefore: from, NotAfter: from.Add(halfYear), DNSNames: []string{address}, IPAddresses: []net.IP{{192, 0, 2, 1}}}
		template.Subject.CommonName = address
		chain := string(encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, parseAll(authority)[0], testKey().Public(), testKey())))) + authority
		store := func(name, kind, certificate string, annotations map[string]string) {
			stored := secret("red", name)
			stored.Type, stored.Labels, stored.Annotations = corev1.SecretTypeTLS, map[string]string{typeLabel: kind}, annotations
			stored.Data = map[string][]byte{"tls.crt": []byte(certificate), "tls.key": testKeyPEM()}
			annotations["openshift.io/owning-component"], annotations["auth.openshift.io/certificate-issuer"] = component, issuer
			annotations["auth.openshift.io/certificate-not-before"] = from.Format(time.RFC3339)
			annotations["auth.openshift.io/certificate-not-after"] = parseAll(certificate)[0].NotAfter.Format(time.RFC3339)
			create(ctx, stored)
		}
		store("web-ca", "signer", authority, map[string]string{"certificates.openshift.io/refresh-period": "78840h0m0s"})
		store("web-cert", "target", chain, map[string]string{"auth.openshift.io/certificate-hostnames": address})
		published := bundle.DeepCopy()
		published.Labels, published.Annotations = map[string]string{typeLabel: "ca-bundle"}, map[string]string{"openshift.io/owning-component": component}
		published.Data = map[string]string{"ca-bundle.crt": authority}
		create(ctx, published)

		Expect(writesAfter(ctx, 0)).To(BeEmpty())
		Expect(writesAfter(ctx, 62*day)).To(ConsistOf(newLeaf))
		Expect(certificateIn(get(ctx, leaf)).CheckSignatureFrom(parseAll(authority)[0])).To(Succeed())
	})
})
