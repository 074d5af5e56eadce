package installer

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// VIPs are the virtual addresses of an on-premises platform.
type VIPs struct {
	// Field is that of the platform, such as platform.baremetal.
	Field        string
	API, Ingress []string
	// UserManaged says that a load balancer outside the cluster has them.
	UserManaged bool
}

// Proxy is the install-config's. Its URLs may hold passwords, and are never quoted.
type Proxy struct {
	HTTPProxy  string `json:"httpProxy"`
	HTTPSProxy string `json:"httpsProxy"`
	NoProxy    string `json:"noProxy"`
}

func (k *checker) checkVIPs() {
	apiField, ingressField := k.VIPs.Field+".apiVIPs", k.VIPs.Field+".ingressVIPs"
	api, ingress := k.parseVIPs(apiField, k.VIPs.API), k.parseVIPs(ingressField, k.VIPs.Ingress)
	// On bare metal and OpenStack the installer finds one that is left out.
	if (len(k.VIPs.API) == 0) != (len(k.VIPs.Ingress) == 0) && !k.on(configv1.BareMetalPlatformType, configv1.OpenStackPlatformType) {
		k.refuse(k.VIPs.Field, "has only one of apiVIPs and ingressVIPs: give both")
	}
	for _, address := range api {
		if slices.Contains(ingress, address) && !k.VIPs.UserManaged {
			k.refuse(apiField, "%s is an ingress VIP too: give each its own address", address)
		}
	}
}

func (k *checker) parseVIPs(field string, texts []string) (addresses []netip.Addr) {
	if len(texts) > 2 {
		k.refuse(field, "has %d addresses: give one, or one of each IP family", len(texts))
		return nil
	}
	onMachineNetwork := !k.VIPs.UserManaged && len(k.machines) > 0 && k.on(configv1.BareMetalPlatformType, configv1.OpenStackPlatformType, configv1.OvirtPlatformType)
	for _, text := range texts {
		address, err := netip.ParseAddr(text)
		if err != nil {
			k.refuse(field, "%.80q is not an IP address", text)
			continue
		}
		if _, inside := containing(k.machines, address); onMachineNetwork && !inside {
			k.refuse(field, "%s is outside %s: choose an address in it", address, fieldMachines)
		}
		addresses = append(addresses, address)
	}
	switch {
	case len(addresses) == 2 && addresses[0].Is4() == addresses[1].Is4():
		k.refuse(field, "has two addresses of one IP family: give one IPv4 and one IPv6 address")
	case len(texts) == 1 && len(addresses) == 1 && k.dualStack() && len(k.machines) > 0 && addresses[0].Is4() != k.machines[0].Addr().Is4():
		k.refuse(field, "%s is not of the IP family that comes first in %s: give an address of that one", addresses[0], fieldMachines)
	}
	return addresses
}

func (k *checker) checkProxy() {
	proxy := k.Proxy
	if proxy == nil {
		return
	}
	if proxy.HTTPProxy == "" && proxy.HTTPSProxy == "" {
		k.refuse("proxy", "has neither httpProxy nor httpsProxy: give one, or remove the section")
	}
	k.checkProxyURL("proxy.httpProxy", proxy.HTTPProxy, "http")
	k.checkProxyURL("proxy.httpsProxy", proxy.HTTPSProxy, "http", "https")
	if proxy.NoProxy == "" || proxy.NoProxy == "*" {
		return
	}
	for entry := range strings.SplitSeq(proxy.NoProxy, ",") {
		_, addressErr := netip.ParseAddr(entry)
		_, prefixErr := netip.ParsePrefix(entry)
		domain := strings.TrimSuffix(strings.TrimPrefix(entry, "."), ".")
		if addressErr != nil && prefixErr != nil && len(validation.IsDNS1123Subdomain(domain)) > 0 {
			k.refuse("proxy.noProxy", "%.80q is no address, CIDR or lower-case domain: use no spaces, and .example.com in place of a wildcard", entry)
		}
	}
}

func (k *checker) checkProxyURL(field, text string, schemes ...string) {
	if text == "" {
		return
	}
	parsed, err := url.ParseRequestURI(text)
	if err != nil || !slices.Contains(schemes, parsed.Scheme) {
		k.refuse(field, "is not a URL that starts with %s://", strings.Join(schemes, ":// or "))
		return
	}
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		if b, inside := containing(slices.Concat(k.pods, k.services, k.join), address); inside {
			k.refuse(field, "its address is inside %s (%s), where the cluster cannot reach it: choose another range", b.Prefix, b.field)
		}
	}
}
