package fleet_test

import (
	"context"
	"fmt"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/internal/kube"
	"example.com/netop"
	"example.com/netop/apply"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/render"
)

var (
	singleton   = metav1.ObjectMeta{Name: "cluster"}
	restartDate = "hypershift.openshift.io/restart-date"
)

// rendered returns netop's objects in the control plane's namespace.
func (g *guest) rendered(ctx context.Context) (found []metav1.PartialObjectMetadata) {
	GinkgoHelper()
	for _, kind := range []string{"ConfigMap.v1.", "Secret.v1.", "Service.v1.", "Deployment.v1.apps", "ServiceMonitor.v1.monitoring.coreos.com", "PrometheusRule.v1.monitoring.coreos.com"} {
		gvk, _ := schema.ParseKindArg(kind)
		list := kube.MetadataList(*gvk)
		Expect(management.Client.List(ctx, list, client.InNamespace(g.Namespace), client.HasLabels{apply.SetLabel})).To(Succeed())
		for _, item := range list.Items {
			item.SetGroupVersionKind(*gvk)
			found = append(found, item)
		}
	}
	return found
}

func (g *guest) renderedNames(ctx context.Context) (names []string) {
	GinkgoHelper()
	for _, object := range g.rendered(ctx) {
		names = append(names, object.Kind+" "+object.Name)
	}
	return names
}

func (g *guest) deployments(ctx context.Context) ([]appsv1.Deployment, error) {
	var list appsv1.DeploymentList
	err := management.Client.List(ctx, &list, client.InNamespace(g.Namespace), client.HasLabels{apply.SetLabel})
	return list.Items, err
}

func patchStatus(ctx context.Context, cluster *envtest.Cluster, object client.Object, status string) {
	GinkgoHelper()
	Expect(cluster.Client.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))).To(Succeed())
}

// converge reconciles, as an embedder's controller would, until there is no rollout to look at.
func converge(ctx context.Context, operator *Operator) {
	GinkgoHelper()
	Eventually(ctx, operator.Reconcile).WithArguments(reconcile.Request{}).Should(HaveField("RequeueAfter", BeNumerically(">", 5*time.Second)))
}

var _ = Describe("A hosted cluster's operator", func() {
	It("follows the HostedControlPlane's settings at once, and ignores the rest of it", func(ctx SpecContext) {
		operator := aws.operator(management.Connect()).Run().Settle(ctx)
		operator.Reset()
		Patch(ctx, management.Cluster, aws.HostedControlPlane(), `{
			"metadata": {"annotations": {"`+restartDate+`": "today", "hypershift.openshift.io/control-plane-priority-class": "urgent"}},
			"spec": {"labels": {"tenant": "a"}, "nodeSelector": {"kubernetes.io/os": "linux"},
				"tolerations": [{"key": "drained", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 30}]}}`)
		Eventually(ctx, aws.deployments).Should(And(HaveLen(4), HaveEach(HaveField("Spec.Template", And(
			HaveField("Annotations", HaveKeyWithValue(restartDate, "today")),
			HaveField("Labels", HaveKeyWithValue("tenant", "a")),
			HaveField("Spec.PriorityClassName", "urgent"),
			HaveField("Spec.NodeSelector", HaveKey("kubernetes.io/os")),
			HaveField("Spec.Tolerations", ContainElement(HaveField("TolerationSeconds", HaveValue(BeEquivalentTo(30))))))))))
		operator.Settle(ctx)
		Expect(OperandWrites(operator.Writes())).To(BeEmpty(), "nothing in the guest restarts")

		By("HyperShift writing its status twenty times")
		passes := operator.Count("pass_duration_seconds")
		for n := range 20 {
			patchStatus(ctx, management.Cluster, aws.HostedControlPlane(), fmt.Sprintf(`{"version":"%d"}`, n))
		}
		Expect(operator.Count("pass_duration_seconds")-passes).To(BeNumerically("<=", 2), "only those that were due already")

		By("becoming highly available")
		Patch(ctx, management.Cluster, aws.HostedControlPlane(), `{"spec": {"controllerAvailabilityPolicy": "HighlyAvailable"}}`)
		Eventually(ctx, aws.deployments).Should(ContainElement(And(
			HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(3))), HaveField("Spec.Template.Spec.Affinity.PodAntiAffinity", Not(BeNil())))))

		By("going back to one replica, where spreading over zones would block a rollout")
		Patch(ctx, management.Cluster, aws.HostedControlPlane(), `{"spec": {"controllerAvailabilityPolicy": "SingleReplica"}}`)
		Eventually(ctx, aws.deployments).Should(HaveEach(HaveField("Spec.Template.Spec.Affinity.PodAntiAffinity", BeNil())))
	})

	It("keeps tuned resource requests, even if they are tuned in the middle of a pass", func(ctx SpecContext) {
		controlPlane := Deployment(aws.Namespace, "ovnkube-control-plane")
		converge(ctx, aws.operator(management.Connect()))
		tune := sync.OnceValue(func() error {
			return management.Client.Patch(ctx, controlPlane.DeepCopy(), client.RawPatch(types.StrategicMergePatchType,
				[]byte(`{"spec":{"template":{"spec":{"containers":[{"name":"ovnkube-control-plane","resources":{"requests":{"memory":"1Gi"}}}]}}}}`)))
		})
		converge(ctx, aws.operator(management.Connect(), func(o *netop.Options) {
			o.Adjust = func(*unstructured.Unstructured) error { return tune() } // after the reads, before the apply
		}))
		Expect(Live(ctx, management.Cluster, controlPlane).Spec.Template.Spec.Containers).To(ContainElement(
			And(HaveField("Name", "ovnkube-control-plane"), HaveField("Resources.Requests", HaveKeyWithValue(corev1.ResourceMemory, resource.MustParse("1Gi"))))))
	})

	It("installs by single passes, with the control plane's values passed in and no right to read them", func(ctx SpecContext) {
		kubevirt.uninstall(ctx)
		Expect(client.IgnoreNotFound(kubevirt.Client.Delete(ctx, ConfigMap("openshift-network-operator", "applied-cluster")))).To(Succeed())
		Expect(client.IgnoreNotFound(kubevirt.Client.Delete(ctx, Object("v1", "Secret", "openshift-ovn-kubernetes", "ovn-cert")))).To(Succeed())
		othersObjects := []*unstructured.Unstructured{Object("config.openshift.io/v1", "Network", "", "cluster"), Object("config.openshift.io/v1", "Proxy", "", "cluster")}
		for n, object := range othersObjects {
			othersObjects[n] = Live(ctx, kubevirt.Cluster, object)
		}

		upstairs := kubevirt.connectWith(ctx, ovnRules)
		operator := kubevirt.operator(upstairs, func(o *netop.Options) {
			o.APIServer = render.Endpoint{Host: "api.kubevirt.example.test"}
			o.Hosted.APIServer = render.Endpoint{Host: "kube-apiserver", Port: "6443"}
			o.Hosted.NoConditions = true
			o.Hosted.ControlPlane = func(context.Context) (render.ControlPlane, error) {
				return render.ControlPlane{ClusterID: "passed-in", PriorityClass: "passed-in"}, nil
			}
		})
		Eventually(ctx, func(g Gomega) {
			result, err := operator.Reconcile(ctx, reconcile.Request{})
			Expect(err).NotTo(HaveOccurred(), "not even while the certificates that it copies are being issued")
			g.Expect(result.RequeueAfter).To(BeNumerically(">", 5*time.Second))
		}).Should(Succeed())
		Expect(operator.StatusManager().Conditions()).To(ContainElement(And(HaveField("Type", "Available"), HaveField("Status", operv1.ConditionTrue))))
		Expect(kubevirt.deployments(ctx)).To(And(HaveLen(3), HaveEach(HaveField("Spec.Template.Spec.PriorityClassName", "passed-in"))))
		Expect(upstairs.Requests()).NotTo(ContainElement(Or(HaveField("Resource", "hostedcontrolplanes"), HaveField("Verb", "watch"))))

		By("giving each side its own way to the guest's API, and the guest its way to the webhooks")
		Expect(Live(ctx, management.Cluster, ConfigMap(kubevirt.Namespace, "ovnkube-config")).Data["ovnkube.conf"]).To(ContainSubstring("https://kube-apiserver:6443"))
		Expect(Live(ctx, kubevirt.Cluster, ConfigMap("openshift-ovn-kubernetes", "ovnkube-config")).Data["ovnkube.conf"]).To(ContainSubstring("https://api.kubevirt.example.test:443"))
		webhook := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "multus.openshift.io"}}
		Expect(Live(ctx, kubevirt.Cluster, webhook).Webhooks[0].ClientConfig).To(And(
			HaveField("URL", HaveValue(Equal("https://multus-admission-controller.clusters-kubevirt.svc/validate"))), HaveField("CABundle", kubevirt.Config.CAData)))

		By("leaving alone what HyperShift's config operator wrote, and giving it the MTU")
		Expect(Live(ctx, kubevirt.Cluster, &operv1.Network{ObjectMeta: singleton}).Spec.DefaultNetwork.OVNKubernetesConfig).To(And(
			HaveField("GenevePort", HaveValue(BeEquivalentTo(9880))), HaveField("MTU", HaveValue(BeEquivalentTo(1400)))))
		for _, object := range othersObjects {
			Expect(Live(ctx, kubevirt.Cluster, object).Object["spec"]).To(Equal(object.Object["spec"]))
		}

		By("a plan that finds nothing to do")
		Expect(operator.Plan(ctx, netop.Proposal{})).To(HaveField("Changes", BeEmpty()))
	})

	It("upgrades a guest that was scaled to no nodes", func(ctx SpecContext) {
		converge(ctx, aws.operator(management.Connect()))
		var nodes corev1.NodeList
		Expect(aws.Client.List(ctx, &nodes)).To(Succeed())
		Expect(aws.Client.DeleteAllOf(ctx, &corev1.Node{})).To(Succeed())
		DeferCleanup(func(ctx SpecContext) {
			for _, node := range nodes.Items {
				node.ResourceVersion = ""
				Expect(aws.Client.Create(ctx, &node)).To(Succeed())
			}
		})
		ovnNode := DaemonSet("openshift-ovn-kubernetes", "ovnkube-node")
		Eventually(ctx, func() int32 { return Live(ctx, aws.Cluster, ovnNode).Status.DesiredNumberScheduled }).Should(BeZero())

		aws.version = "4.22.1"
		defer func() { aws.version = "4.22.0" }()
		aws.operator(management.Connect()).Run()
		Eventually(ctx, aws.status).Should(ContainElements("version=4.22.1", "Available=True", "Degraded=False"))
		Expect(aws.deployments(ctx)).To(HaveEach(HaveField("Spec.Template.Spec.Containers", HaveEach(HaveField("Image", HaveSuffix(":4.22.1"))))))
		Expect(Live(ctx, aws.Cluster, ovnNode).Spec.Template.Spec.Containers).To(HaveEach(HaveField("Image", HaveSuffix(":4.22.1"))))
		aws.settle(ctx)
	})

	It("reports the rollout of its own control plane, and not that of a neighbour", func(ctx SpecContext) {
		aws.operator(management.Connect()).Run().Settle(ctx)
		neighbour := kubevirt.operator(management.Connect()).Run().Settle(ctx)
		rollout := management.Deployment(aws.Namespace, "ovnkube-control-plane")
		Expect(rollout.Hold(ctx)).To(Succeed())
		DeferCleanup(rollout.Finish)
		neighbour.Reset()
		Patch(ctx, management.Cluster, aws.HostedControlPlane(), `{"metadata": {"annotations": {"`+restartDate+`": "tomorrow"}}}`)
		Eventually(ctx, aws.mirrored).Should(Show(mirrorPrefix+"Progressing=True Deploying", "management/clusters-aws/ovnkube-control-plane"))
		Expect(kubevirt.mirrored(ctx)).To(beHealthy())
		Expect(neighbour.Writes()).To(BeEmpty())
	})
})

func infrastructure() *configv1.Infrastructure {
	return &configv1.Infrastructure{ObjectMeta: singleton}
}
