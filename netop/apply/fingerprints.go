package apply

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/limit"
	"example.com/internal/retry"
)

// The stored form is one binary key of records sorted by ID, each an objectID
// followed by a fingerprint. Another form gets another key.
const (
	storedKey  = "v1"
	recordSize = 24
)

// fingerprints are those of a whole set, and of any other that is stored with
// it. Losing one costs one apply, so a failure to load or save them is logged
// and fails nothing.
type fingerprints struct {
	cluster destination
	key     client.ObjectKey
	manager string

	mu   sync.Mutex
	byID map[objectID]fingerprint
	// unsaved were remembered or forgotten here, and outrank what is stored.
	unsaved map[objectID]bool
	stored  []byte // as last read or written
	version string // of the ConfigMap at that time
	// absent is set while the API server's last word was that there is no such ConfigMap.
	absent bool
}

func (f *fingerprints) matches(i *item, live *metav1.PartialObjectMetadata) bool {
	known, ok := f.get(i.Ref)
	return ok && bytes.HasPrefix(i.sum[:], known.body[:]) &&
		(known == fingerprintOf(i.sum, live, f.manager) || known == fingerprintOf(i.sum, inServersOrder(live, f.manager), f.manager))
}

// sentBefore tells whether the last apply had the same body. A Secret's content is not known.
func (f *fingerprints) sentBefore(i *item) bool {
	known, ok := f.get(i.Ref)
	return ok && bytes.HasPrefix(i.sum[:], known.body[:]) && (!i.isSecret() || i.live == nil || !f.matches(i, i.live))
}

func (f *fingerprints) get(ref Ref) (fingerprint, bool) {
	shared, plain := ref.id(f.manager), ref.id()
	f.mu.Lock()
	defer f.mu.Unlock()
	if known, ok := f.byID[shared]; ok {
		return known, true
	}
	known, ok := f.byID[plain]
	return known, ok
}

func (f *fingerprints) remember(i *item, result *metav1.PartialObjectMetadata) {
	f.mu.Lock()
	defer f.mu.Unlock()
	id := i.id(f.manager)
	if !slices.ContainsFunc(result.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != f.manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
	}) {
		f.drop(id)
		id = i.id()
	}
	f.byID[id], f.unsaved[id] = fingerprintOf(i.sum, result, f.manager), true
}

func (f *fingerprints) forget(ref Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.drop(ref.id(f.manager))
	f.drop(ref.id())
}

func (f *fingerprints) drop(id objectID) {
	if _, known := f.byID[id]; known {
		delete(f.byID, id)
		f.unsaved[id] = true
	}
}

func (f *fingerprints) load(ctx context.Context) {
	if f.key.Name == "" {
		return
	}
	if err := f.read(ctx, false); err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "could not read the fingerprints", "configMap", f.key.String())
	}
}

// read takes in what another applier, or an earlier process, has stored or forgotten.
func (f *fingerprints) read(ctx context.Context, live bool) error {
	configMap, err := f.fetch(ctx, live)
	if err != nil {
		return err
	}
	stored := configMap.BinaryData[storedKey]
	if f.version = configMap.ResourceVersion; bytes.Equal(stored, f.stored) {
		return nil
	}
	f.stored = stored
	if !isIntact(stored) { // lost or damaged: what is in memory is stored again
		return nil
	}
	maps.DeleteFunc(f.byID, func(id objectID, _ fingerprint) bool { return !f.unsaved[id] })
	for record := range slices.Chunk(stored, recordSize) {
		if id := objectID(record[:8]); !f.unsaved[id] {
			f.byID[id] = fingerprint{body: [2]byte(record[8:10]), state: [14]byte(record[10:])}
		}
	}
	return nil
}

// fetch returns an empty ConfigMap if there is none. It does not believe a cache that
// lacks it, as one that filters does, or that has an older one than was last seen.
func (f *fingerprints) fetch(ctx context.Context, live bool) (configMap *corev1.ConfigMap, err error) {
	get := func(ctx context.Context, reader client.Reader) error {
		configMap = &corev1.ConfigMap{}
		return reader.Get(ctx, f.key, configMap)
	}
	if !live {
		var fresh bool
		fresh, err = f.cluster.ask(ctx, corev1.SchemeGroupVersion.WithKind("ConfigMap"), get)
		order, _ := resourceversion.CompareResourceVersion(configMap.ResourceVersion, f.version) // zero if either is empty
		live = !fresh && (order < 0 || err != nil && (!f.absent || !apierrors.IsNotFound(err)))
	}
	if live {
		err = get(ctx, f.cluster.Live)
	}
	f.absent = apierrors.IsNotFound(err)
	return configMap, client.IgnoreNotFound(err)
}

func (f *fingerprints) save(ctx context.Context) {
	if f.key.Name == "" {
		clear(f.unsaved)
		return
	}
	if max(len(f.byID), len(f.unsaved)) > limit.Fingerprints { // of objects that went unpruned
		f.byID, f.unsaved = map[objectID]fingerprint{}, map[objectID]bool{}
	}
	stale := false
	if err := retry.OnManyConflicts(func() error {
		if stale {
			if err := f.read(ctx, true); err != nil {
				return err
			}
		}
		stale = true
		return f.write(ctx)
	}); err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "could not store the fingerprints", "configMap", f.key.String())
		return
	}
	clear(f.unsaved)
}

// write is a conflict if another applier has written since the last read.
func (f *fingerprints) write(ctx context.Context) error {
	records := make([]byte, 0, len(f.byID)*recordSize)
	for _, id := range slices.SortedFunc(maps.Keys(f.byID), func(a, b objectID) int { return bytes.Compare(a[:], b[:]) }) {
		known := f.byID[id]
		records = append(append(append(records, id[:]...), known.body[:]...), known.state[:]...)
	}
	if bytes.Equal(records, f.stored) {
		return nil
	}
	body, err := json.Marshal(core.ConfigMap(f.key.Name, f.key.Namespace).
		WithResourceVersion(cmp.Or(f.version, onlyIfAbsent)).WithBinaryData(map[string][]byte{storedKey: records}))
	if err != nil {
		return err
	}
	target := kube.Metadata(corev1.SchemeGroupVersion.WithKind("ConfigMap"), f.key.Namespace, f.key.Name)
	if err := f.cluster.Client.Patch(ctx, target, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner(f.manager), client.ForceOwnership); err != nil {
		return err
	}
	f.stored, f.version, f.absent = records, target.ResourceVersion, false
	return nil
}
