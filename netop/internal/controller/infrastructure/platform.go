package infrastructure

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
)

// platform is what the on-premises platforms' blocks have in common.
type platform struct {
	key         string // of the block, in JSON
	hasSpec     bool   // whether the platform's spec can take these fields
	userManaged bool   // the load balancer

	spec   *addresses // nil while the block is missing
	status statusAddresses
}

// addresses leave a nil list out of a patch, and send an empty one as [].
type addresses struct {
	API             []string `json:"apiServerInternalIPs,omitzero"`
	Ingress         []string `json:"ingressIPs,omitzero"`
	MachineNetworks []string `json:"machineNetworks,omitzero"`
}

type statusAddresses struct {
	addresses

	// The single fields are older than the lists, and still have readers.
	FirstAPI     string `json:"apiServerInternalIP,omitempty"`
	FirstIngress string `json:"ingressIP,omitempty"`
}

func (a addresses) equal(b addresses) bool {
	return slices.Equal(a.API, b.API) && slices.Equal(a.Ingress, b.Ingress) && slices.Equal(a.MachineNetworks, b.MachineNetworks)
}

func (a statusAddresses) equal(b statusAddresses) bool {
	return a.addresses.equal(b.addresses) && a.FirstAPI == b.FirstAPI && a.FirstIngress == b.FirstIngress
}

// platformOf returns nil for a cluster without virtual IPs.
//
//nolint:staticcheck // keeping the deprecated fields current is the job
func platformOf(infrastructure *configv1.Infrastructure) *platform {
	const userManaged = configv1.LoadBalancerTypeUserManaged
	spec, status := infrastructure.Spec.PlatformSpec, infrastructure.Status.PlatformStatus
	if status == nil {
		return nil
	}
	var p *platform
	switch kind := cmp.Or(status.Type, infrastructure.Status.Platform); {
	case kind == configv1.BareMetalPlatformType && status.BareMetal != nil:
		s := status.BareMetal
		p = &platform{key: "baremetal", hasSpec: true, userManaged: s.LoadBalancer != nil && s.LoadBalancer.Type == userManaged}
		p.status = statusAddresses{*listed(s.APIServerInternalIPs, s.IngressIPs, s.MachineNetworks), s.APIServerInternalIP, s.IngressIP}
		if s := spec.BareMetal; s != nil {
			p.spec = listed(s.APIServerInternalIPs, s.IngressIPs, s.MachineNetworks)
		}
	case kind == configv1.VSpherePlatformType && status.VSphere != nil:
		s := status.VSphere
		// The API server refuses a new block without a vCenter, which only an administrator can name.
		p = &platform{key: "vsphere", hasSpec: spec.VSphere != nil, userManaged: s.LoadBalancer != nil && s.LoadBalancer.Type == userManaged}
		p.status = statusAddresses{*listed(s.APIServerInternalIPs, s.IngressIPs, s.MachineNetworks), s.APIServerInternalIP, s.IngressIP}
		if s := spec.VSphere; s != nil {
			p.spec = listed(s.APIServerInternalIPs, s.IngressIPs, s.MachineNetworks)
		}
	case kind == configv1.OpenStackPlatformType && status.OpenStack != nil:
		s := status.OpenStack
		p = &platform{key: "openstack", hasSpec: true, userManaged: s.LoadBalancer != nil && s.LoadBalancer.Type == userManaged}
		p.status = statusAddresses{*listed(s.APIServerInternalIPs, s.IngressIPs, s.MachineNetworks), s.APIServerInternalIP, s.IngressIP}
		if s := spec.OpenStack; s != nil {
			p.spec = listed(s.APIServerInternalIPs, s.IngressIPs, s.MachineNetworks)
		}
	case kind == configv1.OvirtPlatformType && status.Ovirt != nil:
		s := status.Ovirt
		p = &platform{key: "ovirt", status: statusAddresses{addresses{API: s.APIServerInternalIPs, Ingress: s.IngressIPs}, s.APIServerInternalIP, s.IngressIP}}
	case kind == configv1.NutanixPlatformType && status.Nutanix != nil:
		s := status.Nutanix
		p = &platform{key: "nutanix", status: statusAddresses{addresses{API: s.APIServerInternalIPs, Ingress: s.IngressIPs}, s.APIServerInternalIP, s.IngressIP}}
	}
	return p
}

func listed[IP ~string](api, ingress []IP, machineNetworks []configv1.CIDR) *addresses {
	return &addresses{API: texts(api), Ingress: texts(ingress), MachineNetworks: texts(machineNetworks)}
}

// texts never returns nil.
func texts[T ~string](values []T) []string {
	converted := make([]string, len(values))
	for i, value := range values {
		converted[i] = string(value)
	}
	return converted
}
