package render

import (
	"maps"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"

	"example.com/internal/dialect"
	"example.com/internal/marks"
)

// Live is the part of a running cluster that decides whether a change is safe, and the order of its rollout.
type Live struct {
	// Applied is the spec last applied. netop.Render refuses an unsafe change from it.
	Applied *operv1.NetworkSpec
	// DaemonSets and Deployments have, by name, those that exist of the workloads that the
	// default network and the built-in operands ask for.
	DaemonSets  map[string]*appsv1.DaemonSet
	Deployments map[string]*appsv1.Deployment
	// Inherited are the workloads that may have pods of another operator's making.
	Inherited []Inherited
	// Reached is the release that the cluster last reported. It is read only
	// while one of the default network's workloads is missing or has lost its version.
	Reached string
	// Observed is whatever a plugin's Observe has read for its Render.
	Observed any
	// Notes are stored with the applied record as a plugin's Observe leaves them, and given to it in the next pass.
	Notes map[string]string

	IPsec IPsecMachines
	// IPsecDaemons is set while IPsec's DaemonSets have yet to be removed.
	IPsecDaemons bool
	// DefaultMasquerade has the masquerade subnets that the cluster was installed
	// with, joined by a comma; empty for those built into ovnkube. Nil: the node DaemonSet's annotation tells.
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
	// Owners are those of the operator's MachineConfigs.
	Owners []metav1ac.OwnerReferenceApplyConfiguration
}

// CheckUpgrade refuses a release that is more than one minor release away from that of any workload. [Render] calls it.
func (l *Live) CheckUpgrade(to Release) error {
	versions := map[string]string{}
	for name, workload := range l.DaemonSets {
		if workload != nil {
			versions["DaemonSet "+name] = workload.Annotations[marks.VersionAnnotation]
		}
	}
	for name, workload := range l.Deployments {
		if workload != nil {
			versions["Deployment "+name] = workload.Annotations[marks.VersionAnnotation]
		}
	}
	for _, workload := range slices.Sorted(maps.Keys(versions)) {
		if err := dialect.CheckStep(workload, versions[workload], to.Version); err != nil {
			return err
		}
	}
	return nil
}
