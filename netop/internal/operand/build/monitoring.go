package build

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/netop/render"
)

const monitoringAPI = "monitoring.coreos.com/v1"

// ServiceMonitorSpec says which Services Prometheus scrapes, and how.
type ServiceMonitorSpec struct {
	Endpoints         []Endpoint           `json:"endpoints"`
	JobLabel          string               `json:"jobLabel,omitempty"`
	NamespaceSelector namespaceSelector    `json:"namespaceSelector"`
	Selector          metav1.LabelSelector `json:"selector"`
}

type namespaceSelector struct {
	MatchNames []string `json:"matchNames"`
}

// Endpoint is one scraped port.
type Endpoint struct {
	Port              string                    `json:"port"`
	Scheme            string                    `json:"scheme"`
	Interval          string                    `json:"interval,omitempty"`
	HonorLabels       bool                      `json:"honorLabels,omitempty"`
	BearerTokenFile   string                    `json:"bearerTokenFile,omitempty"`
	BearerTokenSecret *corev1.SecretKeySelector `json:"bearerTokenSecret,omitempty"`
	TLSConfig         TLSConfig                 `json:"tlsConfig"`
	Relabelings       []relabeling              `json:"relabelings,omitempty"`
	MetricRelabelings []relabeling              `json:"metricRelabelings,omitempty"`
}

// TLSConfig is how Prometheus and its target recognise each other.
type TLSConfig struct {
	ServerName         string                    `json:"serverName,omitempty"`
	InsecureSkipVerify bool                      `json:"insecureSkipVerify,omitempty"`
	CAFile             string                    `json:"caFile,omitempty"`
	CA                 *keySource                `json:"ca,omitempty"`
	Cert               *keySource                `json:"cert,omitempty"`
	KeySecret          *corev1.SecretKeySelector `json:"keySecret,omitempty"`
}

type keySource struct {
	ConfigMap *corev1.ConfigMapKeySelector `json:"configMap,omitempty"`
	Secret    *corev1.SecretKeySelector    `json:"secret,omitempty"`
}

type relabeling struct {
	Action      string `json:"action"`
	Replacement string `json:"replacement"`
	TargetLabel string `json:"targetLabel"`
}

// Scrape has the cluster's Prometheus read a Service's named port every 30 seconds.
func Scrape(port, service, namespace string) Endpoint {
	return Endpoint{ //nolint:gosec // a token's path is not a token
		Port: port, Scheme: "https", Interval: "30s",
		BearerTokenFile: "/var/run/secrets/kubernetes.io/serviceaccount/token",
		TLSConfig: TLSConfig{
			CAFile:     "/etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt",
			ServerName: service + "." + namespace + ".svc",
		},
	}
}

// ServiceMonitor scrapes the Services of its own namespace that have the
// labels. It has those labels too, and its job is named by their app label.
func ServiceMonitor(name, namespace string, services Labels, endpoints ...Endpoint) *Custom[ServiceMonitorSpec] {
	return NewCustom(monitoringAPI, "ServiceMonitor", name, namespace, ServiceMonitorSpec{
		Endpoints:         endpoints,
		JobLabel:          "app",
		NamespaceSelector: namespaceSelector{MatchNames: []string{namespace}},
		Selector:          metav1.LabelSelector{MatchLabels: maps.Clone(services)},
	}).WithLabels(services).WithAnnotations(IgnoreErrors())
}

// HostedServiceMonitor has the management cluster scrape the port named
// metrics of a Service there, presenting the certificate in certSecret.
func HostedServiceMonitor(hosted *render.Hosted, name, service, certSecret string, services Labels) *Custom[ServiceMonitorSpec] {
	secretKey := func(key string) *corev1.SecretKeySelector {
		return &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: certSecret}, Key: key}
	}
	endpoint := Scrape("metrics", service, hosted.Namespace)
	endpoint.BearerTokenFile, endpoint.BearerTokenSecret = "", &corev1.SecretKeySelector{}
	endpoint.TLSConfig = TLSConfig{
		ServerName: endpoint.TLSConfig.ServerName,
		CA: &keySource{ConfigMap: &corev1.ConfigMapKeySelector{
			LocalObjectReference: corev1.LocalObjectReference{Name: hosted.Settings.CAConfigMap}, Key: hosted.Settings.CAConfigMapKey,
		}},
		Cert:      &keySource{Secret: secretKey(corev1.TLSCertKey)},
		KeySecret: secretKey(corev1.TLSPrivateKeyKey),
	}
	endpoint.Relabelings = []relabeling{{Action: "replace", Replacement: hosted.ControlPlane.ClusterID, TargetLabel: "_id"}}
	endpoint.MetricRelabelings = endpoint.Relabelings

	monitor := ServiceMonitor(name, hosted.Namespace, services, endpoint).WithAnnotations(Management())
	if hosted.Settings.RHOBSMonitoring {
		monitor.APIVersion = "monitoring.rhobs/v1"
	}
	return monitor
}

// PrometheusRuleSpec holds alerting and recording rules.
type PrometheusRuleSpec struct {
	Groups []RuleGroup `json:"groups"`
}

// RuleGroup is a list of rules that are evaluated together.
type RuleGroup struct {
	Name  string `json:"name"`
	Rules []Rule `json:"rules"`
}

// Rule has either Alert or Record set.
type Rule struct {
	Alert       string `json:"alert,omitempty"`
	Record      string `json:"record,omitempty"`
	Expr        string `json:"expr"`
	For         string `json:"for,omitempty"`
	Labels      Labels `json:"labels,omitempty"`
	Annotations Labels `json:"annotations,omitempty"`
}

// PrometheusRule is one group of rules for the cluster's Prometheus.
func PrometheusRule(name, namespace, group string, rules ...Rule) *Custom[PrometheusRuleSpec] {
	return NewCustom(monitoringAPI, "PrometheusRule", name, namespace, PrometheusRuleSpec{Groups: []RuleGroup{{Name: group, Rules: rules}}}).
		WithLabels(Labels{"prometheus": "k8s", "role": "alert-rules"}).
		WithAnnotations(IgnoreErrors())
}

// PrometheusAccess is the Role and binding with which Prometheus finds a namespace's targets.
func PrometheusAccess(namespace string) []any {
	const name = "prometheus-k8s"
	return []any{
		rbac.Role(name, namespace).WithRules(Allow(Read, "", "services endpoints pods")),
		RoleBinding(name, namespace, name, Account(name, "openshift-monitoring")),
	}
}

// ServingCert is the annotation that has service-ca issue a Service's certificate.
func ServingCert(secret string) Labels {
	return Labels{"service.beta.openshift.io/serving-cert-secret-name": secret}
}

// AlphaServingCert is the older spelling of [ServingCert], for the Services that have always had it.
func AlphaServingCert(secret string) Labels {
	return Labels{"service.alpha.openshift.io/serving-cert-secret-name": secret}
}

// ServicePort leads to the same port of the pods.
func ServicePort(name string, port int32) *core.ServicePortApplyConfiguration {
	return core.ServicePort().WithName(name).WithProtocol(corev1.ProtocolTCP).WithPort(port).WithTargetPort(intstr.FromInt32(port))
}

// HeadlessService leads to each of the pods with the labels.
func HeadlessService(name, namespace string, pods Labels, ports ...*core.ServicePortApplyConfiguration) *core.ServiceApplyConfiguration {
	return core.Service(name, namespace).WithSpec(core.ServiceSpec().
		WithType(corev1.ServiceTypeClusterIP).
		WithClusterIP(corev1.ClusterIPNone).
		WithSelector(pods).
		WithPorts(ports...))
}

// MetricsService is a headless Service that has its pods' labels, and lists those that are not ready too.
func MetricsService(name, namespace string, pods Labels, ports ...*core.ServicePortApplyConfiguration) *core.ServiceApplyConfiguration {
	service := HeadlessService(name, namespace, pods, ports...).WithLabels(pods)
	service.Spec.WithPublishNotReadyAddresses(true)
	return service
}
