package config

import (
	"encoding/json"
	"errors"
	"net"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

const fieldAdditional = "spec.additionalNetworks"

func macvlanModes() []operv1.MacvlanMode {
	return []operv1.MacvlanMode{operv1.MacvlanModeBridge, operv1.MacvlanModePrivate, operv1.MacvlanModeVEPA, operv1.MacvlanModePassthru}
}

func validateAdditionalNetworks(r *report, spec *operv1.NetworkSpec) {
	if ptr.Deref(spec.DisableMultiNetwork, false) {
		if len(spec.AdditionalNetworks) > 0 {
			r.refuse(fieldAdditional, "these need Multus, which spec.disableMultiNetwork turns off: remove them, or that setting")
		}
		if ptr.Deref(spec.UseMultiNetworkPolicy, false) {
			r.warn("spec.useMultiNetworkPolicy", "has no effect while spec.disableMultiNetwork is true: remove it")
		}
	}

	// The CRD keys the list by name, whatever the namespace.
	firstUse := make(map[string]string, len(spec.AdditionalNetworks))
	for i, network := range spec.AdditionalNetworks {
		field := index(fieldAdditional, i)
		validateNetworkName(r, field, network)
		if first, repeated := firstUse[network.Name]; !repeated {
			firstUse[network.Name] = field
		} else if network.Name != "" {
			r.warn(field+".name", "%.80q is also the name of %s, and the API server refuses a repeated one: rename or remove one", network.Name, first)
		}

		switch network.Type {
		case operv1.NetworkTypeRaw:
			validateRawConfig(r, field+".rawCNIConfig", network.RawCNIConfig)
		case operv1.NetworkTypeSimpleMacvlan:
			validateMacvlan(r, field+".simpleMacvlanConfig", network.SimpleMacvlanConfig)
		default:
			r.refuse(field+".type", "%.80q is not a type of additional network: use Raw or SimpleMacvlan", network.Type)
		}
	}
}

// validateNetworkName refuses what the API server would, as the name of the NetworkAttachmentDefinition.
func validateNetworkName(r *report, field string, network operv1.AdditionalNetworkDefinition) {
	if network.Name == "" {
		r.refuse(field+".name", "is required: give the name by which pods ask for this network")
	} else if len(validation.IsDNS1123Subdomain(network.Name)) > 0 {
		r.refuse(field+".name", "%.80q is not an object name: use up to 253 lower-case letters, digits, '-' and '.', "+
			"with a letter or digit at each end", network.Name)
	}
	if network.Namespace != "" && len(validation.IsDNS1123Label(network.Namespace)) > 0 {
		r.refuse(field+".namespace", "%.80q is not a namespace name: use up to 63 lower-case letters, digits and '-', "+
			"with a letter or digit at each end", network.Namespace)
	}
}

// validateRawConfig never quotes the configuration, which can hold a plugin's credentials.
func validateRawConfig(r *report, field, text string) {
	var object map[string]json.RawMessage
	err := json.Unmarshal([]byte(text), &object)
	syntax, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case text == "":
		r.refuse(field, "is required for a Raw network: give the CNI configuration as a JSON object")
	case malformed:
		r.refuse(field, "is not JSON (%v, at byte %d): correct the CNI configuration", syntax, syntax.Offset)
	case err != nil:
		r.refuse(field, "is not a JSON object: give the CNI configuration as {...}")
	case object == nil:
		r.warn(field, "is null, so no pod can attach to this network: give the CNI configuration as {...}")
	}
}

func validateMacvlan(r *report, field string, macvlan *operv1.SimpleMacvlanConfig) {
	if macvlan == nil {
		return
	}
	validatePlainText(r, field+".master", macvlan.Master)
	if macvlan.Mode != "" && !slices.Contains(macvlanModes(), macvlan.Mode) {
		r.refuse(field+".mode", "%.80q is not a macvlan mode: use %s", macvlan.Mode, oneOf(macvlanModes()))
	}
	switch ipam := macvlan.IPAMConfig; {
	case ipam == nil, ipam.Type == operv1.IPAMTypeDHCP:
	case ipam.Type != operv1.IPAMTypeStatic:
		r.refuse(field+".ipamConfig.type", "%.80q is not supported: use DHCP or Static, or a Raw network for any other", ipam.Type)
	case ipam.StaticIPAMConfig != nil:
		validateStaticIPAM(r, field+".ipamConfig.staticIPAMConfig", ipam.StaticIPAMConfig)
	}
}

func validateStaticIPAM(r *report, field string, static *operv1.StaticIPAMConfig) {
	check := func(entry, name, cidr, gateway string) {
		if !isCIDR(cidr) {
			r.refuse(entry+"."+name, "%.80q is not a CIDR: write an address and a length, such as 192.168.1.10/24 or 0.0.0.0/0", cidr)
		}
		if gateway != "" && net.ParseIP(gateway) == nil {
			r.refuse(entry+".gateway", "%.80q is not an IP address: write one with no length, such as 192.168.1.1", gateway)
		}
	}
	for i, address := range static.Addresses {
		check(index(field+".addresses", i), "address", address.Address, address.Gateway)
	}
	for i, route := range static.Routes {
		check(index(field+".routes", i), "destination", route.Destination, route.Gateway)
	}
}

func isCIDR(text string) bool {
	_, _, err := net.ParseCIDR(text)
	return err == nil
}
