package apply

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/kube"
)

// The stored form is one binary key of records sorted by ID, each an objectID
// followed by a fingerprint. Another form gets another key.
const (
	storedKey  = "v1"
	recordSize = 24
)

// fingerprints are those of a whole set. Losing one costs one apply, so a
// failure to load or save them is logged and fails nothing.
type fingerprints struct {
	client  client.Client
	key     client.ObjectKey
	manager string

	mu     sync.Mutex
	byID   map[objectID]fingerprint
	stored []byte // as last read or written
}

func (f *fingerprints) matches(i *item) bool {
	known, ok := f.get(i.Ref)
	return ok && known == fingerprintOf(i.sum, i.live, f.manager)
}

// sentBefore tells whether the last apply had the same body. A Secret's content is not known.
func (f *fingerprints) sentBefore(i *item) bool {
	known, ok := f.get(i.Ref)
	return ok && bytes.HasPrefix(i.sum[:], known.body[:]) && (!i.isSecret() || i.live == nil || !f.matches(i))
}

func (f *fingerprints) get(ref Ref) (fingerprint, bool) {
	id := ref.id()
	f.mu.Lock()
	defer f.mu.Unlock()
	known, ok := f.byID[id]
	return known, ok
}

func (f *fingerprints) remember(i *item, result *metav1.PartialObjectMetadata) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byID[i.id()] = fingerprintOf(i.sum, result, f.manager)
}

func (f *fingerprints) forget(ref Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.byID, ref.id())
}

// load takes in what another process, or an earlier one, has stored.
func (f *fingerprints) load(ctx context.Context) {
	if f.key.Name == "" {
		return
	}
	var configMap corev1.ConfigMap
	if err := f.client.Get(ctx, f.key, &configMap); client.IgnoreNotFound(err) != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "could not read the fingerprints", "configMap", f.key.String())
		return
	}
	stored := configMap.BinaryData[storedKey]
	if bytes.Equal(stored, f.stored) {
		return
	}
	f.stored = stored
	for record := range slices.Chunk(stored, recordSize) {
		if len(record) == recordSize {
			f.byID[objectID(record[:8])] = fingerprint{body: [2]byte(record[8:10]), state: [14]byte(record[10:])}
		}
	}
}

func (f *fingerprints) save(ctx context.Context) {
	if f.key.Name == "" {
		return
	}
	records := make([]byte, 0, len(f.byID)*recordSize)
	for _, id := range slices.SortedFunc(maps.Keys(f.byID), func(a, b objectID) int { return bytes.Compare(a[:], b[:]) }) {
		known := f.byID[id]
		records = append(append(append(records, id[:]...), known.body[:]...), known.state[:]...)
	}
	if bytes.Equal(records, f.stored) {
		return
	}
	body, err := json.Marshal(core.ConfigMap(f.key.Name, f.key.Namespace).WithBinaryData(map[string][]byte{storedKey: records}))
	if err == nil {
		target := kube.Metadata(corev1.SchemeGroupVersion.WithKind("ConfigMap"), f.key.Namespace, f.key.Name)
		err = f.client.Patch(ctx, target, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner(f.manager), client.ForceOwnership)
	}
	if err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "could not store the fingerprints", "configMap", f.key.String())
		return
	}
	f.stored = records
}
