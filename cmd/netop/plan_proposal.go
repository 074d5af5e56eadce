package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/netop/internal/input"
	"example.com/internal/retry"
	"example.com/netop"
	"example.com/netop/config"
)

// propose has the API server work out, by dry runs, the specs that the edits would leave. If it would refuse
// one, the error is a [*config.Error].
func (c *connection) propose(ctx context.Context, edits input.Edits) (proposal netop.Proposal, warnings []config.Problem, err error) {
	t := &trial{Client: client.NewDryRunClient(c.Client)}
	if proposal.Cluster, err = specAfter[configv1.NetworkSpec](ctx, t, configv1.GroupVersion, edits.Cluster); err == nil {
		proposal.Operator, err = specAfter[operv1.NetworkSpec](ctx, t, operv1.GroupVersion, edits.Operator)
	}
	return proposal, t.warnings, err
}

// trial has a client whose every write is a dry run.
type trial struct {
	client.Client
	warnings []config.Problem
}

// specAfter returns nil if there is no edit, or it leaves the spec as it is.
func specAfter[T any](ctx context.Context, t *trial, group schema.GroupVersion, edit *input.Edit) (*T, error) {
	if edit == nil {
		return nil, nil
	}
	what := "Network." + group.Group + "/" + singleton
	var before, after *unstructured.Unstructured
	// The operator may write the status between the read and the dry run.
	err := retry.OnConflict(func() (err error) {
		before = &unstructured.Unstructured{}
		before.SetGroupVersionKind(group.WithKind("Network"))
		before.SetName(singleton)
		if err = client.IgnoreNotFound(t.Get(ctx, client.ObjectKeyFromObject(before), before)); err == nil {
			after = before.DeepCopy()
			err = t.send(ctx, after, edit)
		}
		return err
	})
	if refusal := config.Rejection(err); refusal != nil {
		return nil, refusal
	}
	if err != nil {
		return nil, fmt.Errorf("trying %s on %s: %w", edit.File, what, err)
	}
	if edit.Replaces && edit.Generation != 0 && edit.Generation != before.GetGeneration() {
		t.warnings = append(t.warnings, config.Problem{Field: "metadata.generation", Message: fmt.Sprintf(
			"%s has changed since %s was saved, and this plan undoes that: fetch it again", what, edit.File)})
	}
	if after.GetGeneration() == before.GetGeneration() {
		return nil, nil
	}
	spec := new(T)
	fields, _, _ := unstructured.NestedMap(after.Object, "spec")
	return spec, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, spec)
}

// send makes the request that oc would, and leaves the answer in live.
func (t *trial) send(ctx context.Context, live *unstructured.Unstructured, edit *input.Edit) error {
	switch {
	case live.GetUID() == "":
		live.Object["spec"] = edit.Spec
		return t.Create(ctx, live)
	case edit.Replaces:
		live.Object["spec"] = edit.Spec
		return t.Update(ctx, live)
	}
	patch, err := applyPatch(live, edit.Spec)
	if err != nil {
		return err
	}
	return t.Patch(ctx, live, client.RawPatch(types.MergePatchType, patch))
}

// applyPatch is that of "oc apply": it sets the fields of spec, and removes those that only the last apply had.
func applyPatch(live *unstructured.Unstructured, spec json.RawMessage) ([]byte, error) {
	type document struct {
		Spec any `json:"spec,omitempty"`
	}
	var lastApplied document
	if text := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; text != "" {
		if err := json.Unmarshal([]byte(text), &lastApplied); err != nil {
			return nil, fmt.Errorf("its annotation %s: %w", corev1.LastAppliedConfigAnnotation, err)
		}
	}
	original, originalErr := json.Marshal(lastApplied)
	modified, modifiedErr := json.Marshal(document{spec})
	current, currentErr := json.Marshal(document{live.Object["spec"]})
	if err := errors.Join(originalErr, modifiedErr, currentErr); err != nil {
		return nil, err
	}
	return jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
}
