package commit

import (
	"context"
	"hash/maphash"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
)

// witness sees all that a committer asks of its clusters. It tells whether a piece of work only read from caches, and what.
type witness struct {
	seed maphash.Seed

	mu sync.Mutex
	// idle is set from begin until anything but such a read happens.
	idle  bool
	reads []repeatedRead
}

// repeatedRead makes a read again, and tells whether it has the same answer.
type repeatedRead func(context.Context) (same bool)

func (w *witness) begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle, w.reads = true, nil
}

// stir says that the work did something, or left something to do.
func (w *witness) stir() { w.end() }

func (w *witness) end() (reads []repeatedRead, idle bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	reads, idle = w.reads, w.idle
	w.reads, w.idle = nil, false
	return reads, idle
}

// note takes the outcome of a read into result, and the way to make it again.
func (w *witness) note(result runtime.Object, err error, again func(context.Context) (runtime.Object, error)) {
	first, ok := w.answerOf(result, err)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.idle = w.idle && ok; w.idle {
		w.reads = append(w.reads, func(ctx context.Context) bool {
			now, ok := w.answerOf(again(ctx))
			return ok && now == first
		})
	}
}

// answer stands for the outcome of a read.
type answer struct {
	absent, unserved bool
	versions         uint64
}

// answerOf is not ok after a failure.
func (w *witness) answerOf(result runtime.Object, err error) (a answer, ok bool) {
	if err != nil {
		return answer{absent: true, unserved: meta.IsNoMatchError(err)}, kube.IsMissing(err)
	}
	add := func(item runtime.Object) error {
		object, err := meta.Accessor(item)
		if err == nil {
			a.versions += maphash.Comparable(w.seed, [2]string{string(object.GetUID()), object.GetResourceVersion()})
		}
		return err
	}
	if list, isList := result.(client.ObjectList); isList && meta.IsListType(list) {
		err = meta.EachListItem(list, add)
	} else {
		err = add(result)
	}
	return a, err == nil
}

// of returns the cluster with the witness on each way to it.
func (w *witness) of(cluster kube.Cluster) kube.Cluster {
	if cluster.Client == nil {
		return cluster
	}
	return kube.Cluster{Client: witnessedClient{cluster.Client, w}, Live: witnessedLive{cluster.Live, w}}
}

type witnessedLive struct {
	live client.Reader
	*witness
}

func (r witnessedLive) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	r.stir()
	return r.live.Get(ctx, key, object, opts...)
}

func (r witnessedLive) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	r.stir()
	return r.live.List(ctx, list, opts...)
}

type witnessedClient struct {
	client.Client
	*witness
}

//nolint:forcetypeassert // a copy has the same type
func blankOf[T runtime.Object](object T) T { return object.DeepCopyObject().(T) }

func (c witnessedClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	blank := blankOf(object)
	err := c.Client.Get(ctx, key, object, opts...)
	c.note(object, err, func(ctx context.Context) (runtime.Object, error) {
		object := blankOf(blank)
		return object, c.Client.Get(ctx, key, object, opts...)
	})
	return err
}

func (c witnessedClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	blank := blankOf(list)
	err := c.Client.List(ctx, list, opts...)
	c.note(list, err, func(ctx context.Context) (runtime.Object, error) {
		list := blankOf(blank)
		return list, c.Client.List(ctx, list, opts...)
	})
	return err
}

func (c witnessedClient) Create(ctx context.Context, object client.Object, opts ...client.CreateOption) error {
	c.stir()
	return c.Client.Create(ctx, object, opts...)
}

func (c witnessedClient) Update(ctx context.Context, object client.Object, opts ...client.UpdateOption) error {
	c.stir()
	return c.Client.Update(ctx, object, opts...)
}

func (c witnessedClient) Patch(ctx context.Context, object client.Object, patch client.Patch, opts ...client.PatchOption) error {
	c.stir()
	return c.Client.Patch(ctx, object, patch, opts...)
}

func (c witnessedClient) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	c.stir()
	return c.Client.Apply(ctx, config, opts...)
}

func (c witnessedClient) Delete(ctx context.Context, object client.Object, opts ...client.DeleteOption) error {
	c.stir()
	return c.Client.Delete(ctx, object, opts...)
}

func (c witnessedClient) DeleteAllOf(ctx context.Context, object client.Object, opts ...client.DeleteAllOfOption) error {
	c.stir()
	return c.Client.DeleteAllOf(ctx, object, opts...)
}

func (c witnessedClient) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c witnessedClient) SubResource(name string) client.SubResourceClient {
	c.stir()
	return c.Client.SubResource(name)
}
