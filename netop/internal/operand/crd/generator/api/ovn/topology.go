package ovn

// Primary replaces the pods' default network. Secondary is attached on request.
// +kubebuilder:validation:Enum=Primary;Secondary
type Role string

// In bytes, and at least 1280 with IPv6.
// +kubebuilder:validation:Minimum=576
// +kubebuilder:validation:Maximum=65536
type MTU int32

// +kubebuilder:validation:XValidation:rule="has(self.ipam) && has(self.ipam.mode) && self.ipam.mode != 'Enabled' || has(self.subnets)",message="set subnets, or disable ipam"
// +kubebuilder:validation:XValidation:rule="!has(self.ipam) || !has(self.ipam.mode) || self.ipam.mode != 'Disabled' || !has(self.subnets)",message="a network without ipam takes no subnets"
// +kubebuilder:validation:XValidation:rule="!has(self.ipam) || !has(self.ipam.mode) || self.ipam.mode != 'Disabled' || self.role == 'Secondary'",message="disabling ipam needs role Secondary"
// +kubebuilder:validation:XValidation:rule="!has(self.joinSubnets) || has(self.role) && self.role == 'Primary'",message="joinSubnets needs role Primary"
// +kubebuilder:validation:XValidation:rule="!has(self.subnets) || !has(self.mtu) || !self.subnets.exists_one(i, isCIDR(i) && cidr(i).ip().family() == 6) || self.mtu >= 1280",message="IPv6 needs an mtu of 1280 or more"
// +kubebuilder:validation:XValidation:rule="!has(self.defaultGatewayIPs) || has(self.role) && self.role == 'Primary'",message="defaultGatewayIPs needs role Primary"
// +kubebuilder:validation:XValidation:rule="!has(self.defaultGatewayIPs) || self.defaultGatewayIPs.all(ip, self.subnets.exists(subnet, cidr(subnet).containsIP(ip)))",message="defaultGatewayIPs must lie within subnets"
// +kubebuilder:validation:XValidation:rule="!has(self.defaultGatewayIPs) || size(self.defaultGatewayIPs) == size(self.subnets)",message="defaultGatewayIPs needs one address per subnet"
// +kubebuilder:validation:XValidation:rule="!has(self.reservedSubnets) || has(self.subnets)",message="reservedSubnets needs subnets"
// +kubebuilder:validation:XValidation:rule="!has(self.reservedSubnets) || has(self.role) && self.role == 'Primary'",message="reservedSubnets needs role Primary"
// +kubebuilder:validation:XValidation:rule="!has(self.infrastructureSubnets) || has(self.subnets)",message="infrastructureSubnets needs subnets"
// +kubebuilder:validation:XValidation:rule="!has(self.infrastructureSubnets) || has(self.role) && self.role == 'Primary'",message="infrastructureSubnets needs role Primary"
// +kubebuilder:validation:XValidation:rule="!has(self.infrastructureSubnets) || !has(self.defaultGatewayIPs) || self.defaultGatewayIPs.all(ip, self.infrastructureSubnets.exists(subnet, cidr(subnet).containsIP(ip)))",message="defaultGatewayIPs must lie within infrastructureSubnets"
// +kubebuilder:validation:XValidation:rule="!has(self.reservedSubnets) || self.reservedSubnets.all(e, self.subnets.exists(s, cidr(s).containsCIDR(cidr(e))))",message="must lie within subnets",fieldPath=".reservedSubnets"
// +kubebuilder:validation:XValidation:rule="!has(self.infrastructureSubnets) || self.infrastructureSubnets.all(e, self.subnets.exists(s, cidr(s).containsCIDR(cidr(e))))",message="must lie within subnets",fieldPath=".infrastructureSubnets"
// +kubebuilder:validation:XValidation:rule="!has(self.infrastructureSubnets) || !has(self.reservedSubnets) || self.infrastructureSubnets.all(infra, !self.reservedSubnets.exists(reserved, cidr(infra).containsCIDR(reserved) || cidr(reserved).containsCIDR(infra)))",message="reservedSubnets overlaps infrastructureSubnets"
// +kubebuilder:validation:XValidation:rule="!has(self.infrastructureSubnets) || self.infrastructureSubnets.all(s, isCIDR(s) && cidr(s) == cidr(s).masked())",message="infrastructureSubnets takes CIDRs without host bits"
// +kubebuilder:validation:XValidation:rule="!has(self.reservedSubnets) || self.reservedSubnets.all(s, isCIDR(s) && cidr(s) == cidr(s).masked())",message="reservedSubnets takes CIDRs without host bits"
type Layer2 struct {
	Role Role `json:"role"`
	MTU  MTU  `json:"mtu,omitempty"`
	// Where the pods' addresses come from.
	Subnets CIDRPerFamily `json:"subnets,omitempty"`
	// Parts of subnets that are assigned only to pods that ask for them.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=25
	ReservedSubnets []CIDR `json:"reservedSubnets,omitempty"`
	// Parts of subnets that OVN-Kubernetes keeps for itself.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=4
	InfrastructureSubnets []CIDR `json:"infrastructureSubnets,omitempty"`
	// The pods' gateway, in each subnet.
	DefaultGatewayIPs IPPerFamily `json:"defaultGatewayIPs,omitempty"`
	// Internal ranges between the routers. Change them only to avoid a clash.
	JoinSubnets CIDRPerFamily `json:"joinSubnets,omitempty"`
	IPAM        *IPAM         `json:"ipam,omitempty"`
}

// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:XValidation:rule="!has(self.lifecycle) || self.lifecycle != 'Persistent' || !has(self.mode) || self.mode == 'Enabled'",message="lifecycle Persistent needs mode Enabled"
type IPAM struct {
	// Whether OVN-Kubernetes assigns addresses. Empty: Enabled.
	// +kubebuilder:validation:Enum=Enabled;Disabled
	Mode string `json:"mode,omitempty"`
	// Persistent keeps a virtual machine's addresses across restarts and migrations.
	// +kubebuilder:validation:Enum=Persistent
	Lifecycle string `json:"lifecycle,omitempty"`
}

// +kubebuilder:validation:XValidation:rule="!has(self.joinSubnets) || has(self.role) && self.role == 'Primary'",message="joinSubnets needs role Primary"
// +kubebuilder:validation:XValidation:rule="!has(self.subnets) || !has(self.mtu) || !self.subnets.exists_one(i, isCIDR(i.cidr) && cidr(i.cidr).ip().family() == 6) || self.mtu >= 1280",message="IPv6 needs an mtu of 1280 or more"
type Layer3 struct {
	Role Role `json:"role"`
	MTU  MTU  `json:"mtu,omitempty"`
	// The ranges that are divided among the nodes.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:XValidation:rule="size(self) != 2 || !isCIDR(self[0].cidr) || !isCIDR(self[1].cidr) || cidr(self[0].cidr).ip().family() != cidr(self[1].cidr).ip().family()",message="give at most one subnet per IP family"
	Subnets []Layer3Subnet `json:"subnets"`
	// Internal ranges between the routers. Change them only to avoid a clash.
	JoinSubnets CIDRPerFamily `json:"joinSubnets,omitempty"`
}

// +kubebuilder:validation:XValidation:rule="!has(self.hostSubnet) || !isCIDR(self.cidr) || self.hostSubnet > cidr(self.cidr).prefixLength()",message="hostSubnet must exceed the prefix length of cidr"
// +kubebuilder:validation:XValidation:rule="!has(self.hostSubnet) || !isCIDR(self.cidr) || (cidr(self.cidr).ip().family() != 4 || self.hostSubnet < 32)",message="an IPv4 hostSubnet is at most 31"
type Layer3Subnet struct {
	CIDR CIDR `json:"cidr"`
	// The prefix length of each node's share.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=127
	HostSubnet int32 `json:"hostSubnet,omitempty"`
}

// +kubebuilder:validation:XValidation:rule="!has(self.ipam) || !has(self.ipam.mode) || self.ipam.mode == 'Enabled' ? has(self.subnets) : !has(self.subnets)",message="set subnets exactly when ipam is enabled"
// +kubebuilder:validation:XValidation:rule="!has(self.excludeSubnets) || has(self.subnets)",message="excludeSubnets needs subnets"
// +kubebuilder:validation:XValidation:rule="!has(self.subnets) || !has(self.mtu) || !self.subnets.exists_one(i, isCIDR(i) && cidr(i).ip().family() == 6) || self.mtu >= 1280",message="IPv6 needs an mtu of 1280 or more"
// +kubebuilder:validation:XValidation:rule="!has(self.excludeSubnets) || self.excludeSubnets.all(e, self.subnets.exists(s, cidr(s).containsCIDR(cidr(e))))",message="must lie within subnets",fieldPath=".excludeSubnets"
type Localnet struct {
	// +kubebuilder:validation:Enum=Secondary
	Role string `json:"role"`
	// Its name in the nodes' Open vSwitch bridge mappings.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[^,:]+$')",message="must have no comma or colon"
	PhysicalNetworkName string `json:"physicalNetworkName"`
	// Where the pods' addresses come from.
	Subnets CIDRPerFamily `json:"subnets,omitempty"`
	// Parts of subnets that are never assigned.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=25
	ExcludeSubnets []CIDR `json:"excludeSubnets,omitempty"`
	IPAM           *IPAM  `json:"ipam,omitempty"`
	MTU            MTU    `json:"mtu,omitempty"`
	// Empty: traffic is untagged.
	VLAN *VLAN `json:"vlan,omitempty"`
}

// +kubebuilder:validation:XValidation:rule="has(self.mode) && self.mode == 'Access' ? has(self.access): !has(self.access)",message="set access exactly when mode is Access"
type VLAN struct {
	// +kubebuilder:validation:Enum=Access
	Mode   string      `json:"mode"`
	Access *AccessVLAN `json:"access,omitempty"`
}

type AccessVLAN struct {
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=4094
	ID int32 `json:"id"`
}
