// Package multinetworkpolicy describes the API of network policy on additional networks.
//
// +groupName=k8s.cni.cncf.io
// +versionName=v1beta1
package multinetworkpolicy

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// MultiNetworkPolicy is a NetworkPolicy for the additional networks that its annotation k8s.v1.cni.cncf.io/policy-for names.
// +kubebuilder:resource:path=multi-networkpolicies,singular=multi-networkpolicy,shortName=multi-policy
type MultiNetworkPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec Spec `json:"spec,omitempty"`
}

type Spec struct {
	// The pods that are isolated. Empty: all in the namespace.
	PodSelector metav1.LabelSelector `json:"podSelector"`
	// What they may receive.
	Ingress []IngressRule `json:"ingress,omitempty"`
	// What they may send.
	Egress []EgressRule `json:"egress,omitempty"`
	// The isolated directions: Ingress, Egress or both.
	PolicyTypes []string `json:"policyTypes,omitempty"`
}

type IngressRule struct {
	// Empty: every port.
	Ports []Port `json:"ports,omitempty"`
	// Empty: every source.
	From []Peer `json:"from,omitempty"`
}

type EgressRule struct {
	// Empty: every port.
	Ports []Port `json:"ports,omitempty"`
	// Empty: every destination.
	To []Peer `json:"to,omitempty"`
}

type Port struct {
	// TCP, UDP or SCTP. Empty: TCP.
	Protocol string `json:"protocol,omitempty"`
	// A number or a name.
	Port *intstr.IntOrString `json:"port,omitempty"`
	// The last of a range that starts at port.
	EndPort int32 `json:"endPort,omitempty"`
}

// Either an ipBlock, or the pods that both selectors match.
type Peer struct {
	PodSelector *metav1.LabelSelector `json:"podSelector,omitempty"`
	// Absent: the policy's own namespace.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	IPBlock           *IPBlock              `json:"ipBlock,omitempty"`
}

type IPBlock struct {
	CIDR string `json:"cidr"`
	// Ranges within cidr that do not match.
	Except []string `json:"except,omitempty"`
}
