package apply_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop/apply"
)

// managersClient is made as a manager makes its own.
func managersClient(ctx context.Context, options cache.Options) client.Client {
	GinkgoHelper()
	informers, err := cache.New(connection.Config, options)
	Expect(err).NotTo(HaveOccurred())
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error)
	go func() { ended <- informers.Start(running) }()
	DeferCleanup(func() error { stop(); return <-ended })
	Expect(informers.WaitForCacheSync(ctx)).To(BeTrue())
	c, err := client.New(connection.Config, client.Options{Cache: &client.CacheOptions{Reader: informers}})
	Expect(err).NotTo(HaveOccurred())
	return c
}

var _ = DescribeTable("With a manager's client, Apply writes only what differs", func(ctx SpecContext, options cache.Options, mayList bool) {
	if !mayList {
		var err error
		connection, err = cluster.ConnectWithRules(ctx, namespace, rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "create", "patch"}})
		Expect(err).NotTo(HaveOccurred())
	}
	direct = managersClient(ctx, options)
	web := deployment("web", "a") // the API server orders these ports by number, and a map by text
	web.Spec.Template.Spec.Containers[0].WithPorts(core.ContainerPort().WithContainerPort(80), core.ContainerPort().WithContainerPort(443))
	applier, wanted := newApplier(), objects(settings("a", "1"), secret("hunter2"), web)
	Expect(actions(applier.Apply(ctx, wanted))).To(HaveEach(apply.Created))

	connection.Reset()
	Expect(actions(applier.Apply(ctx, wanted))).To(HaveEach(apply.Unchanged))
	Expect(actions(newApplier().Apply(ctx, wanted))).To(HaveEach(apply.Unchanged))
	Expect(connection.Writes()).To(BeEmpty())

	Expect(edit(func(c *corev1.ConfigMap) { c.Data["value"] = "edited" })(ctx, liveConfigMap(ctx, "a"))).To(Succeed())
	Expect(actions(applier.Apply(ctx, wanted))).To(HaveExactElements(apply.Repaired, apply.Unchanged, apply.Unchanged))
},
	Entry("without the right to list", cache.Options{}, false, SpecTimeout(2*time.Minute)),
	Entry("from a cache of other labels", cache.Options{DefaultLabelSelector: labels.SelectorFromSet(labels.Set{"mine": "yes"})}, true),
	Entry("from a cache without managedFields", cache.Options{DefaultTransform: cache.TransformStripManagedFields()}, true),
)

var _ = It("makes no request for an unchanged Secret, and still sees a change on either side", func(ctx SpecContext) {
	applier := newApplier()
	Expect(applier.Apply(ctx, objects(secret("hunter2")))).To(HaveLen(1))
	connection.Reset()
	Expect(actions(applier.Apply(ctx, objects(secret("hunter2"))))).To(HaveEach(apply.Unchanged))
	Expect(connection.Requests()).NotTo(ContainElement(Satisfy(func(r envtest.Request) bool { return r.Name == "login" })))

	Expect(actions(applier.Apply(ctx, objects(secret("hunter3"))))).To(HaveEach(apply.Updated))
	Expect(cluster.Client.Apply(ctx, secret("theirs").WithLabels(map[string]string{apply.SetLabel: namespace}), client.FieldOwner(manager))).To(Succeed())
	Expect(actions(applier.Apply(ctx, objects(secret("hunter3"))))).NotTo(ContainElement(apply.Unchanged))
})
