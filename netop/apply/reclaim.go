package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/owners"
)

func setLabelPath() fieldpath.Path { return fieldpath.MakePathOrDie("metadata", "labels", SetLabel) }

func inPodTemplate(path fieldpath.Path) bool { return owners.Below(path, "spec", "template") }

// isCopy tells whether the manager wrote a whole saved object back, as a backup
// tool does, and so owns fields that it never chose.
func isCopy(owner *owners.Owner) bool {
	hasServerDefaults := owner.Fields.Has(fieldpath.MakePathOrDie("spec", "template", "spec", "schedulerName")) &&
		owner.Fields.Has(fieldpath.MakePathOrDie("spec", "selector"))
	return hasServerDefaults || owner.Fields.Has(setLabelPath()) && (!owner.Applies() || owner.Manager == "kubectl")
}

// isServerDefault tells whether the API server fills the field of a pod template in by itself.
func isServerDefault(path fieldpath.Path) bool {
	if !inPodTemplate(path) || owners.Below(path, "spec", "template", "metadata", "labels") || owners.Below(path, "spec", "template", "metadata", "annotations") {
		return false
	}
	switch owners.Name(path) {
	case "creationTimestamp", "dnsPolicy", "restartPolicy", "schedulerName", "securityContext", "serviceAccount", "terminationGracePeriodSeconds",
		"imagePullPolicy", "resources", "terminationMessagePath", "terminationMessagePolicy", "protocol", "hostPort",
		"failureThreshold", "periodSeconds", "successThreshold", "timeoutSeconds", "scheme", "service",
		"defaultMode", "type":
		return true
	case "path":
		return owners.Name(path[:len(path)-1]) == "httpGet"
	}
	return false
}

// reclaim sees to it that the coming apply removes what it no longer sends. The
// server keeps such a field for as long as any other manager owns it too.
func (a *Applier) reclaim(ctx context.Context, i *item, live *metav1.PartialObjectMetadata) error {
	reclaimed, err := a.reclaimed(ctx, i, live)
	if reclaimed == nil || err != nil {
		return err
	}
	if len(i.Removed) > 0 && a.options.BeforeRemoval != nil {
		if err := a.options.BeforeRemoval(ctx, i.Change); err != nil {
			return err
		}
	}
	if err := a.setOwners(ctx, i.cluster, i.kind, live, reclaimed); err != nil {
		return fmt.Errorf("taking its fields back from other managers: %w", err)
	}
	return nil
}

// setOwners changes no value, and is a conflict if live is out of date.
func (a *Applier) setOwners(ctx context.Context, cluster destination, kind schema.GroupVersionKind, live metav1.Object, list owners.List) error {
	entries, err := list.Entries(live)
	if err != nil {
		return err
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: live.GetResourceVersion(), ManagedFields: entries}})
	if err != nil {
		return err
	}
	target := kube.Metadata(kind, live.GetNamespace(), live.GetName())
	return cluster.Client.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(a.options.FieldManager))
}

// reclaimed returns the owners that live should have before the apply, or nil if it has them.
func (a *Applier) reclaimed(ctx context.Context, i *item, live metav1.Object) (owners.List, error) {
	own, others := owners.Of(live).Split(a.options.FieldManager)
	changed, moved := !a.prints.sentBefore(i), false
	// An inherited template may have been left to a copy so far.
	outdated := own != nil && marks.IsWorkload(i.kind) && !owners.Touches(own.Fields, templatePath())
	sent := a.sentTo(live)
	// A backup of an earlier apply has been written over the object, list of fields and all.
	overwritten := own != nil && sent != nil && !own.Fields.Has(a.sentPath())
	i.Removed = nil
	if own == nil {
		if live.GetLabels()[SetLabel] != a.options.Set || len(others) > 0 && !slices.ContainsFunc(others, isCopy) {
			return nil, nil // it was never ours
		}
		trial := i.metadata()
		err := a.patch(ctx, i, trial, client.DryRunAll)
		if err != nil && !apierrors.IsInvalid(err) {
			return nil, err
		}
		if len(others) == 0 { // they were cleared, and the next apply credits every field to a stand-in
			_, others = owners.Of(trial).Split(a.options.FieldManager)
			for _, standIn := range others {
				standIn.Fields.Insert(setLabelPath())
			}
		}
		outdated = changed || err != nil || trial.Generation != live.GetGeneration()
		own = &owners.Owner{Fields: fieldpath.NewSet(), ManagedFieldsEntry: metav1.ManagedFieldsEntry{
			Manager: a.options.FieldManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: i.given.GetAPIVersion(), FieldsType: "FieldsV1",
		}}
	}
	for _, other := range others {
		shared, taken := fieldpath.NewSet(), fieldpath.NewSet()
		if changed { // a repair removes nothing, and stays one write
			shared = other.Fields.Intersection(own.Fields)
		}
		switch {
		case !isCopy(other):
			shared = shared.Difference(fieldpath.NewSet(setLabelPath())) // it marks another applier
			// An old backup that replaces a live workload owns only what differs.
			if marks.IsWorkload(i.kind) && !a.isAuthor(other) {
				taken = owners.Select(other.Fields, i.isDroppedMark)
			}
		case i.inherits && sent == nil: // nothing is dropped yet
			shared = fieldpath.NewSet()
		case outdated || overwritten || !owners.Select(other.Fields.Difference(own.Fields), i.isDroppedMark).Empty():
			taken, shared = a.takeFromCopy(i, other, own, sent), shared.Union(owners.Select(other.Fields, isServerDefault))
		case changed: // it also owns the structures around our fields, and the defaults in them
			shared = owners.Select(other.Fields, func(path fieldpath.Path) bool { return owners.Touches(own.Fields, path) || isServerDefault(path) })
		}
		own.Fields, other.Fields = own.Fields.Union(taken), other.Fields.Difference(shared.Union(taken))
		moved = moved || !shared.Empty() || !taken.Empty()
	}
	if !moved {
		return nil, nil
	}
	return append(others, own), nil
}

// isAuthor tells whether another manager's marks on a workload are meant: it is a
// part of our own program, as in PROGRAM/PART, or it applies the workload itself.
func (a *Applier) isAuthor(other *owners.Owner) bool {
	program, _, _ := strings.Cut(a.options.FieldManager, "/")
	theirs, _, _ := strings.Cut(other.Manager, "/")
	return theirs == program || other.Applies() && other.Fields.Has(fieldpath.MakePathOrDie("spec", "selector"))
}

// isDroppedMark tells whether path is a label or annotation that only an apply
// of ours can have set, and that is no longer sent.
func (i *item) isDroppedMark(path fieldpath.Path) bool {
	var sent map[string]string
	switch {
	case owners.Below(path, "metadata", "labels"):
		sent = i.body.GetLabels()
	case owners.Below(path, "metadata", "annotations"):
		sent = i.body.GetAnnotations()
	default:
		return false
	}
	key := owners.Name(path)
	_, isSent := sent[key]
	return !isSent && strings.HasPrefix(key, markPrefix) && key != marks.RolloutHungAnnotation && !strings.HasPrefix(key, sentPrefix)
}

// isContent tells whether path is in a part of the object that is ours to fill.
// Elsewhere, controllers keep what they could not make again, such as a
// namespace's user IDs, a claim's volume or an autoscaler's count.
func (i *item) isContent(path fieldpath.Path) bool {
	for _, field := range []string{"data", "binaryData"} {
		if owners.Below(path, field) {
			return len(fieldsOf(i.body, field)) > 0
		}
	}
	return marks.IsWorkload(i.kind) && inPodTemplate(path) || i.isDroppedMark(path)
}
