package watchcache

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
)

var errUntracked = errors.New("a cached client writes one object at a time, and applies through Patch, so that its reads stay current")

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

func (writer) Apply(context.Context, runtime.ApplyConfiguration, ...client.ApplyOption) error {
	return errUntracked
}

func (w writer) Delete(ctx context.Context, object client.Object, opts ...client.DeleteOption) error {
	return w.cache.wrote(ctx, outcome{object: object, deleted: true, err: w.Client.Delete(ctx, object, opts...)})
}

func (writer) DeleteAllOf(context.Context, client.Object, ...client.DeleteAllOfOption) error {
	return errUntracked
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

func (subResourceWriter) Apply(context.Context, runtime.ApplyConfiguration, ...client.SubResourceApplyOption) error {
	return errUntracked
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
