package apply_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop/apply"
	"example.com/netop/internal/kube"
	"example.com/netop/render"
)

func TestMain(m *testing.M) { suite.Main(m, "Example") }

func TestApply(t *testing.T) {
	suite.SkipIfShort(t)
	RegisterFailHandler(Fail)
	RunSpecs(t, "apply")
}

const manager = "test/apply"

var (
	cluster *envtest.Cluster
	// Each spec has its own.
	namespace  string
	connection *envtest.Connection
	direct     client.Client
)

var _ = BeforeSuite(func(ctx SpecContext) {
	var err error
	cluster, err = envtest.Start(ctx, envtest.Options{NoSimulator: true})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
})

var _ = BeforeEach(func(ctx SpecContext) {
	created := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "spec-"}}
	Expect(cluster.Client.Create(ctx, created)).To(Succeed())
	namespace, connection = created.Name, cluster.Connect()
	live, err := kube.Connect(connection.Config)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(live.Disconnect)
	direct = live
})

// newApplier is what a restarted process would make.
func newApplier(adjust ...func(*apply.Options)) *apply.Applier {
	GinkgoHelper()
	options := apply.Options{FieldManager: manager, Set: namespace, Fingerprints: key("fingerprints")}
	for _, f := range adjust {
		f(&options)
	}
	applier, err := apply.New(direct, options)
	Expect(err).NotTo(HaveOccurred())
	return applier
}

func key(name string) client.ObjectKey { return client.ObjectKey{Namespace: namespace, Name: name} }

func objects(configs ...any) []*unstructured.Unstructured {
	GinkgoHelper()
	var builder render.Builder
	builder.Add(configs...)
	built, err := builder.Objects()
	Expect(err).NotTo(HaveOccurred())
	return built
}

func actions(changes []apply.Change, err error) []apply.Action {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return actionsOf(changes)
}

func actionsOf(changes []apply.Change) (found []apply.Action) {
	for _, change := range changes {
		found = append(found, change.Action)
	}
	return found
}

func liveConfigMap(ctx context.Context, name string) *corev1.ConfigMap {
	GinkgoHelper()
	configMap := &corev1.ConfigMap{}
	Expect(cluster.Client.Get(ctx, key(name), configMap)).To(Succeed())
	return configMap
}
