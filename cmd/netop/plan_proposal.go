package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/netop/internal/input"
	"example.com/internal/marks"
	"example.com/internal/retry"
	"example.com/netop"
	"example.com/netop/config"
)

// propose has the API server work out, by dry runs, the specs that the edits would leave. If it would refuse
// one, the error is a [*config.Error].
func (c *connection) propose(ctx context.Context, edits input.Edits) (proposal netop.Proposal, warnings []config.Problem, err error) {
	t := &trial{Client: client.NewDryRunClient(c.Client), edits: edits, warnings: slices.Clone(edits.Warnings)}
	if proposal.Cluster, err = specAfter[configv1.NetworkSpec](ctx, t, configv1.GroupVersion); err == nil {
		proposal.Operator, err = specAfter[operv1.NetworkSpec](ctx, t, operv1.GroupVersion)
	}
	proposal.LiveMigration = edits.Annotates(configv1.GroupName, marks.LiveMigrationAnnotation)
	return proposal, t.warnings, err
}

// trial has a client whose every write is a dry run.
type trial struct {
	client.Client
	edits    input.Edits
	warnings []config.Problem
}

// specAfter returns nil if there is no edit, or it leaves the spec as it is.
func specAfter[T any](ctx context.Context, t *trial, group schema.GroupVersion) (*T, error) {
	edit := t.edits.Object(group.Group)
	if edit == nil && !t.edits.Touches(group.Group) {
		return nil, nil
	}
	what := "Network." + group.Group + "/" + singleton
	var before, after *unstructured.Unstructured
	var dropped []config.Problem
	// The operator may write the status between the read and the dry run.
	err := retry.OnConflict(func() (err error) {
		before = &unstructured.Unstructured{}
		before.SetGroupVersionKind(group.WithKind("Network"))
		before.SetName(singleton)
		if err = client.IgnoreNotFound(t.Get(ctx, client.ObjectKeyFromObject(before), before)); err == nil {
			after = before.DeepCopy()
			dropped, err = t.send(ctx, after)
		}
		return err
	})
	if refusal := config.Rejection(err); refusal != nil {
		return nil, refusal
	}
	if err != nil {
		return nil, fmt.Errorf("trying the change on %s: %w", what, err)
	}
	t.warnings = append(t.warnings, dropped...)
	if edit != nil && edit.Replaces && edit.Generation != 0 && edit.Generation != before.GetGeneration() {
		t.warnings = append(t.warnings, config.Problem{Field: "metadata.generation", Message: fmt.Sprintf(
			"%s has changed since %s was saved, and this plan undoes that: fetch it again", what, edit.File)})
	}
	if reflect.DeepEqual(after.Object["spec"], before.Object["spec"]) {
		return nil, nil
	}
	spec := new(T)
	fields, _, _ := unstructured.NestedMap(after.Object, "spec")
	return spec, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, spec)
}

// send asks for the spec that oc would leave, and puts the answer in live. It returns the fields that the API server drops.
func (t *trial) send(ctx context.Context, live *unstructured.Unstructured) (dropped []config.Problem, err error) {
	group := live.GroupVersionKind().Group
	edit, exists := t.edits.Object(group), live.Object["spec"] != nil
	var spec json.RawMessage
	switch {
	case edit != nil && (edit.Replaces || !exists):
		spec = edit.Spec
	case !exists:
		return nil, errors.New("there is no such object to patch")
	default:
		if spec, err = json.Marshal(live.Object["spec"]); err == nil && edit != nil {
			var patch []byte
			if patch, err = applyPatch(live, edit.Spec); err == nil {
				spec, err = jsonpatch.MergePatch(spec, patch)
			}
		}
	}
	if err == nil {
		spec, dropped, err = t.edits.Patched(group, spec)
	}
	if err != nil {
		return nil, err
	}
	if live.Object["spec"] = spec; exists || live.GetUID() != "" {
		err = t.Update(ctx, live)
	} else {
		err = t.Create(ctx, live)
	}
	if err != nil {
		return nil, err
	}
	var asked any
	err = json.Unmarshal(spec, &asked)
	return append(dropped, pruned("spec", asked, live.Object["spec"])...), err
}

// pruned warns of the fields that this cluster's CRD does not have.
func pruned(field string, asked, stored any) (warnings []config.Problem) {
	if asked != nil && stored == nil {
		return []config.Problem{{Field: field, Message: "is dropped by this cluster's API server: its release or feature gates do not have that field"}}
	}
	fields, _ := asked.(map[string]any)
	kept, _ := stored.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		warnings = append(warnings, pruned(field+"."+name, fields[name], kept[name])...)
	}
	return warnings
}

// applyPatch is that of "oc apply": it sets the fields of spec, and removes those that only the last apply had.
func applyPatch(live *unstructured.Unstructured, spec json.RawMessage) ([]byte, error) {
	lastApplied := struct {
		Spec json.RawMessage `json:"spec"`
	}{Spec: json.RawMessage("{}")}
	if text := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; text != "" {
		if err := json.Unmarshal([]byte(text), &lastApplied); err != nil {
			return nil, fmt.Errorf("its annotation %s: %w", corev1.LastAppliedConfigAnnotation, err)
		}
	}
	current, err := json.Marshal(live.Object["spec"])
	if err != nil {
		return nil, err
	}
	return jsonmergepatch.CreateThreeWayJSONMergePatch(lastApplied.Spec, spec, current)
}
