package release_test

import (
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/envtest"
	"example.com/netop/internal/testing/operatortest"
	"example.com/netop/release"
)

func deployment(name, pod string, annotations ...string) string {
	return object("apps/v1 Deployment default/"+name,
		fmt.Sprintf(`spec: {selector: {matchLabels: {app: %s}}, template: {metadata: {creationTimestamp: null, labels: {app: %[1]s}}, spec: %s}}`, name, pod), annotations...)
}

func applies(name string) func(envtest.Request) bool {
	return func(r envtest.Request) bool { return r.Verb == "apply" && r.Name == name }
}

const onePod = `{containers: [{name: main, image: a}]}`

var _ = Describe("A pass", func() {
	It("ignores run levels in an install, and keeps to them in an update", func(ctx SpecContext) {
		files := func(version string) []string {
			return []string{"10_a", awaited("a", version) + setting("after", version), "10_b", setting("beside", version), "20_c", setting("above", version)}
		}
		values := func() (found []string) {
			for _, name := range []string{"after", "beside", "above"} {
				one, err := value(ctx, name)
				Expect(err).NotTo(HaveOccurred())
				found = append(found, one)
			}
			return found
		}
		operator := start(vendor.payload("4.22.0", files("4.22.0")...))
		Eventually(ctx, status).Should(show("Failing=True ClusterOperatorNotAvailable"))
		Expect(values()).To(Equal([]string{"", "4.22.0", "4.22.0"}))
		Expect(operatortest.Live(ctx, cluster, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "a"}}).Status).
			To(And(HaveField("RelatedObjects", HaveLen(1)), HaveField("Versions", BeEmpty())))
		report(ctx, "a", "4.22.0", "Available=True", "Degraded=True")
		Eventually(ctx, status).Should(beAt("4.22.0"))

		updateTo(ctx, vendor.publish("4.22.1", files("4.22.1")...))
		Eventually(ctx, status).Should(And(show("Progressing=True ClusterOperatorDegraded", "2 of 5 done (40% complete), waiting on a"), ContainElement("Failing=False")))
		Expect(values()).To(Equal([]string{"4.22.0", "4.22.1", "4.22.0"}))

		By("losing patience with the degraded operator")
		operator.clock.ahead.Store(int64(40 * time.Minute))
		Eventually(ctx, operator.resync).Should(show("Failing=True ClusterOperatorDegraded"))
		report(ctx, "a", "4.22.1", "Available=True", "Degraded=False", "Progressing=True")
		Eventually(ctx, status).Should(beAt("4.22.1"))
		Expect(values()).To(HaveEach("4.22.1"))

		By("failing at once when reconciling")
		report(ctx, "a", "4.22.1", "Available=True")
		Eventually(ctx, operator.resync).Should(And(show("Failing=True ClusterOperatorDegraded"), show("Progressing=False"), show("Available=True")))
	})

	It("stops at a Job until it has succeeded, and at a workload that is being deleted", func(ctx SpecContext) {
		install(ctx, vendor.payload("4.22.0", "20_web", deployment("web", onePod)))
		web := operatortest.Deployment("default", "web")
		operatortest.Patch(ctx, cluster, web, `{"metadata": {"finalizers": ["example.test/hold"]}}`)
		Expect(cluster.Client.Delete(ctx, web)).To(Succeed())

		job := object("batch/v1 Job default/migrate", `spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: a}]}}}`)
		Expect(cluster.Job("default", "migrate").Hold(ctx)).To(Succeed())
		updateTo(ctx, vendor.publish("4.22.1", "10_a", job, "10_b", setting("beside", "x"), "20_web", deployment("web", onePod)))
		Eventually(ctx, status).Should(And(show("Progressing=True WorkloadNotAvailable", `job "default/migrate"`), ContainElement("Failing=False")))
		Expect(value(ctx, "beside")).To(BeEmpty())

		Expect(cluster.Job("default", "migrate").Finish(ctx)).To(Succeed())
		Eventually(ctx, status).Should(show("Failing=True UpdatePayloadFailed", `deployment "default/web" is being deleted`))
		operatortest.Patch(ctx, cluster, web, `{"metadata": {"finalizers": null}}`)
		Eventually(ctx, status).Should(beAt("4.22.1"))
	})

	It("applies a custom resource right after its CRD", func(ctx SpecContext) {
		install(ctx, bare("4.22.0", "10_a", object("apiextensions.k8s.io/v1 CustomResourceDefinition /widgets.example.test", `spec: {group: example.test, scope: Cluster,
  names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}`)+
			object("example.test/v1 Widget /one", "")))
		Expect(operatortest.Exists(ctx, cluster, operatortest.Object("example.test/v1", "Widget", "", "one"))).To(BeTrue())
	})

	It("undoes drift, leaves what others own, and otherwise changes nothing, also after a restart", func(ctx SpecContext) {
		local := bare("4.22.0", "10_a", setting("a", "1")+setting("once", "1", `release.openshift.io/create-only: "True"`)+deployment("web", onePod)+
			object("rbac.authorization.k8s.io/v1 ClusterRole /sum", `rules: []`+"\n"+`aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}`)+
			object("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration /hook",
				`webhooks: [{name: a.example.test, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {caBundle: "", service: {namespace: a, name: a}}}]`))
		operator := install(ctx, local)
		role, hook := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "sum"}}, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "hook"}}
		operatortest.Patch(ctx, cluster, role, `{"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]}`)
		hook = operatortest.Live(ctx, cluster, hook)
		hook.Webhooks[0].ClientConfig.CABundle = []byte("injected")
		Expect(cluster.Client.Update(ctx, hook)).To(Succeed())
		tamper(ctx, "a")
		tamper(ctx, "once")
		operator.awaitPass(ctx)
		Expect(value(ctx, "a")).To(Equal("1"))
		Expect(value(ctx, "once")).To(Equal("edited"))

		operator.Reset()
		operator.awaitPass(ctx)
		Expect(operator.Writes()).To(BeEmpty())

		operator.stop()
		cv, a := operatortest.Live(ctx, cluster, clusterVersion()), operatortest.Live(ctx, cluster, operatortest.ConfigMap("default", "a"))
		start(local).awaitPass(ctx)
		Expect(operatortest.Live(ctx, cluster, cv).ResourceVersion).To(Equal(cv.ResourceVersion))
		Expect(operatortest.Live(ctx, cluster, a).ResourceVersion).To(Equal(a.ResourceVersion))
		Expect(operatortest.Live(ctx, cluster, role).ResourceVersion).To(Equal(role.ResourceVersion))
		Expect(operatortest.Live(ctx, cluster, hook).ResourceVersion).To(Equal(hook.ResourceVersion))
	})

	It("sets owners, and injects the cluster's proxy", func(ctx SpecContext) {
		const inject = "config.openshift.io/inject-proxy: "
		const owners = `ownerReferences: [{apiVersion: config.openshift.io/v1, kind: ClusterVersion, name: version, uid: stale}, {apiVersion: v1, kind: Node, name: a, uid: other}]`
		patchStatus(ctx, &configv1.Proxy{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}, fmt.Sprintf(`{"httpProxy": %q, "noProxy": ".local"}`, vendor.url))
		start(bare("4.22.0", "10_a", object("v1 ConfigMap default/owned "+owners, "")+
			deployment("web", `{initContainers: [{name: init, image: a, env: [{name: NO_PROXY, value: old}]}], containers: [{name: main, image: a}]}`, inject+"init")+
			deployment("wrong", onePod, inject+"missing")))
		Eventually(ctx, status).Should(show("Failing=True UpdatePayloadFailed", `deployment "default/wrong"`, `container "missing"`))

		Expect(operatortest.Live(ctx, cluster, operatortest.ConfigMap("default", "owned")).OwnerReferences).To(ConsistOf(HaveField("Kind", "Node")))
		web := operatortest.Live(ctx, cluster, operatortest.Deployment("default", "web"))
		Expect(web.OwnerReferences).To(ConsistOf(metav1.OwnerReference{
			APIVersion: "config.openshift.io/v1", Kind: "ClusterVersion", Name: "version", UID: operatortest.Live(ctx, cluster, clusterVersion()).UID}))
		Expect(web.Spec.Template.Spec.Containers[0].Env).To(BeEmpty())
		Expect(web.Spec.Template.Spec.InitContainers[0].Env).To(Equal(
			[]corev1.EnvVar{{Name: "HTTP_PROXY", Value: vendor.url}, {Name: "HTTPS_PROXY"}, {Name: "NO_PROXY", Value: ".local"}}))
	})

	It("leaves an unmanaged object alone, and then refuses even a patch release", func(ctx SpecContext) {
		operator := install(ctx, simple("4.22.0"))
		edit(ctx, `{"overrides": [{"group": "", "kind": "ConfigMap", "namespace": "default", "name": "a", "unmanaged": true}]}`)
		updateTo(ctx, publishSimple("4.22.1"))
		Eventually(ctx, status).Should(And(show("Upgradeable=False ClusterVersionOverridesSet"), show("ReleaseAccepted=False", "ClusterVersionOverridesSet"), beAt("4.22.0")))
		tamper(ctx, "a")
		operator.awaitPass(ctx)
		Expect(value(ctx, "a")).To(Equal("edited"))

		edit(ctx, `{"overrides": null}`)
		Eventually(ctx, status).Should(beAt("4.22.1"))
		Expect(value(ctx, "a")).To(Equal("4.22.1"))
	})

	It("follows the cluster's feature gates", func(ctx SpecContext) {
		install(ctx, bare("4.22.0", "10_a", setting("a", "off", "release.openshift.io/feature-gate: -New"), "10_b", setting("a", "on", "release.openshift.io/feature-gate: New")))
		Expect(value(ctx, "a")).To(Equal("off"))
		patchStatus(ctx, &configv1.FeatureGate{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}},
			`{"featureGates": [{"version": "4.22.1"}, {"version": "4.22.0", "enabled": [{"name": "New"}]}]}`)
		Eventually(ctx, value).WithArguments("a").Should(Equal("on"))
	})

	It("deletes only in an update, and blocks a minor one until the object is gone, also across a restart", func(ctx SpecContext) {
		const remove = `release.openshift.io/delete: "true"`
		files := []string{"10_a", setting("old", "x", remove) + setting("absent", "x", remove) + object("example.test/v1 Unserved /a", "", remove)}
		old := operatortest.ConfigMap("default", "old")
		old.Finalizers = []string{"example.test/hold"}
		Expect(cluster.Client.Create(ctx, old)).To(Succeed())
		local := vendor.payload("4.22.0", files...)
		operator := install(ctx, local)
		operator.awaitPass(ctx)
		Expect(operatortest.Live(ctx, cluster, old).ResourceVersion).To(Equal(old.ResourceVersion))
		Expect(value(ctx, "absent")).To(BeEmpty())

		updateTo(ctx, vendor.publish("4.22.1", files...))
		Eventually(ctx, status).Should(And(beAt("4.22.1"), show("Upgradeable=False ResourceDeletesInProgress", `"default/old"`)))

		operator.stop()
		updateTo(ctx, vendor.publish("4.23.0"))
		connection := cluster.Connect()
		lift := connection.Inject(envtest.Fault{Match: func(r envtest.Request) bool { return r.Name == "old" }})
		operator = startOn(connection, local)
		Eventually(ctx, status).Should(show("ReleaseAccepted=False PreconditionChecks", "ResourceDeletesInProgress"))

		lift()
		operatortest.Patch(ctx, cluster, old, `{"metadata": {"finalizers": null}}`)
		Eventually(ctx, operator.resync).Should(beAt("4.23.0"))
	})

	It("retries a request, then names every manifest that failed, and recovers", func(ctx SpecContext) {
		connection := cluster.Connect()
		connection.Inject(envtest.Fault{Match: applies("flaky"), Times: 3})
		lift := connection.Inject(envtest.Fault{Match: applies("denied"), Effects: []envtest.Effect{{Status: http.StatusForbidden}}})
		operator := startOn(connection, vendor.payload("4.22.0", "10_a", setting("flaky", "1")+setting("denied", "1")+setting("blocked", "1")))
		Eventually(ctx, status).Should(show("Failing=True UpdatePayloadResourceForbidden", `configmap "default/denied" (3 of 4)`))
		Expect(value(ctx, "blocked")).To(BeEmpty())
		lift()
		Eventually(ctx, func() ([]string, error) {
			operator.clock.expire(interval / 2) // short of an install's time limit
			return status(ctx)
		}).Should(beAt("4.22.0"))

		updateTo(ctx, vendor.publish("4.22.1", "10_a", object("example.test/v1 Unserved /a", ""), "10_b", setting("Invalid", "1"),
			"10_c", setting("c", "1", `release.openshift.io/delete: "false"`), "10_d", object("config.openshift.io/v1 ClusterOperator /d", "")))
		Eventually(ctx, status).Should(show("Failing=True MultipleErrors", `unserved "a"`, "RFC 1123", `may only be "true"`, "d has no status.versions"))
	})

	It("shows the last error when it runs out of time", func(ctx SpecContext) {
		operator := install(ctx, simple("4.22.0"), func(o *release.Options) { o.Timing.UpdateRetry = 3 * interval })
		operator.Inject(envtest.Fault{Match: applies("a")})
		updateTo(ctx, publishSimple("4.22.1"))
		Eventually(ctx, func() (retrying bool) {
			for _, duration := range operator.clock.timers.Range {
				retrying = retrying || duration == 3*interval
			}
			return retrying
		}).Should(BeTrue())
		operator.clock.expire(2 * interval)
		Eventually(ctx, status).Should(show("Failing=True UpdatePayloadClusterError", `configmap "default/a"`))
	})
})
