package dialect

import (
	"maps"
	"slices"
	"sync"
)

// All returns the table, oldest first.
func All() []Dialect { return slices.Clone(table()) }

// table is built once, and never changes.
var table = sync.OnceValue(rows)

// rows has each release as its differences from the one before.
func rows() []Dialect {
	var rows []Dialect
	var d Dialect
	row := func(name, alias string, changed stages) {
		gates := stages{}
		maps.Copy(gates, d.gates)
		maps.Copy(gates, changed)
		d.Name, d.Alias, d.gates = name, alias, gates
		rows = append(rows, d)
	}

	d.BuildsByRHEL, d.OpenShiftSDN = true, true
	d.Multus.CNIVersion, d.MultiNetworkPolicy.Plugins = "0.3.1", "macvlan,sriov"
	d.OVN = OVN{InterconnectFlag: true, HostedLogSettings: true, TransitSubnetFlag: "transit-switch-subnet", ControllerCPU: "10m"}
	row("4.16", "", stages{AdminNetworkPolicy: byDefault, DNSNameResolver: optional})

	d.ConsolePlugin, d.OpenShiftSDN = true, false
	d.Multus.VirtualizationNetworks, d.Multus.NodeSlices = true, true
	d.OVN.DefaultMasquerade = true
	d.FRR = FRR{Offered: true, WebhookConfiguration: "frr-k8s-validating-webhook-configuration", HealthPort: true}
	row("4.17", "", stages{PersistentIPs: optional})

	d.Multus.AuxiliaryChain, d.Multus.NodeSliceController = "vendor-cni-chain", true
	d.MultiNetworkPolicy.Plugins += ",ipvlan,bond"
	d.OVN.RouteAdvertisements, d.OVN.OpenFlowProbeFlag = true, true
	d.FRR.WebhookConfiguration += "-ocp"
	d.FRR.HealthPort, d.FRR.DynamicASN = false, true
	row("4.18", "", stages{NetworkSegmentation: byDefault, PersistentIPs: byDefault, OVNObservability: optional})

	d.AlerterOnEveryNode = true
	d.MultiNetworkPolicy.PortRanges, d.MultiNetworkPolicy.Batches = true, true
	d.OVN.NetworkSelectors, d.OVN.Localnet, d.OVN.IsolationModeFlag, d.OVN.ManagerGatewayMode = true, true, true, true
	d.FRR.EveryNode, d.FRR.HostWebhook, d.FRR.DialsOnly, d.FRR.SessionStates, d.FRR.Unnumbered = true, true, true, true, true
	row("4.19", "", nil)

	d.BuildsByRHEL, d.ServiceCIDRPolicy = false, true
	d.OVN.FeatureFlags, d.OVN.HostedLogSettings = true, false
	row("4.20", "", stages{PersistentIPs: always, PreconfiguredUDNAddresses: optional, ShortCertRotation: optional})

	d.OVN.TransitSubnetFlag = "transit-subnet"
	d.FRR.StatusCleaner, d.FRR.ReadOnlyRoot = true, true
	row("4.21", "", stages{PreconfiguredUDNAddresses: byDefault})

	d.NetworkPolicies, d.OwnAccounts, d.MultiNetworkPolicy.NFTables = true, true, true
	d.OVN.InterconnectFlag, d.OVN.FeatureFlags, d.OVN.EgressIPMarkPolicy, d.OVN.ICMPPolicyFlag = false, false, true, true
	d.FRR.LogsToStdout = true
	row("4.22", "", stages{
		AdminNetworkPolicy: always, NetworkSegmentation: always, PreconfiguredUDNAddresses: always,
		AWSDualStackInstall: optional, AzureDualStackInstall: optional, EVPN: optional, NetworkConnect: optional, NoOverlayMode: optional,
	})

	d.CloudNetworkPolicies, d.TLSProfile, d.CheckSourceCertificate, d.KubeProxyNFTables = true, true, true, true
	d.Multus.CNIVersion = "1.1.0"
	d.OVN.PolicyFlags, d.OVN.NFTables, d.OVN.HostIPsecMonitor, d.OVN.DPULease, d.OVN.ControllerCPU = true, true, true, true, "50m"
	d.FRR.OwnTLS, d.FRR.RuntimeSettings, d.FRR.LocalASN = true, true, true
	row("5.0", "4.23", stages{
		EVPN:            byDefault,
		ConfigurablePKI: optional, GCPDualStackInstall: optional, NetworkObservabilityInstall: optional,
	})

	return rows
}
