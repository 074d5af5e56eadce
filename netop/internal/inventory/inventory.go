// Package inventory keeps the list of what the main pass has applied, in
// upstream's form, on ClusterOperator/network.
package inventory

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/retry"
	"example.com/internal/watchcache"
	"example.com/netop/apply"
	"example.com/netop/internal/names"
)

// elsewhereAnnotation lists the objects in other clusters, which relatedObjects cannot.
const elsewhereAnnotation = "network.operator.openshift.io/relatedClusterObjects"

// Read returns the stored inventory, which in a hosted cluster is untrusted.
func Read(ctx context.Context, c client.Reader) ([]apply.Ref, error) {
	operator, err := clusterOperator(ctx, c)
	if operator == nil {
		return nil, err
	}
	return decode(operator), nil
}

func clusterOperator(ctx context.Context, c client.Reader) (*configv1.ClusterOperator, error) {
	return kube.Find[configv1.ClusterOperator](ctx, c, "", names.ClusterOperator, watchcache.WakeWhen(func(before, after client.Object) bool {
		was, _ := before.(*configv1.ClusterOperator)
		is, _ := after.(*configv1.ClusterOperator)
		return !slices.Equal(was.Status.RelatedObjects, is.Status.RelatedObjects) || was.Annotations[elsewhereAnnotation] != is.Annotations[elsewhereAnnotation]
	}))
}

// Write stores refs, unless they are stored already.
func Write(ctx context.Context, c client.Client, refs []apply.Ref) error {
	related, elsewhere := encode(refs)
	// The status manager writes other fields of the same object.
	err := retry.OnConflict(func() error {
		operator, err := clusterOperator(ctx, c)
		if err != nil {
			return err
		}
		if operator == nil {
			operator = &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: names.ClusterOperator}}
			if err := kube.Apply(ctx, c, names.FieldManager("operconfig"), operator, kube.Fields{Spec: struct{}{}}); err != nil {
				return err
			}
		}
		owner := client.FieldOwner(names.Operator)
		if operator.Annotations[elsewhereAnnotation] != elsewhere {
			patch := client.MergeFromWithOptions(operator.DeepCopy(), client.MergeFromWithOptimisticLock{})
			metav1.SetMetaDataAnnotation(&operator.ObjectMeta, elsewhereAnnotation, elsewhere)
			if err := c.Patch(ctx, operator, patch, owner); err != nil {
				return err
			}
		}
		if slices.Equal(operator.Status.RelatedObjects, related) {
			return nil
		}
		patch := client.MergeFromWithOptions(operator.DeepCopy(), client.MergeFromWithOptimisticLock{})
		operator.Status.RelatedObjects = related
		return c.Status().Patch(ctx, operator, patch, owner)
	})
	if err != nil {
		return fmt.Errorf("storing the inventory in ClusterOperator/%s: %w", names.ClusterOperator, err)
	}
	return nil
}

// Size is the number of bytes that refs take up in the ClusterOperator.
func Size(refs []apply.Ref) int {
	related, elsewhere := encode(refs)
	encoded, _ := json.Marshal(related) //nolint:errchkjson // strings only
	return len(encoded) + len(elsewhere)
}

func encode(refs []apply.Ref) (related []configv1.ObjectReference, elsewhere string) {
	var entries []string
	for _, ref := range refs {
		if ref.Cluster == "" {
			related = append(related, configv1.ObjectReference{Group: ref.Group, Resource: ref.Resource, Namespace: ref.Namespace, Name: ref.Name})
		} else {
			entries = append(entries, strings.Join([]string{ref.Cluster, ref.Group, ref.Resource, ref.Namespace, ref.Name}, "/"))
		}
	}
	return related, strings.Join(entries, ",")
}

func decode(operator *configv1.ClusterOperator) (refs []apply.Ref) {
	for _, object := range operator.Status.RelatedObjects {
		refs = append(refs, apply.Ref{Group: object.Group, Resource: object.Resource, Namespace: object.Namespace, Name: object.Name})
	}
	for entry := range strings.SplitSeq(operator.Annotations[elsewhereAnnotation], ",") {
		if parts := strings.Split(entry, "/"); len(parts) == 5 && parts[0] != "" {
			refs = append(refs, apply.Ref{Cluster: parts[0], Group: parts[1], Resource: parts[2], Namespace: parts[3], Name: parts[4]})
		}
	}
	return refs
}
