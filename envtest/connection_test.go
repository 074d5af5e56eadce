package envtest_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

func clientOf(connection *envtest.Connection) client.WithWatch {
	GinkgoHelper()
	c, err := client.NewWithWatch(connection.Config, client.Options{Scheme: cluster.Client.Scheme(), Mapper: cluster.Client.RESTMapper()})
	Expect(err).NotTo(HaveOccurred())
	return c
}

var _ = Describe("a connection", func() {
	var connection *envtest.Connection
	var c client.WithWatch
	var note *corev1.ConfigMap
	BeforeEach(func(ctx SpecContext) {
		connection = cluster.Connect()
		c = clientOf(connection)
		note = create(ctx, &corev1.ConfigMap{ObjectMeta: named("default", "note")})
	})
	write := func(ctx context.Context, text string) error {
		return c.Patch(ctx, note, client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, `{"data":{"text":%q}}`, text)))
	}
	stored := func(ctx context.Context) string {
		return read(ctx, cluster.Client, &corev1.ConfigMap{ObjectMeta: named("default", "note")}).Data["text"]
	}

	It("logs each request with its status, and finds write loops", func(ctx SpecContext) {
		Expect(c.Create(ctx, &corev1.ConfigMap{ObjectMeta: named("default", "note")})).NotTo(Succeed())
		Expect(c.Create(ctx, widget("shop", "trial"), client.DryRunAll)).To(Succeed())
		Expect(connection.Requests()).To(Equal([]envtest.Request{
			{Verb: "create", Resource: "configmaps", Namespace: "default", Name: "note", Status: http.StatusConflict},
			{Verb: "create", Group: "example.test", Resource: "widgets", Namespace: "shop", Name: "trial", DryRun: true, Status: http.StatusCreated},
		}))
		Expect(connection.Writes()).To(HaveLen(1))
		for range 3 {
			Expect(write(ctx, "same")).To(Succeed())
		}
		Expect(connection.CheckWriteLoops(3)).To(Succeed())
		Expect(connection.CheckWriteLoops(2)).To(MatchError(ContainSubstring("configmaps default/note was written 3 times")))
		connection.Reset()
		Expect(connection.Requests()).To(BeEmpty())
	})

	DescribeTable("spoils one write", func(ctx SpecContext, effect envtest.Effect, outcome OmegaMatcher, left string) {
		connection.Inject(envtest.Fault{Match: envtest.Request.IsWrite, Effects: []envtest.Effect{effect}, Times: 1})
		Expect(lookUp(c, note)(ctx)).To(Succeed())
		Expect(write(ctx, "first")).To(outcome)
		Expect(stored(ctx)).To(Equal(left))
		Expect(write(ctx, "second")).To(Succeed())
	},
		Entry("with a conflict", envtest.Effect{Status: 409}, MatchError(apierrors.IsConflict, "IsConflict"), ""),
		Entry("with throttling", envtest.Effect{Status: 429}, MatchError(apierrors.IsTooManyRequests, "IsTooManyRequests"), ""),
		Entry("by dropping it", envtest.Effect{Drop: true}, MatchError(syscall.ECONNRESET), ""),
		Entry("by losing its response", envtest.Effect{Drop: true, Landed: true}, MatchError(syscall.ECONNRESET), "first"),
		Entry("with a time-out after it landed", envtest.Effect{Status: 504, Landed: true}, MatchError(apierrors.IsTimeout, "IsTimeout"), "first"),
		Entry("with a short delay", envtest.Effect{Delay: time.Millisecond}, Succeed(), "first"),
	)

	It("delays a request past its deadline", func(ctx SpecContext) {
		lift := connection.Inject(envtest.Fault{Effects: []envtest.Effect{{Delay: time.Hour}}})
		short, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
		defer cancel()
		Expect(write(short, "late")).To(MatchError(context.DeadlineExceeded))
		Expect(stored(ctx)).To(BeEmpty())
		lift()
		Expect(write(ctx, "prompt")).To(Succeed())
	})

	It("fails a seeded share of requests, whatever their order", func(ctx SpecContext) {
		var names []string
		for n := range 200 {
			names = append(names, fmt.Sprint("absent-", n))
		}
		failures := func(seed uint64) (failed []string) {
			defer connection.Inject(envtest.Fault{Rate: 0.2, Seed: seed})()
			for _, name := range names {
				if apierrors.IsInternalError(lookUp(c, &corev1.ConfigMap{ObjectMeta: named("default", name)})(ctx)) {
					failed = append(failed, name)
				}
			}
			return slices.Sorted(slices.Values(failed))
		}
		first := failures(1)
		Expect(len(first)).To(BeNumerically("~", 40, 15))
		slices.Reverse(names)
		Expect(failures(1)).To(Equal(first))
		Expect(failures(2)).NotTo(Equal(first))
	})

	It("calls a hook after the writes that changed something", func(ctx SpecContext) {
		var changes []string
		connection.AfterChange(func(r envtest.Request) { changes = append(changes, r.String()) })
		Expect(write(ctx, "one")).To(Succeed())
		Expect(write(ctx, "one")).To(Succeed())
		Expect(c.Create(ctx, &corev1.ConfigMap{ObjectMeta: named("default", "note")})).NotTo(Succeed())
		node := read(ctx, c, &corev1.Node{ObjectMeta: named("", "node-0")})
		Expect(c.Status().Update(ctx, node)).To(Succeed())
		node.Status.NodeInfo.BootID += "1"
		Expect(c.Status().Update(ctx, node)).To(Succeed())
		connection.Inject(envtest.Fault{Effects: []envtest.Effect{{Drop: true, Landed: true}}})
		Expect(c.Delete(ctx, note)).NotTo(Succeed())
		Expect(changes).To(Equal([]string{"patch configmaps default/note", "update nodes/status node-0", "delete configmaps default/note"}))
	})

	Describe("with a watch", func() {
		follow := func(ctx context.Context, c client.WithWatch) <-chan watch.Event {
			stream, err := c.Watch(ctx, &corev1.ConfigMapList{}, client.InNamespace("default"), client.MatchingFields{"metadata.name": "note"},
				&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: note.ResourceVersion}})
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(stream.Stop)
			return stream.ResultChan()
		}

		It("holds its events back until they are released", func(ctx SpecContext) {
			held, free := follow(ctx, c), follow(ctx, cluster.Client)
			release := connection.HoldWatches(func(r envtest.Request) bool { return r.Resource == "configmaps" })
			for _, text := range []string{"one", "two"} {
				Expect(write(ctx, text)).To(Succeed())
				Eventually(ctx, free).Should(Receive())
			}
			Expect(held).NotTo(Receive())
			release()
			for _, text := range []string{"one", "two"} {
				Eventually(ctx, held).Should(Receive(HaveField("Object.Data", HaveKeyWithValue("text", text))))
			}
		})

		It("cuts only the chosen ones, even while they are held", func(ctx SpecContext) {
			events := follow(ctx, c)
			connection.CutWatches(func(r envtest.Request) bool { return r.Resource == "secrets" })
			Expect(write(ctx, "one")).To(Succeed())
			Eventually(ctx, events).Should(Receive())
			connection.HoldWatches(nil)
			Expect(write(ctx, "two")).To(Succeed())
			connection.CutWatches(nil)
			Eventually(ctx, events).Should(BeClosed())
		})
	})

	Describe("with limited rights", func() {
		forbidden := MatchError(apierrors.IsForbidden, "IsForbidden")
		readNotes := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get"}}

		It("has those of a ServiceAccount", func(ctx SpecContext) {
			c = clientOf(cluster.ConnectAs("default", "reader"))
			Expect(lookUp(c, note)(ctx)).To(forbidden)
			create(ctx, &rbacv1.Role{ObjectMeta: named("default", "reader"), Rules: []rbacv1.PolicyRule{readNotes}})
			create(ctx, &rbacv1.RoleBinding{
				ObjectMeta: named("default", "reader"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "reader"},
				Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "default", Name: "reader"}},
			})
			Eventually(ctx, lookUp(c, note)).Should(Succeed())
			Expect(write(ctx, "text")).To(forbidden)
		})

		DescribeTable("has those of some rules", func(ctx SpecContext, namespace string, elsewhere OmegaMatcher) {
			limited, err := cluster.ConnectWithRules(ctx, namespace, readNotes)
			Expect(err).NotTo(HaveOccurred())
			c = clientOf(limited)
			Expect(lookUp(c, note)(ctx)).To(Succeed())
			Expect(write(ctx, "text")).To(forbidden)
			Expect(lookUp(c, &corev1.ConfigMap{ObjectMeta: named("kube-system", "bootstrap")})(ctx)).To(elsewhere)
		},
			Entry("in one namespace", "default", forbidden),
			Entry("everywhere", "", Succeed()),
		)
	})
})
