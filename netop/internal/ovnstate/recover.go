package ovnstate

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"gopkg.in/gcfg.v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/config"
	"example.com/netop/internal/names"
	"example.com/netop/plugin"
)

// Recover is [plugin.Plugin.Recover].
func Recover(ctx context.Context, live client.Reader) (plugin.Edit, error) {
	node, nodeErr := kube.Find[appsv1.DaemonSet](ctx, live, names.OVNNamespace, names.OVNNode)
	files, filesErr := kube.Find[corev1.ConfigMap](ctx, live, names.OVNNamespace, "ovnkube-config")
	if err := errors.Join(nodeErr, filesErr); err != nil || node == nil && files == nil {
		return nil, err
	}
	return parseSettings(ptr.Deref(files, corev1.ConfigMap{}).Data["ovnkube.conf"]).restore, nil
}

// settings are from ovnkube.conf. A field is zero if the file does not show it.
type settings struct {
	ClusterNetwork               []operv1.ClusterNetworkEntry
	ServiceNetwork               []string
	MTU, RoutableMTU, GenevePort uint32
	HybridOverlay                *operv1.HybridOverlayConfig
}

// parseSettings uses ovnkube's own parser.
func parseSettings(text string) *settings {
	var file struct {
		Default struct {
			MTU            uint32 `gcfg:"mtu"`
			RoutableMTU    uint32 `gcfg:"routable-mtu"`
			EncapPort      uint32 `gcfg:"encap-port"`
			ClusterSubnets string `gcfg:"cluster-subnets"`
		}
		Kubernetes struct {
			ServiceCIDRs string `gcfg:"service-cidrs"`
		}
		HybridOverlay struct {
			Enabled        bool   `gcfg:"enabled"`
			ClusterSubnets string `gcfg:"cluster-subnets"`
			VXLANPort      uint32 `gcfg:"hybrid-overlay-vxlan-port"`
		}
	}
	if gcfg.FatalOnly(gcfg.ReadStringInto(&file, text)) != nil {
		return &settings{}
	}
	running := &settings{MTU: file.Default.MTU, RoutableMTU: file.Default.RoutableMTU, GenevePort: file.Default.EncapPort}
	for subnet := range strings.SplitSeq(file.Default.ClusterSubnets, ",") {
		if parts := strings.Split(subnet, "/"); len(parts) == 3 { // address, length and host prefix
			hostPrefix, _ := strconv.ParseUint(parts[2], 10, 32)
			running.ClusterNetwork = append(running.ClusterNetwork, operv1.ClusterNetworkEntry{CIDR: parts[0] + "/" + parts[1], HostPrefix: uint32(hostPrefix)})
		}
	}
	for cidr := range strings.SplitSeq(file.Kubernetes.ServiceCIDRs, ",") {
		if _, err := netip.ParsePrefix(cidr); err == nil {
			running.ServiceNetwork = append(running.ServiceNetwork, cidr)
		}
	}
	if hybrid := file.HybridOverlay; hybrid.Enabled {
		running.HybridOverlay = &operv1.HybridOverlayConfig{}
		if hybrid.ClusterSubnets != "" {
			running.HybridOverlay.HybridClusterNetwork = []operv1.ClusterNetworkEntry{{CIDR: hybrid.ClusterSubnets}}
		}
		if hybrid.VXLANPort != 0 {
			running.HybridOverlay.HybridOverlayVXLANPort = &hybrid.VXLANPort
		}
	}
	return running
}

// restore overrules the status, which anyone who edits Network.config can edit too.
func (running *settings) restore(spec *operv1.NetworkSpec) {
	if config.MigrationTarget(spec) != "" && spec.DefaultNetwork.Type != operv1.NetworkTypeOVNKubernetes {
		return // the plugin is being replaced
	}
	spec.DefaultNetwork.Type = operv1.NetworkTypeOVNKubernetes
	if len(running.ServiceNetwork) > 0 && len(running.ClusterNetwork) > 0 {
		spec.ServiceNetwork, spec.ClusterNetwork = running.ServiceNetwork, running.ClusterNetwork
	}
	ovn := cmp.Or(spec.DefaultNetwork.OVNKubernetesConfig, &operv1.OVNKubernetesConfig{})
	spec.DefaultNetwork.OVNKubernetesConfig = ovn
	if running.GenevePort != 0 {
		ovn.GenevePort = &running.GenevePort
	}
	if running.MTU == 0 {
		return
	}
	ovn.HybridOverlayConfig = withHybridOverlay(ovn.HybridOverlayConfig, running.HybridOverlay)

	// In a migration the file has the larger and the smaller MTU, and the record the target.
	both := []uint32{running.MTU, running.RoutableMTU}
	var target *uint32
	if m := spec.Migration; running.RoutableMTU == 0 && config.MigrationTarget(spec) == "" {
		spec.Migration = nil
	} else if m != nil && m.MTU != nil && m.MTU.Network != nil {
		target = m.MTU.Network.To
	}
	for _, mtu := range []*uint32{target, ovn.MTU} {
		if mtu != nil && *mtu != 0 && slices.Contains(both, *mtu) {
			ovn.MTU = new(*mtu)
			return
		}
	}
	ovn.MTU = &running.MTU
}

// withHybridOverlay keeps the parts of asked that the running configuration does not show.
func withHybridOverlay(asked, running *operv1.HybridOverlayConfig) *operv1.HybridOverlayConfig {
	if asked == nil || running == nil {
		return running
	}
	if len(asked.HybridClusterNetwork) > 0 && len(running.HybridClusterNetwork) > 0 {
		asked.HybridClusterNetwork[0].CIDR = running.HybridClusterNetwork[0].CIDR
		running.HybridClusterNetwork = asked.HybridClusterNetwork
	}
	return running
}
