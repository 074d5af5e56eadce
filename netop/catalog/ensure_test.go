package catalog_test

import (
	"errors"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop/catalog"
	"example.com/netop/catalog/v1alpha1"
)

const statusWrite = "patch catalogsources"

func belongTo(s client.Object) OmegaMatcher {
	return And(HaveField("Labels", HaveKeyWithValue("olm.managed", "true")),
		HaveField("OwnerReferences", ConsistOf(And(HaveField("UID", s.GetUID()), HaveField("Controller", new(true))))))
}

func policySpec(selector, egress string) OmegaMatcher {
	return HaveField("Spec", parse[networkingv1.NetworkPolicySpec](
		`{podSelector: {matchLabels: `+selector+`}, policyTypes: [Ingress, Egress], ingress: [{ports: [{protocol: TCP, port: 50051}]}], egress: `+egress+`}`))
}

func rawSource(name, spec string) *unstructured.Unstructured {
	o := named[unstructured.Unstructured](name)
	o.SetGroupVersionKind(v1alpha1.Kind())
	o.Object["spec"] = parse[map[string]any](spec)
	return o
}

var _ = Describe("a pass", func() {
	It("gives an image source its objects and status", func(ctx SpecContext) {
		s := create(ctx, source("add.ons", `{sourceType: grpc, image: a, address: "ignored:1"}`))
		Expect(newController(withPolicies).writes(ctx, s)).To(Equal([]string{"create serviceaccounts", "create services", "create networkpolicies", "create pods", statusWrite}))
		const selector = `{olm.catalogSource: add.ons, olm.managed: "true"}`
		pod := podOtherThan(ctx)
		Expect(pod).To(belongTo(s))
		Expect(get[corev1.ServiceAccount](ctx, "add.ons")).To(belongTo(s))
		Expect(get[corev1.Service](ctx, "add-ons")).To(And(belongTo(s), HaveField("Labels", HaveKey("olm.service-spec-hash")),
			HaveField("Spec.Selector", parse[map[string]string](selector)),
			HaveField("Spec.Ports", parse[[]corev1.ServicePort](`[{name: grpc, protocol: TCP, port: 50051, targetPort: 50051}]`))))
		Expect(get[networkingv1.NetworkPolicy](ctx, "add.ons-grpc-server")).To(And(belongTo(s), policySpec(selector, "null")))
		Expect(statusOf(s)(ctx)).To(Equal(v1alpha1.Status{RegistryService: &v1alpha1.RegistryService{
			Protocol: "grpc", ServiceName: "add-ons", ServiceNamespace: namespace, Port: "50051", CreatedAt: pod.CreationTimestamp,
		}}))
	})

	It("serves a ConfigMap that it only reads, and follows it", func(ctx SpecContext) {
		c, s := newController(withPolicies), create(ctx, source("addons", configMapSpec))
		Expect(c.try(ctx, s)).To(And(MatchError(ContainSubstring("ConfigMapError")), Not(MatchError(reconcile.TerminalError(nil)))))
		Expect(statusOf(s)(ctx)).To(haveReason(v1alpha1.ConfigMapError, "ConfigMap .*/content does not exist"))
		Expect(connection.Writes()).To(HaveLen(1))

		content := create(ctx, named[corev1.ConfigMap]("content"))
		c.ensure(ctx, s)
		reference := func() OmegaMatcher {
			return And(beWell(), HaveField("ConfigMapReference", BeComparableTo(&v1alpha1.ConfigMapReference{
				Namespace: namespace, Name: content.Name, UID: content.UID, ResourceVersion: content.ResourceVersion, LastUpdateTime: metav1.NewTime(clock.Now()),
			})))
		}
		rules := func() OmegaMatcher {
			return HaveField("Rules", parse[[]rbacv1.PolicyRule](`[{apiGroups: [""], resources: [configmaps], verbs: [get], resourceNames: [`+content.Name+`]}]`))
		}
		Expect(statusOf(s)(ctx)).To(reference())
		Expect(get[corev1.ConfigMap](ctx, "content").ResourceVersion).To(Equal(content.ResourceVersion))
		Expect(get[corev1.ServiceAccount](ctx, "addons-configmap-server")).To(belongTo(s))
		Expect(get[rbacv1.Role](ctx, "addons-configmap-reader")).To(And(belongTo(s), rules()))
		Expect(get[rbacv1.RoleBinding](ctx, "addons-server-configmap-reader")).To(And(belongTo(s),
			HaveField("RoleRef.Name", "addons-configmap-reader"), HaveField("Subjects", ConsistOf(HaveField("Name", "addons-configmap-server")))))
		Expect(get[corev1.Service](ctx, "addons").Spec.Selector).To(Equal(map[string]string{"olm.catalogSource": "addons"}))
		Expect(get[networkingv1.NetworkPolicy](ctx, "addons-grpc-server")).To(policySpec(`{olm.catalogSource: addons}`, "[{}]"))

		clock.Step(time.Hour)
		Expect(c.writes(ctx, s)).To(BeEmpty())
		patch(ctx, content, `{data: {a: b}}`)
		Expect(c.writes(ctx, s)).To(Equal([]string{"delete pods", "create pods", statusWrite}))
		Expect(podOtherThan(ctx).Labels).To(HaveKeyWithValue("olm.configMapResourceVersion", content.ResourceVersion))
		Expect(statusOf(s)(ctx)).To(reference())

		content = create(ctx, named[corev1.ConfigMap]("other"))
		patch(ctx, s, `{spec: {configMap: other}}`)
		c.ensure(ctx, s)
		Expect(get[rbacv1.Role](ctx, "addons-configmap-reader")).To(rules())
		Expect(statusOf(s)(ctx)).To(reference())
	})

	It("creates nothing for an address, and clears away what another type needed", func(ctx SpecContext) {
		c, s := newController(withPolicies), create(ctx, source("addons", addressSpec))
		Expect(c.writes(ctx, s)).To(Equal([]string{statusWrite}))
		onlyProtocol := func() OmegaMatcher {
			return BeComparableTo(v1alpha1.Status{RegistryService: &v1alpha1.RegistryService{Protocol: "grpc", CreatedAt: metav1.NewTime(clock.Now())}})
		}
		Expect(statusOf(s)(ctx)).To(onlyProtocol())
		clock.Step(time.Hour)
		Expect(c.writes(ctx, s)).To(BeEmpty())

		create(ctx, named[corev1.ConfigMap]("content"))
		patch(ctx, s, `{spec: `+configMapSpec+`}`)
		c.ensure(ctx, s)
		patch(ctx, s, `{spec: `+imageSpec+`}`)
		Expect(c.writes(ctx, s)).To(ConsistOf("create serviceaccounts", "delete serviceaccounts", "delete roles", "delete rolebindings",
			"update services", "update networkpolicies", "delete pods", "create pods", statusWrite))
		own := podOtherThan(ctx).DeepCopy()
		own.ObjectMeta = metav1.ObjectMeta{Namespace: namespace, Name: "users-own", Labels: own.Labels}
		create(ctx, own)
		patch(ctx, s, `{spec: {image: null}}`)
		Expect(c.writes(ctx, s)).To(ConsistOf("delete serviceaccounts", "delete services", "delete networkpolicies", "delete pods", statusWrite))
		Expect(pods(ctx)).To(beOnly(own))
		Expect(statusOf(s)(ctx)).To(onlyProtocol())

		long := create(ctx, source("0"+strings.Repeat("n", 252), addressSpec))
		Expect(c.writes(ctx, long)).To(Equal([]string{statusWrite}))
	})

	It("mends drift in place, and leaves another's object alone", func(ctx SpecContext) {
		c, s := newController(), create(ctx, source("add-ons", imageSpec))
		c.ensure(ctx, s)
		Expect(connection.Requests()).NotTo(ContainElement(HaveField("Resource", "networkpolicies")))
		service := get[corev1.Service](ctx, "add-ons")
		patch(ctx, service.DeepCopy(), fmt.Sprintf(`{spec: {type: NodePort, selector: {a: b}, ports: [{port: 1}]}, metadata: {labels: null,
			ownerReferences: [{apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, name: add-ons, uid: %s}]}}`, s.UID))
		Expect(c.writes(ctx, s)).To(Equal([]string{"update services"}))
		Expect(get[corev1.Service](ctx, "add-ons")).To(And(belongTo(s), HaveField("UID", service.UID), HaveField("Spec", service.Spec)))

		rival := create(ctx, source("add.ons", imageSpec))
		Expect(c.try(ctx, rival)).NotTo(Succeed())
		Expect(statusOf(rival)(ctx)).To(haveReason(v1alpha1.RegistryServerError, "Service .*/add-ons does not belong"))
		patch(ctx, rival, `{spec: {image: null, address: "a:1"}}`)
		c.ensure(ctx, rival)
		Expect(get[corev1.Service](ctx, "add-ons")).To(And(belongTo(s), HaveField("Spec", service.Spec)))
	})

	It("keeps the pull secrets that others add, and hands all to the Pod", func(ctx SpecContext) {
		c, s := newController(), create(ctx, source("addons", `{sourceType: grpc, image: a, secrets: [a, "", b, a]}`))
		expect := func(names string) {
			GinkgoHelper()
			c.ensure(ctx, s)
			want := parse[[]corev1.LocalObjectReference](`[{name: ` + strings.ReplaceAll(names, " ", "}, {name: ") + `}]`)
			Expect(get[corev1.ServiceAccount](ctx, "addons").ImagePullSecrets).To(Equal(want))
			Expect(podOtherThan(ctx).Spec.ImagePullSecrets).To(Equal(want))
		}
		expect("a b")
		Expect(get[corev1.ServiceAccount](ctx, "addons").Annotations).To(HaveKeyWithValue("networkoperator.openshift.io/pull-secrets", "a,b"), "a stored format")
		patch(ctx, named[corev1.ServiceAccount]("addons"), `{imagePullSecrets: [{name: a}, {name: b}, {name: dockercfg}]}`)
		expect("a b dockercfg")
		patch(ctx, s, `{spec: {secrets: [c, b, dockercfg]}}`)
		expect("b dockercfg c")
		patch(ctx, s, `{spec: {secrets: null}}`)
		expect("dockercfg")
	})

	It("reports an invalid source by its field, once, and asks for no retry", func(ctx SpecContext) {
		c := newController()
		for n, bad := range [][3]string{
			{"", `{sourceType: GRPC, image: a}`, "spec.sourceType"},
			{"", `{sourceType: grpc}`, "an image or an address"},
			{"", `{sourceType: configmap, image: a}`, "spec.configMap"},
			{"", `{sourceType: internal, configMap: --help}`, "spec.configMap"},
			{"", `{sourceType: grpc, image: "a\n"}`, "spec.image"},
			{"", `{sourceType: grpc, image: a, secrets: ["a,b"]}`, `spec.secrets\[0\]`},
			{"", `{sourceType: grpc, address: catalog.example.invalid}`, "spec.address"},
			{"", `{sourceType: grpc, address: "catalog.example.invalid:0"}`, "spec.address"},
			{"", `{sourceType: grpc, address: "https://user:hidden@catalog.example.invalid:1"}`, `spec.address: "https://user:\*\*\*@`},
			{"", configured(`{memoryTarget: -1Mi}`), "memoryTarget"},
			{"", configured(`{memoryTarget: "1e-999999999"}`), "memoryTarget"},
			{"", configured(`{memoryTarget: "1e1.5"}`), "memoryTarget"},
			{"", configured(`{extractContent: {catalogDir: ""}}`), "catalogDir"},
			{"1st", imageSpec, "metadata.name"},
			{strings.Repeat("n", 64), imageSpec, "metadata.name"},
		} {
			if bad[0] == "" {
				bad[0] = fmt.Sprint("bad", n)
			}
			s := create(ctx, rawSource(bad[0], bad[1]))
			connection.Reset()
			for range 2 {
				err := c.try(ctx, s)
				Expect(err).To(MatchError(reconcile.TerminalError(nil)), bad[1])
				typed, _ := errors.AsType[*catalog.Error](err)
				Expect(typed).To(HaveField("Reason", v1alpha1.SpecInvalidError))
			}
			Expect(connection.Writes()).To(HaveLen(1))
			Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(s), s)).To(Succeed())
			Expect(s.Object["status"]).To(And(HaveKeyWithValue("reason", "SpecInvalidError"), HaveKeyWithValue("message", MatchRegexp(bad[2]))))
		}
	})

	It("leaves a running server alone when the source turns invalid or an image option is missing", func(ctx SpecContext) {
		c, s := newController(func(o *catalog.Options) { o.Pods = catalog.PodOptions{} }), create(ctx, source("addons", imageSpec))
		c.ensure(ctx, s)
		for spec, reason := range map[string]v1alpha1.Reason{`{sourceType: other}`: v1alpha1.SpecInvalidError, configMapSpec: v1alpha1.RegistryServerError} {
			patch(ctx, s, `{spec: `+spec+`}`)
			Expect(c.try(ctx, s)).To(MatchError(reconcile.TerminalError(nil)))
			Expect(statusOf(s)(ctx)).To(And(haveReason(reason, "."), HaveField("RegistryService.ServiceName", "addons")))
		}
		patch(ctx, s, `{spec: `+imageSpec+`}`)
		Expect(c.try(ctx, s)).To(Succeed())
		Expect(statusOf(s)(ctx)).To(beWell())
		Expect(connection.Writes()).To(HaveEach(HaveField("Subresource", "status")))
	})

	It("restores lost status without a restart, and keeps conditions that come meanwhile", func(ctx SpecContext) {
		c, s := newController(), create(ctx, source("addons", imageSpec))
		connection.AfterChange(func(r envtest.Request) {
			if r.Resource == "pods" {
				setStatus(ctx, s, `{conditions: [{type: Other, status: "True", reason: Set, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}]}`)
			}
		})
		Expect(c.writes(ctx, s)).To(HaveExactElements("create serviceaccounts", "create services", "create pods", statusWrite, statusWrite))
		before := statusOf(s)(ctx)
		Expect(before).To(And(HaveField("Conditions", HaveLen(1)), HaveField("RegistryService", Not(BeNil()))))
		setStatus(ctx, s, `{registryService: null}`)
		Expect(c.writes(ctx, s)).To(Equal([]string{statusWrite}))
		Expect(statusOf(s)(ctx)).To(Equal(before))
	})

	It("does nothing for a source that is gone, leaving or out of scope", func(ctx SpecContext) {
		c, s := newController(), source("addons", imageSpec)
		Expect(c.writes(ctx, s)).To(BeEmpty())
		s.Finalizers = []string{"example.com/other"}
		remove(ctx, create(ctx, s))
		Expect(c.writes(ctx, s)).To(BeEmpty())
		s.Namespace = "default"
		Expect(c.try(ctx, s)).To(MatchError(ContainSubstring("outside Options.Namespace")))
	})
})

var _ = Describe("Pod Security admission", func() {
	It("admits every restricted Pod to a restricted namespace", func(ctx SpecContext) {
		create(ctx, named[corev1.ConfigMap]("content"))
		specs := []string{imageSpec, configMapSpec, configured(`{extractContent: {catalogDir: /a}}`), configured(`{memoryTarget: 1Gi, extractContent: {catalogDir: /a, cacheDir: /b}}`)}
		for n, spec := range specs {
			newController().ensure(ctx, create(ctx, source(fmt.Sprint("plain", n), spec)))
			newController(func(o *catalog.Options) { o.Pods.RunAsUser, o.Pods.NativeProbes = new(int64(0)), true }).ensure(ctx, create(ctx, source(fmt.Sprint("native", n), spec)))
		}
		Expect(pods(ctx)).To(HaveLen(2 * len(specs)))
	})

	It("refuses a legacy one there, which shows in the status once", func(ctx SpecContext) {
		c, s := newController(), create(ctx, source("addons", configured(`{securityContextConfig: legacy}`)))
		for range 3 {
			Expect(c.try(ctx, s)).To(MatchError(apierrors.IsForbidden, "forbidden"))
		}
		Expect(statusOf(s)(ctx)).To(haveReason(v1alpha1.RegistryServerError, `violates PodSecurity "restricted`))
		Expect(count(requests("catalogsources", "patch"))()).To(Equal(1))
	})
})

var _ = Describe("Check", func() {
	It("is true once every object and a current, undisrupted Pod exist, and only reads", func(ctx SpecContext) {
		c, s := newController(withPolicies), create(ctx, source("addons", configMapSpec))
		check := func() (bool, error) {
			connection.Reset()
			defer func() { Expect(connection.Writes()).To(BeEmpty()) }()
			return c.Check(ctx, client.ObjectKeyFromObject(s))
		}
		Expect(check()).Error().To(MatchError(ContainSubstring("ConfigMapError")))
		content := create(ctx, named[corev1.ConfigMap]("content"))
		for _, harm := range []func(){
			func() {},
			func() { remove(ctx, named[corev1.ServiceAccount]("addons-configmap-server")) },
			func() { remove(ctx, named[rbacv1.Role]("addons-configmap-reader")) },
			func() { remove(ctx, named[rbacv1.RoleBinding]("addons-server-configmap-reader")) },
			func() { remove(ctx, named[corev1.Service]("addons")) },
			func() { remove(ctx, named[networkingv1.NetworkPolicy]("addons-grpc-server")) },
			func() { remove(ctx, podOtherThan(ctx)) },
			func() { patch(ctx, content, `{data: {a: b}}`) },
			func() { setStatus(ctx, podOtherThan(ctx), `{conditions: [{type: DisruptionTarget, status: "True"}]}`) },
			func() { patch(ctx, s, `{spec: {sourceType: grpc, image: a, secrets: [a]}}`) },
		} {
			harm()
			Expect(check()).To(BeFalse())
			Expect(c.try(ctx, s)).To(Succeed())
			Expect(check()).To(BeTrue())
		}
		for _, resource := range []string{"catalogsources", "services", "pods"} {
			lift := connection.Inject(envtest.Fault{Match: requests(resource, "get", "list")})
			Expect(check()).Error().To(MatchError(ContainSubstring("injected")))
			lift()
		}
		s = create(ctx, source("remote", addressSpec))
		Expect(check()).To(BeTrue())
		remove(ctx, s)
		Expect(check()).Error().To(MatchError(apierrors.IsNotFound, "not found"))
	})
})

var _ = It("refuses invalid options, naming each", func() {
	_, err := catalog.New(catalog.Options{Namespace: "A", Pods: catalog.PodOptions{RunAsUser: new(int64(-1))}, Timing: catalog.Timing{DefaultPoll: -1, UpdateCheck: -1, Reconnect: -1}})
	Expect(err).To(MatchError(catalog.ErrInvalidOptions))
	for _, option := range []string{"Config", "Namespace", "Pods.RunAsUser", "Timing.DefaultPoll", "Timing.UpdateCheck", "Timing.Reconnect"} {
		Expect(err).To(MatchError(ContainSubstring("Options." + option)))
	}
})
