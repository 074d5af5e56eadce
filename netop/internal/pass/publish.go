package pass

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/internal/control"
)

// publish tells the rest of the cluster which network it has. The machine
// config operator reboots nodes on these values.
func (p *pass) publish(ctx context.Context) error {
	if p.cluster == nil {
		return nil
	}
	wanted := p.networkStatus(p.cluster.Status)
	if equality.Semantic.DeepEqual(wanted, p.cluster.Status) {
		return nil
	}
	if err := p.applyNetworkStatus(ctx, wanted); client.IgnoreNotFound(err) != nil {
		return control.Transient("StatusError", fmt.Errorf("writing the status of Network.config/cluster: %w", err))
	}
	return nil
}

func (p *pass) networkStatus(live configv1.NetworkStatus) configv1.NetworkStatus {
	spec, status := &p.output.Spec, live
	if mtu, ours := ownMTU(p.Plugin, spec); ours {
		status = configv1.NetworkStatus{Conditions: live.Conditions, ClusterNetworkMTU: live.ClusterNetworkMTU}
		if mtu != nil {
			status.ClusterNetworkMTU = int(*mtu)
		}
	}
	// A third-party plugin may have filled these in itself.
	if status.NetworkType == "" {
		status.NetworkType = string(spec.DefaultNetwork.Type)
	}
	if len(status.ServiceNetwork) == 0 {
		status.ServiceNetwork = spec.ServiceNetwork
	}
	if len(status.ClusterNetwork) == 0 {
		for _, entry := range spec.ClusterNetwork {
			status.ClusterNetwork = append(status.ClusterNetwork, configv1.ClusterNetworkEntry{CIDR: entry.CIDR, HostPrefix: entry.HostPrefix})
		}
	}
	status.Migration = nil
	if migration := spec.Migration; migration != nil {
		status.Migration = &configv1.NetworkMigration{NetworkType: migration.NetworkType}
		if mtu := migration.MTU; mtu != nil {
			status.Migration.MTU = &configv1.MTUMigration{Network: publishable(mtu.Network), Machine: publishable(mtu.Machine)}
		}
	}
	return status
}

// publishable drops what the CRD would refuse. A third-party plugin's migration is not validated.
func publishable(values *operv1.MTUMigrationValues) *configv1.MTUMigrationValues {
	if values == nil || values.To == nil {
		return nil
	}
	return (*configv1.MTUMigrationValues)(values)
}

// applyNetworkStatus applies to the object itself, which has no status
// subresource. Upstream sent the spec and conditions too under the same
// manager, so where it owns them they are sent back exactly as they are.
func (p *pass) applyNetworkStatus(ctx context.Context, status configv1.NetworkStatus) error {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(configv1.GroupVersion.WithKind("Network"))
	if err := p.env.Guest.Live.Get(ctx, client.ObjectKeyFromObject(p.cluster), live); err != nil {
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
	fields := kube.Fields{ResourceVersion: p.cluster.ResourceVersion, Status: &status}
	if owned.Spec != nil {
		fields.Spec = live.Object["spec"]
	}
	if owned.Status.Conditions == nil {
		status.Conditions = nil
	}
	return kube.Apply(ctx, p.env.Guest, manager, live, fields)
}
