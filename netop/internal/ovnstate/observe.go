// Package ovnstate reads what only OVN-Kubernetes has a use for. It has what any plugin has, and no more.
package ovnstate

import (
	"context"
	"errors"

	"example.com/netop/internal/names"
	"example.com/netop/internal/rollout"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

type cluster plugin.Cluster

// Observe is [plugin.Plugin.Observe]. It reads the overrides and the state of IPsec, and mends what the workloads have lost.
func Observe(ctx context.Context, from plugin.Cluster, in *render.Input) (defaults plugin.Edit, err error) {
	gateway := in.Spec.DefaultNetwork.OVNKubernetesConfig.GatewayConfig
	if gateway == nil {
		defaults, err = defaultGateway(ctx, from.Reader)
	}
	mended := rollout.Mend(*rollout.LiveOf(in), in.Release)
	in.Live.DefaultMasquerade = rollout.RecallMasquerade(&mended, gateway, in.Live.DefaultMasquerade)
	if mended.Node != nil {
		in.Live.DaemonSets[names.OVNNode] = mended.Node
	}
	if mended.ControlPlane != nil {
		in.Live.Deployments[names.OVNControlPlane] = mended.ControlPlane
	}
	if err := errors.Join(err, readOverrides(ctx, from.Reader, in), cluster(from).ipsecMachines(ctx, in)); err != nil {
		return nil, err
	}
	return defaults, cluster(from).ipsecOwners(ctx, &in.Live.IPsec)
}
