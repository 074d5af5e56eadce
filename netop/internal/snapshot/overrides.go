package snapshot

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/watchcache"
	"example.com/netop/internal/names"
	"example.com/netop/render"
)

// override is a ConfigMap in the operator's namespace. A bad value in it is
// ignored with a warning; a failure to read it is not, since that would restart pods.
type override struct {
	name string
	data map[string]string
	log  logr.Logger
}

func (r *Reader) override(ctx context.Context, name string) (override, error) {
	data, err := configMapData(ctx, r.Guest, names.OperatorNamespace, name)
	return override{name: name, data: data, log: logr.FromContextOrDiscard(ctx)}, err
}

// setting is nil if the key is absent, empty or bad.
func setting[T any](o override, key string, parse func(string) (T, error)) *T {
	text := strings.TrimSpace(o.data[key])
	if text == "" {
		return nil
	}
	value, err := parse(text)
	if err != nil {
		o.log.Info("ignoring a bad override", "configMap", o.name, "key", key, "cause", err.Error())
		return nil
	}
	return &value
}

// is tells whether a key with two allowed values has the unusual one.
func (o override) is(key, unusual, usual string) bool {
	value, set := o.data[key]
	if set && value != unusual && value != usual {
		o.log.Info("ignoring a bad override", "configMap", o.name, "key", key, "cause", "it is neither "+unusual+" nor "+usual)
	}
	return value == unusual
}

func parseUint32(text string) (uint32, error) {
	value, err := strconv.ParseUint(text, 10, 32)
	return uint32(value), err
}

func parseSeconds(text string) (uint32, error) {
	duration, err := time.ParseDuration(text)
	if err == nil && (duration < 0 || duration.Seconds() > math.MaxUint32) {
		err = errors.New("out of range")
	}
	return uint32(duration.Seconds()), err
}

func (r *Reader) overrides(ctx context.Context, in *render.Input) error {
	alerter, alerterErr := r.override(ctx, "iptables-alerter-config")
	identity, identityErr := r.override(ctx, names.NodeIdentity)
	in.Overrides.DisableIPTablesAlerter = alerter.is("enabled", "false", "true")
	enabled, set := identity.data["enabled"]
	in.Overrides.DisableNodeIdentity = set && enabled != "true"
	return errors.Join(alerterErr, identityErr)
}

func (r *Reader) ovnOverrides(ctx context.Context, in *render.Input) error {
	ovn, ovnErr := r.override(ctx, "ovn-kubernetes-config-overrides")
	in.Overrides.AdvertisedUDNIsolationMode = ovn.data["advertised-udn-isolation-mode"]
	in.Overrides.OpenFlowProbe = setting(ovn, "openflow-probe", parseUint32)
	in.Overrides.AllowICMPNetworkPolicy = setting(ovn, "allow-icmp-network-policy", strconv.ParseBool)

	udp, udpErr := r.override(ctx, "udp-aggregation-config")
	in.Overrides.DisableUDPAggregation = udp.is("disable-udp-aggregation", "true", "false")

	flows, flowsErr := r.override(ctx, "ovs-flows-config")
	target, found := flows.data["sharedTarget"]
	if port, perNode := flows.data["nodePort"]; !found && perNode {
		target, found = ":"+port, true
	}
	if found {
		in.Overrides.Flows = &render.Flows{
			Target:                    target,
			CacheActiveTimeoutSeconds: setting(flows, "cacheActiveTimeout", parseSeconds),
			CacheMaxFlows:             setting(flows, "cacheMaxFlows", parseUint32),
			Sampling:                  setting(flows, "sampling", parseUint32),
		}
	}
	return errors.Join(ovnErr, udpErr, flowsErr)
}

// gateway is for a spec without gatewayConfig, from the ConfigMap that came before that field.
func (r *Reader) gateway(ctx context.Context) (*operv1.GatewayConfig, error) {
	legacy, err := r.override(ctx, "gateway-mode-config")
	return &operv1.GatewayConfig{RoutingViaHost: legacy.is("mode", "local", "shared")}, err
}

func parseNodeMode(text string) (render.NodeMode, error) {
	key, value, found := strings.Cut(text, "=")
	problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...)
	if !found || len(problems) > 0 {
		return render.NodeMode{}, errors.New("it is not a label, written key= or key=value")
	}
	return render.NodeMode{Key: key, Value: value}, nil
}

func parseResourceName(text string) (string, error) {
	if problems := validation.IsQualifiedName(text); len(problems) > 0 {
		return "", errors.New(problems[0])
	}
	return text, nil
}

// offload watches only the nodes that have a mode's label, so most clusters cache none.
func (r *Reader) offload(ctx context.Context, in *render.Input) error {
	settings, err := r.override(ctx, "hardware-offload-config")
	if err != nil {
		return err
	}
	offload := &in.Cluster.Offload
	offload.DPUHost.Key, offload.SmartNIC.Key, offload.DPU.Key = names.DPUHostLabel, names.SmartNICLabel, names.DPULabel
	modes := []*render.NodeMode{&offload.DPUHost, &offload.SmartNIC, &offload.DPU}
	for n, key := range []string{"dpu-host-mode-label", "smart-nic-mode-label", "dpu-mode-label"} {
		if mode := setting(settings, key, parseNodeMode); mode != nil {
			*modes[n] = *mode
		}
	}
	if name := setting(settings, "mgmt-port-resource-name", parseResourceName); name != nil {
		offload.ManagementPortResource = *name
	}

	dpuSettings(settings, offload)

	labelOf := map[string]string{} // by node
	for _, mode := range modes {
		nodes := kube.MetadataList(corev1.SchemeGroupVersion.WithKind("Node"))
		if err := r.Guest.List(ctx, nodes, client.MatchingLabels{mode.Key: mode.Value}, watchcache.LabelsOnly(), watchcache.Existence()); err != nil {
			return fmt.Errorf("listing the nodes with label %s: %w", mode.Key, err)
		}
		mode.InUse = len(nodes.Items) > 0
		for _, node := range nodes.Items {
			if other := labelOf[node.Name]; other != "" {
				return fmt.Errorf("node %s is in two hardware offload modes: remove its label %s or %s", node.Name, other, mode.Key)
			}
			labelOf[node.Name] = mode.Key
		}
	}
	return nil
}
