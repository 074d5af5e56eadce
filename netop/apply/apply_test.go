package apply_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
)

func settings(name, value string) *core.ConfigMapApplyConfiguration {
	return core.ConfigMap(name, namespace).WithLabels(map[string]string{"tier": "a"}).WithData(map[string]string{"value": value})
}

var _ = Describe("Apply", func() {
	It("creates, skips and updates, also across a restart", func(ctx SpecContext) {
		Expect(actions(newApplier().Apply(ctx, objects(settings("a", "1"), settings("b", "1"))))).To(HaveExactElements(apply.Created, apply.Created))

		connection.Reset()
		Expect(actions(newApplier().Apply(ctx, objects(settings("a", "1"), settings("b", "1"))))).To(HaveEach(apply.Unchanged))
		Expect(connection.Requests()).To(HaveExactElements(HaveField("Name", "fingerprints"), HaveField("Verb", "list")))

		Expect(actions(newApplier().Apply(ctx, objects(settings("a", "1"), settings("b", "2"))))).To(HaveExactElements(apply.Unchanged, apply.Updated))
		Expect(liveConfigMap(ctx, "b").Data).To(HaveKeyWithValue("value", "2"))
	})

	DescribeTable("repairs drift", func(ctx SpecContext, harm func(context.Context, *corev1.ConfigMap) error) {
		wanted := objects(settings("a", "1"))
		Expect(newApplier().Apply(ctx, wanted)).To(HaveLen(1))
		Expect(harm(ctx, liveConfigMap(ctx, "a"))).To(Succeed())

		Expect(actions(newApplier().Apply(ctx, wanted))).To(HaveExactElements(apply.Repaired))
		repaired := liveConfigMap(ctx, "a")
		Expect(repaired.Data).To(HaveKeyWithValue("value", "1"))
		Expect(repaired.Labels).To(HaveKeyWithValue("tier", "a"))
		Expect(repaired.ManagedFields).To(ContainElement(HaveField("Manager", manager)))
		Expect(actions(newApplier().Apply(ctx, wanted))).To(HaveExactElements(apply.Unchanged))
	},
		Entry("an edited field", edit(func(c *corev1.ConfigMap) { c.Data["value"] = "edited" })),
		Entry("a removed field", edit(func(c *corev1.ConfigMap) { c.Data = nil })),
		Entry("a removed label", edit(func(c *corev1.ConfigMap) { delete(c.Labels, "tier") })),
		Entry("the set's label removed", edit(func(c *corev1.ConfigMap) { delete(c.Labels, apply.SetLabel) })),
		Entry("cleared managedFields", edit(func(c *corev1.ConfigMap) { c.ManagedFields = []metav1.ManagedFieldsEntry{{}} })),
		Entry("a deletion", func(ctx context.Context, c *corev1.ConfigMap) error { return cluster.Client.Delete(ctx, c) }),
	)
})

func edit(change func(*corev1.ConfigMap)) func(context.Context, *corev1.ConfigMap) error {
	return func(ctx context.Context, configMap *corev1.ConfigMap) error {
		change(configMap)
		return cluster.Client.Update(ctx, configMap)
	}
}

var _ = Describe("Apply", func() {
	It("sees no drift in a status write or in another manager's field, and keeps that field", func(ctx SpecContext) {
		wanted := objects(deployment("web", "a"))
		Expect(newApplier().Apply(ctx, wanted)).To(HaveLen(1))
		live := &appsv1.Deployment{}
		Expect(cluster.Client.Get(ctx, key("web"), live)).To(Succeed())
		live.Labels["theirs"] = "x"
		Expect(cluster.Client.Update(ctx, live)).To(Succeed())
		live.Status.Replicas = 3
		Expect(cluster.Client.Status().Update(ctx, live)).To(Succeed())

		connection.Reset()
		Expect(actions(newApplier().Apply(ctx, wanted))).To(HaveEach(apply.Unchanged))
		Expect(connection.Writes()).To(BeEmpty())

		Expect(actions(newApplier().Apply(ctx, objects(deployment("web", "b"))))).To(HaveEach(apply.Updated))
		Expect(cluster.Client.Get(ctx, key("web"), live)).To(Succeed())
		Expect(live.Labels).To(HaveKey("theirs"))
	})

	It("orders a namespace, a CRD and their objects by itself, and leaves its input alone", func(ctx SpecContext) {
		inner := namespace + "-inner"
		given := func() []*unstructured.Unstructured {
			return objects(widget(inner, "w"), core.ConfigMap("a", inner), widgetCRD(), core.Namespace(inner))
		}
		input := given()
		Expect(actions(newApplier().Apply(ctx, input))).To(HaveEach(apply.Created))
		Expect(input).To(Equal(given()))
	})

	It("goes on after failures and reports each, except those marked to be ignored", func(ctx SpecContext) {
		ignored := map[string]string{apply.IgnoreErrorsAnnotation: ""}
		changes, err := newApplier().Apply(ctx, objects(
			core.ConfigMap("lost", "no-such-namespace"),
			settings("a", "1"),
			settings("astray", "1").WithAnnotations(map[string]string{apply.ClusterAnnotation: "mars"}),
			widget(namespace, "unserved"),
			core.ConfigMap("optional", "no-such-namespace").WithAnnotations(ignored),
		))
		Expect(actionsOf(changes)).To(HaveExactElements(apply.Failed, apply.Created, apply.Failed, apply.Failed, apply.Failed))
		Expect(err).To(MatchError(And(
			ContainSubstring("ConfigMap no-such-namespace/lost"), ContainSubstring(`no cluster named "mars"`), ContainSubstring("unserved"),
			Not(ContainSubstring("optional")))))
		Expect(changes[4].Err).To(MatchError(apierrors.IsNotFound, "NotFound"))
	})

	It("holds a workload back while a ConfigMap that it mounts fails", func(ctx SpecContext) {
		mounting := deployment("mounting", "a")
		mounting.Spec.Template.Spec.WithVolumes(core.Volume().WithName("v").WithConfigMap(core.ConfigMapVolumeSource().WithName("bad")))
		changes, err := newApplier().Apply(ctx, objects(settings("bad", "1").WithData(map[string]string{"no spaces": ""}), mounting, deployment("other", "a")))
		Expect(actionsOf(changes)).To(HaveExactElements(apply.Failed, apply.Failed, apply.Created))
		Expect(err).To(MatchError(ContainSubstring("because its ConfigMap bad was not")))
	})

	It("obeys create-only and create-wait, from the given object alone", func(ctx SpecContext) {
		only := map[string]string{apply.CreateOnlyAnnotation: ""}
		wait := map[string]string{apply.CreateWaitAnnotation: "false"}
		Expect(cluster.Client.Apply(ctx, settings("foreign", "theirs"), client.FieldOwner("someone"))).To(Succeed())
		Expect(actions(newApplier().Apply(ctx, objects(
			settings("new", "1").WithAnnotations(only), settings("foreign", "1").WithAnnotations(only), settings("later", "1").WithAnnotations(only).WithAnnotations(wait),
		)))).To(HaveExactElements(apply.Created, apply.Held, apply.Held))
		Expect(liveConfigMap(ctx, "foreign").Data).To(HaveKeyWithValue("value", "theirs"))
		Expect(cluster.Client.Get(ctx, key("later"), &corev1.ConfigMap{})).To(MatchError(apierrors.IsNotFound, "NotFound"))

		Expect(actions(newApplier().Apply(ctx, objects(settings("new", "2"))))).To(HaveEach(apply.Updated))
	})

	It("copies content from a source, and follows it", func(ctx SpecContext) {
		wanted := objects(core.ConfigMap("copy", namespace).WithAnnotations(map[string]string{apply.CopyFromAnnotation: "default/" + namespace + "/source", "both": "ours"}))
		_, err := newApplier().Apply(ctx, wanted)
		Expect(err).To(MatchError(ContainSubstring("copying from default/" + namespace + "/source")))

		for _, value := range []string{"1", "2"} {
			source := settings("source", value).WithFinalizers("example.test/hold").
				WithAnnotations(map[string]string{"both": "theirs", "extra": "x", apply.CreateWaitAnnotation: ""})
			Expect(cluster.Client.Apply(ctx, source, client.FieldOwner("someone"))).To(Succeed())
			Expect(newApplier().Apply(ctx, wanted)).To(HaveLen(1))
			copied := liveConfigMap(ctx, "copy")
			Expect(copied.Data).To(HaveKeyWithValue("value", value))
			Expect(copied.Annotations).To(And(HaveKeyWithValue("both", "ours"), HaveKey("extra")))
			Expect(copied.Labels).NotTo(HaveKey("tier"))
			Expect(copied.Finalizers).To(BeEmpty())
		}
	})

	It("removes a field that a superseded manager once wrote by update", func(ctx SpecContext) {
		old := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "a"}, Data: map[string]string{"value": "1", "dropped": "x"}}
		Expect(cluster.Client.Create(ctx, old, client.FieldOwner("legacy"))).To(Succeed())
		applier := newApplier(func(o *apply.Options) { o.Supersedes = []string{"legacy"} })
		Expect(actions(applier.Apply(ctx, objects(settings("a", "1"))))).To(HaveEach(apply.Updated))
		Expect(liveConfigMap(ctx, "a").Data).To(Equal(map[string]string{"value": "1"}))
	})

	It("switches a Deployment to Recreate", func(ctx SpecContext) {
		Expect(newApplier().Apply(ctx, objects(deployment("web", "a")))).To(HaveLen(1))
		recreated := deployment("web", "a")
		recreated.Spec.WithStrategy(apps.DeploymentStrategy().WithType(appsv1.RecreateDeploymentStrategyType))
		Expect(actions(newApplier().Apply(ctx, objects(recreated)))).To(HaveEach(apply.Updated))
	})

	It("follows a Secret's content without storing anything derived from it", func(ctx SpecContext) {
		stored := func(value string) []byte {
			Expect(newApplier().Apply(ctx, objects(secret(value)))).To(HaveLen(1))
			live := &corev1.Secret{}
			Expect(cluster.Client.Get(ctx, key("login"), live)).To(Succeed())
			Expect(live.Data).To(HaveKeyWithValue("password", []byte(value)))
			return liveConfigMap(ctx, "fingerprints").BinaryData["v1"][:10] // the object's ID and the hash of its body
		}
		Expect(stored("hunter2")).To(Equal(stored("hunter3")))
		connection.Reset()
		Expect(actions(newApplier().Apply(ctx, objects(secret("hunter3"))))).To(HaveEach(apply.Unchanged))
		Expect(connection.Writes()).To(BeEmpty())
	})

	It("removes a key that a Secret's stringData no longer has", func(ctx SpecContext) {
		withText := func(text map[string]string) []*unstructured.Unstructured {
			return objects(secret("hunter2").WithStringData(text))
		}
		Expect(newApplier().Apply(ctx, withText(map[string]string{"user": "me", "token": "old"}))).To(HaveLen(1))
		Expect(newApplier().Apply(ctx, withText(map[string]string{"user": "me"}))).To(HaveLen(1))
		live := &corev1.Secret{}
		Expect(cluster.Client.Get(ctx, key("login"), live)).To(Succeed())
		Expect(live.Data).To(Equal(map[string][]byte{"password": []byte("hunter2"), "user": []byte("me")}))
	})

	It("keeps a Secret's value out of the server's complaint", func(ctx SpecContext) {
		broken := objects(core.Secret("login", namespace))
		broken[0].Object["stringData"] = map[string]any{"pin": int64(86753090)}
		_, err := newApplier().Apply(ctx, broken)
		Expect(err).To(MatchError(And(ContainSubstring("pin"), Not(ContainSubstring("86753090")))))
	})

	It("pays one apply each for lost fingerprints", func(ctx SpecContext) {
		wanted := objects(settings("a", "1"))
		Expect(newApplier().Apply(ctx, wanted)).To(HaveLen(1))
		Expect(edit(func(c *corev1.ConfigMap) { c.BinaryData["v1"] = []byte("damaged") })(ctx, liveConfigMap(ctx, "fingerprints"))).To(Succeed())
		connection.Reset()
		Expect(actions(newApplier().Apply(ctx, wanted))).To(HaveEach(apply.Unchanged))
		Expect(actions(newApplier().Apply(ctx, wanted))).To(HaveEach(apply.Unchanged))
		Expect(connection.Writes()).To(HaveExactElements(HaveField("Name", "a"), HaveField("Name", "fingerprints")))
	})
})

var _ = Describe("Diff", func() {
	It("names the fields that would change, masks secrets, and writes nothing", func(ctx SpecContext) {
		Expect(newApplier().Apply(ctx, objects(deployment("web", "a"), secret("hunter2"), settings("proxy", "http://me:hunter4@proxy.test"), settings("same", "1")))).To(HaveLen(4))
		connection.Reset()
		changes, err := newApplier().Diff(ctx, objects(
			deployment("web", "b"), secret("hunter3"), settings("proxy", "http://me:hunter5@other.test"), settings("same", "1"), core.ConfigMap("new", namespace+"-new"),
		))
		Expect(actions(changes, err)).To(HaveExactElements(apply.Updated, apply.Updated, apply.Updated, apply.Unchanged, apply.Created))
		Expect(changes[0].Fields).To(ConsistOf(apply.FieldChange{Path: "spec.template.spec.containers[name=main].image", Before: `"a"`, After: `"b"`}))
		Expect(changes[1].Fields).To(ConsistOf(apply.FieldChange{Path: "data.password", Before: `"***"`, After: `"***"`}))
		Expect(changes[2].Fields).To(ConsistOf(apply.FieldChange{Path: "data.value", Before: `"http://me:***@proxy.test"`, After: `"http://me:***@other.test"`}))
		Expect(connection.Writes()).To(BeEmpty())
	})
})
