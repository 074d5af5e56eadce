// Package ipamclaim describes the API for addresses that outlive a pod.
//
// +groupName=k8s.cni.cncf.io
// +versionName=v1alpha1
package ipamclaim

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// IPAMClaim keeps an interface's addresses while its pod is replaced.
// +kubebuilder:resource:path=ipamclaims
// +kubebuilder:subresource:status
type IPAMClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitempty"`
	Status Status `json:"status,omitempty"`
}

type Spec struct {
	// The network that the addresses are from.
	Network string `json:"network"`
	// The interface's name in the pod.
	Interface string `json:"interface"`
}

type Status struct {
	// The addresses held.
	IPs []string `json:"ips"`
	// The pod that uses them now.
	OwnerPod   *Pod               `json:"ownerPod,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

type Pod struct {
	Name string `json:"name,omitempty"`
}
