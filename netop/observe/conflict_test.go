package observe_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/envtest"
	"example.com/netop/observe"
)

var _ = It("is Degraded by a conflict that lasts", func(ctx SpecContext) {
	target, connection := connect()
	connection.Inject(envtest.Fault{
		Match: func(r envtest.Request) bool { return r.IsWrite() && r.Subresource == "" }, Effects: []envtest.Effect{{Status: http.StatusConflict}},
	})
	controller, err := observe.New(observe.Options{Target: target, Observers: []observe.Observer{returning(config{"a": "b"}, nil)}})
	Expect(err).NotTo(HaveOccurred())
	run(controller)
	Eventually(ctx, conditions).Should(ContainElement(MatchRegexp("^ConfigObservationDegraded=True .*Conflict")))
})
