package catalog_test

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop/catalog"
	"example.com/netop/catalog/v1alpha1"
)

func TestMain(m *testing.M) { suite.Main(m, "Example") }

func TestCatalog(t *testing.T) {
	suite.SkipIfShort(t)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "catalog")
}

const (
	imageSpec     = `{sourceType: grpc, image: example.invalid/catalog:v1}`
	configMapSpec = `{sourceType: configmap, configMap: content}`
	addressSpec   = `{sourceType: grpc, address: "catalog.example.invalid:50051"}`
)

var (
	cluster *envtest.Cluster
	// Each spec has its own. The namespace enforces the restricted Pod Security level.
	namespace  string
	connection *envtest.Connection
	clock      *clocktesting.FakeClock
)

// startCluster takes Operator Lifecycle Manager's own CRD if NETOP_CATALOG_CRD names its file.
func startCluster(ctx context.Context) (*envtest.Cluster, error) {
	options := envtest.Options{NoSimulator: true, AddToScheme: v1alpha1.AddToScheme}
	if file := os.Getenv("NETOP_CATALOG_CRD"); file != "" {
		options.Files = []string{file}
	} else if crd, err := v1alpha1.CRD(); err != nil {
		return nil, err
	} else {
		options.Objects = []client.Object{crd}
	}
	return envtest.Start(ctx, options)
}

var _ = BeforeSuite(func(ctx SpecContext) {
	var err error
	cluster, err = startCluster(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
})

var _ = BeforeEach(func(ctx SpecContext) {
	created := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "spec-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}}
	Expect(cluster.Client.Create(ctx, created)).To(Succeed())
	namespace, connection, clock = created.Name, cluster.Connect(), clocktesting.NewFakeClock(time.Now().Truncate(time.Second))
})

func images() catalog.PodOptions {
	return catalog.PodOptions{ConfigMapServerImage: "example.invalid/server:1", OPMImage: "example.invalid/opm@sha256:1", UtilityImage: "example.invalid/utility:1"}
}

func unreachable(context.Context, string, string) (net.Conn, error) {
	return nil, errors.New("no route")
}

type controller struct{ *catalog.Controller }

// newController dials nothing, unless adjust says otherwise.
func newController(adjust ...func(*catalog.Options)) controller {
	GinkgoHelper()
	options := catalog.Options{Config: connection.Config, Namespace: namespace, Pods: images(), Dialer: unreachable, Clock: clock, Logger: GinkgoLogr}
	options.NoLease = true // its renewals would show in the log of requests
	for _, f := range adjust {
		f(&options)
	}
	c, err := catalog.New(options)
	Expect(err).NotTo(HaveOccurred())
	return controller{c}
}

func withPolicies(o *catalog.Options) { o.NetworkPolicies = true }

func (c controller) run() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	done.Go(func() { _ = c.Start(ctx) })
	return func() { cancel(); done.Wait() }
}

func (c controller) start() (stop func()) {
	stop = c.run()
	DeferCleanup(stop)
	return stop
}

func (c controller) try(ctx context.Context, source client.Object) error {
	_, err := c.Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(source)})
	return err
}

// ensure runs a pass, and checks that a second writes nothing. It returns the first one's writes and wish to run again.
func (c controller) ensure(ctx context.Context, source client.Object) (writes []string, again time.Duration) {
	GinkgoHelper()
	connection.Reset()
	result, err := c.Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(source)})
	Expect(err).NotTo(HaveOccurred())
	for _, write := range connection.Writes() {
		writes = append(writes, write.Verb+" "+write.Resource)
	}
	connection.Reset()
	Expect(c.try(ctx, source)).To(Succeed())
	Expect(connection.Writes()).To(BeEmpty())
	return writes, result.RequeueAfter
}

func (c controller) writes(ctx context.Context, source client.Object) []string {
	GinkgoHelper()
	writes, _ := c.ensure(ctx, source)
	return writes
}

func parse[T any](text string) (parsed T) {
	if err := yaml.UnmarshalStrict([]byte(text), &parsed); err != nil {
		panic(err)
	}
	return parsed
}

func named[T any, P interface {
	*T
	client.Object
}](name string) P {
	o := P(new(T))
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}

func source(name, spec string) *v1alpha1.CatalogSource {
	s := named[v1alpha1.CatalogSource](name)
	s.Spec = parse[v1alpha1.Spec](spec)
	return s
}

func create[T client.Object](ctx context.Context, o T) T {
	GinkgoHelper()
	Expect(cluster.Client.Create(ctx, o)).To(Succeed())
	return o
}

func remove(ctx context.Context, o client.Object) {
	GinkgoHelper()
	Expect(cluster.Client.Delete(ctx, o)).To(Succeed())
}

func mergePatch(text string) client.Patch {
	body, err := yaml.YAMLToJSON([]byte(text))
	Expect(err).NotTo(HaveOccurred())
	return client.RawPatch(types.MergePatchType, body)
}

func patch(ctx context.Context, o client.Object, text string) {
	GinkgoHelper()
	Expect(cluster.Client.Patch(ctx, o, mergePatch(text))).To(Succeed())
}

func setStatus(ctx context.Context, o client.Object, text string) {
	GinkgoHelper()
	Expect(cluster.Client.Status().Patch(ctx, o, mergePatch(`{status: `+text+`}`))).To(Succeed())
}

func get[T any, P interface {
	*T
	client.Object
}](ctx context.Context, name string) P {
	GinkgoHelper()
	o := named[T, P](name)
	Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(o), o)).To(Succeed())
	return o
}

func statusOf(s client.Object) func(context.Context) v1alpha1.Status {
	return func(ctx context.Context) v1alpha1.Status { return get[v1alpha1.CatalogSource](ctx, s.GetName()).Status }
}

func haveReason(reason v1alpha1.Reason, message string) OmegaMatcher {
	return And(HaveField("Reason", reason), HaveField("Message", MatchRegexp(message)))
}

func beWell() OmegaMatcher { return haveReason("", "^$") }

func beInState(state string) OmegaMatcher {
	return HaveField("ConnectionState", HaveValue(HaveField("LastObservedState", state)))
}

func pods(ctx context.Context) []corev1.Pod {
	GinkgoHelper()
	var list corev1.PodList
	Expect(cluster.Client.List(ctx, &list, client.InNamespace(namespace))).To(Succeed())
	return list.Items
}

// podOtherThan returns the only Pod besides the given ones.
func podOtherThan(ctx context.Context, known ...*corev1.Pod) *corev1.Pod {
	GinkgoHelper()
	others := slices.DeleteFunc(pods(ctx), func(pod corev1.Pod) bool {
		return slices.ContainsFunc(known, func(k *corev1.Pod) bool { return k.UID == pod.UID })
	})
	Expect(others).To(HaveLen(1))
	return &others[0]
}

func beOnly(pod *corev1.Pod) OmegaMatcher { return ConsistOf(HaveField("UID", pod.UID)) }

// schedule puts a Pod on a node that has no kubelet, where it stays Terminating unless it is deleted without grace.
func schedule(ctx context.Context, pod *corev1.Pod) *corev1.Pod {
	GinkgoHelper()
	Expect(cluster.Client.SubResource("binding").Create(ctx, pod, &corev1.Binding{Target: corev1.ObjectReference{Name: "node-3"}})).To(Succeed())
	return pod
}

func makeReady(ctx context.Context, pod *corev1.Pod, imageID string) {
	GinkgoHelper()
	setStatus(ctx, pod, `{phase: Running, conditions: [{type: Ready, status: "True"}], containerStatuses: [{name: registry-server, imageID: "`+imageID+`"}]}`)
}

func requests(resource string, verbs ...string) func(envtest.Request) bool {
	return func(r envtest.Request) bool { return r.Resource == resource && slices.Contains(verbs, r.Verb) }
}

func count(match func(envtest.Request) bool) func() int {
	return func() int {
		return len(slices.DeleteFunc(connection.Requests(), func(r envtest.Request) bool { return !match(r) }))
	}
}
