package watchcache

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/limit"
	"example.com/internal/retry"
)

// Client is one controller's access to a [Cache]. Get and List come from
// watches; writes go to the API server.
//
// Objects come without managedFields, except that a metadata read has the
// entries of applies. Lists are sorted by namespace and name, and ignore limits.
type Client struct {
	client.Client

	cache *Cache
	wake  func()

	mu            sync.Mutex
	round         int
	subscriptions map[query]*subscription
}

// Client returns a client that calls wake, which must not block, when
// something that it has read changes.
func (c *Cache) Client(wake func()) *Client {
	return &Client{Client: writer{Client: c.live, cache: c}, cache: c, wake: wake, subscriptions: map[query]*subscription{}}
}

// keptRounds is how long a watch outlasts the failed run that began it.
const keptRounds = 4

// EndRound says that the controller has finished a run. If the run was
// complete, whatever it did not read no longer wakes it. If not, what the last complete
// run read still does, and so does what the last few did; and an API that was
// missing is asked for again: one that is built in or aggregated has no CRD to watch.
func (c *Client) EndRound(complete bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, sub := range c.subscriptions {
		if complete {
			sub.needed = sub.round == c.round
		} else {
			sub.store.forgetMissing()
		}
		if !sub.needed && (complete || c.round-sub.round >= keptRounds) {
			c.drop(sub)
		}
	}
	c.round++
}

// drop needs c.mu.
func (c *Client) drop(sub *subscription) {
	c.cache.unsubscribe(sub)
	delete(c.subscriptions, sub.query)
}

// makeRoom fails only if this very run has read as much as a run may. It needs c.mu.
func (c *Client) makeRoom() error {
	most := c.cache.options.Limits.Watches
	if most == 0 || len(c.subscriptions) < most {
		return nil
	}
	for _, sub := range c.subscriptions {
		if sub.round != c.round {
			c.drop(sub)
			return nil
		}
	}
	return &limit.Error{What: "watches of one controller", Limit: most}
}

// Close releases the watches that only this client used.
func (c *Client) Close() {
	c.EndRound(false)
	c.EndRound(true)
}

// Get implements [client.Reader].
func (c *Client) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	kind, err := c.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	if key.Name == "" {
		return fmt.Errorf("reading a %s: no name given", kind.Kind)
	}
	scope := Scope{Kind: kind, Namespace: key.Namespace, Name: key.Name}
	found, resource, err := c.read(ctx, scope, formOf(object), readOptionsOf(opts))
	switch {
	case apierrors.IsForbidden(err): // a role may allow get, yet not list
		return c.Client.Get(ctx, key, object, opts...)
	case err != nil:
		return err
	case len(found) == 0:
		return apierrors.NewNotFound(resource, key.Name)
	}
	reflect.ValueOf(object).Elem().Set(reflect.ValueOf(found[0].DeepCopyObject()).Elem())
	return nil
}

// List implements [client.Reader].
func (c *Client) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	kind, err := c.GroupVersionKindFor(list)
	if err != nil {
		return err
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	options := (&client.ListOptions{}).ApplyOptions(opts)
	read := readOptionsOf(opts)
	scope := Scope{Kind: kind, Namespace: options.Namespace, Reserved: read.reserved}
	if options.LabelSelector != nil {
		if labels, selectable := options.LabelSelector.Requirements(); !selectable {
			return meta.SetList(list, nil)
		} else if len(labels) > 0 {
			scope.Labels = options.LabelSelector.String()
		}
	}
	if options.FieldSelector != nil {
		scope.Fields = options.FieldSelector.String()
	}
	found, _, err := c.read(ctx, scope, formOf(list), read)
	if err != nil {
		return err
	}
	items := make([]runtime.Object, len(found))
	for i, object := range found {
		items[i] = object.DeepCopyObject()
	}
	return meta.SetList(list, items)
}

func (c *Client) read(ctx context.Context, scope Scope, form form, options readOptions) ([]client.Object, schema.GroupResource, error) {
	mapping, err := c.RESTMapper().RESTMapping(scope.Kind.GroupKind(), scope.Kind.Version)
	if err != nil {
		if meta.IsNoMatchError(err) {
			guess, _ := meta.UnsafeGuessKindToResource(scope.Kind)
			c.mayBeServed(ctx, guess.GroupResource())
		}
		return nil, schema.GroupResource{}, err
	}
	resource := mapping.Resource.GroupResource()
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		scope.Namespace = ""
	}
	sub, err := c.subscription(ctx, query{Scope: scope, form: form, view: options.view.Name}, options)
	if err != nil {
		return nil, resource, err
	}
	notServed := &meta.NoKindMatchError{GroupKind: scope.Kind.GroupKind(), SearchedVersions: []string{scope.Kind.Version}}
	if sub.store.isMissing() && !c.mayBeServed(ctx, resource) {
		return nil, resource, notServed
	}
	switch err := sub.store.sync(ctx); {
	case apierrors.IsNotFound(err):
		if c.cache.options.WatchCRDs && c.mayBeServed(ctx, resource) {
			c.wakeSoon() // a CRD is served a moment after its last change
		}
		return nil, resource, notServed
	case err != nil:
		return nil, resource, err
	}
	if found, ok := sub.store.snapshot(sub.selection); ok {
		return found, resource, nil
	}
	return c.read(ctx, scope, form, options) // the list says which limit it was
}

// subscription comes before the read, so that no change falls between the two.
func (c *Client) subscription(ctx context.Context, q query, options readOptions) (*subscription, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	sub := c.subscriptions[q]
	if sub == nil {
		selection, err := parse(q)
		if err == nil {
			err = c.makeRoom()
		}
		if err != nil {
			return nil, err
		}
		sub = &subscription{selection: selection, wake: c.wake, log: logr.FromContextOrDiscard(ctx)}
		if err := c.cache.subscribe(sub, options.view.Trim); err != nil {
			return nil, err
		}
		c.subscriptions[q] = sub
	}
	sub.store.noteRead(sub, options, sub.round != c.round)
	sub.round = c.round
	return sub, nil
}

// mayBeServed is false if the resource has no CRD. The client wakes when that changes.
func (c *Client) mayBeServed(ctx context.Context, resource schema.GroupResource) bool {
	if !c.cache.options.WatchCRDs || resource.Group == kube.CRDKind().Group {
		return true
	}
	crd := kube.Metadata(kube.CRDKind(), "", resource.String())
	return !apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(crd), crd, EveryWrite{}))
}

func (c *Client) wakeSoon() {
	c.cache.running.Go(func() {
		if retry.Pause(c.cache.lifetime, retryPause) {
			c.wake()
		}
	})
}
