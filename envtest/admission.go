package envtest

import (
	"context"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	admission "k8s.io/api/admissionregistration/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/poll"
)

// assignedUID is in the range from which OpenShift's security context constraints take a namespace's.
const assignedUID = 1000650000

// installAdmission gives a UID to each container that must not be root and names no user, as
// OpenShift does. It also spares containers the pull, for which real nodes have no route.
func (c *Cluster) installAdmission(ctx context.Context) error {
	const needsUser = `c.?securityContext.runAsNonRoot.or(object.spec.?securityContext.runAsNonRoot).orValue(false) &&
		!c.?securityContext.runAsUser.or(object.spec.?securityContext.runAsUser).hasValue()`
	name := metav1.ObjectMeta{Name: "envtest-real-nodes"}
	policy := &admission.MutatingAdmissionPolicy{ObjectMeta: name, Spec: admission.MutatingAdmissionPolicySpec{
		ReinvocationPolicy: admission.NeverReinvocationPolicy,
		MatchConstraints: &admission.MatchResources{ResourceRules: []admission.NamedRuleWithOperations{{
			RuleWithOperations: admission.RuleWithOperations{
				Operations: []admission.OperationType{admission.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			},
		}}},
	}}
	for _, list := range []string{"initContainers", "containers"} {
		change := func(where, field string) {
			expression := fmt.Sprintf(`Object{spec: Object.spec{%[1]s: object.spec.?%[1]s.orValue([]).filter(c, %[2]s).map(c, Object.spec.%[1]s{name: c.name, %[3]s})}}`, list, where, field)
			policy.Spec.Mutations = append(policy.Spec.Mutations, admission.Mutation{
				PatchType: admission.PatchTypeApplyConfiguration, ApplyConfiguration: &admission.ApplyConfiguration{Expression: expression},
			})
		}
		change(needsUser, fmt.Sprintf("securityContext: Object.spec.%s.securityContext{runAsUser: %d}", list, assignedUID))
		change(`c.imagePullPolicy == "Always"`, `imagePullPolicy: "IfNotPresent"`)
	}
	probe := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name.Name}, Spec: corev1.PodSpec{
		ServiceAccountName: name.Name, Containers: []corev1.Container{{Name: "probe", Image: ToolsImage, ImagePullPolicy: corev1.PullAlways}},
	}}
	account := &corev1.ServiceAccount{ObjectMeta: probe.ObjectMeta}
	for _, object := range []client.Object{
		policy, account, &admission.MutatingAdmissionPolicyBinding{ObjectMeta: name, Spec: admission.MutatingAdmissionPolicyBindingSpec{PolicyName: name.Name}},
	} {
		if err := c.Client.Create(ctx, object, installer); err != nil {
			return fmt.Errorf("installing the admission policy for real nodes, which needs Kubernetes 1.34 or later: %w", err)
		}
	}
	var cause error
	if err := poll.Until(ctx, func(ctx context.Context) bool {
		admitted := probe.DeepCopy()
		cause = c.Client.Create(ctx, admitted, client.DryRunAll)
		return cause == nil && admitted.Spec.Containers[0].ImagePullPolicy == corev1.PullIfNotPresent
	}); err != nil {
		return fmt.Errorf("waiting for the admission policy for real nodes to take effect: %w", errors.Join(err, cause))
	}
	return c.Client.Delete(ctx, account)
}
