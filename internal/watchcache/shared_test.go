package watchcache_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/kube"
	"example.com/internal/limit"
	"example.com/internal/watchcache"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

var _ = Describe("A shared watch", func() {
	const kibi = 1 << 10
	var (
		kind       = corev1.SchemeGroupVersion.WithKind("ConfigMap")
		namespace  string
		connection *envtest.Connection
		a, b       *reader
	)
	connect := func() {
		cache := newCache(connection, watchcache.Options{
			Shared: []watchcache.Shared{{Kind: kind, Namespace: namespace, Unstructured: true}},
			Limits: limit.Set{Selection: 100 * kibi, Cache: 100 * kibi, Unread: limit.Rate{Burst: 500 * kibi, PerSecond: 1}},
		})
		a, b = newReader(cache), newReader(cache)
	}
	BeforeEach(func(ctx SpecContext) {
		created := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "shared-"}}
		Expect(cluster.Client.Create(ctx, created)).To(Succeed())
		namespace, connection = created.Name, cluster.Connect()
		connect()
	})

	// put returns the object's new version.
	put := func(ctx context.Context, c client.Client, name, value string) string {
		GinkgoHelper()
		object := kube.Unstructured(kind, namespace, name)
		object.SetLabels(map[string]string{"short": fmt.Sprint(len(value) == 1)})
		object.Object["data"] = map[string]any{"key": value}
		Expect(c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("spec"))).To(Succeed())
		return object.GetResourceVersion()
	}
	value := func(ctx context.Context, r *reader, name string, opts ...client.GetOption) (string, error) {
		found, err := kube.Find[corev1.ConfigMap](ctx, r, namespace, name, opts...)
		if found == nil {
			return "absent", err
		}
		return found.Data["key"], nil
	}
	count := func(verb string) (n int) {
		for _, request := range connection.Requests() {
			if request.Verb == verb && request.Status == http.StatusOK {
				n++
			}
		}
		return n
	}
	// aroundListOf has do make the first list of a name.
	aroundListOf := func(name string, do func(*http.Request, http.RoundTripper) (*http.Response, error)) {
		var once sync.Once
		connection.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) {
				first := false
				if request.URL.Query().Get("fieldSelector") == "metadata.name="+name {
					once.Do(func() { first = true })
				}
				if first {
					return do(request, next)
				}
				return next.RoundTrip(request)
			})
		})
		connect()
	}

	It("gives an unstructured read what the API server would", func(ctx SpecContext) {
		read := func(ctx context.Context, r client.Reader) (map[string]any, error) {
			object := kube.Unstructured(kind, namespace, "a")
			if err := r.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
				return nil, err
			}
			object.SetManagedFields(nil)
			return object.Object, nil
		}
		Expect(value(ctx, b, "b")).To(Equal("absent"))
		Expect(read(ctx, a)).Error().To(MatchError(kube.IsMissing, "an absence"))
		put(ctx, cluster.Client, "a", "1")
		live, err := read(ctx, cluster.Client)
		Expect(err).NotTo(HaveOccurred())
		Eventually(ctx, read).WithArguments(a).Should(Equal(live))
		Expect(count("list")).To(Equal(2))
	})

	It("carries reads by name and by label, of metadata and in views, and wakes only whom an event concerns", func(ctx SpecContext) {
		short := func(ctx context.Context) ([]metav1.PartialObjectMetadata, error) {
			list := kube.MetadataList(kind)
			err := a.List(ctx, list, client.InNamespace(namespace), client.MatchingLabels{"short": "true"})
			return list.Items, err
		}
		noData := watchcache.View{Name: "no data", Trim: func(object client.Object) { object.(*corev1.ConfigMap).Data = nil }}
		Expect(value(ctx, a, "a", noData)).To(Equal("absent"))
		Expect(value(ctx, a, "a")).To(Equal("absent"))
		Expect(short(ctx)).To(BeEmpty())
		Expect(value(ctx, b, "b")).To(Equal("absent"))

		put(ctx, cluster.Client, "a", "1")
		Eventually(ctx, short).Should(ConsistOf(And(HaveField("Name", "a"), HaveField("ManagedFields", HaveLen(1)))))
		Expect(value(ctx, a, "a")).To(Equal("1"))
		Expect(value(ctx, a, "a", noData)).To(BeEmpty())

		put(ctx, cluster.Client, "a", "longer")
		Eventually(ctx, short).Should(BeEmpty())
		Expect(cluster.Client.Delete(ctx, kube.Metadata(kind, namespace, "a"))).To(Succeed())
		Eventually(ctx, value).WithArguments(a, "a").Should(Equal("absent"))
		Expect(b.woken()).To(BeZero())

		By("going on for the reader that is left")
		a.Close()
		put(ctx, cluster.Client, "b", "1")
		Eventually(ctx, value).WithArguments(b, "b").Should(Equal("1"))
		Expect([]int{count("list"), count("watch")}).To(Equal([]int{4, 1}))
	})

	It("goes back for what it passed while a new read was being listed", func(ctx SpecContext) {
		aroundListOf("b", func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			put(ctx, cluster.Client, "b", "1")
			put(ctx, cluster.Client, "a", "1")
			put(ctx, cluster.Client, "a", "2")
			Eventually(a.woken).Should(Equal(2))
			return response, err
		})
		Expect(value(ctx, a, "a")).To(Equal("absent"))
		Eventually(ctx, value).WithArguments(b, "b").Should(Equal("1"))
		put(ctx, cluster.Client, "b", "2")
		Eventually(ctx, value).WithArguments(b, "b").Should(Equal("2"))
		Expect(a.woken()).To(Equal(2), "the others see no event twice")
		Expect(count("list")).To(Equal(2))
	})

	It("does not undo a list that is ahead of it", func(ctx SpecContext) {
		Expect(value(ctx, a, "a")).To(Equal("absent"))
		release := connection.HoldWatches(nil)
		put(ctx, cluster.Client, "b", "1")
		put(ctx, cluster.Client, "b", "2")
		Expect(value(ctx, b, "b")).To(Equal("2"))
		put(ctx, cluster.Client, "a", "1")
		release()
		Eventually(a.woken).Should(Equal(1))
		Expect(b.woken()).To(BeZero())
	})

	It("needs no second list for a write that is made during the first", func(ctx SpecContext) {
		aroundListOf("b", func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			put(ctx, a, "b", "1")
			return next.RoundTrip(request)
		})
		Expect(value(ctx, b, "b")).To(Equal("1"))
		Expect(value(ctx, b, "b")).To(Equal("1"))
		Expect(count("list")).To(Equal(1))
	})

	It("shows a write that a list just missed, however far it lags", func(ctx SpecContext) {
		aroundListOf("b", func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			defer put(ctx, a, "b", "1")
			return next.RoundTrip(request)
		})
		DeferCleanup(connection.HoldWatches(nil))
		Expect(value(ctx, b, "b")).To(Equal("absent"))
		Expect(value(ctx, b, "b")).To(Equal("1"))
	})

	DescribeTable("is given up for all its readers", func(ctx SpecContext, doubt func(context.Context)) {
		past := put(ctx, cluster.Client, "a", "0")
		aroundListOf("restored", func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			request = request.Clone(request.Context())
			request.URL.RawQuery += "&resourceVersionMatch=Exact&resourceVersion=" + past
			return next.RoundTrip(request)
		})
		put(ctx, cluster.Client, "a", "1")
		Expect(value(ctx, a, "a")).To(Equal("1"))
		Expect(value(ctx, b, "b")).To(Equal("absent"))
		Eventually(count).WithArguments("watch").Should(Equal(1))
		DeferCleanup(connection.HoldWatches(nil))
		put(ctx, cluster.Client, "a", "2")

		doubt(ctx)
		Eventually(a.woken).ShouldNot(BeZero())
		Expect(value(ctx, a, "a")).To(Equal("2"))
	},
		Entry("when it breaks", func(context.Context) { connection.CutWatches(nil) }),
		Entry("when it does not show one reader's write", func(ctx context.Context) {
			put(ctx, b, "b", "1")
			Expect(value(ctx, b, "b")).To(Equal("1"))
		}),
		Entry("when a list is older than what it has shown, as after etcd's restore", func(ctx context.Context) {
			Expect(value(ctx, b, "restored")).To(Equal("absent"))
		}),
	)

	It("keeps nothing of a flood of other objects, and then leaves it for a watch of each read", func(ctx SpecContext) {
		Expect(value(ctx, a, "a")).To(Equal("absent"))
		Expect(value(ctx, b, "b")).To(Equal("absent"))
		for n := range 5 {
			put(ctx, cluster.Client, fmt.Sprint("flood-", n), strings.Repeat("x", 200*kibi))
			put(ctx, cluster.Client, "a", fmt.Sprint(n))
			Eventually(ctx, value).WithArguments(a, "a").Should(Equal(fmt.Sprint(n)))
		}
		Eventually(count).WithArguments("watch").Should(Equal(3))
		Expect([]int{a.woken(), b.woken(), count("list")}).To(Equal([]int{5, 0, 2}))
	})

	It("needs no more than a role that names its objects", func(ctx SpecContext) {
		var err error
		connection, err = cluster.ConnectWithRules(ctx, namespace, rbacv1.PolicyRule{
			APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"list", "watch"}, ResourceNames: []string{"a", "b"},
		})
		Expect(err).NotTo(HaveOccurred())
		connect()
		Eventually(ctx, value).WithArguments(a, "a").Should(Equal("absent"))
		Eventually(ctx, value).WithArguments(b, "b").Should(Equal("absent"))
		Eventually(count).WithArguments("watch").Should(Equal(2))
		put(ctx, cluster.Client, "a", "1")
		Eventually(a.woken).Should(Equal(1))
		Expect(value(ctx, a, "a")).To(Equal("1"))
		Expect(count("list")).To(Equal(2))
	})

	It("loses no event while readers come and go", func(ctx SpecContext) {
		var readers sync.WaitGroup
		for _, r := range []*reader{a, b} {
			readers.Go(func() {
				defer GinkgoRecover()
				for n := range 30 {
					name := fmt.Sprintf("%p-%d", r, n%3)
					var writing sync.WaitGroup
					writing.Go(func() {
						defer GinkgoRecover()
						put(ctx, cluster.Client, name, fmt.Sprint(n))
					})
					Eventually(ctx, value).WithArguments(r, name).Should(Equal(fmt.Sprint(n)))
					writing.Wait()
					r.EndRound(true)
				}
			})
		}
		readers.Wait()
	})
})
