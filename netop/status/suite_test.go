package status_test

import (
	"context"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/kube"
	"example.com/internal/testing/suite"
	"example.com/netop"
	"example.com/netop/status"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestStatus(t *testing.T) {
	suite.SkipIfShort(t)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "status")
}

const (
	target = "4.22.1"

	lastSeenKey       = "network.operator.openshift.io/last-seen-state"
	machineConfigsKey = "network.operator.openshift.io/rendered-machineconfig-state"
)

var (
	cluster *envtest.Cluster
	// Each spec has its own.
	namespace  string
	connection *envtest.Connection
	live       *kube.Connection
	clusters   status.Clusters
	clock      *clocktesting.FakeClock
	manager    *status.Manager
)

var _ = BeforeSuite(func() {
	cluster = envtest.StartForTest(GinkgoTB(), envtest.Options{NoSimulator: true, Files: []string{"testdata"}})
})

var _ = BeforeEach(func(ctx SpecContext) {
	for _, kind := range []client.Object{&operv1.Network{}, &configv1.ClusterOperator{}, &mcfgv1.MachineConfigPool{}} {
		Expect(cluster.Client.DeleteAllOf(ctx, kind)).To(Succeed())
	}
	Expect(cluster.Client.Create(ctx, operatorConfig())).To(Succeed())
	namespace, connection = newNamespace(ctx), cluster.Connect()
	connected, err := kube.Connect(connection.Config)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(connected.Disconnect)
	live, clusters = connected, status.Clusters{Guest: connected}
	clock = clocktesting.NewFakeClock(time.Date(2030, 1, 2, 3, 4, 5, 678, time.FixedZone("east", 3600)))
	restart()
})

// restart replaces the manager with what a new process would make.
func restart(adjust ...func(*status.Options)) {
	GinkgoHelper()
	options := status.Options{Operator: netop.StatusOperator(), Version: target, Clock: clock}
	for _, f := range adjust {
		f(&options)
	}
	var err error
	manager, err = status.New(options)
	Expect(err).NotTo(HaveOccurred())
}

func newNamespace(ctx context.Context) string {
	GinkgoHelper()
	return newNamespaceLike(ctx, "openshift-spec-")
}

func newNamespaceLike(ctx context.Context, prefix string) string {
	GinkgoHelper()
	created := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix}}
	Expect(cluster.Client.Create(ctx, created)).To(Succeed())
	return created.Name
}

// passed is what a successful main pass does.
func passed(pass status.Pass) {
	manager.SetPass(pass)
	manager.Report(status.SourceMainPass, nil)
}

func sync(ctx context.Context) time.Duration {
	GinkgoHelper()
	again, err := manager.Sync(ctx, clusters)
	Expect(err).NotTo(HaveOccurred())
	return again
}

func syncAfter(ctx context.Context, delay time.Duration) time.Duration {
	GinkgoHelper()
	clock.Step(delay)
	return sync(ctx)
}

func writesOfSync(ctx context.Context) []envtest.Request {
	GinkgoHelper()
	connection.Reset()
	sync(ctx)
	return connection.Writes()
}

// install brings one critical DaemonSet, and the status, to the end of an installation.
func install(ctx context.Context) *workload {
	GinkgoHelper()
	node := deploy(ctx, "DaemonSet", "node").report(ctx, done)
	passed(passOf(node))
	sync(ctx)
	Expect(summary(ctx)).To(Equal(healthy))
	return node
}

func operatorConfig() *operv1.Network {
	config := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	config.Spec.ManagementState = operv1.Managed
	return config
}

func clusterOperator() *configv1.ClusterOperator {
	return &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}}
}

func fetch[T client.Object](ctx context.Context, object T) T {
	GinkgoHelper()
	Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	return object
}

func merge(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }

func annotateOperator(ctx context.Context, key, value string) {
	GinkgoHelper()
	operator := fetch(ctx, clusterOperator())
	metav1.SetMetaDataAnnotation(&operator.ObjectMeta, key, value)
	Expect(cluster.Client.Update(ctx, operator)).To(Succeed())
}

func condition(ctx context.Context, conditionType configv1.ClusterStatusConditionType) configv1.ClusterOperatorStatusCondition {
	GinkgoHelper()
	conditions := fetch(ctx, clusterOperator()).Status.Conditions
	if i := slices.IndexFunc(conditions, func(c configv1.ClusterOperatorStatusCondition) bool { return c.Type == conditionType }); i >= 0 {
		return conditions[i]
	}
	return configv1.ClusterOperatorStatusCondition{}
}

// state has each condition's status, followed by its reason if it has one.
type state struct{ Available, Progressing, Degraded, Version string }

var (
	healthy    = state{"True", "False", "False", target}
	installing = state{"False Startup", "True Deploying", "False", ""}
)

// summary is what the ClusterOperator says.
func summary(ctx context.Context) (s state) {
	GinkgoHelper()
	published := fetch(ctx, clusterOperator()).Status
	fields := map[configv1.ClusterStatusConditionType]*string{"Available": &s.Available, "Progressing": &s.Progressing, "Degraded": &s.Degraded}
	for _, c := range published.Conditions {
		if field := fields[c.Type]; field != nil {
			if *field = string(c.Status); c.Reason != "" {
				*field += " " + c.Reason
			}
		}
	}
	for _, version := range published.Versions {
		s.Version += version.Version
	}
	return s
}
