package nspolicy_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gleak"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/envtest"
	"example.com/netop/nspolicy"
)

const (
	sources = "namespacenetworkpolicies"

	fromA   = `{ingress: [{from: [{namespace: {name: a}}]}]}`
	allowsA = `{policyTypes: [Ingress], ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: a}}}]}]}`
	closed  = `{policyTypes: [Ingress]}`
)

func haveFinalizers(names ...any) OmegaMatcher {
	return HaveField("GetFinalizers()", ConsistOf(names...))
}

var _ = Describe("a policy", func() {
	It("is held, enforced, followed and released, with only the documented rights", func(ctx SpecContext) {
		var err error
		connection, err = cluster.ConnectWithRules(ctx, "", parse[[]rbacv1.PolicyRule](`[
			{apiGroups: [network.kubesphere.io], resources: [namespacenetworkpolicies], verbs: [get, list, watch, patch]},
			{apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, watch, create, update, delete]},
			{apiGroups: [""], resources: [namespaces, nodes, services], verbs: [get, list, watch]},
			{apiGroups: [""], resources: [events], verbs: [create]}]`)...)
		Expect(err).NotTo(HaveOccurred())
		controller := start(nspolicy.Options{})
		policy := source("web", fromA)
		policy.SetFinalizers([]string{"example.com/other"})
		create(ctx, policy)
		Eventually(ctx, current(networkPolicy("web"))).Should(And(haveSpec(allowsA),
			HaveField("Labels", Equal(map[string]string{"app.kubernetes.io/managed-by": "netop-nspolicy"})),
			HaveField("OwnerReferences", ConsistOf(And(HaveField("UID", policy.GetUID()), HaveField("Controller", HaveValue(BeTrue())))))))
		Expect(connection.Writes()[0].Resource).To(Equal(sources), "the finalizer comes first")
		controller.expectQuiet()

		patch(ctx, policy, `{spec: {ingress: null}}`)
		Eventually(ctx, current(networkPolicy("web"))).Should(haveSpec(closed))

		remove(ctx, policy)
		Eventually(ctx, current(policy)).Should(haveFinalizers("example.com/other"))
		controller.expectQuiet()
		Expect(exists(networkPolicy("web"))(ctx)).To(BeFalse())
	})

	It("costs a restarted controller no request but its watches, and leaves no goroutine", func(ctx SpecContext) {
		create(ctx, source("web", `{ingress: [{ports: [{port: 80}, {}], from: [{ipBlock: {cidr: 10.0.0.1/8}}]}], egress: []}`))
		before := gleak.Goroutines()
		first := start(nspolicy.Options{})
		Expect(first.Start(ctx)).To(MatchError(ContainSubstring("running already")))
		Eventually(ctx, exists(networkPolicy("web"))).Should(BeTrue())
		first.stop()
		Eventually(gleak.Goroutines).ShouldNot(gleak.HaveLeaked(before))
		connection.Reset()
		start(nspolicy.Options{}).lookAtEverything(Default)
		Expect(connection.Requests()).To(HaveEach(HaveField("Name", "")))
		Expect(connection.Writes()).To(BeEmpty())
	})

	It("has any edit or deletion of its NetworkPolicy undone", func(ctx SpecContext) {
		start(nspolicy.Options{})
		create(ctx, source("web", fromA))
		Eventually(ctx, exists(networkPolicy("web"))).Should(BeTrue())
		for _, edit := range []string{
			`{spec: {ingress: [{}]}}`, `{spec: {podSelector: {matchLabels: {a: b}}}}`, `{spec: {egress: [{}]}}`,
			`{metadata: {labels: null, ownerReferences: null}, spec: {policyTypes: [Egress]}}`,
		} {
			patch(ctx, networkPolicy("web"), edit)
			Eventually(ctx, current(networkPolicy("web"))).Should(And(haveSpec(allowsA), HaveField("Labels", HaveLen(1)), HaveField("OwnerReferences", HaveLen(1))), edit)
		}
		remove(ctx, networkPolicy("web"))
		Eventually(ctx, current(networkPolicy("web"))).Should(haveSpec(allowsA))
	})

	It("adopts what is unowned or a namesake's, and neither changes nor deletes another's", func(ctx SpecContext) {
		owners := map[string]string{
			"unowned":  `[]`,
			"namesake": `[{apiVersion: network.kubesphere.io/v1alpha1, kind: NamespaceNetworkPolicy, name: namesake, uid: earlier, controller: true}]`,
			"taken":    `[{apiVersion: v1, kind: ConfigMap, name: other, uid: other, controller: true}]`,
		}
		for name, owner := range owners {
			existing := networkPolicy(name)
			existing.OwnerReferences = parse[[]metav1.OwnerReference](owner)
			create(ctx, existing)
			create(ctx, source(name, fromA))
		}
		create(ctx, networkPolicy("bystander"))
		create(ctx, networkPolicy("network-isolate"))
		controller := start(nspolicy.Options{})
		for _, name := range []string{"unowned", "namesake"} {
			policy, _ := current(source(name, "{}"))(ctx)
			Eventually(ctx, current(networkPolicy(name))).Should(And(haveSpec(allowsA), HaveField("OwnerReferences", ConsistOf(HaveField("UID", policy.GetUID())))))
		}
		Eventually(ctx, warnings).Should(ConsistOf(MatchRegexp("SyncFailed taken: .* controlled by ConfigMap other")))
		remove(ctx, source("taken", "{}"))
		Eventually(ctx, exists(source("taken", "{}"))).Should(BeFalse())
		controller.expectQuiet()
		for _, name := range []string{"taken", "bystander", "network-isolate"} {
			Expect(current(networkPolicy(name))(ctx)).To(haveSpec(closed))
		}
	})

	It("follows a Service, and stays closed while that does not resolve", func(ctx SpecContext) {
		controller := start(nspolicy.Options{})
		peer := `[{service: {namespace: ` + namespace + `, name: db}}]`
		create(ctx, source("web", `{ingress: [{from: `+peer+`}], egress: [{to: `+peer+`}]}`))
		shut := haveSpec(`{policyTypes: [Ingress, Egress]}`)
		open := func(app string) OmegaMatcher {
			pods := `[{podSelector: {matchLabels: {app: ` + app + `}}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ` + namespace + `}}}]`
			return haveSpec(`{policyTypes: [Ingress, Egress], ingress: [{from: ` + pods + `}], egress: [{to: ` + pods + `, ports: [{protocol: TCP, port: 5432}]}]}`)
		}
		Eventually(ctx, current(networkPolicy("web"))).Should(shut)
		Eventually(ctx, warnings).Should(ConsistOf(MatchRegexp("ServiceUnresolved web: .*/db does not exist")))
		controller.expectQuiet()

		By("repeating the warning before the API server forgets it")
		Eventually(ctx, func(ctx context.Context) ([]string, error) {
			cluster.Clock.Step(time.Hour)
			return warnings(ctx)
		}).Should(WithTransform(func(all []string) int { return len(all) }, BeNumerically(">", 1)))

		db := create(ctx, service("db", `{selector: {app: one}, ports: [{port: 80, targetPort: 5432}]}`))
		Eventually(ctx, current(networkPolicy("web"))).Should(open("one"))
		patch(ctx, db, `{spec: {selector: null}}`)
		Eventually(ctx, current(networkPolicy("web"))).Should(shut)
		patch(ctx, db, `{spec: {selector: {app: two}}}`)
		Eventually(ctx, current(networkPolicy("web"))).Should(open("two"))
		remove(ctx, db)
		Eventually(ctx, current(networkPolicy("web"))).Should(shut)
	})

	It("is not written until it has its finalizer, and keeps that until it is gone from the back end", func(ctx SpecContext) {
		start(nspolicy.Options{})
		failing := func(match func(envtest.Request) bool, act, check func()) {
			GinkgoHelper()
			connection.Reset()
			defer connection.Inject(envtest.Fault{Match: match})()
			act()
			Eventually(count(match)).Should(BeNumerically(">=", 3))
			check()
		}
		policy, backEnd := source("web", fromA), networkPolicy("web")
		hold := connection.Inject(envtest.Fault{Match: requests("networkpolicies", "create")})
		failing(requests(sources, "patch"), func() { create(ctx, policy) }, func() {
			Expect(count(requests("networkpolicies", "get", "create"))()).To(BeZero())
		})
		Eventually(ctx, warnings).Should(ContainElement(MatchRegexp("SyncFailed web: creating NetworkPolicy.*injected")))
		Expect(current(policy)(ctx)).To(haveFinalizers("nsnp.finalizers.networking.kubesphere.io"), "a stored format")
		hold()
		Eventually(ctx, exists(backEnd)).Should(BeTrue())

		holdFinalizer := connection.Inject(envtest.Fault{Match: requests(sources, "patch")})
		holdDelete := connection.Inject(envtest.Fault{Match: requests("networkpolicies", "delete")})
		failing(requests("networkpolicies", "get"), func() { remove(ctx, policy) }, func() {})
		Eventually(count(requests("networkpolicies", "delete"))).Should(BeNumerically(">=", 2))
		Expect(count(requests(sources, "patch"))()).To(BeZero())
		Expect(exists(backEnd)(ctx)).To(BeTrue())

		By("a fault between the deletion and the finalizer edit")
		holdDelete()
		Eventually(count(requests(sources, "patch"))).Should(BeNumerically(">=", 2))
		Expect(exists(backEnd)(ctx)).To(BeFalse())
		Expect(current(policy)(ctx)).To(haveFinalizers(nspolicy.Finalizer))
		holdFinalizer()
		Eventually(ctx, exists(policy)).Should(BeFalse())
		Expect(count(requests("networkpolicies", "create"))()).To(BeZero())
	})

	It("never has a back-end object without the finalizer, whichever requests fail or go unanswered", func(ctx SpecContext) {
		start(nspolicy.Options{})
		connection.Inject(envtest.Fault{
			Match: func(r envtest.Request) bool { return r.Name != "" }, Rate: 0.3, Seed: 1,
			Effects: []envtest.Effect{{Status: 500}, {Status: http.StatusConflict}, {Status: 504, Landed: true}},
		})
		connection.AfterChange(func(r envtest.Request) {
			defer GinkgoRecover()
			name := strings.TrimPrefix(r.Name, "nsnp-")
			if present, _ := exists(networkPolicy(name))(ctx); present {
				Expect(current(source(name, "{}"))(ctx)).To(haveFinalizers(nspolicy.Finalizer))
			}
		})
		names := strings.Fields("a b c d e f g h")
		for _, name := range names {
			create(ctx, source(name, fromA))
		}
		for _, name := range names {
			Eventually(ctx, current(networkPolicy(name))).Should(haveSpec(allowsA))
			remove(ctx, source(name, "{}"))
		}
		for _, name := range names {
			Eventually(ctx, exists(source(name, "{}"))).Should(BeFalse())
			Expect(exists(networkPolicy(name))(ctx)).To(BeFalse())
		}
		Expect(connection.Requests()).To(ContainElements(HaveField("Status", 500), HaveField("Status", 409), HaveField("Status", 504)))
	})

	It("is read again after a conflict, keeping a finalizer that came meanwhile", func(ctx SpecContext) {
		lift := connection.Inject(envtest.Fault{Match: requests(sources, "patch")})
		policy := create(ctx, source("web", `{ingress: [{}]}`))
		start(nspolicy.Options{})
		defer connection.HoldWatches(nil)()
		patch(ctx, policy, `{metadata: {finalizers: [example.com/other]}, spec: `+fromA+`}`)
		lift()
		Eventually(ctx, current(networkPolicy("web"))).Should(And(haveSpec(allowsA), HaveField("Generation", BeEquivalentTo(1))))
		Expect(current(policy)(ctx)).To(haveFinalizers("example.com/other", nspolicy.Finalizer))
	})

	It("is not restored from a lagging watch once it has been narrowed", func(ctx SpecContext) {
		policy := source("web", `{ingress: [{}]}`)
		policy.SetFinalizers([]string{nspolicy.Finalizer})
		create(ctx, policy)
		controller := start(nspolicy.Options{})
		Eventually(ctx, exists(networkPolicy("web"))).Should(BeTrue())
		defer connection.HoldWatches(requests(sources, "watch"))()
		patch(ctx, policy, `{spec: `+fromA+`}`)
		remove(ctx, networkPolicy("web"))
		Eventually(ctx, current(networkPolicy("web"))).Should(And(haveSpec(allowsA), HaveField("Generation", BeEquivalentTo(1))))
		controller.expectQuiet()
	})

	It("reaches an embedder's provider in order, and is retried after its errors and panics", func(ctx SpecContext) {
		provider := &recorder{trouble: []string{"Exists", "Create", "NeedsUpdate", "Update", "Delete"}}
		controller := start(nspolicy.Options{Provider: provider})
		policy := create(ctx, source("web", fromA))
		Eventually(provider.stored).Should(haveSpec(allowsA))
		patch(ctx, policy, `{spec: {ingress: null}}`)
		Eventually(provider.stored).Should(haveSpec(closed))
		controller.lookAtEverything(Default)
		remove(ctx, policy)
		Eventually(ctx, exists(policy)).Should(BeFalse())
		controller.stop()
		Expect(provider.trouble).To(BeEmpty())
		Expect(provider.writes[:3]).To(Equal([]string{"Create", "Update", "Delete"}))
		Expect(connection.Requests()).NotTo(ContainElement(HaveField("Resource", "networkpolicies")))
	})

	It("goes to Calico complete, beside a second controller in the same process", func(ctx SpecContext) {
		start(nspolicy.Options{})
		controller := start(nspolicy.Options{Calico: &nspolicy.Calico{Order: new(12.5)}})
		policy := source("web", fromA)
		policy.SetLabels(map[string]string{"team": "red", "projectcalico.org/tier": "security"})
		policy.SetAnnotations(map[string]string{"note": "hello", "projectcalico.org/metadata": `{"name":"other"}`})
		create(ctx, policy)
		complete := HaveField("Object", HaveKeyWithValue("spec", And(
			HaveKeyWithValue("order", 12.5), HaveKeyWithValue("types", ConsistOf("Ingress")),
			HaveKeyWithValue("ingress", HaveLen(1)), Not(HaveKey("egress")))))
		Eventually(ctx, current(calicoPolicy("web"))).Should(And(complete,
			HaveField("GetLabels()", Equal(map[string]string{"team": "red", "app.kubernetes.io/managed-by": "netop-nspolicy"})),
			HaveField("GetAnnotations()", Equal(map[string]string{"note": "hello"})),
			HaveField("GetOwnerReferences()", ConsistOf(HaveField("UID", policy.GetUID())))))
		Eventually(ctx, current(networkPolicy("web"))).Should(haveSpec(allowsA))
		controller.expectQuiet()

		patch(ctx, calicoPolicy("web"), `{spec: {egress: [{action: Allow}], order: 1}}`)
		patch(ctx, policy, `{metadata: {annotations: null}}`)
		Eventually(ctx, current(calicoPolicy("web"))).Should(And(complete, HaveField("GetAnnotations()", BeEmpty())))
	})
})

// recorder is a provider for the policy "web". Each method in trouble fails once; Update does so by a panic.
type recorder struct {
	mu      sync.Mutex
	policy  *networkingv1.NetworkPolicy
	trouble []string
	writes  []string
}

func (r *recorder) stored() networkingv1.NetworkPolicy {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.policy == nil {
		return networkingv1.NetworkPolicy{}
	}
	return *r.policy
}

func (r *recorder) call(method string, do func()) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	n := slices.Index(r.trouble, method)
	if n < 0 {
		do()
		return nil
	}
	if r.trouble = slices.Delete(r.trouble, n, n+1); method == "Update" {
		panic("out of order")
	}
	return errors.New("out of order")
}

func (r *recorder) write(method string, policy *networkingv1.NetworkPolicy) error {
	return r.call(method, func() { r.policy, r.writes = policy, append(r.writes, method) })
}

func (r *recorder) Exists(_ context.Context, policy *networkingv1.NetworkPolicy) (exists bool, err error) {
	if policy.Name == "nsnp-web" {
		err = r.call("Exists", func() { exists = r.policy != nil })
	}
	return exists, err
}

func (r *recorder) NeedsUpdate(_ context.Context, policy *networkingv1.NetworkPolicy) (needed bool, err error) {
	err = r.call("NeedsUpdate", func() { needed = r.policy.Spec.String() != policy.Spec.String() })
	return needed, err
}

func (r *recorder) Create(_ context.Context, policy *networkingv1.NetworkPolicy) error {
	return r.write("Create", policy)
}

func (r *recorder) Update(_ context.Context, policy *networkingv1.NetworkPolicy) error {
	return r.write("Update", policy)
}

func (r *recorder) Delete(context.Context, *networkingv1.NetworkPolicy) error {
	return r.write("Delete", nil)
}
