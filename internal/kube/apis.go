package kube

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

// API is what a connection knows of a group without asking the server.
type API struct {
	GroupVersion string
	// Install adds the Go types. Nil: there are none.
	Install func(*runtime.Scheme) error
	// Namespaced and Cluster are kinds, by their scope.
	Namespaced, Cluster []string
	// Plural is the resource of the only kind, if that does not follow from its name.
	Plural string
}

// Kinds are the Go types and the resources of some APIs. They never change, so connections can share them.
type Kinds struct {
	scheme   *runtime.Scheme
	codecs   serializer.CodecFactory
	mappings []meta.RESTMapping
}

// NewKinds has those of any OpenShift operator, and more.
func NewKinds(more ...API) (*Kinds, error) {
	apis, scheme := append(commonAPIs(), more...), runtime.NewScheme()
	for _, api := range apis {
		if api.Install == nil {
			continue
		}
		if err := api.Install(scheme); err != nil {
			return nil, fmt.Errorf("adding the Go types of %s: %w", api.GroupVersion, err)
		}
	}
	return &Kinds{scheme: scheme, codecs: serializer.NewCodecFactory(scheme), mappings: mappingsOf(apis)}, nil
}

// commonAPIs are those of any OpenShift operator.
func commonAPIs() []API {
	return []API{
		{
			GroupVersion: "v1", Install: corev1.AddToScheme, Cluster: []string{"Namespace", "Node"},
			Namespaced: []string{"ConfigMap", "Endpoints", "Event", "Pod", "ResourceQuota", "Secret", "Service", "ServiceAccount"},
		},
		{GroupVersion: "admissionregistration.k8s.io/v1", Cluster: []string{"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration"}},
		{GroupVersion: "apiextensions.k8s.io/v1", Cluster: []string{"CustomResourceDefinition"}},
		{GroupVersion: "apps/v1", Install: appsv1.AddToScheme, Namespaced: []string{"DaemonSet", "Deployment", "StatefulSet"}},
		{GroupVersion: "batch/v1", Install: batchv1.AddToScheme, Namespaced: []string{"Job"}},
		{GroupVersion: "certificates.k8s.io/v1", Install: certificatesv1.AddToScheme, Cluster: []string{"CertificateSigningRequest"}},
		{GroupVersion: "config.openshift.io/v1", Install: configv1.Install, Cluster: []string{"APIServer", "ClusterOperator", "ClusterVersion", "FeatureGate", "Infrastructure", "Proxy"}},
		{GroupVersion: "console.openshift.io/v1", Cluster: []string{"ConsolePlugin"}},
		{GroupVersion: "coordination.k8s.io/v1", Install: coordinationv1.AddToScheme, Namespaced: []string{"Lease"}},
		{GroupVersion: "discovery.k8s.io/v1", Install: discoveryv1.AddToScheme, Namespaced: []string{"EndpointSlice"}},
		{GroupVersion: "flowcontrol.apiserver.k8s.io/v1", Cluster: []string{"FlowSchema"}},
		{GroupVersion: "hypershift.openshift.io/v1beta1", Namespaced: []string{"HostedControlPlane"}},
		{GroupVersion: "machineconfiguration.openshift.io/v1", Install: mcfgv1.Install, Cluster: []string{"MachineConfig", "MachineConfigPool"}},
		{GroupVersion: "monitoring.coreos.com/v1", Namespaced: []string{"PrometheusRule", "ServiceMonitor"}},
		{GroupVersion: "monitoring.rhobs/v1", Namespaced: []string{"ServiceMonitor"}},
		{GroupVersion: "networking.k8s.io/v1", Namespaced: []string{"NetworkPolicy"}},
		{GroupVersion: "operator.openshift.io/v1", Install: operv1.Install, Namespaced: []string{"IngressController"}, Cluster: []string{"Console"}},
		{GroupVersion: "rbac.authorization.k8s.io/v1", Namespaced: []string{"Role", "RoleBinding"}, Cluster: []string{"ClusterRole", "ClusterRoleBinding"}},
	}
}
