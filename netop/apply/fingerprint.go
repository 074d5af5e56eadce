package apply

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

type (
	objectID [8]byte
	bodySum  [sha256.Size]byte
)

// fingerprint stands for one object as an apply left it.
type fingerprint struct {
	// body only tells a repair from an update. It is too short to confirm a guess at the body.
	body  [2]byte
	state [14]byte
}

// id takes a field manager for an object that others apply too.
func (r Ref) id(manager ...string) objectID {
	sum := sha256.Sum256([]byte(strings.Join(append([]string{r.Cluster, r.Group, r.Resource, r.Namespace, r.Name}, manager...), "/")))
	return objectID(sum[:len(objectID{})])
}

func fingerprintOf(sent bodySum, live *metav1.PartialObjectMetadata, manager string) (result fingerprint) {
	hash := sha256.New()
	hash.Write(sent[:])
	fmt.Fprintf(hash, "%s/%d/", live.UID, live.Generation)
	if entry := ownEntry(live, manager); entry != nil && entry.FieldsV1 != nil {
		// The time moves when another process applies other values under the same manager.
		if entry.Time != nil {
			fmt.Fprint(hash, entry.Time.Unix())
		}
		hash.Write(entry.FieldsV1.GetRawBytes())
	}
	copy(result.body[:], sent[:])
	copy(result.state[:], hash.Sum(nil))
	return result
}

// inServersOrder spells our entry as the API server does for a built-in kind. A read by way of an unstructured object sorts its keys.
func inServersOrder(live *metav1.PartialObjectMetadata, manager string) *metav1.PartialObjectMetadata {
	entry, fields := ownEntry(live, manager), fieldpath.NewSet()
	if entry == nil || entry.FieldsV1 == nil || fields.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
		return live
	}
	spelled, err := fields.ToJSON()
	if err != nil {
		return live
	}
	ordered := *entry
	ordered.FieldsV1 = metav1.NewFieldsV1(string(spelled))
	return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: live.UID, Generation: live.Generation, ManagedFields: []metav1.ManagedFieldsEntry{ordered}}}
}

func ownEntry(object metav1.Object, manager string) *metav1.ManagedFieldsEntry {
	entries := object.GetManagedFields()
	for n, entry := range entries {
		if entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" {
			return &entries[n]
		}
	}
	return nil
}

// sumBody hashes the body. Of a Secret's content it takes only the keys.
func sumBody(i *item) (bodySum, error) {
	content := i.body.Object
	if i.isSecret() {
		content = maps.Clone(content)
		content["data"] = slices.Sorted(maps.Keys(fieldsOf(i.body, "data")))
	}
	hash := sha256.New()
	w := canonicalWriter{flush: func(b []byte) { hash.Write(b) }, buffer: make([]byte, 0, 2*flushSize)}
	err := w.write(content)
	hash.Write(w.buffer)
	return bodySum(hash.Sum(nil)), err
}

const flushSize = 512

// canonicalWriter spells out a JSON value unambiguously. Every object passes
// through it in every run, and it is several times faster than encoding/json.
type canonicalWriter struct {
	flush  func([]byte)
	buffer []byte
	keys   []string // a stack, shared by the maps being written
}

func (w *canonicalWriter) write(value any) error {
	switch value := value.(type) {
	case string:
		w.open('s', len(value))
		w.buffer = append(w.buffer, value...)
	case []any:
		w.open('l', len(value))
		for _, element := range value {
			if err := w.write(element); err != nil {
				return err
			}
		}
	case map[string]any:
		return w.writeMap(value)
	default:
		text, err := json.Marshal(value)
		w.open('v', len(text))
		w.buffer = append(w.buffer, text...)
		return err
	}
	return nil
}

func (w *canonicalWriter) writeMap(fields map[string]any) error {
	w.open('m', len(fields))
	start := len(w.keys)
	for key := range fields {
		w.keys = append(w.keys, key)
	}
	slices.Sort(w.keys[start:])
	for n := range len(fields) {
		key := w.keys[start+n]
		w.open('k', len(key))
		w.buffer = append(w.buffer, key...)
		if err := w.write(fields[key]); err != nil {
			return err
		}
	}
	w.keys = w.keys[:start]
	return nil
}

func (w *canonicalWriter) open(tag byte, length int) {
	if len(w.buffer) >= flushSize {
		w.flush(w.buffer)
		w.buffer = w.buffer[:0]
	}
	w.buffer = binary.AppendUvarint(append(w.buffer, tag), uint64(length)) //nolint:gosec // a length
}
