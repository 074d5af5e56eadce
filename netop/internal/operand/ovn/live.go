package ovn

import (
	operv1 "github.com/openshift/api/operator/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/netop/config"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

// In a live migration the nodes that still have OpenShiftSDN are nodes of a hybrid overlay.

func (n *network) migratesLive() bool { return config.MigratesLive(&n.Spec) }

// hybridOverlay is nil if there is none.
func (n *network) hybridOverlay() *operv1.HybridOverlayConfig {
	if !n.migratesLive() {
		return n.ovn.HybridOverlayConfig
	}
	const usualPort = 4789
	overlay := &operv1.HybridOverlayConfig{}
	if sdn := n.Spec.DefaultNetwork.OpenShiftSDNConfig; sdn != nil && sdn.VXLANPort != nil && *sdn.VXLANPort != usualPort {
		overlay.HybridOverlayVXLANPort = sdn.VXLANPort
	}
	return overlay
}

// liveRBAC is for the node's script, which runs before the node has an identity.
func (n *network) liveRBAC() []any {
	const role = "openshift-ovn-kubernetes-network-type-live-migration"
	return build.If(n.migratesLive(),
		rbac.ClusterRole(role).WithRules(build.Allow("get patch", "", "nodes pods"), build.Allow("get", "network.openshift.io", "hostsubnets")),
		build.ClusterRoleBinding(role, role, build.Account(nodeAccount, names.OVNNamespace)))
}

func (n *network) nodeBesideSDN(ds *apps.DaemonSetApplyConfiguration) *apps.DaemonSetApplyConfiguration {
	if !n.migratesLive() {
		return ds
	}
	containers := ds.Spec.Template.Spec.Containers
	for i := range containers {
		switch c := &containers[i]; {
		case *c.Name == "ovnkube-controller":
			build.ReadyUnlessUnder(operv1.NetworkTypeOVNKubernetes, c)
			build.Before(c, "live-node", source("live-node", "common"))
		case *c.Image == n.Release.Images.OVN:
			build.OnlyUnder(operv1.NetworkTypeOVNKubernetes, c)
		}
	}
	return ds
}

func (n *network) managerBesideSDN(c build.Container) build.Container {
	if n.migratesLive() {
		build.Before(c.WithEnv(build.APIServerEnv(n.Cluster.APIServer)...), "live-manager", source("live-manager", "common"))
	}
	return c
}
