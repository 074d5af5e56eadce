package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"example.com/internal/marks"
	"example.com/internal/owners"
)

// Addition is something that another field manager put in a workload's pod
// template. An apply leaves it there.
type Addition struct {
	// Path is such as spec.template.spec.containers[name=multus].env[name=DEBUG].
	Path    string `json:"path"`
	Manager string `json:"manager"`
}

// String is the path and the manager.
func (a Addition) String() string { return a.Path + ", added by field manager " + a.Manager }

// Additions lists, by path, what the pod template of a DaemonSet, Deployment or
// StatefulSet has besides what manager applied. It needs only the workload's
// metadata, with all of its managedFields.
func Additions(workload metav1.Object, manager string) []Addition {
	own, others := owners.Of(workload).Split(manager)
	return additions(own, others, fieldpath.NewSet())
}

// additions leaves out the fields that are going.
func additions(own *owners.Owner, others owners.List, going *fieldpath.Set) (found []Addition) {
	base := owners.List{own}
	if own == nil || !owners.Touches(own.Fields, templatePath()) { // its template has not been applied since it was restored
		base = slices.DeleteFunc(slices.Clone(others), func(other *owners.Owner) bool { return !isCopy(other) })
	}
	applied := base.Fields()
	if applied.Empty() {
		return nil
	}
	for _, other := range others {
		copied := isCopy(other)
		for path := range other.Fields.Leaves().RecursiveDifference(going).All() {
			if !inPodTemplate(path) || owners.Touches(applied, path) || owners.Name(path) == restartedAtAnnotation {
				continue
			}
			if element := addedElement(path, applied); element != nil {
				found = append(found, Addition{Path: spell(element), Manager: other.Manager})
			} else if !copied || !isServerDefault(path) && !followsOlderAccountField(path, applied) {
				found = append(found, Addition{Path: spell(path), Manager: other.Manager})
			}
		}
	}
	slices.SortFunc(found, func(a, b Addition) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Manager, b.Manager)) })
	return slices.Compact(found)
}

// followsOlderAccountField is true of the serviceAccountName that the API server copies from an applied serviceAccount.
func followsOlderAccountField(path fieldpath.Path, applied *fieldpath.Set) bool {
	return owners.Name(path) == "serviceAccountName" && applied.Has(fieldpath.MakePathOrDie("spec", "template", "spec", "serviceAccount"))
}

// restartedAtAnnotation is how "kubectl rollout restart" works. It changes nothing about the pods.
const restartedAtAnnotation = "kubectl.kubernetes.io/restartedAt"

// addedElement is the container, variable or the like that path is in, unless that was applied.
func addedElement(path fieldpath.Path, applied *fieldpath.Set) fieldpath.Path {
	for n, step := range path {
		if step.Key != nil && !owners.Touches(applied, path[:n+1]) {
			return path[:n+1]
		}
	}
	return nil
}

// spell writes a path as [FieldChange] does.
func spell(path fieldpath.Path) string {
	var text strings.Builder
	for _, step := range path {
		switch {
		case step.FieldName != nil:
			text.WriteString(fieldStep(*step.FieldName))
		case step.Key != nil:
			var keys []string
			for _, key := range *step.Key {
				keys = append(keys, fmt.Sprintf("%s=%v", key.Name, key.Value.Unstructured()))
			}
			text.WriteString("[" + strings.Join(keys, ",") + "]")
		default:
			text.WriteString(step.String())
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// inspection is the additions of one generation of a workload.
type inspection struct {
	uid        types.UID
	generation int64
	additions  []Addition
}

// inspect fills in a workload's additions. A cache may keep only the applies
// among managedFields, so each generation that we did not write is read once.
func (a *Applier) inspect(ctx context.Context, i *item) {
	if !marks.IsWorkload(i.kind) || i.inspected {
		return
	}
	whole := i.result
	if whole == nil && !i.cluster.caches {
		whole = i.live
	}
	if whole == nil && i.live != nil {
		stored, _ := a.inspected.Load(i.Ref)
		if known, _ := stored.(inspection); known.uid == i.live.UID && known.generation == i.live.Generation {
			i.Additions = slices.Clone(known.additions)
			return
		}
		var err error
		if whole, err = i.read(ctx); err != nil {
			logr.FromContextOrDiscard(ctx).V(1).Info("could not look for additions", "object", i.Object(), "error", err.Error())
		}
	}
	if whole != nil {
		i.Additions = Additions(whole, a.options.FieldManager)
		a.inspected.Store(i.Ref, inspection{whole.UID, whole.Generation, slices.Clone(i.Additions)})
	}
}
