package observe_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop/observe"
)

func TestMain(m *testing.M) { suite.Main(m, "Example") }

func TestObserve(t *testing.T) {
	suite.SkipIfShort(t)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "observe")
}

const (
	users   = "openshift-config"
	managed = "openshift-config-managed"
	operand = "operand"
)

var cluster *envtest.Cluster

var _ = BeforeSuite(func() {
	cluster = envtest.StartForTest(GinkgoTB(), envtest.Options{
		Versions: []string{"4.22.0", oldRelease}, Platform: "AWS", Nodes: &envtest.Nodes{ControlPlane: 1},
		Objects: []client.Object{&corev1.Namespace{ObjectMeta: named("", operand)}},
	})
})

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// operatorObject stands for the embedder's. Any of OpenShift's operator objects would do.
func operatorObject() *operv1.Console { return &operv1.Console{ObjectMeta: named("", "cluster")} }

// connect also has the cluster reset once whatever the spec starts has stopped.
func connect() (observe.Target, *envtest.Connection) {
	DeferCleanup(cluster.Reset)
	connection := cluster.Connect()
	return observe.Target{Config: connection.Config, Operator: operatorObject(), Clock: cluster.Clock, NoLease: true}, connection
}

func run(runnable interface{ Start(context.Context) error }) (stop func()) {
	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), GinkgoLogr))
	done := make(chan error, 1)
	go func() { done <- runnable.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		Expect(<-done).To(Succeed())
	})
	DeferCleanup(stop)
	return stop
}

func patch(ctx context.Context, object client.Object, body string) {
	GinkgoHelper()
	Expect(cluster.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(body)))).To(Succeed())
}

func get[T any, P interface {
	*T
	client.Object
}](namespace, name string) func(context.Context) (P, error) {
	return func(ctx context.Context) (P, error) {
		object := P(new(T))
		return object, cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object)
	}
}

func observedConfig(ctx context.Context) (string, error) {
	operator, err := get[operv1.Console]("", "cluster")(ctx)
	return string(operator.Spec.ObservedConfig.Raw), err
}

// conditions are such as "ResourceSyncControllerDegraded=True Error: message".
func conditions(ctx context.Context) (lines []string, err error) {
	operator, err := get[operv1.Console]("", "cluster")(ctx)
	for _, c := range operator.Status.Conditions {
		lines = append(lines, fmt.Sprintf("%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message))
	}
	return lines, err
}

// recorder keeps events as "Type Reason: message".
type recorder struct {
	mu     sync.Mutex
	events []string
}

func (r *recorder) Eventf(_, _ runtime.Object, eventType, reason, _, note string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, eventType+" "+reason+": "+fmt.Sprintf(note, args...))
}

func (r *recorder) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.events
}
