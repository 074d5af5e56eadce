// Package apply brings a set of objects into one or more clusters by forced
// server-side apply, and says what became of each.
//
// Objects go out in stages (namespaces; CRDs and what workloads need;
// workloads; admission configuration and custom resources of the new CRDs),
// concurrently within a stage. One that fails does not stop the others, except
// for a workload that mounts it.
//
// [Load] reads objects from files. [Applier.Sync] applies them and prunes what
// is no longer wanted, by an inventory that it keeps in the cluster.
// [Applier.Wait] waits until they are ready.
//
// # Unchanged objects
//
// An object that is as it was last applied costs no request of its own. From
// each apply's response the [Applier] keeps a fingerprint of the body sent, the
// UID, the generation and its own managedFields entry. Whoever changes one of
// the applied fields changes that entry; a status write does not. The current
// metadata comes from one list per kind, selected by [SetLabel], which a
// caching client serves without a request. A Secret's content is never
// fingerprinted in the cluster, so a new process reads each Secret once.
//
// A manager's client will do. An object that its cache filters out, or keeps
// without managedFields, costs one read, and so does one of a kind that may not
// be listed. The cache goes on trying to list such a kind, unless the kind is in
// the client's DisableFor.
//
// # Other writers
//
// A field that is no longer sent is removed, even if another manager owns it
// too, as one does after a restore from a backup. What others added stays, and
// [Change.Additions] names it if it is in a pod template. An annotation lists
// the fields that were sent, so that holds for a restored copy too. From a copy
// without it go the fields that are not sent now, and [Change.Removed] names them.
//
// After ten repairs of one object, each within 15 minutes of the last, further
// ones wait: five seconds, doubling up to five minutes. Until a repair holds,
// [Change.Err] names the field manager that undoes them. It must hold for a minute,
// and twice as long as the one before. A change to what is sent never waits. The API
// server records no manager for a deletion, so only its audit log names that writer.
//
// # Stored formats
//
// The fingerprints are the binary key v1 of their ConfigMap: sorted records of 24 bytes,
// each part the start of a SHA-256 sum. Another format would take another key. If they are
// lost, each object is applied once more, which changes nothing.
//
//   - 8 bytes are of cluster/group/resource/namespace/name, followed by a slash and the
//     field manager if another manager applies the object too.
//   - 2 bytes are of the body sent. They only tell a repair from an update.
//   - 14 bytes are of the body's sum, and the object's UID, generation and our
//     managedFields entry.
//
// The fields applied to a pod template or to data are in the object's annotation
// networkoperator.openshift.io/applied-fields-SUM, where SUM is 6 hex digits of the SHA-256
// of the field manager. For each field it has 3 bytes of the SHA-256 of its path, in
// URL-safe base64.
//
// A namespace's annotation networkoperator.openshift.io/created-by is the field manager
// that made it, or "unknown". Without it, the namespace may never be pruned.
//
// # Compared with fluxcd/pkg/ssa
//
//	                            apply                     ssa v0.77.0
//	finds drift by              a list of each kind       a read and a dry run of each object
//	after a failed object       goes on                   stops
//	prunes by                   its stored inventory      the caller's list
//	recreates                   if the new one is valid   on any invalid or conflicting apply
//	waits by                    kstatus                   kstatus, with custom readers
//	ignores drift in a field    if it is not sent         also by rule
//
//	requests and time
//	first apply                 247, 2.1 s                600, 4.1 s
//	no change                   6, 0.09 s                 400, 2.0 s
//	one change                  9, 0.17 s                 401, 2.2 s
//	no change, new process      46, 0.25 s                400, 2.4 s
//
// The figures are for 200 objects: 40 each of ConfigMaps, Secrets, ServiceAccounts,
// Services and Deployments. Apply, with stored fingerprints, and ApplyAllStaged took
// turns on one local API server, with uncached clients and a concurrency of eight.
// The times are medians of five on two heavily loaded cores, so only their ratios carry over.
//
// # Annotations
//
// The annotations declared here are read from the objects passed in, never
// from the cluster.
package apply

import "example.com/internal/marks"

const (
	// CreateOnlyAnnotation (any value) applies an object only if it is absent.
	CreateOnlyAnnotation = marks.CreateOnlyAnnotation // networkoperator.openshift.io/create-only
	// CreateWaitAnnotation (any value) neither creates nor updates an
	// object. It wins over [CreateOnlyAnnotation].
	CreateWaitAnnotation = marks.CreateWaitAnnotation // networkoperator.openshift.io/create-wait
	// IgnoreErrorsAnnotation (any value) keeps an object's failure out of
	// the returned error. Its [Change] still has it.
	IgnoreErrorsAnnotation = marks.IgnoreErrorsAnnotation // networkoperator.openshift.io/ignore-errors
	// ClusterAnnotation sends an object to one of [Options.Clusters]. Absent or
	// "default" means the applier's own cluster.
	ClusterAnnotation = marks.ClusterNameAnnotation // network.operator.openshift.io/cluster-name
	// CopyFromAnnotation is cluster/namespace/name of an object of the same
	// kind whose content is applied. Its annotations are added to the object's own.
	CopyFromAnnotation = marks.CopyFromAnnotation // network.operator.openshift.io/copy-from

	// SetLabel is put on every applied object, with the value [Options.Set].
	SetLabel = "networkoperator.openshift.io/applied-set"

	// markPrefix starts the labels and annotations that no other program sets.
	markPrefix = "networkoperator.openshift.io/"
)
