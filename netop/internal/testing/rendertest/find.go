package rendertest

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/netop/internal/decide"
	"example.com/netop/render"
)

// T is a *testing.T, a GinkgoT() or a *rapid.T.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Prepared is an input as a decision hands it to the components.
func Prepared(in render.Input) render.Input { return decide.Options{}.Prepare(in) }

// Running puts workloads, each a *DaemonSet or a *Deployment, among those that are live.
func Running(in *render.Input, workloads ...any) {
	if in.Live.DaemonSets == nil {
		in.Live.DaemonSets, in.Live.Deployments = map[string]*appsv1.DaemonSet{}, map[string]*appsv1.Deployment{}
	}
	for _, workload := range workloads {
		switch workload := workload.(type) {
		case *appsv1.DaemonSet:
			in.Live.DaemonSets[workload.Name] = workload
		case *appsv1.Deployment:
			in.Live.Deployments[workload.Name] = workload
		}
	}
}

// Render renders, or fails the test.
func Render(t T, in render.Input, components ...render.Component) render.Output {
	t.Helper()
	out, err := render.Render(Prepared(in), components...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return out
}

// Object returns the first object of a kind whose name, or namespace/name, is given. Nil: there is none.
func Object(out render.Output, kind, name string) *unstructured.Unstructured {
	for _, object := range out.Objects {
		if object.GetKind() == kind && (object.GetName() == name || object.GetNamespace()+"/"+object.GetName() == name) {
			return object
		}
	}
	return nil
}

// Find is [Object] for the kind that Kind is named after. The object must exist.
func Find[Kind any](t T, out render.Output, name string) *Kind {
	t.Helper()
	kind := reflect.TypeFor[Kind]().Name()
	object := Object(out, kind, name)
	if object == nil {
		t.Fatalf("no %s %s was rendered", kind, name)
	}
	return As[Kind](t, object)
}

// As converts an object, dropping the fields that Type lacks.
func As[Type any](t T, object *unstructured.Unstructured) *Type {
	t.Helper()
	typed := new(Type)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		t.Fatalf("%s %s: %v", object.GetKind(), object.GetName(), err)
	}
	return typed
}

// Pod returns the pod template of a DaemonSet, Deployment or Job, with its workload's namespace.
func Pod(t T, out render.Output, workload string) *corev1.PodTemplateSpec {
	t.Helper()
	for _, kind := range []string{"DaemonSet", "Deployment", "Job"} {
		if object := Object(out, kind, workload); object != nil {
			template := &As[appsv1.DaemonSet](t, object).Spec.Template // all three keep it in the same place
			template.Namespace = object.GetNamespace()
			return template
		}
	}
	t.Fatalf("no workload %s was rendered", workload)
	return nil
}

// Container returns a workload's container or init container.
func Container(t T, out render.Output, workload, name string) *corev1.Container {
	t.Helper()
	pod := Pod(t, out, workload).Spec
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		if container.Name == name {
			return &container
		}
	}
	t.Fatalf("workload %s has no container %s", workload, name)
	return nil
}
