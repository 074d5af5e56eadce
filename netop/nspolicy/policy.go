package nspolicy

import (
	"context"
	"errors"
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/nspolicy/internal/translate"
	"example.com/netop/nspolicy/v1alpha1"
)

func (r *reconciler) reconcilePolicy(ctx context.Context, key client.ObjectKey) error {
	source := r.policies.Get(key)
	if source == nil {
		r.warnings.clear(key)
		return nil
	}
	if err := r.settle(ctx, source); !apierrors.IsConflict(err) {
		return err
	}
	// The whole pass starts anew: the policy may by now be invalid, or on its way out.
	source = &unstructured.Unstructured{}
	source.SetGroupVersionKind(v1alpha1.Kind())
	if err := r.live.Get(ctx, key, source); err != nil {
		return client.IgnoreNotFound(err)
	}
	return r.settle(ctx, source)
}

func (r *reconciler) settle(ctx context.Context, source *unstructured.Unstructured) error {
	if source.GetDeletionTimestamp() != nil {
		return r.retire(ctx, source)
	}
	spec, flaws, err := translate.Parse(source)
	if err != nil {
		r.warnings.report(ctx, v1alpha1.Kind(), source, problem{ReasonInvalidSpec, err})
		return nil
	}
	// Adding the finalizer proves that the source is current. Otherwise a write needs a look at it.
	confirm := func() error { return r.confirm(ctx, v1alpha1.Kind(), source) }
	if !controllerutil.ContainsFinalizer(source, Finalizer) {
		if err := r.editFinalizers(ctx, source, controllerutil.AddFinalizer); apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return r.failed(ctx, v1alpha1.Kind(), source, fmt.Errorf("adding the finalizer: %w", err))
		}
		confirm = func() error { return nil }
	}
	policy := policyOf(source)
	var unresolved []error
	policy.Spec, unresolved = r.cluster.Kubernetes(spec)
	if err := ensure(ctx, r.provider, policy, confirm); err != nil {
		return r.failed(ctx, v1alpha1.Kind(), source, err)
	}
	r.warnings.report(ctx, v1alpha1.Kind(), source,
		problem{ReasonInvalidSpec, errors.Join(flaws...)},
		problem{ReasonRuleWithoutPeers, errors.Join(translate.WithoutPeers(spec)...)},
		problem{ReasonServiceUnresolved, errors.Join(unresolved...)})
	return nil
}

// confirm is a conflict if the source has changed, so that a lagging watch never restores what has been revoked.
func (r *reconciler) confirm(ctx context.Context, kind schema.GroupVersionKind, source client.Object) error {
	current := kube.Metadata(kind, source.GetNamespace(), source.GetName())
	err := r.live.Get(ctx, client.ObjectKeyFromObject(source), current)
	if client.IgnoreNotFound(err) == nil && current.ResourceVersion != source.GetResourceVersion() {
		return apierrors.NewConflict(schema.GroupResource{Resource: kind.Kind}, source.GetName(), errors.New("the watch is behind"))
	}
	return err
}

func (r *reconciler) retire(ctx context.Context, source *unstructured.Unstructured) error {
	if !controllerutil.ContainsFinalizer(source, Finalizer) {
		return nil
	}
	// The back-end object of the reserved name is not this policy's to take along.
	if source.GetName() != translate.IsolationName {
		if err := r.provider.Delete(ctx, policyOf(source)); err != nil {
			return r.failed(ctx, v1alpha1.Kind(), source, err)
		}
	}
	if err := r.editFinalizers(ctx, source, controllerutil.RemoveFinalizer); client.IgnoreNotFound(err) != nil {
		return r.failed(ctx, v1alpha1.Kind(), source, fmt.Errorf("removing the finalizer: %w", err))
	}
	return nil
}

func (r *reconciler) editFinalizers(ctx context.Context, source client.Object, edit func(client.Object, string) bool) error {
	edited := &metadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: source.GetNamespace(), Name: source.GetName(), ResourceVersion: source.GetResourceVersion(), Finalizers: source.GetFinalizers(),
	}}
	edited.SetGroupVersionKind(v1alpha1.Kind())
	patch := client.MergeFromWithOptions(edited.DeepCopy(), client.MergeFromWithOptimisticLock{})
	edit(edited, Finalizer)
	return r.live.Patch(ctx, edited, patch)
}

// failed returns err, having told the user unless it only needs another try or the controller is stopping.
func (r *reconciler) failed(ctx context.Context, kind schema.GroupVersionKind, source client.Object, err error) error {
	if !control.IsPassingConflict(ctx, err) && ctx.Err() == nil {
		r.warnings.report(ctx, kind, source, problem{ReasonSyncFailed, err})
	}
	return err
}

// policyOf has no spec yet.
func policyOf(source *unstructured.Unstructured) *networkingv1.NetworkPolicy {
	policy := ownedPolicy(v1alpha1.Kind(), source, source.GetNamespace(), source.GetName())
	policy.Annotations = source.GetAnnotations()
	for key, value := range source.GetLabels() {
		if key != managedByLabel {
			policy.Labels[key] = value
		}
	}
	return policy
}

func ownedPolicy(kind schema.GroupVersionKind, owner client.Object, namespace, name string) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: namePrefix + name,
		Labels: map[string]string{managedByLabel: controllerName},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true),
		}},
	}}
}
