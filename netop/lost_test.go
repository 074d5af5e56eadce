package netop_test

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/config"
	. "example.com/netop/internal/testing/operatortest"
)

var _ = Describe("Lost or edited state", Ordered, ContinueOnFailure, func() {
	const (
		masqueradeKey = "networkoperator.openshift.io/default-masquerade-network-cidrs"
		extraNetwork  = `{"additionalNetworks":[{"name":"extra","namespace":"default","type":"SimpleMacvlan"}]}`
		noMetadata    = `{"metadata":{"labels":null,"annotations":null,"ownerReferences":null}}`
	)
	var (
		cluster  *envtest.Cluster
		operator *Operator
		version  = "4.22.0"

		backup    = ConfigMap("openshift-config-managed", "network-applied-cluster")
		ipsecHost = DaemonSet(ovnNamespace, "ovn-ipsec-host")
		extension = Object("machineconfiguration.openshift.io/v1", "MachineConfig", "", "80-ipsec-worker-extensions")
	)
	start := func(adjust ...func(*netop.Options)) {
		operator = New(cluster, append(adjust, Release(version))...)
		operator.Run()
	}
	remove := func(ctx context.Context, objects ...client.Object) {
		GinkgoHelper()
		for _, object := range objects {
			Expect(cluster.Client.Delete(ctx, object.DeepCopyObject().(client.Object))).To(Succeed())
		}
	}
	// recreate is what a backup tool does.
	recreate := func(ctx context.Context, saved client.Object) {
		GinkgoHelper()
		saved.SetResourceVersion("")
		saved.SetManagedFields(nil)
		Expect(cluster.Client.Create(ctx, saved)).To(Succeed())
	}
	events := func(ctx context.Context) (reasons []string, err error) {
		var list corev1.EventList
		err = cluster.Client.List(ctx, &list, client.MatchingFields{"involvedObject.kind": "Network"})
		for _, event := range list.Items {
			reasons = append(reasons, event.Reason)
		}
		return reasons, err
	}
	// harm leaves out the writes that put the lost state back.
	harm := func() []string {
		return slices.DeleteFunc(OperandWrites(operator.Writes()), func(write string) bool {
			return strings.HasSuffix(write, "applied-cluster") || strings.Contains(write, " networks") || strings.Contains(write, " events") ||
				strings.HasPrefix(write, "apply machineconfigs") // for the new UID of their owner
		})
	}
	pass := func(ctx context.Context) error {
		_, err := operator.Reconcile(ctx, reconcile.Request{})
		return err
	}
	recorded := func(ctx context.Context) string { return Live(ctx, cluster, appliedRecord).Data["applied"] }

	BeforeAll(func(ctx SpecContext) {
		cluster = startCluster(ctx, envtest.Options{Nodes: &envtest.Nodes{ControlPlane: 1, Workers: 1}, Topology: configv1.HighlyAvailableTopologyMode})
		installer := New(cluster).Run().Settle(ctx)
		EditOperator(ctx, cluster, extraNetwork)
		EditOperator(ctx, cluster, OVN(`{"ipsecConfig":{"mode":"Full"},"ipv4":{"internalJoinSubnet":"100.99.0.0/16"}}`))
		Eventually(ctx, Exists).WithArguments(cluster, extension).Should(BeTrue())
		installer.Settle(ctx).Stop()
	})
	BeforeEach(func(ctx SpecContext) {
		start()
		operator.Settle(ctx).Reset()
		Expect(cluster.Client.DeleteAllOf(ctx, &corev1.Event{}, client.InNamespace("default"))).To(Succeed())
	})

	DescribeTable("restores Network.operator from the record, and touches no operand", func(ctx SpecContext, lose func(context.Context)) {
		spec, record := Live(ctx, cluster, operatorConfig).Spec, recorded(ctx)
		lose(ctx)
		Eventually(ctx, events).Should(ContainElement("OperatorConfigRestored"))
		operator.Settle(ctx)
		Expect(Live(ctx, cluster, operatorConfig).Spec).To(Equal(spec))
		Expect(recorded(ctx)).To(Equal(record))
		Expect(harm()).To(BeEmpty())
	},
		Entry("when it is deleted", func(ctx context.Context) { remove(ctx, operatorConfig) }),
		Entry("when the record goes with it", func(ctx context.Context) {
			operator.Stop()
			remove(ctx, operatorConfig, appliedRecord)
			Expect(New(cluster).Plan(ctx, netop.Proposal{})).To(And(HaveField("Rollouts", BeEmpty()), HaveField("Reboots", BeEmpty())))
			start()
		}),
		Entry("when an earlier release wrote the record", func(ctx context.Context) {
			operator.Stop()
			Patch(ctx, cluster, appliedRecord.DeepCopy(), `{"data":{"notes":null}}`)
			remove(ctx, operatorConfig, backup)
			start()
		}),
		Entry("when another controller makes a blank one", func(ctx context.Context) {
			operator.Stop()
			remove(ctx, operatorConfig)
			blank := Object("operator.openshift.io/v1", "Network", "", "cluster")
			blank.Object["spec"] = map[string]any{"managementState": "Managed", "defaultNetwork": map[string]any{"ovnKubernetesConfig": map[string]any{}}}
			Expect(cluster.Client.Create(ctx, blank)).To(Succeed())
			start()
		}),
	)

	It("takes an edited copy of Network.operator as it is", func(ctx SpecContext) {
		operator.Stop()
		saved := Live(ctx, cluster, operatorConfig)
		saved.Spec.OperatorLogLevel = operv1.Debug
		remove(ctx, operatorConfig)
		recreate(ctx, saved)
		start()
		Eventually(ctx, recorded).Should(ContainSubstring("Debug"))
		Expect(events(ctx)).To(BeEmpty())
	})

	It("restores an Unmanaged one as Unmanaged", func(ctx SpecContext) {
		EditOperator(ctx, cluster, `{"managementState":"Unmanaged"}`)
		Eventually(ctx, func() string { return Live(ctx, cluster, backup).Data["notes"] }).Should(ContainSubstring("unmanaged"))
		Patch(ctx, cluster, ovnConfig.DeepCopy(), `{"data":{"ovnkube.conf":"edited"}}`)
		remove(ctx, operatorConfig)
		Eventually(ctx, events).Should(ContainElement("OperatorConfigRestored"))
		Eventually(ctx, operator.RequestsOfAPass).Should(BeEmpty())
		Expect(Live(ctx, cluster, ovnConfig).Data).To(HaveKeyWithValue("ovnkube.conf", "edited"))
		EditOperator(ctx, cluster, `{"managementState":"Managed"}`)
	})

	It("leaves the network alone if every copy of the spec is gone", func(ctx SpecContext) {
		operator.Stop()
		saved := Live(ctx, cluster, operatorConfig)
		remove(ctx, operatorConfig, appliedRecord, backup)
		start()
		eventuallyStatus(ctx, cluster).Should(Show("Degraded=True NoOperatorConfig", "lost"))
		Expect(pass(ctx)).To(MatchError(ContainSubstring("NoOperatorConfig")))
		Expect(OperandWrites(operator.Writes())).To(BeEmpty())

		recreate(ctx, saved)
		operator.Settle(ctx)
		Expect(harm()).To(BeEmpty())
	})

	losses := []struct {
		name string
		lose func(context.Context)
	}{
		{"the record is deleted", func(ctx context.Context) { remove(ctx, appliedRecord) }},
		{"its backup too", func(ctx context.Context) { remove(ctx, appliedRecord, backup) }},
		{"the status of Network.config too", func(ctx context.Context) {
			remove(ctx, appliedRecord, backup)
			Patch(ctx, cluster, clusterConfig.DeepCopy(), `{"status":null}`)
		}},
	}
	DescribeTable("goes on refusing a change when the record is lost", func(ctx SpecContext, edit func(context.Context, *envtest.Cluster, string), bad, undo, oldValue string) {
		fixedPart := func() string {
			return regexp.MustCompile(`"additionalNetworks":.*?\],`).ReplaceAllString(recorded(ctx), "")
		}
		record := fixedPart()
		operator.Stop()
		edit(ctx, cluster, bad)
		operator = New(cluster, func(o *netop.Options) {
			o.Controllers = []netop.Controller{netop.ControllerClusterConfig, netop.ControllerNetwork}
		})
		for _, loss := range losses {
			By(loss.name)
			loss.lose(ctx)
			refusal, _ := errors.AsType[*config.Error](pass(ctx))
			Expect(refusal).To(And(HaveField("Verdict", config.Unsafe), MatchError(ContainSubstring(oldValue))))
			Expect(fixedPart()).To(MatchJSON(record))
		}
		Expect(events(ctx)).To(And(HaveLen(len(losses)), HaveEach("AppliedRecordRestored")))
		edit(ctx, cluster, undo)
		Expect(pass(ctx)).To(Succeed())
		Expect(harm()).To(BeEmpty())
	},
		Entry("of the service network", EditCluster, `{"serviceNetwork":["172.31.0.0/16"]}`, `{"serviceNetwork":["172.30.0.0/16"]}`, "172.30.0.0/16"),
		Entry("of the host prefix", EditCluster, `{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":24}]}`,
			`{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}]}`, "23"),
		Entry("of the plugin", EditCluster, `{"networkType":"Calico"}`, `{"networkType":"OVNKubernetes"}`, "OVNKubernetes"),
		Entry("of the MTU", EditOperator, OVN(`{"mtu":1300}`), OVN(`{"mtu":1400}`), "1400"),
		Entry("of the Geneve port", EditOperator, OVN(`{"genevePort":7000}`), OVN(`{"genevePort":6081}`), "6081"),
		Entry("of Multus", EditOperator, `{"disableMultiNetwork":true,"additionalNetworks":null}`, `{"disableMultiNetwork":false,`+extraNetwork[1:], "false"),
	)

	It("puts back a record that was edited to allow a change", func(ctx SpecContext) {
		operator.Stop()
		record := Live(ctx, cluster, appliedRecord)
		original := record.Data["applied"]
		record.Data["applied"] = strings.ReplaceAll(original, "172.30.", "172.31.")
		Expect(cluster.Client.Update(ctx, record)).To(Succeed())
		EditCluster(ctx, cluster, `{"serviceNetwork":["172.31.0.0/16"]}`)
		DeferCleanup(EditCluster, cluster, `{"serviceNetwork":["172.30.0.0/16"]}`)
		start()
		eventuallyStatus(ctx, cluster).Should(Show("Degraded=True InvalidOperatorConfig", "172.30.0.0/16"))
		Expect(recorded(ctx)).To(Equal(original))
		Expect(harm()).To(BeEmpty())
	})

	It("goes on refusing an edit to the hybrid overlay when the record is lost", func(ctx SpecContext) {
		operator.Stop()
		overlay := func(cidr string) string {
			return OVN(`{"hybridOverlayConfig":{"hybridOverlayVXLANPort":9898,"hybridClusterNetwork":[{"cidr":"` + cidr + `","hostPrefix":23}]}}`)
		}
		EditOperator(ctx, cluster, overlay("10.132.0.0/14"))
		DeferCleanup(EditOperator, cluster, OVN(`{"hybridOverlayConfig":null}`))
		Expect(pass(ctx)).To(Succeed())
		record := recorded(ctx)
		EditOperator(ctx, cluster, overlay("10.136.0.0/14"))
		remove(ctx, appliedRecord, backup)
		Expect(pass(ctx)).To(MatchError(ContainSubstring("10.132.0.0/14")))
		Expect(recorded(ctx)).To(MatchJSON(record))
	})

	It("restores neither the kube-proxy that DPUs need, nor a migration's default features", func(ctx SpecContext) {
		operator.Stop()
		worker := Object("v1", "Node", "", "node-1")
		Patch(ctx, cluster, worker, `{"metadata":{"labels":{"network.operator.openshift.io/dpu":""}}}`)
		DeferCleanup(Patch, cluster, worker, `{"metadata":{"labels":{"network.operator.openshift.io/dpu":null}}}`)
		spec := Live(ctx, cluster, operatorConfig).Spec
		Expect(pass(ctx)).To(Succeed())
		Expect(recorded(ctx)).To(ContainSubstring(`"deployKubeProxy":true`))
		remove(ctx, operatorConfig)
		Expect(pass(ctx)).To(Succeed())
		Expect(Live(ctx, cluster, operatorConfig).Spec).To(Equal(spec))

		record := Live(ctx, cluster, appliedRecord)
		migrating := record.DeepCopy()
		migrating.Data = map[string]string{"applied": `{"migration":{"networkType":"OVNKubernetes","features":{"multicast":true}},` + record.Data["applied"][1:]}
		Expect(cluster.Client.Update(ctx, migrating)).To(Succeed())
		remove(ctx, operatorConfig)
		Expect(pass(ctx)).To(MatchError(ContainSubstring("not supported")), "without the other plugin")
		Expect(Live(ctx, cluster, operatorConfig).Spec.Migration.Features).To(HaveValue(Equal(operv1.FeaturesMigration{Multicast: true})))
		EditOperator(ctx, cluster, `{"migration":null,"deployKubeProxy":false,"kubeProxyConfig":null}`)
	})

	It("keeps the diagnostics' settings while Network.config is gone", func(ctx SpecContext) {
		target := DaemonSet("openshift-network-diagnostics", "network-check-target")
		EditCluster(ctx, cluster, `{"networkDiagnostics":{"targetPlacement":{"nodeSelector":{"kubernetes.io/arch":"amd64"}}}}`)
		Eventually(ctx, func() map[string]string { return Live(ctx, cluster, target).Spec.Template.Spec.NodeSelector }).Should(HaveKey("kubernetes.io/arch"))
		operator.Settle(ctx).Reset()
		saved := Live(ctx, cluster, clusterConfig)
		remove(ctx, clusterConfig)
		DeferCleanup(recreate, saved)
		operator.Stop()
		Expect(pass(ctx)).To(Succeed())
		Expect(harm()).NotTo(ContainElement(ContainSubstring("daemonsets")))
	})

	It("waits for objects that are back without their content", func(ctx SpecContext) {
		operator.Stop()
		infrastructure := Live(ctx, cluster, &configv1.Infrastructure{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}})
		remove(ctx, infrastructure)
		restored := infrastructure.DeepCopy()
		recreate(ctx, restored)
		Expect(pass(ctx)).To(MatchError(ContainSubstring("Infrastructure/cluster to have its status")))
		restored.Status = infrastructure.Status
		Expect(cluster.Client.Status().Update(ctx, restored)).To(Succeed())

		installConfig := Live(ctx, cluster, ConfigMap("kube-system", "cluster-config-v1"))
		Patch(ctx, cluster, installConfig.DeepCopy(), `{"data":{"install-config":null,"other":""}}`)
		Expect(pass(ctx)).To(MatchError(ContainSubstring("the key install-config")))
		remove(ctx, installConfig)
		recreate(ctx, installConfig)
		Expect(harm()).NotTo(ContainElement(Or(ContainSubstring("daemonsets"), ContainSubstring("deployments"))))
	})

	It("restarts no pod for a proxy that is back without its status", func(ctx SpecContext) {
		operator.Stop()
		operator = New(cluster, func(o *netop.Options) { o.Controllers = []netop.Controller{netop.ControllerNetwork} })
		proxy := &configv1.Proxy{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
		setStatus := func(status configv1.ProxyStatus) {
			proxy.Status = status
			Expect(cluster.Client.Status().Update(ctx, proxy)).To(Succeed())
		}
		Patch(ctx, cluster, proxy, `{"spec":{"httpProxy":"http://proxy.example.invalid"}}`)
		setStatus(configv1.ProxyStatus{HTTPProxy: proxy.Spec.HTTPProxy})
		Expect(pass(ctx)).To(Succeed())
		setStatus(configv1.ProxyStatus{})
		Expect(pass(ctx)).To(MatchError(ContainSubstring("Proxy/cluster to have its status")))
		Patch(ctx, cluster, proxy, `{"spec":{"httpProxy":null}}`)
		Expect(pass(ctx)).To(Succeed())
	})

	It("keeps the node identity webhook current once the bootstrap ConfigMap is gone", func(ctx SpecContext) {
		bootstrap := Live(ctx, cluster, ConfigMap("kube-system", "bootstrap"))
		remove(ctx, bootstrap)
		DeferCleanup(recreate, bootstrap)
		operator.Stop()
		webhook := Object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", "network-node-identity.openshift.io")
		Patch(ctx, cluster, webhook.DeepCopy(), `{"webhooks":null}`)
		Expect(pass(ctx)).To(Succeed())
		Expect(Live(ctx, cluster, webhook).Object).To(HaveKey("webhooks"))
	})

	It("restarts no pod and removes nothing when OVN's objects lose their metadata", func(ctx SpecContext) {
		operator.Stop()
		node, plane := Live(ctx, cluster, ovnNode), Live(ctx, cluster, ovnControlPlane)
		busy := Live(ctx, cluster, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "machine-config"}})
		idle := busy.Status
		busy.Status = configv1.ClusterOperatorStatus{}
		Expect(cluster.Client.Status().Update(ctx, busy)).To(Succeed())
		for _, object := range []client.Object{
			ovnNode.DeepCopy(), ovnControlPlane.DeepCopy(), extension.DeepCopy(), Object(extension.GetAPIVersion(), "MachineConfig", "", "80-ipsec-master-extensions"),
		} {
			Patch(ctx, cluster, object, noMetadata)
		}
		start()
		operator.Settle(ctx)
		Expect(Live(ctx, cluster, ovnNode)).To(And(HaveField("Generation", node.Generation), HaveField("Annotations", HaveKey(masqueradeKey))))
		Expect(Live(ctx, cluster, ovnControlPlane).Spec).To(Equal(plane.Spec))
		Expect(Live(ctx, cluster, extension).GetLabels()).To(HaveKey("machineconfiguration.openshift.io/role"))
		Expect(harm()).NotTo(ContainElement(Or(ContainSubstring(prePullerName), HavePrefix("delete machineconfigs"))))
		busy.Status = idle
		Expect(cluster.Client.Status().Update(ctx, busy)).To(Succeed())
	})

	It("frees what an earlier release left to the garbage collector, even while it refuses the spec", func(ctx SpecContext) {
		operator.Stop()
		owner := *metav1.NewControllerRef(Live(ctx, cluster, operatorConfig), operv1.GroupVersion.WithKind("Network"))
		owned := []*unstructured.Unstructured{
			Object("apps/v1", "DaemonSet", ovnNamespace, nodeName), Object("v1", "ConfigMap", "openshift-multus", "default-cni-sysctl-allowlist"), extension,
		}
		for _, object := range owned {
			live := Live(ctx, cluster, object)
			before := live.DeepCopy()
			live.SetOwnerReferences([]metav1.OwnerReference{owner})
			Expect(cluster.Client.Patch(ctx, live, client.MergeFrom(before))).To(Succeed())
		}
		remove(ctx, backup)
		Patch(ctx, cluster, appliedRecord.DeepCopy(), `{"data":{"notes":null}}`)
		EditOperator(ctx, cluster, OVN(`{"mtu":1300}`))
		DeferCleanup(EditOperator, cluster, OVN(`{"mtu":1400}`))

		Expect(pass(ctx)).To(MatchError(ContainSubstring("InvalidOperatorConfig")))
		for _, object := range owned {
			Expect(Live(ctx, cluster, object).GetOwnerReferences()).To(BeEmpty(), object.GetName())
		}
		Expect(Live(ctx, cluster, backup).Data["applied"]).To(Equal(recorded(ctx)))
	})

	It("marks the IPsec MachineConfigs as upstream looks for them, beside an owner that lasts", func(ctx SpecContext) {
		Expect(Live(ctx, cluster, extension).GetOwnerReferences()).To(ConsistOf(
			And(HaveField("UID", Live(ctx, cluster, operatorConfig).UID), HaveField("Controller", HaveValue(BeTrue()))), HaveField("Kind", "Namespace")))
	})

	It("goes on with an MTU migration whose spec or record is lost", func(ctx SpecContext) {
		EditOperator(ctx, cluster, `{"migration":{"mtu":{"network":{"from":1400,"to":1300},"machine":{"to":1500}}}}`)
		Eventually(ctx, recorded).Should(ContainSubstring("migration"))
		operator.Settle(ctx).Reset()
		spec, record := Live(ctx, cluster, operatorConfig).Spec, recorded(ctx)
		remove(ctx, operatorConfig)
		Eventually(ctx, events).Should(ContainElement("OperatorConfigRestored"))
		operator.Settle(ctx).Stop()
		Expect(Live(ctx, cluster, operatorConfig).Spec).To(Equal(spec))

		By("still refusing to end it at another MTU")
		remove(ctx, appliedRecord, backup)
		EditOperator(ctx, cluster, `{"migration":null}`)
		Expect(pass(ctx)).To(MatchError(ContainSubstring("set it back to 1300")))
		Expect(recorded(ctx)).To(MatchJSON(record))
		Expect(harm()).To(BeEmpty())
		EditOperator(ctx, cluster, OVN(`{"mtu":1300}`))
	})

	It("keeps an older cluster's masquerade subnets when its workloads are deleted", func(ctx SpecContext) {
		operator.Stop()
		start(func(o *netop.Options) { // as installed before there were defaults
			o.Adjust = func(object *unstructured.Unstructured) error {
				text, err := object.MarshalJSON()
				older := strings.NewReplacer(masqueradeKey, "other", `"--gateway-v4-masquerade-subnet=169.254.0.0/17",`, "", `"--gateway-v6-masquerade-subnet=fd69::/112",`, "")
				return errors.Join(err, object.UnmarshalJSON([]byte(older.Replace(string(text)))))
			}
		})
		template := func() string { return Live(ctx, cluster, ovnNode).Spec.Template.String() }
		Eventually(ctx, template).ShouldNot(ContainSubstring("masquerade-subnet="))
		operator.Settle(ctx).Stop()

		remove(ctx, ovnNode, ovnControlPlane)
		Expect(New(cluster).Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
		Expect(template()).NotTo(ContainSubstring("masquerade-subnet="))
	})

	It("keeps IPsec's daemons until the nodes have stopped encrypting, although their DaemonSet was deleted", func(ctx SpecContext) {
		operator.Stop()
		node := cluster.DaemonSet(ovnNamespace, nodeName)
		Expect(node.Hold(ctx)).To(Succeed())
		remove(ctx, ovnNode)
		EditOperator(ctx, cluster, OVN(`{"ipsecConfig":{"mode":"Disabled"}}`))
		Expect(pass(ctx)).To(Succeed())
		Expect(Exists(ctx, cluster, ipsecHost)).To(BeTrue())
		Expect(Exists(ctx, cluster, extension)).To(BeTrue())

		By("removing them then, although they have lost every mark")
		for _, object := range []client.Object{ipsecHost.DeepCopy(), extension.DeepCopy()} {
			Patch(ctx, cluster, object, `{"metadata":{"labels":null,"managedFields":[{}]}}`)
		}
		Expect(node.Finish(ctx)).To(Succeed())
		start()
		Eventually(ctx, Exists).WithArguments(cluster, extension).Should(BeFalse())
		Eventually(ctx, Exists).WithArguments(cluster, ipsecHost).Should(BeFalse())
	})

	It("does not upgrade while no node can pull the image", func(ctx SpecContext) {
		operator.Stop()
		pulling := cluster.DaemonSet(ovnNamespace, prePullerName)
		Expect(pulling.Hold(ctx)).To(Succeed())
		version = "4.22.1"
		start()
		Eventually(ctx, func() ([]string, error) {
			cluster.Clock.Step(11 * time.Minute)
			return Status(ctx, cluster)
		}).Should(Show("Degraded=True RolloutHung", prePullerName))
		Eventually(ctx, operator.RequestsOfAPass).Should(BeEmpty())
		Expect(Live(ctx, cluster, prePuller).Status).To(And(HaveField("UpdatedNumberScheduled", BeEquivalentTo(2)), HaveField("NumberAvailable", BeZero())))
		Expect(Live(ctx, cluster, ovnNode).Annotations).To(HaveKeyWithValue(versionKey, "4.22.0"))

		By("nor once the nodes' DaemonSet has lost its version")
		Patch(ctx, cluster, ovnNode.DeepCopy(), noMetadata)
		operator.Stop()
		Expect(pass(ctx)).To(Succeed())
		Expect(Live(ctx, cluster, ovnControlPlane).Annotations).To(HaveKeyWithValue(versionKey, "4.22.0"))

		Expect(pulling.Finish(ctx)).To(Succeed())
		start()
		operator.Settle(ctx)
	})
})
