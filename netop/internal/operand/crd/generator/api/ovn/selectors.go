package ovn

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The networks, with at most one entry of each type.
// +kubebuilder:validation:MinItems=1
// +kubebuilder:validation:MaxItems=5
// +listType=map
// +listMapKey=networkSelectionType
type NetworkSelectors []NetworkSelector

// +kubebuilder:validation:XValidation:rule="!has(self.networkSelectionType) ? true : has(self.clusterUserDefinedNetworkSelector) ? self.networkSelectionType == 'ClusterUserDefinedNetworks' : self.networkSelectionType != 'ClusterUserDefinedNetworks'",message="set clusterUserDefinedNetworkSelector exactly when the type is ClusterUserDefinedNetworks"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSelectionType) ? true : has(self.primaryUserDefinedNetworkSelector) ? self.networkSelectionType == 'PrimaryUserDefinedNetworks' : self.networkSelectionType != 'PrimaryUserDefinedNetworks'",message="set primaryUserDefinedNetworkSelector exactly when the type is PrimaryUserDefinedNetworks"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSelectionType) ? true : has(self.secondaryUserDefinedNetworkSelector) ? self.networkSelectionType == 'SecondaryUserDefinedNetworks' : self.networkSelectionType != 'SecondaryUserDefinedNetworks'",message="set secondaryUserDefinedNetworkSelector exactly when the type is SecondaryUserDefinedNetworks"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSelectionType) ? true : has(self.networkAttachmentDefinitionSelector) ? self.networkSelectionType == 'NetworkAttachmentDefinitions' : self.networkSelectionType != 'NetworkAttachmentDefinitions'",message="set networkAttachmentDefinitionSelector exactly when the type is NetworkAttachmentDefinitions"
type NetworkSelector struct {
	// Says which selector applies. DefaultNetwork needs none.
	// +kubebuilder:validation:Enum=DefaultNetwork;ClusterUserDefinedNetworks;PrimaryUserDefinedNetworks;SecondaryUserDefinedNetworks;NetworkAttachmentDefinitions
	NetworkSelectionType string `json:"networkSelectionType"`

	ClusterUserDefinedNetworkSelector   *NetworkChoice           `json:"clusterUserDefinedNetworkSelector,omitempty"`
	PrimaryUserDefinedNetworkSelector   *NamespaceChoice         `json:"primaryUserDefinedNetworkSelector,omitempty"`
	SecondaryUserDefinedNetworkSelector *NamespacedNetworkChoice `json:"secondaryUserDefinedNetworkSelector,omitempty"`
	NetworkAttachmentDefinitionSelector *NamespacedNetworkChoice `json:"networkAttachmentDefinitionSelector,omitempty"`
}

type NetworkChoice struct {
	NetworkSelector metav1.LabelSelector `json:"networkSelector"`
}

type NamespaceChoice struct {
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
}

type NamespacedNetworkChoice struct {
	NamespaceChoice `json:",inline"`
	NetworkChoice   `json:",inline"`
}
