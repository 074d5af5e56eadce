package nspolicy

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"example.com/netop/nspolicy/internal/translate"
)

// format is how one back end stores a policy.
type format struct {
	kind   schema.GroupVersionKind
	prefix string // of the name
	// fill sets the spec, the labels and the annotations as the API server would return them.
	fill func(*unstructured.Unstructured, *networkingv1.NetworkPolicy) error
}

func kubernetesFormat() format {
	return format{
		kind: networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy"),
		fill: func(object *unstructured.Unstructured, policy *networkingv1.NetworkPolicy) error {
			object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{managedByLabel: controllerName}))
			return setSpec(object, policy.Spec)
		},
	}
}

func calicoFormat(order float64) format {
	return format{
		kind:   schema.GroupVersionKind{Group: "crd.projectcalico.org", Version: "v1", Kind: "NetworkPolicy"},
		prefix: "default.",
		fill: func(object *unstructured.Unstructured, policy *networkingv1.NetworkPolicy) error {
			object.SetLabels(calicoMetadata(object.GetLabels(), policy.Labels))
			object.SetAnnotations(calicoMetadata(object.GetAnnotations(), policy.Annotations))
			tier, _, _ := unstructured.NestedString(object.Object, "spec", "tier")
			if err := setSpec(object, translate.Calico(policy.Spec, order)); err != nil || tier != "default" {
				return err
			}
			// Older CRDs drop this field, and newer ones fill it in.
			return unstructured.SetNestedField(object.Object, tier, "spec", "tier")
		},
	}
}

// calicoMetadata takes Calico's own keys from the object and the rest from the source.
// Calico reads a policy's name and tier from those, which is not for a tenant to set.
func calicoMetadata(current, source map[string]string) map[string]string {
	isCalicos := func(key string) bool {
		return strings.Contains(key, "projectcalico.org/") || strings.Contains(key, "tigera.io/")
	}
	maps.DeleteFunc(current, func(key, _ string) bool { return !isCalicos(key) })
	merged := labels.Merge(current, nil)
	for key, value := range source {
		if !isCalicos(key) && key != corev1.LastAppliedConfigAnnotation {
			merged[key] = value
		}
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}

// setSpec goes through JSON, so that numbers have the types that they come back with.
func setSpec(object *unstructured.Unstructured, spec any) error {
	text, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	var fields map[string]any
	err = json.Unmarshal(text, &fields)
	object.Object["spec"] = fields
	return err
}
