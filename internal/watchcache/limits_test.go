package watchcache_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/kube"
	"example.com/internal/limit"
	"example.com/internal/watchcache"
)

var _ = Describe("Limits", func() {
	const kibi = 1 << 10
	var (
		namespace  string
		connection *envtest.Connection
	)
	BeforeEach(func(ctx SpecContext) {
		created := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "limits-"}}
		Expect(cluster.Client.Create(ctx, created)).To(Succeed())
		namespace, connection = created.Name, cluster.Connect()
	})
	add := func(ctx context.Context, group string, bytes int) *corev1.ConfigMap {
		added := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: group + "-", Labels: map[string]string{"group": group}},
			Data:       map[string]string{"key": strings.Repeat("x", bytes)},
		}
		Expect(cluster.Client.Create(ctx, added)).To(Succeed())
		return added
	}
	count := func(ctx context.Context, r client.Reader, group string, opts ...client.ListOption) (int, error) {
		var list corev1.ConfigMapList
		err := r.List(ctx, &list, append(opts, client.InNamespace(namespace), client.MatchingLabels{"group": group})...)
		return len(list.Items), err
	}
	get := func(ctx context.Context, r client.Reader, name string) error {
		_, err := kube.Find[corev1.ConfigMap](ctx, r, namespace, name)
		return err
	}
	exceed := func(text string) OmegaMatcher {
		return And(MatchError(limit.Exceeded, "a limit"), MatchError(ContainSubstring(text)), Not(MatchError(kube.IsMissing, "an absence")))
	}
	connect := func(config *rest.Config) *kube.Connection {
		live, err := kube.Connect(config)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(live.Disconnect)
		return live
	}

	It("fail a read that outgrows its room, never serve a part of it, and recover", func(ctx SpecContext) {
		r := newReader(newCache(connection, watchcache.Options{Limits: limit.Set{Selection: 250 * kibi, Cache: 350 * kibi}}))
		add(ctx, "a", 100*kibi)
		add(ctx, "a", 100*kibi)
		Expect(count(ctx, r, "a")).To(Equal(2))
		third := add(ctx, "a", 100*kibi)
		Eventually(r.woken).ShouldNot(BeZero())
		connection.Reset()
		for range 20 {
			Expect(count(ctx, r, "a")).Error().To(exceed("256000 bytes of memory for the objects of kind ConfigMap in namespace " + namespace + " with labels group=a"))
		}
		Expect(len(connection.Requests())).To(BeNumerically("<", 10), "a refusal is remembered")
		Expect(cluster.Client.Delete(ctx, third)).To(Succeed())
		Eventually(ctx, count).WithArguments(r, "a").Should(Equal(2))

		By("sharing the cache's room, except with small reads")
		add(ctx, "b", 200*kibi)
		add(ctx, "c", 140*kibi)
		add(ctx, "d", 30*kibi)
		Expect(count(ctx, r, "b")).Error().To(exceed("all else that is watched"))
		Expect(count(ctx, r, "c")).To(Equal(1))
		Expect(count(ctx, r, "d")).To(Equal(1))
		r.Close()
		Expect(count(ctx, r, "b")).To(Equal(1))
	})

	It("shorten the pages of large objects, and count only what a view keeps", func(ctx SpecContext) {
		for range 10 {
			add(ctx, "a", 1000*kibi)
		}
		connection.Config.Wrap(limit.Transport(limit.For(true).Traffic))
		live := connect(connection.Config)
		Expect(count(ctx, live, "a")).Error().To(exceed("one answer"))
		noData := watchcache.View{Name: "no data", Trim: func(object client.Object) { object.(*corev1.ConfigMap).Data = nil }}
		cached := newReader(newCache(connection, watchcache.Options{Limits: limit.Set{Selection: 100 * kibi, Cache: 100 * kibi}}))
		for _, r := range []client.Reader{watchcache.Bounded(live, 100*kibi), cached} {
			Expect(count(ctx, r, "a", noData)).To(Equal(10))
			Expect(count(ctx, r, "a")).Error().To(exceed("bytes of memory"))
		}
	})

	It("hold back the traffic beyond a burst", func(ctx SpecContext) {
		large := add(ctx, "a", 200*kibi)
		connection.Config.Wrap(limit.Transport(limit.Rate{Burst: 300 * kibi, PerSecond: 1}))
		live := connect(connection.Config)
		Expect(get(ctx, live, large.Name)).To(Succeed())
		short, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
		defer cancel()
		Expect(get(short, live, large.Name)).To(MatchError(context.DeadlineExceeded))
	})

	It("end the watches that only failed runs began, and keep those of the last good one", func(ctx SpecContext) {
		r := newReader(newCache(connection, watchcache.Options{}))
		Expect(get(ctx, r, "needed")).To(Succeed())
		r.EndRound(true)
		for n := range 10 {
			Expect(get(ctx, r, fmt.Sprint("missing-", n))).To(Succeed())
			r.EndRound(false)
		}
		lists := func(name string) (n int) {
			connection.Reset()
			Expect(get(ctx, r, name)).To(Succeed())
			for _, request := range connection.Requests() {
				if request.Verb == "list" {
					n++
				}
			}
			return n
		}
		Expect([]int{lists("needed"), lists("missing-9"), lists("missing-5")}).To(Equal([]int{0, 0, 1}))
	})

	It("refuse a run more watches than it may have, but not the next run its own", func(ctx SpecContext) {
		r := newReader(newCache(connection, watchcache.Options{Limits: limit.Set{Watches: 2}}))
		Expect(get(ctx, r, "a")).To(Succeed())
		Expect(get(ctx, r, "b")).To(Succeed())
		Expect(get(ctx, r, "c")).To(exceed("2 watches"))
		r.EndRound(false)
		Expect(get(ctx, r, "c")).To(Succeed())
	})

	It("spend one request on an unknown group, none on a malformed one, and stop with the context", func(ctx SpecContext) {
		mapper := connect(connection.Config).RESTMapper()
		kindFor := func(ctx context.Context, group string) (schema.GroupVersionKind, error) {
			return kube.KindFor(ctx, mapper, schema.GroupVersionResource{Group: group, Resource: "poddisruptionbudgets"})
		}
		Expect(kindFor(ctx, "unknown.test")).Error().To(MatchError(meta.IsNoMatchError, "no such kind"))
		Expect(kindFor(ctx, "..")).Error().To(MatchError(meta.IsNoMatchError, "no such kind"))
		Expect(connection.Requests()).To(HaveLen(1))
		Expect(kindFor(ctx, "policy")).To(Equal(schema.GroupVersionKind{Group: "policy", Version: "v1", Kind: "PodDisruptionBudget"}))

		stopping, stop := context.WithCancel(ctx)
		defer stop()
		connection.Inject(envtest.Fault{Match: func(envtest.Request) bool { stop(); return true }, Effects: []envtest.Effect{{Delay: time.Hour}}})
		Expect(kindFor(stopping, "hanging.test")).Error().To(MatchError(context.Canceled))
		Expect(kindFor(ctx, "policy")).Error().NotTo(HaveOccurred())
	})

	It("leave no goroutine for a client certificate in files, and follow its renewal", func(ctx SpecContext) {
		config, folder := rest.CopyConfig(cluster.Config), GinkgoT().TempDir()
		good := config.TLSClientConfig
		Expect(good.CertData).NotTo(BeEmpty())
		config.CertData, config.KeyData, config.CertFile, config.KeyFile = nil, nil, filepath.Join(folder, "tls.crt"), filepath.Join(folder, "tls.key")
		Expect(kube.Connect(config)).Error().To(MatchError(ContainSubstring(config.CertFile)))
		write := func(certificate, key []byte) {
			Expect(os.WriteFile(config.CertFile, certificate, 0o600)).To(Succeed())
			Expect(os.WriteFile(config.KeyFile, key, 0o600)).To(Succeed())
		}
		stranger, strangersKey, err := cert.GenerateSelfSignedCertKey("stranger", nil, nil)
		Expect(err).NotTo(HaveOccurred())
		write(stranger, strangersKey)

		before := goleak.IgnoreCurrent()
		live := connect(config)
		Expect(get(ctx, live, "a")).To(Or(MatchError(apierrors.IsUnauthorized, "401"), MatchError(apierrors.IsForbidden, "403")))
		write(good.CertData, good.KeyData)
		Eventually(ctx, get).WithArguments(live, "a").Should(Succeed())
		live.Disconnect()
		Eventually(func() error { return goleak.Find(before) }).Should(Succeed())
		runtime.KeepAlive(live)
	})
})
