// Package pkiapi defines OperatorPKI, the one kind of the operator's own that
// github.com/openshift/api does not have.
package pkiapi

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// OperatorPKI asks for a CA and one certificate signed by it.
type OperatorPKI struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec Spec `json:"spec"`
}

// Spec is what an [OperatorPKI] asks for.
type Spec struct {
	TargetCert Certificate `json:"targetCert"`
}

// Certificate describes a certificate for both ends of a TLS connection.
type Certificate struct {
	// CommonName is also its only subject alternative name.
	CommonName string `json:"commonName"`
}

// OperatorPKIList is a list of [OperatorPKI].
type OperatorPKIList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []OperatorPKI `json:"items"`
}

// Install adds the kinds to a scheme.
func Install(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "network.operator.openshift.io", Version: "v1"}
	scheme.AddKnownTypes(version, &OperatorPKI{}, &OperatorPKIList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}

// DeepCopyObject implements [runtime.Object].
func (p *OperatorPKI) DeepCopyObject() runtime.Object { return p.deepCopy() }

func (p *OperatorPKI) deepCopy() *OperatorPKI {
	return &OperatorPKI{TypeMeta: p.TypeMeta, ObjectMeta: *p.DeepCopy(), Spec: p.Spec}
}

// DeepCopyObject implements [runtime.Object].
func (l *OperatorPKIList) DeepCopyObject() runtime.Object {
	list := &OperatorPKIList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		list.Items = append(list.Items, *l.Items[i].deepCopy())
	}
	return list
}
