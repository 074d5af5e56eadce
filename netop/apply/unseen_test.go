package apply_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop/apply"
)

var _ = Describe("A workload in a namespace that the same call creates", func() {
	aboutWorkload := func() (requests []envtest.Request) {
		for _, request := range connection.Requests() {
			if request.Name == "web" {
				requests = append(requests, request)
			}
		}
		return requests
	}

	It("costs one request", func(ctx SpecContext) {
		inner := namespace + "-inner"
		Expect(actions(newApplier().Apply(ctx, objects(core.Namespace(inner), plainWeb().WithNamespace(inner))))).To(HaveEach(apply.Created))
		Expect(aboutWorkload()).To(HaveExactElements(HaveField("Verb", "apply")))
	})

	It("is looked at before it is changed, if someone was quicker", func(ctx SpecContext) {
		inner := namespace + "-inner"
		var quicker error
		connection.AfterChange(func(request envtest.Request) {
			if request.Resource == "namespaces" {
				quicker = cluster.Client.Apply(ctx, deployment("web", "other").WithNamespace(inner), client.FieldOwner("other"))
			}
		})
		Expect(actions(newApplier().Apply(ctx, objects(core.Namespace(inner), plainWeb().WithNamespace(inner))))).To(HaveExactElements(apply.Created, apply.Updated))
		Expect(quicker).NotTo(HaveOccurred())
		Expect(aboutWorkload()).To(HaveExactElements(HaveField("Status", 409), HaveField("Verb", "get"), HaveField("Status", 200)))
	})
})
