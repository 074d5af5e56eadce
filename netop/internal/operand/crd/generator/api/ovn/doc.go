// Package ovn describes the APIs of OVN-Kubernetes. The types exist only for
// their schemas: a field without omitempty is required, and a comment is what
// `oc explain` prints.
//
// +groupName=k8s.ovn.org
// +versionName=v1
package ovn

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Conditions are the latest observations, one of each type.
// +listType=map
// +listMapKey=type
type Conditions []metav1.Condition

// ConditionStatus is what OVN-Kubernetes reports.
type ConditionStatus struct {
	Conditions Conditions `json:"conditions,omitempty"`
}

// SummarizedStatus is what OVN-Kubernetes reports.
type SummarizedStatus struct {
	// A one-line summary.
	Status     string     `json:"status,omitempty"`
	Conditions Conditions `json:"conditions,omitempty"`
}

// +kubebuilder:validation:MaxLength=43
// +kubebuilder:validation:XValidation:rule="isCIDR(self)",message="must be a CIDR"
type CIDR string

// +kubebuilder:validation:MaxLength=43
// +kubebuilder:validation:XValidation:rule="isCIDR(self) && cidr(self) == cidr(self).masked()",message="must be a CIDR without host bits"
type NetworkAddress string

// +kubebuilder:validation:MinItems=1
// +kubebuilder:validation:MaxItems=2
// +kubebuilder:validation:XValidation:rule="size(self) != 2 || !isCIDR(self[0]) || !isCIDR(self[1]) || cidr(self[0]).ip().family() != cidr(self[1]).ip().family()",message="give at most one subnet per IP family"
type CIDRPerFamily []CIDR

// +kubebuilder:validation:XValidation:rule="isIP(self)",message="must be an IP address"
type IP string

// +kubebuilder:validation:MinItems=1
// +kubebuilder:validation:MaxItems=2
// +kubebuilder:validation:XValidation:rule="size(self) != 2 || !isIP(self[0]) || !isIP(self[1]) || ip(self[0]).family() != ip(self[1]).family()",message="give at most one address per IP family"
type IPPerFamily []IP
