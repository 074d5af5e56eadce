package snapshot

import (
	"context"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/utils/ptr"

	"example.com/internal/dialect"
	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
	"example.com/netop/internal/override"
	"example.com/netop/render"
)

// upgradeStep stops a pass before it changes anything for a release that is too far from the one that runs.
func (r *Reader) upgradeStep(ctx context.Context, in *render.Input) error {
	const reason = "UnsupportedUpgrade"
	if len(in.Live.DaemonSets)+len(in.Live.Deployments) > 0 || in.Live.Applied == nil {
		return control.Fault(reason, in.Live.CheckUpgrade(in.Release))
	}
	// A third party's network may have none of the workloads that tell.
	operator, err := kube.Find[configv1.ClusterOperator](ctx, r.Guest, "", names.ClusterOperator, watchcache.Existence())
	if operator == nil || len(operator.Status.Versions) == 0 {
		return err
	}
	return control.Fault(reason, dialect.CheckStep("the network", operator.Status.Versions[0].Version, in.Release.Version))
}

func (r *Reader) tlsProfile(ctx context.Context, in *render.Input) error {
	if r.Hosted || !dialect.Of(in.Release.Version).TLSProfile {
		return nil
	}
	server, err := kube.Find[configv1.APIServer](ctx, r.Guest, "", marks.Singleton, watchcache.SpecChanges())
	if server != nil {
		in.Cluster.TLS = render.TLS{Profile: server.Spec.TLSSecurityProfile, Adherence: server.Spec.TLSAdherence}
	}
	return err
}

// dpuSettings are read in every release, and rendered in those that have them.
func dpuSettings(settings override.ConfigMap, offload *render.Offload) {
	offload.ManagementPorts = ptr.Deref(override.Setting(settings, "mgmt-port-resource-count", override.ParseUint32), 0)
	offload.LeaseRenewSeconds = override.Setting(settings, "dpu-node-lease-renew-interval", override.ParseUint32)
	offload.LeaseSeconds = ptr.Deref(override.Setting(settings, "dpu-node-lease-duration", override.ParseUint32), 0)
}
