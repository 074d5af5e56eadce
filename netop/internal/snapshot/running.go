package snapshot

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"gopkg.in/gcfg.v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/apply"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/inventory"
	"example.com/netop/internal/names"
)

// readRunning returns nil for a cluster that has no operands. live must not cache.
func readRunning(ctx context.Context, live client.Reader) (*decide.Running, error) {
	refs, refsErr := inventory.Read(ctx, live)
	multus, multusErr := kube.Find[appsv1.DaemonSet](ctx, live, names.MultusNamespace, "multus")
	node, nodeErr := kube.Find[appsv1.DaemonSet](ctx, live, names.OVNNamespace, names.OVNNode)
	files, filesErr := configMapData(ctx, live, names.OVNNamespace, "ovnkube-config")
	if err := errors.Join(refsErr, multusErr, nodeErr, filesErr); err != nil {
		return nil, err
	}
	running := &decide.Running{Inventoried: slices.Contains(refs, apply.Ref{Resource: "configmaps", Namespace: names.OperatorNamespace, Name: names.Record})}
	if multus != nil || running.Inventoried {
		running.Multus = new(multus != nil || slices.Contains(refs, apply.Ref{Group: appsv1.GroupName, Resource: "daemonsets", Namespace: names.MultusNamespace, Name: "multus"}))
	}
	if node != nil || files != nil {
		running.OVN = parseOVNConfig(files["ovnkube.conf"])
	}
	if running.Multus == nil && running.OVN == nil {
		return nil, nil
	}
	return running, nil
}

// WasInstalled tells whether an operator has applied a spec to this cluster. live must not cache.
func WasInstalled(ctx context.Context, live client.Reader) (bool, error) {
	record, recordErr := kube.Find[corev1.ConfigMap](ctx, live, names.OperatorNamespace, names.Record)
	backup, backupErr := kube.Find[corev1.ConfigMap](ctx, live, marks.ManagedConfigNamespace, names.RecordBackup)
	if err := errors.Join(recordErr, backupErr); record != nil || backup != nil || err != nil {
		return err == nil, err
	}
	running, err := readRunning(ctx, live)
	if running == nil || running.Inventoried {
		return running != nil, err
	}
	// Operands without a published status were applied by hand.
	cluster, err := kube.Find[configv1.Network](ctx, live, "", marks.Singleton)
	return cluster != nil && cluster.Status.NetworkType != "", err
}

// parseOVNConfig uses ovnkube's own parser.
func parseOVNConfig(text string) *decide.RunningOVN {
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
		return &decide.RunningOVN{}
	}
	running := &decide.RunningOVN{MTU: file.Default.MTU, RoutableMTU: file.Default.RoutableMTU, GenevePort: file.Default.EncapPort}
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
