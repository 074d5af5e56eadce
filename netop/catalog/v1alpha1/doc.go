// Package v1alpha1 is the CatalogSource API of Operator Lifecycle Manager.
//
// The types are netop's own, because those of github.com/operator-framework/api
// panic on an empty updateStrategy. Both read and write the same JSON.
//
// +groupName=operators.coreos.com
// +kubebuilder:object:generate=true
package v1alpha1

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.21.0 object crd:maxDescLen=0 paths=. output:crd:dir=.
//go:generate mv operators.coreos.com_catalogsources.yaml zz_generated.crd.yaml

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

// Kind is that of a [CatalogSource].
func Kind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "operators.coreos.com", Version: "v1alpha1", Kind: "CatalogSource"}
}

// AddToScheme lets a client use these types. A scheme can hold either them or operator-framework's.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(Kind().GroupVersion(), &CatalogSource{}, &CatalogSourceList{})
	metav1.AddToGroupVersion(scheme, Kind().GroupVersion())
	return nil
}

// CRD returns the CustomResourceDefinition, ready to be applied to a cluster that has none.
func CRD() (*unstructured.Unstructured, error) {
	crd := &unstructured.Unstructured{}
	return crd, yaml.Unmarshal([]byte(definition), crd)
}
