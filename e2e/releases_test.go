package e2e

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/internal/dialect"
	"example.com/internal/testing/stage"
)

// Each release has programs of its own, in a folder like that of NETOP_OPERANDS.
var _ = Describe("A release", Label("releases"), func() {
	for _, release := range dialect.All() {
		It(release.Name+" installs, and its pods reach each other", Label(release.Name), func(ctx SpecContext) {
			variable, version := stage.OperandsVariable+"_"+strings.ReplaceAll(release.Name, ".", "_"), release.Name+".0"
			if os.Getenv(variable) == "" {
				Skip("no package has the OVN-Kubernetes of " + release.Name + ": set " + variable + ", as CONTRIBUTING.md says")
			}
			w := start(ctx, must(stage.Build(ctx, GinkgoT().TempDir(), os.Getenv(variable))).Options(version))
			DeferCleanup(w.explainFailure)
			Expect(stage.Install(ctx, w.Cluster, version)).To(Succeed())
			w.settle(ctx, version)
			near, far := w.pair(ctx, "")
			Eventually(ctx, ping(near, far.Status.PodIP, 1400)).Should(Succeed())
			Eventually(ctx, fetch(near, w.service(ctx, far).Name)).Should(Equal(far.Name))
			Expect(w.restarts(ctx)).To(BeEmpty())
			Expect(w.refusals()).To(BeEmpty())
		})
	}
})
