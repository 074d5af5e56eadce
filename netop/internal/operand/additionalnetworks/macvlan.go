package additionalnetworks

import (
	"cmp"
	"fmt"
	"net"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/internal/operand/build"
)

// macvlan has no name: Multus adds that of the attachment.
type macvlan struct {
	CNIVersion string `json:"cniVersion"`
	Type       string `json:"type"`
	Master     string `json:"master,omitempty"`
	Mode       string `json:"mode,omitempty"`
	MTU        uint32 `json:"mtu,omitempty"`
	IPAM       ipam   `json:"ipam"`
}

type ipam struct {
	Type         string                `json:"type"`
	Addresses    []address             `json:"addresses,omitempty"`
	Routes       []route               `json:"routes,omitempty"`
	DNS          *operv1.StaticIPAMDNS `json:"dns,omitempty"` // has the same keys as CNI's
	Capabilities []string              `json:"capabilities,omitempty"`
}

type address struct {
	Address string `json:"address"`
	Gateway net.IP `json:"gateway,omitempty"`
}

type route struct {
	Destination string `json:"dst"`
	Gateway     net.IP `json:"gw,omitempty"`
}

func macvlanConfig(settings *operv1.SimpleMacvlanConfig) (string, error) {
	addressing, err := ipamConfig(settings.IPAMConfig)
	if err != nil {
		return "", err
	}
	return build.JSON(macvlan{
		CNIVersion: "0.3.1", Type: "macvlan",
		Master: settings.Master, Mode: strings.ToLower(string(settings.Mode)), MTU: settings.MTU, IPAM: addressing,
	}), nil
}

func ipamConfig(settings *operv1.IPAMConfig) (ipam, error) {
	if settings == nil || settings.Type == operv1.IPAMTypeDHCP {
		return ipam{Type: "dhcp"}, nil
	}
	if settings.Type != operv1.IPAMTypeStatic {
		return ipam{}, fmt.Errorf("IPAM type %q is neither DHCP nor Static", settings.Type)
	}
	static := cmp.Or(settings.StaticIPAMConfig, &operv1.StaticIPAMConfig{})
	config := ipam{Type: "static", DNS: static.DNS}
	for _, a := range static.Addresses {
		config.Addresses = append(config.Addresses, address{a.Address, net.ParseIP(a.Gateway)})
	}
	if len(config.Addresses) == 0 {
		config.Capabilities = []string{"ips"} // each pod names its own
	}
	for _, r := range static.Routes {
		_, destination, err := net.ParseCIDR(r.Destination)
		if err != nil {
			return ipam{}, fmt.Errorf("route destination: %w", err)
		}
		config.Routes = append(config.Routes, route{destination.String(), net.ParseIP(r.Gateway)})
	}
	return config, nil
}
