package ovn_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

const (
	guestToken = "/var/run/secrets/hosted_cluster/token"
	// withInterconnect is an ovnkube that still has the flag.
	withInterconnect = `[[ $1 != --help ]] || echo '  --enable-interconnect  to connect zones'`
)

func nodeContainer(t *testing.T, out render.Output, workload string) *standin.Container {
	c := standin.NewPod(t, out, workload).Container("ovnkube-controller")
	c.Write("/usr/libexec/cni/ovn-k8s-cni-overlay", "the plugin")
	c.Programs("iptables", "ip6tables", "sysctl")
	c.Program("ovs-vsctl", "exit 2")
	c.Program("ovnkube", withInterconnect)
	return c
}

func managerContainer(t *testing.T, out render.Output, hosted bool) *standin.Container {
	name := "ovnkube-cluster-manager"
	if hosted {
		name = plane
	}
	c := standin.NewPod(t, out, plane).Container(name)
	c.Program("ovnkube", withInterconnect)
	if hosted {
		c.Write(guestToken, "token")
	}
	return c
}

var (
	sharedFlags = strings.Fields(`--loglevel=4 --enable-interconnect --enable-multicast --config-file=/run/ovnkube-config/ovnkube.conf
		--metrics-enable-pprof --metrics-enable-config-duration
		--gateway-v4-masquerade-subnet=169.254.0.0/17 --gateway-v6-masquerade-subnet=fd69::/112 --gateway-mode=shared`)
	nodeFlags = slices.Concat(sharedFlags, strings.Fields(`--init-node=node-a --zone=node-a --init-ovnkube-controller=node-a
		--gateway-interface=br-ex --inactivity-probe=180000 --ovn-empty-lb-events --export-ovs-metrics --disable-snat-multiple-gws
		--metrics-bind-address=127.0.0.1:29103 --ovn-metrics-bind-address=127.0.0.1:29105 --acl-logging-rate-limit=20 --disable-forwarding
		--bootstrap-kubeconfig=/var/lib/kubelet/kubeconfig --cert-dir=/etc/ovn/ovnkube-node-certs --cert-duration=24h`))
	managerFlags = slices.Concat(sharedFlags, strings.Fields(`--init-cluster-manager=node-a --enable-persistent-ips --metrics-bind-address=127.0.0.1:29108`))
)

const subnetOptions = `--gateway-mode=local --gateway-v4-join-subnet=100.65.0.0/16 --gateway-v6-join-subnet=fd99::/64
	--cluster-manager-v4-transit-subnet=100.89.0.0/16 --cluster-manager-v6-transit-subnet=fd96::/64
	--gateway-v4-masquerade-subnet=169.254.64.0/18 --gateway-v6-masquerade-subnet=fd70::/112 `

// edited applies a list of edits to flags: --name=value adds or replaces a flag, and !--name removes it.
func edited(flags []string, edits string) []string {
	flags = slices.Clone(flags)
	for edit := range strings.FieldsSeq(edits) {
		flag, remove := strings.CutPrefix(edit, "!")
		name, _, _ := strings.Cut(flag, "=")
		flags = slices.DeleteFunc(flags, func(f string) bool { return f == name || strings.HasPrefix(f, name+"=") })
		if !remove {
			flags = append(flags, flag)
		}
	}
	return flags
}

func TestNodeCommandLine(t *testing.T) {
	const port = "--ovnkube-node-mgmt-port-dp-resource-name=openshift.io/mgmtvf "
	for _, row := range []struct{ variant, suffix, edits string }{
		{"default", "", ""},
		{"hosted", "", ""},
		{"gates", "", "--enable-route-advertisements --enable-evpn --enable-observability"},
		{"ovn-options", "", subnetOptions + `!--disable-forwarding
			--netflow-targets=192.0.2.1:2056 --sflow-targets=192.0.2.2:6343 --ipfix-targets=192.0.2.3:4739,192.0.2.4:4739`},
		{"overrides", "", `!--bootstrap-kubeconfig !--cert-dir !--cert-duration
			--advertised-udn-isolation-mode=loose --openflow-probe=60 --allow-icmp-network-policy=true
			--ipfix-targets=:2055 --ipfix-cache-max-flows=100 --ipfix-cache-active-timeout=30 --ipfix-sampling=400`},
		{"dpu", "-smart-nic", port},
		{"dpu", "-dpu-host", port + "!--init-ovnkube-controller --ovnkube-node-mode=dpu-host --gateway-interface=derive-from-mgmt-port"},
	} {
		t.Run(row.variant+row.suffix, func(t *testing.T) {
			result := nodeContainer(t, rendered(t, row.variant), node+row.suffix).Run()
			NewWithT(t).Expect(result.Last("ovnkube").Args).To(ConsistOf(edited(nodeFlags, row.edits)))
		})
	}
}

func TestNodeCommandLineFollowsTheNodeAndItsImage(t *testing.T) {
	c := nodeContainer(t, rendered(t, "default"), node)
	c.Programs("ovnkube")
	c.Mkdir("/sys/class/net/br-ex1")
	c.Write("/env/node-a", "OVN_KUBE_LOG_LEVEL=5\nOVNKUBE_NODE_MGMT_PORT_NETDEV=ens1f0v0\nGOGC=50\n")
	c.Write("/env/_master", "OVN_KUBE_LOG_LEVEL=1\n")
	call := c.Run().Last("ovnkube")
	NewWithT(t).Expect(call.Args).To(ConsistOf(edited(nodeFlags, "!--enable-interconnect --exgw-interface=br-ex1 --loglevel=5 --ovnkube-node-mgmt-port-netdev=ens1f0v0")))
	NewWithT(t).Expect(call.Env).To(HaveKeyWithValue("GOGC", "50"))
}

func TestNodePreparesItsHost(t *testing.T) {
	untracked := func(program, port string) []string {
		return []string{
			program + " -t raw -A PREROUTING -p udp --dport " + port + " -j NOTRACK",
			program + " -t raw -A OUTPUT -p udp --dport " + port + " -j NOTRACK",
		}
	}
	geneve := slices.Concat([]string{"ovs-vsctl br-exists br-ex"}, untracked("iptables", "6081"), untracked("ip6tables", "6081"))
	for variant, want := range map[string][]string{
		"default":     slices.Concat(geneve, []string{"sysctl -w net.ipv4.ip_forward=0", "sysctl -w net.ipv6.conf.all.forwarding=0"}),
		"ovn-options": slices.Concat(geneve, untracked("iptables", "9898"), []string{"sysctl -w net.ipv4.ip_forward=1", "sysctl -w net.ipv6.conf.all.forwarding=1"}),
	} {
		g, c := NewWithT(t), nodeContainer(t, rendered(t, variant), node)
		lines := c.Run().Lines()
		g.Expect(lines[:len(lines)-2]).To(Equal(want))
		g.Expect(c.Read("/cni-bin-dir/ovn-k8s-cni-overlay")).To(Equal("the plugin"))

		c.Program("ip6tables", "exit 3")
		g.Expect(c.Run().CallsOf("ovnkube")).To(BeEmpty(), "a host that is half prepared")
	}
}

func TestNodeKeepsTheSmallerMTUUntilItsLinkIsLargeEnough(t *testing.T) {
	for link, want := range map[string][]string{
		"1500": {`mtu="1400"`},
		"8977": {`mtu="1400"`},
		"8978": {`mtu="8900"`, `routable-mtu="1400"`},
	} {
		c := nodeContainer(t, rendered(t, "mtu-migration"), node)
		c.Write("/sys/class/net/br-ex/mtu", link+"\n")
		var settings []string
		for _, arg := range c.Run().Last("ovnkube").Args {
			if file, ok := strings.CutPrefix(arg, "--config-file="); ok {
				settings = append(settings, regexp.MustCompile(`(?m)^.*mtu=.*$`).FindAllString(c.Read(file), -1)...)
			}
		}
		NewWithT(t).Expect(settings).To(Equal(want), link)
	}
}

func TestNodeDropsStaleARPOnceThePatchPortExists(t *testing.T) {
	c := nodeContainer(t, rendered(t, "default"), node)
	c.Program("ovs-vsctl", `case $1 in
		list-ports) echo eth0; [[ ! -e /tmp/asked ]] || echo patch-br-ex_node-a-to-br-int; touch /tmp/asked ;;
		get) [[ $3 == patch-* ]] && echo 7 ;;
	esac`)
	c.Program("ovs-ofctl", "echo >/tmp/added")
	c.Program("ovnkube", "[[ $1 == --help ]] || read -r </tmp/added")
	c.Exec("mkfifo", "/tmp/added")
	NewWithT(t).Expect(c.Run().Last("ovs-ofctl").String()).
		To(Equal("ovs-ofctl add-flow br-ex cookie=0x0305,table=0,priority=499,in_port=7,arp,arp_op=1,actions=drop"))
}

func TestNodeIsReadyWhileItsCNIConfigurationExists(t *testing.T) {
	g, c := NewWithT(t), nodeContainer(t, rendered(t, "default"), node)
	c.Write("/etc/cni/net.d/10-ovn-kubernetes.conf", "{}")
	g.Expect(c.Probe(c.Spec.ReadinessProbe).ExitCode).To(BeZero())
	c.Hook(c.Spec.Lifecycle.PreStop)
	g.Expect(c.Probe(c.Spec.ReadinessProbe).ExitCode).To(Equal(1))
}

func TestClusterManagerCommandLine(t *testing.T) {
	for variant, edits := range map[string]string{
		"default":     "",
		"overrides":   "",
		"gates":       "--enable-route-advertisements --enable-evpn",
		"ovn-options": subnetOptions,
		"hosted": "!--gateway-mode --metrics-bind-address=0.0.0.0:9108 --k8s-token-file=" + guestToken +
			" --node-server-privkey=/etc/pki/tls/metrics-cert/tls.key --node-server-cert=/etc/pki/tls/metrics-cert/tls.crt",
	} {
		t.Run(variant, func(t *testing.T) {
			c := managerContainer(t, rendered(t, variant), variant == "hosted")
			c.Write("/env/_master", "OVN_KUBE_LOG_LEVEL=5\n")
			NewWithT(t).Expect(c.Run().Last("ovnkube").Args).To(ConsistOf(edited(managerFlags, edits+" --loglevel=5")))
		})
	}
}
