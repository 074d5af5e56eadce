package netop_test

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/apply"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

var _ = Describe("Beside other writers, an operator", Ordered, ContinueOnFailure, func() {
	var cluster *envtest.Cluster
	var operator *Operator
	BeforeAll(func(ctx SpecContext) { cluster = startCluster(ctx, envtest.Options{}) })
	BeforeEach(func(ctx SpecContext) { operator = New(cluster).Run().Settle(ctx) })

	// restore makes the object anew from what "oc get -o yaml" printed, while the operator is stopped.
	restore := func(ctx context.Context, object client.Object) {
		GinkgoHelper()
		operator.Stop()
		backup := Live(ctx, cluster, object)
		Expect(cluster.Client.Delete(ctx, backup)).To(Succeed())
		backup.SetManagedFields(nil)
		backup.SetResourceVersion("")
		backup.SetUID("")
		Expect(cluster.Client.Create(ctx, backup, client.FieldOwner("backup"))).To(Succeed())
	}
	warnings := func(ctx context.Context) (messages []string, err error) {
		var events corev1.EventList
		err = cluster.Client.List(ctx, &events, client.MatchingFields{"reason": "ForeignPodFields"})
		for _, event := range events.Items {
			messages = append(messages, event.Message)
		}
		return messages, err
	}

	It("restarts nothing, and finds no addition, in workloads that were restored", func(ctx SpecContext) {
		before, err := Snap(ctx, cluster)
		Expect(err).NotTo(HaveOccurred())
		for _, object := range before {
			if object.GetAPIVersion() == "apps/v1" {
				restore(ctx, object)
			}
		}
		operator = New(cluster).Run().Settle(ctx)
		after, err := Snap(ctx, cluster)
		Expect(err).NotTo(HaveOccurred())
		_, restarts := differences(before, after)
		Expect(restarts).To(BeEmpty())
		Expect(warnings(ctx)).To(BeEmpty())
		Expect(operator.Plan(ctx, netop.Proposal{})).To(BeZero())
	})

	DescribeTable("turns IPsec off on an ovnkube-node that was restored", func(ctx SpecContext, seenFirst bool) {
		daemons, plain := DaemonSet(ovnNamespace, "ovn-ipsec-host"), Live(ctx, cluster, ovnNode)
		EditOperator(ctx, cluster, OVN(`{"ipsecConfig":{"mode":"Full"}}`))
		Eventually(ctx, Exists).WithArguments(cluster, daemons).Should(BeTrue())
		operator.Settle(ctx)
		restore(ctx, ovnNode)
		restore(ctx, daemons)
		if seenFirst {
			New(cluster).Run().Settle(ctx).Stop()
		}

		EditOperator(ctx, cluster, OVN(`{"ipsecConfig":{"mode":"Disabled"}}`))
		operator = New(cluster).Run()
		Eventually(ctx, Exists).WithArguments(cluster, daemons).Should(BeFalse())
		operator.Settle(ctx)
		node := Live(ctx, cluster, ovnNode)
		Expect(node.Annotations).NotTo(HaveKey(ContainSubstring("ipsec")))
		Expect(node.Spec.Template).To(Equal(plain.Spec.Template))
		Expect(warnings(ctx)).To(BeEmpty())
	},
		Entry("after it has applied that again", true),
		Entry("before it has", false),
	)

	It("names what was added to an operand's pods, in a plan and in one event for each start", func(ctx SpecContext) {
		patch := func(ctx context.Context, variable string) {
			text := `{"spec":{"template":{"spec":{"containers":[{"name":"kube-multus","env":[` + variable + `]}]}}}}`
			Expect(cluster.Client.Patch(ctx, multus.DeepCopy(), client.RawPatch(types.StrategicMergePatchType, []byte(text)), client.FieldOwner("injector"))).To(Succeed())
		}
		patch(ctx, `{"name":"TOKEN","value":"hunter2"}`)
		DeferCleanup(patch, `{"name":"TOKEN","$patch":"delete"}`)
		named := And(ContainSubstring("env[name=TOKEN]"), ContainSubstring("injector"), Not(ContainSubstring("hunter2")))
		Eventually(ctx, warnings).Should(HaveExactElements(named))
		operator.Settle(ctx)
		Expect(warnings(ctx)).To(HaveLen(1))
		Expect(operator.Plan(ctx, netop.Proposal{})).To(And(HaveField("Changes", BeEmpty()),
			HaveField("Warnings", HaveExactElements(And(HaveField("Field", "DaemonSet openshift-multus/multus"), HaveField("Message", named))))))

		operator.Stop()
		operator = New(cluster).Run().Settle(ctx)
		Expect(warnings(ctx)).To(HaveExactElements(named, named))
	})

	DescribeTable("backs off from a controller that undoes each repair, and is Degraded with its name", func(ctx SpecContext, object *unstructured.Unstructured, path ...string) {
		value := func(ctx context.Context) (string, error) {
			live, err := Get(ctx, cluster, object)
			text, _, _ := unstructured.NestedString(live.Object, path...)
			return text, err
		}
		Eventually(ctx, value).ShouldNot(BeEmpty())
		wanted, _ := value(ctx)
		undo := func() {
			theirs := object.DeepCopy()
			Expect(unstructured.SetNestedField(theirs.Object, "theirs", path...)).To(Succeed())
			Expect(cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(theirs), client.FieldOwner("rival"), client.ForceOwnership)).To(Succeed())
		}
		Eventually(ctx, func(g Gomega) {
			if current, _ := value(ctx); current == wanted {
				undo()
			}
			g.Expect(Status(ctx, cluster)).To(Show("Degraded=True RepairUndone", object.GetName(), "field manager rival"))
			g.Expect(value(ctx)).To(Equal("theirs"))
		}).Should(Succeed())
		requests, _ := operator.RequestsOfAPass(ctx)
		Expect(requests).NotTo(ContainElement(HaveField("Name", object.GetName())))
		Expect(value(ctx)).To(Equal("theirs"))

		By("going on with everything else")
		attachment := Object("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", "default", "meanwhile")
		EditOperator(ctx, cluster, `{"additionalNetworks":[{"name":"meanwhile","type":"Raw","rawCNIConfig":"{}"}]}`)
		Eventually(ctx, Exists).WithArguments(cluster, attachment).Should(BeTrue())
		EditOperator(ctx, cluster, `{"additionalNetworks":null}`)
		Eventually(ctx, Exists).WithArguments(cluster, attachment).Should(BeFalse())

		By("recovering once the other has stopped")
		Eventually(ctx, func(g Gomega) {
			cluster.Clock.Step(5 * time.Second)
			g.Expect(value(ctx)).To(Equal(wanted))
			g.Expect(Status(ctx, cluster)).To(ContainElement("Degraded=False"))
		}).Should(Succeed())
	},
		Entry("in the main pass", Object("v1", "ConfigMap", ovnNamespace, "ovnkube-config"), "data", "ovnkube.conf"),
		Entry("in a side controller", Object("v1", "ConfigMap", ovnNamespace, "ovn-ca"), "data", "ca-bundle.crt"),
	)

	It("lets no component overwrite the applied record", func(ctx SpecContext) {
		operator.Stop()
		record := Live(ctx, cluster, appliedRecord).Data
		_, err := New(cluster, rendering(core.ConfigMap(appliedRecord.Name, operatorNamespace))).Reconcile(ctx, reconcile.Request{})
		Expect(err).To(MatchError(ContainSubstring("a component renders configmaps openshift-network-operator/applied-cluster")))
		Expect(Live(ctx, cluster, appliedRecord).Data).To(Equal(record))
	})
})

var _ = Describe("RenderWith", func() {
	with := func(objects ...any) []render.Component {
		var options netop.Options
		rendering(objects...)(&options)
		return options.Components
	}
	input := func() render.Input {
		in := rendertest.Input()
		in.Spec = shortSpec()
		return in
	}
	templates := func(in render.Input, options netop.RenderOptions) map[string]any {
		GinkgoHelper()
		out, err := netop.RenderWith(in, options)
		Expect(err).NotTo(HaveOccurred())
		found := map[string]any{}
		for _, object := range out.Objects {
			if object.GetAPIVersion() == appsv1.SchemeGroupVersion.String() {
				found[object.GetName()], _, _ = unstructured.NestedMap(object.Object, "spec", "template")
			}
		}
		return found
	}
	restarted := func(before, after map[string]any) (names []string) {
		for name, template := range after {
			if same, _ := Equal(before[name]).Match(template); !same {
				names = append(names, name)
			}
		}
		return names
	}
	editing := func(configMap, key string, edit func(string) string) func(*unstructured.Unstructured) error {
		return func(object *unstructured.Unstructured) error {
			if object.GetKind() != "ConfigMap" || object.GetName() != configMap {
				return nil
			}
			text, _, _ := unstructured.NestedString(object.Object, "data", key)
			return unstructured.SetNestedField(object.Object, edit(text), "data", key)
		}
	}
	ovnConf := func(edit func(string) string) netop.RenderOptions {
		return netop.RenderOptions{Adjust: editing("ovnkube-config", "ovnkube.conf", edit)}
	}
	appending := func(line string) func(string) string { return func(text string) string { return text + line + "\n" } }

	It("refuses a component's object that would replace a built-in one, and names both", func() {
		_, err := netop.RenderWith(input(), netop.RenderOptions{Components: with(core.ConfigMap("ovnkube-config", ovnNamespace))})
		Expect(err).To(MatchError(ContainSubstring("rendering extras: ConfigMap openshift-ovn-kubernetes/ovnkube-config is rendered by OVN-Kubernetes")))

		elsewhere := core.ConfigMap("ovnkube-config", ovnNamespace).WithAnnotations(map[string]string{apply.ClusterAnnotation: "management"})
		Expect(netop.RenderWith(input(), netop.RenderOptions{Components: with(elsewhere, core.Secret("ovnkube-config", ovnNamespace))})).Error().NotTo(HaveOccurred())
	})

	It("restarts the pods that read an adjusted ConfigMap, and no others", func() {
		plain, one := templates(input(), netop.RenderOptions{}), templates(input(), ovnConf(appending("a=1")))
		Expect(restarted(plain, one)).To(ConsistOf("ovnkube-node", "ovnkube-control-plane"))
		Expect(restarted(one, templates(input(), ovnConf(appending("a=2"))))).To(ConsistOf("ovnkube-node", "ovnkube-control-plane"))
		Expect(templates(input(), ovnConf(appending("a=1")))).To(Equal(one))
		Expect(templates(input(), ovnConf(func(text string) string { return text }))).To(Equal(plain))
	})

	DescribeTable("leaves it to the operand whether its own change to an adjusted file restarts pods", func(edit func(string) string) {
		spelledOut := input() // a change to the file for which no pod restarts
		spelledOut.Spec.DefaultNetwork.OVNKubernetesConfig = &operv1.OVNKubernetesConfig{EgressIPConfig: operv1.EgressIPConfig{ReachabilityTotalTimeoutSeconds: new(uint32(1))}}
		Expect(restarted(templates(input(), ovnConf(edit)), templates(spelledOut, ovnConf(edit)))).To(BeEmpty())
	},
		Entry("with a line added", appending("a=1")),
		Entry("with every line written anew", strings.NewReplacer(`="`, " = ", `"`, "").Replace),
	)

	DescribeTable("follows each way to read a ConfigMap", func(reads func(*core.PodSpecApplyConfiguration), restarts bool) {
		options := func() netop.RenderOptions {
			reader := agentRunning("example.test/agent")
			reads(reader.Spec.Template.Spec)
			return netop.RenderOptions{Components: with(reader, core.ConfigMap("settings", agent.Namespace).WithData(map[string]string{"a": "1", "b": "1"}))}
		}
		adjusted := options()
		adjusted.Adjust = editing("settings", "a", appending("2"))
		anyRestarted := len(restarted(templates(input(), options()), templates(input(), adjusted))) > 0
		Expect(anyRestarted).To(Equal(restarts))
	},
		Entry("a projected volume", func(pod *core.PodSpecApplyConfiguration) {
			pod.WithVolumes(core.Volume().WithProjected(core.ProjectedVolumeSource().WithSources(core.VolumeProjection().WithConfigMap(core.ConfigMapProjection().WithName("settings")))))
		}, true),
		Entry("envFrom in an init container", func(pod *core.PodSpecApplyConfiguration) {
			pod.WithInitContainers(core.Container().WithImage("x").WithEnvFrom(core.EnvFromSource().WithConfigMapRef(core.ConfigMapEnvSource().WithName("settings"))))
		}, true),
		Entry("a variable", func(pod *core.PodSpecApplyConfiguration) {
			pod.Containers[0].WithEnv(core.EnvVar().WithValueFrom(core.EnvVarSource().WithConfigMapKeyRef(core.ConfigMapKeySelector().WithName("settings").WithKey("a"))))
		}, true),
		Entry("but not a volume of another key", func(pod *core.PodSpecApplyConfiguration) {
			pod.WithVolumes(core.Volume().WithConfigMap(core.ConfigMapVolumeSource().WithName("settings").WithItems(core.KeyToPath().WithKey("b"))))
		}, false),
	)
})
