package snapshot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/watchcache"
	"example.com/netop/internal/names"
	"example.com/netop/internal/override"
	"example.com/netop/render"
)

func (r *Reader) overrides(ctx context.Context, in *render.Input) error {
	alerter, alerterErr := override.Read(ctx, r.Guest, "iptables-alerter-config")
	identity, identityErr := override.Read(ctx, r.Guest, names.NodeIdentity)
	in.Overrides.DisableIPTablesAlerter = alerter.Is("enabled", "false", "true")
	enabled, set := identity.Data["enabled"]
	in.Overrides.DisableNodeIdentity = set && enabled != "true"
	return errors.Join(alerterErr, identityErr)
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
	settings, err := override.Read(ctx, r.Guest, "hardware-offload-config")
	if err != nil {
		return err
	}
	offload := &in.Cluster.Offload
	offload.DPUHost.Key, offload.SmartNIC.Key, offload.DPU.Key = names.DPUHostLabel, names.SmartNICLabel, names.DPULabel
	modes := []*render.NodeMode{&offload.DPUHost, &offload.SmartNIC, &offload.DPU}
	for n, key := range []string{"dpu-host-mode-label", "smart-nic-mode-label", "dpu-mode-label"} {
		if mode := override.Setting(settings, key, parseNodeMode); mode != nil {
			*modes[n] = *mode
		}
	}
	if name := override.Setting(settings, "mgmt-port-resource-name", parseResourceName); name != nil {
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
