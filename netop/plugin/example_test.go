package plugin_test

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop"
	"example.com/netop/config"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

// A plugin with a rule, a default and an object of its own. An operator takes it as netop.Options.Plugin.
func Example() {
	flat := &plugin.Plugin{
		Rules: config.Plugin{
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
		Traits: render.Plugin{CNIConfigFile: "10-flat.conflist"},
	}

	in := rendertest.Input() // a release, a cluster and the default ranges
	in.Spec.DefaultNetwork = operv1.DefaultNetworkDefinition{Type: "flat"}
	out, err := netop.RenderWith(flat, in)
	fmt.Println(out.Spec.DefaultNetwork.Type, out.Objects[0].Object["data"], err)

	in.Spec.ClusterNetwork = append(in.Spec.ClusterNetwork, operv1.ClusterNetworkEntry{CIDR: "10.0.0.0/16"})
	_, err = netop.RenderWith(flat, in)
	fmt.Println(err)
	// Output:
	// Flat map[pods:10.128.0.0/14] <nil>
	// invalid configuration: [spec.clusterNetwork: Flat takes one range]
}
