package status_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"example.com/internal/marks"
	"example.com/netop/status"
)

// workload is one on the API server, whose controller the spec plays.
type workload struct {
	status.Workload

	object *unstructured.Unstructured
}

type pods struct{ wanted, updated, ready int }

var (
	done     = pods{3, 3, 3}
	rolling  = pods{3, 1, 2}
	oneDown  = pods{3, 3, 2}
	allDown  = pods{3, 3, 0}
	noneHere = pods{}
)

func nonCritical(w *workload) {
	w.Critical = false
	w.object.SetAnnotations(map[string]string{marks.VersionAnnotation: target, marks.NonCriticalAnnotation: ""})
}

func labelled(value string) func(*workload) {
	return func(w *workload) { w.object.SetLabels(map[string]string{marks.StatusLabel: value}) }
}

func deploy(ctx context.Context, kind, name string, adjust ...func(*workload)) *workload {
	GinkgoHelper()
	w := &workload{status.Workload{Kind: kind, Namespace: namespace, Name: name, Critical: true}, &unstructured.Unstructured{}}
	Expect(yaml.Unmarshal(fmt.Appendf(nil, `
apiVersion: apps/v1
kind: %s
metadata: {name: %[2]s}
spec:
  selector: {matchExpressions: [{key: app, operator: In, values: [%[2]s]}]}
  template:
    metadata: {labels: {app: %[2]s}}
    spec: {containers: [{name: main, image: example.test/old}]}`, kind, name), w.object)).To(Succeed())
	w.object.SetLabels(map[string]string{marks.StatusLabel: marks.Standalone})
	w.object.SetAnnotations(map[string]string{marks.VersionAnnotation: target})
	for _, f := range adjust {
		f(w)
	}
	w.object.SetNamespace(w.Namespace)
	Expect(cluster.Client.Create(ctx, w.object)).To(Succeed())
	DeferCleanup(func(ctx SpecContext) { _ = cluster.Client.Delete(ctx, w.object) })
	return w
}

// report writes the status that the workload's controller would.
func (w *workload) report(ctx context.Context, p pods) *workload {
	GinkgoHelper()
	counts := `"replicas":%d,"updatedReplicas":%d,"readyReplicas":%[3]d,"availableReplicas":%[3]d,"unavailableReplicas":%d`
	if w.Kind == "DaemonSet" {
		counts = `"desiredNumberScheduled":%[1]d,"currentNumberScheduled":%[1]d,"updatedNumberScheduled":%d,"numberReady":%[3]d,"numberAvailable":%[3]d,"numberUnavailable":%d`
	}
	counts = fmt.Sprintf(counts, p.wanted, p.updated, p.ready, p.wanted-p.ready)
	patch := fmt.Sprintf(`{"status":{%s,"observedGeneration":%d}}`, counts, fetch(ctx, w.object).GetGeneration())
	Expect(cluster.Client.Status().Patch(ctx, w.object, merge(patch))).To(Succeed())
	return w
}

// moveTo applies another release, which the workload's controller has yet to see.
func (w *workload) moveTo(ctx context.Context, version string) *workload {
	GinkgoHelper()
	annotations := fmt.Sprintf(`"metadata":{"annotations":{%q:%q}}`, marks.VersionAnnotation, version)
	Expect(cluster.Client.Patch(ctx, w.object, merge(fmt.Sprintf(`{%s,"spec":{"template":{%[1]s}}}`, annotations)))).To(Succeed())
	return w
}

func (w *workload) annotations(ctx context.Context) map[string]string {
	return fetch(ctx, w.object).GetAnnotations()
}

// addPod makes a pod of the workload with the given status.
func (w *workload) addPod(ctx context.Context, name string, podStatus corev1.PodStatus) {
	GinkgoHelper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: name, Labels: map[string]string{"app": w.Name}},
		Spec: corev1.PodSpec{
			InitContainers: []corev1.Container{{Name: "setup", Image: "example.test/old"}},
			Containers:     []corev1.Container{{Name: "main", Image: "example.test/old"}},
		},
	}
	Expect(cluster.Client.Create(ctx, pod)).To(Succeed())
	pod.Status = podStatus
	Expect(cluster.Client.Status().Update(ctx, pod)).To(Succeed())
}

func waitingIn(container, reason string) []corev1.ContainerStatus {
	return []corev1.ContainerStatus{{Name: container, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}}}
}

func passOf(workloads ...*workload) (pass status.Pass) {
	for _, w := range workloads {
		pass.Workloads = append(pass.Workloads, w.Workload)
	}
	return pass
}
