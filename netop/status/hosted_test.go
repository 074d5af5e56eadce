package status_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/status"
)

var _ = Describe("A hosted cluster", func() {
	const (
		prefix   = "network.operator.openshift.io/"
		infraID  = "guest-x1"
		foreign  = `{"status":{"ready":true,"conditions":[{"type":"EtcdAvailable","status":"True","reason":"Quorum","message":"","observedGeneration":4,"lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`
		expected = "AsExpected"
	)
	var (
		plane        *unstructured.Unstructured
		controlPlane *workload
	)
	managedIn := func(namespace string) func(*workload) {
		return func(w *workload) { w.Cluster, w.Namespace = "management", namespace }
	}
	nameInfrastructure := func(ctx context.Context, name string) {
		infrastructure := &configv1.Infrastructure{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
		Expect(cluster.Client.Status().Patch(ctx, infrastructure, merge(`{"status":{"infrastructureName":"`+name+`"}}`))).To(Succeed())
	}
	mirrored := func(ctx context.Context) map[string]string {
		conditions, _, err := unstructured.NestedSlice(fetch(ctx, plane).Object, "status", "conditions")
		Expect(err).NotTo(HaveOccurred())
		found := map[string]string{}
		for _, c := range conditions {
			fields := c.(map[string]any)
			found[fields["type"].(string)] = fields["status"].(string) + " " + fields["reason"].(string)
		}
		return found
	}

	BeforeEach(func(ctx SpecContext) {
		plane = &unstructured.Unstructured{}
		plane.SetAPIVersion("hypershift.openshift.io/v1beta1")
		plane.SetKind("HostedControlPlane")
		plane.SetNamespace(newNamespace(ctx))
		plane.SetName("guest")
		Expect(cluster.Client.Create(ctx, plane)).To(Succeed())
		nameInfrastructure(ctx, infraID)
		// One server plays both: the guest sees the spec's namespace only.
		clusters = status.Clusters{Guest: client.NewNamespacedClient(live, namespace), Management: live}
		restart(func(o *status.Options) { o.Hosted = &status.Hosted{Namespace: plane.GetNamespace(), Name: "guest"} })
		controlPlane = deploy(ctx, "Deployment", "control-plane", labelled(infraID), managedIn(plane.GetNamespace())).report(ctx, done)
		passed(passOf(controlPlane, deploy(ctx, "DaemonSet", "node", labelled(infraID)).report(ctx, done)))
	})

	It("tracks its own workloads in both clusters, and no neighbour's", func(ctx SpecContext) {
		deploy(ctx, "Deployment", "neighbour", labelled(infraID), managedIn(newNamespace(ctx))).report(ctx, rolling)
		deploy(ctx, "Deployment", "host", managedIn(plane.GetNamespace())).report(ctx, rolling)
		controlPlane.report(ctx, rolling)
		sync(ctx)
		Expect(condition(ctx, "Progressing").Message).To(Equal(
			`Deployment "management/` + plane.GetNamespace() + `/control-plane" is rolling out (1 of 3 pods updated)`))
		syncAfter(ctx, time.Hour)
		Expect(mirrored(ctx)).To(HaveKeyWithValue(prefix+"Degraded", "True RolloutHung"))

		By("the rollout ending, and its controller seeing the hung mark go")
		controlPlane.report(ctx, done)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(installing))
		controlPlane.report(ctx, done)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
		Expect(mirrored(ctx)).To(Equal(map[string]string{
			prefix + "Available": "True " + expected, prefix + "Progressing": "False " + expected,
			prefix + "Degraded": "False " + expected, prefix + "Upgradeable": "True " + expected,
		}))
		Expect(writesOfSync(ctx)).To(BeEmpty())
	})

	It("tracks nothing while its infrastructure has no name", func(ctx SpecContext) {
		nameInfrastructure(ctx, "")
		deploy(ctx, "DaemonSet", "untracked", labelled("")).report(ctx, done)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(installing))
	})

	It("keeps what HyperShift writes in between", func(ctx SpecContext) {
		clusters.Management = beforeStatusWrite(func() error { return cluster.Client.Status().Patch(ctx, plane, merge(foreign)) })
		sync(ctx)
		Expect(mirrored(ctx)).To(HaveKey(prefix + "Available"))
		Expect(plane.Object["status"]).To(And(HaveKeyWithValue("ready", true), HaveKeyWithValue("conditions", ContainElement(And(
			HaveKeyWithValue("observedGeneration", int64(4)), HaveKeyWithValue("lastTransitionTime", "2020-01-01T00:00:00Z"))))))
	})

	It("mirrors other writers' conditions, except malformed ones", func(ctx SpecContext) {
		Expect(addForeignCondition(ctx, "ManagementStateDegraded", "Removed")).To(Succeed())
		Expect(addForeignCondition(ctx, "Odd", "not a reason")).To(Succeed())
		sync(ctx)
		Expect(mirrored(ctx)).To(And(HaveLen(5), HaveKeyWithValue(prefix+"ManagementStateDegraded", "True Removed")))
	})

	It("says so while the operator config cannot be read", func(ctx SpecContext) {
		Expect(cluster.Client.Delete(ctx, operatorConfig())).To(Succeed())
		sync(ctx)
		Expect(mirrored(ctx)).To(Equal(map[string]string{"NetworkOperatorAvailable": "Unknown NoNetworkOperConfig"}))
		Expect(cluster.Client.Create(ctx, operatorConfig())).To(Succeed())
		sync(ctx)
		Expect(mirrored(ctx)).To(And(HaveLen(4), Not(HaveKey("NetworkOperatorAvailable"))))

		By("the whole guest being out of reach")
		clusters.Guest = failing[any](errOutage)
		again, err := manager.Sync(ctx, clusters)
		Expect(err).To(MatchError(errOutage))
		Expect(again).To(Equal(2*time.Minute), "when it will count as Degraded")
		Expect(mirrored(ctx)).To(HaveKey("NetworkOperatorAvailable"))
	})

	It("does without the right to list pods, and without the HostedControlPlane", func(ctx SpecContext) {
		controlPlane.report(ctx, oneDown)
		clusters.Management = failing[*corev1.PodList](apierrors.NewForbidden(corev1.Resource("pods"), "", errOutage))
		Expect(cluster.Client.Delete(ctx, plane)).To(Succeed())
		sync(ctx)
		Expect(summary(ctx)).To(Equal(installing))
	})

	It("can leave the HostedControlPlane alone", func(ctx SpecContext) {
		restart(func(o *status.Options) {
			o.Hosted = &status.Hosted{Namespace: plane.GetNamespace(), NoConditions: true}
		})
		passed(passOf(controlPlane))
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
		Expect(connection.Requests()).NotTo(ContainElement(HaveField("Resource", "hostedcontrolplanes")))
	})
})
