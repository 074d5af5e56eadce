package netop_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/config"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/render"
	"example.com/netop/status"
)

var writeStored = flag.String("write-stored", "", "the name of a new file, such as v2.yaml, to add to testdata/stored")

// Each file of testdata/stored is a cluster as one format version left it, in the
// middle of a rollout. They are never edited. Their keys were made for them alone.
var _ = Describe("What netop stored in a cluster", func() {
	files, _ := filepath.Glob("testdata/stored/*.yaml")
	It("has a fixture", func() { Expect(files).To(ContainElement("testdata/stored/v1.yaml")) })
	for _, file := range files {
		It("opens whole from "+file, func(ctx SpecContext) { opensWhole(ctx, file) })
	}

	It("opens whole from this version, which keeps the field managers' names", func(ctx SpecContext) {
		cluster := clusterInMidRollout(ctx)
		Expect(applyManagers(Live(ctx, cluster, operatorConfig))).To(ConsistOf("cluster-network-operator/clusterconfig",
			"cluster-network-operator/operconfig", "cluster-network-operator/status-manager", "cluster-network-operator-ManagementState"))
		Expect(applyManagers(Live(ctx, cluster, clusterConfig))).To(ConsistOf(
			"cluster-network-operator/operconfig", "cluster-network-operator/connectivity-check-controller"))
		Expect(applyManagers(Live(ctx, cluster, ovnNode))).To(ConsistOf("cluster-network-operator/operconfig"))
		Expect(Live(ctx, cluster, ovnNode).Labels).To(HaveKeyWithValue("networkoperator.openshift.io/applied-set", "stand-alone"))

		file := filepath.Join(GinkgoT().TempDir(), "cluster.yaml")
		if *writeStored != "" {
			file = filepath.Join("testdata/stored", *writeStored)
		}
		Expect(file).NotTo(BeAnExistingFile())
		Expect(os.WriteFile(file, saveState(ctx, cluster), 0o644)).To(Succeed())
		Expect(cluster.Stop()).To(Succeed())
		opensWhole(ctx, file)
	})
})

var (
	storedAt        = time.Date(2026, time.December, 1, 12, 0, 0, 0, time.UTC)
	networkOperator = &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}}
	agent           = DaemonSet("default", "agent")
	obsolete        = ConfigMap("default", "obsolete")
)

func certificates() []*unstructured.Unstructured {
	return []*unstructured.Unstructured{
		Object("v1", "Secret", ovnNamespace, "ovn-ca"), Object("v1", "Secret", ovnNamespace, "ovn-cert"), Object("v1", "ConfigMap", ovnNamespace, "ovn-ca"),
	}
}

func rendering(objects ...any) func(*netop.Options) {
	return func(o *netop.Options) {
		o.Components = []render.Component{{Name: "extras", Render: func(_ *render.Input, out *render.Builder) error {
			out.Add(objects...)
			return nil
		}}}
	}
}

func agentRunning(image string) *apps.DaemonSetApplyConfiguration {
	labels := map[string]string{"app": agent.Name}
	return apps.DaemonSet(agent.Name, agent.Namespace).WithSpec(apps.DaemonSetSpec().
		WithSelector(meta.LabelSelector().WithMatchLabels(labels)).
		WithTemplate(core.PodTemplateSpec().WithLabels(labels).
			WithSpec(core.PodSpec().WithContainers(core.Container().WithName("agent").WithImage(image)))))
}

func clusterInMidRollout(ctx context.Context) *envtest.Cluster {
	GinkgoHelper()
	cluster := startCluster(ctx, envtest.Options{HostMTU: 9000})
	cluster.Clock.SetTime(storedAt)
	installer := New(cluster, rendering(agentRunning("example.test/agent:1"))).Run().Settle(ctx)
	EditOperator(ctx, cluster, OVN(`{"ipsecConfig": {"mode": "External"}}`))
	Eventually(ctx, Exists).WithArguments(cluster, Object("machineconfiguration.openshift.io/v1", "MachineConfig", "", "80-ipsec-worker-extensions")).Should(BeTrue())
	installer.Settle(ctx).Stop()

	Expect(cluster.DaemonSet(agent.Namespace, agent.Name).Hold(ctx)).To(Succeed())
	operator := New(cluster, rendering(agentRunning("example.test/agent:2"), core.ConfigMap(obsolete.Name, obsolete.Namespace))).Run()
	operator.StatusManager().Report("Billing", &netop.Error{Reason: "Unpaid", Err: errors.New("the bill is overdue")})
	operator.StatusManager().Report("Cloud", &netop.Error{Reason: "CloudAPIError", Err: errors.New("no answer")})
	Eventually(ctx, func() (*configv1.ClusterOperator, error) { return Get(ctx, cluster, networkOperator) }).Should(HaveField("Annotations", And(
		HaveKeyWithValue("network.operator.openshift.io/last-seen-state", ContainSubstring(`"Name":"agent"`)),
		HaveKey("network.operator.openshift.io/degraded-sources"))))
	Eventually(ctx, func() (string, error) { // a timer's change is stored late
		_, err := operator.RequestsOfAPass(ctx)
		cluster.Clock.Step(5 * time.Second)
		return Live(ctx, cluster, networkOperator).Annotations["network.operator.openshift.io/last-seen-state"], err
	}).Should(ContainSubstring(`"observedGeneration":2`))
	operator.Stop()
	return cluster
}

// saveState leaves out what belongs to one API server alone.
func saveState(ctx context.Context, cluster *envtest.Cluster) (saved []byte) {
	GinkgoHelper()
	for _, named := range append([]*unstructured.Unstructured{
		Object("operator.openshift.io/v1", "Network", "", "cluster"),
		Object("config.openshift.io/v1", "ClusterOperator", "", networkOperator.Name),
		Object("v1", "ConfigMap", operatorNamespace, appliedRecord.Name),
		Object("v1", "ConfigMap", "openshift-config-managed", "network-applied-cluster"),
		Object("v1", "ConfigMap", obsolete.Namespace, obsolete.Name),
		Object("apps/v1", "DaemonSet", agent.Namespace, agent.Name),
	}, certificates()...) {
		live := Live(ctx, cluster, named)
		for _, field := range []string{"creationTimestamp", "generation", "managedFields", "ownerReferences", "resourceVersion", "uid"} {
			unstructured.RemoveNestedField(live.Object, "metadata", field)
		}
		document, err := yaml.Marshal(live)
		Expect(err).NotTo(HaveOccurred())
		saved = fmt.Appendf(saved, "---\n%s", document)
	}
	return saved
}

func opensWhole(ctx context.Context, file string) {
	GinkgoHelper()
	cluster := startCluster(ctx, envtest.Options{Files: []string{file}, NoSimulator: true})
	cluster.Clock.SetTime(storedAt.Add(time.Hour))
	stored, record := Live(ctx, cluster, networkOperator), Live(ctx, cluster, appliedRecord).Data

	By("naming every source of Degraded")
	Expect(status.Published(stored)).To(HaveExactElements(
		And(HaveField("Source", status.Source("Billing")), HaveField("Err", MatchError("Unpaid: the bill is overdue")), HaveField("Since", BeTemporally("==", storedAt))),
		And(HaveField("Source", status.Source("Cloud")), HaveField("Err", MatchError("CloudAPIError: no answer")))))

	By("judging a change against the record")
	operator := New(cluster, rendering(agentRunning("example.test/agent:2")))
	_, err := operator.Plan(ctx, proposal(ctx, cluster, OVN(`{"mtu": 1400}`), ""))
	refusal, _ := errors.AsType[*config.Error](err)
	Expect(refusal).To(And(HaveField("Verdict", config.Unsafe), MatchError(ContainSubstring("8900"))))

	Expect(operator.Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
	Expect(Live(ctx, cluster, appliedRecord).Data["applied"]).To(MatchJSON(record["applied"]))

	By("pruning what only the inventory knows of")
	Expect(Exists(ctx, cluster, obsolete)).To(BeFalse())

	By("going on with the rollout's timer, on a cluster that has been installed")
	Expect(Status(ctx, cluster)).To(And(Show("Degraded=True RolloutHung", agent.Name), ContainElement("Available=True")))
	const machineConfigs = "network.operator.openshift.io/rendered-machineconfig-state"
	Expect(Live(ctx, cluster, networkOperator).Annotations[machineConfigs]).To(And(MatchJSON(stored.Annotations[machineConfigs]), ContainSubstring("80-ipsec")))

	By("keeping the certificates")
	Expect(Exists(ctx, cluster, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ovnNamespace, Name: "signer-ca"}})).To(BeTrue(), "the issuer has run")
	Expect(operator.Writes()).NotTo(ContainElement(HaveField("Name", BeElementOf("ovn-ca", "ovn-cert"))))

	By("having the whole spec in the record's backup")
	spec := Live(ctx, cluster, operatorConfig).Spec
	Expect(errors.Join(cluster.Client.Delete(ctx, operatorConfig.DeepCopy()), cluster.Client.Delete(ctx, appliedRecord.DeepCopy()))).To(Succeed())
	Expect(operator.Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
	Expect(Live(ctx, cluster, operatorConfig).Spec).To(Equal(spec))
}

func applyManagers(object client.Object) (managers []string) {
	for _, entry := range object.GetManagedFields() {
		if entry.Operation == metav1.ManagedFieldsOperationApply && strings.HasPrefix(entry.Manager, "cluster-network-operator") {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}
