package netop_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	configv1 "github.com/openshift/api/config/v1"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/internal/retry"
	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/config"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/render"
)

var _ = Describe("A started operator", Ordered, ContinueOnFailure, func() {
	var cluster *envtest.Cluster
	var operator *Operator

	BeforeAll(func(ctx SpecContext) { cluster = startCluster(ctx, envtest.Options{}) })
	BeforeEach(func(ctx SpecContext) {
		operator = New(cluster).Run().Settle(ctx)
	})
	restart := func(ctx context.Context, adjust ...func(*netop.Options)) {
		operator.Stop()
		operator = New(cluster, adjust...).Run().Settle(ctx)
	}

	It("installs the network of a cluster that has only Network.config", func(ctx SpecContext) {
		Expect(Live(ctx, cluster, clusterConfig).Status).To(And(
			HaveField("NetworkType", "OVNKubernetes"), HaveField("ClusterNetworkMTU", 1400), HaveField("ServiceNetwork", ConsistOf("172.30.0.0/16"))))
		Expect(Live(ctx, cluster, operatorConfig).Spec.DefaultNetwork.OVNKubernetesConfig.MTU).To(HaveValue(BeEquivalentTo(1400)))
		Expect(Live(ctx, cluster, appliedRecord).Data["applied"]).To(And(ContainSubstring(`"mtu":1400`), ContainSubstring(`"maxLogFiles":5`)))
		Expect(Exists(ctx, cluster, Object("batch/v1", "Job", operatorNamespace, "mtu-prober"))).To(BeFalse())
		Expect(Exists(ctx, cluster, Object("v1", "ServiceAccount", operatorNamespace, "mtu-prober"))).To(BeFalse())

		By("starting each workload once")
		var sets appsv1.DaemonSetList
		var deployments appsv1.DeploymentList
		Expect(errors.Join(cluster.Client.List(ctx, &sets), cluster.Client.List(ctx, &deployments))).To(Succeed())
		Expect(sets.Items).To(HaveEach(HaveField("Generation", BeEquivalentTo(1))))
		Expect(deployments.Items).To(HaveEach(HaveField("Generation", BeEquivalentTo(1))))

		By("giving the garbage collector nothing to delete with Network.operator")
		for _, object := range []client.Object{
			multus,
			appliedRecord,
			Object("v1", "Namespace", "", ovnNamespace),
			Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "egressfirewalls.k8s.ovn.org"),
		} {
			Expect(Live(ctx, cluster, object).GetOwnerReferences()).To(BeEmpty())
		}
		related := Live(ctx, cluster, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}}).Status.RelatedObjects
		Expect(related[0].Name).To(Equal("applied-cluster"))
		Expect(related).To(ContainElement(configv1.ObjectReference{Group: "apps", Resource: "daemonsets", Namespace: "openshift-multus", Name: "multus"}))
		Expect(operator.Count("ipsec_state", "Disabled", "false")).To(Equal(1))
		Expect(operator.Count("condition", "Available")).To(Equal(1))
	})

	It("makes no request in a further pass, nor at a resync", func(ctx SpecContext) {
		Expect(operator.RequestsOfAPass(ctx)).To(BeEmpty())

		operator.Reset()
		passes := operator.Count("pass_duration_seconds")
		Eventually(ctx, func() int {
			cluster.Clock.Step(3 * time.Minute)
			return operator.Count("pass_duration_seconds")
		}).Should(BeNumerically(">", passes+1))
		Expect(operator.Requests()).To(BeEmpty())
	})

	It("rewrites nothing at a restart, yet repairs what was changed while it was down", func(ctx SpecContext) {
		restart(ctx)
		Expect(OperandWrites(operator.Writes())).To(BeEmpty())
		Expect(operator.Writes()).To(HaveEach(HaveField("Resource", "daemonsets")), "only the allowlist's")

		operator.Stop()
		Patch(ctx, cluster, ovnConfig.DeepCopy(), `{"data":{"ovnkube.conf":"edited"}}`)
		restart(ctx)
		Expect(OperandWrites(operator.Writes())).To(ConsistOf("apply configmaps openshift-ovn-kubernetes/ovnkube-config"))
	})

	It("applies nothing for a hundred workload status writes", func(ctx SpecContext) {
		operator.Reset()
		for n := range 100 {
			patch := fmt.Appendf(nil, `{"status":{"numberMisscheduled":%d}}`, 99-n)
			Expect(cluster.Client.Status().Patch(ctx, multus.DeepCopy(), client.RawPatch("application/merge-patch+json", patch))).To(Succeed())
		}
		operator.Settle(ctx)
		Expect(operator.Writes()).To(BeEmpty())
	})

	DescribeTable("repairs with one write and no resync", func(ctx SpecContext, harm func(context.Context, *appsv1.DaemonSet) error) {
		wanted := Live(ctx, cluster, multus)
		operator.Reset()
		Expect(retry.OnConflict(func() error { return harm(ctx, Live(ctx, cluster, multus)) })).To(Succeed())

		Eventually(ctx, func() int { return operator.Count("drift_repairs_total", "DaemonSet") }).Should(Equal(1))
		repaired := Live(ctx, cluster, multus)
		Expect(repaired.Spec).To(Equal(wanted.Spec))
		Expect(repaired.Labels).To(Equal(wanted.Labels))
		Expect(repaired.ManagedFields).To(ContainElement(HaveField("Manager", "cluster-network-operator/operconfig")))
		operator.Settle(ctx)
		Expect(OperandWrites(operator.Writes())).To(ConsistOf("apply daemonsets openshift-multus/multus"))
	},
		Entry("an edited field", func(ctx context.Context, set *appsv1.DaemonSet) error {
			set.Spec.Template.Spec.Containers[0].Image = "example.test/other"
			return cluster.Client.Update(ctx, set)
		}),
		Entry("the label that its watch selects by, removed", func(ctx context.Context, set *appsv1.DaemonSet) error {
			delete(set.Labels, apply.SetLabel)
			return cluster.Client.Update(ctx, set)
		}),
		Entry("the label that status selects by, removed", func(ctx context.Context, set *appsv1.DaemonSet) error {
			delete(set.Labels, "networkoperator.openshift.io/generates-operator-status")
			return cluster.Client.Update(ctx, set)
		}),
		Entry("cleared managedFields", func(ctx context.Context, set *appsv1.DaemonSet) error {
			set.ManagedFields = []metav1.ManagedFieldsEntry{{}}
			return cluster.Client.Update(ctx, set)
		}),
		Entry("a deletion", func(ctx context.Context, set *appsv1.DaemonSet) error { return cluster.Client.Delete(ctx, set) }),
	)

	It("starts no pass, and keeps nothing, for what is not its concern", func(ctx SpecContext) {
		heapBefore, passes := heapInUse(), operator.Count("pass_duration_seconds")
		operator.Reset()

		By("2,000 ConfigMaps of 100 KiB, in its own namespaces too")
		namespaces := []string{"default", "openshift-config", "openshift-config-managed", "kube-system", ovnNamespace, operatorNamespace}
		filler := map[string]string{"filler": strings.Repeat("x", 100<<10)}
		var creating errgroup.Group
		creating.SetLimit(4)
		for n := range 2000 {
			creating.Go(func() error {
				meta := metav1.ObjectMeta{Namespace: namespaces[n%len(namespaces)], Name: fmt.Sprint("unrelated-", n), Labels: map[string]string{"unrelated": ""}}
				return cluster.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: meta, Data: filler})
			})
		}
		Expect(creating.Wait()).To(Succeed())
		DeferCleanup(func(ctx SpecContext) {
			for _, namespace := range namespaces {
				Expect(cluster.Client.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace(namespace), client.HasLabels{"unrelated"})).To(Succeed())
			}
		})

		By("nodes' heartbeats and labels, and the status of its own configuration")
		for n := range 20 {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-0"}}
			Patch(ctx, cluster, node, fmt.Sprintf(`{"metadata":{"labels":{"round":"%d"}}}`, n))
			heartbeat := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","status":"True","message":"%d"}]}}`, n)
			Expect(cluster.Client.Status().Patch(ctx, node, client.RawPatch("application/merge-patch+json", heartbeat))).To(Succeed())
			ready := fmt.Appendf(nil, `{"status":{"readyReplicas":%d}}`, n)
			Expect(cluster.Client.Status().Patch(ctx, operatorConfig.DeepCopy(), client.RawPatch("application/merge-patch+json", ready))).To(Succeed())
		}

		// One pass may have been due from the start.
		Expect(operator.Count("pass_duration_seconds") - passes).To(BeNumerically("<=", 1))
		Expect(operator.Requests()).To(BeEmpty())
		added := heapInUse() - heapBefore
		AddReportEntry("heap added, KiB", added>>10)
		Expect(added).To(BeNumerically("<", 5<<20))
	})

	DescribeTable("refuses a spec, says how to undo it, and leaves the network alone", func(ctx SpecContext, bad, undo string, verdict config.Verdict, phrase string) {
		operator.Reset()
		EditOperator(ctx, cluster, bad)
		eventuallyStatus(ctx, cluster).Should(And(ContainElement("Available=True"), Show("Degraded=True InvalidOperatorConfig", phrase, "oc edit")))
		_, err := operator.Reconcile(ctx, reconcile.Request{})
		failure, _ := errors.AsType[*netop.Error](err)
		Expect(failure).To(HaveField("Reason", BeEquivalentTo("InvalidOperatorConfig")))
		refusal, _ := errors.AsType[*config.Error](err)
		Expect(refusal).To(HaveField("Verdict", verdict))

		EditOperator(ctx, cluster, undo)
		operator.Settle(ctx)
		Expect(OperandWrites(operator.Writes())).To(BeEmpty())
	},
		Entry("that is unsafe", OVN(`{"mtu":1300}`), OVN(`{"mtu":1400}`), config.Unsafe, "1400"),
		Entry("that is invalid", `{"additionalNetworks":[{"name":"a","type":"Raw","rawCNIConfig":"{"}]}`, `{"additionalNetworks":null}`, config.Invalid, "rawCNIConfig"),
	)

	It("ignores an invalid Network.config, and puts back ranges edited in the wrong place", func(ctx SpecContext) {
		operator.Reset()
		EditCluster(ctx, cluster, `{"clusterNetwork":[{"cidr":"172.30.0.0/16","hostPrefix":23}]}`)
		eventuallyStatus(ctx, cluster).Should(Show("Degraded=True InvalidClusterConfig", "172.30.0.0/16"))
		EditCluster(ctx, cluster, `{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}]}`)
		operator.Settle(ctx)
		Expect(OperandWrites(operator.Writes())).To(BeEmpty())

		EditOperator(ctx, cluster, `{"serviceNetwork":["172.31.0.0/16"]}`)
		Eventually(ctx, func() []string { return Live(ctx, cluster, operatorConfig).Spec.ServiceNetwork }).Should(ConsistOf("172.30.0.0/16"))
		operator.Settle(ctx)
		Expect(OperandWrites(operator.Writes())).To(HaveEach("apply networks cluster"))
	})

	It("never takes a damaged record for a first install", func(ctx SpecContext) {
		record := Live(ctx, cluster, appliedRecord)
		operator.Reset()
		Patch(ctx, cluster, appliedRecord.DeepCopy(), `{"data":{"applied":"{\"clusterNet"}}`)
		eventuallyStatus(ctx, cluster).Should(Show("Degraded=True InternalError", "applied-cluster"))
		Expect(OperandWrites(operator.Writes())).To(BeEmpty())

		record.ResourceVersion = ""
		Expect(cluster.Client.Update(ctx, record)).To(Succeed())
		operator.Settle(ctx)
	})

	It("applies the other additional networks when one fails, and goes Degraded only if that lasts", func(ctx SpecContext) {
		attachment := func(namespace, name string) client.Object {
			return Object("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", namespace, name)
		}
		EditOperator(ctx, cluster, `{"additionalNetworks":[
			{"name":"first","type":"Raw","rawCNIConfig":"{}"},
			{"name":"second","namespace":"not-yet","type":"Raw","rawCNIConfig":"{}"},
			{"name":"third","namespace":"kube-public","type":"Raw","rawCNIConfig":"{}"}]}`)
		Eventually(ctx, operator.StatusManager().Failures).Should(ContainElement(HaveField("Shown", false)))
		Expect(Exists(ctx, cluster, attachment("default", "first"))).To(BeTrue())
		Expect(Exists(ctx, cluster, attachment("kube-public", "third"))).To(BeTrue())
		Expect(Status(ctx, cluster)).To(ContainElement("Degraded=False"))

		cluster.Clock.Step(2*time.Minute + time.Second)
		eventuallyStatus(ctx, cluster).Should(Show("Degraded=True ApplyOperatorConfig", "not-yet/second"))

		Expect(cluster.Client.Create(ctx, Object("v1", "Namespace", "", "not-yet"))).To(Succeed())
		Eventually(ctx, Exists).WithArguments(cluster, attachment("not-yet", "second")).Should(BeTrue())

		By("pruning them although they were removed while it was down")
		operator.Stop()
		EditOperator(ctx, cluster, `{"additionalNetworks":null}`)
		restart(ctx)
		Expect(Exists(ctx, cluster, attachment("default", "first"))).To(BeFalse())
		Expect(Exists(ctx, cluster, attachment("not-yet", "second"))).To(BeFalse())
	})

	It("keeps the administrator's settings, and its hands off while Unmanaged", func(ctx SpecContext) {
		EditOperator(ctx, cluster, `{"managementState":"Unmanaged","disableNetworkDiagnostics":true}`)
		restart(ctx)
		Patch(ctx, cluster, ovnConfig.DeepCopy(), `{"data":{"ovnkube.conf":"edited"}}`)
		EditCluster(ctx, cluster, `{"serviceNodePortRange":"30000-32767"}`)
		restart(ctx)
		Expect(Live(ctx, cluster, operatorConfig).Spec).To(And(HaveField("ManagementState", BeEquivalentTo("Unmanaged")), HaveField("DisableNetworkDiagnostics", true)))
		Expect(Live(ctx, cluster, ovnConfig).Data).To(HaveKeyWithValue("ovnkube.conf", "edited"))

		EditOperator(ctx, cluster, `{"managementState":"Managed","disableNetworkDiagnostics":false}`)
		Eventually(ctx, func() string { return Live(ctx, cluster, ovnConfig).Data["ovnkube.conf"] }).Should(ContainSubstring("[default]"))
	})

	It("removes nothing when told Removed, and goes on repairing", func(ctx SpecContext) {
		operator.Reset()
		EditOperator(ctx, cluster, `{"managementState":"Removed"}`)
		Patch(ctx, cluster, ovnConfig.DeepCopy(), `{"data":{"ovnkube.conf":"edited"}}`)
		Eventually(ctx, func() string { return Live(ctx, cluster, ovnConfig).Data["ovnkube.conf"] }).Should(ContainSubstring("[default]"))
		eventuallyStatus(ctx, cluster).Should(Show("ManagementStateDegraded=True Removed"))
		operator.Settle(ctx)
		Expect(OperandWrites(operator.Writes())).NotTo(ContainElement(HavePrefix("delete")))
		EditOperator(ctx, cluster, `{"managementState":"Managed"}`)
	})

	It("renders an embedder's component, lets it adjust objects, and shows its failures", func(ctx SpecContext) {
		restart(ctx, func(o *netop.Options) {
			o.Components = []render.Component{{Name: "ours", Render: func(in *render.Input, out *render.Builder) error {
				out.Add(core.ConfigMap("ours", "default").WithData(map[string]string{"services": in.Spec.ServiceNetwork[0]}))
				return nil
			}}}
			o.Adjust = func(object *unstructured.Unstructured) error {
				if object.GetName() == "ours" {
					object.SetLabels(map[string]string{"team": "network"})
				}
				return nil
			}
		})
		Expect(Live(ctx, cluster, ConfigMap("default", "ours"))).To(And(
			HaveField("Data", HaveKeyWithValue("services", "172.30.0.0/16")), HaveField("Labels", HaveKey("team"))))

		operator.StatusManager().Report("Embedder", &netop.Error{Reason: "OutOfCoffee", Err: errors.New("refill it")})
		eventuallyStatus(ctx, cluster).Should(Show("Degraded=True OutOfCoffee", "refill it"))
		operator.StatusManager().Report("Embedder", nil)
		operator.Settle(ctx)

		restart(ctx)
		Expect(Exists(ctx, cluster, ConfigMap("default", "ours"))).To(BeFalse())
	})

	It("survives a panic, and prunes nothing after it", func(ctx SpecContext) {
		operator.Stop()
		operator = New(cluster, func(o *netop.Options) {
			o.Adjust = func(*unstructured.Unstructured) error { panic("oops") }
		}).Run()
		eventuallyStatus(ctx, cluster).Should(Show("Degraded=True ReconcileError", "oops"))
		Expect(OperandWrites(operator.Writes())).To(BeEmpty())
		restart(ctx)
	})

	It("logs more at once when asked to, but never a Secret", func(ctx SpecContext) {
		logged := gbytes.NewBuffer()
		restart(ctx, func(o *netop.Options) {
			o.Logger = funcr.New(func(_, line string) { fmt.Fprintln(logged, line) }, funcr.Options{Verbosity: 10})
		})
		EditOperator(ctx, cluster, `{"operatorLogLevel":"TraceAll"}`)
		Eventually(ctx, func() string { return Live(ctx, cluster, appliedRecord).Data["applied"] }).Should(ContainSubstring("TraceAll"))
		operator.Settle(ctx)
		certificate := Object("v1", "Secret", ovnNamespace, "ovn-cert")
		Expect(cluster.Client.Delete(ctx, certificate)).To(Succeed())
		Eventually(ctx, logged).Should(gbytes.Say("ovn-cert"))
		Expect(string(logged.Contents())).NotTo(Or(ContainSubstring("Body"), ContainSubstring("tls.key")))
		EditOperator(ctx, cluster, `{"operatorLogLevel":"Normal"}`)
		Eventually(ctx, func() string { return Live(ctx, cluster, appliedRecord).Data["applied"] }).ShouldNot(ContainSubstring("TraceAll"))
	})

	It("leaves no goroutine or metric when cancelled, and starts again", func(ctx SpecContext) {
		operator.Stop()
		before := goleak.IgnoreCurrent()
		operator.Run().Settle(ctx)
		Expect(operator.Start(ctx)).To(MatchError(ContainSubstring("running already")))
		operator.Stop()
		Eventually(ctx, func() error { return goleak.Find(before) }).Should(Succeed())
		Expect(operator.Metrics.Gather()).To(BeEmpty())
	})
})
