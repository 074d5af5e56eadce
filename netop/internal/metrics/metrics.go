// Package metrics holds the metrics of one instance.
package metrics

import (
	"strconv"
	"sync/atomic"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/netop/apply"
)

const prefix = "openshift_network_operator_"

// Metrics is one collector, so that it is registered and unregistered as a whole.
type Metrics struct {
	passes  *prometheus.HistogramVec
	objects *prometheus.CounterVec
	repairs *prometheus.CounterVec

	condition, ipsec *prometheus.Desc
	conditions       func() []operv1.OperatorCondition
	ipsecLabels      atomic.Pointer[[]string]
}

// New returns metrics that ask conditions at each scrape.
func New(conditions func() []operv1.OperatorCondition) *Metrics {
	return &Metrics{
		passes: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: prefix + "pass_duration_seconds", Help: "How long main passes took.",
			Buckets: prometheus.ExponentialBuckets(0.005, 4, 8),
		}, []string{"result"}),
		objects: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: prefix + "applies_total", Help: "Objects that main passes handled, by outcome.",
		}, []string{"outcome"}),
		repairs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: prefix + "drift_repairs_total", Help: "Objects put back after someone edited or deleted them.",
		}, []string{"kind"}),
		condition:  prometheus.NewDesc(prefix+"condition", "The operator's conditions: 1 if True, 0 if False, -1 if Unknown.", []string{"type", "reason"}, nil),
		ipsec:      prometheus.NewDesc(prefix+"ipsec_state", "Always 1; the labels give the IPsec mode and whether it was set the old way.", []string{"mode", "is_legacy_api"}, nil),
		conditions: conditions,
	}
}

// Pass records a main pass.
func (m *Metrics) Pass(took time.Duration, err error) {
	result := "success"
	if err != nil {
		result = "error"
	}
	m.passes.WithLabelValues(result).Observe(took.Seconds())
}

// Changes records what a pass applied or pruned.
func (m *Metrics) Changes(changes []apply.Change) {
	for _, change := range changes {
		m.objects.WithLabelValues(string(change.Action)).Inc()
		if change.Action == apply.Repaired {
			m.repairs.WithLabelValues(change.Kind).Inc()
		}
	}
}

// IPsec records the mode that a spec asks for.
func (m *Metrics) IPsec(spec *operv1.NetworkSpec) {
	mode, legacy := operv1.IPsecModeDisabled, "N/A - ipsec not supported (non-OVN network)"
	if ovn := spec.DefaultNetwork.OVNKubernetesConfig; ovn != nil {
		legacy = strconv.FormatBool(ovn.IPsecConfig == nil || ovn.IPsecConfig.Mode == "")
		if ovn.IPsecConfig != nil {
			if mode = ovn.IPsecConfig.Mode; mode == "" {
				mode = operv1.IPsecModeFull
			}
		}
	}
	m.ipsecLabels.Store(&[]string{string(mode), legacy})
}

// Describe implements [prometheus.Collector].
func (m *Metrics) Describe(descriptions chan<- *prometheus.Desc) {
	m.passes.Describe(descriptions)
	m.objects.Describe(descriptions)
	m.repairs.Describe(descriptions)
	descriptions <- m.condition
	descriptions <- m.ipsec
}

// Collect implements [prometheus.Collector].
func (m *Metrics) Collect(metrics chan<- prometheus.Metric) {
	m.passes.Collect(metrics)
	m.objects.Collect(metrics)
	m.repairs.Collect(metrics)
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		if metric, err := prometheus.NewConstMetric(description, prometheus.GaugeValue, value, labels...); err == nil {
			metrics <- metric
		}
	}
	if labels := m.ipsecLabels.Load(); labels != nil {
		gauge(m.ipsec, 1, *labels...)
	}
	values := map[operv1.ConditionStatus]float64{operv1.ConditionTrue: 1, operv1.ConditionUnknown: -1}
	for _, condition := range m.conditions() {
		gauge(m.condition, values[condition.Status], condition.Type, condition.Reason)
	}
}
