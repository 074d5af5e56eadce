package apply_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop/apply"
)

const encryptedMark = "networkoperator.openshift.io/ipsec-enabled"

// plainWeb is encryptedWeb with fields of every shape left out, and no value changed.
func plainWeb() *apps.DeploymentApplyConfiguration { return deployment("web", "a") }

func encryptedWeb() *apps.DeploymentApplyConfiguration {
	web := plainWeb().WithAnnotations(map[string]string{encryptedMark: "true"})
	pod := web.Spec.Template.Spec
	pod.Containers[0].WithEnv(core.EnvVar().WithName("IPSEC").WithValue("true")).
		WithLivenessProbe(core.Probe().WithExec(core.ExecAction().WithCommand("true")))
	pod.WithContainers(core.Container().WithName("ipsec").WithImage("a")).
		WithVolumes(core.Volume().WithName("keys").WithHostPath(core.HostPathVolumeSource().WithPath("/keys")))
	return web
}

func liveWeb(ctx context.Context) *appsv1.Deployment {
	GinkgoHelper()
	live := &appsv1.Deployment{}
	Expect(cluster.Client.Get(ctx, key("web"), live)).To(Succeed())
	return live
}

func expectPlain(web *appsv1.Deployment) {
	GinkgoHelper()
	Expect(web.Annotations).NotTo(HaveKey(encryptedMark))
	Expect(web.Spec.Template.Spec.Volumes).To(BeEmpty())
	Expect(web.Spec.Template.Spec.Containers).To(HaveExactElements(And(
		HaveField("LivenessProbe", BeNil()), HaveField("Env", Not(ContainElement(HaveField("Name", "IPSEC")))))))
}

// saved is the object as "oc get -o yaml" prints it, less what a create refuses.
func saved(ctx context.Context, config any) *unstructured.Unstructured {
	GinkgoHelper()
	object := objects(config)[0]
	Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	for _, field := range []string{"managedFields", "resourceVersion", "uid"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	return object
}

type restorer func(context.Context, *unstructured.Unstructured)

func recreate(ctx context.Context, backup *unstructured.Unstructured) {
	GinkgoHelper()
	Expect(cluster.Client.Delete(ctx, backup)).To(Succeed())
	Expect(cluster.Client.Create(ctx, backup, client.FieldOwner("backup"))).To(Succeed())
}

func applyOver(ctx context.Context, backup *unstructured.Unstructured) {
	GinkgoHelper()
	Expect(cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(backup), client.FieldOwner("backup"), client.ForceOwnership)).To(Succeed())
}

func reapply(ctx context.Context, backup *unstructured.Unstructured) {
	GinkgoHelper()
	Expect(cluster.Client.Delete(ctx, backup)).To(Succeed())
	applyOver(ctx, backup)
}

func replaceWithoutManagers(ctx context.Context, backup *unstructured.Unstructured) {
	GinkgoHelper()
	backup.Object["metadata"].(map[string]any)["managedFields"] = []any{map[string]any{}}
	Expect(cluster.Client.Update(ctx, backup, client.FieldOwner("backup"))).To(Succeed())
}

func patchWeb(ctx context.Context, by, template string) {
	GinkgoHelper()
	patch := client.RawPatch(types.StrategicMergePatchType, []byte(`{"spec":{"template":`+template+`}}`))
	Expect(cluster.Client.Patch(ctx, liveWeb(ctx), patch, client.FieldOwner(by))).To(Succeed())
}

const debugVariable = `{"spec":{"containers":[{"name":"main","env":[{"name":"DEBUG","value":"1"}]}]}}`

var _ = DescribeTableSubtree("An object that was", func(restore restorer) {
	// dropsFields also checks that Diff foresees it, and that the pods restart once.
	dropsFields := func(ctx context.Context) {
		GinkgoHelper()
		generation := liveWeb(ctx).Generation
		Expect(newApplier().Diff(ctx, objects(plainWeb()))).To(HaveExactElements(And(HaveField("Additions", BeEmpty()), HaveField("Fields", And(
			ContainElement(HaveField("Path", "spec.template.spec.containers[name=ipsec]")), HaveEach(HaveField("After", "")),
			Not(ContainElement(HaveField("Path", HaveSuffix("dnsPolicy")))))))))
		Expect(newApplier().Apply(ctx, objects(plainWeb()))).To(HaveExactElements(HaveField("Additions", BeEmpty())))
		expectPlain(liveWeb(ctx))
		Expect(liveWeb(ctx).Generation).To(Equal(generation + 1))
		Expect(actions(newApplier().Apply(ctx, objects(plainWeb())))).To(HaveEach(apply.Unchanged))
	}
	BeforeEach(func(ctx SpecContext) { Expect(newApplier().Apply(ctx, objects(encryptedWeb()))).To(HaveLen(1)) })

	It("loses the fields that are no longer sent", func(ctx SpecContext) {
		restore(ctx, saved(ctx, plainWeb()))
		generation := liveWeb(ctx).Generation
		Expect(newApplier().Apply(ctx, objects(encryptedWeb()))).To(HaveExactElements(HaveField("Additions", BeEmpty())))
		Expect(liveWeb(ctx).Generation).To(Equal(generation))
		dropsFields(ctx)
	})

	It("loses them also if it was not applied in between", func(ctx SpecContext) {
		restore(ctx, saved(ctx, plainWeb()))
		dropsFields(ctx)
	})

	It("loses them also if the backup is older than the change", func(ctx SpecContext) {
		backup := saved(ctx, plainWeb())
		Expect(newApplier().Apply(ctx, objects(plainWeb()))).To(HaveLen(1))
		restore(ctx, backup)
		dropsFields(ctx)
	})

	It("keeps what someone had added before the backup", func(ctx SpecContext) {
		patchWeb(ctx, "admin", debugVariable)
		restore(ctx, saved(ctx, plainWeb()))
		for _, web := range []any{encryptedWeb(), plainWeb()} {
			Expect(newApplier().Apply(ctx, objects(web))).To(HaveExactElements(
				HaveField("Additions", ContainElement(HaveField("Path", "spec.template.spec.containers[name=main].env[name=DEBUG]")))))
		}
		expectPlain(liveWeb(ctx))
		Expect(liveWeb(ctx).Spec.Template.Spec.Containers[0].Env).To(ConsistOf(HaveField("Name", "DEBUG")))
	})

	It("is still pruned", func(ctx SpecContext) {
		restore(ctx, saved(ctx, plainWeb()))
		refs, err := newApplier().Inventory(objects(plainWeb()))
		Expect(err).NotTo(HaveOccurred())
		Expect(actions(newApplier().Prune(ctx, refs, nil, apply.PruneOptions{}))).To(HaveExactElements(apply.Deleted))
	})
},
	Entry("deleted and created from a backup", restorer(recreate)),
	Entry("deleted and applied from a backup", restorer(reapply)),
	Entry("overwritten by an apply of a backup", restorer(applyOver)),
	Entry("replaced by a backup, with its managedFields cleared", restorer(replaceWithoutManagers)),
)

var _ = Describe("Beside other writers, an applier", func() {
	It("removes a key from a restored ConfigMap, and leaves what controllers keep in a restored namespace", func(ctx SpecContext) {
		applier, two := newApplier(), settings("a", "1").WithData(map[string]string{"dropped": "x"})
		Expect(applier.Apply(ctx, objects(two, core.Namespace(namespace)))).To(HaveLen(2))
		recreate(ctx, saved(ctx, two))
		backup := saved(ctx, core.Namespace(namespace))
		backup.SetAnnotations(map[string]string{"openshift.io/sa.scc.uid-range": "1000/10"})
		replaceWithoutManagers(ctx, backup)

		Expect(applier.Apply(ctx, objects(settings("a", "1"), core.Namespace(namespace).WithLabels(map[string]string{"new": "x"})))).To(HaveLen(2))
		Expect(liveConfigMap(ctx, "a").Data).To(Equal(map[string]string{"value": "1"}))
		Expect(saved(ctx, core.Namespace(namespace)).GetAnnotations()).To(HaveKey("openshift.io/sa.scc.uid-range"))
	})

	It("removes an annotation of its own that an old backup put back on a live workload", func(ctx SpecContext) {
		applier := newApplier()
		Expect(applier.Apply(ctx, objects(encryptedWeb()))).To(HaveLen(1))
		backup := saved(ctx, plainWeb())
		Expect(applier.Apply(ctx, objects(plainWeb()))).To(HaveLen(1))
		Expect(cluster.Client.Update(ctx, backup, client.FieldOwner("backup"))).To(Succeed())
		Expect(applier.Apply(ctx, objects(plainWeb()))).To(HaveExactElements(
			HaveField("Additions", ContainElement(apply.Addition{Path: "spec.template.spec.containers[name=ipsec]", Manager: "backup"}))))
		Expect(liveWeb(ctx).Annotations).NotTo(HaveKey(encryptedMark))
	})

	It("removes one field that another manager applied too, and none that is that manager's alone", func(ctx SpecContext) {
		applier := newApplier()
		Expect(applier.Apply(ctx, objects(settings("a", "1").WithData(map[string]string{"dropped": "x"})))).To(HaveLen(1))
		Expect(cluster.Client.Apply(ctx, core.ConfigMap("a", namespace).WithData(map[string]string{"dropped": "x", "theirs": "y"}), client.FieldOwner("gitops"))).To(Succeed())
		Expect(applier.Apply(ctx, objects(settings("a", "1")))).To(HaveLen(1))
		Expect(liveConfigMap(ctx, "a").Data).To(Equal(map[string]string{"value": "1", "theirs": "y"}))
	})

	DescribeTable("names an addition to the pods, and keeps it", func(ctx SpecContext, patch string, paths ...string) {
		Expect(newApplier().Apply(ctx, objects(plainWeb()))).To(HaveLen(1))
		patchWeb(ctx, "injector", patch)
		var wanted []apply.Addition
		for _, path := range paths {
			wanted = append(wanted, apply.Addition{Path: "spec.template." + path, Manager: "injector"})
		}
		named := HaveExactElements(HaveField("Additions", Equal(wanted)))
		Expect(newApplier().Diff(ctx, objects(plainWeb()))).To(named)
		for _, image := range []string{"a", "a", "b"} {
			Expect(newApplier().Apply(ctx, objects(deployment("web", image)))).To(named)
		}
		Expect(apply.Additions(liveWeb(ctx), manager)).To(Equal(wanted))
	},
		Entry("a variable", debugVariable, "spec.containers[name=main].env[name=DEBUG]"),
		Entry("containers", `{"spec":{"containers":[{"name":"spy","image":"x"}],"initContainers":[{"name":"first","image":"x"}]}}`,
			"spec.containers[name=spy]", "spec.initContainers[name=first]"),
		Entry("a selector", `{"spec":{"nodeSelector":{"a":"b"}}}`, "spec.nodeSelector"),
		Entry("an affinity", `{"spec":{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":
			{"nodeSelectorTerms":[{"matchExpressions":[{"key":"a","operator":"Exists"}]}]}}}}}`,
			"spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution"),
		Entry("a value in place of a default", `{"spec":{"schedulerName":"other"}}`, "spec.schedulerName"),
		Entry("a limit and an annotation", `{"metadata":{"annotations":{"a.b/c":"d"}},"spec":{"containers":[{"name":"main","resources":{"limits":{"memory":"1Mi"}}}]}}`,
			`metadata.annotations["a.b/c"]`, "spec.containers[name=main].resources.limits.memory"),
		Entry("but no restart", `{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}`),
	)

	It("lists again after it was forbidden to once", func(ctx SpecContext) {
		applier, wanted := newApplier(), objects(settings("a", "1"), settings("b", "1"))
		connection.Inject(envtest.Fault{Match: func(r envtest.Request) bool { return r.Verb == "list" }, Times: 1, Effects: []envtest.Effect{{Status: http.StatusForbidden}}})
		Expect(actions(applier.Apply(ctx, wanted))).To(HaveEach(apply.Created))
		connection.Reset()
		Expect(actions(applier.Apply(ctx, wanted))).To(HaveEach(apply.Unchanged))
		Expect(connection.Requests()).To(HaveExactElements(HaveField("Name", "fingerprints"), HaveField("Verb", "list")))
	})

	It("refuses a second object of the same name, however that is spelled, unless it is equal", func(ctx SpecContext) {
		stray := objects(core.Namespace(namespace).WithLabels(map[string]string{"second": "x"}))[0]
		stray.SetNamespace("stray")
		changes, err := newApplier().Apply(ctx, objects(settings("a", "1"), settings("a", "1"), settings("a", "2"), core.Namespace(namespace), stray))
		Expect(actionsOf(changes)).To(HaveExactElements(apply.Created, apply.Unchanged, apply.Failed, apply.Updated, apply.Failed))
		Expect(err).To(MatchError(ContainSubstring("same name")))
		Expect(liveConfigMap(ctx, "a").Data).To(HaveKeyWithValue("value", "1"))
	})

	It("keeps the fingerprints of sets that are stored in one ConfigMap at the same time", func(ctx SpecContext) {
		applySet := func(n int) []apply.Action {
			return actions(newApplier(func(o *apply.Options) { o.Set = fmt.Sprint(namespace, "-", n) }).Apply(ctx, objects(settings(fmt.Sprint("of-", n), "1"))))
		}
		var sets sync.WaitGroup
		for n := range 6 {
			sets.Go(func() {
				defer GinkgoRecover()
				applySet(n)
			})
		}
		sets.Wait()
		connection.Reset()
		for n := range 6 {
			Expect(applySet(n)).To(HaveEach(apply.Unchanged))
		}
		Expect(connection.Writes()).To(BeEmpty())
	})

	It("keeps its own fingerprint of an object that another applies too", func(ctx SpecContext) {
		round := func() {
			for _, name := range []string{"one", "other"} {
				applier := newApplier(func(o *apply.Options) { o.Set, o.FieldManager = "", name })
				Expect(applier.Apply(ctx, objects(core.ConfigMap("shared", namespace).WithData(map[string]string{name: "x"})))).To(HaveLen(1))
			}
		}
		round()
		round()
		connection.Reset()
		round()
		Expect(connection.Writes()).To(BeEmpty())
		Expect(liveConfigMap(ctx, "shared").Data).To(HaveLen(2))
	})

	DescribeTable("backs off from one that undoes each repair, and names it until a repair holds", func(ctx SpecContext, undo func(context.Context), name string) {
		clock := clocktesting.NewFakeClock(time.Now())
		applier, wanted := newApplier(func(o *apply.Options) { o.Clock = clock }), objects(plainWeb())
		Expect(applier.Apply(ctx, wanted)).To(HaveLen(1))
		for range 9 {
			undo(ctx)
			Expect(actions(applier.Apply(ctx, wanted))).To(HaveEach(apply.Repaired))
		}
		undo(ctx)
		for _, pause := range []time.Duration{5, 10, 20, 40, 80, 160, 300, 300} {
			changes, err := applier.Apply(ctx, wanted)
			Expect(actionsOf(changes)).To(HaveEach(apply.Repaired))
			Expect(err).To(MatchError(And(ContainSubstring("Deployment "+namespace+"/web"), ContainSubstring(name))))

			undo(ctx)
			connection.Reset()
			changes, err = applier.Apply(ctx, wanted)
			Expect(changes).To(HaveExactElements(And(HaveField("Action", apply.Contested), HaveField("Retry", pause*time.Second))))
			Expect(err).To(MatchError(ContainSubstring(name)))
			Expect(connection.Writes()).To(BeEmpty())
			clock.Step(changes[0].Retry)
		}
		changes, _ := applier.Apply(ctx, wanted)
		clock.Step(changes[0].Retry)
		Expect(actions(applier.Apply(ctx, wanted))).To(HaveEach(apply.Unchanged))

		By("never holding back a change")
		undo(ctx)
		Expect(applier.Apply(ctx, objects(deployment("web", "b")))).To(HaveLen(1))
		Expect(liveWeb(ctx).Spec.Template.Spec.Containers[0].Image).To(Equal("b"))
	},
		Entry("by a patch", func(ctx context.Context) {
			patchWeb(ctx, "rival", `{"spec":{"containers":[{"name":"main","image":"theirs"}]}}`)
		}, "field manager rival"),
		Entry("by an apply", func(ctx context.Context) { applyOver(ctx, objects(deployment("web", "theirs"))[0]) }, "field manager backup"),
		Entry("under the same name", func(ctx context.Context) {
			theirs := deployment("web", "theirs").WithLabels(map[string]string{apply.SetLabel: namespace})
			Expect(cluster.Client.Apply(ctx, theirs, client.FieldOwner(manager))).To(Succeed())
		}, manager+" (another process"),
		Entry("by deleting", func(ctx context.Context) { Expect(cluster.Client.Delete(ctx, liveWeb(ctx))).To(Succeed()) }, "audit log"),
	)

	It("takes repairs that are far apart for no fight", func(ctx SpecContext) {
		clock := clocktesting.NewFakeClock(time.Now())
		applier, wanted := newApplier(func(o *apply.Options) { o.Clock = clock }), objects(settings("a", "1"))
		Expect(applier.Apply(ctx, wanted)).To(HaveLen(1))
		for range 12 {
			Expect(cluster.Client.Delete(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "a"}})).To(Succeed())
			Expect(actions(applier.Apply(ctx, wanted))).To(HaveEach(apply.Repaired))
			clock.Step(15 * time.Minute)
		}
	})
})

var _ = Describe("Diff", func() {
	It("foresees what takes Apply two requests", func(ctx SpecContext) {
		old := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "a"}, Data: map[string]string{"value": "1", "dropped": "x"}}
		Expect(cluster.Client.Create(ctx, old, client.FieldOwner("legacy"))).To(Succeed())
		applier := newApplier(func(o *apply.Options) { o.Supersedes = []string{"legacy"} })
		Expect(applier.Apply(ctx, objects(plainWeb()))).To(HaveLen(1))
		recreated := plainWeb()
		recreated.Spec.WithStrategy(apps.DeploymentStrategy().WithType(appsv1.RecreateDeploymentStrategyType))

		connection.Reset()
		Expect(applier.Diff(ctx, objects(settings("a", "1"), recreated))).To(HaveExactElements(
			HaveField("Fields", ContainElement(apply.FieldChange{Path: "data.dropped", Before: `"x"`})),
			HaveField("Fields", ContainElement(apply.FieldChange{Path: "spec.strategy.type", Before: `"RollingUpdate"`, After: `"Recreate"`}))))
		Expect(connection.Writes()).To(BeEmpty())
	})
})
