// Package clusterconfig copies the address ranges and the plugin from
// Network.config, which the installer writes, to Network.operator.
package clusterconfig

import (
	"context"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
	"example.com/netop/internal/snapshot"
	"example.com/netop/status"
)

// Controller returns the controller.
func Controller() control.Controller {
	return control.Controller{
		Name: "cluster-config", Source: status.SourceClusterConfig, Reason: "ApplyOperatorConfig",
		New: func(env *control.Env) control.Sync {
			return func(ctx context.Context) (time.Duration, error) { return 0, copyRanges(ctx, env) }
		},
	}
}

// ownedSpec is what this controller applies. The last two keep their live
// values: upstream owned them under the same manager, so leaving them out could delete them.
type ownedSpec struct {
	ClusterNetwork []operv1.ClusterNetworkEntry `json:"clusterNetwork"`
	ServiceNetwork []string                     `json:"serviceNetwork"`
	DefaultNetwork struct {
		Type operv1.NetworkType `json:"type"`
	} `json:"defaultNetwork"`
	ManagementState           operv1.ManagementState `json:"managementState"`
	DisableNetworkDiagnostics bool                   `json:"disableNetworkDiagnostics"`
}

func owned(spec *operv1.NetworkSpec) ownedSpec {
	fields := ownedSpec{
		ClusterNetwork: spec.ClusterNetwork, ServiceNetwork: spec.ServiceNetwork,
		ManagementState: spec.ManagementState, DisableNetworkDiagnostics: spec.DisableNetworkDiagnostics,
	}
	fields.DefaultNetwork.Type = spec.DefaultNetwork.Type
	return fields
}

func copyRanges(ctx context.Context, env *control.Env) error {
	cluster, err := kube.Find[configv1.Network](ctx, env.Guest, "", marks.Singleton)
	if cluster == nil {
		return err
	}
	if err := env.CheckClusterSpec(&cluster.Spec); err != nil {
		return err
	}
	environment, err := snapshot.Environment(ctx, env)
	if err != nil {
		return control.Transient("InfraStatusError", err)
	}
	if err := config.ValidateCluster(&cluster.Spec, environment); err != nil {
		return control.Fault("InvalidClusterConfig", fmt.Errorf("ignoring Network.config/cluster until it is put right (oc edit network.config cluster): %w", err))
	}

	operator, err := kube.Confirm[operv1.Network](ctx, env.Guest.Client, env.Guest.Live, "", marks.Singleton, watchcache.SpecChanges())
	if err != nil {
		return err
	}
	if operator == nil {
		// A running network's spec is the main pass's to restore. These few fields would turn off all else.
		if installed, err := snapshot.WasInstalled(ctx, env.Guest.Live); installed || err != nil {
			return err
		}
		operator = &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: marks.Singleton}}
	}
	merged := config.Merge(&operator.Spec, &cluster.Spec)
	// The main pass writes the plugin's name back in its proper case; do not undo that.
	merged.DefaultNetwork.Type = config.Applied(merged, environment).DefaultNetwork.Type
	// In a live migration the main pass changes the plugin, once the nodes are ready for it.
	if running := operator.Spec.DefaultNetwork.Type; running != "" && (metav1.HasAnnotation(cluster.ObjectMeta, marks.LiveMigrationAnnotation) || config.MigratesLive(&operator.Spec)) {
		merged.DefaultNetwork.Type = running
	}
	if equality.Semantic.DeepEqual(owned(merged), owned(&operator.Spec)) {
		return nil
	}
	fields := kube.Fields{ResourceVersion: operator.ResourceVersion, Spec: owned(merged)}
	if err := kube.Apply(ctx, env.Guest, names.FieldManager("clusterconfig"), operator, fields); err != nil {
		return fmt.Errorf("writing Network.operator/cluster: %w", err)
	}
	return nil
}
