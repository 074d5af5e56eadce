package controller_test

import (
	"net/http"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop"
)

var _ = Describe("Management state", func() {
	haveCondition := func(conditionType string, status operv1.ConditionStatus, reason string) OmegaMatcher {
		return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", conditionType), HaveField("Status", status), HaveField("Reason", reason))))
	}

	It("has a condition of its own, which does not feed Degraded", func(ctx SpecContext) {
		op := newOperator(netop.ControllerManagementState).start()
		for _, step := range []struct {
			state  string
			status operv1.ConditionStatus
			reason string
		}{{"Removed", "True", "Removed"}, {"Unmanaged", "False", ""}, {"Force", "True", "Unknown"}, {"Managed", "False", ""}} {
			edit(ctx, operatorConfig(), `{spec: {managementState: `+step.state+`}}`)
			Eventually(ctx, latest(operatorConfig())).Should(haveCondition("ManagementStateDegraded", step.status, step.reason))
			op.settle(ctx)
			Expect(get(ctx, operatorConfig())).To(haveCondition("Degraded", "False", ""))
		}
		op.clock.Step(time.Hour)
		op.expectIdle(ctx)
	})

	DescribeTable("sets the verbosity without a restart", func(ctx SpecContext, level string, verbosity int) {
		// The operator's requests carry its logger.
		var log logr.Logger
		op := newOperator(netop.ControllerManagementState, func(o *netop.Options) {
			intercept(o, func(next http.RoundTripper, request *http.Request) (*http.Response, error) {
				log = logr.FromContextOrDiscard(request.Context())
				return next.RoundTrip(request)
			})
		})
		edit(ctx, operatorConfig(), `{spec: {operatorLogLevel: TraceAll}}`)
		op.succeed(ctx)
		edit(ctx, operatorConfig(), `{spec: {operatorLogLevel: "`+level+`"}}`)
		op.succeed(ctx)
		Expect([]bool{log.V(verbosity).Enabled(), log.V(verbosity + 1).Enabled()}).To(Equal([]bool{true, false}))
	}, Entry(nil, "", 2), Entry(nil, "Normal", 2), Entry(nil, "Debug", 4), Entry(nil, "Trace", 6), Entry(nil, "TraceAll", 8))
})
