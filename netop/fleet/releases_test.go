package fleet_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/sync/errgroup"

	"example.com/envtest"
	"example.com/netop/fleet"
	. "example.com/netop/internal/testing/operatortest"
)

var _ = Describe("A fleet of several releases", func() {
	It("runs 4.20, 4.22 and 5.0 at once, and upgrades one guest by one minor release at a time", func(ctx SpecContext) {
		oldest, newest := &guest{version: "4.20.0"}, &guest{version: "5.0.0"}
		var starting errgroup.Group
		starting.Go(func() (err error) {
			oldest.Guest, err = startGuest(ctx, management, "oldest", envtest.Options{Platform: configv1.AWSPlatformType, Versions: []string{"4.20.0", "4.21.0", "4.22.0"}})
			return err
		})
		starting.Go(func() (err error) {
			newest.Guest, err = startGuest(ctx, management, "newest", envtest.Options{Platform: configv1.AWSPlatformType, Versions: []string{"5.0.0"}})
			return err
		})
		Expect(starting.Wait()).To(Succeed())
		DeferCleanup(oldest.Stop)
		DeferCleanup(newest.Stop)

		shared, _ := share()
		clusters, _ := run(fleet.Options{})
		connections := map[*guest]*envtest.Connection{}
		set := func(g *guest, version string) {
			g.version, connections[g] = version, g.Connect()
			Expect(clusters.Set(g.Name, version, g.member(connections[g], shared))).To(Succeed())
		}
		all := []*guest{oldest, aws, newest}
		for _, g := range all {
			set(g, g.version)
		}
		for _, g := range all {
			g.settle(ctx)
		}
		const flag, gate, cni = "--enable-egress-ip", `enable-preconfigured-udn-addresses=`, `\"cniVersion\": \"1.1.0\"`
		Expect(oldest.text(ctx)).To(And(ContainSubstring(flag), Not(ContainSubstring(gate)), Not(ContainSubstring(cni))))
		Expect(aws.text(ctx)).To(And(Not(ContainSubstring(flag)), ContainSubstring(gate), Not(ContainSubstring(cni))))
		Expect(newest.text(ctx)).To(And(Not(ContainSubstring(flag)), ContainSubstring(gate), ContainSubstring(cni)))

		By("refusing to skip 4.21")
		set(oldest, "4.22.0")
		Eventually(ctx, oldest.status).Should(And(ContainElement("version=4.20.0"), Show("Degraded=True UnsupportedUpgrade", "runs 4.20.0", "go to 4.21 first")))
		Expect(oldest.text(ctx)).NotTo(ContainSubstring(":4.22.0"))

		By("upgrading to 4.21, beside the others")
		set(oldest, "4.21.0")
		for _, g := range all {
			g.settle(ctx)
		}
		Expect(oldest.text(ctx)).To(And(ContainSubstring(gate), ContainSubstring(":4.21.0"), Not(ContainSubstring(":4.20.0"))))
	})
})
