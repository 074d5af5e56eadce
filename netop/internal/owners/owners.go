// Package owners reads and rewrites an object's managedFields.
package owners

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Owner is an entry of managedFields, with its fields decoded.
type Owner struct {
	metav1.ManagedFieldsEntry

	Fields *fieldpath.Set
}

// Applies tells a server-side apply from any other write.
func (o *Owner) Applies() bool { return o.Operation == metav1.ManagedFieldsOperationApply }

// Touches tells whether fields has the path, or anything below it.
func Touches(fields *fieldpath.Set, path fieldpath.Path) bool {
	if fields.Has(path) {
		return true
	}
	for _, step := range path {
		fields = fields.WithPrefix(step)
	}
	return !fields.Empty()
}

// Select returns the fields that keep accepts.
func Select(fields *fieldpath.Set, keep func(fieldpath.Path) bool) *fieldpath.Set {
	kept := fieldpath.NewSet()
	for path := range fields.All() {
		if keep(path) {
			kept.Insert(path.Copy())
		}
	}
	return kept
}

// Below tells whether path is inside the field that the names lead to.
func Below(path fieldpath.Path, names ...string) bool {
	return len(path) > len(names) && slices.EqualFunc(path[:len(names)], names, func(step fieldpath.PathElement, name string) bool {
		return step.FieldName != nil && *step.FieldName == name
	})
}

// Name is the last step of path, or empty if that picks an element of a list.
func Name(path fieldpath.Path) string {
	if name := path[len(path)-1].FieldName; name != nil {
		return *name
	}
	return ""
}

// List is the owners of one object.
type List []*Owner

// Of leaves out the writers of subresources.
func Of(object metav1.Object) List {
	return slices.DeleteFunc(decode(object.GetManagedFields()), func(owner *Owner) bool { return owner.Subresource != "" })
}

func decode(entries []metav1.ManagedFieldsEntry) (list List) {
	for _, entry := range entries {
		fields := fieldpath.NewSet()
		// The API server stores no entry that it cannot decode.
		if entry.FieldsV1 != nil && fields.FromJSON(entry.FieldsV1.GetRawReader()) == nil {
			list = append(list, &Owner{ManagedFieldsEntry: entry, Fields: fields})
		}
	}
	return list
}

// Split sets the applies of manager apart. own is nil if there are none.
func (l List) Split(manager string) (own *Owner, others List) {
	for _, owner := range l {
		if owner.Manager == manager && owner.Applies() {
			own = owner
		} else {
			others = append(others, owner)
		}
	}
	return own, others
}

// Fields are those that anyone in the list owns.
func (l List) Fields() *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, owner := range l {
		all = all.Union(owner.Fields)
	}
	return all
}

// Entries are the managedFields that object has with this list of owners.
func (l List) Entries(object metav1.Object) ([]metav1.ManagedFieldsEntry, error) {
	entries := slices.DeleteFunc(slices.Clone(object.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "" })
	for _, owner := range l {
		if owner.Fields.Empty() {
			continue
		}
		encoded, err := owner.Fields.ToJSON()
		if err != nil {
			return nil, err
		}
		entry := owner.ManagedFieldsEntry
		entry.FieldsV1 = &metav1.FieldsV1{}
		entry.FieldsV1.SetRawBytes(encoded)
		entries = append(entries, entry)
	}
	return entries, nil
}

// Overruled names the managers that lost a field between two versions of an object.
func Overruled(before, after metav1.Object) (managers []string) {
	remaining := decode(after.GetManagedFields())
	for _, owner := range decode(before.GetManagedFields()) {
		n := slices.IndexFunc(remaining, func(other *Owner) bool {
			return other.Manager == owner.Manager && other.Operation == owner.Operation && other.Subresource == owner.Subresource
		})
		if n < 0 || !owner.Fields.Difference(remaining[n].Fields).Empty() {
			managers = append(managers, owner.Manager)
		}
	}
	slices.Sort(managers)
	return slices.Compact(managers)
}
