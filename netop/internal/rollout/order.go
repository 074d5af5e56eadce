package rollout

import (
	"fmt"

	"github.com/blang/semver/v4"
	appsv1 "k8s.io/api/apps/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/render"
)

// FamilyAnnotation holds a workload's [Target.Family].
const FamilyAnnotation = "networkoperator.openshift.io/ip-family-mode"

// Live is a [render.Live] with OVN-Kubernetes' workloads picked out. Each is nil if it does not exist.
type Live struct {
	Node, PrePuller   *appsv1.DaemonSet
	ControlPlane      *appsv1.Deployment
	IPsec             render.IPsecMachines
	IPsecDaemons      bool
	DefaultMasquerade *string
	Reached           string
}

// LiveOf shares the input's workloads.
func LiveOf(in *render.Input) *Live {
	live := &in.Live
	return &Live{
		Node: live.DaemonSets[names.OVNNode], PrePuller: live.DaemonSets[names.OVNPrePuller], ControlPlane: live.Deployments[names.OVNControlPlane],
		IPsec: live.IPsec, IPsecDaemons: live.IPsecDaemons, DefaultMasquerade: live.DefaultMasquerade, Reached: live.Reached,
	}
}

// Target is what OVN-Kubernetes is to run.
type Target struct {
	Version string
	// Family is single-stack or dual-stack.
	Family string
}

// Order says which of OVN-Kubernetes' workloads must stay as they are for now.
// The zero value updates both.
type Order struct {
	HoldNode, HoldControlPlane bool
	// DelayControlPlane keeps one that was deleted from being created yet.
	DelayControlPlane bool
	// PrePull asks for the DaemonSet that brings the new image to the nodes.
	PrePull bool
	// Step explains the holds, and is empty without any.
	Step string
}

// Awaited names the workload that the step waits for, if there is a step.
func (o Order) Awaited() string {
	switch {
	case o.PrePull:
		return names.OVNPrePuller
	case o.HoldNode:
		return names.OVNControlPlane
	default:
		return names.OVNNode
	}
}

// Next returns the next step from live towards target.
func Next(live *Live, target Target) Order {
	order := between(live, target)
	if order.HoldNode || !mustPrePull(live, target) {
		return order
	}
	order.HoldNode, order.PrePull = true, true
	order.Step = fmt.Sprintf("Pulling the OVN-Kubernetes image of %s onto the nodes: %s waits for DaemonSet %s",
		target.Version, names.OVNNode, names.OVNPrePuller)
	return order
}

// between orders the nodes and the control plane. The first row that matches decides.
func between(live *Live, target Target) Order {
	// A workload that is missing is about to get the target.
	nodeFamily, node := "", current
	if live.Node != nil {
		nodeFamily, node = live.Node.Annotations[FamilyAnnotation], ageOf(live.Node.Annotations[marks.VersionAnnotation], target.Version)
	}
	planeFamily, plane, planeRolling := target.Family, current, DeploymentRolling(live.ControlPlane)
	if live.ControlPlane != nil {
		planeFamily, plane = live.ControlPlane.Annotations[FamilyAnnotation], ageOf(live.ControlPlane.Annotations[marks.VersionAnnotation], target.Version)
	} else if mustAwaitNodes(live, node, target) {
		plane = older
	}
	if live.Node == nil && planeFamily != target.Family {
		return Order{}
	}

	const (
		nodeWaits  = ": " + names.OVNNode + " waits for Deployment " + names.OVNControlPlane
		planeWaits = ": " + names.OVNControlPlane + " waits for DaemonSet " + names.OVNNode
	)
	switch {
	case nodeFamily != "" && planeFamily != "" && (planeFamily != target.Family || nodeFamily != target.Family && planeRolling):
		return Order{HoldNode: true, Step: "Changing the OVN-Kubernetes control plane to " + target.Family + nodeWaits}
	case plane == older && (node == older || node == current && !DaemonSetSettled(live.Node)):
		return Order{HoldControlPlane: true, DelayControlPlane: live.ControlPlane == nil, Step: "Upgrading OVN-Kubernetes on the nodes to " + target.Version + planeWaits}
	case node == newer && (plane == newer || plane == current && planeRolling):
		return Order{HoldNode: true, Step: "Downgrading the OVN-Kubernetes control plane to " + target.Version + nodeWaits}
	}
	return Order{}
}

// mustAwaitNodes is true in an upgrade whose control plane was deleted before a copy of it could be saved.
// Running nodes do without one. A new node does not, and may be why a rollout hangs, so that ends the wait.
func mustAwaitNodes(live *Live, node age, target Target) bool {
	return live.Node != nil && (node == older || ageOf(live.Reached, target.Version) == older) && !isHung(live.Node) && !isHung(live.PrePuller)
}

// mustPrePull keeps a node's network up while its next image downloads.
func mustPrePull(live *Live, target Target) bool {
	if live.Node == nil || live.Node.Annotations[marks.VersionAnnotation] == target.Version {
		return false
	}
	puller := live.PrePuller
	return puller == nil || puller.Annotations[marks.VersionAnnotation] != target.Version || !ImagePulled(puller)
}

// age places a version relative to the target.
type age int

const (
	older age = iota - 1
	current
	newer
	unknown
)

func ageOf(version, target string) age {
	if version == target {
		return current
	}
	from, fromErr := semver.ParseTolerant(version)
	to, toErr := semver.ParseTolerant(target)
	if fromErr != nil || toErr != nil {
		return unknown
	}
	return age(from.Compare(to))
}
