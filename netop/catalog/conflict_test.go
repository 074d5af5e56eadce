package catalog_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/envtest"
)

var _ = It("shows a conflict that lasts in the source's status", func(ctx SpecContext) {
	connection.Inject(envtest.Fault{Match: requests("services", "create"), Effects: []envtest.Effect{{Status: http.StatusConflict}}})
	newController().start()
	Eventually(ctx, statusOf(create(ctx, source("busy", imageSpec)))).Should(HaveField("Message", ContainSubstring("Conflict")))
})
