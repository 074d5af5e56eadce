package pass

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/inventory"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
	"example.com/netop/internal/watchcache"
)

// Nothing may depend on Network.operator alone, or deleting that would have the
// garbage collector take the network from every node.

const (
	disownRequests = 8
	disownRetry    = time.Minute
)

// ownIPsecConfigs names Network.operator as the controller of the IPsec MachineConfigs, since
// upstream knows them by that. The garbage collector spares them for their second owner.
func (p *pass) ownIPsecConfigs(ctx context.Context, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		if p.operator.UID == "" || object.GetKind() != "MachineConfig" || !names.IsIPsecMachineConfig(object.GetName()) {
			continue
		}
		namespace := kube.Metadata(corev1.SchemeGroupVersion.WithKind("Namespace"), "", names.OperatorNamespace)
		if err := p.env.Guest.Get(ctx, client.ObjectKeyFromObject(namespace), namespace, watchcache.Existence()); err != nil {
			return fmt.Errorf("reading namespace %s: %w", names.OperatorNamespace, err)
		}
		object.SetOwnerReferences([]metav1.OwnerReference{
			{APIVersion: operv1.GroupVersion.String(), Kind: "Network", Name: names.Singleton, UID: p.operator.UID, Controller: new(true)},
			{APIVersion: "v1", Kind: "Namespace", Name: names.OperatorNamespace, UID: namespace.UID},
		})
	}
	return nil
}

// disown removes the owner references that another operator has left, and reports
// whether all are gone. An apply would miss the objects that are held, or only
// kept, and there is none while the spec is refused.
func (p *pass) disown(ctx context.Context) bool {
	refs, err := inventory.Read(ctx, p.env.Guest)
	if err == nil {
		var requests errgroup.Group
		requests.SetLimit(disownRequests)
		for _, ref := range refs {
			requests.Go(func() error {
				return retry.While(func(error) bool { return ctx.Err() == nil }, func() error { return p.release(ctx, ref) })
			})
		}
		err = requests.Wait()
	}
	if err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "could not remove every owner reference to Network.operator")
		p.again = control.Sooner(p.again, disownRetry)
	}
	return err == nil
}

func (p *pass) release(ctx context.Context, ref apply.Ref) error {
	if ref.Cluster != "" || ref.Name == "" || ref == recordRef() { // the record's next write frees it
		return nil
	}
	kind, err := p.env.Guest.RESTMapper().KindFor(schema.GroupVersionResource{Group: ref.Group, Resource: ref.Resource})
	if err != nil {
		return kube.IgnoreMissing(err)
	}
	live := kube.Metadata(kind, ref.Namespace, ref.Name)
	if err := p.env.Guest.Live.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil {
		return kube.IgnoreMissing(err)
	}
	others := slices.DeleteFunc(slices.Clone(live.OwnerReferences), names.IsOperatorConfig)
	if len(others) > 0 || len(live.OwnerReferences) == 0 {
		return nil
	}
	patch := client.MergeFromWithOptions(live.DeepCopy(), client.MergeFromWithOptimisticLock{})
	live.OwnerReferences = nil
	return client.IgnoreNotFound(p.env.Guest.Patch(ctx, live, patch, client.FieldOwner(names.Operator)))
}
