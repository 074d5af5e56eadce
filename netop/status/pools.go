package status

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
)

// poolSurvey is how far the pools have come with our MachineConfigs.
type poolSurvey struct {
	pending []line
	// toStore is the annotation's new value, or nil if it is right.
	toStore *string
}

// surveyPools reads pools only while a MachineConfig is rendered or being removed.
func (r *run) surveyPools(ctx context.Context) error {
	if r.options.Hosted != nil {
		return nil
	}
	stored := sortedSet(readAnnotation[storedMachineConfigs](r.operator, machineConfigsAnnotation).RenderedMachineConfig)
	configs := sortedSet(slices.Concat(stored, r.plan.MachineConfigs))
	var pools mcfgv1.MachineConfigPoolList
	if len(configs) > 0 {
		if err := r.clusters.Guest.List(ctx, &pools, poolProgress()); kube.IgnoreMissing(err) != nil {
			return fmt.Errorf("listing MachineConfigPools: %w", err)
		}
	}
	var failing []string
	var pending []line
	kept := []MachineConfig{}
	for _, config := range configs {
		wanted, settled := slices.Contains(r.plan.MachineConfigs, config), true
		for i := range pools.Items {
			pool := &pools.Items[i]
			if !takesRole(pool, config.Role) {
				continue
			}
			if isDegraded(pool) {
				failing = append(failing, fmt.Sprintf("MachineConfigPool %q is degraded; its conditions say why", pool.Name))
			}
			// Without a render, a stored entry could be on its way in or out.
			if r.plan.rendered && !pool.Spec.Paused && hasConfig(pool, config.Name) != wanted {
				settled = false
				pending = append(pending, poolLine(pool.Name, config.Name, wanted))
			}
		}
		if wanted || !settled {
			kept = append(kept, config)
		}
	}
	slices.Sort(failing)
	r.record(SourceMachineConfig, failureOf(ReasonMachineConfig, false, slices.Compact(failing)))
	r.pools.pending = pending
	if !r.plan.rendered || slices.Equal(kept, stored) {
		return nil
	}
	value, err := json.Marshal(storedMachineConfigs{kept})
	r.pools.toStore = new(string(value))
	return err
}

func poolLine(pool, config string, wanted bool) line {
	verb := "remove"
	if wanted {
		verb = "roll out"
	}
	return line{subject: fmt.Sprintf("MachineConfigPool %q has yet to %s MachineConfig %q", pool, verb, config)}
}

func sortedSet(configs []MachineConfig) []MachineConfig {
	slices.SortFunc(configs, func(a, b MachineConfig) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Role, b.Role))
	})
	return slices.Compact(configs)
}

// takesRole is false for a malformed selector, with which a pool takes nothing.
func takesRole(pool *mcfgv1.MachineConfigPool, role string) bool {
	selector, err := metav1.LabelSelectorAsSelector(pool.Spec.MachineConfigSelector)
	return err == nil && selector.Matches(labels.Set{marks.MachineConfigRoleLabel: role})
}

func isDegraded(pool *mcfgv1.MachineConfigPool) bool {
	return slices.ContainsFunc(pool.Status.Conditions, func(c mcfgv1.MachineConfigPoolCondition) bool {
		return c.Type == mcfgv1.MachineConfigPoolDegraded && c.Status == corev1.ConditionTrue
	})
}

func hasConfig(pool *mcfgv1.MachineConfigPool, name string) bool {
	return slices.ContainsFunc(pool.Status.Configuration.Source, func(source corev1.ObjectReference) bool { return source.Name == name })
}

func poolProgress() watchcache.View {
	return watchcache.View{Name: "progress", Trim: func(object client.Object) {
		pool, ok := object.(*mcfgv1.MachineConfigPool)
		if !ok {
			return
		}
		status := mcfgv1.MachineConfigPoolStatus{Configuration: pool.Status.Configuration}
		if isDegraded(pool) {
			status.Conditions = []mcfgv1.MachineConfigPoolCondition{{Type: mcfgv1.MachineConfigPoolDegraded, Status: corev1.ConditionTrue}}
		}
		pool.Annotations, pool.Status = nil, status
		pool.Spec = mcfgv1.MachineConfigPoolSpec{MachineConfigSelector: pool.Spec.MachineConfigSelector, Paused: pool.Spec.Paused}
	}}
}
