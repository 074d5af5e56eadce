// Package metrics holds the metrics of one instance.
package metrics

import (
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/netop/apply"
)

const prefix = "openshift_network_operator_"

var plainReason = regexp.MustCompile(`^[\w,:]{0,128}$`)

// Metrics is one collector, so that it is registered and unregistered as a whole.
type Metrics struct {
	runs, runErrors *prometheus.CounterVec
	runTime         *prometheus.HistogramVec

	passes  *prometheus.HistogramVec
	objects *prometheus.CounterVec
	repairs *prometheus.CounterVec

	condition, ipsec *prometheus.Desc
	conditions       func() []operv1.OperatorCondition
	ipsecLabels      atomic.Pointer[[]string]

	migrationBlocked, migrationCondition *prometheus.Desc
	migration                            atomic.Pointer[liveMigration]
}

// New returns metrics that ask conditions at each scrape.
func New(conditions func() []operv1.OperatorCondition) *Metrics {
	buckets := prometheus.ExponentialBuckets(0.005, 4, 8)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets}, labels)
	}
	return &Metrics{
		// These three are controller-runtime's, but for the prefix.
		runs:      counter("reconcile_total", "Runs of each controller.", "controller", "result"),
		runErrors: counter("reconcile_errors_total", "Runs of each controller that failed.", "controller"),
		runTime:   histogram("reconcile_time_seconds", "How long each controller's runs took.", "controller"),

		passes:     histogram("pass_duration_seconds", "How long main passes took.", "result"),
		objects:    counter("applies_total", "Objects that main passes handled, by outcome.", "outcome"),
		repairs:    counter("drift_repairs_total", "Objects put back after someone edited or deleted them.", "kind"),
		condition:  prometheus.NewDesc(prefix+"condition", "The operator's conditions: 1 if True, 0 if False, -1 if Unknown.", []string{"type", "reason"}, nil),
		ipsec:      prometheus.NewDesc(prefix+"ipsec_state", "Always 1; the labels give the IPsec mode and whether it was set the old way.", []string{"mode", "is_legacy_api"}, nil),
		conditions: conditions,

		migrationBlocked:   prometheus.NewDesc(prefix+"live_migration_blocked", "Always 1; the label says why a live migration cannot begin.", []string{"reason"}, nil),
		migrationCondition: prometheus.NewDesc(prefix+"live_migration_condition", "A live migration's conditions: 1 if True, 0 if False, -1 if Unknown.", []string{"type"}, nil),
	}
}

// Result is how a controller's run ended, in controller-runtime's words.
type Result string

// The results.
const (
	Success      Result = "success"
	Error        Result = "error"
	Requeue      Result = "requeue"
	RequeueAfter Result = "requeue_after"
)

// Run records one run of a controller.
func (m *Metrics) Run(controller string, result Result, took time.Duration) {
	m.runs.WithLabelValues(controller, string(result)).Inc()
	m.runTime.WithLabelValues(controller).Observe(took.Seconds())
	if failed := m.runErrors.WithLabelValues(controller); result == Error { // a rate needs the zero before it
		failed.Inc()
	}
}

// Pass records a main pass.
func (m *Metrics) Pass(took time.Duration, err error) {
	result := Success
	if err != nil {
		result = Error
	}
	m.passes.WithLabelValues(string(result)).Observe(took.Seconds())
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

func (m *Metrics) vectors() []prometheus.Collector {
	return []prometheus.Collector{m.runs, m.runErrors, m.runTime, m.passes, m.objects, m.repairs}
}

// Describe implements [prometheus.Collector].
func (m *Metrics) Describe(descriptions chan<- *prometheus.Desc) {
	for _, vector := range m.vectors() {
		vector.Describe(descriptions)
	}
	descriptions <- m.condition
	descriptions <- m.ipsec
	descriptions <- m.migrationBlocked
	descriptions <- m.migrationCondition
}

// Collect implements [prometheus.Collector].
func (m *Metrics) Collect(metrics chan<- prometheus.Metric) {
	for _, vector := range m.vectors() {
		vector.Collect(metrics)
	}
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		if metric, err := prometheus.NewConstMetric(description, prometheus.GaugeValue, value, labels...); err == nil {
			metrics <- metric
		}
	}
	m.collectMigration(gauge)
	if labels := m.ipsecLabels.Load(); labels != nil {
		gauge(m.ipsec, 1, *labels...)
	}
	values := map[operv1.ConditionStatus]float64{operv1.ConditionTrue: 1, operv1.ConditionUnknown: -1}
	for _, condition := range m.conditions() {
		// The cluster's administrator can write any type and reason, and each would be a series.
		if !slices.Contains([]string{"Available", "Progressing", "Degraded", "Upgradeable", "ManagementStateDegraded"}, condition.Type) {
			continue
		}
		if !plainReason.MatchString(condition.Reason) {
			condition.Reason = "Other"
		}
		gauge(m.condition, values[condition.Status], condition.Type, condition.Reason)
	}
}
