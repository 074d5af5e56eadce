package netop

import (
	"errors"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/config"
	"example.com/netop/plugin"
)

func checkPlugin(own *plugin.Plugin) error {
	switch {
	case own == nil:
	case own.Rules.Type == "" || own.Render == nil:
		return errors.New("Plugin.Rules.Type and Plugin.Render are required")
	case strings.EqualFold(string(own.Rules.Type), string(operv1.NetworkTypeOVNKubernetes)):
		return errors.New("Plugin.Rules.Type is that of the built-in plugin; to change its objects, use Options.Patch")
	case own.Rules.MTU != nil && own.Rules.MTU.In == nil:
		return errors.New("Plugin.Rules.MTU.In is required")
	case slices.ContainsFunc(own.Workloads, func(w plugin.Workload) bool { return w.Name == "" || w.Kind != "DaemonSet" && w.Kind != "Deployment" }):
		return errors.New("each of Plugin.Workloads needs a Name, and the Kind DaemonSet or Deployment")
	}
	return nil
}

func rulesOf(own *plugin.Plugin) *config.PluginRules {
	if own == nil {
		return nil
	}
	return &own.Rules
}
