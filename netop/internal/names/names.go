// Package names holds the object names, labels and annotations that more than
// one package uses. Most are upstream's, and must stay so for a cluster to be
// handed over in either direction.
package names

import (
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Namespaces.
const (
	OperatorNamespace      = "openshift-network-operator"
	OVNNamespace           = "openshift-ovn-kubernetes"
	MultusNamespace        = "openshift-multus"
	NodeIdentityNamespace  = "openshift-network-node-identity"
	DiagnosticsNamespace   = "openshift-network-diagnostics"
	HostNetworkNamespace   = "openshift-host-network"
	CloudNetworkNamespace  = "openshift-cloud-network-config-controller"
	ConfigNamespace        = "openshift-config"
	ManagedConfigNamespace = "openshift-config-managed"
)

// Objects.
const (
	// Singleton is the name of every cluster-wide configuration object.
	Singleton       = "cluster"
	ClusterOperator = "network"

	OVNNode             = "ovnkube-node"
	OVNControlPlane     = "ovnkube-control-plane"
	OVNPrePuller        = "ovnkube-upgrades-prepuller"
	NodeIdentity        = "network-node-identity"
	AdmissionController = "multus-admission-controller"
	ConsolePlugin       = "networking-console-plugin"
	MTUProber           = "mtu-prober"
	MTUResult           = "mtu"
	// Record has the spec last applied, in OperatorNamespace, and RecordBackup a copy, in ManagedConfigNamespace.
	Record       = "applied-cluster"
	RecordBackup = "network-applied-cluster"

	// ServiceCA and ServiceCAKey hold a hosted control plane's CA, unless its settings name another.
	ServiceCA    = "openshift-service-ca.crt"
	ServiceCAKey = "service-ca.crt"
)

// The labels that put a node in a hardware offload mode, unless others are configured.
const (
	DPUHostLabel  = "network.operator.openshift.io/dpu-host"
	SmartNICLabel = "network.operator.openshift.io/smart-nic"
	DPULabel      = "network.operator.openshift.io/dpu"
)

// IPsecMachineConfig names the operator's MachineConfig for the machines of a role.
func IPsecMachineConfig(role string) string { return "80-ipsec-" + role + "-extensions" }

// IsIPsecMachineConfig tells whether a name is an [IPsecMachineConfig].
func IsIPsecMachineConfig(name string) bool {
	return name == IPsecMachineConfig("master") || name == IPsecMachineConfig("worker")
}

// IsOperatorConfig tells whether an owner is Network.operator.
func IsOperatorConfig(owner metav1.OwnerReference) bool {
	return owner.APIVersion == operv1.GroupVersion.String() && owner.Kind == "Network"
}

// IsWorkload tells whether a kind is one of those whose rollouts are tracked.
func IsWorkload(kind schema.GroupVersionKind) bool {
	return kind.Group == "apps" && (kind.Kind == "DaemonSet" || kind.Kind == "Deployment" || kind.Kind == "StatefulSet")
}

// Labels and annotations of workloads.
const (
	VersionAnnotation     = "release.openshift.io/version"
	NonCriticalAnnotation = "networkoperator.openshift.io/non-critical"
	RolloutHungAnnotation = "networkoperator.openshift.io/rollout-hung"
	StatusLabel           = "networkoperator.openshift.io/generates-operator-status"
	// Standalone is the value of StatusLabel in a cluster that is not hosted.
	Standalone = "stand-alone"

	MachineConfigRoleLabel = "machineconfiguration.openshift.io/role"
)

// IsHostedStatusValue tells whether a guest's infrastructure name can be the value of [StatusLabel].
// The empty value tracks nothing, and the management cluster's own operator claims [Standalone].
func IsHostedStatusValue(name string) bool {
	return name != "" && name != Standalone && len(validation.IsValidLabelValue(name)) == 0
}

// Annotations that tell the applier how to treat an object.
const (
	CreateOnlyAnnotation   = "networkoperator.openshift.io/create-only"
	CreateWaitAnnotation   = "networkoperator.openshift.io/create-wait"
	IgnoreErrorsAnnotation = "networkoperator.openshift.io/ignore-errors"
	ClusterNameAnnotation  = "network.operator.openshift.io/cluster-name"
	CopyFromAnnotation     = "network.operator.openshift.io/copy-from"
	// IfVersionAnnotation is the resourceVersion that an object was rendered
	// from. It is not sent, and the apply is a conflict if the object has changed since.
	IfVersionAnnotation = "networkoperator.openshift.io/if-resource-version"
)

// Cluster names, as annotations and the inventory spell them.
const (
	GuestCluster      = "default"
	ManagementCluster = "management"
)

// Operator is the field manager of writes that belong to no one controller.
const Operator = "cluster-network-operator"

// FieldManager returns the field manager of one controller. Under any other
// name, a field that upstream once set could never be removed.
func FieldManager(controller string) string { return Operator + "/" + controller }
