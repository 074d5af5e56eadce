package operand_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = Describe("The CRDs", Ordered, ContinueOnFailure, func() {
	// try refuses a field that the schema lacks, which would otherwise be dropped.
	try := func(ctx context.Context, kind, name, spec string) func() error {
		apiVersion, kind, _ := strings.Cut(kind, " ")
		object := fromYAML(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %q, namespace: default}, spec: {%s}}", apiVersion, kind, name, spec))
		return func() error {
			return apiServer.Client.Create(ctx, object.DeepCopy(), client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
		}
	}
	const evpnNetwork = `namespaceSelector: {}, network: {topology: Layer2, layer2: {role: Primary, subnets: [10.1.0.0/16]},
		transport: EVPN, evpn: {vtep: main, macVRF: {vni: 7, routeTarget: "65000:7"}}}`

	It("have no EVPN fields without the feature gate", func(ctx SpecContext) {
		installKinds(ctx, "frr", "CustomResourceDefinition")
		Eventually(try(ctx, "k8s.ovn.org/v1 ClusterUserDefinedNetwork", "a", evpnNetwork)).Should(MatchError(ContainSubstring(`unknown field "spec.network.evpn"`)))
	})

	Context("with every feature on", func() {
		BeforeAll(func(ctx SpecContext) {
			installKinds(ctx, "aws", "CustomResourceDefinition")
			installKinds(ctx, "hosted-options", "CustomResourceDefinition")
		})

		DescribeTable("accept a sound object, and refuse it with one thing changed",
			func(ctx SpecContext, kind, name, spec, good, bad, complaint string) {
				Eventually(try(ctx, kind, name, spec)).Should(Succeed())
				change := strings.NewReplacer(good, bad).Replace
				Expect(try(ctx, kind, change(name), change(spec))()).To(MatchError(ContainSubstring(complaint)))
			},
			func(kind, _, _, _, bad, _ string) string { return kind + " with " + bad },
			Entry(nil, "k8s.ovn.org/v1 EgressFirewall", "default", `egress: [{type: Deny, to: {dnsName: "*.example.test"}, ports: [{protocol: TCP, port: 80}]}]`,
				"default", "other", "metadata.name"),
			Entry(nil, "k8s.ovn.org/v1 EgressQoS", "default", `egress: [{dscp: 46, dstCIDR: 192.0.2.0/24}]`, "46", "64", "dscp"),
			Entry(nil, "k8s.ovn.org/v1 EgressIP", "a", `egressIPs: [192.0.2.1], namespaceSelector: {matchLabels: {a: b}}`,
				"namespaceSelector", "podSelector", "namespaceSelector: Required"),
			Entry(nil, "k8s.ovn.org/v1 EgressService", "a", `sourceIPBy: Network, network: "100"`, "Network", "Node", "sourceIPBy"),
			Entry(nil, "k8s.ovn.org/v1 AdminPolicyBasedExternalRoute", "a", `from: {namespaceSelector: {}}, nextHops: {static: [{ip: 192.0.2.1}]}`,
				"192.0.2.1", "192.0.2.256", "static[0].ip"),
			Entry(nil, "k8s.ovn.org/v1 UserDefinedNetwork", "a", `topology: Layer3, layer3: {role: Primary, subnets: [{cidr: 10.1.0.0/16, hostSubnet: 24}]}`,
				"24", "8", "hostSubnet must exceed"),
			Entry(nil, "k8s.ovn.org/v1 UserDefinedNetwork", "a", `topology: Layer2, layer2: {role: Primary, subnets: [10.1.0.0/16], reservedSubnets: [10.1.5.0/24]}`,
				"10.1.5", "10.2.5", "reservedSubnets"),
			Entry(nil, "k8s.ovn.org/v1 ClusterUserDefinedNetwork", "a", evpnNetwork, "65000:7", "70000:70000", "must fit 16 bits"),
			Entry(nil, "k8s.ovn.org/v1 RouteAdvertisements", "a",
				`advertisements: [PodNetwork], networkSelectors: [{networkSelectionType: DefaultNetwork}], nodeSelector: {}, frrConfigurationSelector: {}`,
				"nodeSelector: {}", "nodeSelector: {matchLabels: {a: b}}", "nodeSelector must be empty"),
			Entry(nil, "k8s.ovn.org/v1 VTEP", "a", `cidrs: [100.64.0.0/24, 100.64.1.0/24]`, "1.0/24", "0.0/16", "overlap"),
			Entry(nil, "k8s.ovn.org/v1 ClusterNetworkConnect", "a", `connectivity: [PodNetwork], connectSubnets: [{cidr: 192.168.0.0/16, networkPrefix: 24}],
				networkSelectors: [{networkSelectionType: PrimaryUserDefinedNetworks, primaryUserDefinedNetworkSelector: {namespaceSelector: {}}}]`,
				"0.0/16", "0.1/16", "host bits"),
			Entry(nil, "policy.networking.k8s.io/v1alpha1 AdminNetworkPolicy", "a",
				`priority: 1, subject: {namespaces: {}}, egress: [{action: Deny, to: [{networks: [192.0.2.0/24]}], ports: [{portNumber: {port: 80}}]}]`,
				"/24", "/33", "must be a CIDR"),
			Entry(nil, "policy.networking.k8s.io/v1alpha1 BaselineAdminNetworkPolicy", "default", `subject: {namespaces: {}}`, "default", "other", "metadata.name"),
			Entry(nil, "k8s.cni.cncf.io/v1beta1 MultiNetworkPolicy", "a", `podSelector: {}, ingress: [{ports: [{port: http}, {port: 80, endPort: 90}]}]`,
				"90", "ninety", "endPort"),
			Entry(nil, "cloud.network.openshift.io/v1 CloudPrivateIPConfig", "192.0.2.1", `node: a`, "192.0.2.1", "gateway", "metadata.name"),
			Entry(nil, "frrk8s.metallb.io/v1beta1 FRRConfiguration", "a", `bgp: {routers: [{asn: 64512, neighbors: [{address: 192.0.2.1, connectTime: 10s}]}]}`,
				"10s", "1500ms", "connectTime"),
		)
	})
})
