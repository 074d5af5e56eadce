package rollout

import (
	"cmp"

	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/internal/names"
)

// Annotations of the node DaemonSet.
const (
	// IPsecEnabledAnnotation says that its template turns IPsec on.
	IPsecEnabledAnnotation = "networkoperator.openshift.io/ipsec-enabled"
	// IPsecStoppingAnnotation says that its rollout turns IPsec off, which its
	// status could not tell from a reboot.
	IPsecStoppingAnnotation = "networkoperator.openshift.io/ipsec-stopping"
)

// IPsec says which parts of IPsec to render.
type IPsec struct {
	// Encrypt turns it on in OVN.
	Encrypt bool
	// MachineConfigs put libreswan on the hosts.
	MachineConfigs bool
	// Host and Containerized are the DaemonSets for hosts with and without libreswan.
	Host, Containerized bool
	// Frozen keeps those that exist as they are, and creates none.
	Frozen bool
	// Step is set while IPsec is being turned off.
	Step string
}

// Encrypts tells whether some node is known to encrypt. Deleting the node DaemonSet turns nothing off on the nodes.
func Encrypts(live *Live) bool {
	node := live.Node
	if node == nil {
		return live.IPsecDaemons
	}
	return node.Annotations[IPsecEnabledAnnotation] != "" || node.Annotations[IPsecStoppingAnnotation] != "" && !DaemonSetSettled(node)
}

// NextIPsec returns the next step from live towards config. Nodes that still
// encrypt need their daemons, so those go last.
func NextIPsec(live *Live, config *operv1.IPsecConfig, hosted bool) IPsec {
	mode := operv1.IPsecModeDisabled
	if config != nil {
		mode = cmp.Or(config.Mode, operv1.IPsecModeFull)
	}
	machines := live.IPsec
	// Known: our own annotations say that some node encrypts. Possible: a
	// rollout is under way, which another operator may have begun to turn IPsec off.
	known := Encrypts(live)
	possible := (known || live.Node != nil && !DaemonSetSettled(live.Node)) && (hosted || machines.Ours || machines.Users || live.IPsecDaemons)
	full := mode == operv1.IPsecModeFull
	daemons := full || known || possible

	next := IPsec{
		Encrypt:        full,
		MachineConfigs: (mode != operv1.IPsecModeDisabled || possible) && !hosted && !machines.Users && (machines.Ours || machines.OperatorReady),
		Host:           daemons && !hosted,
		Containerized:  daemons && (hosted || !machines.RolledOut),
		Frozen:         daemons && !full,
	}
	if known && !full {
		next.Step = "Turning IPsec off between the nodes: its daemons stay until DaemonSet " + names.OVNNode + " has rolled out"
	}
	return next
}
