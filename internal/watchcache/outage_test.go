package watchcache_test

import (
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/kube"
	"example.com/internal/watchcache"
)

var _ = Describe("A cache whose watch fails", func() {
	var (
		connection *envtest.Connection
		r          *reader
	)
	isWatch := func(request envtest.Request) bool { return request.Verb == "watch" }
	BeforeEach(func() {
		connection = cluster.Connect()
		r = newReader(newCache(connection, watchcache.Options{}))
	})

	It("lists again, since a watch from the old version stays silent once etcd is restored", func(ctx SpecContext) {
		// The delay gives the watch the age of one that has worked.
		connection.Inject(envtest.Fault{Match: isWatch, Effects: []envtest.Effect{{Delay: 1100 * time.Millisecond}}, Times: 1})
		DeferCleanup(connection.HoldWatches(nil))
		find := func() (*corev1.ConfigMap, error) { return kube.Find[corev1.ConfigMap](ctx, r, "default", "restored") }
		Expect(find()).To(BeNil())
		Eventually(connection.Requests).Should(ContainElement(And(Satisfy(isWatch), HaveField("Status", http.StatusOK))))

		Expect(cluster.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "restored"}})).To(Succeed())
		connection.CutWatches(nil)
		Eventually(r.woken).ShouldNot(BeZero())
		Expect(find()).NotTo(BeNil())
	})

	It("tells a reader's log, having none of its own", func(ctx SpecContext) {
		connection.Inject(envtest.Fault{Match: isWatch})
		log := gbytes.NewBuffer()
		reading := logr.NewContext(ctx, funcr.NewJSON(func(line string) { fmt.Fprintln(log, line) }, funcr.Options{}))
		for wakes := range 3 {
			Eventually(r.woken).Should(Equal(wakes))
			Expect(kube.Find[corev1.ConfigMap](reading, r, "default", "absent")).To(BeNil())
		}
		Eventually(log).Should(gbytes.Say(`cannot watch.*injected fault`))
	})
})

var _ = DescribeTable("A watch that the server ends on time may be resumed", func(ctx SpecContext, list client.ObjectList, name string) {
	live, err := kube.Connect(cluster.Config)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(live.Disconnect)
	var names []string
	options := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0", TimeoutSeconds: new(int64(3))}}
	_, err = live.Follow(ctx, list, options, func(_ watch.EventType, object client.Object) {
		names = append(names, object.GetName())
	})
	Expect(err).NotTo(HaveOccurred())
	Expect(names).To(ContainElement(name))
},
	Entry("of a built-in kind", &corev1.NamespaceList{}, "default"),
	Entry("of a custom resource", &configv1.InfrastructureList{}, "cluster"),
	Entry("of metadata", kube.MetadataList(configv1.GroupVersion.WithKind("Infrastructure")), "cluster"),
	Entry("of unstructured objects", kube.UnstructuredList(corev1.SchemeGroupVersion.WithKind("Namespace")), "default"),
)
