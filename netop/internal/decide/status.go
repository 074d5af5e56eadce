package decide

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"example.com/internal/marks"
	"example.com/netop/config"
	"example.com/netop/render"
	"example.com/netop/status"
)

// published tells the rest of the cluster which network it has. The machine
// config operator reboots nodes on these values.
func (s Snapshot) published(spec *operv1.NetworkSpec) configv1.NetworkStatus {
	status := ptr.Deref(s.Cluster, configv1.Network{}).Status
	if rules := s.Running(spec).Rules; rules.Type != "" {
		status = configv1.NetworkStatus{Conditions: status.Conditions, ClusterNetworkMTU: status.ClusterNetworkMTU}
		if rules.MTU != nil {
			status.ClusterNetworkMTU = int(**rules.MTU.In(spec))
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
	status.Migration = s.publishedMigration(spec)
	return status
}

// publishedMigration names the plugin that the nodes are to boot with. The machine config
// operator takes it even if it is empty, and would then turn Open vSwitch off.
func (o Options) publishedMigration(spec *operv1.NetworkSpec) *configv1.NetworkMigration {
	if spec.Migration == nil {
		return nil
	}
	published := &configv1.NetworkMigration{NetworkType: spec.Migration.NetworkType}
	running := o.Running(spec).Rules.Type
	if config.MigratesLive(spec) || published.NetworkType == "" && (running == operv1.NetworkTypeOVNKubernetes || running == operv1.NetworkTypeOpenShiftSDN) {
		published.NetworkType = string(running)
	}
	if mtu := spec.Migration.MTU; mtu != nil {
		published.MTU = &configv1.MTUMigration{Network: publishable(mtu.Network), Machine: publishable(mtu.Machine)}
	}
	return published
}

// publishable drops what the CRD would refuse. A third-party plugin's migration is not validated.
func publishable(values *operv1.MTUMigrationValues) *configv1.MTUMigrationValues {
	if values == nil || values.To == nil {
		return nil
	}
	return (*configv1.MTUMigrationValues)(values)
}

// MissingCA is empty unless a hosted cluster has a webhook, and no CA for it. It says what to wait for.
func MissingCA(in *render.Input) string {
	if in.Hosted == nil || in.Hosted.CA != "" || ptr.Deref(in.Spec.DisableMultiNetwork, false) && in.Overrides.DisableNodeIdentity {
		return ""
	}
	settings := in.Hosted.Settings
	return fmt.Sprintf("ConfigMap %s/%s of the management cluster to have a CA under the key %s", in.Hosted.Namespace, settings.CAConfigMap, settings.CAConfigMapKey)
}

// summary is what the status manager needs to know of the rendered objects.
func summary(in *render.Input, out render.Output) status.Pass {
	summary := status.Pass{Steps: out.Steps, Placements: map[status.Workload]status.Placement{}}
	if missing := MissingCA(in); missing != "" {
		summary.Steps = append(slices.Clone(summary.Steps), "waiting for "+missing)
	}
	for _, object := range out.Objects {
		switch kind := object.GroupVersionKind(); {
		case marks.IsWorkload(kind):
			if object.GetLabels()[marks.StatusLabel] != "" && !Has(object, marks.CreateWaitAnnotation) {
				workload := status.Workload{Cluster: ClusterOf(object), Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName(), Critical: !Has(object, marks.NonCriticalAnnotation)}
				summary.Workloads = append(summary.Workloads, workload)
				if kind.Kind == "DaemonSet" {
					summary.Placements[workload], _ = podOf[status.Placement](object) // the apply reports a malformed one
				}
				if slices.Contains(out.Awaited, object) {
					summary.Awaited = append(summary.Awaited, workload)
				}
			}
		case kind.Kind == "MachineConfig":
			summary.MachineConfigs = append(summary.MachineConfigs, status.MachineConfig{Name: object.GetName(), Role: object.GetLabels()[marks.MachineConfigRoleLabel]})
		}
	}
	return summary
}
