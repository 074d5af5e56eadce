package release_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/testing/operatortest"
)

var _ = Describe("A manifest as operators write it", func() {
	It("loses the fields that its schema lacks, quietly, and has them once the schema does", func(ctx SpecContext) {
		gadgets := func(properties string) string {
			return object("apiextensions.k8s.io/v1 CustomResourceDefinition /gadgets.example.test", fmt.Sprintf(`spec: {group: example.test, scope: Cluster,
  names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}]}`, properties)) +
				object("example.test/v1 Gadget /one", `spec: {size: 1, a.b: 2}`)
		}
		spec := func() any {
			return operatortest.Live(ctx, cluster, operatortest.Object("example.test/v1", "Gadget", "", "one")).Object["spec"]
		}
		operator := install(ctx, vendor.payload("4.22.0", "10_a", gadgets(`size: {type: integer}`),
			"10_b", object("rbac.authorization.k8s.io/v1 ClusterRoleBinding /readers",
				"userNames: [a]\ngroupNames: [b]\nroleRef: {kind: ClusterRole, name: view, namespace: x}\nsubjects: [{kind: User, name: a}]"),
			"10_c", deployment("web", `{containers: [{name: main, image: a, readOnlyRootFilesystem: true, env: [{name: A, value: "1"}, {name: A, value: "2"}]}]}`)))
		Expect(spec()).To(Equal(map[string]any{"size": int64(1)}))
		Expect(operatortest.Live(ctx, cluster, &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "readers"}}).Subjects).To(HaveLen(1))
		Expect(operatortest.Live(ctx, cluster, operatortest.Deployment("default", "web")).Spec.Template.Spec.Containers[0].Env).To(Equal([]corev1.EnvVar{{Name: "A", Value: "2"}}))
		operator.Reset()
		operator.awaitPass(ctx)
		Expect(operator.Writes()).To(BeEmpty())

		By("asking again after an hour")
		operator.clock.ahead.Store(int64(time.Hour))
		operator.awaitPass(ctx)
		Expect(operator.Requests()).To(ContainElement(And(HaveField("Verb", "create"), HaveField("Resource", "gadgets"))), "a dry run")
		Expect(operator.Writes()).To(BeEmpty())

		updateTo(ctx, vendor.publish("4.22.1", "10_a", gadgets(`size: {type: integer}, a.b: {type: integer}`)))
		Eventually(ctx, status).Should(beAt("4.22.1"))
		Expect(spec()).To(Equal(map[string]any{"size": int64(1), "a.b": int64(2)}))
	})

	It("keeps a null that its schema requires, and gets the zero values that it leaves to a Go type", func(ctx SpecContext) {
		operator := install(ctx, bare("4.22.0", "10_a", setting("a", "1")+
			object("security.openshift.io/v1 SecurityContextConstraints /terse", "allowHostPID: true\nallowedCapabilities:\nuserNames: [a]\nfsGroup: {type: RunAsAny, ranges: null}")))
		constraints := operatortest.Object("security.openshift.io/v1", "SecurityContextConstraints", "", "terse")
		asWritten := HaveField("Object", And(HaveKeyWithValue("allowHostPID", true), HaveKeyWithValue("allowHostIPC", false), HaveKeyWithValue("allowedCapabilities", BeNil())))
		Expect(operatortest.Live(ctx, cluster, constraints)).To(asWritten)
		operator.Reset()
		operator.awaitPass(ctx)
		Expect(operator.Writes()).To(BeEmpty())

		operatortest.Patch(ctx, cluster, constraints, `{"allowHostIPC": true, "allowedCapabilities": ["SYS_ADMIN"]}`)
		operator.awaitPass(ctx)
		Expect(operatortest.Live(ctx, cluster, constraints)).To(asWritten)
	})

	It("has edits undone of which it says nothing, but for where pods run", func(ctx SpecContext) {
		operator := install(ctx, bare("4.22.0", "10_a", setting("a", "1")+deployment("web", onePod)+object("v1 Service default/web", "spec: {ports: [{port: 80}]}")))
		web, service := operatortest.Deployment("default", "web"), &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
		wanted := operatortest.Live(ctx, cluster, web).Spec
		wanted.Template.Spec.NodeSelector = map[string]string{"a": "b"}
		operatortest.Patch(ctx, cluster, service, `{"spec": {"type": "NodePort"}}`)
		operatortest.Patch(ctx, cluster, web, `{"spec": {"replicas": 0, "paused": true, "template": {"spec": {"nodeSelector": {"a": "b"}, "volumes": [{"name": "v"}],
			"containers": [{"name": "main", "image": "a", "imagePullPolicy": "Never", "env": [{"name": "DEBUG"}], "volumeMounts": [{"name": "v", "mountPath": "/v"}]}, {"name": "extra", "image": "b"}]}}}}`)
		operator.awaitPass(ctx)
		Expect(operatortest.Live(ctx, cluster, web).Spec).To(BeComparableTo(wanted))
		Expect(operatortest.Live(ctx, cluster, service).Spec.Type).To(Equal(corev1.ServiceTypeClusterIP))

		operator.awaitPass(ctx)
		operator.Reset()
		operator.awaitPass(ctx)
		Expect(operator.Writes()).To(BeEmpty())
	})

	It("is awaited if it is a ClusterOperator, whatever its spec, and marks one that exists", func(ctx SpecContext) {
		var manifests string
		for name, spec := range map[string]string{"absent": "", "empty": "spec:\n", "unknown": "spec: {managementState: Managed}\n"} {
			manifests += object("config.openshift.io/v1 ClusterOperator /"+name, spec+`status: {versions: [{name: operator, version: 4.22.0}]}`, "a: b")
		}
		report(ctx, "absent", "4.22.0", "Available=True")
		start(bare("4.22.0", "10_a", manifests))
		for _, name := range []string{"empty", "unknown"} {
			Eventually(ctx, operatortest.Exists).WithArguments(cluster, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: name}}).Should(BeTrue())
			report(ctx, name, "4.22.0", "Available=True")
		}
		Eventually(ctx, status).Should(beAt("4.22.0"))
		Expect(operatortest.Live(ctx, cluster, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "absent"}})).
			To(And(HaveField("Annotations", HaveKeyWithValue("a", "b")), HaveField("OwnerReferences", ConsistOf(HaveField("Kind", "ClusterVersion")))))
	})

	It("gets the API server's TLS profile, where it asks for it", func(ctx SpecContext) {
		const config = "# kept\napiVersion: operator.openshift.io/v1alpha1\nkind: GenericOperatorConfig\n"
		const served = "apiVersion: config.openshift.io/v1\nkind: GenericControllerConfig\nservingInfo:\n  minTLSVersion: %s\n  bindAddress: :8443\n"
		data := fmt.Sprintf("data: {value: %q, served: %q, other: 'kind: Other', broken: '{', empty: ''}", config, fmt.Sprintf(served, "old"))
		operator := install(ctx, bare("4.22.0", "10_a", object("v1 ConfigMap default/asks", data, `config.openshift.io/inject-tls: "true"`)+object("v1 ConfigMap default/plain", data)))
		Expect(value(ctx, "plain")).To(Equal(config))
		Expect(value(ctx, "asks")).To(And(HavePrefix(config), ContainSubstring("- TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256\n"), HaveSuffix("minTLSVersion: VersionTLS12\n")))

		server := &configv1.APIServer{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
		Expect(client.IgnoreAlreadyExists(cluster.Client.Create(ctx, server))).To(Succeed())
		operatortest.Patch(ctx, cluster, server, `{"spec": {"tlsSecurityProfile": {"type": "Custom", "custom": {"minTLSVersion": "VersionTLS11", "ciphers":
			["TLS_AES_128_GCM_SHA256", "ECDHE-RSA-AES128-GCM-SHA256", "DHE-RSA-AES128-GCM-SHA256", "AES256-SHA", "DES-CBC3-SHA", "ECDHE-ECDSA-AES128-SHA256"]}}}}`)
		const suites = "  cipherSuites:\n  - TLS_AES_128_GCM_SHA256\n  - TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256\n  - TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256\n" +
			"  - TLS_RSA_WITH_3DES_EDE_CBC_SHA\n  - TLS_RSA_WITH_AES_256_CBC_SHA\n"
		Eventually(ctx, func(ctx context.Context) map[string]string {
			operator.awaitPass(ctx)
			return operatortest.Live(ctx, cluster, operatortest.ConfigMap("default", "asks")).Data
		}).Should(Equal(map[string]string{
			"value": config + "servingInfo:\n" + suites + "  minTLSVersion: VersionTLS11\n", "served": fmt.Sprintf(served, "VersionTLS11") + suites,
			"other": "kind: Other", "broken": "{", "empty": "",
		}))
	})
})

var _ = It("records the risks of a conditional update that is taken all the same", func(ctx SpecContext) {
	image := publishSimple("4.22.1")
	vendor.pages.Store("/graph", fmt.Sprintf(`{"nodes": [{"version": "4.22.0", "payload": "local"}, {"version": "4.22.1", "payload": %q}], "conditionalEdges": [{
		"edges": [{"from": "4.22.0", "to": "4.22.1"}], "risks": [{"url": "https://example.test/a", "name": "Slow", "message": "It is slow.", "matchingRules": [{"type": "Always"}]}]}]}`, image))
	install(ctx, simple("4.22.0"))
	edit(ctx, `{"upstream": %q}`, vendor.url+"/graph")
	Eventually(ctx, status).Should(show("conditional=4.22.1 Slow"))
	updateTo(ctx, image)
	Eventually(ctx, status).Should(And(beAt("4.22.1"), show("history[0]=", "Not recommended: Slow: It is slow.")))
})
