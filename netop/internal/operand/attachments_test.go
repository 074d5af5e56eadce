package operand_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/internal/operand"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

func withNetworks(networks ...operv1.AdditionalNetworkDefinition) func(*render.Input) {
	return func(in *render.Input) { in.Spec.AdditionalNetworks = networks }
}

func rawNetwork(config string) operv1.AdditionalNetworkDefinition {
	return operv1.AdditionalNetworkDefinition{Type: operv1.NetworkTypeRaw, Name: "net", RawCNIConfig: config}
}

func macvlanNetwork(config *operv1.SimpleMacvlanConfig) operv1.AdditionalNetworkDefinition {
	return operv1.AdditionalNetworkDefinition{Type: operv1.NetworkTypeSimpleMacvlan, Name: "net", SimpleMacvlanConfig: config}
}

func attachmentConfig(t rendertest.T, out render.Output, name string) string {
	t.Helper()
	object := rendertest.Object(out, "NetworkAttachmentDefinition", name)
	if object == nil {
		t.Fatalf("no attachment %s was rendered", name)
	}
	return rendertest.As[build.Custom[build.AttachmentSpec]](t, object).Spec.Config
}

func TestMacvlanConfigurations(t *testing.T) {
	static := func(config *operv1.StaticIPAMConfig) *operv1.SimpleMacvlanConfig {
		return &operv1.SimpleMacvlanConfig{IPAMConfig: &operv1.IPAMConfig{Type: operv1.IPAMTypeStatic, StaticIPAMConfig: config}}
	}
	for want, config := range map[string]*operv1.SimpleMacvlanConfig{
		`"ipam": {"type": "dhcp"}`: nil,
		`"master": "eth1", "mode": "vepa", "mtu": 9000, "ipam": {"type": "dhcp"}`: {Master: "eth1", Mode: operv1.MacvlanModeVEPA, MTU: 9000},
		`"ipam": {"type": "static", "capabilities": ["ips"]}`:                     static(nil),
		`"ipam": {"type": "static", "addresses": [{"address": "fd00::7/64"}], "routes": [{"dst": "10.1.0.0/16"}], "dns": {"domain": "example.test"}}`: static(&operv1.StaticIPAMConfig{
			Addresses: []operv1.StaticIPAMAddresses{{Address: "fd00::7/64"}},
			Routes:    []operv1.StaticIPAMRoutes{{Destination: "10.1.2.3/16"}},
			DNS:       &operv1.StaticIPAMDNS{Domain: "example.test"},
		}),
	} {
		out := rendered(t, "default", withNetworks(macvlanNetwork(config)))
		NewWithT(t).Expect(attachmentConfig(t, out, "default/net")).To(MatchJSON(`{"cniVersion": "0.3.1", "type": "macvlan", ` + want + `}`))
	}
}

func TestTheLaterOfTwoNetworksWithOneNameWins(t *testing.T) {
	g := NewWithT(t)
	later, elsewhere := rawNetwork(`{"n": 2}`), rawNetwork(`{"n": 3}`)
	later.Namespace, elsewhere.Namespace = "default", "tenant"
	out := rendered(t, "default", withNetworks(rawNetwork(`{"n": 1}`), later, elsewhere))

	g.Expect(attachmentConfig(t, out, "default/net")).To(Equal(`{"n": 2}`))
	g.Expect(attachmentConfig(t, out, "tenant/net")).To(Equal(`{"n": 3}`))
	g.Expect(out.Objects).To(HaveLen(len(rendered(t, "default").Objects) + 2))
}

func TestEveryBadNetworkIsNamed(t *testing.T) {
	in := rendertest.Input()
	in.Spec.AdditionalNetworks = []operv1.AdditionalNetworkDefinition{
		{Type: "Bridge", Name: "a"}, rawNetwork("{}"), macvlanNetwork(&operv1.SimpleMacvlanConfig{IPAMConfig: &operv1.IPAMConfig{Type: "Pool"}}),
	}
	NewWithT(t).Expect(render.Render(rendertest.Prepared(in), operand.All()...)).Error().
		To(MatchError(And(ContainSubstring(`additionalNetworks[0]: type "Bridge"`), ContainSubstring(`additionalNetworks[2]: IPAM type "Pool"`))))
}

func TestAddressHelpersRunOnlyWhenANetworkNeedsThem(t *testing.T) {
	for _, test := range []struct {
		network operv1.AdditionalNetworkDefinition
		want    string
	}{
		{macvlanNetwork(nil), "dhcp-daemon"},
		{macvlanNetwork(&operv1.SimpleMacvlanConfig{IPAMConfig: &operv1.IPAMConfig{Type: operv1.IPAMTypeStatic}}), ""},
		{rawNetwork(`{"ipam": {"type": "whereabouts"}}`), "whereabouts-reconciler"},
		{rawNetwork(`{"plugins": [{"type": "tuning"}, {"ipam": {"type": "dhcp"}}]}`), "dhcp-daemon"},
		{rawNetwork(`{"plugins": [{"ipam": {"type": "dhcp"}}, {"ipam": {"type": "whereabouts"}}]}`), "dhcp-daemon whereabouts-reconciler"},
		{rawNetwork(`{"name": "dhcp", "type": "whereabouts", "ipam": {"type": "host-local"}}`), ""},
		{rawNetwork(`{"plugins": [7, null], "ipam": "dhcp"}`), ""},
	} {
		out := rendered(t, "default", withNetworks(test.network))
		var helpers []string
		for _, name := range []string{"dhcp-daemon", "whereabouts-reconciler"} {
			if rendertest.Object(out, "DaemonSet", name) != nil {
				helpers = append(helpers, name)
			}
		}
		NewWithT(t).Expect(helpers).To(ConsistOf(strings.Fields(test.want)), "%+v", test.network)
	}
}

func TestTheRealMacvlanPluginAttachesAPod(t *testing.T) {
	const plugins = "/usr/lib/cni"
	g := NewWithT(t)
	standin.RequireNamespaces(t)
	if _, err := os.Stat(plugins + "/macvlan"); err != nil {
		standin.Missing(t, "Debian's containernetworking-plugins and iproute2")
	}
	// Multus names the network after its attachment.
	config := strings.Replace(attachmentConfig(t, rendered(t, "additional-networks"), "kube-public/fixed"), "{", `{"name": "fixed",`, 1)

	cmd := standin.Isolated(t.Context(), "bash", "-ec", `
		mount -t proc proc /proc
		mount -t tmpfs tmpfs /run
		ip link add uplink up type veth peer name switch
		ip link set switch up
		ip netns add pod
		CNI_COMMAND=ADD CNI_CONTAINERID=pod CNI_NETNS=/run/netns/pod CNI_IFNAME=net1 CNI_PATH=$0 "$0/macvlan"
		nsenter --net=/run/netns/pod sh -c 'ip -details address show net1; ip route'`, plugins)
	cmd.Stdin = strings.NewReader(config)
	output, err := cmd.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	g.Expect(string(output)).To(And(
		ContainSubstring("mtu 1300"),
		ContainSubstring("macvlan mode bridge"),
		ContainSubstring("inet 198.51.100.7/24"),
		ContainSubstring("203.0.113.0/24 via 198.51.100.1 dev net1")))
}
