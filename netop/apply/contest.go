package apply

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"example.com/internal/owners"
)

// noteRepair counts a repair, unless nobody had touched what we own: for some
// kinds an apply that changes nothing still gives a new resourceVersion.
func (a *Applier) noteRepair(i *item, before *metav1.PartialObjectMetadata) {
	after, manager := i.result, a.options.FieldManager
	if before == nil {
		a.fights.Repaired(i.Ref, i.sum, nil)
		return
	}
	was, _ := owners.Of(before).Split(manager)
	is, _ := owners.Of(after).Split(manager)
	rivals := slices.DeleteFunc(owners.Overruled(before, after), func(name string) bool { return name == manager })
	if was != nil && is != nil && len(rivals) == 0 {
		note := fieldpath.NewSet(a.sentPath()) // another program under our name does not write it
		switch same := was.Fields.Difference(note).Equals(is.Fields.Difference(note)); {
		case a.reappliedByOther(i, was) || same && before.Generation != after.Generation:
			rivals = []string{manager + " (another process under this name)"}
		case same:
			return
		}
	}
	a.fights.Repaired(i.Ref, i.sum, rivals)
}

// reappliedByOther compares the time of our entry with the one that our last apply left.
func (a *Applier) reappliedByOther(i *item, own *owners.Owner) bool {
	stored, _ := a.appliedAt.Load(i.Ref)
	left, known := stored.(*metav1.Time)
	return known && !left.Equal(own.Time)
}

func (a *Applier) contest(i *item, retry time.Duration) {
	if retry > 0 {
		i.Retry, i.Err = retry, fmt.Errorf("%s: %w", i.Object(), a.fights.Complaint(i.Ref))
	}
}
