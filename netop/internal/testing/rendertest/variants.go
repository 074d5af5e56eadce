package rendertest

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/netop/render"
)

// Variant is a named input.
type Variant struct {
	Name  string
	Input render.Input
}

// Variants together turn on every operand and option. The names of the hosted ones start with "hosted".
func Variants() []Variant {
	variants := []Variant{
		vary("default", Input),
		vary("bootstrap", Input, func(in *render.Input) { in.Cluster.Bootstrapping, in.Cluster.NodeIdentityCA = true, "" }),
		vary("single-node", Input, singleNode),
		vary("external", Input, thirdParty, proxy, func(in *render.Input) { in.Cluster.ControlPlaneTopology = configv1.ExternalTopologyMode }),
		vary("ipv6", Input, ipv6),
		vary("dual-stack", Input, dualStack),
		vary("ipsec", Input, ipsec(operv1.IPsecModeFull)),
		vary("ipsec-rolled-out", Input, ipsec(operv1.IPsecModeFull), func(in *render.Input) { in.Live.IPsec.Ours, in.Live.IPsec.RolledOut = true, true }),
		vary("ipsec-external", Input, ipsec(operv1.IPsecModeExternal)),
		vary("ovn-options", Input, dualStack, ovnOptions),
		vary("hybrid-overlay", Input, func(in *render.Input) {
			ovn(in).HybridOverlayConfig = &operv1.HybridOverlayConfig{HybridClusterNetwork: []operv1.ClusterNetworkEntry{{CIDR: "10.132.0.0/14", HostPrefix: 23}}}
		}),
		vary("mtu-migration", Input, mtuMigration),
		vary("overrides", Input, overrides),
		vary("dpu", Input, offload),
		vary("frr", Input, routing),
		vary("gates", Input, routing, gates),
		vary("no-overlay", Input, routing, gates, func(in *render.Input) {
			ovn(in).Transport = operv1.TransportOptionNoOverlay
			ovn(in).NoOverlayConfig = operv1.NoOverlayConfig{OutboundSNAT: operv1.SNATEnabled, Routing: operv1.RoutingManaged}
			ovn(in).BGPManagedConfig = operv1.BGPManagedConfig{ASNumber: 64512, BGPTopology: operv1.BGPTopologyFullMesh}
		}),
		vary("additional-networks", Input, additionalNetworks),
		vary("minimal", Input, func(in *render.Input) {
			in.Spec.DisableMultiNetwork, in.Spec.DisableNetworkDiagnostics, in.Cluster.NoConsole = new(true), true, true
		}),
		vary("diagnostics-placement", Input, diagnosticsPlacement),
		vary("third-party", Input, thirdParty),

		vary("hosted", HostedInput),
		vary("hosted-settings", HostedInput, hostedSettings, proxy),
		vary("hosted-ipsec", HostedInput, ipsec(operv1.IPsecModeFull)),
		vary("hosted-ipv6", HostedInput, ipv6, on(configv1.KubevirtPlatformType)),
		vary("hosted-options", HostedInput, on(configv1.NonePlatformType), dualStack, ovnOptions, routing, gates, additionalNetworks),
		vary("hosted-third-party", HostedInput, thirdParty),
		vary("hosted-ibmcloud", HostedInput, on(configv1.IBMCloudPlatformType)),
		vary("hosted-gcp", HostedInput, on(configv1.GCPPlatformType), func(in *render.Input) { in.Hosted.Settings.GCPCredentialsFile = "credentials.json" }),
		vary("hosted-azure", HostedInput, on(configv1.AzurePlatformType), func(in *render.Input) {
			in.Hosted.Settings.AzureSecretProviderClass, in.Hosted.Settings.AzureCredentialsFile = "managed-azure-network", "network.json"
		}),
	}
	for _, platform := range []configv1.PlatformType{
		configv1.AWSPlatformType, configv1.AzurePlatformType, configv1.GCPPlatformType, configv1.OpenStackPlatformType,
		configv1.BareMetalPlatformType, configv1.VSpherePlatformType, configv1.IBMCloudPlatformType, configv1.PowerVSPlatformType,
		configv1.NutanixPlatformType, configv1.KubevirtPlatformType,
	} {
		variants = append(variants, vary(strings.ToLower(string(platform)), Input, on(platform)))
	}
	return variants
}

// Named returns the input of one of [EveryVariant].
func Named(t T, name string) render.Input {
	t.Helper()
	variants := EveryVariant()
	i := slices.IndexFunc(variants, func(v Variant) bool { return v.Name == name })
	if i < 0 {
		t.Fatalf("no variant is named %q", name)
	}
	return variants[i].Input
}

type change = func(*render.Input)

func vary(name string, base func() render.Input, changes ...change) Variant {
	in := base()
	for _, apply := range changes {
		apply(&in)
	}
	return Variant{name, in}
}

func ovn(in *render.Input) *operv1.OVNKubernetesConfig {
	return in.Spec.DefaultNetwork.OVNKubernetesConfig
}

func on(platform configv1.PlatformType) change {
	return func(in *render.Input) { OnPlatform(in, platform) }
}

func singleNode(in *render.Input) {
	in.Cluster.ControlPlaneNodes = 1
	in.Cluster.ControlPlaneTopology = configv1.SingleReplicaTopologyMode
	in.Cluster.InfrastructureTopology = configv1.SingleReplicaTopologyMode
}

func ipv6(in *render.Input) {
	in.Spec.ClusterNetwork = []operv1.ClusterNetworkEntry{{CIDR: "fd01::/48", HostPrefix: 64}}
	in.Spec.ServiceNetwork = []string{"fd02::/112"}
	in.Cluster.APIServer.Host = "2001:db8::5"
}

func dualStack(in *render.Input) {
	in.Spec.ClusterNetwork = append(in.Spec.ClusterNetwork, operv1.ClusterNetworkEntry{CIDR: "fd01::/48", HostPrefix: 64})
	in.Spec.ServiceNetwork = append(in.Spec.ServiceNetwork, "fd02::/112")
}

func ipsec(mode operv1.IPsecMode) change {
	return func(in *render.Input) {
		ovn(in).IPsecConfig.Mode, ovn(in).MTU = mode, new(uint32(1354))
		in.Live.IPsec.OperatorReady = in.Hosted == nil
	}
}

func ovnOptions(in *render.Input) {
	config := ovn(in)
	config.IPv4 = &operv1.IPv4OVNKubernetesConfig{InternalJoinSubnet: "100.65.0.0/16", InternalTransitSwitchSubnet: "100.89.0.0/16"}
	config.IPv6 = &operv1.IPv6OVNKubernetesConfig{InternalJoinSubnet: "fd99::/64", InternalTransitSwitchSubnet: "fd96::/64"}
	config.GatewayConfig = &operv1.GatewayConfig{
		RoutingViaHost: true,
		IPForwarding:   operv1.IPForwardingGlobal,
		IPv4:           operv1.IPv4GatewayConfig{InternalMasqueradeSubnet: "169.254.64.0/18"},
		IPv6:           operv1.IPv6GatewayConfig{InternalMasqueradeSubnet: "fd70::/112"},
	}
	config.HybridOverlayConfig = &operv1.HybridOverlayConfig{HybridOverlayVXLANPort: new(uint32(9898))}
	config.EgressIPConfig.ReachabilityTotalTimeoutSeconds = new(uint32(5))
	config.PolicyAuditConfig.Destination = "udp:192.0.2.9:514"
	in.Spec.ExportNetworkFlows = &operv1.ExportNetworkFlows{
		NetFlow: &operv1.NetFlowConfig{Collectors: []operv1.IPPort{"192.0.2.1:2056"}},
		SFlow:   &operv1.SFlowConfig{Collectors: []operv1.IPPort{"192.0.2.2:6343"}},
		IPFIX:   &operv1.IPFIXConfig{Collectors: []operv1.IPPort{"192.0.2.3:4739", "192.0.2.4:4739"}},
	}
}

func mtuMigration(in *render.Input) {
	in.Spec.Migration = &operv1.NetworkMigration{MTU: &operv1.MTUMigration{
		Network: &operv1.MTUMigrationValues{From: new(uint32(1400)), To: new(uint32(8900))},
		Machine: &operv1.MTUMigrationValues{From: new(uint32(1500)), To: new(uint32(9000))},
	}}
}

func overrides(in *render.Input) {
	in.Overrides = render.Overrides{
		DisableNodeIdentity: true, DisableIPTablesAlerter: true, DisableUDPAggregation: true,
		AdvertisedUDNIsolationMode: "loose", OpenFlowProbe: new(uint32(60)), AllowICMPNetworkPolicy: new(true),
		Flows: &render.Flows{Target: ":2055", CacheActiveTimeoutSeconds: new(uint32(30)), CacheMaxFlows: new(uint32(100)), Sampling: new(uint32(400))},
	}
}

func offload(in *render.Input) {
	used := render.NodeMode{InUse: true}
	in.Cluster.Offload = render.Offload{DPUHost: used, SmartNIC: used, DPU: used, ManagementPortResource: "openshift.io/mgmtvf"}
}

func routing(in *render.Input) {
	in.Spec.AdditionalRoutingCapabilities = &operv1.AdditionalRoutingCapabilities{
		Providers: []operv1.RoutingCapabilitiesProvider{operv1.RoutingCapabilitiesProviderFRR},
	}
	ovn(in).RouteAdvertisements = operv1.RouteAdvertisementsEnabled
}

func gates(in *render.Input) {
	in.Cluster.FeatureGates = []configv1.FeatureGateName{"DNSNameResolver", "OVNObservability", "NetworkConnect", "EVPN", "NoOverlayMode"}
}

func additionalNetworks(in *render.Input) {
	in.Spec.UseMultiNetworkPolicy = new(true)
	in.Spec.AdditionalNetworks = []operv1.AdditionalNetworkDefinition{
		{Type: operv1.NetworkTypeRaw, Name: "pool", RawCNIConfig: `{"cniVersion": "0.3.1", "type": "bridge", "ipam": {"type": "whereabouts", "range": "192.0.2.0/24"}}`},
		{Type: operv1.NetworkTypeSimpleMacvlan, Name: "leased"},
		{Type: operv1.NetworkTypeSimpleMacvlan, Name: "fixed", Namespace: "kube-public", SimpleMacvlanConfig: &operv1.SimpleMacvlanConfig{
			Master: "uplink", Mode: operv1.MacvlanModeBridge, MTU: 1300,
			IPAMConfig: &operv1.IPAMConfig{Type: operv1.IPAMTypeStatic, StaticIPAMConfig: &operv1.StaticIPAMConfig{
				Addresses: []operv1.StaticIPAMAddresses{{Address: "198.51.100.7/24", Gateway: "198.51.100.1"}},
				Routes:    []operv1.StaticIPAMRoutes{{Destination: "203.0.113.0/24", Gateway: "198.51.100.1"}},
				DNS:       &operv1.StaticIPAMDNS{Nameservers: []string{"198.51.100.53"}, Domain: "example.test", Search: []string{"example.test"}},
			}},
		}},
	}
}

func diagnosticsPlacement(in *render.Input) {
	nodes := map[string]string{"example.test/pool": "infra"}
	tolerations := []corev1.Toleration{{Key: "example.test/pool", Operator: corev1.TolerationOpExists}}
	in.Cluster.Diagnostics = configv1.NetworkDiagnostics{
		Mode:            configv1.NetworkDiagnosticsAll,
		SourcePlacement: configv1.NetworkDiagnosticsSourcePlacement{NodeSelector: nodes, Tolerations: tolerations},
		TargetPlacement: configv1.NetworkDiagnosticsTargetPlacement{NodeSelector: nodes, Tolerations: tolerations},
	}
}

func thirdParty(in *render.Input) {
	in.Spec.DefaultNetwork = operv1.DefaultNetworkDefinition{Type: "Calico"}
	in.Spec.DeployKubeProxy = new(true)
	in.Spec.KubeProxyConfig = &operv1.ProxyConfig{BindAddress: "0.0.0.0"}
}

func proxy(in *render.Input) {
	in.Cluster.Proxy = configv1.ProxyStatus{
		HTTPProxy: "http://proxy.example.test:3128", HTTPSProxy: "https://proxy.example.test:3129", NoProxy: ".cluster.local,.svc",
	}
}

func hostedSettings(in *render.Input) {
	plane := &in.Hosted.ControlPlane
	plane.Availability = render.SingleReplica
	plane.NodeSelector = map[string]string{"example.test/pool": "control"}
	plane.Labels = map[string]string{"example.test/tenant": "guest"}
	plane.Tolerations = []corev1.Toleration{{
		Key: "example.test/pool", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(30)),
	}}
	plane.PriorityClass, plane.RestartDate = "tenant-critical", "2026-01-02T03:04:05Z"
	in.Hosted.Settings = render.HostedSettings{
		TokenAudience: "https://issuer.example.test", RunAsUser: new(int64(1001)), RHOBSMonitoring: true,
		HTTPProxy: "http://management.example.test:3128", HTTPSProxy: "https://management.example.test:3129", NoProxy: "kube-apiserver",
	}
}
