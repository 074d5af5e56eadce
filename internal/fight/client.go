package fight

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/owners"
	"example.com/internal/retry"
)

// Client is for a controller that writes only what differs. Someone has undone its last
// write if it sends the same again, or if the object, or a field that it set, has gone or been taken since.
type Client struct {
	client.Client

	live   client.Reader
	ledger *Ledger[target]

	mu sync.Mutex
	// contested has how long each object's repair has to wait, or zero once it is made.
	contested map[target]time.Duration
}

// target has a UID if the write is to one that exists: a namesake is another object.
type target struct {
	kind   schema.GroupVersionKind
	key    client.ObjectKey
	uid    types.UID
	status bool
}

func (t target) String() string { return t.kind.Kind + " " + kube.Key(t.key.Namespace, t.key.Name) }

// NewClient reads managedFields from live.
func NewClient(c client.Client, live client.Reader, clock clock.PassiveClock) *Client {
	return &Client{Client: c, live: live, ledger: NewLedger[target](clock), contested: map[target]time.Duration{}}
}

// Fights names the objects that are being fought over, and says when to run
// again. Call it after each run of the controller.
func (c *Client) Fights() (again time.Duration, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	byName := map[string]error{}
	for object, left := range c.contested {
		c.contested[object] = 0
		if left == 0 {
			left = c.ledger.Unproven(object)
		}
		if left == 0 {
			delete(c.contested, object)
			continue
		}
		byName[object.String()], again = fmt.Errorf("%s: %w", object, c.ledger.Complaint(object)), retry.Sooner(again, left)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		err = errors.Join(err, byName[name])
	}
	return again, err
}

// Create implements [client.Writer].
func (c *Client) Create(ctx context.Context, object client.Object, opts ...client.CreateOption) error {
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return c.write(ctx, object, false, (&client.CreateOptions{}).ApplyOptions(opts).FieldManager, body, func() error { return c.Client.Create(ctx, object, opts...) })
}

// Patch implements [client.Writer].
func (c *Client) Patch(ctx context.Context, object client.Object, patch client.Patch, opts ...client.PatchOption) error {
	body, err := patch.Data(object)
	if err != nil {
		return err
	}
	return c.write(ctx, object, false, (&client.PatchOptions{}).ApplyOptions(opts).FieldManager, body, func() error { return c.Client.Patch(ctx, object, patch, opts...) })
}

// Delete implements [client.Writer]. To make again what the controller itself has deleted is no repair.
func (c *Client) Delete(ctx context.Context, object client.Object, opts ...client.DeleteOption) error {
	if kind, err := c.GroupVersionKindFor(object); err == nil {
		key := client.ObjectKeyFromObject(object)
		c.ledger.forget(func(t target) bool { return t.key == key && t.kind == kind })
	}
	return c.Client.Delete(ctx, object, opts...)
}

// Status implements [client.StatusClient].
func (c *Client) Status() client.SubResourceWriter { return statusWriter{c.Client.Status(), c} }

type statusWriter struct {
	client.SubResourceWriter

	client *Client
}

func (w statusWriter) Patch(ctx context.Context, object client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	body, err := patch.Data(object)
	if err != nil {
		return err
	}
	manager := (&client.SubResourcePatchOptions{}).ApplyOptions(opts).FieldManager
	return w.client.write(ctx, object, true, manager, body, func() error { return w.SubResourceWriter.Patch(ctx, object, patch, opts...) })
}

// write needs send to put the response into written.
func (c *Client) write(ctx context.Context, written client.Object, status bool, manager string, body []byte, send func() error) error {
	kind, err := c.GroupVersionKindFor(written)
	if err != nil || written.GetName() == "" { // a generated name is never written twice
		return send()
	}
	object, wanted := target{kind, client.ObjectKeyFromObject(written), written.GetUID(), status}, sumOf(body)
	readBefore := sync.OnceValues(func() (*metav1.PartialObjectMetadata, error) { return c.read(ctx, object) })
	// A write with a time or a new key in it differs each time, and is a repair all the same.
	if earlier, left, known := c.ledger.last(object); known && earlier != wanted {
		if before, err := readBefore(); apierrors.IsNotFound(err) || err == nil && fieldsOf(before, manager, status) != left {
			wanted = earlier
		}
	}
	if delay := c.ledger.Delay(object, wanted); delay > 0 {
		c.note(object, delay)
		return c.ledger.Complaint(object)
	}
	if c.ledger.Knows(object) {
		before, _ := readBefore()
		err = c.repair(ctx, object, wanted, before, send)
	} else if err = send(); err == nil {
		c.ledger.Wrote(object, wanted)
	}
	if err == nil {
		c.ledger.setLeft(object, fieldsOf(written, manager, status))
	}
	return err
}

func (c *Client) repair(ctx context.Context, object target, wanted Sum, before *metav1.PartialObjectMetadata, send func() error) error {
	if err := send(); err != nil {
		return err
	}
	if after, _ := c.read(ctx, object); after.ResourceVersion == "" { // deleted already
		c.ledger.Repaired(object, wanted, nil)
	} else if after.ResourceVersion != before.ResourceVersion {
		c.ledger.Repaired(object, wanted, owners.Overruled(before, after))
	}
	c.note(object, 0)
	return nil
}

// fieldsOf stands for the fields that a manager owns. Whoever changes or removes one of them changes it.
func fieldsOf(object metav1.Object, manager string, status bool) Sum {
	var fields []byte
	for _, entry := range object.GetManagedFields() {
		if entry.Manager == manager && (entry.Subresource == "status") == status && entry.FieldsV1 != nil {
			fields = append(fields, entry.FieldsV1.GetRawBytes()...)
		}
	}
	return sumOf(fields)
}

func (c *Client) note(object target, delay time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.contested[object] = delay
}

// read leaves the metadata empty if it fails.
func (c *Client) read(ctx context.Context, object target) (*metav1.PartialObjectMetadata, error) {
	live := kube.Metadata(object.kind, object.key.Namespace, object.key.Name)
	return live, c.live.Get(ctx, object.key, live)
}

// sumOf leaves out the resourceVersion, which differs each time.
func sumOf(body []byte) Sum {
	var fields map[string]any
	if json.Unmarshal(body, &fields) == nil { // or it is a JSON patch
		unstructured.RemoveNestedField(fields, "metadata", "resourceVersion")
		body, _ = json.Marshal(fields) //nolint:errchkjson // it was decoded from JSON
	}
	return sha256.Sum256(body)
}
