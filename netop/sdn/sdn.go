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
