package plugin_test

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop"
	"example.com/netop/config"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

// A plugin with a rule, a default and an object of its own. An operator takes it as netop.Options.Plugin.
func Example() {
	flat := &plugin.Plugin{
		Rules: config.PluginRules{
			Type:    "Flat",
			Default: func(spec *operv1.NetworkSpec) { spec.DeployKubeProxy = new(false) },
			Validate: func(spec *operv1.NetworkSpec) []config.Problem {
				if len(spec.ClusterNetwork) > 1 {
					return []config.Problem{{Field: "spec.clusterNetwork", Message: "Flat takes one range"}}
				}
				return nil
			},
		},
		Render: func(in *render.Input, out *render.Builder) error {
			out.Add(core.ConfigMap("flat", "kube-system").WithData(map[string]string{"pods": in.Spec.ClusterNetwork[0].CIDR}))
			return nil
		},
		Traits: render.PluginTraits{CNIConfigFile: "10-flat.conflist"},
	}

	in := render.Input{
		Release: render.Release{Version: "4.22.0", Images: render.Images{
			OVN: "example.test/ovn", CLI: "example.test/cli", ConsolePlugin: "example.test/console",
		}},
		Cluster: render.Cluster{APIServer: render.Endpoint{Host: "api-int.example.test", Port: "6443"}},
		Spec: operv1.NetworkSpec{
			ClusterNetwork:            []operv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
			ServiceNetwork:            []string{"172.30.0.0/16"},
			DefaultNetwork:            operv1.DefaultNetworkDefinition{Type: "flat"},
			DisableMultiNetwork:       new(true),
			DisableNetworkDiagnostics: true,
		},
	}
	out, err := netop.RenderWith(in, netop.RenderOptions{Plugin: flat})
	fmt.Println(out.Spec.DefaultNetwork.Type, out.Objects[0].Object["data"], err)

	in.Spec.ClusterNetwork = append(in.Spec.ClusterNetwork, operv1.ClusterNetworkEntry{CIDR: "10.0.0.0/16"})
	_, err = netop.RenderWith(in, netop.RenderOptions{Plugin: flat})
	fmt.Println(err)
	// Output:
	// Flat map[pods:10.128.0.0/14] <nil>
	// invalid configuration: [spec.clusterNetwork: Flat takes one range]
}
