// Package dashboards publishes the networking dashboards of the OpenShift console.
//
// They are ConfigMaps in openshift-config-managed: grafana-dashboard-network-stats, and
// with OVN-Kubernetes grafana-dashboard-ovn-health. promtool accepts their queries, but no
// console has drawn them.
package dashboards
