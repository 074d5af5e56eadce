package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// liveMigration is what the last pass found.
type liveMigration struct {
	blocked    []string
	conditions []metav1.Condition
}

// LiveMigration records why one cannot begin, and its conditions in Network.config.
func (m *Metrics) LiveMigration(blocked []string, conditions []metav1.Condition) {
	m.migration.Store(&liveMigration{slices.Compact(slices.Sorted(slices.Values(blocked))), conditions})
}

func (m *Metrics) collectMigration(gauge func(*prometheus.Desc, float64, ...string)) {
	found := m.migration.Load()
	if found == nil {
		return
	}
	for _, reason := range found.blocked {
		gauge(m.migrationBlocked, 1, reason)
	}
	values := map[metav1.ConditionStatus]float64{metav1.ConditionTrue: 1, metav1.ConditionUnknown: -1}
	for _, condition := range found.conditions {
		gauge(m.migrationCondition, values[condition.Status], condition.Type)
	}
}
