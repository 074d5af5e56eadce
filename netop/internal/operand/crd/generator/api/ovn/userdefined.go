package ovn

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// UserDefinedNetwork is a network for the pods of one namespace.
// +kubebuilder:resource:path=userdefinednetworks
// +kubebuilder:subresource:status
type UserDefinedNetwork struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Fixed once created.
	Spec   UserDefinedNetworkSpec `json:"spec"`
	Status ConditionStatus        `json:"status,omitempty"`
}

// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a network cannot be changed; create another"
// +kubebuilder:validation:XValidation:rule="has(self.topology) && self.topology == 'Layer3' ? has(self.layer3): !has(self.layer3)",message="set layer3 exactly when topology is Layer3"
// +kubebuilder:validation:XValidation:rule="has(self.topology) && self.topology == 'Layer2' ? has(self.layer2): !has(self.layer2)",message="set layer2 exactly when topology is Layer2"
type UserDefinedNetworkSpec struct {
	// Layer2: one switch for all nodes. Layer3: a routed subnet per node.
	// +kubebuilder:validation:Enum=Layer2;Layer3
	Topology string  `json:"topology"`
	Layer2   *Layer2 `json:"layer2,omitempty"`
	Layer3   *Layer3 `json:"layer3,omitempty"`
}

// ClusterUserDefinedNetwork is a network that the pods of several namespaces share.
// +kubebuilder:resource:path=clusteruserdefinednetworks,scope=Cluster
// +kubebuilder:subresource:status
type ClusterUserDefinedNetwork struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ClusterUserDefinedNetworkSpec `json:"spec"`
	Status ConditionStatus               `json:"status,omitempty"`
}

type ClusterUserDefinedNetworkSpec struct {
	// The namespaces that get the network.
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
	// Fixed once created.
	Network ClusterNetwork `json:"network"`
}

// +kubebuilder:validation:XValidation:rule="has(self.topology) && self.topology == 'Layer3' ? has(self.layer3): !has(self.layer3)",message="set layer3 exactly when topology is Layer3"
// +kubebuilder:validation:XValidation:rule="has(self.topology) && self.topology == 'Layer2' ? has(self.layer2): !has(self.layer2)",message="set layer2 exactly when topology is Layer2"
// +kubebuilder:validation:XValidation:rule="has(self.topology) && self.topology == 'Localnet' ? has(self.localnet): !has(self.localnet)",message="set localnet exactly when topology is Localnet"
// +kubebuilder:validation:XValidation:rule="!has(self.transport) || self.transport != 'EVPN' || ((self.topology == 'Layer2' && has(self.layer2) && self.layer2.role == 'Primary') || (self.topology == 'Layer3' && has(self.layer3) && self.layer3.role == 'Primary'))",message="EVPN needs role Primary, and topology Layer2 or Layer3"
// +kubebuilder:validation:XValidation:rule="!has(self.transport) || self.transport != 'EVPN' || has(self.evpn)",message="transport EVPN needs evpn"
// +kubebuilder:validation:XValidation:rule="(has(self.transport) && self.transport == 'EVPN') || !has(self.evpn)",message="evpn needs transport EVPN"
// +kubebuilder:validation:XValidation:rule="!has(self.transport) || self.transport != 'EVPN' || self.topology != 'Layer2' || (has(self.evpn) && has(self.evpn.macVRF))",message="Layer2 over EVPN needs evpn.macVRF"
// +kubebuilder:validation:XValidation:rule="!has(self.transport) || self.transport != 'EVPN' || self.topology != 'Layer3' || (has(self.evpn) && has(self.evpn.ipVRF))",message="Layer3 over EVPN needs evpn.ipVRF"
// +kubebuilder:validation:XValidation:rule="!has(self.transport) || self.transport != 'EVPN' || self.topology != 'Layer3' || !has(self.evpn) || !has(self.evpn.macVRF)",message="Layer3 over EVPN takes no evpn.macVRF"
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a network cannot be changed; create another"
type ClusterNetwork struct {
	// Layer2: one switch for all nodes. Layer3: a routed subnet per node. Localnet: a physical network of the nodes.
	// +kubebuilder:validation:Enum=Layer2;Layer3;Localnet
	Topology string    `json:"topology"`
	Layer2   *Layer2   `json:"layer2,omitempty"`
	Layer3   *Layer3   `json:"layer3,omitempty"`
	Localnet *Localnet `json:"localnet,omitempty"`
	// How traffic crosses between nodes. Empty: the cluster's overlay.
	// +kubebuilder:validation:Enum=NoOverlay;EVPN
	Transport string `json:"transport,omitempty"`
	EVPN      *EVPN  `json:"evpn,omitempty"`
}
