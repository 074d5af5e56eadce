package apply_test

import (
	"context"
	"strings"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop/apply"
)

func withInventory(o *apply.Options) { o.Inventory = o.Fingerprints }

var _ = Describe("Load", func() {
	const two = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\n# nothing\n---\napiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Secret, metadata: {name: b, uid: old}}]\n"
	files := fstest.MapFS{
		"good/1.YAML":              {Data: []byte("\ufeff" + strings.ReplaceAll(two, "\n", "\r\n"))},
		"good/deeper/2.json":       {Data: []byte(`{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "c"}}`)},
		"good/..data/1.yaml":       {Data: []byte(two)},
		"good/README.md":           {Data: []byte("no manifest")},
		"bad.yaml":                 {Data: []byte(two + "---\nstringData: {password: hunter2}")},
		"built/kustomization.yaml": {},
		"empty/notes.txt":          {},

		"flux/kustomize-controller.yaml": {Data: []byte(two)},
	}

	It("reads manifests as people save them", func() {
		Expect(apply.Load(files, "good")).To(HaveExactElements(
			HaveField("GetName()", "a"), And(HaveField("GetName()", "b"), HaveField("GetUID()", BeEmpty())), HaveField("GetName()", "c")))
		Expect(apply.Load(files, "flux")).To(HaveLen(2))
		Expect(apply.LoadFiles("../status/testdata")).To(ConsistOf(HaveField("GetKind()", "CustomResourceDefinition")))
	})

	DescribeTable("names what is wrong", func(path, complaint string) {
		Expect(apply.Load(files, path)).Error().To(MatchError(And(ContainSubstring(complaint), Not(ContainSubstring("hunter2")))))
	},
		Entry(nil, "bad.yaml", "bad.yaml: document 4: it has no kind"),
		Entry(nil, "built", "built: it has a kustomization"),
		Entry(nil, "empty", "empty holds no .yaml"),
		Entry(nil, "absent", "absent"),
	)
})

var _ = Describe("Sync", func() {
	It("prunes what an earlier process applied, and writes nothing when nothing changed", func(ctx SpecContext) {
		Expect(actions(newApplier(withInventory).Sync(ctx, objects(settings("a", "1"), settings("b", "1"))))).To(HaveEach(apply.Created))
		Expect(actions(newApplier(withInventory).Sync(ctx, objects(settings("a", "1"))))).To(HaveExactElements(apply.Unchanged, apply.Deleted))
		connection.Reset()
		Expect(actions(newApplier(withInventory).Sync(ctx, objects(settings("a", "1"))))).To(HaveExactElements(apply.Unchanged))
		Expect(connection.Writes()).To(BeEmpty())

		other := newApplier(withInventory, func(o *apply.Options) { o.FieldManager = "other" })
		Expect(other.Sync(ctx, nil)).To(BeEmpty())
	})

	It("creates nothing that it could not record, and prunes nothing after a failure", func(ctx SpecContext) {
		Expect(newApplier(withInventory).Sync(ctx, objects(settings("old", "1")))).To(HaveLen(1))
		connection.Inject(envtest.Fault{Match: envtest.Request.IsWrite, Times: 1})
		Expect(newApplier(withInventory).Sync(ctx, objects(settings("new", "1")))).Error().To(MatchError(ContainSubstring("the inventory in ConfigMap")))

		connection.Inject(envtest.Fault{Match: func(r envtest.Request) bool { return r.Name == "lost" }, Times: 1, Effects: []envtest.Effect{{Drop: true, Landed: true}}})
		changes, err := newApplier(withInventory).Sync(ctx, objects(settings("lost", "1")))
		Expect(err).To(HaveOccurred())
		Expect(actionsOf(changes)).To(HaveExactElements(apply.Failed))

		Expect(newApplier(withInventory).Sync(ctx, nil)).To(ConsistOf(
			And(HaveField("Name", "old"), HaveField("Action", apply.Deleted)), And(HaveField("Name", "lost"), HaveField("Action", apply.Deleted))))
	})

	It("reads the stored form, and refuses a damaged one", func(ctx SpecContext) {
		Expect(newApplier().Apply(ctx, objects(settings("a", "1")))).To(HaveLen(1))
		store := func(text string) {
			Expect(edit(func(c *corev1.ConfigMap) { c.Data = map[string]string{"inventory-v1." + namespace + ".f41fb312": text} })(ctx, liveConfigMap(ctx, "fingerprints"))).To(Succeed())
		}
		store("[{")
		Expect(newApplier(withInventory).Sync(ctx, nil)).Error().To(MatchError(ContainSubstring("is damaged")))
		store(`[{"resource":"configmaps","namespace":"` + namespace + `","name":"a"}]`)
		Expect(actions(newApplier(withInventory).Sync(ctx, nil))).To(HaveExactElements(apply.Deleted))
	})

	It("makes the inventory's namespace first, and never prunes it", func(ctx SpecContext) {
		home := namespace + "-home"
		applier := newApplier(func(o *apply.Options) { o.Inventory = client.ObjectKey{Namespace: home, Name: "inventory"} })
		Expect(actions(applier.Sync(ctx, objects(core.ConfigMap("a", home), core.Namespace(home))))).To(HaveExactElements(apply.Created, apply.Created))
		Expect(actions(applier.Sync(ctx, nil))).To(HaveExactElements(apply.Deleted, apply.Kept))
		Expect(newApplier().Sync(ctx, nil)).Error().To(MatchError(apply.ErrInvalidOptions))
	})
})

var _ = Describe("Recreate", func() {
	always := func(o *apply.Options) { o.Recreate = func(*unstructured.Unstructured) bool { return true } }
	selecting := func(app, image string) any {
		d := deployment(app, image)
		return d.WithName("web")
	}
	binding := func(role string) any {
		return rbac.RoleBinding("binding", namespace).WithRoleRef(rbac.RoleRef().WithKind("Role").WithName(role))
	}
	frozen := func(value string) any { return settings("frozen", value).WithImmutable(true) }
	claim := func(class string) any {
		return core.PersistentVolumeClaim("data", namespace).WithSpec(core.PersistentVolumeClaimSpec().WithStorageClassName(class).WithAccessModes(corev1.ReadWriteOnce).
			WithResources(core.VolumeResourceRequirements().WithRequests(corev1.ResourceList{"storage": resource.MustParse("1Gi")})))
	}

	It("changes an immutable field, only where the caller opts in", func(ctx SpecContext) {
		Expect(newApplier().Apply(ctx, objects(selecting("a", "image"), binding("a"), frozen("a")))).To(HaveLen(3))
		changed := objects(selecting("b", "image"), binding("b"), frozen("b"))
		changes, _ := newApplier().Apply(ctx, changed)
		Expect(actionsOf(changes)).To(HaveEach(apply.Failed))

		connection.Reset()
		Expect(actions(newApplier(always).Diff(ctx, changed))).To(HaveEach(apply.Recreated))
		Expect(connection.Writes()).To(BeEmpty())
		Expect(actions(newApplier(always).Apply(ctx, changed))).To(HaveEach(apply.Recreated))
		Expect(liveConfigMap(ctx, "frozen").Data).To(HaveKeyWithValue("value", "b"))
		Expect(actions(newApplier(always).Apply(ctx, changed))).To(HaveEach(apply.Unchanged))
	})

	It("deletes nothing that holds data, or whose replacement is invalid", func(ctx SpecContext) {
		Expect(newApplier().Apply(ctx, objects(selecting("a", "image"), claim("a")))).To(HaveLen(2))
		_, err := newApplier(always).Apply(ctx, objects(selecting("b", ""), claim("b")))
		Expect(err).To(MatchError(And(ContainSubstring("a new one would be refused too"), ContainSubstring("never recreated"))))
		Expect(connection.Writes()).NotTo(ContainElement(HaveField("Verb", "delete")))
	})
})

var _ = Describe("Wait", func() {
	It("returns once all is ready, and otherwise says what is not", func(ctx SpecContext) {
		applier, wanted := newApplier(), objects(deployment("web", "a"), settings("a", "1"), widgetCRD(), widget(namespace, "w"))
		Expect(applier.Apply(ctx, wanted)).To(HaveLen(4))
		report := func(status string) {
			web := &appsv1.Deployment{}
			web.Namespace, web.Name = namespace, "web"
			Expect(cluster.Client.Status().Patch(ctx, web, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))).To(Succeed())
		}

		waiting, giveUp := context.WithCancel(ctx)
		defer giveUp()
		looks := 0
		connection.Inject(envtest.Fault{Match: func(r envtest.Request) bool {
			if r.Name == "web" {
				if looks++; looks == 2 {
					giveUp()
				}
			}
			return false
		}})
		Expect(applier.Wait(waiting, wanted)).To(And(MatchError(context.Canceled), MatchError(ContainSubstring("/web is not ready: Replicas: 0/1")), Not(MatchError(ContainSubstring("ConfigMap")))))

		report(`{"observedGeneration":1,"conditions":[{"type":"Progressing","status":"False","reason":"ProgressDeadlineExceeded"}]}`)
		Expect(applier.Wait(ctx, wanted)).To(MatchError(ContainSubstring("Progress deadline exceeded")))
		report(`{"replicas":1,"updatedReplicas":1,"readyReplicas":1,"availableReplicas":1,
			"conditions":[{"type":"Available","status":"True"},{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}`)
		Expect(applier.Wait(ctx, wanted)).To(Succeed())
	})
})
