package render

import (
	corev1 "k8s.io/api/core/v1"
)

// Hosted describes a control plane that runs in a management cluster.
type Hosted struct {
	// Namespace is that of the HostedControlPlane. Required.
	Namespace string
	// APIServer is how pods in Namespace reach the guest's API. Required.
	APIServer Endpoint
	// CA is the PEM bundle held by [HostedSettings.CAConfigMap]. Empty: it does not exist yet.
	CA string

	ControlPlane ControlPlane
	Settings     HostedSettings
}

// ControlPlane holds the values that come from a HostedControlPlane.
type ControlPlane struct {
	ClusterID string
	// Availability is spec.controllerAvailabilityPolicy.
	Availability Availability
	NodeSelector map[string]string
	Labels       map[string]string
	Tolerations  []corev1.Toleration
	// PriorityClass, if set, replaces that of every management pod.
	PriorityClass string
	// RestartDate restarts the management pods when it changes.
	RestartDate string
	// Advertised is the API address that Multus uses on IBM Cloud. Zero:
	// 172.20.0.1, or fd00::1 where the first service network is IPv6, port 6443.
	Advertised Endpoint
	// TLS is that of spec.configuration.apiServer.
	TLS TLS
}

// Availability says how many replicas the management Deployments have.
type Availability string

// The availability policies. With neither, each Deployment has its own default.
const (
	HighlyAvailable Availability = "HighlyAvailable"
	SingleReplica   Availability = "SingleReplica"
)

// HostedSettings are what HyperShift passes to upstream's pod as environment variables.
type HostedSettings struct {
	// CAConfigMap and CAConfigMapKey name the CA, in the control plane's
	// namespace, of webhooks and metrics. Empty: openshift-service-ca.crt and service-ca.crt.
	CAConfigMap, CAConfigMapKey string
	// TokenAudience is that of the tokens minted for management pods: the
	// HostedControlPlane's spec.issuerURL. Required.
	TokenAudience string
	// RunAsUser, if set, is the user of management pods.
	RunAsUser *int64
	// RHOBSMonitoring puts management ServiceMonitors in monitoring.rhobs/v1.
	RHOBSMonitoring bool
	// HTTPProxy, HTTPSProxy and NoProxy take cloud-network-config-controller to the cloud.
	HTTPProxy, HTTPSProxy, NoProxy string
	// AzureSecretProviderClass and AzureCredentialsFile give it credentials on managed Azure.
	AzureSecretProviderClass, AzureCredentialsFile string
	// GCPCredentialsFile is a bare file name in its credentials Secret.
	GCPCredentialsFile string
}
