package netop_test

import (
	"context"
	"maps"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/envtest/match"
	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/config"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

var _ = Describe("Workloads that run already", Ordered, ContinueOnFailure, func() {
	var cluster *envtest.Cluster
	var operator *Operator
	var workloads []*unstructured.Unstructured
	var theirs map[string]any
	library := ConfigMap(ovnNamespace, rendertest.ScriptLibrary)

	templates := func(ctx context.Context) map[string]any {
		found := map[string]any{}
		for _, workload := range workloads {
			live, _ := Get(ctx, cluster, workload)
			found[workload.GetName()], _, _ = unstructured.NestedFieldNoCopy(live.Object, "spec", "template")
		}
		return found
	}
	restarted := func(ctx context.Context) (names []string) {
		for name, template := range templates(ctx) {
			if same, _ := Equal(theirs[name]).Match(template); !same {
				names = append(names, name)
			}
		}
		return names
	}
	scripts := func(ctx context.Context) map[string]string { return Live(ctx, cluster, library).Data }
	pass := func(ctx context.Context, options ...func(*netop.Options)) {
		GinkgoHelper()
		_, err := New(cluster, options...).Reconcile(ctx, reconcile.Request{})
		Expect(err).NotTo(HaveOccurred())
	}
	restore := func(ctx context.Context, object client.Object, edit func(client.Object)) {
		GinkgoHelper()
		backup := Live(ctx, cluster, object)
		Expect(cluster.Client.Delete(ctx, backup)).To(Succeed())
		backup.SetManagedFields(nil)
		backup.SetResourceVersion("")
		edit(backup)
		Expect(cluster.Client.Create(ctx, backup, client.FieldOwner("backup"))).To(Succeed())
	}
	addVariable := func(ctx context.Context) {
		const patch = `{"spec":{"template":{"spec":{"containers":[{"name":"kube-multus","env":[{"name":"DEBUG","value":"1"}]}]}}}}`
		Expect(cluster.Client.Patch(ctx, multus.DeepCopy(), client.RawPatch(types.StrategicMergePatchType, []byte(patch)), client.FieldOwner("admin"))).To(Succeed())
	}
	newMultus := func(o *netop.Options) { o.Release.Images.Multus = "example.test/multus:fixed" }

	BeforeAll(func(ctx SpecContext) {
		cluster = startCluster(ctx, envtest.Options{Nodes: &envtest.Nodes{ControlPlane: 1, Workers: 1}, Topology: configv1.HighlyAvailableTopologyMode})
		New(cluster).Run().Settle(ctx).Stop()
	})

	Context("from another operator", func() {
		BeforeEach(func(ctx SpecContext) {
			operator = New(cluster)
			workloads = operator.StandInForUpstream(ctx, nil)
			theirs = templates(ctx)
		})

		It("keep their pods through a take-over, a restart and a hand-back, while their configuration stays current", func(ctx SpecContext) {
			Patch(ctx, cluster, ovnConfig.DeepCopy(), `{"data":{"ovnkube.conf":"stale"}}`)
			kept := And(HaveField("Rollouts", BeEmpty()), HaveField("Inherited", And(HaveLen(len(workloads)), ContainElement("DaemonSet openshift-multus/multus"))))
			Expect(operator.Plan(ctx, netop.Proposal{})).To(kept)
			operator.Run().Settle(ctx).Stop()
			Expect(restarted(ctx)).To(BeEmpty())
			Expect(scripts(ctx)).To(HaveKeyWithValue(rendertest.ScriptKey, rendertest.Script))
			Expect(Live(ctx, cluster, ovnConfig).Data["ovnkube.conf"]).To(ContainSubstring(`mtu="1400"`))
			Expect(Live(ctx, cluster, multus).Annotations).To(HaveKey(apply.InheritedAnnotation))

			operator = New(cluster).Run().Settle(ctx)
			Expect(OperandWrites(operator.Writes())).To(BeEmpty())
			Expect(operator.Plan(ctx, netop.Proposal{})).To(And(kept, HaveField("Changes", BeEmpty())))

			By("losing their labels and annotations")
			Patch(ctx, cluster, ovnNode.DeepCopy(), `{"metadata":{"labels":null,"annotations":null}}`)
			Eventually(ctx, Get[*appsv1.DaemonSet]).WithArguments(cluster, ovnNode).Should(HaveField("Annotations", HaveKey(apply.InheritedAnnotation)))
			operator.Settle(ctx).Stop()

			operator.StandInForUpstream(ctx, nil)
			Expect(restarted(ctx)).To(BeEmpty())
			Expect(Live(ctx, cluster, multus).Annotations).NotTo(HaveKey(apply.InheritedAnnotation))
		})

		It("get our template at a change, and keep their scripts until the last old pod is gone", func(ctx SpecContext) {
			operator.Run().Settle(ctx)
			plane := cluster.Deployment(ovnNamespace, controlPlaneName)
			Expect(plane.Hold(ctx)).To(Succeed())
			DeferCleanup(plane.Finish)
			EditOperator(ctx, cluster, OVN(`{"policyAuditConfig":{"rateLimit":77}}`))
			Eventually(ctx, restarted).Should(ConsistOf(nodeName))
			EditOperator(ctx, cluster, OVN(`{"gatewayConfig":{"routingViaHost":true}}`))
			Eventually(ctx, restarted).Should(ConsistOf(nodeName, controlPlaneName))
			Eventually(ctx, Get[*appsv1.DaemonSet]).WithArguments(cluster, ovnNode).Should(match.BeRolledOut())
			eventuallyStatus(ctx, cluster).Should(Show("Progressing=True", controlPlaneName))
			Eventually(ctx, operator.RequestsOfAPass).Should(BeEmpty())
			Expect(scripts(ctx)).To(HaveKey(rendertest.ScriptKey))
			Expect(Live(ctx, cluster, ovnNode).Spec.Template.String()).NotTo(Or(ContainSubstring("/theirs"), ContainSubstring(rendertest.ScriptLibrary)))

			Expect(plane.Finish(ctx)).To(Succeed())
			Eventually(ctx, scripts).ShouldNot(HaveKey(rendertest.ScriptKey))
		})

		It("get it at once for a change that was made while no operator ran", func(ctx SpecContext) {
			EditOperator(ctx, cluster, OVN(`{"policyAuditConfig":{"rateLimit":78}}`))
			Expect(operator.Plan(ctx, netop.Proposal{})).To(HaveField("Rollouts", HaveExactElements(HaveField("Name", nodeName))))
			pass(ctx)
			Expect(restarted(ctx)).To(ConsistOf(nodeName))
		})

		It("get it when their scripts are lost, or their pods are restarted by hand", func(ctx SpecContext) {
			pass(ctx)
			Expect(cluster.Client.Delete(ctx, library.DeepCopy())).To(Succeed())
			Patch(ctx, cluster, multus.DeepCopy(), `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}`)
			pass(ctx)
			Expect(Live(ctx, cluster, multus).Annotations).NotTo(HaveKey(apply.InheritedAnnotation))
			Expect(restarted(ctx)).To(ConsistOf(nodeName, controlPlaneName, "multus"))
		})

		It("keep their pods when applied by hand, unless the embedder has edited them", func(ctx SpecContext) {
			in, err := operator.Observe(ctx)
			Expect(err).NotTo(HaveOccurred())
			out, err := operator.Render(in)
			Expect(err).NotTo(HaveOccurred())
			Expect(unstructured.SetNestedField(rendertest.Object(out, "DaemonSet", "multus").Object, "edited", "spec", "template", "metadata", "labels", "by-hand")).To(Succeed())
			Expect(operator.Apply(ctx, out.Objects)).Error().NotTo(HaveOccurred())
			Expect(restarted(ctx)).To(ConsistOf("multus"))
		})

		It("keep their pods when restored from a backup, and then lose all of the old template but an addition", func(ctx SpecContext) {
			addVariable(ctx)
			theirs = templates(ctx)
			pass(ctx)
			restore(ctx, multus, func(client.Object) {})
			pass(ctx)
			Expect(restarted(ctx)).To(BeEmpty())
			pass(ctx, newMultus)
			Expect(Live(ctx, cluster, multus).Spec.Template.String()).To(And(ContainSubstring("DEBUG"), Not(ContainSubstring("/theirs"))))
		})
	})

	It("lose nothing from an unmarked backup without an event that names it", func(ctx SpecContext) {
		pass(ctx, newMultus)
		addVariable(ctx)
		restore(ctx, multus, func(backup client.Object) {
			maps.DeleteFunc(backup.GetAnnotations(), func(key, _ string) bool { return strings.Contains(key, "/applied-fields") })
		})
		named := ContainSubstring("containers[name=kube-multus].env[name=DEBUG]")
		Expect(New(cluster).Plan(ctx, netop.Proposal{})).To(HaveField("Warnings", ContainElement(HaveField("Message", named))))
		pass(ctx)
		Expect(Live(ctx, cluster, multus).Spec.Template.String()).NotTo(ContainSubstring("DEBUG"))
		var events corev1.EventList
		Expect(cluster.Client.List(ctx, &events, client.MatchingFields{"reason": "RestoredFieldsRemoved"})).To(Succeed())
		Expect(events.Items).To(HaveExactElements(HaveField("Message", named)))
	})

	It("come back at their old release when deleted in an upgrade", func(ctx SpecContext) {
		New(cluster).Run().Settle(ctx).Stop()
		pulling, nodes := cluster.DaemonSet(ovnNamespace, prePullerName), cluster.DaemonSet(ovnNamespace, nodeName)
		Expect(pulling.Hold(ctx)).To(Succeed())
		node, plane := Live(ctx, cluster, ovnNode), Live(ctx, cluster, ovnControlPlane)
		pass(ctx, Release("4.22.1"))
		Expect(cluster.Client.Delete(ctx, node)).To(Succeed())
		Expect(cluster.Client.Delete(ctx, plane)).To(Succeed())
		pass(ctx, Release("4.22.1"))
		old := HaveField("Annotations", HaveKeyWithValue(versionKey, "4.22.0"))
		Expect(Live(ctx, cluster, ovnNode)).To(And(old, HaveField("Spec", node.Spec)))
		Expect(Live(ctx, cluster, ovnControlPlane)).To(And(old, HaveField("Spec", plane.Spec)))

		By("the control plane again, while the nodes roll")
		Expect(nodes.Hold(ctx)).To(Succeed())
		operator = New(cluster, Release("4.22.1")).Run()
		Expect(pulling.Finish(ctx)).To(Succeed())
		Eventually(ctx, Get[*appsv1.DaemonSet]).WithArguments(cluster, ovnNode).ShouldNot(old)
		Expect(cluster.Client.Delete(ctx, plane)).To(Succeed())
		Eventually(ctx, Get[*appsv1.Deployment]).WithArguments(cluster, ovnControlPlane).Should(old)
		Expect(nodes.Finish(ctx)).To(Succeed())
		operator.Settle(ctx).Stop()
		Expect(Exists(ctx, cluster, ConfigMap(ovnNamespace, "held-deployment-"+controlPlaneName))).To(BeFalse())

		By("waiting for the nodes, if it was deleted before the upgrade began")
		Expect(nodes.Hold(ctx)).To(Succeed())
		Expect(cluster.Client.Delete(ctx, plane)).To(Succeed())
		operator = New(cluster, Release("4.22.2")).Run()
		eventuallyStatus(ctx, cluster).Should(Show("Progressing=True", "Upgrading OVN-Kubernetes on the nodes"))
		Eventually(ctx, Exists).WithArguments(cluster, prePuller).Should(BeFalse())
		Expect(Exists(ctx, cluster, ovnControlPlane)).To(BeFalse())
		Expect(nodes.Finish(ctx)).To(Succeed())
		operator.Settle(ctx)
	})

	It("are shown to an outsider's plugin, which reads, remembers and recovers as OVN-Kubernetes does", func(ctx SpecContext) {
		Expect(cluster.Reset(ctx)).To(Succeed())
		EditCluster(ctx, cluster, `{"networkType":"Flat"}`)
		settings, rendered := ConfigMap(operatorNamespace, "flat-settings"), ConfigMap(operatorNamespace, "flat")
		settingsKey := client.ObjectKeyFromObject(settings) // the operator reads it while Patch overwrites the object
		flat := func(o *netop.Options) {
			o.Plugin = &plugin.Plugin{
				Rules: config.PluginRules{Type: "Flat"},
				Observe: func(ctx context.Context, from plugin.Cluster, in *render.Input) (plugin.Edit, error) {
					found := &corev1.ConfigMap{}
					err := from.Reader.Get(ctx, settingsKey, found)
					if in.Live.Observed = found.Data["mode"]; in.Live.Notes["first"] == "" {
						in.Live.Notes["first"] = found.Data["mode"]
					}
					return func(spec *operv1.NetworkSpec) { spec.LogLevel = operv1.Debug }, client.IgnoreNotFound(err)
				},
				Render: func(in *render.Input, out *render.Builder) error {
					out.Add(core.ConfigMap(rendered.Name, rendered.Namespace).WithData(map[string]string{"now": in.Live.Observed.(string), "first": in.Live.Notes["first"]}))
					return nil
				},
			}
		}
		settings.Data = map[string]string{"mode": "a"}
		Expect(cluster.Client.Create(ctx, settings)).To(Succeed())
		operator = New(cluster, flat).Run().Settle(ctx)
		Patch(ctx, cluster, settings, `{"data":{"mode":"b"}}`)
		Eventually(ctx, Get[*corev1.ConfigMap]).WithArguments(cluster, rendered).Should(HaveField("Data", map[string]string{"now": "b", "first": "a"}))
		Expect(Live(ctx, cluster, operatorConfig).Spec.LogLevel).To(Equal(operv1.Debug))

		operator.Stop()
		Expect(cluster.Client.Delete(ctx, appliedRecord.DeepCopy())).To(Succeed())
		Expect(cluster.Client.Delete(ctx, ConfigMap("openshift-config-managed", "network-applied-cluster"))).To(Succeed())
		Expect(New(cluster, flat, func(o *netop.Options) {
			o.Plugin.Recover = func(context.Context, client.Reader) (plugin.Edit, error) {
				return func(spec *operv1.NetworkSpec) { spec.ServiceNetwork = []string{"172.29.0.0/16"} }, nil
			}
		}).Plan(ctx, netop.Proposal{})).Error().To(MatchError(ContainSubstring("172.29.0.0/16")))
	})
})
