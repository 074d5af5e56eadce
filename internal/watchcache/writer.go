package watchcache

import (
	"context"
	"encoding/json"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
)

// writer tells the cache of every write that it passes on.
type writer struct {
	client.Client

	cache *Cache
}

func (w writer) Create(ctx context.Context, object client.Object, opts ...client.CreateOption) error {
	return w.cache.wrote(ctx, outcome{object: object, err: w.Client.Create(ctx, object, opts...)})
}

func (w writer) Update(ctx context.Context, object client.Object, opts ...client.UpdateOption) error {
	return w.cache.wrote(ctx, outcome{object: object, err: w.Client.Update(ctx, object, opts...)})
}

func (w writer) Patch(ctx context.Context, object client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return w.cache.wrote(ctx, outcome{object: object, err: w.Client.Patch(ctx, object, patch, opts...)})
}

func (w writer) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	return w.cache.applied(ctx, config, w.Client.Apply(ctx, config, opts...))
}

func (w writer) Delete(ctx context.Context, object client.Object, opts ...client.DeleteOption) error {
	return w.cache.wrote(ctx, outcome{object: object, deleted: true, err: w.Client.Delete(ctx, object, opts...)})
}

func (writer) DeleteAllOf(context.Context, client.Object, ...client.DeleteAllOfOption) error {
	return errors.New("a cached client deletes objects one by one, so that its reads stay current")
}

func (w writer) Status() client.SubResourceWriter { return w.SubResource("status") }

func (w writer) SubResource(name string) client.SubResourceClient {
	return subResourceWriter{SubResourceClient: w.Client.SubResource(name), cache: w.cache}
}

type subResourceWriter struct {
	client.SubResourceClient

	cache *Cache
}

func (w subResourceWriter) Update(ctx context.Context, object client.Object, opts ...client.SubResourceUpdateOption) error {
	return w.cache.wrote(ctx, outcome{object: object, err: w.SubResourceClient.Update(ctx, object, opts...)})
}

func (w subResourceWriter) Patch(ctx context.Context, object client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	return w.cache.wrote(ctx, outcome{object: object, err: w.SubResourceClient.Patch(ctx, object, patch, opts...)})
}

func (w subResourceWriter) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption) error {
	return w.cache.applied(ctx, config, w.SubResourceClient.Apply(ctx, config, opts...))
}

// wrote returns the write's own error.
func (c *Cache) wrote(ctx context.Context, result outcome) error {
	writeErr := result.err
	if leftUnchanged(writeErr) {
		return writeErr
	}
	kind, err := c.live.GroupVersionKindFor(result.object)
	if err != nil {
		return errors.Join(writeErr, err)
	}
	key := client.ObjectKeyFromObject(result.object)
	if writeErr != nil && len(c.storesOf(kind.GroupKind(), key)) > 0 {
		// One read tells how things stand, and spares the stores a list each.
		current := kube.Metadata(kind, key.Namespace, key.Name)
		err := c.live.Get(ctx, key, current)
		result = outcome{object: current, deleted: apierrors.IsNotFound(err), err: client.IgnoreNotFound(err)}
	}
	for _, s := range c.storesOf(kind.GroupKind(), key) {
		s.expect(result)
	}
	return writeErr
}

// applied is wrote for an apply configuration, which now holds the response.
func (c *Cache) applied(ctx context.Context, config runtime.ApplyConfiguration, applyErr error) error {
	object := &metav1.PartialObjectMetadata{}
	body, err := json.Marshal(config)
	if err == nil {
		err = json.Unmarshal(body, object)
	}
	if err != nil {
		return errors.Join(applyErr, err)
	}
	return c.wrote(ctx, outcome{object: object, err: applyErr})
}
