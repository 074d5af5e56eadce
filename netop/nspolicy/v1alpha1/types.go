package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// An object from before this schema must be able to lose its finalizer. So the rules on the name hold
// for new objects only, and no rule may fail to evaluate: the API server excuses old values only from false.
// The limits on lists keep the rules on exceptions within the API server's cost budget.
//
// A misspelt field that was dropped would widen its rule, so each object keeps unknown fields in order
// to refuse them. A rule cannot name them, but it can count them.

// NamespaceNetworkPolicy lists the traffic that all pods of its namespace may receive and send.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=nsnp,categories=networking
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || self.metadata.name != 'network-isolate'",optionalOldSelf=true,message="metadata.name: network-isolate is reserved for namespace isolation"
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || size(self.metadata.name) <= 240",optionalOldSelf=true,message="metadata.name: may have at most 240 characters"
type NamespaceNetworkPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec Spec `json:"spec,omitempty"`
}

// NamespaceNetworkPolicyList is a list of policies.
//
// +kubebuilder:object:root=true
type NamespaceNetworkPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NamespaceNetworkPolicy `json:"items"`
}

// Spec holds allow lists. In a direction that is restricted, all else is denied.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="size(dyn(self)) == (has(self.ingress) ? 1 : 0) + (has(self.egress) ? 1 : 0) + (has(self.policyTypes) ? 1 : 0)",message="has an unknown field: the fields are ingress, egress and policyTypes"
type Spec struct {
	// Ingress is the traffic that may come in. An empty list allows none.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	Ingress []IngressRule `json:"ingress,omitzero"`
	// Egress is the traffic that may go out. An empty list allows none.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	Egress []EgressRule `json:"egress,omitzero"`
	// PolicyTypes are further directions to restrict. One that has a list always is, and so is Ingress if neither has.
	// +kubebuilder:validation:items:Enum=Ingress;Egress
	PolicyTypes []networkingv1.PolicyType `json:"policyTypes,omitempty"`

	// Selector is refused. Were it dropped, a policy in Calico's format would cover every pod.
	// +kubebuilder:validation:XValidation:rule="false",message="Calico's format is not supported: a policy covers all pods of its namespace"
	Selector *string `json:"selector,omitempty"`
	// PodSelector is refused. Were it dropped, what is meant for some pods would be allowed to all.
	// +kubebuilder:validation:XValidation:rule="false",message="a policy covers all pods of its namespace"
	PodSelector *Refused `json:"podSelector,omitempty"`
}

// IngressRule allows traffic that matches both a peer and a port.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="size(dyn(self)) == (has(self.from) ? 1 : 0) + (has(self.ports) ? 1 : 0)",message="has an unknown field: the fields are from and ports"
type IngressRule struct {
	// From are the sources. Empty: any.
	// +kubebuilder:validation:MaxItems=128
	From []Peer `json:"from,omitempty"`
	// Ports are those of this namespace's pods. Empty: any.
	// +kubebuilder:validation:MaxItems=256
	Ports []Port `json:"ports,omitempty"`

	// To is refused. Were it dropped, the rule would allow any source.
	// +kubebuilder:validation:XValidation:rule="false",message="an ingress rule names its peers in from"
	To []Refused `json:"to,omitempty"`
	// Action is refused. Were it dropped, a Deny rule in Calico's format would allow everything.
	// +kubebuilder:validation:XValidation:rule="false",message="Calico's format is not supported: a rule can only allow"
	Action *string `json:"action,omitempty"`
}

// EgressRule allows traffic that matches both a peer and a port.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="size(dyn(self)) == (has(self.to) ? 1 : 0) + (has(self.ports) ? 1 : 0)",message="has an unknown field: the fields are to and ports"
type EgressRule struct {
	// To are the destinations. Empty: none, so the rule allows nothing.
	// +kubebuilder:validation:MaxItems=128
	To []Peer `json:"to,omitempty"`
	// Ports are those of the destination. Empty: a Service's target ports, and any port of other peers.
	// +kubebuilder:validation:MaxItems=256
	Ports []Port `json:"ports,omitempty"`

	// From is refused. Were it dropped, the rule would have no effect.
	// +kubebuilder:validation:XValidation:rule="false",message="an egress rule names its peers in to"
	From []Refused `json:"from,omitempty"`
	// Action is refused. Were it dropped, a Deny rule in Calico's format would allow everything.
	// +kubebuilder:validation:XValidation:rule="false",message="Calico's format is not supported: a rule can only allow"
	Action *string `json:"action,omitempty"`
}

// Refused is the type of fields that are declared only so that the API server does not drop them in silence.
type Refused struct{}

// Peer is the other end of a connection. Exactly one field is set.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="size(dyn(self)) == (has(self.__namespace__) ? 1 : 0) + (has(self.service) ? 1 : 0) + (has(self.ipBlock) ? 1 : 0)",message="has an unknown field: the fields are namespace, service and ipBlock"
type Peer struct {
	// Namespace stands for all of its pods.
	Namespace *NamespacePeer `json:"namespace,omitempty"`
	// Service stands for the pods that it selects.
	Service *ServicePeer `json:"service,omitempty"`
	// IPBlock is a range of addresses.
	IPBlock *IPBlock `json:"ipBlock,omitempty"`
}

// NamespacePeer names a namespace.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:MaxProperties=1
type NamespacePeer struct {
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}

// ServicePeer names a Service.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:MaxProperties=2
type ServicePeer struct {
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
}

// IPBlock is a range of addresses with exceptions.
//
// +kubebuilder:validation:XValidation:rule="!has(self.except) || !has(self.cidr) || !isCIDR(self.cidr) || self.except.all(e, isCIDR(e) && cidr(self.cidr).containsCIDR(e))",message="must be strictly inside cidr",fieldPath=".except"
// +kubebuilder:validation:XValidation:rule="!has(self.except) || !has(self.cidr) || !isCIDR(self.cidr) || self.except.all(e, !isCIDR(e) || cidr(e).prefixLength() != cidr(self.cidr).prefixLength())",message="must be strictly inside cidr",fieldPath=".except"
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="size(dyn(self)) == (has(self.cidr) ? 1 : 0) + (has(self.except) ? 1 : 0)",message="has an unknown field: the fields are cidr and except"
type IPBlock struct {
	// CIDR is such as 192.0.2.0/24 or 2001:db8::/32.
	// +kubebuilder:validation:MaxLength=43
	// +kubebuilder:validation:XValidation:rule="isCIDR(self)",message="must be a CIDR"
	CIDR string `json:"cidr"`
	// Except are ranges strictly inside CIDR that are left out.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=43
	Except []string `json:"except,omitempty"`
}

// Port is a port, a range of them, or all those of a protocol.
//
// +kubebuilder:validation:XValidation:rule="!has(self.endPort) || has(self.port) && type(self.port) == int && self.endPort >= self.port",message="needs a numeric port that is no greater",fieldPath=".endPort"
// +kubebuilder:validation:XValidation:rule="!has(self.port) || (type(self.port) == int ? self.port >= 1 && self.port <= 65535 : self.port.matches('[a-z]'))",message="must be 1 to 65535, or a port name",fieldPath=".port"
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="size(dyn(self)) == (has(self.protocol) ? 1 : 0) + (has(self.port) ? 1 : 0) + (has(self.endPort) ? 1 : 0)",message="has an unknown field: the fields are protocol, port and endPort"
type Port struct {
	// Protocol is TCP when empty.
	// +kubebuilder:default=TCP
	// +kubebuilder:validation:Enum=TCP;UDP;SCTP
	Protocol corev1.Protocol `json:"protocol,omitempty"`
	// Port is a number, or the name of a container's port. Absent: all.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:Pattern=`^[a-z0-9]+(-[a-z0-9]+)*$`
	Port *intstr.IntOrString `json:"port,omitempty"`
	// EndPort is the last of a range that begins at Port.
	// +kubebuilder:validation:Maximum=65535
	EndPort *int32 `json:"endPort,omitempty"`
}
