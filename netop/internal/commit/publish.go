package commit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/internal/control"
)

func (c *Committer) publish(ctx context.Context, cluster *configv1.Network, wanted configv1.NetworkStatus) error {
	if cluster == nil || equality.Semantic.DeepEqual(wanted, cluster.Status) {
		return nil
	}
	if err := c.applyNetworkStatus(ctx, cluster, wanted); client.IgnoreNotFound(err) != nil {
		return control.Transient("StatusError", fmt.Errorf("writing the status of Network.config/cluster: %w", err))
	}
	return nil
}

// applyNetworkStatus applies to the object itself, which has no status
// subresource. Upstream sent the spec and conditions too under the same
// manager, so where it owns them they are sent back exactly as they are.
func (c *Committer) applyNetworkStatus(ctx context.Context, cluster *configv1.Network, status configv1.NetworkStatus) error {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(configv1.GroupVersion.WithKind("Network"))
	if err := c.env.Guest.Live.Get(ctx, client.ObjectKeyFromObject(cluster), live); err != nil {
		return err
	}
	var owned struct {
		Spec   json.RawMessage `json:"f:spec"`
		Status struct {
			Conditions json.RawMessage `json:"f:conditions"`
		} `json:"f:status"`
	}
	entries := live.GetManagedFields()
	if n := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.FieldsV1 != nil
	}); n >= 0 {
		if err := json.Unmarshal(entries[n].FieldsV1.GetRawBytes(), &owned); err != nil {
			return err
		}
	}
	// The status was worked out from the cached object, so that is the version to insist on.
	fields := kube.Fields{ResourceVersion: cluster.ResourceVersion, Status: &status}
	if owned.Spec != nil {
		fields.Spec = live.Object["spec"]
	}
	if owned.Status.Conditions == nil {
		status.Conditions = nil
		if cluster.Status.NetworkType == "" && sameButForConditions(cluster, live) { // the connectivity controller adds one during the install
			fields.ResourceVersion = live.GetResourceVersion()
		}
	}
	return kube.Apply(ctx, c.env.Guest, manager, live, fields)
}

func sameButForConditions(cached *configv1.Network, live *unstructured.Unstructured) bool {
	var now configv1.Network
	if runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &now) != nil {
		return false
	}
	now.Status.Conditions = cached.Status.Conditions
	return now.UID == cached.UID && equality.Semantic.DeepEqual([]any{now.Annotations, now.Spec, now.Status}, []any{cached.Annotations, cached.Spec, cached.Status})
}
