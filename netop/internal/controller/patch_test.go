package controller_test

import (
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/openshift/api/operatorcontrolplane/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop"
	"example.com/netop/render"
)

var _ = Describe("The patch hook", func() {
	patching := func(o *netop.Options) {
		o.Patch = func(in *render.Input, object *unstructured.Unstructured) error {
			err := unstructured.SetNestedField(object.Object, in.Release.Version, "metadata", "labels", "example.test/release")
			if kind := object.GetKind(); kind == "Deployment" || kind == "DaemonSet" {
				err = errors.Join(err, unstructured.SetNestedField(object.Object, "ours", "spec", "template", "spec", "priorityClassName"))
			}
			return err
		}
	}
	refusing := func(o *netop.Options) {
		o.Patch = func(*render.Input, *unstructured.Unstructured) error { return errors.New("not today") }
	}
	bePatched := HaveField("GetLabels()", HaveKeyWithValue("example.test/release", "4.22.0"))
	havePatchedPods := HaveField("Spec.Template.Spec.PriorityClassName", "ours")

	It("changes an egress router's pod and network", func(ctx SpecContext) {
		deployment, network := routerObjects("red")
		askForRouter(ctx, "red", "out")
		Expect(newOperator(netop.ControllerEgressRouter, refusing).reconcile(ctx)).To(MatchError(ContainSubstring("not today")))
		Expect(exists(ctx, deployment)).To(BeFalse())

		op := newOperator(netop.ControllerEgressRouter, patching).succeed(ctx)
		Expect(get(ctx, deployment)).To(And(bePatched, havePatchedPods))
		Expect(get(ctx, network)).To(bePatched)
		Expect(op.build().succeed(ctx).Writes()).To(BeEmpty())
	})

	It("changes the allowlist's DaemonSet, and labels a new list", func(ctx SpecContext) {
		list, copier := configMap("openshift-multus", "cni-sysctl-allowlist"), &appsv1.DaemonSet{ObjectMeta: named("openshift-multus", "cni-sysctl-allowlist-ds")}
		DeferCleanup(remove, list, copier)
		create(ctx, &corev1.ConfigMap{ObjectMeta: named(list.Namespace, "default-"+list.Name), Data: map[string]string{"allowlist.conf": "defaults"}})
		Expect(newOperator(netop.ControllerAllowlist, refusing).reconcile(ctx)).To(MatchError(ContainSubstring("not today")))
		Expect([]bool{exists(ctx, list), exists(ctx, copier)}).To(HaveEach(BeFalse()))

		newOperator(netop.ControllerAllowlist, patching).succeed(ctx)
		Expect(get(ctx, list)).To(And(bePatched, HaveField("Data", HaveKeyWithValue("allowlist.conf", "defaults"))))
		Expect(get(ctx, copier)).To(And(bePatched, havePatchedPods))
	})

	It("labels the connectivity checks, also those that exist", func(ctx SpecContext) {
		type check = v1alpha1.PodNetworkConnectivityCheck
		const namespace = "openshift-network-diagnostics"
		dialFrom(ctx, "node-1")
		DeferCleanup(func(ctx SpecContext) error { return admin.DeleteAllOf(ctx, &check{}, client.InNamespace(namespace)) })
		plain := newOperator(netop.ControllerConnectivity)
		checks := func() ([]*check, error) {
			var list v1alpha1.PodNetworkConnectivityCheckList
			var found []*check
			err := admin.List(ctx, &list)
			for _, item := range list.Items {
				found = append(found, &item)
			}
			return found, err
		}
		Eventually(ctx, func() ([]*check, error) { _ = plain.reconcile(ctx); return checks() }).Should(HaveEach(Not(bePatched)))
		Expect(newOperator(netop.ControllerConnectivity, refusing).reconcile(ctx)).To(MatchError(ContainSubstring("not today")))

		op := newOperator(netop.ControllerConnectivity, patching).succeed(ctx)
		Expect(checks()).To(HaveEach(And(bePatched, HaveField("Labels", HaveKey("networking.openshift.io/managedBy")), HaveField("Spec.SourcePod", "source-node-1"))))
		Expect(op.build().succeed(ctx).Writes()).To(BeEmpty())
	})
})
