package snapshot

import (
	"context"
	"maps"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/names"
	"example.com/netop/render"
)

// awaitLostSettings stops at a deleted ConfigMap whose defaults would break what runs, and notes for
// the next pass which those are. The other overrides only tune the operands: deleting one is how it is undone.
func (r *Reader) awaitLostSettings(ctx context.Context, in *render.Input, noted *decide.Notes) error {
	if err := r.awaitCloudConfig(ctx, in, noted); err != nil {
		return err
	}
	// With the default labels, the nodes of a mode would get the ordinary ovnkube-node.
	relied := reliesOnOffloadConfig(in.Cluster.Offload)
	if noted.OffloadConfig && !relied && in.Plugin.NodeFacts {
		asSeen := func(map[string]string) bool {
			var again render.Input
			return r.offload(ctx, &again) == nil && again.Cluster.Offload == in.Cluster.Offload
		}
		if err := r.requireConfigMap(ctx, names.OperatorNamespace, "hardware-offload-config", asSeen); err != nil {
			return err
		}
	}
	noted.OffloadConfig = relied
	return nil
}

// awaitCloudConfig keeps the cloud's CA, without which no egress IP can be assigned.
func (r *Reader) awaitCloudConfig(ctx context.Context, in *render.Input, noted *decide.Notes) error {
	data := in.Cluster.CloudConfig
	relied := data["ca-bundle.pem"] != "" || len(data) > 0 && in.Cluster.Platform.Type == configv1.OpenStackPlatformType
	if !in.Plugin.CloudEgressIPs || !relied && noted.CloudConfig == nil {
		noted.CloudConfig = nil
		return nil
	}
	infrastructure, err := Require[configv1.Infrastructure](ctx, r.Guest)
	if err != nil {
		return err
	}
	origin := infrastructure.Spec.CloudConfig.Name
	if relied {
		noted.CloudConfig = &origin
		return nil
	}
	if withdrawn := *noted.CloudConfig != "" && origin == ""; !withdrawn {
		if err := r.requireConfigMap(ctx, marks.ManagedConfigNamespace, "kube-cloud-config", func(now map[string]string) bool { return maps.Equal(now, data) }); err != nil {
			return err
		}
	}
	noted.CloudConfig = nil
	return nil
}

func reliesOnOffloadConfig(offload render.Offload) bool {
	custom := func(mode render.NodeMode, usual string) bool {
		return mode.InUse && (mode.Key != usual || mode.Value != "")
	}
	return custom(offload.DPUHost, names.DPUHostLabel) || custom(offload.SmartNIC, names.SmartNICLabel) || custom(offload.DPU, names.DPULabel) ||
		offload.ManagementPortResource != "" && (offload.DPUHost.InUse || offload.SmartNIC.InUse)
}

// requireConfigMap reads the ConfigMap again. If it is back with other data than the pass has seen, that starts the next one.
func (r *Reader) requireConfigMap(ctx context.Context, namespace, name string, asSeen func(data map[string]string) bool) error {
	found, err := kube.Find[corev1.ConfigMap](ctx, r.Guest, namespace, name)
	if err != nil || found != nil && asSeen(found.Data) {
		return err
	}
	return &control.Waiting{For: "ConfigMap " + namespace + "/" + name + ", which the running network relies on, to be restored; to do without its settings, create it empty"}
}
