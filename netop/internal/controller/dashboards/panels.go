package dashboards

// networkStats needs only the kubelet's and the node exporter's metrics, so it suits any network plugin.
func networkStats() dashboard {
	// The root cgroup has the node's own interfaces; every pod on the host network repeats them.
	rate := func(counter string) string { return `rate(container_network_` + counter + `_total{id="/"}[5m])` }
	both := func(counter string) string { return rate("receive_"+counter) + " + " + rate("transmit_"+counter) }
	byNode := func(title string, format unit, expr string) panel {
		return graph(title, format, "{{node}}", "topk(10, sum by (node) ("+expr+"))")
	}
	byInterface := func(title string, format unit, expr string) panel {
		return graph(title, format, "{{interface}}", "topk(10, sum by (interface) ("+expr+"))")
	}
	return newDashboard("Networking / Linux Subsystem Stats",
		section("All interfaces of all nodes",
			figure("Received", bytesPerSecond, "sum("+rate("receive_bytes")+")"),
			figure("Sent", bytesPerSecond, "sum("+rate("transmit_bytes")+")"),
			figure("Dropped", packetRate, "sum("+both("packets_dropped")+")"),
			figure("Errors", packetRate, "sum("+both("errors")+")")),
		section("Top ten nodes",
			byNode("Received", bytesPerSecond, rate("receive_bytes")),
			byNode("Sent", bytesPerSecond, rate("transmit_bytes")),
			byNode("Dropped", packetRate, both("packets_dropped")),
			byNode("Errors", packetRate, both("errors"))),
		section("Top ten interface names",
			byInterface("Received", bytesPerSecond, rate("receive_bytes")),
			byInterface("Sent", bytesPerSecond, rate("transmit_bytes")),
			byInterface("Dropped", packetRate, both("packets_dropped")),
			byInterface("Errors", packetRate, both("errors"))),
		section("Kernel",
			graph("Fullest connection tracking tables", fraction, "{{instance}}",
				"topk(10, node_nf_conntrack_entries / node_nf_conntrack_entries_limit)"),
			graph("Share of TCP segments sent again", fraction, "{{instance}}",
				"topk(10, rate(node_netstat_Tcp_RetransSegs[5m]) / rate(node_netstat_Tcp_OutSegs[5m]))")))
}

func ovnHealth() dashboard {
	const (
		cni        = "ovnkube_node_cni_request_duration_seconds"
		containers = `{namespace="openshift-ovn-kubernetes",container!="",container!="POD"}`
		vswitchd   = `{id="/system.slice/ovs-vswitchd.service"}`
	)
	slowest := func(histogram, by string) string {
		return "histogram_quantile(0.99, sum by (" + by + ") (rate(" + histogram + "_bucket[5m])))"
	}
	subnetsInUse := func(family string) string {
		return "max(ovnkube_clustermanager_allocated_" + family + "_host_subnets / (ovnkube_clustermanager_num_" + family + "_host_subnets > 0))"
	}
	return newDashboard("Networking / Infrastructure",
		section("Now",
			figure("Cluster manager leaders", count, "sum(ovnkube_clustermanager_leader)"),
			figure("Nodes cut off from their southbound database", count, "sum(ovn_controller_southbound_database_connected == bool 0)"),
			figure("IPv4 node subnets in use", fraction, subnetsInUse("v4")),
			figure("IPv6 node subnets in use", fraction, subnetsInUse("v6"))),
		section("Setting up pods",
			graph("CNI requests a second", count, "{{command}}", "sum by (command) (rate("+cni+"_count[5m]))"),
			graph("Failed CNI requests a second", count, "{{command}}", "sum by (command) (rate("+cni+`_count{err="true"}[5m]))`),
			graph("CNI request time, 99th percentile", seconds, "{{command}}", slowest(cni, "le, command")),
			graph("From scheduling to a logical port, 99th percentile", seconds, "all nodes", slowest("ovnkube_controller_pod_creation_latency_seconds", "le"))),
		section("Connectivity checks",
			graph("Slowest connections", seconds, "{{targetEndpoint}}",
				"topk(10, max by (targetEndpoint) (pod_network_connectivity_check_tcp_connect_latency_gauge)) / 1e9"),
			graph("Failed connections in five minutes", count, "{{targetEndpoint}}",
				`sum by (targetEndpoint) (increase(pod_network_connectivity_check_count{tcpConnect="failure"}[5m]))`)),
		section("Top ten consumers",
			graph("OVN-Kubernetes CPU cores", count, "{{pod}}", "topk(10, sum by (pod) (rate(container_cpu_usage_seconds_total"+containers+"[5m])))"),
			graph("OVN-Kubernetes memory", bytes, "{{pod}}", "topk(10, sum by (pod) (container_memory_working_set_bytes"+containers+"))"),
			graph("Open vSwitch CPU cores", count, "{{node}}", "topk(10, sum by (node) (rate(container_cpu_usage_seconds_total"+vswitchd+"[5m])))"),
			graph("Open vSwitch memory", bytes, "{{node}}", "topk(10, max by (node) (container_memory_rss"+vswitchd+"))")))
}
