package openshiftsdn

import (
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

func certSecret(workload string) string { return workload + "-metrics-certs" }

func metricsProxy(in *render.Input, workload string, port, loopback int32) build.Container {
	return build.RBACProxy{
		Image: in.Release.Images.KubeRBACProxy, Port: port, Upstream: loopback,
		CertVolume: certSecret(workload), CertDir: "/etc/pki/tls/metrics-certs", AwaitCert: true,
	}.Container()
}

func monitoring() []any {
	objects := append(build.PrometheusAccess(namespace), build.PrometheusRule("networking-rules", namespace, "cluster-network-operator-sdn.rules", alerts()...))
	scrape := func(workload, portName string, port int32) {
		objects = append(objects,
			build.MetricsService(workload, namespace, build.App(workload), build.ServicePort(portName, port)).WithAnnotations(build.ServingCert(certSecret(workload))),
			build.ServiceMonitor("monitor-"+workload, namespace, build.App(workload), build.Scrape(portName, workload, namespace)))
	}
	scrape(nodeName, "metrics", nodeMetricsPort)
	scrape(controllerName, "controller-metrics", controllerMetricsPort)
	return objects
}

func alerts() []build.Rule {
	const (
		daemons = `kube_pod_info{namespace="` + namespace + `",pod=~"sdn-[^-]*"}`
		// topk drops the duplicates of a kube-state-metrics that is being replaced, on which a join would fail.
		withNode  = ` * on(namespace, pod) group_right() topk by (namespace, pod) (1, ` + daemons + `)`
		syncRates = `sum(rate(kubeproxy_sync_proxy_rules_duration_seconds_bucket[5m]))`
		thePod    = "Pod {{ $labels.pod }} on node {{ $labels.node }}"
		lagging   = "Traffic to Services may go to endpoints that are gone."
		offline   = "New pods cannot start on that node, and changes to Services and policies do not reach it."
	)
	warning := func(name, after, expr, summary, description string) build.Rule {
		return build.Rule{
			Alert: name, For: after, Expr: expr,
			Labels: build.Labels{"severity": "warning"}, Annotations: build.Labels{"summary": summary, "description": description},
		}
	}
	slowCluster := warning("ClusterProxyApplySlow", "", `histogram_quantile(0.95, `+syncRates+` by (le)) > 10`,
		"Across the cluster, writing Services to iptables is slow.", lagging)
	slowCluster.Labels["namespace"] = namespace
	return []build.Rule{
		warning("NodeWithoutSDNController", "10m",
			`count(kube_node_role{role="master"} == 1) != count(kube_pod_info{namespace="`+namespace+`",pod=~"sdn-controller.*"})`,
			"A control-plane node has no sdn-controller pod.", "One is enough to run the network, but there are fewer to take over from it."),
		warning("NodeWithoutSDNPod", "10m", `(kube_node_info unless on(node) topk by (node) (1, `+daemons+`)) > 0`,
			"Node {{ $labels.node }} has no sdn pod.", offline),
		warning("NodeProxyApplySlow", "", `histogram_quantile(0.95, `+syncRates+` by (le, namespace, pod))`+withNode+` > 15`,
			thePod+" is slow to write Services to iptables.", lagging),
		slowCluster,
		warning("NodeProxyApplyStale", "5m",
			`(kubeproxy_sync_proxy_rules_last_queued_timestamp_seconds - kubeproxy_sync_proxy_rules_last_timestamp_seconds)`+withNode+` > 30`,
			thePod+" has changes to Services that it has not written.", lagging),
		warning("SDNPodNotReady", "10m",
			`sum by(pod, namespace) (kube_pod_status_ready{condition="true",namespace="`+namespace+`"}) * on(pod, namespace) group_right() kube_pod_info == 0`,
			thePod+" is not ready.", offline),
	}
}
