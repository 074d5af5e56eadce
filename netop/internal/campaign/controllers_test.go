package campaign

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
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
	r := newRun(t, story{name: "real", cluster: envtest.Options{RealControllers: true}, steps: []step{install(), upgrade()}})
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
	r.stopProcess()
	// In the foreground, the object goes only after all that it owns.
	g.Expect(r.cluster.Client.Delete(ctx, operatorConfig(), client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
	g.Eventually(ctx, operatortest.Exists).WithArguments(r.cluster, operatorConfig()).Within(stuckAfter).ProbeEvery(200 * time.Millisecond).Should(BeFalse())
	g.Expect(nodePods(ctx)).To(BeEmpty())
	g.Expect(r.checkUsers(ctx)).To(Succeed())
	g.Expect(operatortest.Exists(ctx, r.cluster, operatortest.ConfigMap(names.OperatorNamespace, "applied-cluster"))).To(BeTrue())
}
