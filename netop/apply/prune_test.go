package apply_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
)

// applied applies the objects and returns their inventory.
func applied(ctx context.Context, applier *apply.Applier, configs ...any) []apply.Ref {
	GinkgoHelper()
	Expect(applier.Apply(ctx, objects(configs...))).To(HaveLen(len(configs)))
	refs, err := applier.Inventory(objects(configs...))
	Expect(err).NotTo(HaveOccurred())
	return refs
}

func configMapRef(cluster, namespace, name string) apply.Ref {
	return apply.Ref{Cluster: cluster, Resource: "configmaps", Namespace: namespace, Name: name}
}

var _ = Describe("Prune", func() {
	It("deletes what is no longer wanted, and only that", func(ctx SpecContext) {
		applier := newApplier()
		previous := applied(ctx, applier, settings("wanted", "1"), settings("stale", "1"), settings("spared", "1"))
		options := apply.PruneOptions{DryRun: true, Decide: func(_ context.Context, ref apply.Ref) (apply.Action, string, error) {
			if ref.Name == "spared" {
				return apply.Kept, "it is still in use", nil
			}
			return apply.Deleted, "", nil
		}}
		Expect(actions(applier.Prune(ctx, previous, previous[:1], options))).To(HaveExactElements(apply.Deleted, apply.Kept))
		liveConfigMap(ctx, "stale")

		options.DryRun = false
		Expect(actions(applier.Prune(ctx, previous, previous[:1], options))).To(HaveExactElements(apply.Deleted, apply.Kept))
		Expect(cluster.Client.Get(ctx, key("stale"), &corev1.ConfigMap{})).To(MatchError(apierrors.IsNotFound, "NotFound"))
		liveConfigMap(ctx, "wanted")
		liveConfigMap(ctx, "spared")

		Expect(actions(applier.Prune(ctx, previous, previous[:1], options))).To(HaveExactElements(apply.Forgotten, apply.Kept))
		Expect(actions(applier.Apply(ctx, objects(settings("stale", "1"))))).To(HaveEach(apply.Created), "it is no repair")
	})

	It("keeps a CRD until its custom resources are gone", func(ctx SpecContext) {
		applier := newApplier()
		crd := applied(ctx, applier, widgetCRD(), widget(namespace, "users"))[:1]
		Expect(actions(applier.Prune(ctx, crd, nil, apply.PruneOptions{}))).To(HaveExactElements(apply.Kept))
		Expect(cluster.Client.Delete(ctx, widget(namespace, "users"))).To(Succeed())
		Expect(actions(applier.Prune(ctx, crd, nil, apply.PruneOptions{}))).To(HaveExactElements(apply.Deleted))
	})

	It("keeps a CRD whose custom resources it can no longer list", func(ctx SpecContext) {
		applier := newApplier()
		crd := applied(ctx, applier, widgetCRD(), widget(namespace, "users"))[:1]
		unserved := widgetCRD()
		unserved.Spec.Versions[0].Served = false
		Expect(applier.Apply(ctx, objects(unserved))).To(HaveLen(1))
		Eventually(ctx, func() error { return direct.Get(ctx, key("users"), widget(namespace, "users")) }).Should(MatchError(apierrors.IsNotFound, "NotFound"))
		Expect(actions(applier.Prune(ctx, crd, nil, apply.PruneOptions{}))).To(HaveExactElements(apply.Kept))
	})

	It("deletes nothing for a malformed entry, an unknown kind or another spelling of a wanted object", func(ctx SpecContext) {
		applier := newApplier()
		current := applied(ctx, applier, settings("wanted", "1"), core.Namespace(namespace))
		connection.Reset()
		Expect(actions(applier.Prune(ctx, []apply.Ref{
			{Group: "unknown.example.test", Resource: "things", Name: "a"},
			configMapRef("", namespace, ""),
			configMapRef("", namespace, "../configmaps/wanted"),
			configMapRef("mars", namespace, "wanted"),
			configMapRef("default", namespace, "wanted"),
			{Resource: "configmap", Namespace: namespace, Name: "wanted"},
			{Resource: "namespaces", Namespace: "stray", Name: namespace},
		}, current, apply.PruneOptions{}))).To(HaveExactElements(apply.Kept, apply.Forgotten, apply.Forgotten, apply.Forgotten, apply.Forgotten, apply.Forgotten))
		Expect(connection.Writes()).To(BeEmpty())
	})

	It("deletes in a confined cluster only what it sent there", func(ctx SpecContext) {
		applier := newApplier(func(o *apply.Options) {
			o.Clusters = map[string]apply.Cluster{"management": {Client: direct, Namespace: namespace}}
		})
		there := map[string]string{apply.ClusterAnnotation: "management"}
		ours := applied(ctx, applier, settings("ours", "1").WithAnnotations(there))
		Expect(cluster.Client.Apply(ctx, settings("theirs", "1").WithAnnotations(there), client.FieldOwner("someone"))).To(Succeed())
		Expect(cluster.Client.Apply(ctx, settings("unmarked", "1"), client.FieldOwner(manager))).To(Succeed())
		Expect(cluster.Client.Apply(ctx, core.ConfigMap(namespace, "default").WithData(map[string]string{"a": "b"}).WithAnnotations(there), client.FieldOwner(manager))).To(Succeed())

		Expect(actions(applier.Prune(ctx, append(ours,
			configMapRef("management", namespace, "theirs"),
			configMapRef("management", namespace, "unmarked"),
			configMapRef("management", "default", namespace),
			apply.Ref{Cluster: "management", Resource: "namespaces", Namespace: namespace, Name: namespace},
		), nil, apply.PruneOptions{}))).To(HaveExactElements(apply.Deleted, apply.Forgotten, apply.Forgotten, apply.Forgotten, apply.Forgotten))

		_, err := applier.Apply(ctx, objects(core.ConfigMap("outside", "default").WithAnnotations(there)))
		Expect(err).To(MatchError(ContainSubstring("only namespace " + namespace)))
	})
})
