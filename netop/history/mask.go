package history

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/internal/redact"
)

// Masked stands for text that was not kept.
const Masked = redact.Mask

// Mask returns a copy of spec without what may hold credentials. The two free-form fields of every operator's spec
// are dropped. Of a rawCNIConfig's text, only addresses and the well-known settings of CNI plugins stay.
func Mask(spec *operv1.NetworkSpec) *operv1.NetworkSpec {
	if spec = spec.DeepCopy(); spec == nil {
		return nil
	}
	spec.UnsupportedConfigOverrides, spec.ObservedConfig = runtime.RawExtension{}, runtime.RawExtension{}
	for n, network := range spec.AdditionalNetworks {
		spec.AdditionalNetworks[n].RawCNIConfig = maskCNIConfig(network.RawCNIConfig)
	}
	return spec
}

// maskCNIConfig returns the text byte for byte if it has nothing to hide.
func maskCNIConfig(text string) string {
	var config any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if text == "" {
		return ""
	} else if !json.Valid([]byte(text)) || decoder.Decode(&config) != nil {
		return Masked
	}
	config, hidden := maskValue("", config)
	if !hidden {
		return text
	}
	masked, _ := json.Marshal(config) // it was decoded from JSON
	return string(masked)
}

func maskValue(key string, value any) (_ any, hidden bool) {
	var within bool
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			value[name], within = maskValue(name, field)
			hidden = hidden || within
		}
	case []any:
		for n, element := range value {
			value[n], within = maskValue(key, element)
			hidden = hidden || within
		}
	case string:
		if value != "" && !isAddress(value) && (!isWellKnown(key) || redact.Text(value) != value) {
			return Masked, true
		}
	}
	return value, hidden
}

func isAddress(text string) bool {
	_, addressErr := netip.ParseAddr(text)
	_, prefixErr := netip.ParsePrefix(text)
	return addressErr == nil || prefixErr == nil
}

func isWellKnown(key string) bool {
	return slices.Contains(strings.Fields(`cniVersion name type master mode bridge device pciBusID hwaddr mac
		range network_name domain search topology netAttachDefName physicalNetworkName role subnets excludeSubnets
		vrfname spoofchk trust link_state logLevel`), key)
}
