package render

import (
	appsv1 "k8s.io/api/apps/v1"
)

// Live is the part of a running cluster that decides the order of a rollout.
// A workload is nil if it does not exist. The Deployments of a hosted cluster
// are those of its management cluster.
type Live struct {
	// Node, PrePuller and ControlPlane are OVN-Kubernetes' workloads.
	Node, PrePuller *appsv1.DaemonSet
	ControlPlane    *appsv1.Deployment
	// The node identity webhook is served by a DaemonSet, or by a Deployment when hosted.
	IdentityDaemonSet  *appsv1.DaemonSet
	IdentityDeployment *appsv1.Deployment
	// AdmissionController is Multus', and is needed only when hosted.
	AdmissionController *appsv1.Deployment

	IPsec IPsecMachines
	// IPsecDaemons is set while IPsec's DaemonSets have yet to be removed.
	IPsecDaemons bool
	// DefaultMasquerade has the masquerade subnets that the cluster was installed
	// with, joined by a comma; empty for those built into ovnkube. Nil: Node's annotation tells.
	DefaultMasquerade *string
}

// IPsecMachines is the state of the MachineConfigs that put IPsec on the hosts.
type IPsecMachines struct {
	// Ours and Users are set when both the master and the worker role have a
	// MachineConfig from the operator, or from the administrator.
	Ours, Users bool
	// RolledOut is set when both roles have such MachineConfigs, and every
	// unpaused pool of each has them on all its machines.
	RolledOut bool
	// OperatorReady is set when the machine config operator can take new ones.
	OperatorReady bool
}
