package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/netop"
)

var _ = It("takes the public CAs out of a trust root that an earlier release injected them into", func(ctx SpecContext) {
	create(ctx, fromYAML(`{apiVersion: network.operator.openshift.io/v1, kind: OperatorPKI,
		metadata: {namespace: red, name: injected}, spec: {targetCert: {commonName: injected}}}`))
	root := configMap("red", "injected-ca")
	DeferCleanup(remove, root, secret("red", "injected-ca"), secret("red", "injected-cert"))
	op := newOperator(netop.ControllerPKI).succeed(ctx)
	own := get(ctx, root).Data["ca-bundle.crt"]
	edit(ctx, root, askingForBundle)
	setBundle(ctx, root, own+newCA("public", time.Now()))
	op.succeed(ctx)
	Expect(get(ctx, root)).To(holdBundle(own))
})
