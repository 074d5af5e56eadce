package watchcache_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/kube"
	"example.com/internal/testing/suite"
	"example.com/internal/watchcache"
)

var cluster *envtest.Cluster

func TestMain(m *testing.M) { suite.Main(m) }

func TestWatchCache(t *testing.T) {
	suite.SkipIfShort(t)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "watchcache")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	var err error
	cluster, err = envtest.Start(ctx, envtest.Options{NoSimulator: true, AddToScheme: apiextensionsv1.AddToScheme})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
})

// reader is one controller's client, with a count of the times it was woken.
type reader struct {
	*watchcache.Client

	wakes atomic.Int32
}

func newReader(cache *watchcache.Cache) *reader {
	r := &reader{}
	r.Client = cache.Client(func() { r.wakes.Add(1) })
	return r
}

func (r *reader) woken() int { return int(r.wakes.Load()) }

func newCache(connection *envtest.Connection, options watchcache.Options) *watchcache.Cache {
	GinkgoHelper()
	live, err := kube.Connect(connection.Config, kube.API{
		GroupVersion: "k8s.cni.cncf.io/v1", Namespaced: []string{"NetworkAttachmentDefinition"}, Plural: "network-attachment-definitions",
	})
	Expect(err).NotTo(HaveOccurred())
	cache := watchcache.New(context.Background(), live, options)
	DeferCleanup(live.Disconnect)
	DeferCleanup(cache.Close)
	return cache
}

var _ = Describe("A cache", func() {
	var (
		namespace  string
		connection *envtest.Connection
		cache      *watchcache.Cache
		r          *reader
	)
	BeforeEach(func(ctx SpecContext) {
		created := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "cache-"}}
		Expect(cluster.Client.Create(ctx, created)).To(Succeed())
		namespace, connection = created.Name, cluster.Connect()
		cache = newCache(connection, watchcache.Options{WatchCRDs: true})
		r = newReader(cache)
	})

	configMap := func(name, value string) *corev1.ConfigMap {
		return &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"ours": "yes"}},
			Data:       map[string]string{"key": value},
		}
	}
	value := func(ctx context.Context, r *reader, name string, opts ...client.GetOption) (string, error) {
		found, err := kube.Find[corev1.ConfigMap](ctx, r, namespace, name, opts...)
		if found == nil {
			return "absent", err
		}
		return found.Data["key"], nil
	}
	ours := func(ctx context.Context) (names []string, err error) {
		var list corev1.ConfigMapList
		err = r.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{"ours": "yes"})
		for _, item := range list.Items {
			names = append(names, item.Name)
		}
		return names, err
	}
	verbs := func(verb string) func() int {
		return func() (n int) {
			for _, request := range connection.Requests() {
				if request.Verb == verb && request.Status == http.StatusOK {
					n++
				}
			}
			return n
		}
	}

	It("serves repeated reads from one watch, and wakes the reader on a change", func(ctx SpecContext) {
		Expect(value(ctx, r, "a")).To(Equal("absent"))
		Expect(cluster.Client.Create(ctx, configMap("a", "1"))).To(Succeed())
		Eventually(r.woken).Should(Equal(1))
		Expect(value(ctx, r, "a")).To(Equal("1"))
		Expect(value(ctx, newReader(cache), "a")).To(Equal("1"))

		Expect(cluster.Client.Delete(ctx, configMap("a", ""))).To(Succeed())
		Eventually(r.woken).Should(Equal(2))
		Expect(value(ctx, r, "a")).To(Equal("absent"))
		Expect(connection.Requests()).To(HaveExactElements(HaveField("Verb", "list"), HaveField("Verb", "watch")))
	})

	It("hands out copies", func(ctx SpecContext) {
		Expect(cluster.Client.Create(ctx, configMap("a", "1"))).To(Succeed())
		found, err := kube.Find[corev1.ConfigMap](ctx, r, namespace, "a")
		Expect(err).NotTo(HaveOccurred())
		found.Data["key"] = "scribbled"
		Expect(value(ctx, r, "a")).To(Equal("1"))
	})

	It("wakes only for what the reader asked about, even on a shared watch", func(ctx SpecContext) {
		cache = newCache(connection, watchcache.Options{Widen: func(scope watchcache.Scope) watchcache.Scope {
			scope.Name = ""
			return scope
		}})
		Expect(cluster.Client.Create(ctx, configMap("a", "1"))).To(Succeed())
		every, existence, other := newReader(cache), newReader(cache), newReader(cache)
		Expect(value(ctx, every, "a")).To(Equal("1"))
		Expect(value(ctx, existence, "a", watchcache.Existence())).To(Equal("1"))
		Expect(value(ctx, other, "b")).To(Equal("absent"))

		Expect(cluster.Client.Update(ctx, configMap("a", "2"))).To(Succeed())
		Eventually(ctx, value).WithArguments(every, "a").Should(Equal("2"))
		Expect([]int{every.woken(), existence.woken(), other.woken()}).To(Equal([]int{1, 0, 0}))
		Expect(verbs("watch")()).To(Equal(1))
	})

	It("never shows less than its own writes, however far the watch lags", func(ctx SpecContext) {
		Expect(ours(ctx)).To(BeEmpty())
		DeferCleanup(connection.HoldWatches(nil))

		Expect(r.Create(ctx, configMap("a", "1"))).To(Succeed())
		Expect(ours(ctx)).To(ConsistOf("a"))
		unlabelled := configMap("a", "2")
		unlabelled.Labels = nil
		Expect(r.Update(ctx, unlabelled)).To(Succeed())
		Expect(ours(ctx)).To(BeEmpty())

		Expect(value(ctx, r, "a")).To(Equal("2"))
		Expect(r.Delete(ctx, configMap("a", ""))).To(Succeed())
		Expect(value(ctx, r, "a")).To(Equal("absent"))
	})

	It("shows a write whose response was lost", func(ctx SpecContext) {
		Expect(ours(ctx)).To(BeEmpty())
		DeferCleanup(connection.HoldWatches(nil))
		connection.Inject(envtest.Fault{Match: envtest.Request.IsWrite, Effects: []envtest.Effect{{Landed: true, Drop: true}}, Times: 1})
		Expect(r.Create(ctx, configMap("a", "1"))).NotTo(Succeed())
		Expect(ours(ctx)).To(ConsistOf("a"))
	})

	It("catches up after a conflict", func(ctx SpecContext) {
		stale := configMap("a", "1")
		Expect(cluster.Client.Create(ctx, stale)).To(Succeed())
		Expect(value(ctx, r, "a")).To(Equal("1"))
		DeferCleanup(connection.HoldWatches(nil))
		Expect(cluster.Client.Update(ctx, configMap("a", "theirs"))).To(Succeed())
		Expect(r.Update(ctx, stale)).To(MatchError(apierrors.IsConflict, "a conflict"))
		Expect(value(ctx, r, "a")).To(Equal("theirs"))
	})

	It("misses nothing that happened while its watch was broken", func(ctx SpecContext) {
		Expect(cluster.Client.Create(ctx, configMap("goes", ""))).To(Succeed())
		Expect(ours(ctx)).To(ConsistOf("goes"))
		Eventually(verbs("watch")).Should(Equal(1))
		release := connection.HoldWatches(nil)
		Expect(cluster.Client.Create(ctx, configMap("comes", ""))).To(Succeed())
		Expect(cluster.Client.Delete(ctx, configMap("goes", ""))).To(Succeed())
		connection.CutWatches(nil)
		release()

		Eventually(r.woken).ShouldNot(BeZero())
		Eventually(ctx, ours).Should(ConsistOf("comes"))
	})

	It("fails a read rather than serve what it can no longer keep current", func(ctx SpecContext) {
		Expect(ours(ctx)).To(BeEmpty())
		Eventually(verbs("watch")).Should(Equal(1))
		lift := connection.Inject(envtest.Fault{})
		connection.CutWatches(nil)
		Eventually(r.woken).ShouldNot(BeZero())
		Expect(ours(ctx)).Error().To(MatchError(apierrors.IsInternalError, "status 500"))
		lift()
		Expect(ours(ctx)).To(BeEmpty())
	})

	It("lists in pages", func(ctx SpecContext) {
		for n := range 501 {
			Expect(cluster.Client.Create(ctx, configMap(fmt.Sprintf("%03d", n), ""))).To(Succeed())
		}
		Expect(ours(ctx)).To(HaveLen(501))
		Expect(verbs("list")()).To(Equal(2))
	})

	It("ends a watch that a whole run has not read, but not after a run that failed", func(ctx SpecContext) {
		Expect(value(ctx, r, "a")).To(Equal("absent"))
		r.EndRound(true)
		r.EndRound(false)
		Expect(value(ctx, r, "a")).To(Equal("absent"))
		Expect(verbs("list")()).To(Equal(1))

		r.EndRound(true)
		r.EndRound(true)
		Expect(value(ctx, r, "a")).To(Equal("absent"))
		Expect(verbs("list")()).To(Equal(2))
	})

	It("asks nothing about a missing API, and wakes when it appears", func(ctx SpecContext) {
		kind := schema.GroupVersionKind{Group: "k8s.cni.cncf.io", Version: "v1", Kind: "NetworkAttachmentDefinition"}
		list := func(ctx context.Context) error { return r.List(ctx, kube.MetadataList(kind)) }
		Expect(list(ctx)).To(MatchError(meta.IsNoMatchError, "no such kind"))
		lists := len(connection.Requests())
		Expect(list(ctx)).To(MatchError(meta.IsNoMatchError, "no such kind"))
		Expect(connection.Requests()[lists:]).NotTo(ContainElement(HaveField("Verb", "list")))

		Expect(cluster.Client.Create(ctx, &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: "network-attachment-definitions." + kind.Group},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: kind.Group, Scope: apiextensionsv1.NamespaceScoped,
				Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: "network-attachment-definitions"},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
					Name: kind.Version, Served: true, Storage: true,
					Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
				}},
			},
		})).To(Succeed())
		Eventually(r.woken).ShouldNot(BeZero())
		Eventually(ctx, list).Should(Succeed())
	})

	It("asks again, after a run that failed, for a missing API that no CRD brings", func(ctx SpecContext) {
		lift := connection.Inject(envtest.Fault{
			Match: func(r envtest.Request) bool { return r.Resource == "configmaps" }, Effects: []envtest.Effect{{Status: http.StatusNotFound}},
		})
		Expect(ours(ctx)).Error().To(MatchError(meta.IsNoMatchError, "no such kind"))
		lift()
		r.EndRound(false)
		Expect(ours(ctx)).To(BeEmpty())
	})

	It("says so when it can list but not watch, and lists less and less often", func(ctx SpecContext) {
		limited, err := cluster.ConnectWithRules(ctx, namespace, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"list"}})
		Expect(err).NotTo(HaveOccurred())
		live, err := kube.Connect(limited.Config)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(live.Disconnect)
		log := gbytes.NewBuffer()
		cache := watchcache.New(logr.NewContext(ctx, funcr.NewJSON(func(line string) { fmt.Fprintln(log, line) }, funcr.Options{})), live, watchcache.Options{})
		defer cache.Close()
		r := newReader(cache)
		for wakes := range 3 {
			Eventually(r.woken).Should(Equal(wakes))
			Expect(value(ctx, r, "a")).To(Equal("absent"))
		}
		Eventually(log).Should(gbytes.Say(`cannot watch.*forbidden.*"kind":"ConfigMap","pause":"4s"`))
	})

	It("reads by name where its role allows no list", func(ctx SpecContext) {
		Expect(cluster.Client.Create(ctx, configMap("a", "1"))).To(Succeed())
		limited, err := cluster.ConnectWithRules(ctx, namespace, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get"}})
		Expect(err).NotTo(HaveOccurred())
		Eventually(ctx, value).WithArguments(newReader(newCache(limited, watchcache.Options{})), "a").Should(Equal("1"))
	})

	It("leaves no goroutine when closed", func(ctx SpecContext) {
		before := goleak.IgnoreCurrent()
		live, err := kube.Connect(connection.Config)
		Expect(err).NotTo(HaveOccurred())
		cache := watchcache.New(ctx, live, watchcache.Options{})
		Expect(value(ctx, newReader(cache), "a")).To(Equal("absent"))
		cache.Close()
		live.Disconnect()
		Eventually(func() error { return goleak.Find(before) }).Should(Succeed())
	})
})
