// Package frr has the API of FRR-K8s that is newer than the module in go.mod.
// +groupName=frrk8s.metallb.io
// +versionName=v1beta1
package frr

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FRRK8sConfiguration has the settings that FRR-K8s takes without a restart.
// +kubebuilder:subresource:status
type FRRK8sConfiguration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Settings `json:"spec,omitempty"`
	Status Status   `json:"status,omitempty"`
}

type Settings struct {
	// How much FRR and its controller log. Empty: as their flags say.
	// +kubebuilder:validation:Enum=all;debug;info;warn;error;none
	LogLevel string `json:"logLevel,omitempty"`
}

type Status struct{}
