package ovnstate

import (
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/override"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

func readOverrides(ctx context.Context, reader client.Reader, in *render.Input) error {
	ovn, ovnErr := override.Read(ctx, reader, "ovn-kubernetes-config-overrides")
	in.Overrides.AdvertisedUDNIsolationMode = ovn.Data["advertised-udn-isolation-mode"]
	in.Overrides.OpenFlowProbe = override.Setting(ovn, "openflow-probe", override.ParseUint32)
	in.Overrides.AllowICMPNetworkPolicy = override.Setting(ovn, "allow-icmp-network-policy", strconv.ParseBool)

	udp, udpErr := override.Read(ctx, reader, "udp-aggregation-config")
	in.Overrides.DisableUDPAggregation = udp.Is("disable-udp-aggregation", "true", "false")

	flows, flowsErr := override.Read(ctx, reader, "ovs-flows-config")
	target, found := flows.Data["sharedTarget"]
	if port, perNode := flows.Data["nodePort"]; !found && perNode {
		target, found = ":"+port, true
	}
	if found {
		in.Overrides.Flows = &render.Flows{
			Target:                    target,
			CacheActiveTimeoutSeconds: override.Setting(flows, "cacheActiveTimeout", parseSeconds),
			CacheMaxFlows:             override.Setting(flows, "cacheMaxFlows", override.ParseUint32),
			Sampling:                  override.Setting(flows, "sampling", override.ParseUint32),
		}
	}
	return errors.Join(ovnErr, udpErr, flowsErr)
}

// defaultGateway is for a spec without gatewayConfig, from the ConfigMap that came before that field.
func defaultGateway(ctx context.Context, reader client.Reader) (plugin.Edit, error) {
	legacy, err := override.Read(ctx, reader, "gateway-mode-config")
	viaHost := legacy.Is("mode", "local", "shared")
	return func(spec *operv1.NetworkSpec) {
		if ovn := spec.DefaultNetwork.OVNKubernetesConfig; ovn != nil && ovn.GatewayConfig == nil {
			ovn.GatewayConfig = &operv1.GatewayConfig{RoutingViaHost: viaHost}
		}
	}, err
}

func parseSeconds(text string) (uint32, error) {
	duration, err := time.ParseDuration(text)
	if err == nil && (duration < 0 || duration.Seconds() > math.MaxUint32) {
		err = errors.New("out of range")
	}
	return uint32(duration.Seconds()), err
}
