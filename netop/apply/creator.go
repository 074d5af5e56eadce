package apply

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"example.com/internal/owners"
)

// creatorAnnotation names the field manager that made a namespace. The server
// keeps no such record: an apply that creates one looks like any later apply.
const creatorAnnotation = markPrefix + "created-by"

const unknownCreator = "unknown"

// noteCreator annotates a namespace while the evidence is still there.
func (a *Applier) noteCreator(ctx context.Context, i *item) error {
	if i.Group != "" || i.Resource != "namespaces" {
		return nil
	}
	creator := a.options.FieldManager
	live, err := i.read(ctx)
	if live != nil {
		creator = a.creatorOf(live)
	}
	i.annotate(creatorAnnotation, creator)
	return err
}

// creatorOf returns our field manager only with proof: the annotation, or where an operator
// wrote none, an entry of ours that is as old as the namespace while nobody else's is.
func (a *Applier) creatorOf(namespace metav1.Object) string {
	asOld := func(owner *owners.Owner) bool {
		return owner.Time != nil && !owner.Time.After(namespace.GetCreationTimestamp().Time)
	}
	all := owners.Of(namespace)
	rival := slices.ContainsFunc(all, func(other *owners.Owner) bool {
		return !a.isOurs(other) && !isCopy(other) && (usedCreate(other) || other.Applies() && asOld(other) && !a.followsCreation(other.Manager))
	})
	switch noted := namespace.GetAnnotations()[creatorAnnotation]; {
	case noted != "" && (noted != a.options.FieldManager || !rival):
		return noted
	case !rival && slices.ContainsFunc(all, func(own *owners.Owner) bool { return a.isOurs(own) && (usedCreate(own) || asOld(own)) }):
		return a.options.FieldManager
	}
	return unknownCreator
}

// usedCreate goes by fields that only a create request comes to own.
func usedCreate(owner *owners.Owner) bool {
	return owner.Fields.Has(fieldpath.MakePathOrDie("metadata", "labels", corev1.LabelMetadataName)) ||
		owner.Fields.Has(fieldpath.MakePathOrDie("metadata", "generateName"))
}

// followsCreation is true of those who write to a new namespace within its first second: OpenShift, and other parts of our own program.
func (a *Applier) followsCreation(manager string) bool {
	program, _, _ := strings.Cut(a.options.FieldManager, "/")
	return manager == "cluster-policy-controller" || manager == "pod-security-admission-label-synchronization-controller" || strings.HasPrefix(manager, program+"/")
}
