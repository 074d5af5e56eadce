// Package attachment describes the API of Multus.
//
// +groupName=k8s.cni.cncf.io
// +versionName=v1
package attachment

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NetworkAttachmentDefinition is an additional network, which a pod joins through the annotation k8s.v1.cni.cncf.io/networks.
// +kubebuilder:resource:path=network-attachment-definitions,singular=network-attachment-definition,shortName=net-attach-def
type NetworkAttachmentDefinition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec Spec `json:"spec,omitempty"`
}

type Spec struct {
	// The CNI configuration, as JSON text.
	Config string `json:"config,omitempty"`
}
