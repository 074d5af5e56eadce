package controller_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	netopv1 "github.com/openshift/api/networkoperator/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/api/operatorcontrolplane/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/pkiapi"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestControllers(t *testing.T) {
	suite.SkipIfShort(t)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "Side controllers")
}

var (
	cluster *envtest.Cluster
	admin   client.Client
	// installed are the singletons that each spec starts from.
	installed []*unstructured.Unstructured
)

var _ = BeforeSuite(func(ctx SpecContext) {
	groups := runtime.NewSchemeBuilder(pkiapi.Install, netopv1.Install, v1alpha1.Install)
	cluster = envtest.StartForTest(GinkgoTB(), envtest.Options{
		NoSimulator: true,
		AddToScheme: groups.AddToScheme,
		Files:       []string{"../operand/crd/schemas/zz_generated.network-attachment-definitions.json"},
	})
	admin = cluster.Client
	for _, name := range []string{
		"openshift-ovn-kubernetes", "openshift-multus", "openshift-host-network", "openshift-ingress-operator",
		"openshift-network-diagnostics", "openshift-kube-apiserver", "openshift-apiserver", "red", "blue",
	} {
		Expect(admin.Create(ctx, &corev1.Namespace{ObjectMeta: named("", name)})).To(Succeed())
	}
	Expect(admin.Create(ctx, fromYAML(`{apiVersion: operator.openshift.io/v1, kind: Network, metadata: {name: cluster},
		spec: {managementState: Managed, defaultNetwork: {type: OVNKubernetes}}}`))).To(Succeed())
	for _, object := range []client.Object{
		operatorConfig(), networkConfig(), proxyConfig(), infrastructure(), featureGate(), clusterVersion(), consoleConfig(), installConfig(),
	} {
		kind := must(admin.GroupVersionKindFor(object))
		stored := &unstructured.Unstructured{}
		stored.SetGroupVersionKind(kind)
		Expect(admin.Get(ctx, client.ObjectKeyFromObject(object), stored)).To(Succeed())
		installed = append(installed, stored)
	}
})

var _ = BeforeEach(func(ctx SpecContext) {
	for n, original := range installed {
		current := original.DeepCopy()
		if admin.Get(ctx, client.ObjectKeyFromObject(current), current) != nil || current.GetResourceVersion() != original.GetResourceVersion() {
			installed[n] = replace(ctx, original.DeepCopy())
		}
	}
})

func operatorConfig() *operv1.Network  { return &operv1.Network{ObjectMeta: named("", "cluster")} }
func networkConfig() *configv1.Network { return &configv1.Network{ObjectMeta: named("", "cluster")} }
func proxyConfig() *configv1.Proxy     { return &configv1.Proxy{ObjectMeta: named("", "cluster")} }
func consoleConfig() *operv1.Console   { return &operv1.Console{ObjectMeta: named("", "cluster")} }
func installConfig() *corev1.ConfigMap { return configMap("kube-system", "cluster-config-v1") }

func infrastructure() *configv1.Infrastructure {
	return &configv1.Infrastructure{ObjectMeta: named("", "cluster")}
}

func featureGate() *configv1.FeatureGate {
	return &configv1.FeatureGate{ObjectMeta: named("", "cluster")}
}

func clusterVersion() *configv1.ClusterVersion {
	return &configv1.ClusterVersion{ObjectMeta: named("", "version")}
}

func configMap(namespace, name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(namespace, name)}
}

func secret(namespace, name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: named(namespace, name)}
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func toJSON(flowYAML string) []byte {
	GinkgoHelper()
	return must(yaml.YAMLToJSON([]byte(flowYAML)))
}

func fromYAML(flowYAML string) *unstructured.Unstructured {
	GinkgoHelper()
	object := &unstructured.Unstructured{}
	Expect(object.UnmarshalJSON(toJSON(flowYAML))).To(Succeed())
	return object
}

// latest is for Eventually: it returns the object as it is now.
func latest[T any, P kube.Pointer[T]](object P) func(context.Context) (P, error) {
	return func(ctx context.Context) (P, error) {
		current := P(new(T))
		current.GetObjectKind().SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
		return current, admin.Get(ctx, client.ObjectKeyFromObject(object), current)
	}
}

func get[T any, P kube.Pointer[T]](ctx context.Context, object P) P {
	GinkgoHelper()
	return must(latest(object)(ctx))
}

func exists[T any, P kube.Pointer[T]](ctx context.Context, object P) bool {
	GinkgoHelper()
	_, err := latest(object)(ctx)
	Expect(client.IgnoreNotFound(err)).To(Succeed())
	return !apierrors.IsNotFound(err)
}

// create also deletes the object when the spec ends.
func create[T client.Object](ctx context.Context, object T) T {
	GinkgoHelper()
	Expect(admin.Create(ctx, object)).To(Succeed())
	DeferCleanup(remove, object)
	return object
}

func remove(ctx context.Context, objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(kube.IgnoreMissing(admin.Delete(ctx, object, client.GracePeriodSeconds(0)))).To(Succeed())
	}
}

// replace gets round the rules that the API has for changing an object.
func replace(ctx context.Context, object *unstructured.Unstructured) *unstructured.Unstructured {
	GinkgoHelper()
	remove(ctx, object.DeepCopy())
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	status := object.Object["status"]
	Expect(admin.Create(ctx, object)).To(Succeed())
	if status != nil {
		object.Object["status"] = status
		Expect(client.IgnoreNotFound(admin.Status().Update(ctx, object))).To(Succeed()) // not every kind has the subresource
	}
	return object
}

// edit merges flow-style YAML into an object.
func edit(ctx context.Context, object client.Object, patch string) {
	GinkgoHelper()
	Expect(admin.Patch(ctx, object, client.RawPatch(types.MergePatchType, toJSON(patch)))).To(Succeed())
}

func editStatus(ctx context.Context, object client.Object, status string) {
	GinkgoHelper()
	Expect(admin.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, toJSON("{status: "+status+"}")))).To(Succeed())
}

func turnOnShortCertRotation(ctx context.Context) {
	GinkgoHelper()
	editStatus(ctx, featureGate(), `{featureGates: [{version: 4.22.0, enabled: [{name: ShortCertRotation}]}]}`)
}

// withoutAPI removes a CRD, and returns the function that brings it back, as the end of the spec does.
func withoutAPI(ctx context.Context, name string) (restore func(context.Context)) {
	GinkgoHelper()
	definition := get(ctx, fromYAML(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: `+name+`}}`))
	remove(ctx, definition.DeepCopy())
	Eventually(ctx, func() bool { return exists(ctx, definition) }).Should(BeFalse())
	definition.SetResourceVersion("")
	restore = func(ctx context.Context) {
		Expect(client.IgnoreAlreadyExists(admin.Create(ctx, definition.DeepCopy()))).To(Succeed())
		Eventually(ctx, latest(definition)).Should(HaveField("Object", HaveKeyWithValue("status", HaveKeyWithValue("conditions",
			ContainElement(And(HaveKeyWithValue("type", "Established"), HaveKeyWithValue("status", "True")))))))
	}
	DeferCleanup(restore)
	return restore
}
