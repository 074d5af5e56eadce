package controller_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop"
)

const askingForBundle = `{metadata: {labels: {config.openshift.io/inject-trusted-cabundle: "true"}}}`

var _ = Describe("The CA-injection label", func() {
	var (
		op            *operator
		system, users string
	)
	BeforeEach(func(ctx SpecContext) {
		system, users = newCA("system", time.Now()), newCA("users", time.Now())
		op = newOperator(netop.ControllerProxy, withSystemBundle(system), func(o *netop.Options) {
			o.Controllers = append(o.Controllers, netop.ControllerCAInjector, netop.ControllerPKI)
		}).succeed(ctx)
		DeferCleanup(remove, trustedBundle())
	})

	It("does not overwrite the proxy's trustedCA, even before the Proxy names it", func(ctx SpecContext) {
		source := askForBundle(ctx, "openshift-config", "users", func(c *corev1.ConfigMap) { c.Data = map[string]string{"ca-bundle.crt": users} })
		other := askForBundle(ctx, "openshift-config", "other")
		Expect(op.fail(ctx)).To(beFault("InvalidInjectorConfig", "ConfigMap openshift-config/users is not given"))
		edit(ctx, proxyConfig(), `{spec: {trustedCA: {name: users}}}`)
		op.fail(ctx)
		Expect(op.fail(ctx)).To(beFault("InvalidInjectorConfig", "spec.trustedCA"))
		Expect(get(ctx, source)).To(holdBundle(users))
		Expect(get(ctx, other)).To(holdBundle(users + "\n" + system))

		edit(ctx, source, `{metadata: {labels: null}}`)
		op.succeed(ctx)
	})

	It("does not feed the bundle to itself through a copy that becomes the trustedCA", func(ctx SpecContext) {
		copied := askForBundle(ctx, "openshift-config", "copy")
		op.succeed(ctx)
		edit(ctx, proxyConfig(), `{spec: {trustedCA: {name: copy}}}`)
		op.fail(ctx)
		op.fail(ctx)
		Expect(get(ctx, copied)).To(holdBundle(system))
		Expect(get(ctx, trustedBundle())).To(holdBundle(system + "\n" + system))
	})

	It("adds nothing to a private trust root, even once its OperatorPKI is gone", func(ctx SpecContext) {
		request := create(ctx, fromYAML(`{apiVersion: network.operator.openshift.io/v1, kind: OperatorPKI,
			metadata: {namespace: red, name: private}, spec: {targetCert: {commonName: private}}}`))
		root := configMap("red", "private-ca")
		DeferCleanup(remove, root, secret("red", "private-ca"), secret("red", "private-cert"))
		op.succeed(ctx)
		edit(ctx, root, askingForBundle)
		op.Reset()
		Expect(op.fail(ctx)).To(beFault("InvalidInjectorConfig", "trust root of OperatorPKI private"))
		remove(ctx, request)
		Expect(op.fail(ctx)).To(beFault("InvalidInjectorConfig", "red/private-ca"))
		Expect(op.writesTo("configmaps")).To(BeEmpty())
	})

	It("leaves a bundle that the main pass renders", func(ctx SpecContext) {
		rendered := configMap("red", "rendered")
		Expect(admin.Apply(ctx, core.ConfigMap("rendered", "red").WithData(map[string]string{"ca-bundle.crt": users}),
			client.FieldOwner("cluster-network-operator/operconfig"))).To(Succeed())
		DeferCleanup(remove, rendered)
		edit(ctx, rendered, askingForBundle)
		Expect(op.fail(ctx)).To(beFault("InvalidInjectorConfig", "cluster-network-operator/operconfig"))
		Expect(get(ctx, rendered)).To(holdBundle(users))
	})
})

var _ = Describe("A conflict", func() {
	It("is Degraded once it has lasted two minutes", func(_ SpecContext) {
		op := newOperator(netop.ControllerProxy, withSystemBundle(newCA("system", time.Now())))
		DeferCleanup(remove, trustedBundle())
		lift := op.Inject(envtest.Fault{
			Match: func(r envtest.Request) bool { return r.IsWrite() && r.Resource == "configmaps" }, Effects: []envtest.Effect{{Status: http.StatusConflict}},
		})
		op.start()
		Eventually(op.failures).Should(And(beTransient("TrustBundleSyncFailure", "Conflict"), HaveEach(HaveField("Shown", false))))
		op.clock.Step(2 * time.Minute)
		Eventually(op.StatusManager().Conditions).Should(ContainElement(HaveField("Reason", "TrustBundleSyncFailure")))
		lift()
		Eventually(op.StatusManager().Conditions).ShouldNot(ContainElement(HaveField("Reason", "TrustBundleSyncFailure")))
	})
})
