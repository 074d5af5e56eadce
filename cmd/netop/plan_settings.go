package main

import (
	"context"
	"fmt"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"example.com/cmd/netop/internal/input"
	"example.com/internal/kube"
	"example.com/netop"
)

// fleetSettings is nil unless a fleet runs the cluster. The operator's Deployment, if there is one, then stands by or is scaled down.
func (c *liveCluster) fleetSettings(ctx context.Context, hasDeployment bool) (*netop.Settings, error) {
	home := c.guest
	if c.management != nil {
		home = c.management
	}
	settings, err := netop.StoredSettings(ctx, home, c.hostedNamespace)
	if settings == nil || !hasDeployment {
		return settings, err
	}
	guest, err := kube.Connect(c.guest.config)
	if err != nil {
		return nil, err
	}
	lease, err := kube.Find[coordinationv1.Lease](ctx, guest, "openshift-network-operator", "network-operator-lock")
	if lease != nil {
		if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); holder != "" && !strings.HasPrefix(holder, "fleet_") {
			return nil, nil
		}
	}
	return settings, err
}

// optionsFrom is operatorOptions for such a cluster.
func (c *liveCluster) optionsFrom(settings *netop.Settings, flags *releaseFlags, reader *input.Reader) (_ netop.Options, notes []string, err error) {
	options := netop.Options{
		Config: c.guest.config, AnyRelease: settings.AnyRelease, APIServer: settings.APIServer, ProxyInternalAPI: settings.ProxyInternalAPI,
		Plugin: sdnIf(settings.Release.Images.SDN != ""),
	}
	if c.management != nil {
		options.Hosted = &netop.Hosted{
			Config: c.management.config, Namespace: c.hostedNamespace, Name: settings.HostedName, APIServer: settings.HostedAPIServer, Settings: settings.Hosted,
		}
	}
	if options.Release, err = flags.release(reader, settings.Release); err == nil && flags.apiServer != "" {
		options.APIServer, err = parseEndpoint("--api-server", flags.apiServer)
	}
	notes = []string{"A fleet runs this cluster, so the operator's settings come from ConfigMap network-operator-settings."}
	if len(settings.Code) > 0 {
		notes = append(notes, fmt.Sprintf("This plan lacks the fleet's own code (%.200s), and shows what that does as a change. Fleet.Forecast has it.",
			strings.Join(settings.Code, ", ")))
	}
	return options, notes, err
}
