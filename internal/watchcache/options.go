package watchcache

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WakeWhen is an option of Get and List: a change to an object wakes the reader
// only if the function returns true. An object that appears or goes always
// does. The function must not modify its arguments. Other clients ignore it.
type WakeWhen func(before, after client.Object) bool

// ApplyToGet makes WakeWhen a [client.GetOption].
func (WakeWhen) ApplyToGet(*client.GetOptions) {}

// ApplyToList makes WakeWhen a [client.ListOption].
func (WakeWhen) ApplyToList(*client.ListOptions) {}

// SpecChanges ignores writes to the status subresource and to metadata.
func SpecChanges() WakeWhen {
	return func(before, after client.Object) bool { return before.GetGeneration() != after.GetGeneration() }
}

// Existence ignores every change but creation and deletion.
func Existence() WakeWhen {
	return func(_, _ client.Object) bool { return false }
}

// View is an option of Get and List that drops what the reader does not need
// before it is cached. A change to what was dropped wakes nobody. Other clients
// but a [Bounded] one's List ignore it, and an object read with it must never be sent back in an Update.
type View struct {
	// Name tells the views of one kind apart.
	Name string
	// Trim empties fields in place. It must keep name, namespace, UID, labels,
	// resourceVersion and deletionTimestamp.
	Trim func(client.Object)
}

// ApplyToGet makes View a [client.GetOption].
func (View) ApplyToGet(*client.GetOptions) {}

// ApplyToList makes View a [client.ListOption].
func (View) ApplyToList(*client.ListOptions) {}

// LabelsOnly is a view, for metadata reads, of an object's identity and labels.
func LabelsOnly() View {
	return View{Name: "labels", Trim: func(object client.Object) {
		object.SetAnnotations(nil)
		object.SetManagedFields(nil)
	}}
}

// EveryWrite is an option of Get and List that wakes the reader even if nothing that the cache keeps has changed.
type EveryWrite struct{}

// ApplyToGet makes EveryWrite a [client.GetOption].
func (EveryWrite) ApplyToGet(*client.GetOptions) {}

// ApplyToList makes EveryWrite a [client.ListOption].
func (EveryWrite) ApplyToList(*client.ListOptions) {}

// OnlyReserved is an option of List that, if true, leaves out the objects of ordinary users' namespaces. Those
// then count towards no limit, whatever labels the users copy. Other clients but a [Bounded] one ignore it.
type OnlyReserved bool

// ApplyToList makes OnlyReserved a [client.ListOption].
func (OnlyReserved) ApplyToList(*client.ListOptions) {}

// readOptions are this package's options among those of one read.
type readOptions struct {
	wakeWhen   WakeWhen
	view       View
	everyWrite bool
	reserved   bool
}

func readOptionsOf[O any](opts []O) (found readOptions) {
	for _, opt := range opts {
		switch opt := any(opt).(type) {
		case WakeWhen:
			found.wakeWhen = opt
		case View:
			found.view = opt
		case EveryWrite:
			found.everyWrite = true
		case OnlyReserved:
			found.reserved = bool(opt)
		}
	}
	return found
}

// trimManagedFields keeps only what tells an applier about drift: the entries
// of applies to the main resource, and those only in the metadata form.
func trimManagedFields(object client.Object, form form) {
	var kept []metav1.ManagedFieldsEntry
	if form == metadataForm {
		kept = slices.DeleteFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Operation != metav1.ManagedFieldsOperationApply || entry.Subresource != ""
		})
	}
	object.SetManagedFields(kept)
}
