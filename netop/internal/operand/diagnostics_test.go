package operand_test

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/operand/diagnostics"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

func renderDiagnostics(t *testing.T, config configv1.NetworkDiagnostics, disable bool) render.Output {
	in := rendertest.Input()
	in.Cluster.Diagnostics, in.Spec.DisableNetworkDiagnostics = config, disable
	return rendertest.Render(t, in, render.Component{Render: diagnostics.Render})
}

func TestDiagnosticsGoByTheClusterConfigurationFirst(t *testing.T) {
	placed := configv1.NetworkDiagnosticsSourcePlacement{NodeSelector: map[string]string{"pool": "infra"}}
	for _, c := range []struct {
		config      configv1.NetworkDiagnostics
		disable, on bool
	}{
		{on: true},
		{disable: true},
		{config: configv1.NetworkDiagnostics{Mode: configv1.NetworkDiagnosticsDisabled}},
		{config: configv1.NetworkDiagnostics{Mode: configv1.NetworkDiagnosticsAll}, disable: true, on: true},
		{config: configv1.NetworkDiagnostics{SourcePlacement: placed}, disable: true, on: true},
	} {
		on := len(renderDiagnostics(t, c.config, c.disable).Objects) > 0
		NewWithT(t).Expect(on).To(Equal(c.on), "%+v", c)
	}
}

func TestDiagnosticsPlacement(t *testing.T) {
	linux, infra := map[string]string{"kubernetes.io/os": "linux"}, map[string]string{"pool": "infra"}
	brief := []corev1.Toleration{{Key: "pool", Value: "infra", Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(30))}}
	type placement = configv1.NetworkDiagnosticsSourcePlacement
	for name, c := range map[string]struct{ given, source, target placement }{
		"unset": {source: placement{NodeSelector: linux}, target: placement{NodeSelector: linux, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}}},
		"empty": {given: placement{NodeSelector: map[string]string{}, Tolerations: []corev1.Toleration{}}},
		"set":   {placement{NodeSelector: infra, Tolerations: brief}, placement{NodeSelector: infra, Tolerations: brief}, placement{NodeSelector: infra, Tolerations: brief}},
	} {
		out := renderDiagnostics(t, configv1.NetworkDiagnostics{SourcePlacement: c.given, TargetPlacement: configv1.NetworkDiagnosticsTargetPlacement(c.given)}, false)
		for workload, want := range map[string]placement{"network-check-source": c.source, "network-check-target": c.target} {
			pod := rendertest.Pod(t, out, workload).Spec
			NewWithT(t).Expect(placement{NodeSelector: pod.NodeSelector, Tolerations: pod.Tolerations}).To(Equal(want), "%s: %s", name, workload)
		}
	}
}

func TestDiagnosticsDoNotCountTowardsStatus(t *testing.T) {
	out := renderDiagnostics(t, configv1.NetworkDiagnostics{}, false)
	for kind, name := range map[string]string{"Deployment": "network-check-source", "DaemonSet": "network-check-target"} {
		NewWithT(t).Expect(rendertest.Object(out, kind, name).GetLabels()).To(HaveKeyWithValue(marks.StatusLabel, ""))
	}
}
