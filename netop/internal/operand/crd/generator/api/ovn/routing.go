package ovn

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RouteAdvertisements announces routes to the cluster's networks over BGP.
// +kubebuilder:resource:path=routeadvertisements,singular=routeadvertisements,scope=Cluster,shortName=ra
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=".status.status"
type RouteAdvertisements struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   RouteAdvertisementsSpec `json:"spec,omitempty"`
	Status SummarizedStatus        `json:"status,omitempty"`
}

// +kubebuilder:validation:XValidation:rule="(!has(self.nodeSelector.matchLabels) && !has(self.nodeSelector.matchExpressions)) || !('PodNetwork' in self.advertisements)",message="every node announces PodNetwork, so nodeSelector must be empty"
// +kubebuilder:validation:XValidation:rule="!self.networkSelectors.exists(i, i.networkSelectionType != 'DefaultNetwork' && i.networkSelectionType != 'ClusterUserDefinedNetworks')",message="networkSelectors takes the types DefaultNetwork and ClusterUserDefinedNetworks"
type RouteAdvertisementsSpec struct {
	// The VRF to announce in, or auto for each network's own. Empty: the default VRF.
	TargetVRF        string           `json:"targetVRF,omitempty"`
	NetworkSelectors NetworkSelectors `json:"networkSelectors"`
	// The nodes that announce.
	NodeSelector metav1.LabelSelector `json:"nodeSelector"`
	// The FRRConfigurations whose BGP sessions are used.
	FRRConfigurationSelector metav1.LabelSelector `json:"frrConfigurationSelector"`
	// What is announced.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:XValidation:rule="self.all(x, self.exists_one(y, x == y))",message="a value is repeated"
	// +kubebuilder:validation:items:Enum=PodNetwork;EgressIP
	Advertisements []string `json:"advertisements"`
}

// ClusterNetworkConnect lets otherwise isolated user-defined networks reach each other.
// +kubebuilder:resource:path=clusternetworkconnects,scope=Cluster,shortName=cnc
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=".status.status"
type ClusterNetworkConnect struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ConnectSpec   `json:"spec"`
	Status ConnectStatus `json:"status,omitempty"`
}

// +kubebuilder:validation:XValidation:rule="!self.networkSelectors.exists(i, i.networkSelectionType != 'ClusterUserDefinedNetworks' && i.networkSelectionType != 'PrimaryUserDefinedNetworks')",message="networkSelectors takes the types ClusterUserDefinedNetworks and PrimaryUserDefinedNetworks"
type ConnectSpec struct {
	NetworkSelectors NetworkSelectors `json:"networkSelectors"`
	// Ranges, unused elsewhere, for the links between the networks. Fixed once created.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed"
	// +kubebuilder:validation:XValidation:rule="size(self) != 2 || !isCIDR(self[0].cidr) || !isCIDR(self[1].cidr) || cidr(self[0].cidr).ip().family() != cidr(self[1].cidr).ip().family()",message="give at most one subnet per IP family"
	// +kubebuilder:validation:XValidation:rule="size(self) != 2 || !isCIDR(self[0].cidr) || !isCIDR(self[1].cidr) || cidr(self[0].cidr).ip().family() == cidr(self[1].cidr).ip().family() || (cidr(self[0].cidr).ip().family() == 4 ? (32 - self[0].networkPrefix) == (128 - self[1].networkPrefix) : (128 - self[0].networkPrefix) == (32 - self[1].networkPrefix))",message="the IPv6 networkPrefix must be the IPv4 one plus 96"
	ConnectSubnets []ConnectSubnet `json:"connectSubnets"`
	// What the networks reach of each other.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:XValidation:rule="self.all(x, self.exists_one(y, x == y))",message="a value is repeated"
	// +kubebuilder:validation:items:Enum=PodNetwork;ServiceNetwork
	Connectivity []string `json:"connectivity"`
}

// +kubebuilder:validation:XValidation:rule="!has(self.networkPrefix) || !isCIDR(self.cidr) || self.networkPrefix > cidr(self.cidr).prefixLength()",message="networkPrefix must exceed the prefix length of cidr"
// +kubebuilder:validation:XValidation:rule="!has(self.networkPrefix) || !isCIDR(self.cidr) || (cidr(self.cidr).ip().family() != 4 || self.networkPrefix < 32)",message="an IPv4 networkPrefix is at most 31"
type ConnectSubnet struct {
	CIDR NetworkAddress `json:"cidr"`
	// The prefix length of each network's share.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=127
	NetworkPrefix int32 `json:"networkPrefix"`
}

type ConnectStatus struct {
	// +kubebuilder:validation:Enum=Success;Failure
	Status     string     `json:"status,omitempty"`
	Conditions Conditions `json:"conditions,omitempty"`
}
