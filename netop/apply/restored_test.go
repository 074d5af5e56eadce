package apply_test

import (
	"context"
	"errors"
	"maps"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
)

// unmarked is a backup from before objects listed their applied fields.
func unmarked(backup *unstructured.Unstructured) *unstructured.Unstructured {
	annotations := backup.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.Contains(key, "/applied-fields") })
	backup.SetAnnotations(annotations)
	return backup
}

var _ = DescribeTableSubtree("An object with additions that differs from what is sent, and was", func(restore restorer) {
	const additions = `{"metadata":{"labels":{"team":"a"}},"spec":{"containers":[{"name":"spy","image":"x"},
		{"name":"main","env":[{"name":"DEBUG","value":"1"}],"resources":{"limits":{"memory":"1Mi"}}}]}}`
	paths := func(all []apply.Addition) (found []string) {
		for _, addition := range all {
			found = append(found, addition.Path)
		}
		return found
	}
	named := WithTransform(paths, ContainElements("spec.template.metadata.labels.team", "spec.template.spec.containers[name=spy]",
		"spec.template.spec.containers[name=main].env[name=DEBUG]", "spec.template.spec.containers[name=main].resources.limits.memory"))
	BeforeEach(func(ctx SpecContext) {
		Expect(newApplier().Apply(ctx, objects(encryptedWeb()))).To(HaveLen(1))
		patchWeb(ctx, "admin", additions)
	})

	It("keeps them, and loses what is no longer sent", func(ctx SpecContext) {
		restore(ctx, saved(ctx, plainWeb()))
		for _, run := range []func(context.Context, []*unstructured.Unstructured) ([]apply.Change, error){newApplier().Diff, newApplier().Apply} {
			Expect(run(ctx, objects(deployment("web", "b")))).To(HaveExactElements(And(HaveField("Additions", named), HaveField("Removed", BeEmpty()))))
		}
		Expect(liveWeb(ctx).Spec.Template.String()).To(And(ContainSubstring("DEBUG"), ContainSubstring("spy"), ContainSubstring("memory"), ContainSubstring("team"),
			Not(MatchRegexp("(?i)ipsec|/keys")), Not(ContainSubstring("LivenessProbe:&"))))
	})
},
	Entry("deleted and created from a backup", restorer(recreate)),
	Entry("deleted and applied from a backup", restorer(reapply)),
	Entry("replaced by a backup, with its managedFields cleared", restorer(replaceWithoutManagers)),
)

var _ = Describe("A restored object", func() {
	It("keeps a key that someone added", func(ctx SpecContext) {
		Expect(newApplier().Apply(ctx, objects(settings("a", "1").WithData(map[string]string{"dropped": "x"})))).To(HaveLen(1))
		backup := saved(ctx, settings("a", "1"))
		Expect(unstructured.SetNestedField(backup.Object, "y", "data", "theirs")).To(Succeed())
		recreate(ctx, backup)
		Expect(newApplier().Apply(ctx, objects(settings("a", "2")))).To(HaveLen(1))
		Expect(liveConfigMap(ctx, "a").Data).To(Equal(map[string]string{"value": "2", "theirs": "y"}))
	})

	It("that does not say what was sent loses nothing until that has been told", func(ctx SpecContext) {
		Expect(newApplier().Apply(ctx, objects(encryptedWeb(), settings("a", "1").WithData(map[string]string{"dropped": "x"})))).To(HaveLen(2))
		patchWeb(ctx, "admin", debugVariable)
		recreate(ctx, unmarked(saved(ctx, plainWeb())))
		recreate(ctx, unmarked(saved(ctx, settings("a", "1"))))
		wanted, refusal := objects(plainWeb(), settings("a", "1")), errors.New("cannot tell anyone")
		_, err := newApplier(func(o *apply.Options) {
			o.BeforeRemoval = func(context.Context, apply.Change) error { return refusal }
		}).Apply(ctx, wanted)
		Expect(err).To(MatchError(refusal))
		Expect(liveWeb(ctx).Spec.Template.String()).To(ContainSubstring("DEBUG"))

		Expect(newApplier().Apply(ctx, wanted)).To(HaveExactElements(
			HaveField("Removed", ContainElements(HaveField("Path", HaveSuffix("env[name=DEBUG]")), HaveField("Path", HaveSuffix("containers[name=ipsec]")))),
			HaveField("Removed", HaveExactElements(apply.Addition{Path: "data.dropped", Manager: "backup"}))))
		expectPlain(liveWeb(ctx))
	})
})

var _ = DescribeTable("A namespace is pruned only with proof of who made it", func(ctx SpecContext, maker string, labels map[string]string, outcome apply.Action) {
	name := namespace + "-made"
	if maker != "" {
		Expect(cluster.Client.Apply(ctx, core.Namespace(name).WithLabels(labels), client.FieldOwner(maker))).To(Succeed())
	}
	var refs []apply.Ref
	for _, round := range []string{"first", "second"} {
		refs = applied(ctx, newApplier(), core.Namespace(name).WithLabels(map[string]string{"round": round}))
	}
	Expect(actions(newApplier().Prune(ctx, refs, nil, apply.PruneOptions{}))).To(HaveExactElements(outcome))
},
	Entry("this applier", "", nil, apply.Deleted),
	Entry("an earlier operator under its name", manager, map[string]string{"a": "b"}, apply.Deleted),
	Entry("someone's apply", "gitops", map[string]string{"a": "b"}, apply.Forgotten),
	Entry("someone's apply of the name alone", "gitops", nil, apply.Forgotten),
	Entry("someone's apply of fields that were all taken", "gitops", map[string]string{"round": "theirs"}, apply.Forgotten),
)
