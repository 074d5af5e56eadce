package main_test

import (
	"fmt"
	"os/exec"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/netop"
)

type reported struct {
	Version    string
	Degraded   []struct{ Source, Reason, Message string }
	WaitingFor []string
	Notes      []string
	Workloads  []reportedWorkload
}

type reportedWorkload struct {
	Cluster, Name, State string
	Desired, Updated     int
}

func describeStatus(c *runningCluster) {
	It("shows the conditions and every workload", func() {
		out := c.laptop.run("status")
		Expect(out.Status).To(BeZero(), out.Stderr)
		Expect(out.Stdout).To(And(HavePrefix("Release: 4.22.0\n"), MatchRegexp(`\nAvailable +True `), Not(ContainSubstring("Waiting")),
			MatchRegexp(`\nopenshift-ovn-kubernetes +daemonset/ovnkube-node +6 +6 +6 +4.22.0 +Ready\n`)))
	})

	It("shows every source of Degraded", func(ctx SpecContext) {
		c.operator.StatusManager().Report("Addon", &netop.Error{Reason: "AddonFailed", Err: fmt.Errorf("one\ntwo %c[2J", 0x1b)})
		c.patch(ctx, operatorNetwork(), `{"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"genevePort":6082}}}}`)
		DeferCleanup(func(ctx SpecContext) {
			c.operator.StatusManager().Report("Addon", nil)
			c.patch(ctx, operatorNetwork(), `{"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"genevePort":6081}}}}`)
			c.settle(ctx)
		})
		Expect(c.operator.Reconcile(ctx, reconcile.Request{})).Error().To(HaveOccurred())
		Expect(decoded[reported](c.laptop.run("status", "-o", "json"), 0).Degraded).To(HaveExactElements(
			And(HaveField("Source", "MainPass"), HaveField("Message", ContainSubstring("genevePort"))), HaveField("Reason", "AddonFailed")))
		Expect(c.laptop.run("status").Stdout).To(ContainSubstring("\n  Addon: AddonFailed: one\n    two \ufffd[2J\n"))
	})

	It("names what someone added to an operand's pods, as plan does", func(ctx SpecContext) {
		multus := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-multus", Name: "multus"}}
		patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"template":{"spec":{"runtimeClassName":"other"}}}}`))
		Expect(c.Client.Patch(ctx, multus, patch, client.FieldOwner("injector"))).To(Succeed())
		DeferCleanup(func(ctx SpecContext) {
			c.patch(ctx, multus, `{"spec":{"template":{"spec":{"runtimeClassName":null}}}}`)
			c.settle(ctx)
		})
		const addition = "spec.template.spec.runtimeClassName, added by field manager injector"
		Expect(c.laptop.run("status").Stdout).To(HaveSuffix("\nAdded by others:\n  DaemonSet openshift-multus/multus: " + addition + "\n"))
		Expect(c.laptop.run("status", "-o", "json").Stdout).To(ContainSubstring(`"manager": "injector"`))
		Expect(c.laptop.run("plan")).To(And(HaveField("Status", 0), HaveField("Stdout", ContainSubstring("\nwarning: DaemonSet openshift-multus/multus: has "+addition))))
	})

	It("names the workloads that run upstream's pod template, as plan does", func(ctx SpecContext) {
		const listed = "\nOn upstream's pod template:\n  DaemonSet openshift-multus/multus\n"
		Expect(c.laptop.run("status").Stdout).NotTo(ContainSubstring("upstream"))
		// Upstream's applies drop these two.
		c.patch(ctx, &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-multus", Name: "multus"}},
			`{"metadata":{"labels":{"networkoperator.openshift.io/applied-set":null}}}`)
		c.patch(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-network-operator", Name: "applied-cluster"}}, `{"data":{"notes":null}}`)
		for range 2 { // before the take-over, and after it
			Expect(c.laptop.run("status").Stdout).To(HaveSuffix(listed))
			Expect(c.laptop.run("plan").Stdout).To(ContainSubstring(listed))
			c.settle(ctx)
		}
		c.patch(ctx, &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-multus", Name: "multus"}},
			`{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}`)
		c.settle(ctx)
		Expect(c.laptop.run("status").Stdout).NotTo(ContainSubstring("upstream"))
	})

	It("follows a rollout, also past an API server that is away", func(ctx SpecContext) {
		cmd := exec.Command(binary, "status", "--watch", "--interval", "200ms")
		cmd.Env = c.laptop.env
		watcher, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { watcher.Kill() })
		Eventually(watcher, time.Minute).Should(gbytes.Say(`ovnkube-node .* Ready`))

		c.gateway.closed.Store(true)
		Eventually(watcher.Err, time.Minute).Should(gbytes.Say("still trying"))
		c.gateway.closed.Store(false)

		node := c.DaemonSet("openshift-ovn-kubernetes", "ovnkube-node")
		Expect(node.Hold(ctx)).To(Succeed())
		c.patch(ctx, operatorNetwork(), `{"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"gatewayConfig":{"routingViaHost":true}}}}}`)
		Eventually(ctx, func(g Gomega) {
			g.Expect(c.operator.Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
			g.Expect(watcher).To(gbytes.Say(`Waiting:\n(  .*\n)*  .*ovnkube-node`))
		}, time.Minute, time.Second).Should(Succeed())
		Expect(node.Step(ctx)).To(Succeed())
		Eventually(watcher, time.Minute).Should(gbytes.Say(`ovnkube-node +6 +1 +6 +4.22.0 +Progressing`))
		Expect(node.Finish(ctx)).To(Succeed())
		Eventually(watcher, time.Minute).Should(gbytes.Say(`ovnkube-node +6 +6 +6 +4.22.0 +Ready`))
		Eventually(watcher.Interrupt(), time.Minute).Should(gexec.Exit(0))
	})
}
