package operatortest

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/kube"
)

// DaemonSet names one.
func DaemonSet(namespace, name string) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

// Deployment names one.
func Deployment(namespace, name string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

// ConfigMap names one.
func ConfigMap(namespace, name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

// Object names one of any kind.
func Object(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// Get returns the live object that named names.
func Get[T client.Object](ctx context.Context, cluster *envtest.Cluster, named T) (T, error) {
	live := named.DeepCopyObject().(T)
	return live, cluster.Client.Get(ctx, client.ObjectKeyFromObject(named), live)
}

// Live is [Get] for an object that must exist.
func Live[T client.Object](ctx context.Context, cluster *envtest.Cluster, named T) T {
	GinkgoHelper()
	live, err := Get(ctx, cluster, named)
	Expect(err).NotTo(HaveOccurred())
	return live
}

// Exists tells whether the object does.
func Exists(ctx context.Context, cluster *envtest.Cluster, named client.Object) (bool, error) {
	_, err := Get(ctx, cluster, named)
	return err == nil, kube.IgnoreMissing(err)
}

// OperandWrites leaves out the writes of status and bookkeeping, and the
// sysctl allowlist's DaemonSet, which runs once after each start.
func OperandWrites(requests []envtest.Request) (writes []string) {
	for _, r := range requests {
		if r.IsWrite() && r.Resource != "clusteroperators" && r.Subresource != "status" && r.Name != "applied-fingerprints" &&
			r.Name != "applied-history" &&
			r.Name != "cni-sysctl-allowlist-ds" && (r.Verb != "create" || r.Resource != "daemonsets") {
			writes = append(writes, r.String())
		}
	}
	return writes
}
