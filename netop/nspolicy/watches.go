package nspolicy

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/keyed"
	"example.com/internal/kube"
	"example.com/netop/nspolicy/internal/translate"
	"example.com/netop/nspolicy/v1alpha1"
)

type metadata = metav1.PartialObjectMetadata

// mayBeIsolated is the term of the namespaces that Nodes and DNS Services matter to.
const mayBeIsolated = "isolated"

func usesService(key client.ObjectKey) string { return "service " + key.String() }
func restrictsEgress(namespace string) string { return "egress " + namespace }

// reconciler is one run of a controller. A key without a namespace stands for the isolation of the namespace of that name.
type reconciler struct {
	options  *Options
	live     client.Client
	loop     *keyed.Loop
	provider Provider
	cluster  translate.Cluster
	warnings *warnings

	// Policies are unstructured, so that one which fits no Go type cannot stop the watch.
	policies          keyed.Store[*unstructured.Unstructured]
	namespaces, nodes keyed.Store[*metadata]
}

func newReconciler(options *Options, live client.Client, watcher *kube.Connection) *reconciler {
	r := &reconciler{
		options: options, live: live, loop: keyed.New(watcher, options.Clock), provider: options.Provider,
		warnings: &warnings{live: live, clock: options.Clock, sent: map[client.ObjectKey][]warning{}},
	}
	r.policies, r.namespaces, r.nodes = r.watchPolicies(), r.watchNamespaces(), r.watchNodes()
	r.cluster = translate.Cluster{NamespaceLabel: options.NamespaceLabel, Service: r.watchServices().Get}
	switch {
	case options.Calico != nil:
		r.provider = newObjectProvider(r.loop, live, calicoFormat(*options.Calico.Order))
	case options.Provider == nil:
		r.provider = newObjectProvider(r.loop, live, kubernetesFormat())
	}
	return r
}

func (r *reconciler) all() []client.ObjectKey {
	return append(r.namespaces.Keys(), r.policies.Keys()...)
}

func (r *reconciler) watchPolicies() keyed.Store[*unstructured.Unstructured] {
	return keyed.Watch(r.loop, keyed.Source[*unstructured.Unstructured]{
		List: kube.UnstructuredList(v1alpha1.Kind()),
		Terms: func(policy *unstructured.Unstructured) (terms []string) {
			spec, _, _ := translate.Parse(policy) // an invalid one uses none
			for _, service := range translate.Services(spec) {
				terms = append(terms, usesService(service))
			}
			if hasEgressRules(policy) {
				terms = append(terms, restrictsEgress(policy.GetNamespace()))
			}
			return terms
		},
		Keys: func(policy *unstructured.Unstructured) []client.ObjectKey {
			return []client.ObjectKey{{Name: policy.GetNamespace()}, client.ObjectKeyFromObject(policy)}
		},
	})
}

// hasEgressRules tells whether a policy's egress rules are in force, or about to be.
// A policy that closes egress with no rule does not count: it is to allow no DNS either.
func hasEgressRules(policy *unstructured.Unstructured) bool {
	enforced := slices.Contains(policy.GetFinalizers(), Finalizer)
	spec, _, err := translate.Parse(policy)
	if err != nil { // its last valid form still stands, and all that is left to go by is this one
		rules, _, _ := unstructured.NestedSlice(policy.Object, "spec", "egress")
		return enforced && len(rules) > 0
	}
	return (enforced || policy.GetDeletionTimestamp() == nil) && len(spec.Egress) > 0
}

func (r *reconciler) watchNamespaces() keyed.Store[*metadata] {
	return keyed.Watch(r.loop, keyed.Source[*metadata]{
		List: kube.MetadataList(namespaceKind()),
		Trim: func(namespace *metadata) {
			namespace.Labels, namespace.Annotations = only(namespace.Labels, WorkspaceLabel), only(namespace.Annotations, IsolateAnnotation)
		},
		Terms: func(namespace *metadata) []string {
			if len(namespace.Labels)+len(namespace.Annotations) == 0 {
				return nil
			}
			return []string{mayBeIsolated}
		},
		Keys: func(namespace *metadata) []client.ObjectKey { return []client.ObjectKey{{Name: namespace.Name}} },
	})
}

func (r *reconciler) watchNodes() keyed.Store[*metadata] {
	return keyed.Watch(r.loop, keyed.Source[*metadata]{
		List: kube.MetadataList(corev1.SchemeGroupVersion.WithKind("Node")),
		Trim: func(node *metadata) {
			node.ObjectMeta = metav1.ObjectMeta{
				Name: node.Name, UID: node.UID, ResourceVersion: node.ResourceVersion, Annotations: only(node.Annotations, NodeAddressesAnnotation),
			}
		},
		Terms:   func(node *metadata) []string { return strings.Split(node.Annotations[NodeAddressesAnnotation], ";") },
		Changed: func(before, after *metadata) bool { return !maps.Equal(before.Annotations, after.Annotations) },
		Keys: func(node *metadata) []client.ObjectKey {
			if len(node.Annotations) == 0 {
				return nil
			}
			return r.namespaces.With(mayBeIsolated)
		},
	})
}

func (r *reconciler) watchServices() keyed.Store[*corev1.Service] {
	return keyed.Watch(r.loop, keyed.Source[*corev1.Service]{
		List: &corev1.ServiceList{},
		Trim: func(service *corev1.Service) {
			*service = corev1.Service{
				ObjectMeta: metav1.ObjectMeta{Namespace: service.Namespace, Name: service.Name, ResourceVersion: service.ResourceVersion},
				Spec:       corev1.ServiceSpec{Type: service.Spec.Type, Selector: service.Spec.Selector, Ports: service.Spec.Ports},
			}
		},
		Changed: func(before, after *corev1.Service) bool { return !reflect.DeepEqual(before.Spec, after.Spec) },
		Keys: func(service *corev1.Service) []client.ObjectKey {
			key := client.ObjectKeyFromObject(service)
			keys := r.policies.With(usesService(key))
			if slices.Contains(r.options.DNSServices, key) {
				keys = append(keys, r.namespaces.With(mayBeIsolated)...)
			}
			return keys
		},
	})
}

func only(entries map[string]string, key string) map[string]string {
	if entries[key] == "" {
		return nil
	}
	return map[string]string{key: entries[key]}
}
