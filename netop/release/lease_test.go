package release_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/netop/internal/testing/operatortest"
	"example.com/netop/release"
)

var _ = It("applies nothing while another has the cluster version operator's Lease", func(ctx SpecContext) {
	defaults := func(o *release.Options) { o.NoLease, o.Namespace = false, "" }
	first := install(ctx, simple("4.22.0"), defaults)
	Expect(operatortest.Exists(ctx, cluster, operatortest.Object("coordination.k8s.io/v1", "Lease", "openshift-cluster-version", "version"))).To(BeTrue())

	second := start(simple("4.22.1"), defaults, func(o *release.Options) { o.Image = "newer" })
	Eventually(ctx, second.Requests).Should(ContainElement(HaveField("Verb", "watch")))
	Expect(second.Requests()).To(HaveEach(HaveField("Resource", "leases")))
	Expect(second.Writes()).To(BeEmpty())

	first.stop()
	Eventually(ctx, status).Should(beAt("4.22.1"))
})
