package deliver

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/release/internal/condition"
	"example.com/netop/release/internal/failure"
	"example.com/netop/release/internal/payload"
	"example.com/netop/release/internal/taskgraph"
)

func isOperator(m payload.Manifest) bool {
	return m.Group == configv1.GroupName && m.Kind == "ClusterOperator"
}

func operatorOf(m payload.Manifest) (*configv1.ClusterOperator, error) {
	operator := &configv1.ClusterOperator{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(m.Object.Object, operator); err != nil {
		return nil, faulty(m, "%v", err)
	}
	return operator, nil
}

// precreateOperators leaves something to diagnose if an operator never starts.
func (p *pass) precreateOperators(ctx context.Context, node taskgraph.Node) {
	for _, n := range node {
		m := p.Manifests[n]
		if _, deleted := m.Annotations[deleteAnnotation]; p.mode == taskgraph.Reconciling || !isOperator(m) || deleted || !p.manages(m) {
			continue
		}
		if err := client.IgnoreAlreadyExists(p.precreate(ctx, m)); err != nil {
			logr.FromContextOrDiscard(ctx).V(1).Info("could not create a ClusterOperator ahead of its operator", "name", m.Name, "error", err.Error())
		}
	}
}

func (p *pass) precreate(ctx context.Context, m payload.Manifest) error {
	wanted, err := operatorOf(m)
	if err != nil {
		return err
	}
	if live, err := kube.Find[configv1.ClusterOperator](ctx, p.options.Watched, "", m.Name); live != nil || err != nil {
		return err
	}
	created := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{
		Name: m.Name, Labels: wanted.Labels, Annotations: wanted.Annotations, OwnerReferences: []metav1.OwnerReference{p.Owner},
	}}
	if err := p.client.Create(ctx, created, client.FieldOwner(FieldManager)); err != nil || len(wanted.Status.RelatedObjects) == 0 {
		return err
	}
	created.Status.RelatedObjects = wanted.Status.RelatedObjects
	return p.client.Status().Update(ctx, created, client.FieldOwner(FieldManager))
}

func (p *pass) awaitOperator(ctx context.Context, m payload.Manifest) error {
	wanted, err := operatorOf(m)
	if err != nil {
		return err
	}
	live, err := kube.Find[configv1.ClusterOperator](ctx, p.options.Watched, "", m.Name)
	if err != nil {
		return err
	}
	if live != nil {
		if err := p.mark(ctx, live, wanted); err != nil {
			return err
		}
	}
	since := p.lookAt(m.Name)
	unmet := func(reason string, effect failure.Effect, state string) error {
		return &failure.Obstacle{Reason: reason, Effect: effect, Operator: m.Name, Since: since, Message: fmt.Sprintf("cluster operator %s %s", m.Name, state)}
	}
	switch {
	case len(wanted.Status.Versions) == 0:
		return unmet("ClusterOperatorNoVersions", failure.Fail, "has no status.versions in its manifest")
	case live == nil:
		return unmet(failure.OperatorNotAvailable, failure.None, "does not exist yet")
	case condition.Find(live.Status.Conditions, configv1.OperatorAvailable).Status != configv1.ConditionTrue:
		return unmet(failure.OperatorNotAvailable, failure.Fail, "is not available")
	case p.mode == taskgraph.Initializing:
		return nil
	case condition.Find(live.Status.Conditions, configv1.OperatorDegraded).Status != configv1.ConditionFalse:
		return unmet("ClusterOperatorDegraded", failure.FailAfterInterval, "is degraded")
	case slices.ContainsFunc(wanted.Status.Versions, func(v configv1.OperandVersion) bool { return !slices.Contains(live.Status.Versions, v) }):
		return unmet(failure.OperatorUpdating, failure.None, "is updating")
	}
	return nil
}

// mark gives the manifest's metadata to a ClusterOperator that its operator, or an earlier release, has made.
func (p *pass) mark(ctx context.Context, live, wanted *configv1.ClusterOperator) error {
	marked := live.DeepCopy()
	marked.Labels, marked.Annotations = labels.Merge(live.Labels, wanted.Labels), labels.Merge(live.Annotations, wanted.Annotations)
	if !slices.ContainsFunc(live.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == p.Owner.UID }) {
		marked.OwnerReferences = append(slices.DeleteFunc(marked.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == p.Owner.Kind }), p.Owner)
	}
	if equality.Semantic.DeepEqual(live.ObjectMeta, marked.ObjectMeta) {
		return nil
	}
	return p.client.Patch(ctx, marked, client.MergeFrom(live), client.FieldOwner(FieldManager))
}

// lookAt returns the time of the first look at an operator in this work.
func (d *Deliverer) lookAt(operator string) time.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, seen := d.firstLook[operator]; !seen {
		d.firstLook[operator] = d.options.Clock.Now()
	}
	return d.firstLook[operator]
}
