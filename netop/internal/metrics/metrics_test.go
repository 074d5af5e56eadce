package metrics_test

import (
	"testing"

	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/netop/internal/metrics"
)

func TestIPsecStateIsOneSeries(t *testing.T) {
	g := NewWithT(t)
	m := metrics.New(func() []operv1.OperatorCondition { return nil })
	registry := prometheus.NewRegistry()
	registry.MustRegister(m)
	withMode := func(mode operv1.IPsecMode) *operv1.OVNKubernetesConfig {
		return &operv1.OVNKubernetesConfig{IPsecConfig: &operv1.IPsecConfig{Mode: mode}}
	}
	for _, c := range []struct {
		ovn          *operv1.OVNKubernetesConfig
		mode, legacy string
	}{
		{nil, "Disabled", "N/A - ipsec not supported (non-OVN network)"},
		{&operv1.OVNKubernetesConfig{}, "Disabled", "true"},
		{withMode(""), "Full", "true"},
		{withMode(operv1.IPsecModeExternal), "External", "false"},
	} {
		m.IPsec(&operv1.NetworkSpec{DefaultNetwork: operv1.DefaultNetworkDefinition{OVNKubernetesConfig: c.ovn}})
		g.Expect(registry.Gather()).To(ConsistOf(And(
			HaveField("GetName()", "openshift_network_operator_ipsec_state"),
			HaveField("GetMetric()", ConsistOf(And(
				HaveField("GetGauge().GetValue()", 1.0),
				HaveField("GetLabel()", HaveExactElements(HaveField("GetValue()", c.legacy), HaveField("GetValue()", c.mode)))))))))
	}
}
