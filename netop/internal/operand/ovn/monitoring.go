package ovn

import (
	"fmt"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

func (n *network) monitoring() []any {
	const service = "ovn-kubernetes-node"
	pods := build.App(names.OVNNode)
	objects := append(build.PrometheusAccess(names.OVNNamespace),
		build.MetricsService(service, names.OVNNamespace, pods,
			build.ServicePort("metrics", publicNodeMetricsPort), build.ServicePort("ovn-metrics", publicOVNMetricsPort)).
			WithAnnotations(build.ServingCert(nodeCertificate)),
		build.ServiceMonitor("monitor-ovn-node", names.OVNNamespace, pods,
			build.Scrape("metrics", service, names.OVNNamespace), build.Scrape("ovn-metrics", service, names.OVNNamespace)),
		build.PrometheusRule("networking-rules", names.OVNNamespace, "cluster-network-operator-ovn.rules", nodeAlerts()...))
	return append(objects, n.controlPlaneMonitoring()...)
}

func (n *network) controlPlaneMonitoring() []any {
	const service, monitor = "ovn-kubernetes-control-plane", "monitor-ovn-control-plane-metrics"
	pods, namespace := build.App(names.OVNControlPlane), names.OVNNamespace
	if n.Hosted != nil {
		namespace = n.Hosted.Namespace
	}
	metrics := build.MetricsService(service, namespace, pods, build.ServicePort("metrics", publicManagerMetricsPort))
	alerts := build.PrometheusRule("master-rules", namespace, "cluster-network-operator-master.rules", append(recordings(), controlPlaneAlerts(namespace)...)...)
	if n.Hosted == nil {
		return []any{
			metrics.WithAnnotations(build.ServingCert(controlPlaneCertificate)),
			build.ServiceMonitor(monitor, namespace, pods, build.Scrape("metrics", service, namespace)),
			alerts,
		}
	}
	return []any{
		metrics.WithAnnotations(build.HostedServingCert(n.Hosted, controlPlaneCertificate)).WithAnnotations(build.Management()),
		build.HostedServiceMonitor(n.Hosted, monitor, service, controlPlaneCertificate, pods),
		alerts.WithAnnotations(build.Management()),
	}
}

// recordings are the series that telemetry reports.
func recordings() []build.Rule {
	highest := func(metric, by string) build.Rule {
		return build.Rule{Record: "cluster:" + metric + ":max", Expr: fmt.Sprintf("max by (%s) (%s)", by, metric)}
	}
	return []build.Rule{
		highest("ovnkube_controller_egress_routing_via_host", ""),
		highest("ovnkube_controller_admin_network_policies_db_objects", "table_name"),
		highest("ovnkube_controller_baseline_admin_network_policies_db_objects", "table_name"),
		highest("ovnkube_controller_admin_network_policies_rules", "direction, action"),
		highest("ovnkube_controller_baseline_admin_network_policies_rules", "direction, action"),
		highest("ovnkube_clustermanager_user_defined_networks", "role, topology"),
		highest("ovnkube_clustermanager_cluster_user_defined_networks", "role, topology, transport"),
	}
}
