package main_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/netop/internal/schema"
	"example.com/envtest"
	"example.com/internal/kube"
)

var _ = Describe("A rule of the CRDs", Ordered, ContinueOnFailure, func() {
	var cluster *envtest.Cluster
	BeforeAll(func() {
		cluster = envtest.StartForTest(GinkgoTB(), envtest.Options{FeatureSet: configv1.TechPreviewNoUpgrade, NoSimulator: true})
	})
	parse := func(fields string) (spec schema.Object) {
		Expect(utiljson.Unmarshal([]byte(jsonOf("{"+fields+"}")), &spec)).To(Succeed())
		return spec
	}
	// agree holds netop's verdict and defaults to the server's. before is the spec that is stored, or "-".
	agree := func(ctx context.Context, group, before, fields string, accepted bool) {
		GinkgoHelper()
		network := kube.Unstructured(kschema.GroupVersionKind{Group: group, Version: "v1", Kind: "Network"}, "", "cluster")
		Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, network.DeepCopy()))).To(Succeed())
		var old schema.Object
		if before != "-" {
			old, network.Object["spec"] = parse(before), parse(before)
			Expect(cluster.Client.Create(ctx, network)).To(Succeed())
		}
		var err error
		if network.Object["spec"] = parse(fields); old == nil {
			err = cluster.Client.Create(ctx, network, client.DryRunAll)
		} else {
			err = cluster.Client.Update(ctx, network, client.DryRunAll)
		}
		admitted, findings := schema.Admit(group, parse(fields), old, []configv1.FeatureGateName{"NoOverlayMode"})
		if accepted {
			Expect(err).NotTo(HaveOccurred())
			Expect(findings).To(BeEmpty())
			Expect(admitted).To(Equal(network.Object["spec"]))
		} else {
			Expect(err).To(MatchError(apierrors.IsInvalid, "invalid"), fields)
			Expect(findings).NotTo(BeEmpty(), "%v", err)
		}
	}
	// Each entry has fields with a ? in them, and a good value and bad ones to put there.
	both := func(group, before string) func(SpecContext, string, string, ...string) {
		return func(ctx SpecContext, fields, good string, bad ...string) {
			agree(ctx, group, before, strings.ReplaceAll(fields, "?", good), true)
			for _, value := range bad {
				agree(ctx, group, before, strings.ReplaceAll(fields, "?", value), false)
			}
		}
	}
	ovn := func(fields string) string { return "defaultNetwork: {ovnKubernetesConfig: {" + fields + "}}" }
	routed := func(fields string) string {
		return "additionalRoutingCapabilities: {providers: [FRR]}, " + ovn("routeAdvertisements: Enabled, "+fields)
	}
	const unmanaged = "transport: NoOverlay, noOverlayConfig: {outboundSNAT: Enabled, routing: Unmanaged}"

	DescribeTable("of Network.operator", both(operv1.GroupName, "-"), func(fields, _ string, _ ...string) string { return fields },
		Entry(nil, "managementState: ?", "Force", "managed", `""`),
		Entry(nil, "logLevel: ?", `""`, "Loud"),
		Entry(nil, "operatorLogLevel: ?", "TraceAll", "debug"),
		Entry(nil, "additionalNetworks: [{type: Raw, ?: a}]", "name", "namespace"),
		Entry(nil, "additionalNetworks: [{name: a}, {name: ?, namespace: other}]", "b", "a"),
		Entry(nil, "additionalRoutingCapabilities: {?}", "providers: [FRR]", "", "providers: []", "providers: [FRR, FRR]", "providers: [frr]"),
		Entry(nil, "migration: {mode: ?, features: {egressIP: false}}", "Offline", "live"),
		Entry(nil, "migration: {mtu: {}, networkType: OVNKubernetes, mode: ?}", "Live", "Offline"),
		Entry(nil, "exportNetworkFlows: {netFlow: {collectors: [?]}}", `"10.0.0.1:65535"`, "", `"10.0.0.1:65536"`, `"10.0.0.1:0"`, `"10.0.0.256:1"`, `"[fd00::1]:1"`),
		Entry(nil, "exportNetworkFlows: {sFlow: {collectors: [?]}}", `"10.01.0.1:1"`, `"collector.example.test:6343"`, `":6343"`),
		Entry(nil, "exportNetworkFlows: {ipfix: {collectors: [?]}}", strings.Repeat(`"10.0.0.1:1",`, 10), strings.Repeat(`"10.0.0.1:1",`, 11)),
		Entry(nil, ovn("genevePort: ?"), "1", "0"),
		Entry(nil, ovn("egressIPConfig: {reachabilityTotalTimeoutSeconds: ?}"), "60", "61"),
		Entry(nil, ovn("policyAuditConfig: {?}"), "maxLogFiles: 1", "maxLogFiles: 0", "maxFileSize: 0", "rateLimit: 0"),
		Entry(nil, ovn(`ipv4: {internalJoinSubnet: "?"}`), "100.70.0.1/30", "100.70.0.0/31", "0.70.0.0/16", "", "fd00::/64"),
		Entry(nil, ovn(`ipv4: {internalTransitSwitchSubnet: "?"}`), "100.70.0.0/30", "100.70.0.0/31", "0.70.0.0/16", "100.070.0.0/16"),
		Entry(nil, ovn(`gatewayConfig: {ipv4: {internalMasqueradeSubnet: "?"}}`), "169.254.169.0/29", "169.254.169.0/30", "0.1.0.0/16", "fd69::/112"),
		Entry(nil, ovn(`ipv6: {internalJoinSubnet: "?"}`), "FD30::/125", "fd30::/126", "10.0.0.0/8", "::ffff:10.0.0.0/104"),
		Entry(nil, ovn(`ipv6: {internalTransitSwitchSubnet: "?"}`), "fd30::/125", "fd30::/126", "fd30::"),
		Entry(nil, ovn(`gatewayConfig: {ipv6: {internalMasqueradeSubnet: "?"}}`), "fd69::/125", "fd69::/126", "169.254.0.0/17"),
		Entry(nil, ovn("ipsecConfig: {mode: ?}"), "External", "full"),
		Entry(nil, ovn("ipsecConfig: {mode: ?, full: {encapsulation: Always}}"), "Full", "External", "null"),
		Entry(nil, ovn("ipsecConfig: {mode: Full, full: {?}}"), "encapsulation: Auto", "", "encapsulation: Never"),
		Entry(nil, ovn("routeAdvertisements: ?"), "Disabled", "Enabled", "enabled"),
		Entry(nil, ovn("transport: ?"), "Geneve", "VXLAN"),
		Entry(nil, routed("transport: ?"), "Geneve", "NoOverlay"),
		Entry(nil, routed("noOverlayConfig: {outboundSNAT: Enabled, routing: Unmanaged}, transport: ?"), "NoOverlay", "Geneve"),
		Entry(nil, "additionalRoutingCapabilities: {providers: [FRR]}, "+ovn(unmanaged+", routeAdvertisements: ?"), "Enabled", "Disabled"),
		Entry(nil, routed("transport: NoOverlay, noOverlayConfig: {?}"), "outboundSNAT: Disabled, routing: Unmanaged",
			"routing: Unmanaged", "outboundSNAT: Enabled", "outboundSNAT: Maybe, routing: Unmanaged", "outboundSNAT: Enabled, routing: Mine", "outboundSNAT: Enabled, routing: Managed"),
		Entry(nil, ovn("bgpManagedConfig: {?}"), "bgpTopology: FullMesh", "asNumber: 1", "bgpTopology: Ring", "bgpTopology: FullMesh, asNumber: 0", "bgpTopology: FullMesh, asNumber: 4294967296"),
	)

	DescribeTable("of Network.config", both(configv1.GroupName, "-"), func(fields, _ string, _ ...string) string { return fields },
		Entry(nil, "serviceNodePortRange: ?", "30000-65535", "30000-65536", `"30000:32767"`),
		Entry(nil, "networkDiagnostics: {mode: ?}", "Disabled", "None"),
		Entry(nil, "networkDiagnostics: {mode: ?, targetPlacement: {}}", "All", "Disabled"),
		Entry(nil, "networkObservability: {?}", "installationPolicy: NoAction", "", "installationPolicy: Install"),
	)

	DescribeTable("about a change", func(ctx SpecContext, before, fields, good string, bad ...string) {
		both(operv1.GroupName, before)(ctx, fields, good, bad...)
	}, func(before, fields, _ string, _ ...string) string { return before + " to " + fields },
		Entry(nil, ovn(""), ovn("gatewayConfig: {ipForwarding: ?}"), "Global", "global", `""`),
		Entry(nil, ovn("gatewayConfig: {ipForwarding: Enabled}"), ovn("mtu: 1400, gatewayConfig: {ipForwarding: ?}"), "Enabled", "Disabled"),
		Entry(nil, ovn(""), ovn("ipsecConfig: {?}"), "mode: Full", ""),
		Entry(nil, ovn("ipsecConfig: {}"), ovn("mtu: 1400, ipsecConfig: {?}"), "", "full: {encapsulation: Auto}"),
		Entry(nil, ovn(""), routed("?"), "transport: Geneve", unmanaged),
		Entry(nil, routed(unmanaged), routed("mtu: 1400, ?"), unmanaged, "", "transport: Geneve",
			strings.Replace(unmanaged, "Unmanaged", "Managed", 1)+", bgpManagedConfig: {bgpTopology: FullMesh}"),
	)
})

var _ = Describe("validate", func() {
	It("refuses what the API server would, and warns where that depends on the stored object", func() {
		Expect(validated(bothYAML + "  logLevel: Loud\n").Errors).To(ConsistOf(problem("spec.logLevel", "Normal, Debug")))
		Expect(invocation{stdin: bothYAML + "      routeAdvertisements: Enabled\n"}.run("validate", "-f", "-").Stdout).To(HavePrefix("invalid: the API server would refuse"))
		Expect(validated(bothYAML+"      transport: NoOverlay\n").Verdict).To(Equal("ok"), "without its gate the field is dropped")
		Expect(validated(bothYAML+"      ipsecConfig: {}\n      mtu: 1300\n", "--previous", fileWith("before.yaml", bothYAML+"      mtu: 1300\n")).Warnings).
			To(ContainElement(problem("spec.defaultNetwork.ovnKubernetesConfig.ipsecConfig", "would refuse this change")))
	})

	It("says what an MTU or a masquerade subnet leads to", func() {
		const ovn = "spec.defaultNetwork.ovnKubernetesConfig."
		Expect(validated(bothYAML+"      mtu: 1500\n", "--host-mtu", "1500").Warnings).To(ConsistOf(problem(ovn+"mtu", "no node will come up")))
		Expect(validated(bothYAML + "      mtu: 1500\n").Notes).To(ConsistOf(ContainSubstring("--host-mtu checks it")))
		Expect(validated(bothYAML + "      gatewayConfig: {ipv4: {internalMasqueradeSubnet: 169.254.169.0/29}}\n").Warnings).
			To(ConsistOf(problem(ovn+"gatewayConfig.ipv4.internalMasqueradeSubnet", "too small for user-defined networks")))
	})
})
