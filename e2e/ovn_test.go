package e2e

import (
	"context"
	"fmt"
	"net"
	"net/netip"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/stage"
)

const ovnNamespace = "openshift-ovn-kubernetes"

func requireOperands() {
	if !kit.OVN {
		Skip("no package has OVN-Kubernetes and Multus: set " + stage.OperandsVariable + ", as e2e/doc.go says")
	}
}

// nodeDaemon is the DaemonSet ovnkube-node.
func (w world) nodeDaemon(ctx context.Context) (*appsv1.DaemonSet, error) {
	daemon := &appsv1.DaemonSet{}
	return daemon, w.Client.Get(ctx, client.ObjectKey{Namespace: ovnNamespace, Name: "ovnkube-node"}, daemon)
}

// rollNodes makes a change, and returns once ovnkube-node has its new template.
func (w world) rollNodes(ctx context.Context, change func()) {
	GinkgoHelper()
	before := must(w.nodeDaemon(ctx)).Generation
	change()
	Eventually(ctx, w.nodeDaemon).Should(HaveField("Status.ObservedGeneration", BeNumerically(">", before)))
}

// killOperator gives it no chance to finish anything, or to release its Lease.
func (w world) killOperator(ctx context.Context) {
	GinkgoHelper()
	must(w.Node("node-0").Run(ctx, "pkill", "--signal=KILL", "--full", "^cluster-network-operator start"))
}

func (w world) uids(ctx context.Context, options ...client.ListOption) (uids []types.UID) {
	GinkgoHelper()
	for _, pod := range w.pods(ctx, options...) {
		uids = append(uids, pod.UID)
	}
	return uids
}

// pair starts a server on each of two nodes, and returns once they reach each other.
func (w world) pair(ctx context.Context, suffix string) (near, far envtest.Pod) {
	GinkgoHelper()
	near, far = w.server(ctx, "near"+suffix, "node-0"), w.server(ctx, "far"+suffix, "node-1")
	Eventually(ctx, fetch(near, net.JoinHostPort(far.Status.PodIP, "8080"))).Should(Equal(far.Name))
	Eventually(ctx, fetch(far, net.JoinHostPort(near.Status.PodIP, "8080"))).Should(Equal(near.Name))
	return near, far
}

// The stories follow each other on one cluster, as they would in its life.
var _ = Describe("OVN-Kubernetes and Multus", Ordered, Label("ovn"), func() {
	var w world
	var near, far envtest.Pod
	var service *corev1.Service
	version := first

	BeforeAll(func(ctx SpecContext) {
		requireOperands()
		options := kit.Options(first, second, third)
		options.Network = &configv1.NetworkSpec{
			NetworkType:    "OVNKubernetes",
			ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/23", HostPrefix: 24}}, // room for two nodes
			ServiceNetwork: []string{"172.30.0.0/16"},
		}
		w = start(ctx, options)
	})
	JustAfterEach(func(ctx SpecContext) { w.explainFailure(ctx) })

	servicesWork := func(ctx context.Context) {
		GinkgoHelper()
		Eventually(ctx, fetch(near, service.Name)).Should(Equal(far.Name))
		Eventually(ctx, fetch(w.Node("node-1"), fmt.Sprint(near.Status.HostIP, ":", service.Spec.Ports[0].NodePort))).Should(Equal(far.Name))
	}

	It("install, with no container restarted and no request refused", func(ctx SpecContext) {
		Expect(stage.Install(ctx, w.Cluster, version)).To(Succeed())
		w.settle(ctx, version)
		near, far = w.pair(ctx, "")
		service = w.service(ctx, far)
		servicesWork(ctx)
		Eventually(ctx, ping(near, far.Status.PodIP, 1400)).Should(Succeed())
		Expect(ping(near, far.Status.PodIP, 1401)(ctx)).NotTo(Succeed())
		Expect(w.restarts(ctx)).To(BeEmpty())
		Expect(w.refusals()).To(BeEmpty())
	})

	It("enforce a NetworkPolicy", func(ctx SpecContext) {
		stranger, address := w.server(ctx, "stranger", "node-0"), far.Status.PodIP+":8080"
		Eventually(ctx, fetch(stranger, address)).Should(Equal("far"))
		policy := w.create(ctx, `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {namespace: default, name: far},
  spec: {podSelector: {matchLabels: {app: far}}, ingress: [{from: [{podSelector: {matchLabels: {app: near}}}]}]}}`)
		Eventually(ctx, fetch(stranger, address)).Should(timeOut())
		Eventually(ctx, fetch(near, address)).Should(Equal("far"))
		Expect(w.Client.Delete(ctx, policy)).To(Succeed())
		Eventually(ctx, fetch(stranger, address)).Should(Equal("far"))
		Expect(w.Client.Delete(ctx, stranger.Pod)).To(Succeed())
	})

	It("enforce an EgressFirewall", func(ctx SpecContext) {
		const router = "10.0.0.1"
		Eventually(ctx, ping(near, router, 100)).Should(Succeed())
		firewall := w.create(ctx, `{apiVersion: k8s.ovn.org/v1, kind: EgressFirewall, metadata: {namespace: default, name: default},
  spec: {egress: [{type: Deny, to: {cidrSelector: `+router+`/32}}]}}`)
		Eventually(ctx, ping(near, router, 100)).ShouldNot(Succeed())
		Eventually(ctx, ping(near, far.Status.PodIP, 100)).Should(Succeed())
		Expect(w.Client.Delete(ctx, firewall)).To(Succeed())
		Eventually(ctx, ping(near, router, 100)).Should(Succeed())
	})

	It("attach pods to a macvlan network", func(ctx SpecContext) {
		network := func(n int) string {
			return fmt.Sprintf(`{name: side-%d, namespace: default, type: SimpleMacvlan, simpleMacvlanConfig: {master: br-ex,
  ipamConfig: {type: Static, staticIPAMConfig: {addresses: [{address: 192.168.7.%[1]d/24}]}}}}`, n)
		}
		w.patch(ctx, &operv1.Network{}, `spec: {additionalNetworks: [%s, %s]}`, network(1), network(2))
		attach := func(name, node string) envtest.Pod {
			return w.server(ctx, name, node, func(pod *corev1.Pod) { pod.Annotations = map[string]string{"k8s.v1.cni.cncf.io/networks": name} })
		}
		one, two := attach("side-1", "node-0"), attach("side-2", "node-1")
		Eventually(ctx, fetch(one, "192.168.7.2:8080")).Should(Equal("side-2"))
		Expect(w.Client.Delete(ctx, one.Pod)).To(Succeed())
		Expect(w.Client.Delete(ctx, two.Pod)).To(Succeed())
	})

	upgrade := func(to string) func(context.Context) {
		return func(ctx context.Context) {
			version = to
			Expect(stage.Install(ctx, w.Cluster, to)).To(Succeed())
		}
	}
	routeViaHost := func(on bool) func(context.Context) {
		return func(ctx context.Context) {
			w.patch(ctx, &operv1.Network{}, `spec: {defaultNetwork: {ovnKubernetesConfig: {gatewayConfig: {routingViaHost: %t}}}}`, on)
		}
	}
	DescribeTable("lose no ping", func(ctx SpecContext, change func(context.Context), kill bool) {
		before := w.uids(ctx, client.InNamespace(ovnNamespace))
		pings := must(near.PingDuring(ctx, far.Status.PodIP, func() {
			w.rollNodes(ctx, func() { change(ctx) })
			if kill {
				w.killOperator(ctx)
			}
			w.settle(ctx, version)
		}))
		AddReportEntry("pings", fmt.Sprintf("%+v", pings))
		Expect(pings.Lost).To(BeZero())
		Expect(w.uids(ctx, client.InNamespace(ovnNamespace), client.MatchingLabels{"app": "ovnkube-node"})).To(And(HaveLen(2), HaveEach(Not(BeElementOf(before)))))
		Expect(w.restarts(ctx)).To(Or(BeEmpty(), HaveEach(Or(HavePrefix(stage.Operator), HaveSuffix("/kube-multus")))), "Multus ends by design when ovnkube does")
		servicesWork(ctx)
	},
		Entry("in an upgrade", upgrade(second), false),
		Entry("in a change of gateway mode", routeViaHost(true), false),
		Entry("in an upgrade whose operator is killed", upgrade(third), true),
		Entry("in a change of gateway mode whose operator is killed", routeViaHost(false), true),
	)

	DescribeTable("migrate the MTU", func(ctx SpecContext, from, to int) {
		template := must(w.nodeDaemon(ctx)).Generation
		packetsOf := func(link, routes int) {
			GinkgoHelper()
			w.settle(ctx, version)
			Eventually(ctx, linkMTU(near, "eth0")).Should(Equal(fmt.Sprint(link)))
			Eventually(ctx, ping(near, far.Status.PodIP, routes)).Should(Succeed())
			Expect(ping(near, far.Status.PodIP, routes+1)(ctx)).NotTo(Succeed())
			servicesWork(ctx)
		}
		migrate := func() {
			w.patch(ctx, &operv1.Network{}, `spec: {migration: {mtu: {network: {from: %d, to: %d}, machine: {to: %d}}}}`, from, to, to+100)
		}
		if to > from {
			w.startBeforeReboot(ctx, migrate)
		} else {
			migrate()
		}
		w.awaitReboots(ctx, fmt.Sprint(max(from, to)+100))
		packetsOf(max(from, to), min(from, to))

		w.patch(ctx, &operv1.Network{}, `spec: {migration: null, defaultNetwork: {ovnKubernetesConfig: {mtu: %d}}}`, to)
		w.awaitReboots(ctx, fmt.Sprint(to+100))
		packetsOf(to, to)
		Expect(w.nodeDaemon(ctx)).To(HaveField("Generation", template), "only the reboots restart the pods")
	},
		Entry("up", 1400, 8900),
		Entry("and back down", 8900, 1400),
	)

	It("go from single to dual stack", func(ctx SpecContext) {
		w.rollNodes(ctx, func() {
			w.patch(ctx, &configv1.Network{}, `spec: {serviceNetwork: [172.30.0.0/16, "fd02::/112"],
  clusterNetwork: [{cidr: 10.128.0.0/23, hostPrefix: 24}, {cidr: "fd01::/48", hostPrefix: 64}]}`)
		})
		w.settle(ctx, version)
		servicesWork(ctx)
		from, to := w.pair(ctx, "-dual") // a running pod keeps the addresses that it has
		Expect(to.Status.PodIPs).To(HaveLen(2))
		for _, address := range []string{net.JoinHostPort(to.Status.PodIPs[1].IP, "8080"), net.JoinHostPort(w.service(ctx, to).Spec.ClusterIPs[1], "80")} {
			Expect(address).To(HavePrefix("[fd0"))
			Eventually(ctx, fetch(from, address)).Should(Equal(to.Name))
		}
	})

	It("widen the pod range for a node that joins afterwards", func(ctx SpecContext) {
		w.rollNodes(ctx, func() {
			w.patch(ctx, &configv1.Network{}, `spec: {clusterNetwork: [{cidr: 10.128.0.0/22, hostPrefix: 24}, {cidr: "fd01::/48", hostPrefix: 64}]}`)
		})
		w.settle(ctx, version)
		node := must(w.AddNode(ctx))
		Eventually(ctx, w.nodeDaemon).Should(HaveField("Status.NumberAvailable", BeEquivalentTo(3)))
		late := w.server(ctx, "late", node.Name)
		Expect(netip.MustParseAddr(late.Status.PodIP)).To(Satisfy(netip.MustParsePrefix("10.128.2.0/23").Contains))
		Eventually(ctx, fetch(near, late.Status.PodIP+":8080")).Should(Equal("late"))
		Eventually(ctx, fetch(late, service.Name)).Should(Equal(far.Name))
		w.settle(ctx, version)
		Expect(w.refusals()).To(BeEmpty())
	})
})

// startBeforeReboot holds an MTU migration back, and replaces the worker's ovnkube-node pod. The new
// one must start, although the node's link is still too small for the MTU in ovnkube.conf.
func (w world) startBeforeReboot(ctx context.Context, migrate func()) {
	GinkgoHelper()
	pause := func(paused bool) {
		pool := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}
		Expect(w.Client.Patch(ctx, pool, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"paused": %t}}`, paused)))).To(Succeed())
	}
	pause(true)
	migrate()
	w.awaitPool(ctx, "master")
	worker := []client.ListOption{client.MatchingLabels{"app": "ovnkube-node"}, client.MatchingFields{"spec.nodeName": "node-1"}}
	old := w.pods(ctx, worker...)[0]
	Expect(w.Client.Delete(ctx, &old)).To(Succeed())
	Eventually(ctx, func() []corev1.Pod { return w.pods(ctx, worker...) }).Should(ConsistOf(And(
		HaveField("UID", Not(Equal(old.UID))),
		HaveField("Status.ContainerStatuses", And(Not(BeEmpty()), HaveEach(HaveField("Ready", true)))))))
	Expect(linkMTU(w.server(ctx, "early", "node-1"), "eth0")(ctx)).To(Equal("1400"))
	pause(false)
}
