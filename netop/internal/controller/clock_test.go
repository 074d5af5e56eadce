package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/netop"
)

var _ = Describe("Operator PKI, once a clock that ran ahead is corrected,", func() {
	var op *operator
	ca, leaf, bundle := secret("red", "web-ca"), secret("red", "web-cert"), configMap("red", "web-ca")
	BeforeEach(func(ctx SpecContext) {
		op = newOperator(netop.ControllerPKI)
		requestPKI(ctx, "red", "web", "web.example.test")
	})

	DescribeTable("replaces what is not valid yet", func(ctx SpecContext, caFirst bool, ahead time.Duration, replaced ...string) {
		if caFirst {
			op.succeed(ctx)
		}
		op.clock.Step(ahead)
		op.succeed(ctx).Reset()
		op.clock.Step(-ahead)
		Expect(op.succeed(ctx).writesTo("secrets")).To(ConsistOf(replaced))

		pair, trusted := keyPairIn(get(ctx, leaf)), get(ctx, bundle).Data["ca-bundle.crt"]
		Expect(handshake(pair, pair, "web.example.test", trusted, op.clock.Now())).To(Succeed())
		Expect(parseAll(trusted)).To(ContainElement(certificateIn(get(ctx, ca))))
		Expect(parseAll(trusted)[0].NotBefore).To(BeTemporally("<", op.clock.Now()), "IPsec's daemons read the first only")
		op.Reset()
		Expect(op.succeed(ctx).writesTo("secrets", "configmaps")).To(BeEmpty())
	},
		Entry("a CA and its certificate", false, 365*day, "patch secrets red/web-ca", "patch secrets red/web-cert"),
		Entry("by an hour", false, time.Hour, "patch secrets red/web-ca", "patch secrets red/web-cert"),
		Entry("a renewed certificate", true, 365*day, "patch secrets red/web-cert"),
		Entry("a renewed CA", true, 3000*day, "patch secrets red/web-ca", "patch secrets red/web-cert"),
	)

	It("keeps what is only a minute early", func(ctx SpecContext) {
		op.succeed(ctx).Reset()
		op.clock.Step(-time.Minute)
		Expect(op.succeed(ctx).writesTo("secrets", "configmaps")).To(BeEmpty())
	})
})
