package operand

import (
	"example.com/netop/internal/operand/additionalnetworks"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/operand/cloudnetwork"
	"example.com/netop/internal/operand/consoleplugin"
	"example.com/netop/internal/operand/diagnostics"
	"example.com/netop/internal/operand/frr"
	"example.com/netop/internal/operand/iptablesalerter"
	"example.com/netop/internal/operand/kubeproxy"
	"example.com/netop/internal/operand/multinetworkpolicy"
	"example.com/netop/internal/operand/multus"
	"example.com/netop/internal/operand/multusadmission"
	"example.com/netop/internal/operand/nodeidentity"
	"example.com/netop/internal/operand/operatorrules"
	"example.com/netop/internal/operand/ovn"
	"example.com/netop/internal/operand/publicroles"
	"example.com/netop/render"
)

// All returns the operands in the order of upstream's inventory.
func All() []render.Component {
	return []render.Component{
		{Name: "the TLS profile", Render: build.CheckTLS},
		{Name: "cloud-network-config-controller", Render: cloudnetwork.Render},
		{Name: "Multus", Render: multus.Render},
		{Name: "the Multus admission controller", Render: multusadmission.Render},
		{Name: "multi-network policy", Render: multinetworkpolicy.Render},
		{Name: "OVN-Kubernetes", Render: ovn.Render},
		{Name: "kube-proxy", Render: kubeproxy.Render},
		{Name: "additional networks", Render: additionalnetworks.Render},
		{Name: "diagnostics", Render: diagnostics.Render},
		{Name: "public roles", Render: publicroles.Render},
		{Name: "node identity", Render: nodeidentity.Render},
		{Name: "the operator's rules", Render: operatorrules.Render},
		{Name: "iptables alerter", Render: iptablesalerter.Render},
		{Name: "FRR", Render: frr.Render},
		{Name: "console plugin", Render: consoleplugin.Render},
	}
}
