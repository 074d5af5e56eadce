// Package names holds the object names, labels and annotations that more than
// one package uses. Most are upstream's, and must stay so for a cluster to be
// handed over in either direction.
package names

import (
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/netop/render"
)

// Namespaces.
const (
	OperatorNamespace     = "openshift-network-operator"
	OVNNamespace          = "openshift-ovn-kubernetes"
	MultusNamespace       = "openshift-multus"
	NodeIdentityNamespace = "openshift-network-node-identity"
	DiagnosticsNamespace  = "openshift-network-diagnostics"
	HostNetworkNamespace  = "openshift-host-network"
	CloudNetworkNamespace = "openshift-cloud-network-config-controller"
)

// Objects.
const (
	ClusterOperator = "network"

	OVNNode             = "ovnkube-node"
	OVNControlPlane     = "ovnkube-control-plane"
	OVNPrePuller        = "ovnkube-upgrades-prepuller"
	NodeIdentity        = "network-node-identity"
	AdmissionController = "multus-admission-controller"
	ConsolePlugin       = "networking-console-plugin"
	MTUProber           = "mtu-prober"
	MTUResult           = "mtu"
	// Record has the spec last applied, in OperatorNamespace, and RecordBackup a copy, in openshift-config-managed.
	Record       = "applied-cluster"
	RecordBackup = "network-applied-cluster"
)

// The labels of the hardware offload modes.
const (
	DPUHostLabel  = render.DPUHostLabel
	SmartNICLabel = render.SmartNICLabel
	DPULabel      = render.DPULabel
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

// Operator is the field manager of writes that belong to no one controller.
const Operator = "cluster-network-operator"

// FieldManager returns the field manager of one controller. Under any other
// name, a field that upstream once set could never be removed.
func FieldManager(controller string) string { return Operator + "/" + controller }
