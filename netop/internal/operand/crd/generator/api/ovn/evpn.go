package ovn

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:validation:XValidation:rule="has(self.macVRF) || has(self.ipVRF)",message="set macVRF, ipVRF or both"
// +kubebuilder:validation:XValidation:rule="!has(self.macVRF) || !has(self.ipVRF) || self.macVRF.vni != self.ipVRF.vni",message="each VRF needs a vni of its own"
type EVPN struct {
	// The name of a VTEP object.
	// +kubebuilder:validation:MinLength=1
	VTEP string `json:"vtep"`
	// The bridged side, for Layer2.
	MACVRF *VRF `json:"macVRF,omitempty"`
	// The routed side.
	IPVRF *VRF `json:"ipVRF,omitempty"`
}

type VRF struct {
	// The VXLAN network identifier.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=16777215
	VNI int32 `json:"vni"`
	// GLOBAL:LOCAL, where GLOBAL is an AS number, an IPv4 address or *. Empty: derived from the AS number and vni.
	RouteTarget RouteTarget `json:"routeTarget,omitempty"`
}

// +kubebuilder:validation:MaxLength=21
// +kubebuilder:validation:XValidation:rule="self.split(':').size() == 2",message="must be GLOBAL:LOCAL"
// +kubebuilder:validation:XValidation:rule="self.split(':').size() != 2 || (self.startsWith('*:') || isIP(self.split(':')[0]) || self.split(':')[0].matches('^[0-9]+$'))",message="must start with an AS number, an IPv4 address or *"
// +kubebuilder:validation:XValidation:rule="self.split(':').size() != 2 || self.split(':')[1].matches('^[0-9]+$')",message="must end with a number"
// +kubebuilder:validation:XValidation:rule="self.split(':').size() != 2 || !self.startsWith('*:') || (self.split(':')[1].matches('^[0-9]+$') && uint(self.split(':')[1]) <= 4294967295u)",message="the number after * must fit 32 bits"
// +kubebuilder:validation:XValidation:rule="self.split(':').size() != 2 || !self.split(':')[0].contains('.') || (self.split(':')[1].matches('^[0-9]+$') && uint(self.split(':')[1]) <= 65535u)",message="the number after an address must fit 16 bits"
// +kubebuilder:validation:XValidation:rule="self.split(':').size() != 2 || self.startsWith('*:') || self.split(':')[0].contains('.') || !self.split(':')[0].matches('^[0-9]+$') || !self.split(':')[1].matches('^[0-9]+$') || uint(self.split(':')[0]) <= 65535u || uint(self.split(':')[1]) <= 65535u",message="the number after a 32-bit AS number must fit 16 bits"
// +kubebuilder:validation:XValidation:rule="self.split(':').size() != 2 || self.startsWith('*:') || self.split(':')[0].contains('.') || !self.split(':')[0].matches('^[0-9]+$') || !self.split(':')[1].matches('^[0-9]+$') || uint(self.split(':')[0]) > 65535u || uint(self.split(':')[1]) <= 4294967295u",message="the number after a 16-bit AS number must fit 32 bits"
type RouteTarget string

// VTEP gives the nodes their tunnel endpoint addresses for EVPN.
// +kubebuilder:resource:path=vteps,scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Accepted",type=string,JSONPath=`.status.conditions[?(@.type=="Accepted")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Accepted")].reason`
type VTEP struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   VTEPSpec        `json:"spec"`
	Status ConditionStatus `json:"status,omitempty"`
}

// +kubebuilder:validation:XValidation:rule="self.mode != 'Managed' || size(self.cidrs) >= size(oldSelf.cidrs)",message="a Managed VTEP cannot lose a range"
// +kubebuilder:validation:XValidation:rule="self.mode != 'Managed' || self.cidrs.all(i, v, i >= size(oldSelf.cidrs) || (cidr(v).containsIP(cidr(oldSelf.cidrs[i]).ip()) && cidr(v).prefixLength() <= cidr(oldSelf.cidrs[i]).prefixLength()))",message="the ranges of a Managed VTEP keep their order, and can only grow"
type VTEPSpec struct {
	// The ranges that hold the addresses.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:XValidation:rule="self.all(i, a, self.all(j, b, i == j || !(cidr(a).containsIP(cidr(b).ip()) || cidr(b).containsIP(cidr(a).ip()))))",message="two ranges overlap"
	CIDRs []NetworkAddress `json:"cidrs"`
	// Managed: OVN-Kubernetes assigns the addresses. Unmanaged: it uses those it finds on the nodes.
	// +kubebuilder:validation:Enum=Managed;Unmanaged
	// +kubebuilder:default=Managed
	Mode string `json:"mode,omitempty"`
}
