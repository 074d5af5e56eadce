package sdn_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"example.com/netop"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
	"example.com/netop/sdn"
)

var _ = Describe("In a live migration", func() {
	const bridge, offline = "/sys/class/net/br-ex", `{migration: {mode: Offline}}`
	both := func(edits ...string) render.Output {
		in := rendertest.At(rendertest.Input(), "4.16")
		in.Spec = *spec(append([]string{toOVN, live}, edits...)...)
		out, err := netop.RenderWith(in, netop.RenderOptions{Plugin: sdn.Plugin()})
		Expect(err).NotTo(HaveOccurred())
		return out
	}
	container := func(workload, name string, booted string, edits ...string) *standin.Container {
		pod := standin.NewPod(GinkgoT(), both(edits...), workload)
		pod.Node.Write("/etc/os-release", "ID=rhel\nVERSION_ID=9.4\nPLATFORM_ID=platform:el9\n")
		c := pod.Container(name)
		if booted == ovnType {
			c.Mkdir(bridge)
		}
		return c
	}

	It("ovnkube reaches OpenShiftSDN's nodes at their port, and keeps its own MTU", func() {
		out := both(settings("vxlanPort: 4790"), `{migration: {mtu: {network: {from: 1450, to: 1400}, machine: {to: 1500}}}}`)
		Expect(rendertest.Find[corev1.ConfigMap](GinkgoT(), out, "ovnkube-config").Data["ovnkube.conf"]).To(And(
			ContainSubstring(`no-hostsubnet-nodes="migration.network.openshift.io/plugin="`), ContainSubstring("[hybridoverlay]\nenabled=\"true\"\nhybrid-overlay-vxlan-port=\"4790\""),
			ContainSubstring("\nmtu=\"1400\""), Not(ContainSubstring("routable"))))
		Expect(rendertest.Find[corev1.ConfigMap](GinkgoT(), out, "sdn-config-mtu-migration").Data).To(ConsistOf("mtu: 1450\nroutable-mtu: 1400"))
	})

	It("ovnkube-node runs the hybrid overlay on a node with OpenShiftSDN", func() {
		c := container("ovnkube-node", "ovnkube-controller", sdnType, `{defaultNetwork: {ovnKubernetesConfig: {ipv4: {internalJoinSubnet: 100.99.0.0/16}}}}`)
		c.Program("kubectl", `[[ $1 != get ]] || echo 10.128.2.0/23`)
		c.Programs("hybrid-overlay-node")
		c.Write("/etc/ovn/ovnnb_db.db", "stale")
		result := c.Run()
		Expect(result.Lines()).To(ContainElements(
			"kubectl label node node-a --overwrite migration.network.openshift.io/plugin=",
			`kubectl annotate node node-a --overwrite k8s.ovn.org/node-subnets={"default":["10.128.2.0/23"]} k8s.ovn.org/hybrid-overlay-node-subnet=10.128.2.0/23`,
			"hybrid-overlay-node --node node-a --config-file=/run/ovnkube-config/ovnkube.conf --gateway-v4-join-subnet=100.99.0.0/16 "+
				"--bootstrap-kubeconfig=/var/lib/kubelet/kubeconfig --cert-dir=/etc/ovn/ovnkube-node-certs --cert-duration=24h"), result.Output)
		Expect(c.Exists("/etc/ovn/ovnnb_db.db")).To(BeFalse())
		Expect(c.Probe(c.Spec.ReadinessProbe).ExitCode).To(BeZero())
	})

	It("ovnkube-node runs ovnkube on a node that has booted into it", func() {
		c := container("ovnkube-node", "ovnkube-controller", ovnType)
		c.Program("kubectl", `[[ $1 != get ]] || echo 10.128.2.0/23`)
		c.Program("ovs-vsctl", "exit 2")
		c.Programs("ovnkube", "iptables", "ip6tables", "sysctl")
		c.Write("/usr/libexec/cni/ovn-k8s-cni-overlay", "plugin")
		result := c.Run()
		Expect(result.Lines()).To(ContainElement("kubectl label node node-a migration.network.openshift.io/plugin-"), result.Output)
		Expect(result.Last("ovnkube")).To(And(HaveField("Args", ContainElement("--init-node=node-a")), HaveField("Env", HaveKeyWithValue("NODE_CNI", ovnType))))
		Expect(c.Probe(c.Spec.ReadinessProbe).ExitCode).NotTo(BeZero())
	})

	It("a database idles on a node with OpenShiftSDN, and is ready", func() {
		c := container("ovnkube-node", "nbdb", sdnType)
		Expect(c.Run().Lines()).To(ConsistOf("sleep infinity"))
		Expect(c.Hook(c.Spec.Lifecycle.PostStart).ExitCode).To(BeZero())
		Expect(c.Probe(c.Spec.ReadinessProbe).ExitCode).To(BeZero())
	})

	It("sdn runs on its own nodes", func() {
		c := container("sdn", "sdn", sdnType)
		c.Write("/opt/cni/bin/rhel9/openshift-sdn", "plugin")
		c.Program("socat", "exit 1")
		c.Programs("openshift-sdn-node", "ovs-vsctl")
		result := c.Run()
		Expect(result.Lines()).To(ContainElements("ovs-vsctl --if-exists del-br br-int", HavePrefix("openshift-sdn-node --node-name node-a")), result.Output)
		Expect(result.Last("openshift-sdn-node").Env).To(HaveKeyWithValue("NODE_CNI", sdnType))
	})

	It("sdn adopts the subnet of a node with OVN-Kubernetes, and idles", func() {
		c := container("sdn", "sdn", ovnType)
		c.Program("oc", `case "$1 $2" in
			"get node") echo 'uid-a|192.0.2.10 fd00::a|{"default":["10.129.0.0/23"]}' ;;
			"create -f") cat >/tmp/created ;;
			*) exit 1 ;;
		esac`)
		result := c.Run()
		Expect(result.Lines()).To(ContainElement("sleep infinity"), result.Output)
		Expect(c.Read("/tmp/created")).To(MatchYAML(`{apiVersion: network.openshift.io/v1, kind: HostSubnet, host: node-a, hostIP: 192.0.2.10, subnet: 10.129.0.0/23,
  metadata: {name: node-a, annotations: {pod.network.openshift.io/node-uid: uid-a}}}`))
		Expect(c.Probe(c.Spec.ReadinessProbe).ExitCode).To(BeZero())
	})

	DescribeTable("a controller hands out no subnet before each node has its old one", func(workload, name, client, program string) {
		c := container(workload, name, sdnType)
		// The first call fails, the second has a node that is not ready, and the third is complete.
		c.Program(client, `[[ $2 == nodes ]] || { [[ $(wc -l </tmp/calls) == 3 ]] && echo a b || echo a; exit; }
			echo >>/tmp/calls
			case $(wc -l </tmp/calls) in 1) exit 1 ;; 2) [[ $0 == *oc ]] || { printf 'a {"default":1}\nb \n'; exit; } ;; esac
			printf 'a {"default":1}\nb {"default":2}\n'`)
		c.Programs(program)
		result := c.Run()
		Expect(result.CallsOf("sleep")).To(HaveLen(2), result.Output)
		Expect(result.CallsOf(program)).NotTo(BeEmpty())
	},
		Entry(nil, "sdn-controller", "sdn-controller", "oc", "openshift-sdn-controller"),
		Entry(nil, "ovnkube-control-plane", "ovnkube-cluster-manager", "kubectl", "ovnkube"),
	)

	DescribeTable("Multus waits for its own node's plugin", func(booted, file string, edits ...string) {
		c := container("multus", "kube-multus", booted, edits...)
		c.Write("/usr/src/multus-cni/bin/multus-shim", "shim")
		c.Programs("/usr/src/multus-cni/bin/multus-daemon")
		c.Program("sleep", "touch /host/run/multus/cni/net.d/"+file)
		result := c.Run()
		Expect(result.CallsOf("sleep")).To(HaveLen(1), result.Output)
		Expect(result.CallsOf("multus-daemon")).To(HaveLen(1), result.Output)
		Expect(c.Read(result.Last("multus-daemon").Args[1])).To(ContainSubstring(file))
	},
		Entry(nil, sdnType, "80-openshift-network.conf"),
		Entry(nil, ovnType, "10-ovn-kubernetes.conf"),
		Entry("or, offline, for the cluster's", ovnType, "80-openshift-network.conf", offline),
	)

	It("Multus restarts, which an offline one leaves to the reboot", func() {
		multus := func(edits ...string) *corev1.PodTemplateSpec {
			return rendertest.Pod(GinkgoT(), both(edits...), "multus")
		}
		Expect(multus(offline)).To(And(Equal(multus(offline, runsOVN)), Not(Equal(multus()))))
	})
})
