package diagnose

import (
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
)

// Obstacle says why a pool would not reboot its nodes. It is empty if it would, or has none.
func Obstacle(pool *mcfgv1.MachineConfigPool) string {
	if pool.Status.MachineCount == 0 {
		return ""
	}
	for _, kind := range []mcfgv1.MachineConfigPoolConditionType{mcfgv1.MachineConfigPoolNodeDegraded, mcfgv1.MachineConfigPoolRenderDegraded, mcfgv1.MachineConfigPoolDegraded} {
		if condition := poolCondition(pool, kind); condition.Status == corev1.ConditionTrue {
			return fmt.Sprintf("is degraded (%.300s)", condition.Message)
		}
	}
	if pool.Spec.Paused {
		return "is paused"
	}
	return ""
}

// Updating tells whether some of a pool's nodes have yet to reboot into its configuration.
func Updating(pool *mcfgv1.MachineConfigPool) bool {
	target := pool.Spec.Configuration.Name
	return pool.Status.UpdatedMachineCount < pool.Status.MachineCount || pool.Status.MachineCount > 0 && target != "" && target != pool.Status.Configuration.Name
}

func poolCondition(pool *mcfgv1.MachineConfigPool, kind mcfgv1.MachineConfigPoolConditionType) mcfgv1.MachineConfigPoolCondition {
	if n := slices.IndexFunc(pool.Status.Conditions, func(c mcfgv1.MachineConfigPoolCondition) bool { return c.Type == kind }); n >= 0 {
		return pool.Status.Conditions[n]
	}
	return mcfgv1.MachineConfigPoolCondition{}
}

// awaited describes a pool that a migration waits for.
func awaited(pool *mcfgv1.MachineConfigPool) string {
	line := fmt.Sprintf("MachineConfigPool %s, which has not begun", pool.Name)
	if Updating(pool) {
		line = fmt.Sprintf("MachineConfigPool %s, which has updated %d of %d nodes", pool.Name, pool.Status.UpdatedMachineCount, pool.Status.MachineCount)
	}
	if obstacle := Obstacle(pool); obstacle != "" {
		line += " and " + obstacle
	}
	return line
}
