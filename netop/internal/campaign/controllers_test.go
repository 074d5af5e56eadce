package campaign

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/kube"
	"example.com/netop/internal/names"
	"example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/standin"
)

func TestUnderTheRealControllerManager(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	if _, err := envtest.Binary(ctx, "kube-controller-manager"); err != nil {
		standin.Missing(t, err.Error())
	}
	r := newRun(t, story{name: "real", cluster: envtest.Options{RealControllers: true}, steps: []step{install(), upgrade(), ipsecOn()}})
	r.playAll(t, nil, undisturbed, 0)
	nodePods := func(ctx context.Context) ([]corev1.Pod, error) {
		var pods corev1.PodList
		err := r.cluster.Client.List(ctx, &pods, client.InNamespace(names.OVNNamespace), client.MatchingLabels{"app": names.OVNNode})
		return pods.Items, err
	}
	g.Expect(nodePods(ctx)).To(And(HaveLen(2), HaveEach(HaveField("Spec.Containers", ContainElement(HaveField("Image", HaveSuffix(upgrade().release)))))))

	policy := operatortest.Object("policy.networking.k8s.io/v1alpha1", "BaselineAdminNetworkPolicy", "", "default")
	policy.Object["spec"] = map[string]any{"subject": map[string]any{"namespaces": map[string]any{}}}
	for _, object := range []*unstructured.Unstructured{policy, attachment("default"), attachment(names.MultusNamespace)} {
		g.Expect(r.createForUser(ctx, object)).To(Succeed())
	}
	uids := func(ctx context.Context) (found []types.UID, err error) {
		for _, kind := range []schema.GroupVersionKind{corev1.SchemeGroupVersion.WithKind("Pod"), mcfgv1.GroupVersion.WithKind("MachineConfig")} {
			list := kube.MetadataList(kind)
			err = errors.Join(err, r.cluster.Client.List(ctx, list))
			for _, object := range list.Items {
				if object.DeletionTimestamp == nil && !strings.HasPrefix(object.Name, copier) {
					found = append(found, object.UID)
				}
			}
		}
		return found, err
	}
	before, err := uids(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	for _, propagation := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground} {
		// The garbage collector has been at work once it has taken this dependent, and has freed the MachineConfigs.
		owner, err := operatortest.Get(ctx, r.cluster, operatorConfig())
		g.Expect(err).NotTo(HaveOccurred())
		canary := operatortest.ConfigMap("default", "canary")
		canary.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
		g.Expect(r.cluster.Client.Create(ctx, canary)).To(Succeed())
		r.Crash()
		g.Expect(r.cluster.Client.Delete(ctx, owner, client.PropagationPolicy(propagation))).To(Succeed())
		g.Eventually(ctx, func(g Gomega) {
			g.Expect(operatortest.Exists(ctx, r.cluster, canary)).To(BeFalse())
			g.Expect(operatortest.Exists(ctx, r.cluster, owner)).To(BeFalse())
			g.Expect(operatortest.Get(ctx, r.cluster, ipsecConfig("worker"))).To(HaveField("GetOwnerReferences()", HaveLen(1)))
		}).Within(stuckAfter).ProbeEvery(200 * time.Millisecond).Should(Succeed())

		r.seen, err = r.look(ctx) // the deletion itself breaks no rule
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(r.play(ctx, step{name: "restore", release: r.version}, nil, undisturbed(0), 0)).Error().NotTo(HaveOccurred())
		g.Expect(operatortest.Get(ctx, r.cluster, operatorConfig())).To(HaveField("Object", HaveKeyWithValue("spec", owner.Object["spec"])))
		g.Expect(uids(ctx)).To(ConsistOf(before))
	}
}
