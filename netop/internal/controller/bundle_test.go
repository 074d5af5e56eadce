package controller_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"example.com/netop"
)

const componentAnnotation = "openshift.io/owning-component"

func trustedBundle() *corev1.ConfigMap {
	return configMap("openshift-config-managed", "trusted-ca-bundle")
}

func withSystemBundle(bundle string) option {
	return func(o *netop.Options) { o.SystemTrustBundle = func() ([]byte, error) { return []byte(bundle), nil } }
}

// trust makes a ConfigMap the proxy's trustedCA.
func trust(ctx context.Context, name, bundle string) *corev1.ConfigMap {
	GinkgoHelper()
	users := create(ctx, &corev1.ConfigMap{ObjectMeta: named("openshift-config", name), Data: map[string]string{"ca-bundle.crt": bundle}})
	edit(ctx, proxyConfig(), `{spec: {trustedCA: {name: `+name+`}}}`)
	return users
}

func setBundle(ctx context.Context, in *corev1.ConfigMap, bundle string) {
	GinkgoHelper()
	edit(ctx, in, fmt.Sprintf(`{data: {ca-bundle.crt: %q}}`, bundle))
}

func holdBundle(bundle string) OmegaMatcher {
	return HaveField("Data", HaveKeyWithValue("ca-bundle.crt", bundle))
}

func askForBundle(ctx context.Context, namespace, name string, adjust ...func(*corev1.ConfigMap)) *corev1.ConfigMap {
	GinkgoHelper()
	target := configMap(namespace, name)
	target.Labels = map[string]string{"config.openshift.io/inject-trusted-cabundle": "true"}
	for _, change := range adjust {
		change(target)
	}
	return create(ctx, target)
}

var _ = Describe("Trusted CA bundle", func() {
	var (
		op            *operator
		system, users string
	)
	BeforeEach(func() {
		system, users = newCA("system", time.Now()), newCA("users", time.Now())
		op = newOperator(netop.ControllerProxy, withSystemBundle(system))
		DeferCleanup(remove, trustedBundle())
	})

	It("follows its inputs, and is restored when edited or deleted", func(ctx SpecContext) {
		op.start()
		Eventually(ctx, latest(trustedBundle())).Should(And(holdBundle(system),
			HaveField("Annotations", HaveKeyWithValue(componentAnnotation, "Networking / cluster-network-operator"))))

		By("a trustedCA that has the output's name")
		source := trust(ctx, "trusted-ca-bundle", users)
		Eventually(ctx, latest(trustedBundle())).Should(holdBundle(users + "\n" + system))
		setBundle(ctx, source, users+users)
		merged := holdBundle(users + users + "\n" + system)
		Eventually(ctx, latest(trustedBundle())).Should(merged)

		setBundle(ctx, trustedBundle(), "junk")
		Eventually(ctx, latest(trustedBundle())).Should(merged)
		remove(ctx, trustedBundle())
		Eventually(ctx, latest(trustedBundle())).Should(merged)
		op.expectIdle(ctx)
	})

	DescribeTable("takes a bundle as users save it", func(ctx SpecContext, save func(string) string) {
		trust(ctx, "users", save(users))
		op.succeed(ctx)
		Expect(parseAll(get(ctx, trustedBundle()).Data["ca-bundle.crt"])).To(Equal(parseAll(users + system)))
	},
		Entry("without a final newline", strings.TrimSpace),
		Entry("with blank lines and a comment", func(text string) string { return "# ours\n\n" + text + "\n\n" }),
		Entry("with CRLF", func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }),
		Entry("with a byte order mark", func(text string) string { return "\ufeff" + text }),
		Entry("joined from files, of which a later one has that mark", func(text string) string { return "# ours\n\ufeff" + text }))

	DescribeTable("keeps the old bundle and status for a bad trustedCA", func(ctx SpecContext, patch string) {
		source := trust(ctx, "users", users)
		op.succeed(ctx)
		if edit(ctx, proxyConfig(), `{spec: {httpProxy: "`+proxyURL+`", noProxy: "*"}}`); patch == "" {
			remove(ctx, source)
		} else {
			edit(ctx, source, patch)
		}
		Expect(op.fail(ctx)).To(beTransient("InvalidProxyConfig", "ConfigMap openshift-config/users"))
		Expect(get(ctx, trustedBundle())).To(holdBundle(users + "\n" + system))
		Expect(proxyStatus(ctx)).To(BeZero())
	},
		Entry("that is missing", ""),
		Entry("without the key", `{data: null}`),
		Entry("that is not PEM", `{data: {ca-bundle.crt: junk}}`),
		Entry("with a malformed certificate", `{data: {ca-bundle.crt: "-----BEGIN CERTIFICATE-----\nanVuaw==\n-----END CERTIFICATE-----\n"}}`))

	It("is created, but not changed, while the proxy is invalid", func(ctx SpecContext) {
		edit(ctx, proxyConfig(), `{spec: {httpProxy: "ftp://proxy.test"}}`)
		op.fail(ctx)
		trust(ctx, "users", users)
		op.fail(ctx)
		Expect(get(ctx, trustedBundle())).To(holdBundle(system))
	})

	It("reports a system bundle that it cannot use", func(ctx SpecContext) {
		Expect(newOperator(netop.ControllerProxy, withSystemBundle("junk")).fail(ctx)).To(beFault("GenerateConfigMapFailure", "the system trust bundle"))
		Expect(newOperator(netop.ControllerProxy, func(o *netop.Options) {
			o.SystemTrustBundle = func() ([]byte, error) { return nil, errors.New("no such file") }
		}).fail(ctx)).To(beFault("GenerateConfigMapFailure", "no such file"))
		Expect(exists(ctx, trustedBundle())).To(BeFalse())
	})

})

var _ = Describe("CA injector", func() {
	var (
		op     *operator
		bundle string
	)
	BeforeEach(func(ctx SpecContext) {
		op, bundle = newOperator(netop.ControllerCAInjector), newCA("first", time.Now())
		source := trustedBundle()
		source.Annotations, source.Data = map[string]string{componentAnnotation: "Networking"}, map[string]string{"ca-bundle.crt": bundle}
		create(ctx, source)
	})

	It("keeps its one key current in every labelled ConfigMap", func(ctx SpecContext) {
		op.start()
		plain, unlabelled := askForBundle(ctx, "red", "plain"), create(ctx, configMap("red", "unlabelled"))
		shared := askForBundle(ctx, "blue", "shared", func(c *corev1.ConfigMap) {
			c.Annotations, c.Data = map[string]string{componentAnnotation: "Mine"}, map[string]string{"service-ca.crt": "theirs"}
			c.BinaryData = map[string][]byte{"blob": {1}}
		})
		Eventually(ctx, latest(plain)).Should(And(holdBundle(bundle), HaveField("Annotations", HaveKeyWithValue(componentAnnotation, "Networking"))))
		Eventually(ctx, latest(shared)).Should(And(
			HaveField("Data", map[string]string{"service-ca.crt": "theirs", "ca-bundle.crt": bundle}),
			HaveField("BinaryData", shared.BinaryData), HaveField("Annotations", shared.Annotations)))

		By("an edit being undone")
		setBundle(ctx, plain, "junk")
		Eventually(ctx, latest(plain)).Should(holdBundle(bundle))

		By("a new bundle reaching only those that still ask")
		edit(ctx, plain, `{metadata: {labels: null}}`)
		op.settle(ctx)
		next := newCA("second", time.Now())
		setBundle(ctx, trustedBundle(), next)
		Eventually(ctx, latest(shared)).Should(holdBundle(next))
		op.expectIdle(ctx)
		Expect(get(ctx, plain)).To(holdBundle(bundle))
		Expect(get(ctx, unlabelled).Data).To(BeEmpty())
	})

	It("writes nothing from an invalid or a missing bundle", func(ctx SpecContext) {
		askForBundle(ctx, "red", "plain")
		setBundle(ctx, trustedBundle(), "junk")
		Expect(op.fail(ctx)).To(beFault("InvalidInjectorConfig", "must hold PEM certificates"))
		remove(ctx, trustedBundle())
		Expect(op.succeed(ctx).failures()).To(BeEmpty())
		Expect(op.writesTo("configmaps")).To(BeEmpty())
	})

	It("goes on past any number of failing ConfigMaps", func(ctx SpecContext) {
		for n := range 7 {
			askForBundle(ctx, "blue", fmt.Sprint("frozen-", n), func(c *corev1.ConfigMap) { c.Immutable = new(true) })
		}
		last := askForBundle(ctx, "red", "plain")
		Expect(op.fail(ctx)).To(beTransient("ConfigMapUpdateFailure", "blue/frozen-0"))
		Expect(get(ctx, last)).To(holdBundle(bundle))
	})
})
