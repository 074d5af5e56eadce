// Package sdn is OpenShiftSDN, the default network of OpenShift up to 4.16, as
// a plugin. An operator that has it runs such a cluster, and migrates it to
// OVN-Kubernetes. On 4.16 it can do so live, and roll either kind back.
package sdn

import (
	"example.com/netop/internal/operand/openshiftsdn"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

// Plugin is for netop.Options.Plugin. It needs the release's Images.SDN while OpenShiftSDN is the default network.
func Plugin() *plugin.Plugin {
	return &plugin.Plugin{
		Rules:     rules(),
		Render:    openshiftsdn.Render,
		Traits:    render.PluginTraits{CNIConfigFile: openshiftsdn.CNIConfigFile, CloudEgressIPs: true},
		Converter: converter{},
	}
}
