package infrastructure

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
)

// settled returns the platform as it should be.
func (p platform) settled() (platform, error) {
	p.status.alignSingleFields()
	if !p.hasSpec {
		return p, nil
	}
	spec := *cmp.Or(p.spec, &addresses{MachineNetworks: []string{}})
	if err := spec.check(p.userManaged); err != nil {
		return p, err
	}
	if len(spec.API) == 0 { // and so is the other list
		spec.API, spec.Ingress = p.status.API, p.status.Ingress
	}
	err := cmp.Or(
		keepsFirst("machineNetworks", spec.MachineNetworks, p.status.MachineNetworks),
		keepsFirst("apiServerInternalIPs", spec.API, p.status.API),
		keepsFirst("ingressIPs", spec.Ingress, p.status.Ingress),
		spec.check(p.userManaged), // again, with what came from the status
	)
	p.spec, p.status.addresses = &spec, spec
	p.status.alignSingleFields()
	return p, err
}

func (s *statusAddresses) alignSingleFields() {
	align := func(list *[]string, first *string) {
		if len(*list) > 0 {
			*first = (*list)[0]
		} else if *first != "" {
			*list = []string{*first}
		}
	}
	align(&s.API, &s.FirstAPI)
	align(&s.Ingress, &s.FirstIngress)
}

// keepsFirst guards the addresses that the cluster was installed with.
func keepsFirst(field string, spec, status []string) error {
	if len(status) > 0 && (len(spec) == 0 || spec[0] != status[0]) {
		return fmt.Errorf("%s is %v, but must still begin with %s", field, spec, status[0])
	}
	return nil
}

func (a addresses) check(userManaged bool) error {
	networks := make([]netip.Prefix, len(a.MachineNetworks))
	for i, text := range a.MachineNetworks {
		var err error
		if networks[i], err = netip.ParsePrefix(text); err != nil {
			return fmt.Errorf("machineNetworks has %q, which is not a CIDR", text)
		}
	}
	api, apiErr := parseVIPs("apiServerInternalIPs", a.API, networks)
	ingress, ingressErr := parseVIPs("ingressIPs", a.Ingress, networks)
	if err := cmp.Or(apiErr, ingressErr); err != nil {
		return err
	}
	if len(api) != len(ingress) {
		return fmt.Errorf("apiServerInternalIPs %v and ingressIPs %v must be equally many", api, ingress)
	}
	for i := range api {
		if api[i] == ingress[i] && !userManaged {
			return fmt.Errorf("apiServerInternalIPs and ingressIPs share %s, which needs a UserManaged load balancer", api[i])
		}
	}
	return nil
}

func parseVIPs(field string, list []string, networks []netip.Prefix) (vips []netip.Addr, err error) {
	for _, text := range list {
		vip, err := netip.ParseAddr(text)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s has %q, which is not an IP address", field, text)
		case slices.ContainsFunc(vips, func(other netip.Addr) bool { return other.Is4() == vip.Is4() }):
			return nil, fmt.Errorf("%s is %v, but may have only one address of each IP family", field, list)
		case len(networks) > 0 && !slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(vip) }):
			return nil, fmt.Errorf("%s has %s, which is in none of machineNetworks %v", field, vip, networks)
		}
		vips = append(vips, vip)
	}
	return vips, nil
}
