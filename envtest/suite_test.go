package envtest_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/suite"
)

func TestMain(m *testing.M) { suite.Main(m, "Example", "ExampleCluster_Clone") }

func TestEnvtest(t *testing.T) {
	suite.SkipIfShort(t)
	if os.Getenv(asVictim) != "" {
		beVictim()
		return
	}
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(25 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "envtest")
}

// cluster serves most specs, and is a management cluster so that it can serve the hosted ones too.
var cluster *envtest.Management

// savedList is as `oc get -o yaml` prints it.
const savedList = `apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: saved
    uid: 0b1c2d3e-0000-4000-8000-000000000000
    resourceVersion: "98765"
    creationTimestamp: "2026-01-01T00:00:00Z"
    managedFields: [{manager: oc, operation: Update}]
  data: {from: elsewhere}
---
# nothing more
`

var _ = BeforeSuite(func(ctx SpecContext) {
	saved := filepath.Join(GinkgoT().TempDir(), "saved.YAML")
	Expect(os.WriteFile(saved, []byte("\ufeff"+strings.ReplaceAll(savedList, "\n", "\r\n")), 0o600)).To(Succeed())
	var err error
	cluster, err = envtest.StartManagement(ctx, envtest.Options{
		Platform:      configv1.AWSPlatformType,
		Nodes:         &envtest.Nodes{ControlPlane: 1, Workers: 2},
		IPFamilies:    []corev1.IPFamily{corev1.IPv6Protocol, corev1.IPv4Protocol},
		FeatureGates:  []configv1.FeatureGateName{"Example"},
		HostMTU:       9001,
		OpenShiftCRDs: []string{"routes.route.openshift.io"},
		Files:         []string{"testdata/fixtures", filepath.Dir(saved)},
		Objects:       []client.Object{&configv1.Proxy{ObjectMeta: named("", "cluster"), Spec: configv1.ProxySpec{NoProxy: "example.test"}}},
		ServiceCA:     true,
	})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
})

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// read fills in an object that has only its name.
func read[T client.Object](ctx context.Context, c client.Client, object T) T {
	GinkgoHelper()
	fresh := object.DeepCopyObject().(T)
	Expect(c.Get(ctx, client.ObjectKeyFromObject(object), fresh)).To(Succeed())
	return fresh
}

// lookUp is for Eventually: it fails until the object exists, and then fills it in.
func lookUp(c client.Client, object client.Object) func(context.Context) error {
	return func(ctx context.Context) error { return c.Get(ctx, client.ObjectKeyFromObject(object), object) }
}

func beNotFound() OmegaMatcher { return MatchError(apierrors.IsNotFound, "IsNotFound") }

// create makes an object in the shared cluster, for the length of one spec.
func create[T client.Object](ctx context.Context, object T) T {
	GinkgoHelper()
	Expect(cluster.Client.Create(ctx, object)).To(Succeed())
	DeferCleanup(func(ctx SpecContext) error {
		return client.IgnoreNotFound(cluster.Client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	})
	return object
}

func edit(ctx context.Context, c client.Client, object client.Object, change func()) {
	GinkgoHelper()
	before := object.DeepCopyObject().(client.Object)
	change()
	Expect(c.Patch(ctx, object, client.MergeFrom(before))).To(Succeed())
}

func pods(name string) (*metav1.LabelSelector, corev1.PodTemplateSpec) {
	labels := map[string]string{"app": name}
	return &metav1.LabelSelector{MatchLabels: labels}, corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "example.test/app:1"}}},
	}
}

func daemonSet(name string) *appsv1.DaemonSet {
	set := &appsv1.DaemonSet{ObjectMeta: named("default", name)}
	set.Spec.Selector, set.Spec.Template = pods(name)
	return set
}

func deployment(name string, replicas int32) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: named("default", name), Spec: appsv1.DeploymentSpec{Replicas: &replicas}}
	d.Spec.Selector, d.Spec.Template = pods(name)
	return d
}

// counts are a DaemonSet's; all are -1 until its spec has been observed.
type counts struct{ Desired, Updated, Available int32 }

func countsIn(set *appsv1.DaemonSet) counts {
	if set.Status.ObservedGeneration != set.Generation {
		return counts{-1, -1, -1}
	}
	return counts{set.Status.DesiredNumberScheduled, set.Status.UpdatedNumberScheduled, set.Status.NumberAvailable}
}

func countsOf(c client.Client, set *appsv1.DaemonSet) func(context.Context) counts {
	return func(ctx context.Context) counts {
		return countsIn(read(ctx, c, &appsv1.DaemonSet{ObjectMeta: named(set.Namespace, set.Name)}))
	}
}

// crashLooping names the nodes on which an app's pods are in CrashLoopBackOff.
func crashLooping(c client.Client, app string) func(context.Context) ([]string, error) {
	return func(ctx context.Context) (nodes []string, _ error) {
		list := &corev1.PodList{}
		err := c.List(ctx, list, client.MatchingLabels{"app": app})
		for _, pod := range list.Items {
			if statuses := pod.Status.ContainerStatuses; len(statuses) > 0 && statuses[0].State.Waiting != nil && statuses[0].State.Waiting.Reason == "CrashLoopBackOff" {
				nodes = append(nodes, pod.Spec.NodeName)
			}
		}
		return nodes, err
	}
}
