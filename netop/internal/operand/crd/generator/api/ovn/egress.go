package ovn

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// EgressFirewall limits what a namespace's pods reach outside the cluster. Its name must be default.
// +kubebuilder:resource:path=egressfirewalls
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="EgressFirewall Status",type=string,JSONPath=".status.status"
type EgressFirewall struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   EgressFirewallSpec   `json:"spec"`
	Status EgressFirewallStatus `json:"status,omitempty"`
}

type EgressFirewallSpec struct {
	// The first rule that matches decides. Traffic that matches none is allowed.
	Egress []EgressFirewallRule `json:"egress"`
}

type EgressFirewallRule struct {
	// Allow or Deny.
	// +kubebuilder:validation:Pattern=`^Allow|Deny$`
	Type string `json:"type"`
	// Empty: every port and protocol.
	Ports []EgressFirewallPort `json:"ports,omitempty"`
	// Exactly one kind of destination.
	To EgressFirewallDestination `json:"to"`
}

type EgressFirewallPort struct {
	// TCP, UDP or SCTP.
	// +kubebuilder:validation:Pattern=`^TCP|UDP|SCTP$`
	Protocol string `json:"protocol"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`
}

// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
type EgressFirewallDestination struct {
	// An address range.
	CIDRSelector string `json:"cidrSelector,omitempty"`
	// A domain name. A leading "*." stands for one label, and needs the DNSNameResolver feature.
	// +kubebuilder:validation:Pattern=`^(\*\.)?([A-Za-z0-9-]+\.)*[A-Za-z0-9-]+\.?$`
	DNSName string `json:"dnsName,omitempty"`
	// The addresses of these nodes.
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`
}

type EgressFirewallStatus struct {
	// A one-line summary.
	Status string `json:"status,omitempty"`
	// What each zone reports.
	// +listType=set
	Messages []string `json:"messages,omitempty"`
}

// EgressIP gives pods fixed source addresses for traffic that leaves the cluster.
// +kubebuilder:resource:path=egressips,scope=Cluster,shortName=eip
// +kubebuilder:printcolumn:name="EgressIPs",type=string,JSONPath=".spec.egressIPs[*]"
// +kubebuilder:printcolumn:name="Assigned Node",type=string,JSONPath=".status.items[*].node"
// +kubebuilder:printcolumn:name="Assigned EgressIPs",type=string,JSONPath=".status.items[*].egressIP"
type EgressIP struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   EgressIPSpec   `json:"spec"`
	Status EgressIPStatus `json:"status,omitempty"`
}

type EgressIPSpec struct {
	// The source addresses, of either family.
	EgressIPs []string `json:"egressIPs"`
	// The namespaces whose pods use them.
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
	// Narrows those pods. Empty: all of them.
	PodSelector metav1.LabelSelector `json:"podSelector,omitempty"`
}

type EgressIPStatus struct {
	// Which node holds each address.
	Items []EgressIPAssignment `json:"items"`
}

type EgressIPAssignment struct {
	Node     string `json:"node"`
	EgressIP string `json:"egressIP"`
}

// EgressQoS sets DSCP marks on what a namespace's pods send out of the cluster. Its name must be default.
// +kubebuilder:resource:path=egressqoses
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=".status.status"
type EgressQoS struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   EgressQoSSpec    `json:"spec,omitempty"`
	Status SummarizedStatus `json:"status,omitempty"`
}

type EgressQoSSpec struct {
	// The first rule that matches decides.
	Egress []EgressQoSRule `json:"egress"`
}

type EgressQoSRule struct {
	// The mark to set.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=63
	DSCP int `json:"dscp"`
	// Empty: any destination.
	// +kubebuilder:validation:Format=cidr
	DstCIDR string `json:"dstCIDR,omitempty"`
	// Empty: all the namespace's pods.
	PodSelector metav1.LabelSelector `json:"podSelector,omitempty"`
}

// EgressService sets the source address and the route of what leaves the pods of the LoadBalancer Service with the same name.
// +kubebuilder:resource:path=egressservices
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Assigned Host",type=string,JSONPath=".status.host"
type EgressService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   EgressServiceSpec   `json:"spec,omitempty"`
	Status EgressServiceStatus `json:"status,omitempty"`
}

type EgressServiceSpec struct {
	// LoadBalancerIP: the Service's ingress address, through one node. Network: each node's own address on that network.
	// +kubebuilder:validation:Enum=LoadBalancerIP;Network
	SourceIPBy string `json:"sourceIPBy,omitempty"`
	// The nodes that may carry the traffic, with LoadBalancerIP. Empty: any.
	NodeSelector metav1.LabelSelector `json:"nodeSelector,omitempty"`
	// A routing table, by number or name. Empty: the host's main one.
	Network string `json:"network,omitempty"`
}

type EgressServiceStatus struct {
	// The node that carries the traffic, or ALL.
	Host string `json:"host"`
}
