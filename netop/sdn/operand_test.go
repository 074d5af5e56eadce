package sdn_test

import (
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	networkv1 "github.com/openshift/api/network/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

var _ = Describe("The operand", func() {
	const mtuMigration = `{migration: {mtu: {network: {from: 1450, to: 1300}, machine: {to: 1400}}}}`
	file := func(out render.Output, configMap, key string) string {
		return rendertest.Find[corev1.ConfigMap](GinkgoT(), out, configMap).Data[key]
	}

	DescribeTable("describes the network", func(mode, name string, isolates bool) {
		out := rendered("None", settings("mode: "+mode))
		Expect(rendertest.Find[networkv1.ClusterNetwork](GinkgoT(), out, "default")).To(And(
			HaveField("PluginName", name), HaveField("MTU", HaveValue(BeEquivalentTo(1450))),
			HaveField("ClusterNetworks", ConsistOf(networkv1.ClusterNetworkEntry{CIDR: "10.128.0.0/14", HostSubnetLength: 9}))))
		Expect(rendertest.Object(out, "NetNamespace", "openshift-dns") != nil).To(Equal(isolates))
	},
		Entry(nil, "NetworkPolicy", "redhat/openshift-ovs-networkpolicy", false),
		Entry(nil, "Subnet", "redhat/openshift-ovs-subnet", false),
		Entry(nil, "Multitenant", "redhat/openshift-ovs-multitenant", true),
	)

	It("has Multus wait for it, and the cloud assign its egress IPs", func() {
		out := rendered("AWS")
		Expect(file(out, "multus-daemon-config", "daemon-config.json")).To(ContainSubstring("/host/run/multus/cni/net.d/80-openshift-network.conf"))
		Expect(rendertest.Object(out, "Deployment", "cloud-network-config-controller")).NotTo(BeNil())
		Expect(rendertest.Object(out, "DaemonSet", "openshift-kube-proxy")).To(BeNil())
	})

	DescribeTable("configures its kube-proxy", func(want string, edits ...string) {
		Expect(file(rendered("None", edits...), "sdn-config", "kube-proxy-config.yaml")).To(And(ContainSubstring(want), ContainSubstring(`"127.0.0.1:29101"`)))
	},
		Entry("for unidling", `"mode": "unidling+iptables"`, `{kubeProxyConfig: {proxyArguments: {proxy-mode: [iptables], metrics-port: ["9101"]}}}`),
		Entry("without unidling", `"mode": "iptables"`, settings("enableUnidling: false")),
		Entry("beside a separate one", `"mode": "disabled"`, settings("enableUnidling: false"), `{deployKubeProxy: true}`),
		Entry("with an argument in place of a default", `"masqueradeBit": 14`, `{kubeProxyConfig: {proxyArguments: {iptables-masquerade-bit: ["14"]}}}`),
	)

	It("runs with both MTUs during their migration, and records the new one", func() {
		out := rendered("None", settings("mtu: 1450"), mtuMigration)
		Expect(file(out, "sdn-config-mtu-migration", "mtu.yaml")).To(MatchYAML("{mtu: 1450, routable-mtu: 1300}"))
		Expect(out.Spec.DefaultNetwork.OpenShiftSDNConfig.MTU).To(HaveValue(BeEquivalentTo(1300)))
	})

	It("has alerts that promtool accepts", func(ctx SpecContext) {
		if _, err := exec.LookPath("promtool"); err != nil {
			standin.Missing(GinkgoT(), "promtool on PATH")
		}
		rules, err := yaml.Marshal(rendertest.Object(rendered("None"), "PrometheusRule", "openshift-sdn/networking-rules").Object["spec"])
		Expect(err).NotTo(HaveOccurred())
		path := filepath.Join(GinkgoT().TempDir(), "rules.yaml")
		Expect(os.WriteFile(path, rules, 0o600)).To(Succeed())
		Expect(exec.CommandContext(ctx, "promtool", "check", "rules", path).CombinedOutput()).To(ContainSubstring("6 rules found"))
	})

	Describe("on a node", func() {
		const announcement = "/etc/cni/net.d/80-openshift-network.conf"
		daemon := func(osRelease string, edits ...string) (*standin.Pod, *standin.Container) {
			pod := standin.NewPod(GinkgoT(), rendered("AWS", edits...), "sdn")
			c := pod.Container("sdn")
			pod.Node.Write("/etc/os-release", osRelease)
			for _, folder := range []string{"", "/rhel8", "/rhel9"} {
				c.Write("/opt/cni/bin"+folder+"/openshift-sdn", "from "+folder)
			}
			c.Write(announcement, "stale")
			c.Program("socat", "exit 1")
			c.Programs("/usr/bin/openshift-sdn-node")
			return pod, c
		}
		const rhcos = "ID=rhcos\nCPE_NAME=cpe:/o:redhat:enterprise_linux:9::coreos\n"

		DescribeTable("installs the plugin", func(osRelease, want string) {
			pod, c := daemon(osRelease)
			result := c.Run()
			Expect(result.Last("openshift-sdn-node").String()).To(Equal(
				"openshift-sdn-node --node-name node-a --node-ip 192.0.2.10 --platform-type AWS --proxy-config /config/kube-proxy-config.yaml --v 2"), result.Output)
			Expect(pod.Node.Read("/var/lib/cni/bin/openshift-sdn")).To(Equal(want))
			Expect(c.Exists(announcement)).To(BeFalse())
		},
			Entry("for RHCOS", rhcos, "from /rhel9"),
			Entry("for RHEL 8", "ID=rhel\nVERSION_ID=8.10\n", "from /rhel8"),
			Entry("for Fedora CoreOS", "ID=fedora\nVARIANT_ID=coreos\n", "from /rhel8"),
			Entry("for a later RHEL", "ID=rhel\nVERSION_ID=10.0\n", "from "),
		)

		It("refuses another system", func() {
			_, c := daemon("ID=debian\n")
			Expect(c.Run()).To(And(HaveField("ExitCode", 1), HaveField("Output", ContainSubstring("runs debian"))))
		})

		It("takes the node's overrides and the migration's MTUs", func() {
			_, c := daemon(rhcos, mtuMigration)
			c.Write("/env/"+standin.NodeName, "OPENSHIFT_SDN_LOG_LEVEL=5\nOTHER=set\n")
			call := c.Run().Last("openshift-sdn-node")
			Expect(call.String()).To(HaveSuffix("--mtu-override /config-mtu-migration/mtu.yaml --v 5"))
			Expect(call.Env).To(HaveKeyWithValue("OTHER", "set"))
		})

		It("leaves the node to a daemon that does not go", func() {
			_, c := daemon(rhcos)
			c.Programs("socat")
			result := c.Run()
			Expect(result.ExitCode).To(Equal(1))
			Expect(result.CallsOf("openshift-sdn-node")).To(BeEmpty())
			Expect(c.Exists(announcement)).To(BeTrue())
		})

		It("drops ICMP from other nodes on Azure only", func() {
			Expect(rendertest.Pod(GinkgoT(), rendered("AWS"), "sdn").Spec.Containers).NotTo(ContainElement(HaveField("Name", "drop-icmp")))
			c := standin.NewPod(GinkgoT(), rendered("Azure"), "sdn").Container("drop-icmp")
			c.Mkdir("/var/run")
			c.Program("iptables", `[[ $1 != -[CDXN] ]]`)
			c.Programs("oc")
			Expect(c.Run().Lines()).To(ContainElements("iptables -A AZURE_ICMP_ACTION -j DROP", HavePrefix("oc observe pods -n openshift-sdn")))
			Expect(c.Exec("/var/run/add_iptables.sh", "openshift-sdn", "sdn-x", "192.0.2.9").Lines()).
				To(ContainElement("iptables -A AZURE_CHECK_ICMP_SOURCE -p icmp -s 192.0.2.9 -j AZURE_ICMP_ACTION"))
		})
	})

	It("starts the controller with the administrator's overrides", func() {
		c := standin.NewPod(GinkgoT(), rendered("GCP"), "sdn-controller").Container("sdn-controller")
		c.Programs("openshift-sdn-controller")
		c.Write("/env/_master", "OPENSHIFT_SDN_LOG_LEVEL=4\n")
		Expect(c.Run().Lines()).To(ConsistOf("openshift-sdn-controller --node-name node-a --platform-type GCP --v=4"))
	})
})
