// Package additionalnetworks turns the spec's additional networks into NetworkAttachmentDefinitions.
package additionalnetworks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

// Render adds an attachment for each network. Of two with one name, the later wins.
func Render(in *render.Input, out *render.Builder) error {
	last := map[types.NamespacedName]int{}
	for i, network := range in.Spec.AdditionalNetworks {
		last[keyOf(network)] = i
	}
	var errs []error
	for i, network := range in.Spec.AdditionalNetworks {
		key := keyOf(network)
		if config, err := cniConfig(network); err != nil {
			errs = append(errs, fmt.Errorf("spec.additionalNetworks[%d]: %w", i, err))
		} else if last[key] == i {
			out.Add(build.Attachment(key.Name, key.Namespace, config))
		}
	}
	return errors.Join(errs...)
}

func keyOf(network operv1.AdditionalNetworkDefinition) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(network.Namespace, metav1.NamespaceDefault), Name: network.Name}
}

func cniConfig(network operv1.AdditionalNetworkDefinition) (string, error) {
	switch network.Type {
	case operv1.NetworkTypeRaw:
		return network.RawCNIConfig, nil
	case operv1.NetworkTypeSimpleMacvlan:
		return macvlanConfig(cmp.Or(network.SimpleMacvlanConfig, &operv1.SimpleMacvlanConfig{}))
	}
	return "", fmt.Errorf("type %q is neither Raw nor SimpleMacvlan", network.Type)
}

// UsesIPAM tells whether some additional network takes its addresses from a plugin, such as dhcp.
func UsesIPAM(spec *operv1.NetworkSpec, ipamType string) bool {
	type plugin struct {
		IPAM struct {
			Type string `json:"type"`
		} `json:"ipam"`
	}
	return slices.ContainsFunc(spec.AdditionalNetworks, func(network operv1.AdditionalNetworkDefinition) bool {
		var parsed struct {
			plugin
			Plugins []plugin `json:"plugins"`
		}
		// Render reports a bad network. A raw one may hold anything, and what fits is still decoded.
		config, _ := cniConfig(network)
		_ = json.Unmarshal([]byte(config), &parsed)
		return slices.ContainsFunc(append(parsed.Plugins, parsed.plugin), func(p plugin) bool { return p.IPAM.Type == ipamType })
	})
}
