package checker

import "github.com/prometheus/client_golang/prometheus"

// metrics have upstream's names, which OpenShift's alerts and dashboards use.
type metrics struct {
	count           *prometheus.CounterVec
	lookup, connect *prometheus.GaugeVec
}

func newMetrics(registry prometheus.Registerer, namespace string) *metrics {
	const prefix = "pod_network_connectivity_check_"
	component := prometheus.Labels{"component": namespace}
	latency := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help, ConstLabels: component}, labels)
	}
	m := &metrics{
		count: prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + "count", Help: "Checks carried out, by outcome.", ConstLabels: component},
			[]string{"checkName", "targetEndpoint", "tcpConnect", "dnsResolve"}),
		lookup:  latency("dns_resolve_latency_gauge", "Nanoseconds that the latest name lookup took.", "checkName", "targetEndpoint"),
		connect: latency("tcp_connect_latency_gauge", "Nanoseconds that the latest connection attempt took.", "checkName", "targetEndpoint"),
	}
	registry.MustRegister(m.count, m.lookup, m.connect)
	return m
}

func (m *metrics) observe(check string, r result) {
	outcome := func(s *step, latency *prometheus.GaugeVec) string {
		if s == nil {
			return ""
		}
		latency.WithLabelValues(check, r.endpoint).Set(float64(s.took.Nanoseconds()))
		if s.err != nil {
			return "failure"
		}
		return "success"
	}
	m.count.WithLabelValues(check, r.endpoint, outcome(r.connect, m.connect), outcome(r.lookup, m.lookup)).Inc()
}

// forget keeps the series of replaced nodes from piling up.
func (m *metrics) forget(check string) {
	labels := prometheus.Labels{"checkName": check}
	m.count.DeletePartialMatch(labels)
	m.lookup.DeletePartialMatch(labels)
	m.connect.DeletePartialMatch(labels)
}
