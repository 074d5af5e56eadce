package control

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"

	"example.com/internal/dialect"
	"example.com/internal/kube"
	"example.com/internal/marks"
)

// Waiting is an error for something that the cluster does not have yet. Its
// arrival wakes the controller.
type Waiting struct{ For string }

func (w *Waiting) Error() string { return "waiting for " + w.For }

// FeatureGates returns the gates that are on for the instance's release, or a
// [*Waiting] while the cluster lists none for it.
func (e *Env) FeatureGates(ctx context.Context) ([]configv1.FeatureGateName, error) {
	gates, err := kube.Find[configv1.FeatureGate](ctx, e.Guest, "", marks.Singleton)
	if err != nil {
		return nil, err
	}
	if gates != nil {
		for _, details := range gates.Status.FeatureGates {
			if details.Version != e.Release.Version {
				continue
			}
			var enabled, disabled []configv1.FeatureGateName
			for _, gate := range details.Enabled {
				enabled = append(enabled, gate.Name)
			}
			for _, gate := range details.Disabled {
				disabled = append(disabled, gate.Name)
			}
			return dialect.Of(e.Release.Version).Gates(enabled, disabled), nil
		}
	}
	return nil, &Waiting{For: fmt.Sprintf("FeatureGate/cluster to list version %s in status.featureGates", e.Release.Version)}
}
