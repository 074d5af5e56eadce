package status

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
)

// appliedCondition sends an empty reason and message too, which clears them whoever owns them.
type appliedCondition struct {
	Type               string                 `json:"type"`
	Status             operv1.ConditionStatus `json:"status"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime,omitzero"`
	Reason             string                 `json:"reason"`
	Message            string                 `json:"message"`
}

func (r *run) publishConfig(ctx context.Context) error {
	if r.config == nil || r.config.Status.Version == r.options.Version &&
		equality.Semantic.DeepEqual(conditions(r.config.Status.Conditions), r.conditions) {
		return nil
	}
	status := struct {
		Version    string             `json:"version"`
		Conditions []appliedCondition `json:"conditions"`
	}{Version: r.options.Version}
	for _, c := range r.conditions {
		status.Conditions = append(status.Conditions, appliedCondition{c.Type, c.Status, c.LastTransitionTime, c.Reason, c.Message})
	}
	// The resourceVersion protects the conditions of other writers, which are sent along.
	fields := kube.Fields{ResourceVersion: r.config.whole.GetResourceVersion(), Status: status}
	target := kube.Metadata(r.configKind, r.config.whole.GetNamespace(), r.config.whole.GetName())
	if err := kube.ApplyStatus(ctx, r.clusters.Guest, r.options.Operator.statusManager(), target, fields); kube.IgnoreMissing(err) != nil {
		return fmt.Errorf("writing the status of %s: %w", r.configName(), err)
	}
	return nil
}

// ensureOperator leaves r.operator nil if the cluster has no such API.
func (r *run) ensureOperator(ctx context.Context) error {
	if r.operator != nil || r.noOperatorAPI {
		return nil
	}
	operator := r.options.Operator.clusterOperator()
	if err := r.clusters.Guest.Create(ctx, operator, client.FieldOwner(r.options.Operator.fieldManager())); err != nil {
		if r.noOperatorAPI = kube.IsMissing(err); r.noOperatorAPI {
			return nil
		}
		return fmt.Errorf("creating ClusterOperator/%s: %w", r.options.Operator.Name, err)
	}
	r.operator = operator
	return nil
}

// storeState writes the annotations from which the next process goes on.
func (r *run) storeState(ctx context.Context) error {
	if err := r.ensureOperator(ctx); r.operator == nil {
		return err
	}
	lastSeen, err := r.lastSeenToStore()
	if err != nil {
		return err
	}
	changes := map[string]*string{}
	if lastSeen != nil {
		changes[lastSeenAnnotation] = lastSeen
	}
	if r.pools.toStore != nil {
		changes[machineConfigsAnnotation] = r.pools.toStore
	}
	switch failures, err := r.failuresToStore(); {
	case err != nil:
		return err
	case failures == annotationOf(r.operator, failuresAnnotation):
	case failures == "":
		changes[failuresAnnotation] = nil
	default:
		changes[failuresAnnotation] = &failures
	}
	if len(changes) == 0 {
		return nil
	}
	if err := annotate(ctx, r.clusters.Guest, r.options.Operator.fieldManager(), r.options.Operator.clusterOperator(), changes); err != nil {
		return fmt.Errorf("annotating ClusterOperator/%s: %w", r.options.Operator.Name, err)
	}
	if lastSeen != nil {
		r.history.stored = *lastSeen
		r.history.write.reset()
	}
	return nil
}

// publishOperator patches only its own fields: relatedObjects may have another writer.
func (r *run) publishOperator(ctx context.Context) error {
	if err := r.ensureOperator(ctx); r.operator == nil {
		return err
	}
	old := conditionsOf(r.operator)
	updated := slices.Clone(old)
	for _, c := range r.conditions {
		updated.set(c.LastTransitionTime.Time, c.Type, c.Status, Reason(c.Reason), c.Message)
	}
	status := struct {
		Conditions conditions                 `json:"conditions"`
		Versions   []configv1.OperandVersion  `json:"versions,omitempty"`
		Related    []configv1.ObjectReference `json:"relatedObjects,omitempty"`
	}{Conditions: updated}
	reached := append([]configv1.OperandVersion{{Name: "operator", Version: r.options.Version}}, r.options.OperandVersions...)
	if r.workloads.reached && !slices.Equal(reached, r.operator.Status.Versions) {
		status.Versions = reached
	}
	if related := r.options.Operator.RelatedObjects; !slices.Equal(related, r.operator.Status.RelatedObjects) {
		status.Related = related
	}
	if status.Versions == nil && len(status.Related) == 0 && equality.Semantic.DeepEqual(old, updated) {
		return nil
	}
	if err := r.patchStatus(ctx, r.clusters.Guest, r.options.Operator.clusterOperator(), "", status); err != nil {
		return fmt.Errorf("writing the status of ClusterOperator/%s: %w", r.options.Operator.Name, err)
	}
	return nil
}

// mergePatch is the body of a JSON merge patch.
type mergePatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion,omitempty"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata,omitzero"`
	Status any `json:"status,omitempty"`
}

func (mergePatch) Type() types.PatchType                { return types.MergePatchType }
func (p mergePatch) Data(client.Object) ([]byte, error) { return json.Marshal(p) }

// annotate removes the annotations whose value is nil.
func annotate(ctx context.Context, c client.Client, manager string, target client.Object, annotations map[string]*string) error {
	var patch mergePatch
	patch.Metadata.Annotations = annotations
	return c.Patch(ctx, target, patch, client.FieldOwner(manager))
}

// patchStatus is unconditional if resourceVersion is empty.
func (r *run) patchStatus(ctx context.Context, c client.Client, target client.Object, resourceVersion string, status any) error {
	patch := mergePatch{Status: status}
	patch.Metadata.ResourceVersion = resourceVersion
	return c.Status().Patch(ctx, target, patch, client.FieldOwner(r.options.Operator.fieldManager()))
}
