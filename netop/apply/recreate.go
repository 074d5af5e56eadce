package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// immutable matches the API server's ways of saying so. They have no code of their own.
var immutable = regexp.MustCompile(`(?i)immutable|(may|can|must) ?not (be )?(change|update|modif)|updates to .* are forbidden`)

// mayRecreate tells whether only a new object would take the body. The error is why the apply stays a failure.
func (a *Applier) mayRecreate(ctx context.Context, i *item, applyErr error) error {
	if a.options.Recreate == nil || !apierrors.IsInvalid(applyErr) || !immutable.MatchString(applyErr.Error()) || !a.options.Recreate(i.given) {
		return applyErr
	}
	holders := []string{"Namespace", "PersistentVolume", "PersistentVolumeClaim", "CustomResourceDefinition.apiextensions.k8s.io"}
	if slices.Contains(holders, i.kind.GroupKind().String()) {
		return fmt.Errorf("it is never recreated, since what it holds would be lost: %w", applyErr)
	}
	// The name is the last thing that a create finds fault with.
	body, err := json.Marshal(i.body.Object)
	trial := &unstructured.Unstructured{}
	if err = errors.Join(err, trial.UnmarshalJSON(body)); err == nil {
		err = i.cluster.Client.Create(ctx, trial, client.DryRunAll, client.FieldOwner(a.options.FieldManager), client.FieldValidation(metav1.FieldValidationStrict))
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("it is not recreated, since a new one would be refused too: %w", err)
	}
	return nil
}

// recreate does not wait for finalizers, since nothing sleeps in a run.
func (a *Applier) recreate(ctx context.Context, i *item, result client.Object) error {
	old, err := i.read(ctx)
	if old != nil && old.DeletionTimestamp == nil {
		old.SetGroupVersionKind(i.kind)
		err = i.cluster.Client.Delete(ctx, old, client.Preconditions{UID: &old.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting it, to change an immutable field: %w", err)
	}
	if err = a.patch(ctx, i, result); apierrors.IsInvalid(err) {
		return fmt.Errorf("it is being deleted, and an apply after that will create it anew: %w", err)
	}
	return err
}
