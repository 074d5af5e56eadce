package netop_test

import (
	"context"
	"errors"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/config"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/render"
)

const (
	nodeName         = "ovnkube-node"
	controlPlaneName = "ovnkube-control-plane"
	prePullerName    = "ovnkube-upgrades-prepuller"

	versionKey = "release.openshift.io/version"
	familyKey  = "networkoperator.openshift.io/ip-family-mode"
	ipsecKey   = "networkoperator.openshift.io/ipsec-enabled"
)

var (
	ovnNode         = DaemonSet(ovnNamespace, nodeName)
	ovnControlPlane = Deployment(ovnNamespace, controlPlaneName)
	prePuller       = DaemonSet(ovnNamespace, prePullerName)
)

// Each spec plans its change first, and ends by checking the plan against what happened.
var _ = Describe("Changing a running network", Ordered, ContinueOnFailure, func() {
	var cluster *envtest.Cluster
	var operator *Operator
	var node, controlPlane, pulling envtest.Rollout
	version := "4.22.0"

	BeforeAll(func(ctx SpecContext) {
		cluster = startCluster(ctx, envtest.Options{})
		node, controlPlane = cluster.DaemonSet(ovnNamespace, nodeName), cluster.Deployment(ovnNamespace, controlPlaneName)
		pulling = cluster.DaemonSet(ovnNamespace, prePullerName)
	})
	BeforeEach(func(ctx SpecContext) { operator = New(cluster, Release(version)).Run().Settle(ctx) })

	switchTo := func(target string, adjust ...func(*netop.Options)) {
		operator.Stop()
		version, operator = target, New(cluster, append(adjust, Release(target))...).Run()
	}
	change := func(ctx context.Context, operatorPatch, clusterPatch string) forecast {
		GinkgoHelper()
		plan := predict(ctx, cluster, version, proposal(ctx, cluster, operatorPatch, clusterPatch))
		if operatorPatch != "" {
			EditOperator(ctx, cluster, operatorPatch)
		} else {
			EditCluster(ctx, cluster, clusterPatch)
		}
		return plan
	}
	finish := func(ctx context.Context, plan forecast) {
		GinkgoHelper()
		plan.cameTrue(ctx)
		operator.Settle(ctx)
	}
	annotation := func(object client.Object, key string) func(context.Context) (string, error) {
		return func(ctx context.Context) (string, error) {
			live, err := Get(ctx, cluster, object)
			return live.GetAnnotations()[key], err
		}
	}
	// waitsFor checks that the operator names a rollout, and has nothing to do until that ends.
	waitsFor := func(ctx context.Context, name string) {
		GinkgoHelper()
		eventuallyStatus(ctx, cluster).Should(Show("Progressing=True RenderProgressing", name))
		Eventually(ctx, operator.RequestsOfAPass).Should(BeEmpty())
	}
	hold := func(ctx context.Context, rollouts ...envtest.Rollout) {
		GinkgoHelper()
		for _, rollout := range rollouts {
			Expect(rollout.Hold(ctx)).To(Succeed())
			DeferCleanup(rollout.Finish)
		}
	}

	It("has nothing to plan when settled, and shows drift", func(ctx SpecContext) {
		Expect(predict(ctx, cluster, version, netop.Proposal{}).Plan).To(BeZero())

		operator.Stop()
		Patch(ctx, cluster, ovnConfig.DeepCopy(), `{"data":{"ovnkube.conf":"edited"}}`)
		plan := predict(ctx, cluster, version, netop.Proposal{})
		Expect(plan.Changes).To(ConsistOf(And(HaveField("Action", apply.Repaired), HaveField("Fields", ConsistOf(HaveField("Before", `"edited"`))))))
		operator.Run()
		finish(ctx, plan)
	})

	DescribeTable("plans no refused change", func(ctx SpecContext, operatorPatch, clusterPatch string, verdict config.Verdict, field string) {
		_, err := operator.Plan(ctx, proposal(ctx, cluster, operatorPatch, clusterPatch))
		refusal, _ := errors.AsType[*config.Error](err)
		Expect(refusal).To(And(HaveField("Verdict", verdict), HaveField("Problems", ContainElement(HaveField("Field", ContainSubstring(field))))))
	},
		Entry("unsafe", OVN(`{"genevePort":7000}`), "", config.Unsafe, "genevePort"),
		Entry("invalid in Network.config", "", `{"serviceNetwork":["10.128.0.0/16"]}`, config.Invalid, "Network"),
		Entry("refused by the CRD alone", `{"logLevel":"Loud"}`, "", config.Invalid, "logLevel"),
	)

	It("warns of ranges that are edited in the wrong object only", func(ctx SpecContext) {
		wider := `{"clusterNetwork":[{"cidr":"10.128.0.0/13","hostPrefix":23}]}`
		Expect(operator.Plan(ctx, proposal(ctx, cluster, wider, ""))).To(HaveField("Warnings", ConsistOf(HaveField("Message", ContainSubstring("put back")))))
		Expect(operator.Plan(ctx, proposal(ctx, cluster, `{"logLevel":"Normal"}`, wider))).To(HaveField("Warnings", BeEmpty()))
	})

	It("upgrades: pulls the image, then the nodes, then the control plane, then drops old permissions", func(ctx SpecContext) {
		oldRole := Object("rbac.authorization.k8s.io/v1", "ClusterRole", "", "only-in-the-old-release")
		switchTo(version, func(o *netop.Options) {
			o.Components = []render.Component{{Name: "old", Render: func(_ *render.Input, out *render.Builder) error {
				out.Add(rbac.ClusterRole(oldRole.GetName()))
				return nil
			}}}
		})
		Eventually(ctx, Exists).WithArguments(cluster, oldRole).Should(BeTrue())
		operator.Settle(ctx)

		plan := predict(ctx, cluster, "4.22.1", netop.Proposal{})
		Expect(plan.steps()).To(HaveExactElements(ContainElements(prePullerName, "multus"), ConsistOf(nodeName), ConsistOf(controlPlaneName)))
		Expect(plan.Rollouts).To(ContainElement(And(HaveField("Name", nodeName), HaveField("Pods", 6))))
		Expect(plan.Reboots).To(BeEmpty())

		hold(ctx, pulling, node, controlPlane)
		switchTo("4.22.1")
		waitsFor(ctx, prePullerName)
		Expect(annotation(ovnNode, versionKey)(ctx)).To(Equal("4.22.0"))

		Expect(pulling.Finish(ctx)).To(Succeed())
		Eventually(ctx, annotation(ovnNode, versionKey)).Should(Equal("4.22.1"))
		Eventually(ctx, Exists).WithArguments(cluster, prePuller).Should(BeFalse())
		Expect(node.Step(ctx)).To(Succeed())
		waitsFor(ctx, nodeName)
		Expect(annotation(ovnControlPlane, versionKey)(ctx)).To(Equal("4.22.0"))

		Expect(node.Finish(ctx)).To(Succeed())
		Eventually(ctx, annotation(ovnControlPlane, versionKey)).Should(Equal("4.22.1"))
		Eventually(ctx, operator.RequestsOfAPass).Should(BeEmpty())
		Expect(Status(ctx, cluster)).To(And(ContainElements("Available=True", "version=4.22.0"), Show("Progressing=True")))
		Expect(Exists(ctx, cluster, oldRole)).To(BeTrue())

		Expect(controlPlane.Finish(ctx)).To(Succeed())
		finish(ctx, plan)
		Expect(Exists(ctx, cluster, oldRole)).To(BeFalse())
	})

	It("downgrades the control plane first", func(ctx SpecContext) {
		plan := predict(ctx, cluster, "4.22.0", netop.Proposal{})
		Expect(plan.steps()).To(HaveExactElements(ContainElement(controlPlaneName), ConsistOf(prePullerName), ConsistOf(nodeName)))
		hold(ctx, controlPlane)
		switchTo("4.22.0")
		Eventually(ctx, annotation(ovnControlPlane, versionKey)).Should(Equal("4.22.0"))
		waitsFor(ctx, controlPlaneName)
		Expect(annotation(ovnNode, versionKey)(ctx)).To(Equal("4.22.1"))
		Expect(controlPlane.Finish(ctx)).To(Succeed())
		finish(ctx, plan)
	})

	It("reports a rollout that hangs on one node, and goes on without it", func(ctx SpecContext) {
		hangs := func(name string) {
			GinkgoHelper()
			Eventually(ctx, func() ([]string, error) {
				cluster.Clock.Step(11 * time.Minute)
				return Status(ctx, cluster)
			}).Should(Show("Degraded=True RolloutHung", name))
		}
		plan := predict(ctx, cluster, "4.22.2", netop.Proposal{})
		hold(ctx, pulling, node)
		switchTo("4.22.2")

		By("one node never getting the image")
		waitsFor(ctx, prePullerName)
		for range 5 {
			Expect(pulling.Step(ctx)).To(Succeed())
		}
		Eventually(ctx, func() (string, error) {
			if version, _ := annotation(ovnNode, versionKey)(ctx); version != "4.22.2" {
				cluster.Clock.Step(11 * time.Minute)
			}
			return annotation(ovnNode, versionKey)(ctx)
		}).Should(Equal("4.22.2"))

		By("its new pod never starting")
		for range 5 {
			Expect(node.Step(ctx)).To(Succeed())
		}
		Expect(node.Stall(ctx)).To(Succeed())
		waitsFor(ctx, nodeName)
		eventuallyStatus(ctx, cluster).Should(ContainElement("Degraded=False"))
		Expect(annotation(ovnControlPlane, versionKey)(ctx)).To(Equal("4.22.0"))
		hangs(nodeName)
		Eventually(ctx, annotation(ovnControlPlane, versionKey)).Should(Equal("4.22.2"))

		Expect(errors.Join(pulling.Finish(ctx), node.Finish(ctx))).To(Succeed())
		finish(ctx, plan)
	})

	It("keeps a Deployment marked as hung, although the mark raises its generation", func(ctx SpecContext) {
		hold(ctx, controlPlane)
		switchTo("4.22.1")
		waitsFor(ctx, controlPlaneName)
		mark := HaveField("Annotations", HaveKey("networkoperator.openshift.io/rollout-hung"))
		Eventually(ctx, func() ([]string, error) {
			cluster.Clock.Step(11 * time.Minute)
			return Status(ctx, cluster)
		}).Should(Show("Degraded=True RolloutHung", controlPlaneName))
		Eventually(ctx, operator.RequestsOfAPass).MustPassRepeatedly(5).Should(BeEmpty())
		Expect(Live(ctx, cluster, ovnControlPlane)).To(mark)
		Expect(Status(ctx, cluster)).To(Show("Degraded=True RolloutHung"))

		Expect(controlPlane.Finish(ctx)).To(Succeed())
		operator.Settle(ctx)
		Expect(Live(ctx, cluster, ovnControlPlane)).NotTo(mark)
	})

	DescribeTable("changes the IP families, control plane first", func(ctx SpecContext, ranges, mode string, services int) {
		hold(ctx, controlPlane)
		plan := change(ctx, "", ranges)
		Expect(plan.steps()).To(HaveExactElements(ContainElement(controlPlaneName), ConsistOf(nodeName)))
		Eventually(ctx, annotation(ovnControlPlane, familyKey)).Should(Equal(mode))
		waitsFor(ctx, controlPlaneName)
		Expect(annotation(ovnNode, familyKey)(ctx)).NotTo(Equal(mode))

		Expect(controlPlane.Finish(ctx)).To(Succeed())
		finish(ctx, plan)
		Expect(annotation(ovnNode, familyKey)(ctx)).To(Equal(mode))
		Expect(Live(ctx, cluster, clusterConfig).Status.ServiceNetwork).To(HaveLen(services))
	},
		Entry("to dual stack", `{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23},{"cidr":"fd01::/48","hostPrefix":64}],
			"serviceNetwork":["172.30.0.0/16","fd02::/112"]}`, "dual-stack", 2),
		Entry("and back", `{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}],"serviceNetwork":["172.30.0.0/16"]}`, "single-stack", 1),
	)

	It("widens the pod network on nodes and control plane together", func(ctx SpecContext) {
		plan := change(ctx, "", `{"clusterNetwork":[{"cidr":"10.128.0.0/13","hostPrefix":23}]}`)
		Expect(plan.steps()).To(HaveExactElements(ConsistOf(nodeName, controlPlaneName)))
		finish(ctx, plan)
		Expect(Live(ctx, cluster, clusterConfig).Status.ClusterNetwork).To(ConsistOf(configv1.ClusterNetworkEntry{CIDR: "10.128.0.0/13", HostPrefix: 23}))
	})

	It("migrates the MTU", func(ctx SpecContext) {
		plan := change(ctx, `{"migration":{"mtu":{"network":{"from":1400,"to":8900},"machine":{"to":9000}}}}`, "")
		Expect(plan.Reboots).To(ConsistOf(ContainSubstring("status.migration")))
		Expect(plan.steps()).To(BeEmpty(), "ovnkube could not start before its node has rebooted")
		finish(ctx, plan)
		Expect(Live(ctx, cluster, ovnConfig).Data["ovnkube.conf"]).To(And(MatchRegexp(`(?m)^mtu="?8900`), MatchRegexp(`routable-mtu="?1400`)))
		Expect(Live(ctx, cluster, appliedRecord).Data["applied"]).To(ContainSubstring(`"mtu":8900`))
		Expect(Live(ctx, cluster, clusterConfig).Status).To(And(
			HaveField("ClusterNetworkMTU", 8900), HaveField("Migration.MTU.Machine.To", HaveValue(BeEquivalentTo(9000)))))
		spec := Live(ctx, cluster, operatorConfig)
		Expect(spec.Spec.DefaultNetwork.OVNKubernetesConfig.MTU).To(HaveValue(BeEquivalentTo(1400)))
		for _, entry := range spec.ManagedFields {
			Expect(entry.Manager == "kubectl-patch" || !strings.Contains(entry.FieldsV1.String(), "f:migration")).To(BeTrue(), entry.Manager+" owns spec.migration")
		}

		plan = change(ctx, `{"migration":null,"defaultNetwork":{"ovnKubernetesConfig":{"mtu":8900}}}`, "")
		Expect(plan.Reboots).To(HaveLen(1))
		Expect(plan.steps()).To(BeEmpty())
		finish(ctx, plan)
		Expect(Live(ctx, cluster, ovnConfig).Data["ovnkube.conf"]).NotTo(ContainSubstring("routable-mtu"))
		Expect(Live(ctx, cluster, clusterConfig).Status.Migration).To(BeNil())
	})

	Describe("IPsec", func() {
		host, containerized := DaemonSet(ovnNamespace, "ovn-ipsec-host"), DaemonSet(ovnNamespace, "ovn-ipsec-containerized")
		extension := Object("machineconfiguration.openshift.io/v1", "MachineConfig", "", "80-ipsec-worker-extensions")

		It("comes on at once, from a container until the hosts have it", func(ctx SpecContext) {
			workers := cluster.MachineConfigPool("worker")
			hold(ctx, workers)
			plan := change(ctx, OVN(`{"ipsecConfig":{"mode":"Full"}}`), "")
			Expect(plan.Reboots).To(HaveLen(2))
			eventuallyStatus(ctx, cluster).Should(Show("Progressing=True MachineConfig", "worker"))
			Eventually(ctx, annotation(ovnNode, ipsecKey)).Should(Equal("true"))
			Eventually(ctx, Exists).WithArguments(cluster, containerized).Should(BeTrue())

			Expect(workers.Finish(ctx)).To(Succeed())
			finish(ctx, plan)
			Expect(Exists(ctx, cluster, host)).To(BeTrue())
			Expect(Exists(ctx, cluster, containerized)).To(BeFalse())
			Expect(operator.Count("ipsec_state", "Full")).To(Equal(1))
		})

		It("stays on while a node reboots", func(ctx SpecContext) {
			operator.Reset()
			Expect(node.Stall(ctx)).To(Succeed())
			Eventually(ctx, operator.RequestsOfAPass).Should(BeEmpty())
			Expect(node.Finish(ctx)).To(Succeed())
			operator.Settle(ctx)
			Expect(operator.Writes()).To(BeEmpty())
		})

		It("goes off in OVN before its daemons go", func(ctx SpecContext) {
			hold(ctx, node)
			plan := change(ctx, OVN(`{"ipsecConfig":{"mode":"Disabled"}}`), "")
			Expect(plan.Reboots).To(HaveLen(2))
			Eventually(ctx, annotation(ovnNode, ipsecKey)).Should(BeEmpty())
			waitsFor(ctx, nodeName)
			Expect(Exists(ctx, cluster, host)).To(BeTrue())
			Expect(Exists(ctx, cluster, extension)).To(BeTrue())

			Expect(node.Finish(ctx)).To(Succeed())
			finish(ctx, plan)
			Expect(Exists(ctx, cluster, host)).To(BeFalse())
			Expect(Exists(ctx, cluster, extension)).To(BeFalse())
		})
	})

	It("removes features, but not what holds users' objects", func(ctx SpecContext) {
		finish(ctx, change(ctx, `{"useMultiNetworkPolicy":true,"additionalRoutingCapabilities":{"providers":["FRR"]}}`, ""))
		policy := Object("k8s.cni.cncf.io/v1beta1", "MultiNetworkPolicy", "default", "users")
		policy.Object["spec"] = map[string]any{"podSelector": map[string]any{}}
		routes := Object("frrk8s.metallb.io/v1beta1", "FRRConfiguration", "openshift-frr-k8s", "users")
		for _, object := range []client.Object{policy, routes} {
			Expect(cluster.Client.Patch(ctx, object, client.Apply, client.FieldOwner("user"))).To(Succeed()) //nolint:staticcheck // a create of a new kind takes two seconds
		}
		policyCRD := Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "multi-networkpolicies.k8s.cni.cncf.io")
		namespace := Object("v1", "Namespace", "", "openshift-frr-k8s")

		plan := change(ctx, `{"useMultiNetworkPolicy":false,"additionalRoutingCapabilities":null}`, "")
		Expect(plan.Changes).To(ContainElements(
			And(HaveField("Name", policyCRD.GetName()), HaveField("Action", apply.Kept)),
			And(HaveField("Name", namespace.GetName()), HaveField("Action", apply.Kept), HaveField("Reason", ContainSubstring("FRRConfiguration users")))))
		finish(ctx, plan)
		Expect(Exists(ctx, cluster, policy)).To(BeTrue())
		Expect(Exists(ctx, cluster, routes)).To(BeTrue())

		By("finishing once the users' objects are gone")
		Expect(errors.Join(cluster.Client.Delete(ctx, policy), cluster.Client.Delete(ctx, routes))).To(Succeed())
		Eventually(ctx, Exists).WithArguments(cluster, policyCRD).Should(BeFalse())
		Eventually(ctx, Exists).WithArguments(cluster, namespace).Should(BeFalse())
		Expect(Exists(ctx, cluster, Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "frrconfigurations.frrk8s.metallb.io"))).To(BeTrue())
	})

	It("follows nodes into and out of hardware offload modes", func(ctx SpecContext) {
		worker := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-5"}}
		variant := DaemonSet(ovnNamespace, "ovnkube-node-smart-nic")
		settings := ConfigMap(operatorNamespace, "hardware-offload-config")
		settings.Data = map[string]string{"smart-nic-mode-label": "example.test/nic=smart", "dpu-mode-label": "not a label"}
		Expect(cluster.Client.Create(ctx, settings)).To(Succeed())
		Patch(ctx, cluster, worker, `{"metadata":{"labels":{"example.test/nic":"smart"}}}`)
		Eventually(ctx, Exists).WithArguments(cluster, variant).Should(BeTrue())

		Patch(ctx, cluster, worker, `{"metadata":{"labels":{"network.operator.openshift.io/dpu":""}}}`)
		Eventually(ctx, operator.StatusManager().Failures).Should(ContainElement(HaveField("Err", MatchError(ContainSubstring("node-5 is in two")))))

		Patch(ctx, cluster, worker, `{"metadata":{"labels":{"example.test/nic":null}}}`)
		Eventually(ctx, func() string { return Live(ctx, cluster, appliedRecord).Data["applied"] }).Should(ContainSubstring(`"deployKubeProxy":true`))
		Eventually(ctx, Exists).WithArguments(cluster, variant).Should(BeFalse())
		Expect(Live(ctx, cluster, operatorConfig).Spec.DeployKubeProxy).To(HaveValue(BeFalse()))

		Patch(ctx, cluster, worker, `{"metadata":{"labels":{"network.operator.openshift.io/dpu":null}}}`)
		Eventually(ctx, Exists).WithArguments(cluster, Object("v1", "Namespace", "", "openshift-kube-proxy")).Should(BeFalse())
	})

	It("follows the override ConfigMaps and feature gates, and ignores a bad value", func(ctx SpecContext) {
		nodeTemplate := func() string { return Live(ctx, cluster, ovnNode).Spec.Template.String() }
		for name, data := range map[string]map[string]string{
			"ovs-flows-config":                {"nodePort": "2055", "cacheActiveTimeout": "61500ms", "sampling": "often"},
			"iptables-alerter-config":         {"enabled": "false"},
			"ovn-kubernetes-config-overrides": {"openflow-probe": " 4711 "},
		} {
			override := ConfigMap(operatorNamespace, name)
			override.Data = data
			Expect(cluster.Client.Create(ctx, override)).To(Succeed())
		}
		Eventually(ctx, nodeTemplate).Should(And(ContainSubstring(":2055"), ContainSubstring("4711"), Not(ContainSubstring("often"))))
		Eventually(ctx, Exists).WithArguments(cluster, DaemonSet(operatorNamespace, "iptables-alerter")).Should(BeFalse())

		gates := Live(ctx, cluster, &configv1.FeatureGate{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}})
		for n := range gates.Status.FeatureGates {
			gates.Status.FeatureGates[n].Enabled = []configv1.FeatureGateAttributes{{Name: "NetworkConnect"}}
		}
		Expect(cluster.Client.Status().Update(ctx, gates)).To(Succeed())
		Eventually(ctx, Exists).WithArguments(cluster, Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "clusternetworkconnects.k8s.ovn.org")).Should(BeTrue())
		operator.Settle(ctx)
	})
})
