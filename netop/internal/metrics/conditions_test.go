package metrics_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/netop/internal/metrics"
)

func TestOnlyOwnConditionsAreSeries(t *testing.T) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.New(func() []operv1.OperatorCondition {
		return []operv1.OperatorCondition{{Type: "Available", Reason: strings.Repeat("Long", 100)}, {Type: "Degraded", Reason: "RolloutHung"}, {Type: "Added"}}
	}))
	series := func(reason, conditionType string) OmegaMatcher {
		return HaveField("GetLabel()", HaveExactElements(HaveField("GetValue()", reason), HaveField("GetValue()", conditionType)))
	}
	NewWithT(t).Expect(registry.Gather()).To(ConsistOf(HaveField("GetMetric()", ConsistOf(series("Other", "Available"), series("RolloutHung", "Degraded")))))
}
