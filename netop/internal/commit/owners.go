package commit

import (
	"context"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/retry"
	"example.com/netop/apply"
	"example.com/netop/internal/inventory"
	"example.com/netop/internal/names"
)

// Nothing may depend on Network.operator alone, or deleting that would have the
// garbage collector take the network from every node.

const (
	disownRequests = 8
	disownRetry    = time.Minute
)

// disown removes the owner references that another operator has left, and reports
// whether all are gone. An apply would miss the objects that are held, or only
// kept, and there is none while the spec is refused.
func (c *Committer) disown(ctx context.Context) bool {
	refs, err := inventory.Read(ctx, c.env.Guest)
	if err == nil {
		var requests errgroup.Group
		requests.SetLimit(disownRequests)
		for _, ref := range refs {
			requests.Go(func() error {
				return retry.While(func(error) bool { return ctx.Err() == nil }, func() error { return c.release(ctx, ref) })
			})
		}
		err = requests.Wait()
	}
	if err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "could not remove every owner reference to Network.operator")
		c.comeBackIn(disownRetry)
	}
	return err == nil
}

func (c *Committer) release(ctx context.Context, ref apply.Ref) error {
	if ref.Cluster != "" || ref.Name == "" || ref == recordRef() { // the record's next write frees it
		return nil
	}
	kind, err := kube.KindFor(ctx, c.env.Guest.RESTMapper(), schema.GroupVersionResource{Group: ref.Group, Resource: ref.Resource})
	if err != nil {
		return kube.IgnoreMissing(err)
	}
	live := kube.Metadata(kind, ref.Namespace, ref.Name)
	if err := c.env.Guest.Live.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil {
		return kube.IgnoreMissing(err)
	}
	others := slices.DeleteFunc(slices.Clone(live.OwnerReferences), names.IsOperatorConfig)
	if len(others) > 0 || len(live.OwnerReferences) == 0 {
		return nil
	}
	patch := client.MergeFromWithOptions(live.DeepCopy(), client.MergeFromWithOptimisticLock{})
	live.OwnerReferences = nil
	return client.IgnoreNotFound(c.env.Guest.Patch(ctx, live, patch, client.FieldOwner(names.Operator)))
}
