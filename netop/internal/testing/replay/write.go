package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (c *clone) write(w http.ResponseWriter, r *request) error {
	if r.resource == nil {
		return c.host.refuse(r.Method + " " + path.Base(r.URL.Path))
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	// It stays nil unless the body is a whole object of a built-in kind.
	decoded, _, _ := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	sent, _ := decoded.(client.Object)
	if sent != nil {
		sent.GetObjectKind().SetGroupVersionKind(r.resource.kind)
		r.name = sent.GetName()
	}
	result, err := c.carryOut(r, sent)
	if err == nil {
		r.send(w, r.form(result))
	}
	return err
}

func (c *clone) carryOut(r *request, sent client.Object) (*item, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := c.collection(r.resource)
	var stored *item
	if n := slices.IndexFunc(all.items, r.selects); n >= 0 && r.name != "" {
		stored = all.items[n]
	}
	isDelete, dry := r.Method == http.MethodDelete, r.URL.Query().Has("dryRun")
	if c.host.settling.Load() && r.Method == http.MethodPatch && stored != nil {
		if patch, ok := sent.(*corev1.ConfigMap); ok && !dry {
			return c.patchData(all, stored, patch), nil
		}
		return stored, nil
	}
	switch {
	case dry || sent == nil && !isDelete || !c.host.options.Routine(r.resource.name, r.name):
		return nil, c.host.refuse(fmt.Sprintf("%s %s %s", r.Method, r.resource.name, r.name))
	case stored == nil && (isDelete || r.Method == http.MethodPut):
		return nil, apierrors.NewNotFound(r.groupResource(), r.name)
	case isDelete:
		c.replace(all, stored, nil)
		return stored, nil
	case stored == nil:
		sent.SetUID(uuid.NewUUID())
		sent.SetCreationTimestamp(metav1.Now())
	case r.Method == http.MethodPost:
		return nil, apierrors.NewAlreadyExists(r.groupResource(), r.name)
	case sent.GetResourceVersion() != "" && sent.GetResourceVersion() != stored.metadata.ResourceVersion:
		return nil, apierrors.NewConflict(r.groupResource(), r.name, errors.New("the object has been modified"))
	default:
		sent.SetUID(stored.metadata.UID)
	}
	if set, ok := sent.(*appsv1.DaemonSet); ok { // nothing else would run its pods
		set.Status = appsv1.DaemonSetStatus{DesiredNumberScheduled: 1, UpdatedNumberScheduled: 1, NumberReady: 1, NumberAvailable: 1}
	}
	return c.replace(all, stored, sent), nil
}

// patchData needs c.mu.
func (c *clone) patchData(all *collection, stored *item, patch *corev1.ConfigMap) *item {
	patched := stored.object.(*corev1.ConfigMap).DeepCopy()
	patched.Data, patched.BinaryData = merged(patched.Data, patch.Data), merged(patched.BinaryData, patch.BinaryData)
	return c.replace(all, stored, patched)
}

func merged[V any](base, over map[string]V) map[string]V {
	result := map[string]V{}
	maps.Copy(result, base)
	maps.Copy(result, over)
	return result
}

// replace takes nil for an object that is absent, and needs c.mu.
func (c *clone) replace(all *collection, before *item, object client.Object) (after *item) {
	c.reached++
	all.items = slices.DeleteFunc(all.items, func(i *item) bool { return i == before })
	if object != nil {
		after = versioned(object, c.reached)
		all.items = append(all.items, after)
	}
	close(all.changed)
	all.changes, all.changed = append(all.changes, change{c.reached, before, after}), make(chan struct{})
	return after
}

func versioned(object client.Object, version uint64) *item {
	object = object.DeepCopyObject().(client.Object)
	object.SetResourceVersion(strconv.FormatUint(version, 10))
	text, err := json.Marshal(object)
	must(err)
	result, err := newItem(object.GetObjectKind().GroupVersionKind(), text)
	must(err)
	return result
}

func (h *Host) refuse(write string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.refused[write]++
	return apierrors.NewMethodNotSupported(schema.GroupResource{Resource: "a replayed cluster"}, write)
}
