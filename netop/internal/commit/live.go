package commit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/names"
	"example.com/netop/internal/snapshot"
)

const migrationManager = names.Operator + "/migration"

// mirrorStep shows the step of a live migration in Network.operator, where upstream's operator would take it up.
func (c *Committer) mirrorStep(ctx context.Context, s decide.Snapshot, accepted *operv1.NetworkSpec) (decide.Snapshot, error) {
	stored := &s.Operator.Spec
	if s.Migration == nil || stored.DefaultNetwork.Type == accepted.DefaultNetwork.Type && equality.Semantic.DeepEqual(stored.Migration, accepted.Migration) {
		return s, nil
	}
	// A merge patch leaves the administrator's features as they are. The Go type would turn on those that are off.
	type migration struct {
		Mode        operv1.NetworkMigrationMode `json:"mode"`
		NetworkType string                      `json:"networkType"`
		MTU         *operv1.MTUMigration        `json:"mtu"`
	}
	var body struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			DefaultNetwork operv1.DefaultNetworkDefinition `json:"defaultNetwork"`
			Migration      *migration                      `json:"migration"`
		} `json:"spec"`
	}
	body.Metadata.ResourceVersion, body.Spec.DefaultNetwork.Type = s.Operator.ResourceVersion, accepted.DefaultNetwork.Type
	if m := accepted.Migration; m != nil {
		body.Spec.Migration = &migration{m.Mode, m.NetworkType, m.MTU}
	}
	patch, _ := json.Marshal(body) // API types always marshal
	written := operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: marks.Singleton}}
	if err := c.env.Guest.Patch(ctx, &written, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(migrationManager)); err != nil {
		return s, control.Transient(snapshot.MigrationFailed, fmt.Errorf("writing the migration's step to Network.operator/cluster: %w", err))
	}
	s.Operator = written
	return s, nil
}

// announceStep comes before the operands change, since the conditions are what says that a migration has to be cleaned up after.
func (c *Committer) announceStep(ctx context.Context, s *decide.Snapshot, d *decide.Decision) (err error) {
	m := s.Migration
	if m == nil || m.Step == decide.Purging {
		return nil
	}
	d.Summary.Steps = append(slices.Clip(d.Summary.Steps), m.String())
	if m.Underway() && s.Cluster != nil {
		s.Cluster, err = c.writeConditions(ctx, s.Cluster, m.Conditions())
		d.Published.Conditions = s.Cluster.Status.Conditions
	}
	return err
}

// concludeStep follows a pass that has applied, pruned and published everything.
func (c *Committer) concludeStep(ctx context.Context, s decide.Snapshot) error {
	switch m := s.Migration; {
	case m == nil:
	case m.Wait.Failed:
		return control.Fault(snapshot.MigrationFailed, fmt.Errorf("the live migration to %s has stopped: %s", m.Target, m.Wait.Message))
	case m.Step == decide.Purging && s.Cluster != nil:
		if err := c.unmarkNodes(ctx, m.Type); err != nil {
			return control.Transient(snapshot.MigrationFailed, err)
		}
		_, err := c.writeConditions(ctx, s.Cluster, decide.EndedConditions())
		return err
	}
	return nil
}

// writeConditions returns Network.config as it is afterwards.
func (c *Committer) writeConditions(ctx context.Context, cluster *configv1.Network, wanted []metav1.Condition) (*configv1.Network, error) {
	current, changed := slices.Clone(cluster.Status.Conditions), false
	for n, condition := range wanted {
		condition.LastTransitionTime = metav1.NewTime(c.env.Clock.Now())
		changed = meta.SetStatusCondition(&current, condition) || changed
		wanted[n] = *meta.FindStatusCondition(current, condition.Type)
	}
	if !changed {
		return cluster, nil
	}
	written := &configv1.Network{ObjectMeta: metav1.ObjectMeta{Name: cluster.Name, UID: cluster.UID}}
	if err := kube.Apply(ctx, c.env.Guest, migrationManager, written, kube.Fields{Status: configv1.NetworkStatus{Conditions: wanted}}); err != nil {
		return cluster, control.Transient(snapshot.MigrationFailed, fmt.Errorf("writing the migration's conditions to Network.config/cluster: %w", err))
	}
	return written, nil
}

// unmarkNodes takes off what ovnkube put there for the migration and, if it is gone, all else of its own. A later migration would trust it.
func (c *Committer) unmarkNodes(ctx context.Context, running operv1.NetworkType) error {
	kind := corev1.SchemeGroupVersion.WithKind("Node")
	nodes := kube.MetadataList(kind)
	errs := []error{c.env.Guest.Live.List(ctx, nodes)}
	for n := range nodes.Items {
		before := &nodes.Items[n]
		before.SetGroupVersionKind(kind)
		node := before.DeepCopy()
		delete(node.Labels, marks.SDNNodeLabel)
		maps.DeleteFunc(node.Annotations, func(key, _ string) bool {
			return running != operv1.NetworkTypeOVNKubernetes && strings.HasPrefix(key, "k8s.ovn.org/")
		})
		if len(node.Labels)+len(node.Annotations) == len(before.Labels)+len(before.Annotations) {
			continue
		}
		// The lock keeps a patch that empties a map from taking what was added since.
		patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
		if err := c.env.Guest.Patch(ctx, node, patch, client.FieldOwner(migrationManager)); client.IgnoreNotFound(err) != nil {
			errs = append(errs, fmt.Errorf("removing the marks of OVNKubernetes from Node %s: %w", before.Name, err))
		}
	}
	return errors.Join(errs...)
}

func (c *Committer) measureMigration(s decide.Snapshot) {
	var blocked []string
	if m := s.Migration; m != nil {
		for _, blocker := range m.Blockers {
			blocked = append(blocked, blocker.Reason)
		}
		for _, object := range s.Inconvertible {
			if strings.HasPrefix(object.Object, "Pod ") {
				blocked = append(blocked, "UnsupportedMACVLANInterface")
			} else {
				blocked = append(blocked, "InconvertibleObject")
			}
		}
	}
	conditions := ptr.Deref(s.Cluster, configv1.Network{}).Status.Conditions
	var shown []metav1.Condition
	for _, known := range decide.EndedConditions() {
		if condition := meta.FindStatusCondition(conditions, known.Type); condition != nil {
			shown = append(shown, *condition)
		}
	}
	c.Metrics.LiveMigration(blocked, shown)
}
