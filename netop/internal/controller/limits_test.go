package controller_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/envtest"
	"example.com/internal/limit"
	"example.com/netop"
	"example.com/netop/internal/pkiapi"
)

func beOverLimit(message string) OmegaMatcher { return beFault(netop.ReasonLimitExceeded, message) }

func repeated(count int, format string) string {
	items := make([]string, count)
	for n := range items {
		items[n] = fmt.Sprintf(format, n)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func askForPKI(ctx context.Context, namespace, name string) *unstructured.Unstructured {
	DeferCleanup(remove, secret(namespace, name+"-ca"), secret(namespace, name+"-cert"), configMap(namespace, name+"-ca"))
	return create(ctx, fromYAML(`{apiVersion: network.operator.openshift.io/v1, kind: OperatorPKI,
		metadata: {namespace: `+namespace+`, name: `+name+`}, spec: {targetCert: {commonName: `+name+`}}}`))
}

func askForRouter(ctx context.Context, namespace, name string) *unstructured.Unstructured {
	return create(ctx, fromYAML(`{apiVersion: network.operator.openshift.io/v1, kind: EgressRouter, metadata: {namespace: `+namespace+`, name: `+name+`},
		spec: {mode: Redirect, networkInterface: {macvlan: {mode: Bridge}}, addresses: [{ip: 192.0.2.10/24, gateway: 192.0.2.1}], redirect: {}}}`))
}

func routerObjects(namespace string) (*appsv1.Deployment, *unstructured.Unstructured) {
	deployment := &appsv1.Deployment{ObjectMeta: named(namespace, "egress-router-cni-deployment")}
	network := fromYAML(`{apiVersion: k8s.cni.cncf.io/v1, kind: NetworkAttachmentDefinition, metadata: {namespace: ` + namespace + `, name: egress-router-cni-nad}}`)
	DeferCleanup(remove, deployment, network)
	return deployment, network
}

func dialFrom(ctx context.Context, node string) {
	create(ctx, fromYAML(`{apiVersion: v1, kind: Pod, metadata: {namespace: openshift-network-diagnostics, name: source-`+node+`, labels: {app: network-check-source}},
		spec: {nodeName: `+node+`, containers: [{name: check, image: check}]}}`))
}

// outsizedCA has a public key that would take minutes to use.
func outsizedCA() string {
	template := &x509.Certificate{NotAfter: time.Now().Add(day), IsCA: true, BasicConstraintsValid: true}
	key := &rsa.PublicKey{N: new(big.Int).SetBit(big.NewInt(1), 1<<20, 1), E: 65537}
	return string(encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, key, testKey()))))
}

var _ = Describe("A hosted cluster's limits", func() {
	limits := limit.For(true)
	const ovn = "openshift-ovn-kubernetes"

	It("leave the operands their certificates, however many OperatorPKIs are older", func(ctx SpecContext) {
		// With a damaged CA these cost no key.
		for n := range limits.PKIs {
			name := fmt.Sprintf("p%03d", n)
			askForPKI(ctx, "blue", name)
			create(ctx, &corev1.Secret{ObjectMeta: named("blue", name+"-ca"), Data: map[string][]byte{"tls.key": []byte("damaged")}})
		}
		askForPKI(ctx, "red", "newest")
		askForPKI(ctx, ovn, "ovn")
		Expect(newOperator(netop.ControllerPKI, hosted).fail(ctx)).To(beOverLimit("50 OperatorPKIs"))
		Expect([]bool{exists(ctx, secret(ovn, "ovn-cert")), exists(ctx, secret("red", "newest-ca"))}).To(Equal([]bool{true, false}))

		By("even if they are too large to list")
		remove(ctx, secret(ovn, "ovn-cert"))
		for n := range 40 {
			edit(ctx, &pkiapi.OperatorPKI{ObjectMeta: named("blue", fmt.Sprintf("p%03d", n))}, `{metadata: {annotations: {a: `+strings.Repeat("x", 250_000)+`}}}`)
		}
		Expect(newOperator(netop.ControllerPKI, hosted).fail(ctx)).To(beOverLimit("bytes of memory for the objects of kind OperatorPKI"))
		Expect(exists(ctx, secret(ovn, "ovn-cert"))).To(BeTrue())
	})

	It("spend one key on a Secret that cannot be written, and another once it has been used", func(ctx SpecContext) {
		askForPKI(ctx, "red", "web")
		var mu sync.Mutex
		keys := map[string]bool{}
		op := newOperator(netop.ControllerPKI, func(o *netop.Options) {
			intercept(o, func(next http.RoundTripper, request *http.Request) (*http.Response, error) {
				if request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/secrets") {
					body := must(io.ReadAll(must(request.GetBody())))
					mu.Lock()
					keys[string(regexp.MustCompile(`(?s)BEGIN RSA.*END RSA`).Find(body))] = true
					mu.Unlock()
				}
				return next.RoundTrip(request)
			})
		})
		lift := op.Inject(envtest.Fault{
			Match: func(r envtest.Request) bool { return r.IsWrite() && r.Resource == "secrets" }, Effects: []envtest.Effect{{Status: http.StatusForbidden}},
		})
		for range 3 {
			op.fail(ctx)
		}
		lift()
		op.succeed(ctx)
		Expect(keys).To(HaveLen(2))
		remove(ctx, secret("red", "web-cert"))
		op.succeed(ctx)
		Expect(keys).To(HaveLen(3))
	})

	It("do no arithmetic with an outsized key, and replace nothing for it", func(ctx SpecContext) {
		askForPKI(ctx, "red", "web")
		op := newOperator(netop.ControllerPKI).succeed(ctx)
		setBundle(ctx, configMap("red", "web-ca"), outsizedCA())
		op.Reset()
		Expect(op.fail(ctx)).To(beOverLimit("8192 bits"))
		remove(ctx, configMap("red", "web-ca"))
		edit(ctx, secret("red", "web-ca"), `{stringData: {tls.key: `+strings.Repeat("x", limit.KeyText+1)+`}}`)
		Expect(op.fail(ctx)).To(beOverLimit("bytes in tls.key"))
		Expect(op.writesTo("secrets", "configmaps")).To(BeEmpty())

		trust(ctx, "outsized", outsizedCA())
		Expect(newOperator(netop.ControllerProxy).fail(ctx)).To(beOverLimit("8192 bits"))
	})

	It("keep a bundle of too many CAs as it is", func(ctx SpecContext) {
		askForPKI(ctx, "red", "web")
		op := newOperator(netop.ControllerPKI).succeed(ctx)
		var bundle strings.Builder
		for n := range limit.BundledCAs + 1 {
			bundle.WriteString(newCA(fmt.Sprint("ca-", n), time.Now().Add(-day)))
		}
		setBundle(ctx, configMap("red", "web-ca"), bundle.String())
		op.Reset()
		Expect(op.fail(ctx)).To(beOverLimit("256 unexpired certificates"))
		Expect(op.writesTo("secrets", "configmaps")).To(BeEmpty())
	})

	It("space out the keys of OperatorPKIs that come and go", func(ctx SpecContext) {
		// Elliptic keys take no time to make.
		serveKind(ctx, "config.openshift.io", "v1alpha1", "PKI")
		create(ctx, fromYAML(`{apiVersion: config.openshift.io/v1alpha1, kind: PKI, metadata: {name: cluster}, spec: {certificateManagement: {mode: Default}}}`))
		op := newOperator(netop.ControllerPKI, hosted, gatedAt(ctx, "5.0.0", "ConfigurablePKI"))
		for n := range limits.Keys.Burst / 2 { // each takes two
			request := askForPKI(ctx, "red", fmt.Sprint("brief-", n))
			op.succeed(ctx)
			remove(ctx, request)
		}
		askForPKI(ctx, "red", "web")
		Expect(op.fail(ctx)).To(beOverLimit("120 new keys in a row"))
		Expect(exists(ctx, secret("red", "web-cert"))).To(BeFalse())
		op.clock.Step(2 * limits.Keys.Interval())
		op.succeed(ctx)
		Expect(exists(ctx, secret("red", "web-cert"))).To(BeTrue())
	})

	It("read no more of a refusal than an error needs", func(ctx SpecContext) {
		askForPKI(ctx, "red", "web")
		refusal := strings.NewReader(strings.Repeat("x", 10*limit.Refusal))
		op := newOperator(netop.ControllerPKI, func(o *netop.Options) {
			intercept(o, func(next http.RoundTripper, request *http.Request) (*http.Response, error) {
				if request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/secrets") {
					return &http.Response{StatusCode: http.StatusForbidden, Body: io.NopCloser(refusal)}, nil
				}
				return next.RoundTrip(request)
			})
		})
		Expect(op.fail(ctx)).To(beOverLimit("65536 bytes in one answer"))
		Expect(refusal.Len()).To(BeNumerically(">=", 8*limit.Refusal))
	})

	It("serve the oldest egress routers", func(ctx SpecContext) {
		served, _ := routerObjects("blue")
		unserved, _ := routerObjects("red")
		for n := range limits.EgressRouters {
			askForRouter(ctx, "blue", fmt.Sprint("a", n))
		}
		askForRouter(ctx, "red", "z")
		Expect(newOperator(netop.ControllerEgressRouter, hosted).fail(ctx)).To(beOverLimit("500 EgressRouters"))
		Expect([]bool{exists(ctx, served), exists(ctx, unserved)}).To(Equal([]bool{true, false}))
	})

	It("do not keep the fingerprints of routers that have gone", func(ctx SpecContext) {
		deployment, _ := routerObjects("red")
		prints := configMap("openshift-network-operator", "egress-router-fingerprints")
		remove(ctx, prints)
		router := askForRouter(ctx, "red", "out")
		op := newOperator(netop.ControllerEgressRouter).succeed(ctx)
		Expect(get(ctx, prints).BinaryData["v1"]).NotTo(BeEmpty())
		remove(ctx, router)
		op.succeed(ctx)
		Expect(get(ctx, prints).BinaryData["v1"]).To(BeEmpty())
		Expect(exists(ctx, deployment)).To(BeTrue(), "it is the garbage collector's")
	})

	It("report a controller that has no condition of its own, until there is less", func(ctx SpecContext) {
		op := newOperator(netop.ControllerConnectivity, hosted).succeed(ctx)
		dialFrom(ctx, "node-1")
		dialFrom(ctx, "node-2")
		create(ctx, fromYAML(`{apiVersion: v1, kind: Endpoints, metadata: {namespace: openshift-network-diagnostics, name: network-check-target},
			subsets: [{ports: [{port: 80}], addresses: `+repeated(limits.ConnectivityChecks/2, `{ip: "fd01::1:%[1]x", nodeName: node-%[1]d}`)+`}]}`))
		Expect(op.fail(ctx)).To(beOverLimit("5000 connectivity checks"))
		Expect(op.writesTo("podnetworkconnectivitychecks")).To(BeEmpty())
		edit(ctx, operatorConfig(), `{spec: {managementState: Unmanaged}}`)
		Expect(op.succeed(ctx).failures()).To(BeEmpty())
	})

	It("come before the proxy is probed, or the ranges are compared", func(ctx SpecContext) {
		DeferCleanup(remove, trustedBundle())
		edit(ctx, proxyConfig(), `{spec: {httpProxy: "http://127.0.0.1:1", readinessEndpoints: `+repeated(limits.ReadinessEndpoints+1, `"http://%d.test"`)+`}}`)
		Expect(newOperator(netop.ControllerProxy, hosted, withSystemBundle(newCA("system", time.Now()))).fail(ctx)).To(beOverLimit("spec.readinessEndpoints"))
		edit(ctx, networkConfig(), `{spec: {clusterNetwork: `+repeated(limits.Ranges, `{cidr: 10.%d.0.0/16, hostPrefix: 24}`)+`}}`)
		Expect(newOperator(netop.ControllerClusterConfig, hosted).fail(ctx)).To(beOverLimit("100 address ranges"))
	})

	It("do not spell out the aliases of the install-config", func(ctx SpecContext) {
		DeferCleanup(remove, trustedBundle())
		text := "a: &a " + strings.Repeat("x", 500_000) + "\nb: [" + strings.Repeat("*a,", 400) + "]\nnetworking: {machineNetwork: [{cidr: 10.9.0.0/16}]}"
		edit(ctx, installConfig(), fmt.Sprintf(`{data: {install-config: %q}}`, text))
		edit(ctx, networkConfig(), `{status: {serviceNetwork: [172.30.0.0/16], clusterNetwork: [{cidr: 10.128.0.0/14}]}}`)
		edit(ctx, proxyConfig(), `{spec: {httpProxy: "http://127.0.0.1:1"}}`)
		op := newOperator(netop.ControllerProxy, withSystemBundle(newCA("system", time.Now())))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		op.succeed(ctx)
		runtime.ReadMemStats(&after)
		Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 100<<20))
		Expect(get(ctx, proxyConfig()).Status.NoProxy).To(ContainSubstring("10.9.0.0/16"))
	})

	It("have the CA injector read a copy only when it has changed, even without Start", func(ctx SpecContext) {
		DeferCleanup(remove, trustedBundle())
		bundle := newCA("system", time.Now())
		askForBundle(ctx, "red", "untouched")
		edited := askForBundle(ctx, "red", "edited")
		op := newOperator(netop.ControllerProxy, withSystemBundle(bundle), func(o *netop.Options) {
			o.Controllers = append(o.Controllers, netop.ControllerCAInjector)
		}).succeed(ctx)
		setBundle(ctx, edited, "other")
		op.Reset()
		Expect(op.succeed(ctx).Requests()).NotTo(ContainElement(HaveField("Name", "untouched")))
		Expect(get(ctx, edited)).To(holdBundle(bundle))
	})
})

var _ = Describe("A side controller whose write differs each time", func() {
	beFighting := func(object string) OmegaMatcher {
		return ContainElement(HaveField("Err", And(HaveField("Reason", netop.ReasonRepairUndone), MatchError(ContainSubstring(object)))))
	}

	It("yields to a writer that removes its condition", func(ctx SpecContext) {
		op := newOperator(netop.ControllerManagementState)
		for range 11 {
			_ = op.reconcile(ctx)
			op.clock.Step(time.Second)
			editStatus(ctx, operatorConfig(), `{conditions: null}`)
		}
		Expect(op.fail(ctx)).To(beFighting("Network cluster"))
		op.clock.Step(time.Minute)
		_ = op.reconcile(ctx)
		Expect(get(ctx, operatorConfig()).Status.Conditions).To(ContainElement(HaveField("Type", "ManagementStateDegraded")))
	})

	It("yields to a writer that deletes each new certificate", func(ctx SpecContext) {
		askForPKI(ctx, "red", "web")
		op := newOperator(netop.ControllerPKI)
		for range 11 {
			_ = op.reconcile(ctx)
			remove(ctx, secret("red", "web-cert"))
		}
		Expect(op.fail(ctx)).To(beFighting("Secret red/web-cert"))
		Expect(exists(ctx, secret("red", "web-cert"))).To(BeFalse())
	})

	It("sees no fight where only its input changes", func(ctx SpecContext) {
		DeferCleanup(remove, trustedBundle())
		users := trust(ctx, "users", "")
		op := newOperator(netop.ControllerProxy, withSystemBundle(newCA("system", time.Now())))
		for n := range 15 {
			setBundle(ctx, users, newCA(fmt.Sprint(n), time.Now()))
			Expect(op.succeed(ctx).failures()).To(BeEmpty())
		}
		Expect(op.Writes()).To(ContainElement(HaveField("Name", trustedBundle().Name)))
	})
})
