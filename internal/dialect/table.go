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

	d.MultusCNIVersion = "0.3.1"
	d.OVN = OVN{FeatureFlags: true, TransitSubnetFlag: "transit-switch-subnet", ControllerCPU: "10m"}
	row("4.20", "", stages{
		AdminNetworkPolicy: byDefault, NetworkSegmentation: byDefault,
		DNSNameResolver: optional, OVNObservability: optional, PreconfiguredUDNAddresses: optional, ShortCertRotation: optional,
	})

	d.OVN.TransitSubnetFlag = "transit-subnet"
	d.FRR.StatusCleaner, d.FRR.ReadOnlyRoot = true, true
	row("4.21", "", stages{PreconfiguredUDNAddresses: byDefault})

	d.NetworkPolicies, d.OwnAccounts, d.MultiNetworkPolicyNFTables = true, true, true
	d.OVN.FeatureFlags, d.OVN.EgressIPMarkPolicy, d.OVN.ICMPPolicyFlag = false, true, true
	d.FRR.LogsToStdout = true
	row("4.22", "", stages{
		AdminNetworkPolicy: always, NetworkSegmentation: always, PreconfiguredUDNAddresses: always,
		AWSDualStackInstall: optional, AzureDualStackInstall: optional, EVPN: optional, NetworkConnect: optional, NoOverlayMode: optional,
	})

	d.CloudNetworkPolicies, d.TLSProfile, d.CheckSourceCertificate, d.KubeProxyNFTables = true, true, true, true
	d.MultusCNIVersion = "1.1.0"
	d.OVN.PolicyFlags, d.OVN.NFTables, d.OVN.HostIPsecMonitor, d.OVN.DPULease, d.OVN.ControllerCPU = true, true, true, true, "50m"
	d.FRR.OwnTLS, d.FRR.RuntimeSettings, d.FRR.LocalASN = true, true, true
	row("5.0", "4.23", stages{
		EVPN:            byDefault,
		ConfigurablePKI: optional, GCPDualStackInstall: optional, NetworkObservabilityInstall: optional,
	})

	return rows
}
