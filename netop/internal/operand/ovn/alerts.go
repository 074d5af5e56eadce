package ovn

import (
	"fmt"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

// Gauges are read through max_over_time, so that one failed scrape does not reset an alert.

type alert struct {
	name, severity, after, expr string
	summary, description        string
	// runbook is the page's name, if there is one.
	runbook string
}

func (a alert) rule() build.Rule {
	rule := build.Rule{
		Alert: a.name, Expr: a.expr, For: a.after,
		Labels:      build.Labels{"severity": a.severity},
		Annotations: build.Labels{"summary": a.summary, "description": a.description},
	}
	if a.runbook != "" {
		rule.Annotations["runbook_url"] = "https://github.com/openshift/runbooks/blob/master/alerts/cluster-network-operator/" + a.runbook + ".md"
	}
	return rule
}

func nodeAlerts() []build.Rule {
	const stuck = " Running pods keep their connections, but new pods, Services and policies do not take effect on that node."
	return []build.Rule{
		alert{
			name: "NodeWithoutOVNKubeNodePodRunning", severity: "warning", after: "20m", runbook: "NodeWithoutOVNKubeNodePodRunning",
			expr: `(kube_node_info unless on(node) (kube_pod_info{namespace="` + names.OVNNamespace + `",pod=~"ovnkube-node.*"}` +
				` or kube_node_labels{label_kubernetes_io_os="windows"})) > 0`,
			summary:     "Node {{ $labels.node }} has no ovnkube-node pod.",
			description: "Every Linux node needs one." + stuck,
		}.rule(),
		alert{
			name: "OVNKubernetesControllerDisconnectedSouthboundDatabase", severity: "warning", after: "10m",
			runbook:     "OVNKubernetesControllerDisconnectedSouthboundDatabase",
			expr:        "max_over_time(ovn_controller_southbound_database_connected[5m]) == 0",
			summary:     "ovn-controller on {{ $labels.node }} has lost its southbound database.",
			description: "Check the sbdb and ovn-controller containers." + stuck,
		}.rule(),
		cniErrors("OVNKubernetesNodePodAddError", "ADD", "set up"),
		cniErrors("OVNKubernetesNodePodDeleteError", "DEL", "tear down"),
		alert{
			name: "OVNKubernetesResourceRetryFailure", severity: "warning",
			expr:        "increase(ovnkube_resource_retry_failures_total[10m]) > 0",
			summary:     "OVN-Kubernetes has given up on an object.",
			description: "Its retries ran out, so the object has no effect. The ovnkube logs name it, and say whether it is invalid.",
		}.rule(),
		overflow("OVNKubernetesNodeOVSOverflowUserspace", "ovs_vswitchd_netlink_overflow", "ovs-vswitchd"),
		overflow("OVNKubernetesNodeOVSOverflowKernel", "ovs_vswitchd_dp_flows_lookup_lost", "The openvswitch kernel module"),
		alert{
			name: "NorthboundStale", severity: "warning", after: "10m", runbook: "NorthboundStaleAlert",
			expr:        "time() - max_over_time(ovnkube_controller_nb_e2e_timestamp[5m]) > 120",
			summary:     "The northbound database of {{ $labels.instance }} is over two minutes out of date.",
			description: "Check the ovnkube-controller and nbdb containers." + stuck,
		}.rule(),
		alert{
			name: "SouthboundStale", severity: "warning", after: "10m", runbook: "SouthboundStaleAlert",
			expr:        "max_over_time(ovnkube_controller_nb_e2e_timestamp[5m]) - max_over_time(ovnkube_controller_sb_e2e_timestamp[5m]) > 120",
			summary:     "The southbound database of {{ $labels.instance }} is over two minutes behind the northbound one.",
			description: "Check the northd and sbdb containers." + stuck,
		}.rule(),
		busyDatabase("OVNKubernetesNorthboundDatabaseCPUUsageHigh", "nbdb"),
		busyDatabase("OVNKubernetesSouthboundDatabaseCPUUsageHigh", "sbdb"),
		alert{
			name: "OVNKubernetesNorthdInactive", severity: "warning", after: "10m", runbook: "OVNKubernetesNorthdInactive",
			expr:        "count by (instance, name, namespace) (ovn_northd_status != 1) > 0",
			summary:     "ovn-northd on {{ $labels.instance }} is paused or on standby.",
			description: "Check the northd container." + stuck,
		}.rule(),
	}
}

func cniErrors(name, command, action string) build.Rule {
	rate := func(filter string) string {
		return fmt.Sprintf(`sum by (instance, namespace) (rate(ovnkube_node_cni_request_duration_seconds_count{command=%q%s}[5m]))`, command, filter)
	}
	return alert{
		name: name, severity: "warning", after: "15m",
		expr:        rate(`,err="true"`) + " / " + rate("") + " > 0.1",
		summary:     "OVN-Kubernetes often fails to " + action + " a pod's network.",
		description: "Over a tenth of the CNI " + command + " requests on {{ $labels.instance }} fail. The kubelet keeps trying.",
	}.rule()
}

func overflow(name, counter, who string) build.Rule {
	return alert{
		name: name, severity: "warning", after: "15m",
		expr:        "increase(" + counter + "[5m]) > 0",
		summary:     who + " is losing packets.",
		description: "A netlink socket buffer on {{ $labels.instance }} keeps overflowing.",
	}.rule()
}

func busyDatabase(name, container string) build.Rule {
	return alert{
		name: name, severity: "info", after: "15m",
		expr:        fmt.Sprintf(`sum by (instance, name, namespace) (rate(container_cpu_usage_seconds_total{container=%q}[5m])) > 0.8`, container),
		summary:     container + " on {{ $labels.instance }} uses {{ $value | humanizePercentage }} of a CPU.",
		description: "The database can use only one, so changes to this node's network may be slow.",
	}.rule()
}

func controlPlaneAlerts(namespace string) []build.Rule {
	const stuck = " Running pods keep their connections, but new nodes get no subnet and egress IPs do not move."
	down := alert{
		name: "NoRunningOvnControlPlane", severity: "critical", after: "5m", runbook: "NoRunningOvnControlPlane",
		expr:        fmt.Sprintf(`absent(up{job=%q, namespace=%q} == 1)`, names.OVNControlPlane, namespace),
		summary:     "No " + names.OVNControlPlane + " pod is up.",
		description: "Prometheus can reach none of them." + stuck,
	}.rule()
	down.Labels["namespace"] = namespace // absent() of a comparison has no labels
	return []build.Rule{
		subnetsLow(4, "V4SubnetAllocationThresholdExceeded"),
		subnetsLow(6, ""),
		down,
		alert{
			name: "NoOvnClusterManagerLeader", severity: "critical", after: "5m", runbook: "NoOvnClusterManagerLeader",
			expr:        "max by (namespace) (max_over_time(ovnkube_clustermanager_leader[5m])) == 0",
			summary:     "No " + names.OVNControlPlane + " pod holds the lease.",
			description: "Only the leader does any work." + stuck,
		}.rule(),
	}
}

func subnetsLow(version int, runbook string) build.Rule {
	return alert{
		name: fmt.Sprintf("V%dSubnetAllocationThresholdExceeded", version), severity: "warning", after: "10m", runbook: runbook,
		expr:        fmt.Sprintf("ovnkube_clustermanager_allocated_v%[1]d_host_subnets / ovnkube_clustermanager_num_v%[1]d_host_subnets > 0.8", version),
		summary:     fmt.Sprintf("Nodes hold {{ $value | humanizePercentage }} of the IPv%d subnets.", version),
		description: "Once they run out, new nodes cannot run pods. Widen the cluster network before then.",
	}.rule()
}
