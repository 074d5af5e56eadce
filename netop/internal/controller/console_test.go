package controller_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"example.com/netop"
	"example.com/netop/internal/testing/standin"
)

func statsDashboard() *corev1.ConfigMap {
	return configMap("openshift-config-managed", "grafana-dashboard-network-stats")
}

func ovnDashboard() *corev1.ConfigMap {
	return configMap("openshift-config-managed", "grafana-dashboard-ovn-health")
}

var _ = Describe("Dashboards", func() {
	BeforeEach(func() { DeferCleanup(remove, statsDashboard(), ovnDashboard()) })

	It("publishes OVN's only for OVN-Kubernetes, and restores both", func(ctx SpecContext) {
		edit(ctx, operatorConfig(), `{spec: {defaultNetwork: {type: Cilium}}}`)
		op := newOperator(netop.ControllerDashboards).start()
		op.settle(ctx)
		Expect(exists(ctx, ovnDashboard())).To(BeFalse())
		edit(ctx, operatorConfig(), `{spec: {defaultNetwork: {type: OVNKubernetes}}}`)

		for _, dashboard := range []*corev1.ConfigMap{statsDashboard(), ovnDashboard()} {
			labelled := HaveField("Labels", HaveKeyWithValue("console.openshift.io/dashboard", "true"))
			Eventually(ctx, latest(dashboard)).Should(labelled)
			restored := And(labelled, HaveField("Data", get(ctx, dashboard).Data))
			for _, patch := range []string{`{data: {dashboard.json: "{}"}}`, `{metadata: {labels: null}}`} {
				edit(ctx, dashboard, patch)
				Eventually(ctx, latest(dashboard)).Should(restored)
			}
			remove(ctx, dashboard)
			Eventually(ctx, latest(dashboard)).Should(restored)
		}
		op.expectIdle(ctx)
	})

	It("fills every row with panels that the console can draw, and queries that Prometheus accepts", func(ctx SpecContext) {
		newOperator(netop.ControllerDashboards).succeed(ctx)
		rules := "groups:\n- name: panels\n  rules:\n"
		for _, dashboard := range []*corev1.ConfigMap{statsDashboard(), ovnDashboard()} {
			var board struct {
				Title string
				Rows  []struct {
					Panels []struct {
						ID, Span int
						Type     string
						Targets  []struct{ Expr string }
					}
				}
			}
			Expect(json.Unmarshal([]byte(get(ctx, dashboard).Data["dashboard.json"]), &board)).To(Succeed())
			Expect(board).To(And(HaveField("Title", HavePrefix("Networking / ")), HaveField("Rows", Not(BeEmpty()))))
			var ids []int
			for _, row := range board.Rows {
				width := 0
				for _, panel := range row.Panels {
					Expect(panel).To(And(HaveField("Type", BeElementOf("graph", "singlestat")), HaveField("Targets", HaveEach(HaveField("Expr", Not(BeEmpty()))))))
					Expect(ids).NotTo(ContainElement(panel.ID))
					ids, width = append(ids, panel.ID), width+panel.Span
					for _, target := range panel.Targets {
						rules += fmt.Sprintf("  - {record: panel%d, expr: %q}\n", len(rules), target.Expr)
					}
				}
				Expect(width).To(BeElementOf(12, 24))
			}
		}
		if _, err := exec.LookPath("promtool"); err != nil {
			standin.Missing(GinkgoTB(), "promtool")
		}
		promtool := exec.CommandContext(ctx, "promtool", "check", "rules", "/dev/stdin")
		promtool.Stdin = strings.NewReader(rules)
		verdict, err := promtool.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", verdict)
		Expect(string(verdict)).To(MatchRegexp(`SUCCESS: [1-9]\d+ rules`))
	})
})

var _ = Describe("Console", func() {
	havePlugins := func(plugins ...string) OmegaMatcher { return HaveField("Spec.Plugins", plugins) }

	It("adds the plugin to the others once plugins can exist", func(ctx SpecContext) {
		edit(ctx, consoleConfig(), `{spec: {plugins: [other]}}`)
		restore := withoutAPI(ctx, "consoleplugins.console.openshift.io")
		op := newOperator(netop.ControllerConsole).start()
		op.settle(ctx)
		Expect(get(ctx, consoleConfig())).To(havePlugins("other"))

		restore(ctx)
		Eventually(ctx, latest(consoleConfig())).Should(havePlugins("other", "networking-console-plugin"))
		op.expectIdle(ctx)
	})

	It("does nothing while Unmanaged, or without a console", func(ctx SpecContext) {
		edit(ctx, operatorConfig(), `{spec: {managementState: Unmanaged}}`)
		op := newOperator(netop.ControllerConsole).succeed(ctx)
		edit(ctx, operatorConfig(), `{spec: {managementState: Managed}}`)
		remove(ctx, consoleConfig())
		Expect(op.succeed(ctx).writesTo("consoles")).To(BeEmpty())
	})
})
