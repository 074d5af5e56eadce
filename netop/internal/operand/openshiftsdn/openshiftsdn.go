// Package openshiftsdn renders OpenShiftSDN as OpenShift 4.16 ran it.
package openshiftsdn

import (
	"fmt"
	"net"
	"strings"

	networkv1 "github.com/openshift/api/network/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/netop/config"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/operand/crd"
	"example.com/netop/render"
)

const (
	namespace = names.SDNNamespace
	// These name a DaemonSet, its account and its Service.
	nodeName       = names.SDNNode
	controllerName = names.SDNController

	// CNIConfigFile is written by a node's daemon once it can serve pods.
	CNIConfigFile = "80-openshift-network.conf"
)

// Render adds only the CRDs unless OpenShiftSDN is the default network or part of a live migration. Its spec must have its defaults.
func Render(in *render.Input, out *render.Builder) error {
	live := config.MigratesLive(&in.Spec)
	if err := crd.Add(out, "clusternetworks", "hostsubnets", "netnamespaces", "egressnetworkpolicies"); err != nil || in.Spec.DefaultNetwork.Type != operv1.NetworkTypeOpenShiftSDN && !live {
		return err
	}
	network, err := clusterNetwork(&in.Spec)
	if err != nil {
		return err
	}
	proxy, err := proxyConfig(&in.Spec)
	if err != nil {
		return err
	}
	out.Add(build.Namespace(namespace, "The cluster's default network, OpenShiftSDN").
		WithLabels(build.Labels{"name": namespace}).WithLabels(build.RunLevelZero()).WithLabels(build.PodSecurity("privileged")))
	out.Add(build.If(!live, build.HostNetwork()...)...) // OVN-Kubernetes has these too, and the console's features
	out.Add(access(in)...)
	if in.Spec.DefaultNetwork.OpenShiftSDNConfig.Mode == operv1.SDNModeMultitenant {
		out.Add(sharedNetNamespaces()...)
	}
	out.Add(mtuOverride(&in.Spec)...)
	out.Add(network, proxy)
	controllers, nodes := controller(in), node(in)
	if live {
		besideOVN(nodes, controllers)
	} else {
		out.Add(build.ConsoleFeatures())
	}
	out.Add(controllers, nodes,
		build.FlowSchema(namespace, nodeName, controllerName).
			WithAnnotations(build.Labels{"include.release.openshift.io/self-managed-high-availability": "true"}))
	out.Add(monitoring()...)
	return nil
}

// PluginName is what a ClusterNetwork calls a mode.
func PluginName(mode operv1.SDNMode) string {
	return "redhat/openshift-ovs-" + strings.ToLower(string(mode))
}

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: networkv1.GroupVersion.String(), Kind: kind}
}

// clusterNetwork is where the daemons and the controller read the configuration.
func clusterNetwork(spec *operv1.NetworkSpec) (*networkv1.ClusterNetwork, error) {
	sdn := spec.DefaultNetwork.OpenShiftSDNConfig
	network := &networkv1.ClusterNetwork{
		TypeMeta: typeOf("ClusterNetwork"), ObjectMeta: metav1.ObjectMeta{Name: networkv1.ClusterNetworkDefault},
		PluginName: PluginName(sdn.Mode), ServiceNetwork: spec.ServiceNetwork[0], VXLANPort: sdn.VXLANPort, MTU: sdn.MTU,
	}
	for _, entry := range spec.ClusterNetwork {
		if _, _, err := net.ParseCIDR(entry.CIDR); err != nil || entry.HostPrefix > 32 {
			return nil, fmt.Errorf("spec.clusterNetwork: %q with hostPrefix %d is no IPv4 range", entry.CIDR, entry.HostPrefix)
		}
		network.ClusterNetworks = append(network.ClusterNetworks, networkv1.ClusterNetworkEntry{CIDR: entry.CIDR, HostSubnetLength: 32 - entry.HostPrefix})
	}
	network.Network, network.HostSubnetLength = network.ClusterNetworks[0].CIDR, network.ClusterNetworks[0].HostSubnetLength
	return network, nil
}

// sharedNetNamespaces are the exceptions from the isolation of Multitenant mode.
func sharedNetNamespaces() (objects []any) {
	const everyone, controlPlane = 0, 1
	add := func(id uint32, namespaces ...string) {
		for _, name := range namespaces {
			objects = append(objects, &networkv1.NetNamespace{TypeMeta: typeOf("NetNamespace"), ObjectMeta: metav1.ObjectMeta{Name: name}, NetName: name, NetID: id})
		}
	}
	add(everyone, "openshift-dns", "openshift-image-registry", "openshift-ingress", "openshift-kube-apiserver", "openshift-kube-apiserver-operator",
		"openshift-monitoring", "openshift-operator-lifecycle-manager", "openshift-user-workload-monitoring")
	add(controlPlane, "kube-system", "openshift-ansible-service-broker", "openshift-apiserver", "openshift-authentication", "openshift-authentication-operator",
		"openshift-etcd", "openshift-etcd-operator", "openshift-service-catalog-apiserver", "openshift-service-catalog-controller-manager",
		"openshift-template-service-broker")
	return objects
}

func access(in *render.Input) []any {
	const (
		own            = "clusternetworks egressnetworkpolicies hostsubnets netnamespaces"
		manage         = build.Read + " create update patch delete"
		controllerRole = "openshift-sdn-controller"
		election       = controllerRole + "-leaderelection"
	)
	return []any{
		core.ServiceAccount(nodeName, namespace),
		rbac.ClusterRole(namespace).
			WithRules(
				build.Allow(build.Read, networkv1.GroupName, own),
				build.Allow(build.Read, "", "endpoints namespaces nodes pods services"),
				build.Allow("list watch", "discovery.k8s.io", "endpointslices"),
				build.Allow(build.Read, "networking.k8s.io", "networkpolicies"),
				build.RecordEvents()).
			WithRules(liveRules(in)...).
			WithRules(build.ReviewClients()...),
		build.ClusterRoleBinding(namespace, namespace, build.Account(nodeName, namespace)),

		core.ServiceAccount(controllerName, namespace),
		rbac.ClusterRole(controllerRole).
			WithRules(
				build.Allow(manage, networkv1.GroupName, own),
				build.Allow(manage, "cloud.network.openshift.io", "cloudprivateipconfigs"),
				build.Allow(build.Read, "", "namespaces nodes"),
				build.Allow("patch update", "", "nodes/status")).
			WithRules(build.ReviewClients()...),
		build.ClusterRoleBinding(controllerRole, controllerRole, build.Account(controllerName, namespace)),
		rbac.Role(election, namespace).WithRules(
			build.Allow(build.Read+" create update patch", "", "configmaps"),
			build.Allow("create get list update", "coordination.k8s.io", "leases"),
			build.RecordEvents()),
		build.RoleBinding(election, namespace, election, build.Account(controllerName, namespace)),
	}
}
