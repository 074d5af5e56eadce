// Package wayback works out the patches that take a cluster's configuration back to a spec in its history.
package wayback

import (
	"encoding/json"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/history"
)

// Patch is a merge patch for the Network object of an API group.
type Patch struct {
	Group, Body string
}

// To returns no patches if live, which is merged, is that spec already. The additional networks are left out, and
// masked is set, if going back would need what the history has masked.
func To(target, live *operv1.NetworkSpec) (patches []Patch, masked bool) {
	target, live = target.DeepCopy(), history.Mask(live)
	// The operator keeps the settings of a plugin that is not in use, and does not record them.
	if network := &target.DefaultNetwork; network.Type == live.DefaultNetwork.Type {
		if network.Type != operv1.NetworkTypeOVNKubernetes {
			network.OVNKubernetesConfig = live.DefaultNetwork.OVNKubernetesConfig
		}
		if network.Type != operv1.NetworkTypeOpenShiftSDN {
			network.OpenShiftSDNConfig = live.DefaultNetwork.OpenShiftSDNConfig
		}
	}
	operator, cluster := tree{}, tree{}
	for _, change := range history.Changes(live, target) {
		switch path := strings.Join(change.Path, "."); {
		case path == "clusterNetwork" || path == "serviceNetwork":
			cluster.set(change.Path, change.After)
		case path == "defaultNetwork.type":
			cluster.set([]string{"networkType"}, change.After)
		case path == "additionalNetworks" && slices.ContainsFunc(target.AdditionalNetworks, isMasked):
			masked = true
		default:
			operator.set(change.Path, change.After)
		}
	}
	add := func(group string, spec tree) {
		if body, _ := json.Marshal(tree{"spec": spec}); len(spec) > 0 { // its leaves are JSON
			patches = append(patches, Patch{group, string(body)})
		}
	}
	add(operv1.GroupName, operator)
	add(configv1.GroupName, cluster)
	return patches, masked
}

func isMasked(network operv1.AdditionalNetworkDefinition) bool {
	return strings.Contains(network.RawCNIConfig, history.Masked)
}

// tree holds trees and JSON.
type tree map[string]any

// set takes an empty value for a removal.
func (t tree) set(path []string, value string) {
	switch name := path[0]; { //nolint:gosec // a path has a step at least
	case len(path) > 1:
		branch, found := t[name].(tree)
		if !found {
			branch = tree{}
			t[name] = branch
		}
		branch.set(path[1:], value)
	case value == "":
		t[name] = nil
	default:
		t[name] = json.RawMessage(value)
	}
}
