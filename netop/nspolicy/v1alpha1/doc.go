// Package v1alpha1 is the NamespaceNetworkPolicy API, in the shape that KubeSphere 3 gave it.
//
// +groupName=network.kubesphere.io
// +kubebuilder:object:generate=true
package v1alpha1

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.21.0 object crd paths=. output:crd:dir=.
//go:generate mv network.kubesphere.io_namespacenetworkpolicies.yaml zz_generated.crd.yaml

import (
	_ "embed"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

//go:embed zz_generated.crd.yaml
var definition string

// Kind is that of a [NamespaceNetworkPolicy].
func Kind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "network.kubesphere.io", Version: "v1alpha1", Kind: "NamespaceNetworkPolicy"}
}

// AddToScheme lets a client use these types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(Kind().GroupVersion(), &NamespaceNetworkPolicy{}, &NamespaceNetworkPolicyList{})
	metav1.AddToGroupVersion(scheme, Kind().GroupVersion())
	return nil
}

// CRD returns the CustomResourceDefinition, ready to be applied.
func CRD() (*unstructured.Unstructured, error) {
	crd := &unstructured.Unstructured{}
	return crd, yaml.Unmarshal([]byte(definition), crd)
}
