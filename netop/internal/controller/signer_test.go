package controller_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"io"
	"net/http"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop"
	"example.com/netop/status"
)

var _ = Describe("CSR signer", func() {
	const (
		ours = "network.openshift.io/signer"
		node = "system:ovn-node:node-1"
	)
	type csr = certificatesv1.CertificateSigningRequest
	var (
		op        *operator
		authority string
	)
	ca := secret("openshift-ovn-kubernetes", "signer-ca")
	installCA := func(ctx context.Context, certificate string, key []byte) {
		remove(ctx, ca)
		create(ctx, &corev1.Secret{ObjectMeta: ca.ObjectMeta, Data: map[string][]byte{"tls.crt": []byte(certificate), "tls.key": key}})
	}
	// submit asks for more than it should get: to be a CA, and for an e-mail address.
	submit := func(ctx context.Context, user, signer string, moreNames ...string) *csr {
		isCA := pkix.Extension{Id: asn1.ObjectIdentifier{2, 5, 29, 19}, Value: must(asn1.Marshal(struct{ IsCA bool }{true}))}
		request := &csr{Spec: certificatesv1.CertificateSigningRequestSpec{
			SignerName: signer, Usages: []certificatesv1.KeyUsage{certificatesv1.UsageIPsecTunnel},
			Request: encode("CERTIFICATE REQUEST", must(x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{
				Subject: pkix.Name{CommonName: "chassis", Organization: []string{"ovnkubernetes"}}, DNSNames: append([]string{"chassis"}, moreNames...),
				EmailAddresses: []string{"root@example.test"}, ExtraExtensions: []pkix.Extension{isCA},
			}, testKey()))),
		}}
		request.GenerateName = "ipsec-"
		config := rest.CopyConfig(cluster.Config)
		config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: []string{"system:masters"}}
		Expect(must(client.New(config, client.Options{Mapper: admin.RESTMapper()})).Create(ctx, request)).To(Succeed())
		DeferCleanup(remove, request)
		return request
	}
	decide := func(ctx context.Context, request *csr, verdict certificatesv1.RequestConditionType) {
		request.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: verdict, Status: corev1.ConditionTrue, Reason: "ByHand"}}
		Expect(admin.SubResource("approval").Update(ctx, request)).To(Succeed())
	}
	haveVerdict := func(verdict certificatesv1.RequestConditionType, reason string) OmegaMatcher {
		return HaveField("Status.Conditions", ConsistOf(And(HaveField("Type", verdict), HaveField("Reason", reason))))
	}
	beIssued := HaveField("Status.Certificate", Not(BeEmpty()))

	BeforeEach(func(ctx SpecContext) {
		op, authority = newOperator(netop.ControllerSigner), newCA("signer", time.Now().Add(-day))
		installCA(ctx, authority, testKeyPEM())
	})

	It("signs with the CA of OperatorPKI signer, so that two nodes can talk", func(ctx SpecContext) {
		remove(ctx, ca)
		requestPKI(ctx, ca.Namespace, "signer", "signer")
		op = newOperator(netop.ControllerSigner, func(o *netop.Options) { o.Controllers = append(o.Controllers, netop.ControllerPKI) }).start()
		var pairs []tls.Certificate
		for _, user := range []string{node, "system:ovn-node:node-2"} {
			request := submit(ctx, user, ours)
			Eventually(ctx, latest(request)).Should(And(beIssued, haveVerdict("Approved", "AutoApproved")))
			pairs = append(pairs, must(tls.X509KeyPair(get(ctx, request).Status.Certificate, testKeyPEM())))
		}
		op.expectIdle(ctx)
		Expect(handshake(pairs[0], pairs[1], "chassis", get(ctx, configMap(ca.Namespace, ca.Name)).Data["ca-bundle.crt"], op.clock.Now())).To(Succeed())
		Expect(pairs[0].Leaf.SerialNumber).NotTo(Equal(pairs[1].Leaf.SerialNumber))
	})

	DescribeTable("takes only the subject and DNS names from a request", func(ctx SpecContext, short bool, lifetime time.Duration) {
		if short {
			turnOnShortCertRotation(ctx)
		}
		request := submit(ctx, node, ours)
		now := op.succeed(ctx).clock.Now()
		Expect(parseAll(get(ctx, request).Status.Certificate)).To(ConsistOf(And(
			HaveField("Subject.String()", "CN=chassis,O=ovnkubernetes"), HaveField("DNSNames", ConsistOf("chassis")),
			HaveField("EmailAddresses", BeEmpty()), HaveField("IsCA", false), HaveField("SignatureAlgorithm", x509.SHA512WithRSA),
			HaveField("NotBefore", BeTemporally("==", now.Add(-time.Second))), HaveField("NotAfter", BeTemporally("==", now.Add(lifetime))))))
	}, Entry("for five years", false, 1825*day), Entry("for three hours with ShortCertRotation", true, 3*time.Hour))

	It("signs a request that someone else approved", func(ctx SpecContext) {
		request := submit(ctx, node, ours)
		decide(ctx, request, certificatesv1.CertificateApproved)
		op.succeed(ctx)
		Expect(get(ctx, request)).To(And(beIssued, haveVerdict("Approved", "ByHand")))
	})

	It("leaves alone what is another signer's, denied, failed, or issued to a node that has gone", func(ctx SpecContext) {
		gone := create(ctx, &corev1.Node{ObjectMeta: named("", "gone")})
		submit(ctx, "system:ovn-node:gone", ours)
		submit(ctx, "system:ovn-node:late", ours)
		op.succeed(ctx).Reset()
		remove(ctx, gone)
		create(ctx, &corev1.Node{ObjectMeta: named("", "late")})
		decide(ctx, submit(ctx, node, ours), certificatesv1.CertificateDenied)
		submit(ctx, node, "example.test/other")
		Expect(op.succeed(ctx).writesTo("certificatesigningrequests")).To(BeEmpty())
	})

	DescribeTable("refuses a user who is not a node, without Degraded", func(ctx SpecContext, user string) {
		request := submit(ctx, user, ours)
		Expect(op.succeed(ctx).failures()).To(BeEmpty())
		Expect(get(ctx, request)).To(And(Not(beIssued), haveVerdict("Failed", "CSRInvalidUser")))
	}, Entry(nil, "system:ovn-node:nobody"), Entry(nil, "system:node:node-1"), Entry(nil, "node-1"),
		Entry(nil, "system:ovn-node:"), Entry(nil, "system:ovn-node:node-1/status"))

	It("refuses an outsized request, without Degraded", func(ctx SpecContext) {
		request := submit(ctx, node, ours, slices.Repeat([]string{"chassis.example.test"}, 1000)...)
		Expect(op.succeed(ctx).failures()).To(BeEmpty())
		Expect(get(ctx, request)).To(And(Not(beIssued), haveVerdict("Failed", "CSRDecodeFailure")))
	})

	// The API server stores no such request, so it is damaged on its way to the operator.
	DescribeTable("refuses a damaged request, without Degraded", func(ctx SpecContext, byteAt func(length int) int) {
		request := submit(ctx, node, ours)
		block, _ := pem.Decode(request.Spec.Request)
		block.Bytes[byteAt(len(block.Bytes))]++
		op = newOperator(netop.ControllerSigner, func(o *netop.Options) {
			intercept(o, func(next http.RoundTripper, call *http.Request) (*http.Response, error) {
				response := must(next.RoundTrip(call))
				defer response.Body.Close()
				body := bytes.ReplaceAll(must(io.ReadAll(response.Body)), request.Spec.Request, pem.EncodeToMemory(block))
				response.Body = io.NopCloser(bytes.NewReader(body))
				return response, nil
			})
		})
		Expect(op.succeed(ctx).failures()).To(BeEmpty())
		Expect(get(ctx, request)).To(And(Not(beIssued), haveVerdict("Failed", "CSRDecodeFailure")))
	}, Entry("that does not parse", func(int) int { return 0 }), Entry("with a wrong signature", func(length int) int { return length - 1 }))

	DescribeTable("keeps a request pending while the CA is unusable", func(ctx SpecContext, reason status.Reason, damage func(context.Context)) {
		damage(ctx)
		request, stranger := submit(ctx, node, ours), submit(ctx, "stranger", ours)
		Expect(op.fail(ctx)).To(beTransient(reason, "Secret openshift-ovn-kubernetes/signer-ca"))
		Expect(get(ctx, request).Status).To(BeZero())
		Expect(get(ctx, stranger)).To(haveVerdict("Failed", "CSRInvalidUser"))

		installCA(ctx, authority, testKeyPEM())
		Expect(op.succeed(ctx).failures()).To(BeEmpty())
		Expect(get(ctx, request)).To(beIssued)
	},
		Entry("missing", status.Reason("CAFailure"), func(ctx context.Context) { remove(ctx, ca) }),
		Entry("not valid yet", status.Reason("CAFailure"), func(ctx context.Context) { installCA(ctx, newCA("early", time.Now().Add(day)), testKeyPEM()) }),
		Entry("expired", status.Reason("CAFailure"), func(ctx context.Context) { installCA(ctx, newCA("late", time.Now().Add(-3651*day)), testKeyPEM()) }),
		Entry("with a bad certificate", status.Reason("CorruptCACert"), func(ctx context.Context) { installCA(ctx, "junk", testKeyPEM()) }),
		Entry("with a bad key", status.Reason("CorruptCAKey"), func(ctx context.Context) { installCA(ctx, authority, []byte("junk")) }))
})
