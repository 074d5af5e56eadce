package observability

import (
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/operand/build"
)

const (
	extensionAPI = "olm.operatorframework.io/v1"
	collectorAPI = "flows.netobserv.io/v1beta2"

	// operator is the name of its package, its ClusterExtension and its namespace.
	operator = "netobserv-operator"
	account  = operator + "-installer"
	// flows is the namespace of the collector's pods.
	flows = "netobserv"
)

type named struct {
	Name string `json:"name"`
}

type extensionSpec struct {
	Namespace      string `json:"namespace"`
	ServiceAccount named  `json:"serviceAccount"`
	Source         struct {
		SourceType string `json:"sourceType"`
		Catalog    struct {
			PackageName string   `json:"packageName"`
			Channels    []string `json:"channels"`
		} `json:"catalog"`
	} `json:"source"`
}

// installer has the extension last, since OLM checks the account's rights first.
func installer() []any {
	spec := extensionSpec{Namespace: operator, ServiceAccount: named{account}}
	spec.Source.SourceType, spec.Source.Catalog.PackageName, spec.Source.Catalog.Channels = "Catalog", operator, []string{"stable"}
	subject := build.Account(account, operator)
	return []any{
		core.Namespace(operator),
		core.ServiceAccount(account, operator),
		clusterRole(),
		build.ClusterRoleBinding(account, account, subject),
		rbac.Role(account, operator).WithRules(
			build.Allow("create", rbacGroup, "roles rolebindings"),
			build.Allow(edit, rbacGroup, "roles rolebindings").WithResourceNames("netobserv-openshift-netobserv-operator-prometheus")),
		build.RoleBinding(account, operator, account, subject),
		build.NewCustom(extensionAPI, "ClusterExtension", operator, "", spec),
	}
}

const (
	rbacGroup = "rbac.authorization.k8s.io"
	edit      = "delete get patch update"
)

// clusterRole has what the operator's bundle holds and grants: OLM lets an account hand on only rights that it has.
func clusterRole() *rbac.ClusterRoleApplyConfiguration {
	const (
		manage             = build.Read + " create delete patch update"
		webhooks, admitter = "validatingwebhookconfigurations", "admissionregistration.k8s.io"
		crds, extensions   = "customresourcedefinitions", "apiextensions.k8s.io"
		netobserv, olm     = "flows.netobserv.io", "olm.operatorframework.io"
	)
	return rbac.ClusterRole(account).WithRules(build.ReviewClients()...).WithRules(
		build.Allow(manage, "", "configmaps namespaces persistentvolumeclaims secrets serviceaccounts services"),
		build.Allow(manage, "apps", "daemonsets deployments"),
		build.Allow(manage, "autoscaling", "horizontalpodautoscalers"),
		build.Allow(manage, "bpfman.io", "clusterbpfapplications"),
		build.Allow(manage, "console.openshift.io", "consoleplugins"),
		build.Allow(manage, "coordination.k8s.io", "leases"),
		build.Allow(manage, "monitoring.coreos.com", "prometheusrules servicemonitors"),
		build.Allow(manage, "networking.k8s.io", "networkpolicies"),
		build.Allow(manage, netobserv, "flowcollectors flowcollectorslices flowmetrics"),
		build.Allow(manage, rbacGroup, "clusterrolebindings clusterroles"),

		build.Allow(build.Read, "", "endpoints nodes pods"),
		build.Allow(build.Read, "apiregistration.k8s.io", "apiservices"),
		build.Allow(build.Read, "apps", "replicasets"),
		build.Allow(build.Read, "config.openshift.io", "clusterversions networks"),
		build.Allow(build.Read, "discovery.k8s.io", "endpointslices"),
		build.Allow(build.Read, "k8s.ovn.org", "clusteruserdefinednetworks userdefinednetworks"),
		build.Allow(build.Read, "loki.grafana.com", "lokistacks"),
		build.Allow(build.Read, "operator.openshift.io", "networks"),

		build.Allow("create patch", "", "events"),
		build.Allow("create list watch", admitter, webhooks),
		build.Allow(edit, admitter, webhooks).WithResourceNames("flowcollectorconversionwebhook.netobserv.io", "flowmetricvalidationwebhook.netobserv.io"),
		build.Allow(build.Read+" create patch update", extensions, crds),
		build.Allow("patch update", extensions, crds+"/status"),
		build.Allow("delete", extensions, crds).WithResourceNames("flowcollectors."+netobserv, "flowcollectorslices."+netobserv, "flowmetrics."+netobserv),
		build.Allow("get patch update", "bpfman.io", "clusterbpfapplications/status"),
		build.Allow("get patch update", netobserv, "flowcollectors/status flowcollectorslices/status flowmetrics/status"),
		build.Allow("update", netobserv, "flowcollectors/finalizers"),
		build.Allow("create get", "loki.grafana.com", "network").WithResourceNames("logs"),
		build.Allow("create", "metrics.k8s.io", "pods"),
		build.Allow("update", olm, "clusterextensions/finalizers").WithResourceNames(operator),
		build.Allow("update", olm, "clusterobjectsets/finalizers").WithResourceNames(operator+"-1"),
		build.Allow(build.Read+" update", "operator.openshift.io", "consoles"),
		build.Allow("list watch", rbacGroup, "roles"),
		build.Allow(build.Read+" create delete update", rbacGroup, "rolebindings"),
		build.Allow("create list update watch", "security.openshift.io", "securitycontextconstraints"),
		build.Allow("use", "security.openshift.io", "securitycontextconstraints").WithResourceNames("hostnetwork"))
}

type metrics struct {
	Server struct {
		TLS struct {
			Type string `json:"type"`
		} `json:"tls"`
	} `json:"server"`
}

type collectorSpec struct {
	Namespace       string `json:"namespace"`
	DeploymentModel string `json:"deploymentModel"`
	Agent           struct {
		Type string `json:"type"`
		EBPF struct {
			Features []string `json:"features"`
			Sampling int32    `json:"sampling"`
			Metrics  metrics  `json:"metrics"`
		} `json:"ebpf"`
	} `json:"agent"`
	Processor struct {
		Metrics metrics `json:"metrics"`
	} `json:"processor"`
	Loki struct {
		Enable bool `json:"enable"`
	} `json:"loki"`
}

// collector samples one packet in 400, and keeps metrics only.
func collector() []any {
	var overTLS metrics
	overTLS.Server.TLS.Type = "Auto"
	spec := collectorSpec{Namespace: flows, DeploymentModel: "Service"}
	spec.Agent.Type, spec.Agent.EBPF.Features, spec.Agent.EBPF.Sampling = "eBPF", []string{"DNSTracking"}, 400
	spec.Agent.EBPF.Metrics, spec.Processor.Metrics = overTLS, overTLS
	return []any{core.Namespace(flows), build.NewCustom(collectorAPI, "FlowCollector", marks.Singleton, "", spec)}
}
