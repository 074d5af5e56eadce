package netop_test

import (
	"context"
	"fmt"
	"log"
	"os"

	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"example.com/netop"
	"example.com/netop/render"
)

// This keeps the network of the cluster in $KUBECONFIG installed. The program in
// examples/quickstart does the same on the test harness.
func Example() {
	restConfig := config.GetConfigOrDie()
	release, err := render.ReadRelease(os.DirFS("."), "image-references")
	if err != nil {
		log.Fatal(err)
	}

	operator, err := netop.New(netop.Options{Config: restConfig, Release: release})
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(operator.Start(context.Background())) // or manager.Add(operator)
}

func ExampleRender() {
	out, err := netop.Render(render.Input{
		Release: render.Release{Version: "4.22.0", Images: render.Images{
			OVN: "example.test/ovn", KubeRBACProxy: "example.test/proxy", CLI: "example.test/cli", ConsolePlugin: "example.test/console",
		}},
		Cluster: render.Cluster{APIServer: render.Endpoint{Host: "api-int.example.test", Port: "6443"}, HostMTU: 9000},
		Spec: operv1.NetworkSpec{
			ClusterNetwork:            []operv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
			ServiceNetwork:            []string{"172.30.0.0/16"},
			DefaultNetwork:            operv1.DefaultNetworkDefinition{Type: operv1.NetworkTypeOVNKubernetes},
			DisableMultiNetwork:       new(true),
			DisableNetworkDiagnostics: true,
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("pod MTU", *out.Spec.DefaultNetwork.OVNKubernetesConfig.MTU)
	for _, object := range out.Objects {
		if object.GetKind() == "DaemonSet" {
			fmt.Println(object.GetName())
		}
	}
	// Output:
	// pod MTU 8900
	// ovnkube-node
	// network-node-identity
	// iptables-alerter
}
