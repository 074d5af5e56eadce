package ovn_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

func at(minor string) change { return func(in *render.Input) { *in = rendertest.At(*in, minor) } }

const (
	featureFlags = "--enable-egress-ip --enable-egress-firewall --enable-egress-qos --enable-egress-service --enable-multi-external-gateway "
	usualFlags   = featureFlags + "--enable-multi-network --enable-admin-network-policy "
)

func TestCommandLinesFollowTheRelease(t *testing.T) {
	const (
		collectors = "!--disable-forwarding --netflow-targets=192.0.2.1:2056 --sflow-targets=192.0.2.2:6343 --ipfix-targets=192.0.2.3:4739,192.0.2.4:4739 "
		oldTransit = `!--cluster-manager-v4-transit-subnet --cluster-manager-v4-transit-switch-subnet=100.89.0.0/16
			!--cluster-manager-v6-transit-subnet --cluster-manager-v6-transit-switch-subnet=fd96::/64 `
		dpuHost = `--ovnkube-node-mgmt-port-dp-resource-name=openshift.io/mgmtvf
			!--init-ovnkube-controller --ovnkube-node-mode=dpu-host --gateway-interface=derive-from-mgmt-port `
	)
	for _, row := range []struct{ variant, release, suffix, both, nodes string }{
		{"ovn-options", "4.20", "", usualFlags + subnetOptions + oldTransit, collectors},
		{"ovn-options", "4.21", "", usualFlags + subnetOptions, collectors},
		{"ovn-options", "5.0", "", subnetOptions + "--egressip-reachability-total-timeout=5", collectors},
		{"ungated@4.21", "4.21", "", featureFlags, ""},
		{"gates", "4.21", "", usualFlags + "--enable-route-advertisements", "--enable-observability"},
		{"frr", "5.0", "", "--enable-route-advertisements --enable-evpn", ""},
		{"additional-networks", "5.0", "", "--enable-multi-networkpolicy", ""},
		{"dpu", "4.21", "-dpu-host", "", dpuHost + "!--enable-multicast"},
		{"dpu", "5.0", "-dpu-host", "", dpuHost + "--dpu-node-lease-renew-interval=10 --dpu-node-lease-duration=40"},
	} {
		t.Run(row.variant+" "+row.release, func(t *testing.T) {
			g, out := NewWithT(t), rendered(t, row.variant, at(row.release))
			c := nodeContainer(t, out, node+row.suffix)
			c.Programs("nft")
			g.Expect(c.Run().Last("ovnkube").Args).To(ConsistOf(edited(nodeFlags, row.both+" "+row.nodes)))
			if row.suffix == "" {
				g.Expect(managerContainer(t, out, false).Run().Last("ovnkube").Args).To(ConsistOf(edited(managerFlags, row.both)))
			}
		})
	}
}

func TestAnOverrideThatTheReleaseLacksIsLeftOut(t *testing.T) {
	for release, passed := range map[string]bool{"4.21": false, "4.22": true} {
		args := rendertest.Container(t, rendered(t, "overrides", at(release)), node, "ovnkube-controller").Args
		NewWithT(t).Expect(slices.Contains(args, "--allow-icmp-network-policy=true")).To(Equal(passed), release)
	}
}

func TestPodsOfTheFormerReleaseKeepTheirSettingsUntilTheUpgradeEnds(t *testing.T) {
	g, c := NewWithT(t), installed(t, "additional-networks")
	file := func(out render.Output) string {
		return rendertest.Find[corev1.ConfigMap](t, out, "ovnkube-config").Data["ovnkube.conf"]
	}
	at("5.0")(&c.in)
	var during render.Output
	for _, workload := range []string{names.OVNPrePuller, node, plane} {
		during = c.pass()
		g.Expect(file(during)).To(ContainSubstring("enable-multi-networkpolicy"))
		g.Expect(c.rollOut()).To(ConsistOf(workload))
	}
	after := c.pass()
	g.Expect(file(after)).NotTo(ContainSubstring("enable-multi-networkpolicy"))
	g.Expect(rendertest.Pod(t, after, node)).To(Equal(rendertest.Pod(t, during, node)), "dropping it restarts nothing")
}

func TestAnUpgradeMayNotSkipAMinorRelease(t *testing.T) {
	c := installed(t, "default@4.20")
	at("4.22")(&c.in)
	NewWithT(t).Expect(render.Render(rendertest.Prepared(c.in), component)).Error().
		To(MatchError(ContainSubstring("runs 4.20.0, and going to 4.22.0 would skip a minor release: go to 4.21 first")))
}

func TestManagedBGPMayAdvertise(t *testing.T) {
	create := And(HaveField("Resources", ConsistOf("routeadvertisements")), HaveField("Verbs", ContainElement("create")))
	for variant, matcher := range map[string]OmegaMatcher{"no-overlay": ContainElement(create), "gates": Not(ContainElement(create))} {
		role := rendertest.Find[rbacv1.ClusterRole](t, rendered(t, variant), "openshift-ovn-kubernetes-control-plane-limited")
		NewWithT(t).Expect(role.Rules).To(matcher, variant)
	}
}

func TestNFTablesTakeThePlaceOfIPTables(t *testing.T) {
	g, c := NewWithT(t), nodeContainer(t, rendered(t, "ovn-options", at("5.0")), node)
	c.Program("nft", "cat >/tmp/rules")
	c.Program("iptables", "exit 1") // on a new node there is nothing to delete
	result := c.Run()
	g.Expect(result.CallsOf("ovnkube")).NotTo(BeEmpty())
	g.Expect(result.CallsOf("iptables")).To(HaveEach(HaveField("Args", ContainElement("-D"))))
	g.Expect(strings.Count(c.Read("/tmp/rules"), "udp dport { 6081, 9898 } notrack")).To(Equal(2))

	c = container(t, "hosted-azure", node, "drop-icmp", at("5.0"))
	c.Write(nodeCert, "")
	c.Programs("ip", "oc", "nft")
	args := c.Run().Last("oc").Args
	handler := args[len(args)-1]
	g.Expect(c.Exec(handler, "namespace", "pod", "192.0.2.7").Lines()).To(ConsistOf("nft add element ip azure_icmp icmp_sources { 192.0.2.7 }"))
	g.Expect(c.Exec(handler, "namespace", "pod", "2001:db8::7")).To(And(HaveField("ExitCode", 0), HaveField("Calls", BeEmpty())))
}

func TestTheHostRunsTheIPsecMonitorIfItCan(t *testing.T) {
	const settings, systemctl = "/etc/sysconfig/openvswitch", "chroot /proc/1/root systemctl "
	g, pod := NewWithT(t), standin.NewPod(t, rendered(t, "ipsec-rolled-out", at("5.0")), onHost)
	c := pod.Container("ovn-ipsec")
	c.Write("/etc/cni/net.d/10-ovn-kubernetes.conf", "{}")
	c.Write("/etc/ipsec.conf", "# include /etc/crypto-policies/back-ends/libreswan.config\n")
	c.Write(caBundle, firstCA)
	c.Programs("certutil", "pgrep", "/usr/libexec/platform-python")

	c.Program("chroot", "exit 1") // no such service
	g.Expect(c.Run().CallsOf("platform-python")).To(HaveLen(1))
	c.Program("ovs-appctl", "echo {}")
	g.Expect(c.Probe(c.Spec.LivenessProbe).ExitCode).To(Equal(1))
	c.Program("ovs-appctl", "echo one tunnel")
	g.Expect(c.Probe(c.Spec.LivenessProbe).ExitCode).To(BeZero())

	c.Program("chroot", "[[ $2 != journalctl ]] || "+standin.Terminate)
	c.Write(settings, "OPTIONS=\"--mine\"\n")
	g.Expect(c.Run()).To(And(HaveField("ExitCode", 1), HaveField("Output", ContainSubstring("OPTIONS of its own"))))
	c.Write(settings, "OPTIONS=\"\"\n")
	result := c.Run()
	g.Expect(result.Lines()).To(ContainElements(addCA, systemctl+"enable --now openvswitch-ipsec"))
	g.Expect(result.CallsOf("platform-python")).To(BeEmpty())
	g.Expect(c.Read(settings)).To(HavePrefix(`OPTIONS="--no-restart-ike-daemon --ovs-monitor-ipsec-options='--ipsec-conf=/etc/ipsec.d/openshift.conf `))
	g.Expect(c.Probe(c.Spec.LivenessProbe).Lines()).To(ConsistOf(systemctl + "is-active --quiet openvswitch-ipsec"))

	setup := pod.Container("ovn-keys")
	setup.Write(nodeCert, "")
	setup.Programs("chroot", "hostname", "ovs-vsctl")
	setup.Program("kubectl", "echo c2lnbmVk")
	setup.Program("openssl", `[[ $* != *-checkend* ]] && { [[ $1 == genrsa ]] || touch "${!#}"; }`)
	g.Expect(setup.Run().Lines()).To(ContainElements(
		ContainSubstring("other_config:ca_cert=/var/lib/openvswitch/etc/keys/ipsec-cacert.pem"), systemctl+"restart openvswitch-ipsec"))
	g.Expect(pod.Node.Read("/var/lib/openvswitch/etc/keys/ipsec-cacert.pem")).To(Equal(firstCA))
}

func TestAClusterInstalledBeforeTheMasqueradeDefaultsNeverGetsThem(t *testing.T) {
	c := installed(t, "default@4.16")
	at("4.17")(&c.in)
	var out render.Output
	for range 4 {
		out = c.pass()
		c.rollOut()
	}
	masquerades := ContainElement(ContainSubstring("masquerade"))
	NewWithT(t).Expect(rendertest.Container(t, out, node, "ovnkube-controller").Args).NotTo(masquerades)
	NewWithT(t).Expect(rendertest.Container(t, rendered(t, "default@4.17"), node, "ovnkube-controller").Args).To(masquerades)
}

func TestTheCNIPluginIsTheBuildForTheNode(t *testing.T) {
	for platform, want := range map[string]string{"el8": "for 8", "el10": "usual"} {
		c := nodeContainer(t, rendered(t, "default@4.18"), node)
		c.Write("/host/etc/os-release", `PLATFORM_ID="platform:`+platform+`"`)
		c.Write("/usr/libexec/cni/ovn-k8s-cni-overlay", "usual")
		c.Write("/usr/libexec/cni/rhel8/ovn-k8s-cni-overlay", "for 8")
		c.Run()
		NewWithT(t).Expect(c.Read("/cni-bin-dir/ovn-k8s-cni-overlay")).To(Equal(want))
	}
}

func TestTheZoneIsNamedUnlessOVNKubeHasNoSuchFlag(t *testing.T) {
	for help, named := range map[string]bool{"--init-node value --zone value": true, "--init-node value": false} {
		c := nodeContainer(t, rendered(t, "default"), node)
		c.Program("ovnkube", "echo "+help)
		args := c.Run().Last("ovnkube").Args
		NewWithT(t).Expect(slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--zone=") })).To(Equal(named), help)
	}
}

func TestInterconnectDoesNotDependOnTheHelpWhereItIsKnownToBeAFlag(t *testing.T) {
	for release, passed := range map[string]bool{"4.16": true, "4.21": true, "4.22": false} {
		out := rendered(t, "default@"+release)
		for _, c := range []*standin.Container{nodeContainer(t, out, node), managerContainer(t, out, false)} {
			c.Write("/host/etc/os-release", "")
			c.Programs("ovnkube")
			NewWithT(t).Expect(slices.Contains(c.Run().Last("ovnkube").Args, "--enable-interconnect")).To(Equal(passed), release)
		}
	}
}
