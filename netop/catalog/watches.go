package catalog

import (
	"context"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/keyed"
	"example.com/internal/kube"
	"example.com/netop/catalog/v1alpha1"
)

// watchedCluster reads from watches, and writes nothing.
type watchedCluster struct {
	// Sources are unstructured, so that one which fits no Go type cannot stop the watch.
	sources keyed.Store[client.Object]
	byKind  map[string]keyed.Store[client.Object]
	allPods keyed.Store[*corev1.Pod]
}

func usesConfigMap(namespace, name string) string    { return "configmap " + kube.Key(namespace, name) }
func hasLabel(namespace, label, value string) string { return namespace + " " + label + "=" + value }

func watch(loop *keyed.Loop, options *Options) *watchedCluster {
	w := &watchedCluster{sources: watchSources(loop, options.Namespace), allPods: watchPods(loop, options.Namespace)}
	w.byKind = map[string]keyed.Store[client.Object]{v1alpha1.Kind().Kind: w.sources}

	owned := map[string]client.ObjectList{
		"Service": &corev1.ServiceList{}, "ServiceAccount": &corev1.ServiceAccountList{},
		"Role": &rbacv1.RoleList{}, "RoleBinding": &rbacv1.RoleBindingList{},
	}
	if options.NetworkPolicies {
		owned["NetworkPolicy"] = &networkingv1.NetworkPolicyList{}
	}
	for kind, list := range owned {
		w.byKind[kind] = keyed.Watch(loop, keyed.Source[client.Object]{List: list, Namespace: options.Namespace, Labels: managedLabel + "=true", Keys: owners})
	}
	// No label marks a user's ConfigMap, so all are watched, and only their versions kept.
	w.byKind["ConfigMap"] = keyed.Watch(loop, keyed.Source[client.Object]{
		List: kube.MetadataList(corev1.SchemeGroupVersion.WithKind("ConfigMap")), Namespace: options.Namespace,
		Trim: func(configMap client.Object) {
			configMap.SetLabels(nil)
			configMap.SetAnnotations(nil)
			configMap.SetOwnerReferences(nil)
		},
		Keys: func(configMap client.Object) []client.ObjectKey {
			return w.sources.With(usesConfigMap(configMap.GetNamespace(), configMap.GetName()))
		},
	})
	if options.SecurityFromNamespace {
		w.byKind["Namespace"] = keyed.Watch(loop, keyed.Source[client.Object]{
			List: kube.MetadataList(corev1.SchemeGroupVersion.WithKind("Namespace")),
			Trim: func(namespace client.Object) { namespace.SetAnnotations(nil) },
			Keys: func(namespace client.Object) []client.ObjectKey { return w.sources.With(namespace.GetName()) },
		})
	}
	return w
}

func watchSources(loop *keyed.Loop, namespace string) keyed.Store[client.Object] {
	field := func(source client.Object, path ...string) string {
		text, _, _ := unstructured.NestedString(source.(*unstructured.Unstructured).Object, path...) //nolint:forcetypeassert // as is the list
		return text
	}
	return keyed.Watch(loop, keyed.Source[client.Object]{
		List: kube.UnstructuredList(v1alpha1.Kind()), Namespace: namespace,
		Terms: func(source client.Object) []string {
			return []string{source.GetNamespace(), usesConfigMap(source.GetNamespace(), field(source, "spec", "configMap"))}
		},
		// A failure that reads differently each time must not prompt its own retry, which would have no backoff.
		Changed: func(before, after client.Object) bool {
			was, is := field(before, "status", "message"), field(after, "status", "message")
			return was == is || was == "" || is == "" || before.GetGeneration() != after.GetGeneration() ||
				!reflect.DeepEqual(before.GetAnnotations(), after.GetAnnotations())
		},
		Keys: func(source client.Object) []client.ObjectKey {
			return []client.ObjectKey{client.ObjectKeyFromObject(source)}
		},
	})
}

func watchPods(loop *keyed.Loop, namespace string) keyed.Store[*corev1.Pod] {
	return keyed.Watch(loop, keyed.Source[*corev1.Pod]{
		List: &corev1.PodList{}, Namespace: namespace, Labels: sourceLabel, // an update Pod has it too, with no value
		Trim: func(pod *corev1.Pod) { pod.Spec, pod.Annotations = corev1.PodSpec{}, nil },
		Terms: func(pod *corev1.Pod) []string {
			return []string{hasLabel(pod.Namespace, sourceLabel, pod.Labels[sourceLabel]), hasLabel(pod.Namespace, updateLabel, pod.Labels[updateLabel])}
		},
		Keys: func(pod *corev1.Pod) (keys []client.ObjectKey) {
			for _, label := range []string{sourceLabel, updateLabel} {
				if name := pod.Labels[label]; name != "" {
					keys = append(keys, client.ObjectKey{Namespace: pod.Namespace, Name: name})
				}
			}
			return keys
		},
	})
}

func owners(object client.Object) (keys []client.ObjectKey) {
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind == v1alpha1.Kind().Kind {
			keys = append(keys, client.ObjectKey{Namespace: object.GetNamespace(), Name: owner.Name})
		}
	}
	return keys
}

func (*watchedCluster) isLive() bool { return false }

func (w *watchedCluster) get(_ context.Context, object client.Object) (bool, error) {
	stored := w.byKind[kindOf(object)].Get(client.ObjectKeyFromObject(object))
	if stored != nil {
		reflect.ValueOf(object).Elem().Set(reflect.ValueOf(stored.DeepCopyObject()).Elem())
	}
	return stored != nil, nil
}

func (w *watchedCluster) pods(_ context.Context, source client.ObjectKey, label string) (pods []*corev1.Pod, err error) {
	for _, key := range w.allPods.With(hasLabel(source.Namespace, label, source.Name)) {
		if pod := w.allPods.Get(key); pod != nil {
			pods = append(pods, pod)
		}
	}
	return pods, nil
}

func (*watchedCluster) write(context.Context, string, client.Object, func(client.Client) error) error {
	return errWouldWrite
}
