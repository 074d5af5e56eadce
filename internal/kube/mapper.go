package kube

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Discovery takes no context, so it needs a deadline of its own.
const discoveryTimeout = 10 * time.Second

// mapper knows netop's own kinds, and asks the API server about any other.
// A cluster's discovery document is larger than all else that an instance keeps.
type mapper struct {
	meta.RESTMapper

	known  []knownKind
	groups rest.Interface
}

func newMapper(config *rest.Config, httpClient *http.Client) (meta.RESTMapper, error) {
	limited := *httpClient
	limited.Timeout = cmp.Or(limited.Timeout, discoveryTimeout)
	discovered, err := apiutil.NewDynamicRESTMapper(config, &limited)
	if err != nil {
		return nil, err
	}
	groups, err := discovery.NewDiscoveryClientForConfigAndClient(config, &limited)
	return &mapper{RESTMapper: discovered, known: knownKinds(), groups: groups.RESTClient()}, err
}

func (m *mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	for _, k := range m.known {
		if k.kind == kind.Kind && k.group == kind.Group && (len(versions) == 0 || slices.Contains(versions, k.version)) {
			version := schema.GroupVersion{Group: k.group, Version: k.version}
			return &meta.RESTMapping{Resource: version.WithResource(k.resource), GroupVersionKind: version.WithKind(k.kind), Scope: k.scope}, nil
		}
	}
	return m.RESTMapper.RESTMapping(kind, versions...)
}

func (m *mapper) KindFor(resource schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	for _, k := range m.known {
		if k.resource == resource.Resource && k.group == resource.Group && (resource.Version == "" || resource.Version == k.version) {
			return schema.GroupVersionKind{Group: k.group, Version: k.version, Kind: k.kind}, nil
		}
	}
	kind, err := m.RESTMapper.KindFor(resource)
	if !meta.IsNoMatchError(err) || resource.Version != "" || resource.Group == "" {
		return kind, err
	}
	// controller-runtime's mapper remembers a group's versions for good, and a new CRD may have added one.
	var group metav1.APIGroup
	if groupErr := m.groups.Get().AbsPath("/apis", resource.Group).Do(context.Background()).Into(&group); groupErr != nil && !apierrors.IsNotFound(groupErr) {
		return kind, groupErr
	}
	for _, version := range group.Versions {
		if kind, err := m.RESTMapper.KindFor(resource.GroupResource().WithVersion(version.Version)); !meta.IsNoMatchError(err) {
			return kind, err
		}
	}
	return kind, err
}

type knownKind struct {
	group, version, kind, resource string
	scope                          meta.RESTScope
}

func knownKinds() []knownKind {
	namespaced, cluster := meta.RESTScopeNamespace, meta.RESTScopeRoot
	return []knownKind{
		{"", "v1", "ConfigMap", "configmaps", namespaced},
		{"", "v1", "Endpoints", "endpoints", namespaced},
		{"", "v1", "Event", "events", namespaced},
		{"", "v1", "Namespace", "namespaces", cluster},
		{"", "v1", "Node", "nodes", cluster},
		{"", "v1", "Pod", "pods", namespaced},
		{"", "v1", "ResourceQuota", "resourcequotas", namespaced},
		{"", "v1", "Secret", "secrets", namespaced},
		{"", "v1", "Service", "services", namespaced},
		{"", "v1", "ServiceAccount", "serviceaccounts", namespaced},
		{"admissionregistration.k8s.io", "v1", "ValidatingAdmissionPolicy", "validatingadmissionpolicies", cluster},
		{"admissionregistration.k8s.io", "v1", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", cluster},
		{"admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", cluster},
		{"apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions", cluster},
		{"apps", "v1", "DaemonSet", "daemonsets", namespaced},
		{"apps", "v1", "Deployment", "deployments", namespaced},
		{"apps", "v1", "StatefulSet", "statefulsets", namespaced},
		{"batch", "v1", "Job", "jobs", namespaced},
		{"certificates.k8s.io", "v1", "CertificateSigningRequest", "certificatesigningrequests", cluster},
		{"config.openshift.io", "v1", "APIServer", "apiservers", cluster},
		{"config.openshift.io", "v1", "ClusterOperator", "clusteroperators", cluster},
		{"config.openshift.io", "v1", "ClusterVersion", "clusterversions", cluster},
		{"config.openshift.io", "v1", "FeatureGate", "featuregates", cluster},
		{"config.openshift.io", "v1", "Infrastructure", "infrastructures", cluster},
		{"config.openshift.io", "v1", "Network", "networks", cluster},
		{"config.openshift.io", "v1", "Proxy", "proxies", cluster},
		{"console.openshift.io", "v1", "ConsolePlugin", "consoleplugins", cluster},
		{"controlplane.operator.openshift.io", "v1alpha1", "PodNetworkConnectivityCheck", "podnetworkconnectivitychecks", namespaced},
		{"coordination.k8s.io", "v1", "Lease", "leases", namespaced},
		{"discovery.k8s.io", "v1", "EndpointSlice", "endpointslices", namespaced},
		{"flowcontrol.apiserver.k8s.io", "v1", "FlowSchema", "flowschemas", cluster},
		{"hypershift.openshift.io", "v1beta1", "HostedControlPlane", "hostedcontrolplanes", namespaced},
		{"k8s.cni.cncf.io", "v1", "NetworkAttachmentDefinition", "network-attachment-definitions", namespaced},
		{"machineconfiguration.openshift.io", "v1", "MachineConfig", "machineconfigs", cluster},
		{"machineconfiguration.openshift.io", "v1", "MachineConfigPool", "machineconfigpools", cluster},
		{"monitoring.coreos.com", "v1", "PrometheusRule", "prometheusrules", namespaced},
		{"monitoring.coreos.com", "v1", "ServiceMonitor", "servicemonitors", namespaced},
		{"monitoring.rhobs", "v1", "ServiceMonitor", "servicemonitors", namespaced},
		{"network.operator.openshift.io", "v1", "EgressRouter", "egressrouters", namespaced},
		{"network.operator.openshift.io", "v1", "OperatorPKI", "operatorpkis", namespaced},
		{"networking.k8s.io", "v1", "NetworkPolicy", "networkpolicies", namespaced},
		{"operator.openshift.io", "v1", "Console", "consoles", cluster},
		{"operator.openshift.io", "v1", "IngressController", "ingresscontrollers", namespaced},
		{"operator.openshift.io", "v1", "Network", "networks", cluster},
		{"rbac.authorization.k8s.io", "v1", "ClusterRole", "clusterroles", cluster},
		{"rbac.authorization.k8s.io", "v1", "ClusterRoleBinding", "clusterrolebindings", cluster},
		{"rbac.authorization.k8s.io", "v1", "Role", "roles", namespaced},
		{"rbac.authorization.k8s.io", "v1", "RoleBinding", "rolebindings", namespaced},
	}
}
