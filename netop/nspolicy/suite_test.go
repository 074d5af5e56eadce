package nspolicy_test

import (
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop/nspolicy"
	"example.com/netop/nspolicy/v1alpha1"
)

func TestMain(m *testing.M) { suite.Main(m, "Example") }

func TestNSPolicy(t *testing.T) {
	suite.SkipIfShort(t)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "nspolicy")
}

// A look at the namespace of this workspace shows that a controller has gone through its queue.
const marker = "marker"

var (
	cluster *envtest.Cluster
	// Each spec has its own.
	namespace  string
	connection *envtest.Connection
)

func startCluster(ctx context.Context) (*envtest.Cluster, error) {
	crd, err := v1alpha1.CRD()
	if err != nil {
		return nil, err
	}
	calico := "testdata/calico.yaml"
	if file := os.Getenv("NETOP_CALICO_CRD"); file != "" {
		calico = file
	}
	return envtest.Start(ctx, envtest.Options{
		NoSimulator: true, Files: []string{calico}, AddToScheme: v1alpha1.AddToScheme,
		Objects: []client.Object{crd, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: marker, Labels: map[string]string{nspolicy.WorkspaceLabel: marker}}}},
	})
}

var _ = BeforeSuite(func(ctx SpecContext) {
	var err error
	cluster, err = startCluster(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
})

var _ = BeforeEach(func(ctx SpecContext) {
	created := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "spec-"}}
	Expect(cluster.Client.Create(ctx, created)).To(Succeed())
	namespace, connection = created.Name, cluster.Connect()
	// A controller covers the whole cluster, so a spec leaves nothing for the next one's to do.
	DeferCleanup(func(ctx SpecContext) {
		policies := &metav1.PartialObjectMetadataList{}
		policies.SetGroupVersionKind(v1alpha1.Kind())
		Expect(cluster.Client.List(ctx, policies, client.InNamespace(created.Name))).To(Succeed())
		for _, policy := range policies.Items {
			patch(ctx, source(policy.Name, "{}"), `{metadata: {finalizers: null}}`)
		}
		Expect(cluster.Client.DeleteAllOf(ctx, source("", "{}"), client.InNamespace(created.Name))).To(Succeed())
		Expect(cluster.Client.Delete(ctx, created)).To(Succeed())
	})
})

type running struct {
	*nspolicy.Controller

	looks atomic.Int64
	stop  func()
}

func run(options nspolicy.Options) (*running, error) {
	r, isolated := &running{}, options.WorkspaceIsolated
	options.WorkspaceIsolated = func(ctx context.Context, workspace string) (bool, error) {
		if workspace == marker {
			r.looks.Add(1)
		}
		if workspace == marker || isolated == nil {
			return false, nil
		}
		return isolated(ctx, workspace)
	}
	options.NoLease = true // its renewals would show in the log of requests
	var err error
	if r.Controller, err = nspolicy.New(options); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	done.Go(func() { _ = r.Start(ctx) })
	r.stop = func() { cancel(); done.Wait() }
	return r, nil
}

func start(options nspolicy.Options) *running {
	GinkgoHelper()
	options.Config, options.Clock, options.Logger = connection.Config, cluster.Clock, GinkgoLogr
	r, err := run(options)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(r.stop)
	Eventually(r.looks.Load).ShouldNot(BeZero())
	return r
}

// lookAtEverything returns once the controller has taken up every policy and namespace again.
func (r *running) lookAtEverything(g Gomega) {
	for range 3 {
		before := r.looks.Load()
		r.Resync()
		g.Eventually(r.looks.Load, time.Minute).Should(BeNumerically(">", before))
	}
}

func (r *running) expectQuiet() {
	GinkgoHelper()
	r.lookAtEverything(Default)
	connection.Reset()
	r.lookAtEverything(Default)
	Expect(connection.Writes()).To(BeEmpty())
}

func parse[T any](text string) (parsed T) {
	if err := yaml.UnmarshalStrict([]byte(text), &parsed); err != nil {
		panic(err)
	}
	return parsed
}

func object(kind schema.GroupVersionKind, name string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}

func source(name, spec string) *unstructured.Unstructured {
	policy := object(v1alpha1.Kind(), name)
	policy.Object["spec"] = parse[map[string]any](spec)
	return policy
}

func calicoPolicy(name string) *unstructured.Unstructured {
	return object(schema.GroupVersionKind{Group: "crd.projectcalico.org", Version: "v1", Kind: "NetworkPolicy"}, "default.nsnp-"+name)
}

func networkPolicy(name string) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "nsnp-" + name}}
}

func service(name, spec string) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: parse[corev1.ServiceSpec](spec)}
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

func patch(ctx context.Context, o client.Object, text string) {
	GinkgoHelper()
	body, err := yaml.YAMLToJSON([]byte(text))
	Expect(err).NotTo(HaveOccurred())
	Expect(cluster.Client.Patch(ctx, o, client.RawPatch(types.MergePatchType, body))).To(Succeed())
}

// current fetches the object of the same kind and name.
func current[T client.Object](o T) func(context.Context) (T, error) {
	return func(ctx context.Context) (T, error) {
		fresh := o.DeepCopyObject().(T)
		return fresh, cluster.Client.Get(ctx, client.ObjectKeyFromObject(o), fresh)
	}
}

func exists(o client.Object) func(context.Context) (bool, error) {
	return func(ctx context.Context) (bool, error) {
		_, err := current(o)(ctx)
		return err == nil, client.IgnoreNotFound(err)
	}
}

func haveSpec(text string) OmegaMatcher {
	return HaveField("Spec", BeComparableTo(parse[networkingv1.NetworkPolicySpec](text)))
}

// warnings are such as "InvalidSpec web: the message".
func warnings(ctx context.Context) (found []string, err error) {
	var events corev1.EventList
	err = cluster.Client.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"type": corev1.EventTypeWarning})
	for _, event := range events.Items {
		found = append(found, event.Reason+" "+event.InvolvedObject.Name+": "+event.Message)
	}
	return found, err
}

func requests(resource string, verbs ...string) func(envtest.Request) bool {
	return func(r envtest.Request) bool { return r.Resource == resource && slices.Contains(verbs, r.Verb) }
}

func count(match func(envtest.Request) bool) func() int {
	return func() int {
		return len(slices.DeleteFunc(connection.Requests(), func(r envtest.Request) bool { return !match(r) }))
	}
}

// useLooseCRD swaps the CRD for one that checks nothing, until the spec ends or restore is called.
func useLooseCRD(ctx context.Context) (restore func(context.Context)) {
	swap := func(ctx context.Context, loose bool) {
		crd, err := v1alpha1.CRD()
		Expect(err).NotTo(HaveOccurred())
		versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
		if loose {
			versions[0].(map[string]any)["schema"] = parse[map[string]any](`{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`)
		}
		text, err := yaml.Marshal(map[string]any{"spec": map[string]any{"versions": versions}})
		Expect(err).NotTo(HaveOccurred())
		patch(ctx, crd, string(text))
		Eventually(func() bool {
			return cluster.Client.Create(ctx, source("probe", `{selector: x}`), client.DryRunAll) == nil
		}).Should(Equal(loose))
	}
	swap(ctx, true)
	restore = func(ctx context.Context) { swap(ctx, false) }
	DeferCleanup(restore)
	return restore
}
