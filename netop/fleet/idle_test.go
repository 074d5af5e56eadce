package fleet_test

import (
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/netop"
	"example.com/netop/render"
)

var _ = It("renders nothing in an idle pass of a hosted cluster", func(ctx SpecContext) {
	var renders atomic.Int32
	operator := aws.operator(management.Connect(), func(o *netop.Options) {
		o.Components = []render.Component{{Name: "counter", Render: func(*render.Input, *render.Builder) error {
			renders.Add(1)
			return nil
		}}}
	}).Run().Settle(ctx)
	Expect(renders.Load()).NotTo(BeZero())
	Eventually(ctx, func() (int32, error) {
		before := renders.Load()
		_, err := operator.Reconcile(ctx, reconcile.Request{})
		return renders.Load() - before, err
	}).MustPassRepeatedly(3).Should(BeZero())
})
